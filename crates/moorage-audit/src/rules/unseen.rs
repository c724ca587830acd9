//! What could not be listed. It is a finding, so that no script takes a blind audit for a clean one.

use moorage_core::inventory::Inventory;

use crate::{Finding, Options, Remedy, Rule};

pub(crate) const RULE: Rule = Rule { name: "unseen", title: "Could not be seen" };

pub(crate) fn findings(inventory: &Inventory, options: &Options) -> Vec<Finding> {
    let findings = inventory.gaps.iter().map(|gap| {
        let evidence = vec![
            format!("it could not be read: {}", gap.because),
            "findings may be missing, and nothing was concluded from its absence".to_owned(),
        ];
        let advice = gap.hint.as_deref().unwrap_or("check the credentials' permissions");
        let remedy = Remedy::new(advice, options.in_scope("audit", inventory));
        Finding::new(RULE, gap.id.clone(), evidence, remedy)
    });
    findings.collect()
}
