//! What is left to Terraform may need what moorage deletes, as a bucket needs the key that it is
//! encrypted with. The cloud does not always object, so Terraform's state is the only witness.

use std::collections::BTreeSet;

use moorage_core::{Action, Plan, Problem};
use moorage_hcl::{Address, ModuleStep};

use crate::{LeftValues, cluster::CLUSTER};

const NODE_POOL: &str = "google_container_node_pool";
const IN_CLUSTER: [&str; 4] = ["helm_", "kubectl_", "kubernetes_", "kustomization_"];
/// These are nothing in a cloud.
const LOCAL: [&str; 8] =
    ["archive_", "local_", "null_", "random_", "template_", "terraform_data", "time_", "tls_"];

/// What a plan would take away from the objects that are left to Terraform.
#[derive(Default)]
pub struct Losses {
    pub refusals: Vec<Problem>,
    pub warnings: Vec<Problem>,
}

/// Something that a plan deletes or replaces.
struct Going {
    address: Address,
    action: Action,
}

impl LeftValues {
    pub fn losses(&self, plan: &Plan) -> Losses {
        let (going, mut losses) = (going(plan), Losses::default());
        if self.is_absent && going.iter().any(|it| !is_among(&LOCAL, &it.address)) {
            let message =
                "without Terraform's state, moorage cannot tell whether it needs what this deletes";
            losses.warnings.push(Problem::new(message).hint("give --terraform-state"));
        }
        for (dependant, blocks) in &self.dependencies {
            let Some((address, _)) = Address::parse_prefix(dependant) else { continue };
            let parsed = blocks.iter().filter_map(|block| Address::parse_prefix(block));
            let needed: BTreeSet<_> = parsed.map(|(it, _)| block_of(&it)).collect();
            let lost = going.iter().filter(|it| needed.contains(&block_of(&it.address)));
            let is_inside = is_among(&IN_CLUSTER, &address);
            let is_spared =
                is_among(&LOCAL, &address) || (is_inside && loses_its_cluster(&needed, &going));
            let (harmless, harmful): (Vec<_>, Vec<_>) = lost.partition(|it| {
                is_spared
                    || is_among(&LOCAL, &it.address)
                    || (is_inside && &*it.address.type_name == NODE_POOL)
            });
            if !harmful.is_empty() {
                losses.refusals.push(loss(dependant, &harmful).hint(format!(
                    "run `terraform destroy -target='{dependant}'` first; to keep it, end the \
                     dependency in Terraform, or spare what it needs with `moorage state rm`"
                )));
            } else if !harmless.is_empty() {
                let hint = "Terraform's state will be out of date";
                losses.warnings.push(loss(dependant, &harmless).hint(hint));
            }
        }
        losses
    }
}

fn going(plan: &Plan) -> Vec<Going> {
    let ending =
        plan.changes.iter().filter(|c| matches!(c.action, Action::Delete | Action::Replace));
    ending
        .filter_map(|change| match Address::parse_prefix(change.address.as_str())? {
            (address, "") => Some(Going { address, action: change.action }),
            _ => None,
        })
        .collect()
}

/// An object whose provider goes by a kubeconfig names no cluster, and is taken to be in ours.
fn loses_its_cluster(needed: &BTreeSet<Address>, going: &[Going]) -> bool {
    let is_cluster = |address: &Address| &*address.type_name == CLUSTER;
    let names_one = needed.iter().any(is_cluster);
    let mut clusters = going.iter().filter(|it| is_cluster(&it.address));
    clusters.any(|it| !names_one || needed.contains(&block_of(&it.address)))
}

/// A state records a dependency on a block, whatever its instance and its modules' instances.
fn block_of(address: &Address) -> Address {
    let steps = address.module.iter().map(|step| ModuleStep { name: step.name.clone(), key: None });
    Address { module: steps.collect(), key: None, ..address.clone() }
}

fn is_among(prefixes: &[&str], address: &Address) -> bool {
    prefixes.iter().any(|prefix| address.type_name.starts_with(prefix))
}

fn loss(dependant: &str, lost: &[&Going]) -> Problem {
    let named = lost.iter().map(|it| format!("{} {}", it.action.as_str(), it.address));
    let named = Vec::from_iter(named).join(", ");
    Problem::new(format!("{dependant} is left to Terraform, and needs what goes: {named}"))
}
