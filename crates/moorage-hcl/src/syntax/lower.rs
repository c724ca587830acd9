//! From the parser's tree to ours.

use std::ops::Range;

use hcl_edit::expr::{Expression, ForExpr, FuncCall, ObjectKey, TraversalOperator};

use super::{Expr, ExprKind, For, Reference, Source, Step, StepKind, Target};
use crate::diagnostic::Report;
use crate::{Diagnostic, Number, Span, Value, functions, limits};

/// Lowers the expressions of one file. A faulty part is reported, and becomes an unknown value.
pub struct Lowering<'a> {
    pub source: &'a Source,
    pub report: &'a mut Report,
    /// Where in the source the parser's offsets count from.
    pub(super) offset: usize,
    pub(super) bound: Vec<Binding>,
    pub(super) references: Vec<Reference>,
    pub(super) may_refer: bool,
    /// A resource whose name means `self` here.
    pub own_name: Option<Target>,
}

pub(super) struct Binding {
    pub name: String,
    /// Its attributes, if it is an object that the language provides.
    pub members: Option<&'static [&'static str]>,
}

impl<'a> Lowering<'a> {
    pub fn new(source: &'a Source, report: &'a mut Report) -> Self {
        Lowering {
            source,
            report,
            offset: 0,
            bound: Vec::new(),
            references: Vec::new(),
            may_refer: true,
            own_name: None,
        }
    }

    /// Evaluation must bind values in the same order as names are bound here.
    pub fn bind(&mut self, name: &str, members: Option<&'static [&'static str]>) {
        self.bound.push(Binding { name: name.into(), members });
    }

    pub fn unbind(&mut self, count: usize) {
        self.bound.truncate(self.bound.len() - count);
    }

    /// Ends a declaration: the references that its expressions count positions in.
    pub fn take_references(&mut self) -> Vec<Reference> {
        std::mem::take(&mut self.references)
    }

    /// The references that lowering `part` makes, kept apart from the declaration's.
    pub fn apart<T>(&mut self, part: impl FnOnce(&mut Self) -> T) -> (T, Vec<Reference>) {
        let (references, bound) = (self.take_references(), std::mem::take(&mut self.bound));
        let lowered = part(self);
        self.bound = bound;
        (lowered, std::mem::replace(&mut self.references, references))
    }

    /// The references of the declaration so far.
    pub fn references(&self) -> &[Reference] {
        &self.references
    }

    pub fn span(&self, item: &impl hcl_edit::Span) -> Span {
        self.source.span(self.range(item))
    }

    /// Bytes of the source's text, which are not always those of a file.
    pub(super) fn range(&self, item: &impl hcl_edit::Span) -> Range<usize> {
        let range = item.span().unwrap_or_default();
        self.offset + range.start..self.offset + range.end
    }

    /// An expression that may not refer to any declaration. `None` if it has errors.
    pub fn closed(&mut self, expression: &Expression) -> Option<Expr> {
        self.closed_with(|lowering| lowering.expression(expression))
    }

    pub(super) fn closed_with(&mut self, lower: impl FnOnce(&mut Self) -> Expr) -> Option<Expr> {
        let errors = self.report.errors();
        self.may_refer = false;
        let expression = lower(self);
        self.may_refer = true;
        (self.report.errors() == errors).then_some(expression)
    }

    pub fn expression(&mut self, expression: &Expression) -> Expr {
        let span = self.span(expression);
        let kind = limits::with_stack(|| self.kind(expression, &span));
        Expr { kind: self.or_unknown(kind), span }
    }

    pub(super) fn or_unknown(&mut self, kind: Result<ExprKind, Diagnostic>) -> ExprKind {
        self.report.accept(kind).unwrap_or_else(|| ExprKind::Literal(Value::unknown()))
    }

    fn kind(&mut self, expression: &Expression, span: &Span) -> Result<ExprKind, Diagnostic> {
        let range = self.range(expression);
        let text = &self.source.text[range.clone()];
        Ok(match expression {
            Expression::Null(_) => ExprKind::Literal(Value::null()),
            Expression::Bool(value) => ExprKind::Literal(Value::bool(*value.value())),
            Expression::Number(_) => ExprKind::Literal(
                number(text)
                    .ok_or_else(|| Diagnostic::error("this number is out of range").at(span))?,
            ),
            Expression::String(_) if text.starts_with("<<") => self.heredoc(range).kind,
            Expression::String(text) => ExprKind::Literal(Value::string(text.as_str())),
            Expression::StringTemplate(template) => self.quoted_template(template),
            Expression::HeredocTemplate(_) => self.heredoc(range).kind,
            Expression::Array(items) => ExprKind::Tuple(self.all(items.iter())),
            Expression::Object(object) => {
                let items = object
                    .iter()
                    .map(|(key, value)| (self.key(key), self.expression(value.expr())));
                ExprKind::Object(items.collect())
            }
            Expression::Parenthesis(inner) => self.expression(inner.inner()).kind,
            Expression::Variable(name) => self.named(name.as_str(), span, Vec::new())?,
            Expression::Traversal(traversal) => {
                let steps = self.steps(&traversal.operators, span)?;
                match &traversal.expr {
                    Expression::Variable(name) => {
                        self.named(name.as_str(), &self.span(name), steps)?
                    }
                    base => ExprKind::Traversal(Box::new(self.expression(base)), steps),
                }
            }
            Expression::FuncCall(call) => self.call(call, span)?,
            Expression::UnaryOp(operation) => ExprKind::Unary(
                *operation.operator.value(),
                Box::new(self.expression(&operation.expr)),
            ),
            Expression::BinaryOp(operation) => {
                let operands =
                    [&operation.lhs_expr, &operation.rhs_expr].map(|side| self.expression(side));
                ExprKind::Binary(*operation.operator.value(), Box::new(operands))
            }
            Expression::Conditional(conditional) => {
                let parts =
                    [&conditional.cond_expr, &conditional.true_expr, &conditional.false_expr];
                ExprKind::Conditional(Box::new(parts.map(|part| self.expression(part))))
            }
            Expression::ForExpr(each) => ExprKind::For(Box::new(self.for_expression(each))),
        })
    }

    fn all<'e>(&mut self, expressions: impl Iterator<Item = &'e Expression>) -> Vec<Expr> {
        expressions.map(|expression| self.expression(expression)).collect()
    }

    fn key(&mut self, key: &ObjectKey) -> Expr {
        let (name, span) = match key {
            ObjectKey::Ident(name) => (name.as_str(), self.span(name)),
            ObjectKey::Expression(Expression::Null(null)) => ("null", self.span(null)),
            ObjectKey::Expression(expression) => return self.expression(expression),
        };
        Expr { kind: ExprKind::Literal(Value::string(name)), span }
    }

    pub(super) fn steps(
        &mut self,
        operators: &[hcl_edit::Decorated<TraversalOperator>],
        whole: &Span,
    ) -> Result<Vec<Step>, Diagnostic> {
        use TraversalOperator::{AttrSplat, FullSplat, GetAttr, Index, LegacyIndex};
        let splats =
            operators.iter().filter(|step| matches!(step.value(), AttrSplat(_) | FullSplat(_)));
        if splats.count() > limits::SYNTAX_DEPTH {
            let limit = limits::SYNTAX_DEPTH;
            return Err(Diagnostic::error(format!("splats pass the limit of {limit}")).at(whole));
        }
        let steps = operators.iter().enumerate().map(|(position, operator)| {
            let range = whole.range.start..self.span(operator).range.end;
            let span = Span { range, ..whole.clone() };
            let following = operators[position + 1..].iter().map(|step| step.value());
            let kind = match operator.value() {
                GetAttr(name) => StepKind::Attribute(name.to_string()),
                Index(key) => StepKind::Index(self.expression(key)),
                LegacyIndex(index) => {
                    let index = usize::try_from(*index.value()).unwrap_or(usize::MAX);
                    StepKind::Index(Expr {
                        kind: ExprKind::Literal(Value::number(index)),
                        span: span.clone(),
                    })
                }
                FullSplat(_) => StepKind::Splat { reach: following.len() },
                AttrSplat(_) => StepKind::Splat {
                    reach: following
                        .take_while(|step| matches!(step, GetAttr(_) | LegacyIndex(_)))
                        .count(),
                },
            };
            Step { kind, span }
        });
        Ok(steps.collect())
    }

    fn call(&mut self, call: &FuncCall, span: &Span) -> Result<ExprKind, Diagnostic> {
        let path: Vec<_> =
            call.name.namespace.iter().chain([&call.name.name]).map(|part| part.as_str()).collect();
        let name = path.join("::");
        let name = name.strip_prefix("core::").unwrap_or(&name);
        let mut arguments = self.all(call.args.iter());
        let expand_last = call.args.expand_final();
        let misuse = |usage: &str| Err(Diagnostic::error(format!("`{name}` {usage}")).at(span));
        match (name, arguments.len()) {
            ("try" | "can", _) if expand_last => misuse("cannot take an argument with `...`"),
            ("try", 0) => misuse("takes at least 1 argument"),
            ("try", _) => Ok(ExprKind::Try(arguments)),
            ("can", 1) => Ok(ExprKind::Can(Box::new(arguments.remove(0)))),
            ("can", _) => misuse("takes 1 argument"),
            _ => match functions::find(name) {
                Some(function) => Ok(ExprKind::Call { function, arguments, expand_last }),
                None if self.report.is_full() => misuse("is not a function"),
                None => Err(functions::missing(name).at(span)),
            },
        }
    }

    fn for_expression(&mut self, each: &ForExpr) -> For {
        let collection = self.expression(&each.intro.collection_expr);
        self.bind(each.intro.key_var.as_ref().map_or("", |name| name.as_str()), None);
        self.bind(each.intro.value_var.as_str(), None);
        let key = each.key_expr.as_ref().map(|key| self.expression(key));
        let value = self.expression(&each.value_expr);
        let condition = each.cond.as_ref().map(|condition| self.expression(&condition.expr));
        self.unbind(2);
        For { collection, key, value, grouped: each.grouping, condition }
    }
}

/// Reads a literal from its own text, since the parser keeps only 64 bits of it.
fn number(text: &str) -> Option<Value> {
    let sign = if text.starts_with('-') { "-" } else { "" };
    let digits = text.rsplit([' ', '\t', '\n', '/']).next()?.trim_start_matches('-');
    Number::parse(&format!("{sign}{digits}")).map(Value::number)
}
