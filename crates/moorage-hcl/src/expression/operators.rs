//! Arithmetic, comparison, logic and the conditional.

use hcl_edit::expr::{BinaryOperator, UnaryOperator};

use super::{Evaluated, Fault, Scope, attempt};
use crate::syntax::Expr;
use crate::value::{Type, convert, unify};
use crate::{Number, Span, Value};

impl Scope<'_> {
    pub(super) fn unary(
        &mut self,
        operator: UnaryOperator,
        operand: &Expr,
        span: &Span,
    ) -> Evaluated {
        match operator {
            UnaryOperator::Not => {
                let value = self.primitive(operand, &Type::Bool, "the operand")?;
                Ok(value
                    .as_bool()
                    .map_or(value.clone(), |holds| Value::bool(!holds))
                    .marked(value.is_sensitive()))
            }
            UnaryOperator::Neg => {
                let value = self.primitive(operand, &Type::Number, "the operand")?;
                let Some(number) = value.as_number() else { return Ok(value) };
                Ok(arithmetic(BinaryOperator::Minus, &0.into(), number, span)?
                    .marked(value.is_sensitive()))
            }
        }
    }

    pub(super) fn binary(
        &mut self,
        operator: BinaryOperator,
        operands: &[Expr; 2],
        span: &Span,
    ) -> Evaluated {
        use BinaryOperator::{And, Div, Eq, Minus, Mod, Mul, NotEq, Or, Plus};
        match operator {
            And | Or => self.logic(operator == Or, operands),
            Eq | NotEq => {
                let (left, right) = (self.value(&operands[0])?, self.value(&operands[1])?);
                self.read(if left.size() < right.size() { &left } else { &right }, span)?;
                let result = match left.equals(&right) {
                    Some(equal) => Value::bool(equal == (operator == Eq)),
                    None => Value::unknown_of(Type::Bool),
                };
                Ok(result.marked(left.contains_sensitive() || right.contains_sensitive()))
            }
            _ => {
                let left = self.primitive(&operands[0], &Type::Number, "the operand")?;
                let right = self.primitive(&operands[1], &Type::Number, "the operand")?;
                let result = match (left.as_number().zip(right.as_number()), operator) {
                    (Some((left, right)), _) => arithmetic(operator, left, right, span)?,
                    (None, Plus | Minus | Mul | Div | Mod) => Value::unknown_of(Type::Number),
                    (None, _) => Value::unknown_of(Type::Bool),
                };
                Ok(result.marked(left.is_sensitive() || right.is_sensitive()))
            }
        }
    }

    /// An operand equal to `decisive` settles the result, and excuses a fault in the other.
    fn logic(&mut self, decisive: bool, operands: &[Expr; 2]) -> Evaluated {
        let mut operand = |expression: &Expr| {
            attempt(self.value(expression).and_then(|value| {
                // For `&&` alone, Terraform takes null as false.
                let value = if value.is_null() && !decisive {
                    Value::bool(false).marked(value.is_sensitive())
                } else {
                    value
                };
                self.as_primitive(&value, &expression.span, &Type::Bool, "the operand")
            }))
        };
        let (left, right) = (operand(&operands[0])?, operand(&operands[1])?);
        let sides = || [&left, &right].into_iter().flatten();
        let sensitive = sides().any(Value::is_sensitive);
        let result = if sides().any(|side| side.as_bool() == Some(decisive)) {
            Value::bool(decisive)
        } else if sides().any(Value::is_unknown) {
            Value::unknown_of(Type::Bool)
        } else {
            left.and(right)?
        };
        Ok(result.marked(sensitive))
    }

    /// Both branches are evaluated for their types, but only the one taken may fail.
    pub(super) fn conditional(
        &mut self,
        [condition, then, otherwise]: &[Expr; 3],
        span: &Span,
    ) -> Evaluated {
        let condition = self.primitive(condition, &Type::Bool, "the condition")?;
        let (then, otherwise) = (attempt(self.value(then))?, attempt(self.value(otherwise))?);
        let mut sensitive = condition.is_sensitive();
        let mut types = Vec::new();
        for branch in [&then, &otherwise] {
            let Ok(value) = branch else { continue };
            sensitive |= value.is_sensitive();
            self.budget.write(value.size()).map_err(|exceeded| exceeded.at(span))?;
            types.push(value.type_of());
        }
        let inconsistent = |cause: &str| {
            Fault::new(span, format!("the two results have no type in common: {cause}"))
        };
        let common =
            unify(&types).ok_or_else(|| match (types[0].describe(), types[1].describe()) {
                (left, right) if left == right => inconsistent("their elements differ"),
                (left, right) => inconsistent(&format!("one is {left}, the other {right}")),
            })?;
        let is_undecided = |branch: &Evaluated| {
            branch.as_ref().map_or(true, |value| value.is_unknown() && value.type_of() == Type::Any)
        };
        let result = match condition.as_bool() {
            None if is_undecided(&then) || is_undecided(&otherwise) => Value::unknown(),
            None => Value::unknown_of(common),
            Some(holds) => {
                let taken = if holds { then } else { otherwise }?;
                if types.iter().all(|of| *of == common) {
                    taken
                } else {
                    convert(&taken, &common).map_err(|cause| inconsistent(&cause))?
                }
            }
        };
        Ok(result.marked(sensitive))
    }
}

fn arithmetic(operator: BinaryOperator, left: &Number, right: &Number, span: &Span) -> Evaluated {
    let by_zero = right.as_i64() == Some(0);
    let result = match operator {
        BinaryOperator::Less => return Ok(Value::bool(left < right)),
        BinaryOperator::LessEq => return Ok(Value::bool(left <= right)),
        BinaryOperator::Greater => return Ok(Value::bool(left > right)),
        BinaryOperator::GreaterEq => return Ok(Value::bool(left >= right)),
        BinaryOperator::Plus => left.combine(right, i64::checked_add, |a, b| a + b),
        BinaryOperator::Minus => left.combine(right, i64::checked_sub, |a, b| a - b),
        BinaryOperator::Mul => left.combine(right, i64::checked_mul, |a, b| a * b),
        BinaryOperator::Div if by_zero => return Err(Fault::new(span, "division by zero")),
        BinaryOperator::Div => left.combine(right, |_, _| None, |a, b| a / b),
        _ if by_zero => Some(left.clone()),
        _ => left.combine(right, i64::checked_rem, |a, b| a % b),
    };
    result.map(Value::number).ok_or_else(|| Fault::new(span, "the result is out of range"))
}
