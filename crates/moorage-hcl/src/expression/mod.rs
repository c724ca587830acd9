//! Evaluates one expression, given the values of what it refers to.

mod calls;
mod loops;
mod operators;
mod template;
mod traversal;

use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;

use crate::diagnostic::Report;
use crate::functions::Runtime;
use crate::limits::{self, Budget, Exceeded};
use crate::syntax::{Expr, ExprKind};
use crate::value::{Type, convert};
use crate::{Diagnostic, Span, Value};
pub use loops::iterate;

/// Why an expression has no value.
pub struct Fault {
    pub diagnostic: Box<Diagnostic>,
    /// A limit was passed, which neither `try` nor a branch not taken can excuse.
    pub fatal: bool,
}

pub type Evaluated<T = Value> = Result<T, Fault>;

impl Fault {
    pub fn new(span: &Span, message: impl Into<String>) -> Self {
        Diagnostic::error(message).at(span).into()
    }
}

impl From<Diagnostic> for Fault {
    fn from(diagnostic: Diagnostic) -> Self {
        Fault { diagnostic: Box::new(diagnostic), fatal: false }
    }
}

impl Exceeded {
    pub fn at(self, span: &Span) -> Fault {
        Fault { fatal: true, ..Fault::new(span, self.0) }
    }
}

/// Separates the faults that may be excused from those that end the evaluation.
fn attempt<T>(result: Evaluated<T>) -> Evaluated<Evaluated<T>> {
    match result {
        Err(fault) if fault.fatal => Err(fault),
        other => Ok(other),
    }
}

/// Evaluates an expression that may neither refer to anything nor call a function.
pub fn constant(expression: &Expr) -> Result<Value, Diagnostic> {
    // A file may hold any number of constants, so each may work only in proportion to its length.
    let budget = Budget::new(1_000 + 10 * expression.span.range.len());
    let mut scope = Scope {
        budget: &budget,
        runtime: None,
        references: &[],
        bound: Vec::new(),
        owner: &"",
        impure_calls: HashMap::new(),
    };
    scope.value(expression).map_err(|fault| *fault.diagnostic)
}

pub struct Scope<'a> {
    pub budget: &'a Budget,
    /// `None` where functions may not be called.
    runtime: Option<&'a Runtime<'a>>,
    references: &'a [Value],
    /// The values of the names that lowering bound, in the same order.
    pub bound: Vec<Value>,
    /// Names the instance being evaluated, so that `uuid` differs between instances.
    owner: &'a dyn Display,
    /// How often the impure call at each offset has run.
    impure_calls: HashMap<usize, usize>,
}

impl<'a> Scope<'a> {
    pub fn new(runtime: &'a Runtime<'a>, references: &'a [Value], owner: &'a dyn Display) -> Self {
        let (budget, runtime) = (&runtime.budget, Some(runtime));
        Scope {
            budget,
            runtime,
            references,
            bound: Vec::new(),
            owner,
            impure_calls: HashMap::new(),
        }
    }

    /// Evaluates an expression whose value leaves the language, and reports its fault.
    pub fn check(&mut self, expression: &Expr, report: &mut Report) -> Option<Value> {
        // Running out of steps is reported once, by whatever took the last one.
        if self.budget.is_spent() {
            return None;
        }
        let value = self.budget.share(|| self.value(expression));
        let value = value.and_then(|value| bounded(value, &expression.span));
        report.accept(value.map_err(|fault| *fault.diagnostic))
    }

    pub fn value(&mut self, expression: &Expr) -> Evaluated {
        let span = &expression.span;
        self.spend(1, span)?;
        let value = limits::with_stack(|| self.compute(expression))?;
        if value.is_unknown() || value.is_null() {
            // Its type can be large, and is walked whenever its size is asked for.
            self.read(&value, span)?;
        }
        Ok(value)
    }

    fn compute(&mut self, expression: &Expr) -> Evaluated {
        let span = &expression.span;
        match &expression.kind {
            ExprKind::Literal(value) => Ok(value.clone()),
            ExprKind::Bound(position) => Ok(self.bound[*position].clone()),
            ExprKind::Reference(position) => Ok(self.references[*position].clone()),
            ExprKind::Template(parts) => self.template(parts, span),
            ExprKind::Tuple(items) => bounded(Value::tuple(self.values(items)?), span),
            ExprKind::Object(items) => self.object(items, span),
            ExprKind::Traversal(base, steps) => {
                let base = self.value(base)?;
                self.traverse(base, steps)
            }
            ExprKind::Call { function, arguments, expand_last } => {
                self.call(function, arguments, *expand_last, span)
            }
            ExprKind::Try(attempts) => self.first_success(attempts, span),
            ExprKind::Can(attempted) => self.succeeds(attempted),
            ExprKind::Unary(operator, operand) => self.unary(*operator, operand, span),
            ExprKind::Binary(operator, operands) => self.binary(*operator, operands, span),
            ExprKind::Conditional(parts) => self.conditional(parts, span),
            ExprKind::For(each) => self.for_expression(each, span),
        }
    }

    fn values(&mut self, expressions: &[Expr]) -> Evaluated<Vec<Value>> {
        expressions.iter().map(|expression| self.value(expression)).collect()
    }

    /// Evaluates to a primitive type. The result may be unknown, but not null.
    fn primitive(&mut self, expression: &Expr, to: &Type, role: &str) -> Evaluated {
        let value = self.value(expression)?;
        self.as_primitive(&value, &expression.span, to, role)
    }

    fn as_primitive(&self, value: &Value, span: &Span, to: &Type, role: &str) -> Evaluated {
        self.read(value, span)?;
        if value.is_null() {
            return Err(Fault::new(span, format!("{role} must not be null")));
        }
        let converted = convert(value, to)
            .map_err(|cause| Fault::new(span, format!("{role} is invalid: {cause}")))?;
        self.read(&converted, span)?;
        Ok(converted)
    }

    fn object(&mut self, items: &[(Expr, Expr)], span: &Span) -> Evaluated {
        let mut entries = BTreeMap::new();
        let (mut known, mut sensitive) = (true, false);
        for (key, value) in items {
            let (key, value) = (self.key(key)?, self.value(value)?);
            sensitive |= key.is_sensitive();
            match key.as_str() {
                Some(key) => _ = entries.insert(key.to_owned(), value),
                None => known = false,
            }
        }
        let object = if known { Value::object(entries) } else { Value::unknown() };
        bounded(object.marked(sensitive), span)
    }

    fn key(&mut self, expression: &Expr) -> Evaluated {
        self.primitive(expression, &Type::String, "the key")
    }

    fn spend(&self, steps: usize, span: &Span) -> Evaluated<()> {
        self.budget.spend(steps).map_err(|exceeded| exceeded.at(span))
    }

    fn read(&self, value: &Value, span: &Span) -> Evaluated<()> {
        self.budget.read(value.size()).map_err(|exceeded| exceeded.at(span))
    }
}

/// Collections share their items, so one can pass the limits at almost no cost in steps.
fn bounded(value: Value, span: &Span) -> Evaluated {
    limits::check_size(value.size())
        .and_then(|()| limits::check_depth(value.depth()))
        .map_err(|exceeded| exceeded.at(span))?;
    Ok(value)
}
