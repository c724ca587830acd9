//! `check` blocks.

use hcl_edit::structure::Block;

use super::Condition;
use super::fields::Schema;
use crate::syntax::{Lowering, Reference};
use crate::{Diagnostic, Span};

/// Its data source, if it has one, is among the module's resources.
pub struct Check {
    pub name: String,
    pub span: Span,
    pub assertions: Vec<Condition>,
    pub references: Vec<Reference>,
}

impl Check {
    pub fn read(name: &str, block: &Block, lowering: &mut Lowering) -> Self {
        Schema { attributes: &[], blocks: &["assert", "data"], unsupported: &[] }
            .check(block, lowering);
        let span = lowering.source.header(block);
        if !block.body.has_blocks("assert") {
            let error = Diagnostic::error("this `check` block needs an `assert` block");
            lowering.report.push(error.at(&span));
        }
        let assertions = Condition::read_all(block, "assert", lowering);
        Check { name: name.into(), span, assertions, references: lowering.take_references() }
    }
}
