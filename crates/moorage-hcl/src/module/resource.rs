//! `resource`, `data` and `provider` blocks.

use std::sync::Arc;

use hcl_edit::expr::{Expression, TraversalOperator};
use hcl_edit::structure::Block;

use super::fields::{self, Schema};
use super::{
    Condition, Content, DestroyProvisioners, ProviderName, ProvisionerBlock, Repetition,
    TriggerEntry, meta, provisioner,
};
use crate::syntax::{Lowering, Reference, Target};
use crate::{Diagnostic, IgnoreChanges, IgnoredPath, Lifecycle, Mode, PathStep, Span, View};

pub struct Resource {
    pub mode: Mode,
    pub type_name: Arc<str>,
    pub name: Arc<str>,
    pub span: Span,
    pub provider: ProviderName,
    pub provider_span: Span,
    pub repetition: Option<Repetition>,
    pub content: Content,
    pub lifecycle: Arc<Lifecycle>,
    pub preconditions: Vec<Condition>,
    /// These have `self` bound.
    pub postconditions: Vec<Condition>,
    pub triggers: Vec<TriggerEntry>,
    pub creation_provisioners: Vec<ProvisionerBlock>,
    pub destroy_provisioners: DestroyProvisioners,
    /// The `check` block that it is in.
    pub check: Option<String>,
    pub references: Vec<Reference>,
    pub depends_on: Vec<Reference>,
}

const META: Schema = Schema {
    attributes: &["count", "for_each", "depends_on", "provider"],
    blocks: &["lifecycle", "provisioner"],
    unsupported: &["connection"],
};

const DATA_META: Schema =
    Schema { blocks: &["lifecycle"], unsupported: &["connection", "provisioner"], ..META };

const MANAGED_LIFECYCLE: Schema = Schema {
    attributes: &[
        "ignore_changes",
        "prevent_destroy",
        "create_before_destroy",
        "replace_triggered_by",
    ],
    blocks: &["precondition", "postcondition"],
    unsupported: &["action_trigger", "enabled", "destroy"],
};

const DATA_LIFECYCLE: Schema = Schema { attributes: &[], ..MANAGED_LIFECYCLE };

impl Resource {
    pub fn read(
        mode: Mode,
        type_name: &str,
        name: &str,
        block: &Block,
        lowering: &mut Lowering,
    ) -> Self {
        if mode == Mode::Data { DATA_META } else { META }.check_open(block, lowering);
        let span = lowering.source.header(block);
        let chosen = block.body.get_attribute("provider");
        let provider_span =
            chosen.map_or_else(|| span.clone(), |attribute| lowering.span(attribute));
        let provider = chosen
            .and_then(|attribute| {
                lowering.report.accept(ProviderName::read(&attribute.value, &provider_span))
            })
            .unwrap_or_else(|| {
                let implied = type_name.split('_').next().unwrap_or(type_name);
                ProviderName { name: implied.into(), alias: None }
            });
        let repetition = Repetition::read(block, lowering);
        let mut lifecycle = Lifecycle::default();
        let (mut preconditions, mut postconditions) = (Vec::new(), Vec::new());
        let mut triggers = Vec::new();
        let content = Repetition::within(repetition.as_ref(), lowering, |lowering| {
            if let Some(settings) = fields::single(block, "lifecycle", lowering) {
                lifecycle = read_lifecycle(mode, settings, lowering);
                triggers = TriggerEntry::read_all(settings, lowering);
                preconditions = Condition::read_all(settings, "precondition", lowering);
                lowering.bind("self", None);
                postconditions = Condition::read_all(settings, "postcondition", lowering);
                lowering.unbind(1);
            }
            Content::read(block, &META, lowering)
        });
        let own_name = Target::Resource { mode, type_name: type_name.into(), name: name.into() };
        let (creation_provisioners, destroy_provisioners) =
            provisioner::of_resource(block, own_name, repetition.as_ref(), lowering);
        Resource {
            mode,
            type_name: type_name.into(),
            name: name.into(),
            span,
            provider,
            provider_span,
            repetition,
            content,
            lifecycle: Arc::new(lifecycle),
            preconditions,
            postconditions,
            triggers,
            creation_provisioners,
            destroy_provisioners,
            check: None,
            depends_on: meta::depends_on(block, lowering),
            references: lowering.take_references(),
        }
    }
}

fn read_lifecycle(mode: Mode, block: &Block, lowering: &mut Lowering) -> Lifecycle {
    lowering.report.accept(fields::labels(block, [], &lowering.source.header(block)));
    if mode == Mode::Data {
        DATA_LIFECYCLE.check(block, lowering);
        return Lifecycle::default();
    }
    MANAGED_LIFECYCLE.check(block, lowering);
    let [prevent_destroy, create_before_destroy] = ["prevent_destroy", "create_before_destroy"]
        .map(|name| {
            let is_set = fields::flag(block, name, lowering)?;
            block
                .body
                .get_attribute(name)
                .filter(|_| is_set)
                .map(|attribute| lowering.span(attribute))
        });
    let ignore_changes = match block.body.get_attribute("ignore_changes") {
        Some(attribute)
            if attribute.value.as_variable().is_some_and(|word| word.as_str() == "all") =>
        {
            IgnoreChanges::All(lowering.span(attribute))
        }
        _ => {
            let entries = fields::entries(block, "ignore_changes", lowering).into_iter();
            IgnoreChanges::Paths(
                entries.filter_map(|entry| ignored_path(entry, lowering)).collect(),
            )
        }
    };
    Lifecycle { ignore_changes, prevent_destroy, create_before_destroy }
}

fn ignored_path(entry: &Expression, lowering: &mut Lowering) -> Option<IgnoredPath> {
    let (errors, span) = (lowering.report.errors(), lowering.span(entry));
    let steps = path_steps(entry, lowering);
    if steps.is_none() && lowering.report.errors() == errors {
        let error = Diagnostic::error("each entry of `ignore_changes` must be a path to a field");
        lowering
            .report
            .push(error.at(&span).with_hint("write it like node_config[0].labels[\"team\"]"));
    }
    Some(IgnoredPath { steps: steps?, span })
}

fn path_steps(entry: &Expression, lowering: &mut Lowering) -> Option<Vec<PathStep>> {
    let (root, operators) = match entry {
        // Old files quote their paths.
        Expression::String(text) => {
            let step = |part: &str| match part.parse() {
                Ok(index) => Some(PathStep::Index(index)),
                Err(_) => fields::is_name(part).then(|| PathStep::Attribute(part.into())),
            };
            let steps: Vec<_> = text.split('.').map(step).collect::<Option<_>>()?;
            return matches!(steps.first(), Some(PathStep::Attribute(_))).then_some(steps);
        }
        Expression::Traversal(traversal) => (&traversal.expr, &traversal.operators[..]),
        other => (other, &[][..]),
    };
    let mut steps = vec![PathStep::Attribute(root.as_variable()?.to_string())];
    for operator in operators {
        steps.push(match operator.value() {
            TraversalOperator::GetAttr(name) => PathStep::Attribute(name.to_string()),
            TraversalOperator::LegacyIndex(index) => {
                PathStep::Index(usize::try_from(*index.value()).ok()?)
            }
            TraversalOperator::Index(key) => match fields::literal(key, lowering)?.view() {
                View::String(key) => PathStep::Key(key.into()),
                View::Number(index) => PathStep::Index(index.as_index()?),
                _ => return None,
            },
            TraversalOperator::AttrSplat(_) | TraversalOperator::FullSplat(_) => return None,
        });
    }
    Some(steps)
}

pub struct ProviderBlock {
    pub name: ProviderName,
    pub span: Span,
    pub content: Content,
    pub references: Vec<Reference>,
}

impl ProviderBlock {
    pub fn read(name: &str, block: &Block, lowering: &mut Lowering) -> Self {
        const META: Schema = Schema {
            attributes: &["alias"],
            blocks: &[],
            unsupported: &["version", "count", "for_each", "depends_on", "source", "lifecycle"],
        };
        META.check_open(block, lowering);
        let span = lowering.source.header(block);
        let alias = fields::optional_text(block, "alias", lowering);
        if alias.as_deref().is_some_and(|alias| !fields::is_name(alias)) {
            lowering.report.push(Diagnostic::error("`alias` is not a valid name").at(&span));
        }
        ProviderBlock {
            name: ProviderName { name: name.into(), alias },
            span,
            content: Content::read(block, &META, lowering),
            references: lowering.take_references(),
        }
    }
}
