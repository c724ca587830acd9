//! A GKE cluster in Terraform, with its network, pools, account and grants.

mod block;
mod design;
mod edits;
mod knob;
mod others;
mod text;

use std::collections::BTreeSet;

use async_trait::async_trait;
use serde_json::{Value, json};

use self::{
    block::Block,
    design::{Design, OPERATORS, Part, Pools},
    knob::Reading,
    others::{GUEST_LABEL, POLICY, STANDING_ROLE, groups_of},
};
use super::{Files, Scenario, Step};
use crate::{
    backstage::Backstage,
    dice::Dice,
    inventory::{Inventory, Resource},
};

const POOL: &str = "gcp.container.node_pool";

pub fn generate(dice: &mut Dice) -> Box<dyn Scenario> {
    let design = Design::generate("lab", 20, dice);
    Box::new(Gke {
        design,
        taken: Vec::new(),
        labelled: None,
        seen_cluster: None,
        seen_rules: Vec::new(),
    })
}

struct Gke {
    design: Design,
    /// The ids of what others made, under names like ours or not.
    taken: Vec<String>,
    /// The server's id of the cluster on which someone else put a label.
    labelled: Option<Value>,
    /// The server's ids of the cluster and the firewall rules, at the last apply that succeeded.
    seen_cluster: Option<Value>,
    seen_rules: Vec<Value>,
}

impl Gke {
    fn find<'a>(&self, now: &'a Inventory, part: Part, block: &Block) -> Option<&'a Resource> {
        let id = self.design.id(part, &block.name);
        match (part, self.design.pools) {
            (Part::Pool, Pools::Prefixed) => now.iter().find(|pool| pool.id.starts_with(&id)),
            (Part::Nat, _) => now.get(&id).filter(|router| router.body["nats"][0].is_object()),
            _ => now.get(&id),
        }
    }

    fn unmet_settings(&self, now: &Inventory, block: &Block, live: &Resource) -> Vec<String> {
        let unmet = block.declared().filter(|(knob, value)| match knob.reading {
            Reading::Size => groups_of(live, now).any(|group| group.body["targetSize"] != *value),
            _ => !knob.is_met(value, &live.body),
        });
        let described = unmet.map(|(knob, value)| {
            let shown = live.body.pointer(knob.pointer).filter(|_| knob.reading != Reading::Size);
            let shown = shown.unwrap_or(&Value::Null);
            format!("{} of {} is declared {value}, and shows {shown}", knob.path, live.id)
        });
        described.collect()
    }

    /// The project's grants, as pairs of a role and a member: those that the files could have
    /// declared, and the others.
    fn grants(&self, policy: &Resource) -> [BTreeSet<(String, String)>; 2] {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let bindings = policy.body["bindings"].as_array().into_iter().flatten();
        let grants = bindings.flat_map(|binding| {
            let members = binding["members"].as_array().into_iter().flatten();
            members.map(move |member| (text(&binding["role"]), text(member)))
        });
        let email = format!(":{}", self.design.email());
        grants
            .partition(|(role, member)| {
                member.contains(&email) || (member == OPERATORS && role != STANDING_ROLE)
            })
            .into()
    }
}

#[async_trait(?Send)]
impl Scenario for Gke {
    fn files(&self) -> Files {
        Files::Terraform(self.design.text())
    }

    async fn surround(&mut self, cloud: &Backstage, dice: &mut Dice) -> Vec<Files> {
        others::surround(cloud, dice).await
    }

    fn note_start(&mut self, start: &Inventory) {
        self.taken = start.iter().map(|resource| resource.id.clone()).collect();
    }

    fn edit(&mut self, dice: &mut Dice) -> Step {
        self.design.edit(dice)
    }

    async fn meddle(&mut self, cloud: &Backstage, dice: &mut Dice) -> Option<Step> {
        self.interfere(cloud, dice).await
    }

    fn note_applied(&mut self, now: &Inventory) {
        self.seen_cluster = now.get(&self.design.cluster_id()).map(|it| it.body["id"].clone());
        self.seen_rules =
            now.of_kind("gcp.compute.firewall").map(|it| it.body["id"].clone()).collect();
    }

    /// The cloud itself refuses a second resource under a name, so only made-up names can double.
    fn role(&self, resource: &Resource) -> Option<String> {
        let stem = resource.name().get(.."pool00".len()).filter(|_| resource.kind == POOL)?;
        Some(format!("the pool {stem}"))
    }

    fn is_transient(&self, resource: &Resource) -> bool {
        resource.kind.starts_with("gcp.compute.instance") || resource.name() == "default-pool"
    }

    fn unmet(&self, now: &Inventory) -> Vec<String> {
        let (mut unmet, mut declared) = (Vec::new(), BTreeSet::new());
        for (part, block) in &self.design.blocks {
            match self.find(now, *part, block) {
                Some(live) => {
                    declared.insert(&live.id);
                    unmet.extend(self.unmet_settings(now, block, live));
                }
                None => unmet.push(format!("{} is missing", block.name)),
            }
        }

        let cluster = self.design.cluster_id();
        let surplus = now.iter().filter(|it| {
            let is_named_as_ours = it.name().starts_with("lab-");
            let is_ours = is_named_as_ours || it.id.starts_with(&format!("{cluster}/"));
            is_ours && !declared.contains(&it.id) && !self.taken.contains(&it.id)
        });
        unmet.extend(surplus.map(|resource| format!("{} is not declared", resource.id)));

        let labelled =
            now.get(&cluster).filter(|it| Some(&it.body["id"]) == self.labelled.as_ref());
        if labelled.is_some_and(|it| it.body["resourceLabels"][GUEST_LABEL].is_null()) {
            unmet.push(format!("the cluster has lost someone else's label {GUEST_LABEL}"));
        }

        let grants = self.design.grants.iter().filter(|grant| **grant != (STANDING_ROLE, false));
        let wanted: BTreeSet<_> =
            grants.map(|(role, member)| (role.to_string(), self.design.member(*member))).collect();
        let [granted, _] = now.get(POLICY).map(|policy| self.grants(policy)).unwrap_or_default();
        if granted != wanted {
            unmet.push(format!("the grants are declared {wanted:?}, and are {granted:?}"));
        }
        unmet
    }

    fn others_share(&self, resource: &Resource) -> Option<Value> {
        let [_, grants] = (resource.id == POLICY).then(|| self.grants(resource))?;
        let roles: BTreeSet<_> = grants.iter().map(|(role, _)| role).collect();
        let bindings = roles.into_iter().map(|role| {
            let members = grants.iter().filter(|(it, _)| it == role).map(|(_, member)| member);
            json!({"role": role, "members": Vec::from_iter(members)})
        });
        Some(json!({"bindings": Vec::from_iter(bindings)}))
    }
}
