//! Syntax errors, in our words.

use hcl_edit::parser;

use super::Source;
use crate::{Diagnostic, limits};

pub struct SyntaxError {
    pub message: String,
    pub offset: usize,
}

impl SyntaxError {
    /// For an error in the text that starts at `start`.
    pub fn at(self, source: &Source, start: usize) -> Diagnostic {
        let start = start + self.offset;
        Diagnostic::error(format!("syntax error: {}", self.message))
            .at(&source.span(start..start + 1))
    }

    pub fn from_parser(error: &parser::Error, start: usize) -> Self {
        let message = match error.message() {
            text if text.starts_with("invalid expression") => "expected an expression".into(),
            text if text.starts_with("invalid nesting depth") => too_deep(),
            text if text.contains("chained binary operators") => {
                "operators pass the limit of 128 in a row".into()
            }
            text if text.starts_with("invalid structure") => "expected `=` or `{`".into(),
            text if text.starts_with("invalid block body") => {
                "expected an argument or a block on a line of its own, or `}`".into()
            }
            text if text.contains("redefined attribute") => "this argument is already set".into(),
            text if text.contains("redefined object key") => "this key is already set".into(),
            "expected newline or eof" => "expected the end of the line".into(),
            text => text.into(),
        };
        SyntaxError { message, offset: start + error.location().offset() }
    }
}

pub fn too_deep() -> String {
    format!("nesting is deeper than the limit of {}", limits::SYNTAX_DEPTH)
}
