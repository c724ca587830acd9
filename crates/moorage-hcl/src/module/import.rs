//! `import` blocks.

use hcl_edit::structure::Block;

use super::fields::{self, Schema};
use super::{ProviderName, Route};
use crate::Span;
use crate::syntax::{Expr, Lowering, Reference};

pub struct ImportBlock {
    pub span: Span,
    pub for_each: Option<Expr>,
    /// These two have `each` bound if there is a `for_each`.
    pub to: Route<Expr>,
    pub id: Expr,
    pub provider: Option<(ProviderName, Span)>,
    pub references: Vec<Reference>,
}

impl ImportBlock {
    pub fn read(block: &Block, lowering: &mut Lowering) -> Option<Self> {
        const SCHEMA: Schema = Schema {
            attributes: &["to", "id", "for_each", "provider"],
            blocks: &[],
            unsupported: &["identity"],
        };
        SCHEMA.check(block, lowering);
        let provider = block.body.get_attribute("provider").and_then(|attribute| {
            let span = lowering.span(attribute);
            Some((lowering.report.accept(ProviderName::read(&attribute.value, &span))?, span))
        });
        let ((for_each, to, id), references) = lowering.apart(|lowering| {
            let for_each =
                block.body.get_attribute("for_each").map(|each| lowering.expression(&each.value));
            if for_each.is_some() {
                lowering.bind("each", Some(&["key", "value"]));
            }
            let to = fields::required(block, "to", lowering).and_then(|to| {
                Route::read_with(to, lowering, |key, lowering| Some(lowering.expression(key)))
            });
            let id =
                fields::required(block, "id", lowering).map(|id| lowering.expression(&id.value));
            (for_each, to, id)
        });
        let span = lowering.source.header(block);
        Some(ImportBlock { span, for_each, to: to?, id: id?, provider, references })
    }
}
