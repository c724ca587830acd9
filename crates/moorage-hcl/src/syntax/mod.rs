//! From text to expression trees. `hcl-edit` parses; [`prescan`] runs before it and [`lower`]
//! after it.

mod error;
pub mod json;
mod keys;
mod lower;
mod prescan;
mod reference;
mod source;
mod template;
mod tree;

use std::ops::Range;

use hcl_edit::parser;
use hcl_edit::structure::Body;

use crate::diagnostic::Report;
use crate::{Diagnostic, limits};
use error::SyntaxError;
pub use lower::Lowering;
use prescan::Grammar;
pub use reference::{Reference, Target};
pub use source::Source;
pub use tree::{Expr, ExprKind, For, Part, Step, StepKind};

pub fn parse_body(source: &Source) -> Result<Body, Diagnostic> {
    parse(source, 0..source.text.len(), Grammar::Body, parser::parse_body)
}

/// An expression that refers to nothing.
pub fn standalone_expression(source: &Source, report: &mut Report) -> Option<Expr> {
    // The parser allows no blanks around an expression.
    let start = source.text.len() - source.text.trim_start().len();
    let parser = |text: &str| parser::parse_expr(text.trim_end());
    let parsed =
        report.accept(parse(source, start..source.text.len(), Grammar::Expression, parser))?;
    let mut lowering = Lowering::new(source, report);
    lowering.offset = start;
    lowering.closed(&parsed)
}

/// A template that refers to nothing but `names`, which are bound in that order.
pub fn standalone_template(source: &Source, names: &[String], report: &mut Report) -> Option<Expr> {
    let mut lowering = Lowering::new(source, report);
    names.iter().for_each(|name| lowering.bind(name, None));
    lowering.closed_with(|lowering| lowering.bare_template(0..source.text.len(), false))
}

/// Spans in the result count from the start of `range`.
fn parse<T>(
    source: &Source,
    range: Range<usize>,
    grammar: Grammar,
    parser: fn(&str) -> Result<T, parser::Error>,
) -> Result<T, Diagnostic> {
    limits::with_parser_stack(|| {
        let plain = prescan::simplify(&source.text[range.clone()], grammar)?;
        parser(&plain).map_err(|error| SyntaxError::from_parser(&error, 0))
    })
    .map_err(|error: SyntaxError| error.at(source, range.start))
}
