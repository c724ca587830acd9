//! `provisioner` blocks.

use hcl_edit::structure::Block;

use super::fields::{self, Schema};
use super::{Content, Repetition};
use crate::syntax::{Lowering, Reference, Target};
use crate::{Diagnostic, Span, When};

/// Has `self` bound last.
pub struct ProvisionerBlock {
    pub span: Span,
    pub continue_on_failure: bool,
    pub content: Content,
}

/// These must run when the rest of the configuration is gone, so they stand apart from it. They
/// have `count`, `each` and `self` bound.
#[derive(Default)]
pub struct DestroyProvisioners {
    pub blocks: Vec<ProvisionerBlock>,
    /// Only paths and the workspace.
    pub references: Vec<Reference>,
}

const META: Schema =
    Schema { attributes: &["when", "on_failure"], blocks: &[], unsupported: &["connection"] };

const LOCAL_EXEC: Schema = Schema {
    attributes: &[
        "command",
        "interpreter",
        "working_dir",
        "environment",
        "quiet",
        "when",
        "on_failure",
    ],
    ..META
};

/// Those for creation, lowered within the resource's repetition, and those for destruction.
pub fn of_resource(
    resource: &Block,
    name: Target,
    repetition: Option<&Repetition>,
    lowering: &mut Lowering,
) -> (Vec<ProvisionerBlock>, DestroyProvisioners) {
    let [creating, destroying] = by_time(resource, lowering);
    let creating = Repetition::within(repetition, lowering, |lowering| {
        lowering.bind("self", None);
        lowering.own_name = repetition.is_none().then_some(name);
        let blocks = creating.iter().map(|block| read(block, lowering)).collect();
        lowering.own_name = None;
        lowering.unbind(1);
        blocks
    });
    let names = match repetition {
        Some(Repetition::Count(_)) => ["count", ""],
        Some(Repetition::ForEach(_)) => ["", "each"],
        None => ["", ""],
    };
    (creating, read_destroying(&destroying, names, lowering))
}

pub fn of_removal(removal: &Block, lowering: &mut Lowering) -> DestroyProvisioners {
    let [creating, destroying] = by_time(removal, lowering);
    for block in creating {
        let error = Diagnostic::error("a provisioner in a `removed` block needs `when = destroy`");
        lowering.report.push(error.at(&lowering.source.header(block)));
    }
    read_destroying(&destroying, ["count", "each"], lowering)
}

fn by_time<'b>(parent: &'b Block, lowering: &mut Lowering) -> [Vec<&'b Block>; 2] {
    let (mut creating, mut destroying) = (Vec::new(), Vec::new());
    for block in parent.body.get_blocks("provisioner") {
        let span = lowering.source.header(block);
        match lowering.report.accept(fields::labels(block, ["TYPE"], &span)) {
            Some(["local-exec"]) => {
                let choices = [("create", When::Create), ("destroy", When::Destroy)];
                match keyword(block, "when", choices, lowering) {
                    When::Create => creating.push(block),
                    When::Destroy => destroying.push(block),
                }
            }
            Some([other]) => lowering.report.push(
                Diagnostic::error(format!("the provisioner `{other}` is not supported"))
                    .at(&span)
                    .with_hint("only `local-exec` is"),
            ),
            None => {}
        }
    }
    [creating, destroying]
}

fn read_destroying(
    blocks: &[&Block],
    [count, each]: [&str; 2],
    lowering: &mut Lowering,
) -> DestroyProvisioners {
    let (blocks, references) = lowering.apart(|lowering| {
        lowering.bind(count, Some(&["index"]));
        lowering.bind(each, Some(&["key"]));
        lowering.bind("self", None);
        blocks.iter().map(|block| read(block, lowering)).collect()
    });
    for Reference { target, span } in &references {
        let is_fixed = match target {
            Target::Path(name) => matches!(name.as_str(), "module" | "root" | "cwd"),
            Target::Terraform(name) => name == "workspace",
            _ => false,
        };
        if !is_fixed {
            let message = format!("a provisioner with `when = destroy` cannot refer to `{target}`");
            lowering.report.push(Diagnostic::error(message).at(span).with_hint(
                "keep the value in an argument of the resource, and read it through `self`",
            ));
        }
    }
    DestroyProvisioners { blocks, references }
}

fn read(block: &Block, lowering: &mut Lowering) -> ProvisionerBlock {
    LOCAL_EXEC.check(block, lowering);
    fields::required(block, "command", lowering);
    ProvisionerBlock {
        span: lowering.source.header(block),
        continue_on_failure: keyword(
            block,
            "on_failure",
            [("fail", false), ("continue", true)],
            lowering,
        ),
        content: Content::read(block, &META, lowering),
    }
}

/// The first choice is the default. Old files quote the word.
fn keyword<T: Copy>(
    block: &Block,
    name: &str,
    choices: [(&str, T); 2],
    lowering: &mut Lowering,
) -> T {
    let [(first, default), (second, other)] = choices;
    let Some(attribute) = block.body.get_attribute(name) else { return default };
    let word = attribute.value.as_variable().map(|word| word.as_str()).or(attribute.value.as_str());
    if word != Some(first) && word != Some(second) {
        let error = Diagnostic::error(format!("`{name}` must be `{first}` or `{second}`"));
        lowering.report.push(error.at(&lowering.span(attribute)));
    }
    if word == Some(second) { other } else { default }
}
