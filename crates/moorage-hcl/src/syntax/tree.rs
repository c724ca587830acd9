//! Expressions with every name resolved and every literal already a value.

use hcl_edit::expr::{BinaryOperator, UnaryOperator};

use crate::functions::Function;
use crate::{Span, Value};

pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

pub enum ExprKind {
    Literal(Value),
    Template(Vec<Part>),
    Tuple(Vec<Expr>),
    Object(Vec<(Expr, Expr)>),
    /// A position in the stack of names that enclosing loops and blocks bind.
    Bound(usize),
    /// A position in the enclosing declaration's list of references.
    Reference(usize),
    Traversal(Box<Expr>, Vec<Step>),
    Call {
        function: &'static Function,
        arguments: Vec<Expr>,
        expand_last: bool,
    },
    Try(Vec<Expr>),
    Can(Box<Expr>),
    Unary(UnaryOperator, Box<Expr>),
    Binary(BinaryOperator, Box<[Expr; 2]>),
    /// The condition, then the two results.
    Conditional(Box<[Expr; 3]>),
    For(Box<For>),
}

/// Binds two names, the key and then the value, in all but its collection.
pub struct For {
    pub collection: Expr,
    pub key: Option<Expr>,
    pub value: Expr,
    pub grouped: bool,
    pub condition: Option<Expr>,
}

pub struct Step {
    pub kind: StepKind,
    /// From the start of the traversal to the end of this step.
    pub span: Span,
}

pub enum StepKind {
    Attribute(String),
    Index(Expr),
    /// Applies the next `reach` steps to each element.
    Splat {
        reach: usize,
    },
}

pub enum Part {
    Text(String),
    Insert(Expr),
    If {
        condition: Expr,
        then: Vec<Part>,
        otherwise: Vec<Part>,
    },
    /// Binds the key and then the value in its body.
    For {
        collection: Expr,
        body: Vec<Part>,
    },
}
