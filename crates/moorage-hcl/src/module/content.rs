//! The part of a block that a provider gives meaning to.

use hcl_edit::structure::Block;

use super::fields::{self, Schema};
use crate::syntax::{Expr, Lowering};
use crate::{Diagnostic, Span};

#[derive(Default)]
pub struct Content {
    pub attributes: Vec<Assignment>,
    pub blocks: Vec<NestedBlock>,
}

pub struct Assignment {
    pub name: String,
    pub value: Expr,
    pub span: Span,
}

pub struct NestedBlock {
    pub name: String,
    pub span: Span,
    /// Present in a `dynamic` block, whose content has the iterator bound.
    pub for_each: Option<Expr>,
    pub content: Content,
}

const NO_META_ARGUMENTS: Schema = Schema { attributes: &[], blocks: &[], unsupported: &[] };

impl Content {
    /// Everything in `block` that is not one of its `meta` arguments.
    pub fn read(block: &Block, meta: &Schema, lowering: &mut Lowering) -> Self {
        let mut content = Content::default();
        for attribute in block.body.attributes().filter(|attribute| !meta.holds(&attribute.key)) {
            content.attributes.push(Assignment {
                name: attribute.key.to_string(),
                value: lowering.expression(&attribute.value),
                span: lowering.span(attribute),
            });
        }
        for nested in block.body.blocks().filter(|nested| !meta.holds(&nested.ident)) {
            let span = lowering.source.header(nested);
            if nested.has_ident("dynamic") {
                content.blocks.extend(NestedBlock::dynamic(nested, span, meta, lowering));
            } else {
                lowering.report.accept(fields::labels(nested, [], &span));
                content.blocks.push(NestedBlock {
                    name: nested.ident.to_string(),
                    span,
                    for_each: None,
                    content: Content::read(nested, &NO_META_ARGUMENTS, lowering),
                });
            }
        }
        content
    }

    pub fn is_empty(&self) -> bool {
        self.attributes.is_empty() && self.blocks.is_empty()
    }
}

impl NestedBlock {
    fn dynamic(block: &Block, span: Span, meta: &Schema, lowering: &mut Lowering) -> Option<Self> {
        const SCHEMA: Schema = Schema {
            attributes: &["for_each", "iterator"],
            blocks: &["content"],
            unsupported: &["labels"],
        };
        SCHEMA.check(block, lowering);
        let [name] = lowering.report.accept(fields::labels(block, ["NAME"], &span))?;
        if meta.holds(name) {
            lowering
                .report
                .push(Diagnostic::error(format!("`{name}` cannot be dynamic")).at(&span));
        }
        let iterator = match block.body.get_attribute("iterator") {
            None => Ok(name),
            Some(attribute) => (attribute.value.as_variable().map(|name| name.as_str()))
                .ok_or_else(|| {
                    Diagnostic::error("`iterator` must be a name, without quotes")
                        .at(&lowering.span(attribute))
                }),
        };
        let iterator = lowering.report.accept(iterator)?;
        let for_each = fields::required(block, "for_each", lowering)
            .map(|each| lowering.expression(&each.value));
        let template = fields::single(block, "content", lowering).ok_or_else(|| {
            Diagnostic::error("this `dynamic` block needs a `content` block").at(&span)
        });
        let template = lowering.report.accept(template)?;
        lowering.bind(iterator, Some(&["key", "value"]));
        let content = Content::read(template, &NO_META_ARGUMENTS, lowering);
        lowering.unbind(1);
        Some(NestedBlock { name: name.into(), span, for_each: Some(for_each?), content })
    }
}
