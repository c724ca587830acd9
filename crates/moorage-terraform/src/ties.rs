//! What ties an instance to others besides its fields: its cluster, its triggers, its import.

use moorage_core::{Declared, Desired, Problem, Trigger, Value};
use moorage_hcl::{Instance, TriggerTarget};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::{cluster::CLUSTER, host::Host, place, types::RESOURCES};

impl Host<'_> {
    /// The id of the cluster of these files that a `kubernetes` provider points at.
    pub(crate) fn cluster_behind(&self, desired: &Desired, settings: &Declared) -> Option<Value> {
        let kind = RESOURCES[CLUSTER].kind.kind();
        let mut clusters = self.desired.iter().filter(|other| other.kind == kind);
        let id =
            |cluster: &Desired| cluster.id.as_ref().map_or(Value::Unknown, |id| id.as_str().into());
        let Some(host) = settings.fields.get("host")?.as_text() else {
            // Only a cluster that is yet to be made has an endpoint that is unknown.
            let mut pending = clusters
                .filter(|c| desired.depends_on.contains(&c.address) && self.live(c).is_none());
            return Some(
                pending.next().filter(|_| pending.next().is_none()).map_or(Value::Unknown, id),
            );
        };
        let host = host.trim_start_matches("https://").trim_end_matches('/');
        let serves = |cluster: &&Desired| {
            let mut fields = self.live(cluster).into_iter().flat_map(|live| live.fields.iter());
            fields.any(|(path, value)| path.ends_with("endpoint") && value.as_text() == Some(host))
        };
        clusters.find(serves).map(id)
    }

    /// A digest, and not the planned action, so that a run killed between the trigger's change and
    /// the replacement still owes the replacement.
    pub(crate) fn triggers(&self, instance: &Instance) -> Vec<Trigger> {
        let state_of = |address: &moorage_hcl::Address| {
            let address = address.to_string();
            let desired =
                self.desired.iter().find(|desired| desired.address.as_str() == address)?;
            let live = self.live(desired).filter(|_| desired.declared.fields.is_known())?;
            // Defaults are left out: they change with moorage, and not with the files.
            let written = desired
                .declared
                .fields
                .iter()
                .filter(|(path, _)| desired.declared.places.contains_key(*path));
            Some(json!([Vec::from_iter(written), live.server_id, live.fields.get("id")]))
        };
        let trigger = |trigger: &moorage_hcl::Trigger| {
            let value = match &trigger.target {
                TriggerTarget::Resources(addresses) => addresses.iter().map(state_of).collect(),
                TriggerTarget::Attribute(value) => value.to_json(),
            };
            let digest = value.map(|value| hex::encode(Sha256::digest(value.to_string())));
            Trigger { text: trigger.text.clone(), digest, place: place(&trigger.span) }
        };
        instance.triggers.iter().map(trigger).collect()
    }

    /// Providers take an id in many short forms, all made of parts of the full one. The block's own
    /// fields say which resource it is, and the import's id must not say otherwise.
    pub(crate) fn check_import(&mut self, instance: &Instance, desired: &Desired) {
        let (Some(import), Some(id)) = (&instance.import, &desired.id) else { return };
        let header = place(&import.span);
        let Some(written) = import.id.as_str() else {
            return self
                .undecided
                .push(Problem::new("an import's id must be known before the apply").at(&header));
        };
        let relative = written.find("/projects/").map_or(written, |slash| &written[slash + 1..]);
        let mut parts = id.as_str().split(['/', ' ']);
        if !relative
            .split(['/', ' '])
            .all(|part| parts.any(|other| other.eq_ignore_ascii_case(part)))
        {
            let message = format!("this imports {written}, but {} declares {id}", desired.address);
            let hint = "make the block's name, project and location those of what is imported";
            self.findings.error(Problem::new(message).hint(hint).at(&header));
        }
    }
}
