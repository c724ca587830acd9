//! `module` blocks.

use std::collections::BTreeMap;
use std::sync::Arc;

use hcl_edit::expr::{Expression, ObjectKey};
use hcl_edit::structure::Block;

use super::fields::{self, Schema};
use super::{Formula, ProviderName, Repetition, meta};
use crate::syntax::{Lowering, Reference};
use crate::{Diagnostic, Span};

pub struct Call {
    pub name: Arc<str>,
    pub span: Span,
    /// `None` if the source was refused.
    pub source: Option<(Origin, Span)>,
    pub repetition: Option<Repetition>,
    /// Those of the repetition alone.
    pub references: Vec<Reference>,
    pub depends_on: Vec<Reference>,
    pub arguments: BTreeMap<String, Arc<Formula>>,
    /// From the called module's name for a provider to the caller's.
    pub providers: BTreeMap<ProviderName, (ProviderName, Span)>,
}

pub enum Origin {
    /// Relative to the caller's folder.
    Local(String),
    Remote {
        source: String,
        version: Option<String>,
    },
}

pub(super) const META: Schema = Schema {
    attributes: &["source", "version", "count", "for_each", "depends_on", "providers"],
    blocks: &[],
    unsupported: &["lifecycle"],
};

impl Call {
    pub fn read(name: &str, block: &Block, lowering: &mut Lowering) -> Self {
        META.check_open(block, lowering);
        for nested in block.body.blocks().filter(|nested| !META.holds(&nested.ident)) {
            let error = Diagnostic::error("a `module` block cannot hold blocks")
                .with_hint("write NAME = { … }");
            lowering.report.push(error.at(&lowering.source.header(nested)));
        }
        let repetition = Repetition::read(block, lowering);
        let references = lowering.take_references();
        let arguments = Repetition::within(repetition.as_ref(), lowering, |lowering| {
            (block.body.attributes().filter(|attribute| !META.holds(&attribute.key)))
                .map(|attribute| {
                    (attribute.key.to_string(), Arc::new(Formula::read(attribute, lowering)))
                })
                .collect()
        });
        Call {
            name: name.into(),
            span: lowering.source.header(block),
            source: origin(block, lowering),
            repetition,
            references,
            depends_on: meta::depends_on(block, lowering),
            arguments,
            providers: passed_providers(block, lowering),
        }
    }
}

fn origin(block: &Block, lowering: &mut Lowering) -> Option<(Origin, Span)> {
    let attribute = fields::required(block, "source", lowering)?;
    let (source, span) = (fields::text(attribute, lowering)?, lowering.span(attribute));
    let is_local = matches!(source.split('/').next(), Some("" | "." | ".."));
    if !is_local {
        let version = match block.body.get_attribute("version") {
            Some(version) => Some(fields::text(version, lowering)?),
            None => None,
        };
        return Some((Origin::Remote { source, version }, span));
    }
    if let Some(version) = block.body.get_attribute("version") {
        let error = Diagnostic::error("a module in a local folder cannot have a `version`");
        lowering.report.push(error.at(&lowering.span(version)));
    }
    Some((Origin::Local(source), span))
}

fn passed_providers(
    block: &Block,
    lowering: &mut Lowering,
) -> BTreeMap<ProviderName, (ProviderName, Span)> {
    let Some(attribute) = block.body.get_attribute("providers") else { return BTreeMap::new() };
    let object = attribute.value.as_object().ok_or_else(|| {
        Diagnostic::error("`providers` must be written out in braces").at(&lowering.span(attribute))
    });
    let pairs = lowering.report.accept(object).into_iter().flatten().filter_map(|(key, value)| {
        let span = lowering.span(value.expr());
        let inner = match key {
            ObjectKey::Ident(name) => {
                ProviderName::read(&Expression::Variable(name.clone()), &span)
            }
            ObjectKey::Expression(key) => ProviderName::read(key, &lowering.span(key)),
        };
        let outer = lowering.report.accept(ProviderName::read(value.expr(), &span));
        Some((lowering.report.accept(inner)?, (outer?, span)))
    });
    pairs.collect()
}
