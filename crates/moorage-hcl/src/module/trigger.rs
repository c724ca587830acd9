//! `replace_triggered_by`.

use hcl_edit::structure::Block;

use super::fields;
use crate::syntax::{Expr, ExprKind, Lowering, Step, StepKind, Target};
use crate::{Diagnostic, Mode};

pub struct TriggerEntry {
    pub value: Expr,
    /// The position of the resource that it names among the declaration's references.
    pub reference: usize,
}

impl TriggerEntry {
    pub fn read_all(lifecycle: &Block, lowering: &mut Lowering) -> Vec<Self> {
        let mut entries = Vec::new();
        for written in fields::entries(lifecycle, "replace_triggered_by", lowering) {
            let (errors, reference) = (lowering.report.errors(), lowering.references().len());
            let entry = TriggerEntry { value: lowering.expression(written), reference };
            let base = match &entry.value.kind {
                ExprKind::Traversal(base, _) => &base.kind,
                other => other,
            };
            let is_valid = matches!(base, ExprKind::Reference(_))
                && matches!(
                    &lowering.references()[reference..],
                    [only] if matches!(only.target, Target::Resource { mode: Mode::Managed, .. })
                )
                && !entry.steps().iter().any(|step| matches!(step.kind, StepKind::Splat { .. }));
            if is_valid {
                entries.push(entry);
            } else if lowering.report.errors() == errors {
                let message = "each entry of `replace_triggered_by` must name a resource, one of its instances, or an attribute of that";
                lowering.report.push(Diagnostic::error(message).at(&entry.value.span).with_hint(
                    "keys may use only `count` and `each`; put any other value in a `terraform_data`",
                ));
            }
        }
        entries
    }

    /// What follows the resource's name.
    pub fn steps(&self) -> &[Step] {
        match &self.value.kind {
            ExprKind::Traversal(_, steps) => steps,
            _ => &[],
        }
    }
}
