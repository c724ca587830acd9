//! The meta-arguments that several kinds of block share.

use std::fmt;

use hcl_edit::expr::{Expression, TraversalOperator};
use hcl_edit::structure::Block;

use super::fields::{self, Schema};
use crate::syntax::{Expr, Lowering, Reference};
use crate::{Diagnostic, Span};

/// Binds one name in the rest of its block: `count` or `each`.
pub enum Repetition {
    Count(Expr),
    ForEach(Expr),
}

impl Repetition {
    pub fn read(block: &Block, lowering: &mut Lowering) -> Option<Self> {
        match (block.body.get_attribute("count"), block.body.get_attribute("for_each")) {
            (None, None) => None,
            (Some(count), None) => Some(Repetition::Count(lowering.expression(&count.value))),
            (count, Some(each)) => {
                if let Some(count) = count {
                    let error =
                        Diagnostic::error("a block cannot have both `count` and `for_each`");
                    lowering.report.push(error.at(&lowering.span(count)));
                }
                Some(Repetition::ForEach(lowering.expression(&each.value)))
            }
        }
    }

    /// Lowers part of a block with the name bound that its repetition provides.
    pub fn within<T>(
        repetition: Option<&Self>,
        lowering: &mut Lowering,
        lower: impl FnOnce(&mut Lowering) -> T,
    ) -> T {
        match repetition {
            Some(Repetition::Count(_)) => lowering.bind("count", Some(&["index"])),
            Some(Repetition::ForEach(_)) => lowering.bind("each", Some(&["key", "value"])),
            None => {}
        }
        let lowered = lower(lowering);
        lowering.unbind(usize::from(repetition.is_some()));
        lowered
    }
}

pub fn depends_on(block: &Block, lowering: &mut Lowering) -> Vec<Reference> {
    let entries = fields::entries(block, "depends_on", lowering);
    entries.into_iter().filter_map(|entry| lowering.dependency(entry)).collect()
}

/// A `validation`, `precondition` or `postcondition` block.
pub struct Condition {
    pub test: Expr,
    pub message: Expr,
}

impl Condition {
    pub fn read_all(parent: &Block, keyword: &str, lowering: &mut Lowering) -> Vec<Self> {
        const SCHEMA: Schema =
            Schema { attributes: &["condition", "error_message"], blocks: &[], unsupported: &[] };
        let conditions = parent.body.get_blocks(keyword).filter_map(|block| {
            SCHEMA.check(block, lowering);
            lowering.report.accept(fields::labels(block, [], &lowering.source.header(block)));
            let [test, message] = ["condition", "error_message"].map(|name| {
                fields::required(block, name, lowering)
                    .map(|attribute| lowering.expression(&attribute.value))
            });
            Some(Condition { test: test?, message: message? })
        });
        conditions.collect()
    }
}

/// A provider configuration as one module names it: `google` or `google.host`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct ProviderName {
    pub name: String,
    pub alias: Option<String>,
}

impl ProviderName {
    pub fn read(expression: &Expression, span: &Span) -> Result<Self, Diagnostic> {
        let parts = match expression {
            Expression::Variable(name) => Some((name.as_str(), None)),
            Expression::String(text) => Some(
                text.split_once('.')
                    .map_or((text.as_str(), None), |(name, alias)| (name, Some(alias))),
            ),
            Expression::Traversal(traversal) => match (&traversal.expr, &traversal.operators[..]) {
                (Expression::Variable(name), [step]) => match step.value() {
                    TraversalOperator::GetAttr(alias) => {
                        Some((name.as_str(), Some(alias.as_str())))
                    }
                    _ => None,
                },
                _ => None,
            },
            _ => None,
        };
        let (name, alias) = parts.filter(|(name, _)| fields::is_name(name)).ok_or_else(|| {
            Diagnostic::error("expected a provider, written as NAME or NAME.ALIAS").at(span)
        })?;
        Ok(ProviderName { name: name.into(), alias: alias.map(str::to_owned) })
    }
}

impl fmt::Display for ProviderName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        self.alias.iter().try_for_each(|alias| write!(f, ".{alias}"))
    }
}
