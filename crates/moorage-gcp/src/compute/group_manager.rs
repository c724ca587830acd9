//! A zonal managed instance group. No update replaces or restarts a machine that it is running.

use moorage_core::{
    Call, Difference, Field, Fields, Json, Live, Order, Reference, ResourceId, Succession, Tie,
    Type, Value,
};

use super::{Change, Compute, Link, PATCH, Table, instance_template::TEMPLATES, managed_instances};
use crate::{
    client::{Api, Request},
    names::{self, Collection, Scope, last_segment, relative},
    rows::{boolean, number, one_of, output, reference, text},
};

pub(super) static GROUP_MANAGER: Compute<GroupManager> = Compute::new();

pub(super) const MANAGERS: Collection =
    Collection { name: "instanceGroupManagers", scope: Scope::Zonal };

/// The method that lists a group's machines, and the key of that list.
pub(crate) const MACHINES: (&str, &str) = ("listManagedInstances", "managedInstances");

const SET_TEMPLATE: Call = Call("setInstanceTemplate");
const RESIZE: Call = Call("resize");

const TEMPLATE: &str = "instance_template";

/// How many machines a warning names.
const MOST_NAMED: usize = 10;

pub(super) struct GroupManager;

/// The manager of the instance group at `link`. The two have one name.
pub(crate) fn of_group(link: &str) -> ResourceId {
    ResourceId::new(relative(link).replacen("/instanceGroups/", "/instanceGroupManagers/", 1))
}

impl Table for GroupManager {
    const KIND: &'static str = "gcp.compute.instance_group_manager";
    const COLLECTION: Collection = MANAGERS;
    const CAN_BE_HELD: bool = true;
    const LINKS: &'static [Link] = &[Link(TEMPLATE, TEMPLATES)];
    const MEMBERS: Option<(&'static str, &'static str)> = Some(MACHINES);
    // The machines that it adds are to be of the new template.
    const LAST_CALL: Option<Call> = Some(RESIZE);

    fn rows() -> Vec<Field> {
        let machine = vec![output("name"), output("template"), output("error")];
        let policy = [
            one_of("type", &["OPPORTUNISTIC"]).required(),
            one_of("minimal_action", &["REPLACE"]),
            one_of("replacement_method", &["RECREATE", "SUBSTITUTE"]),
            number("max_surge").api("maxSurge.fixed").zero_dropped(),
            number("max_unavailable").api("maxUnavailable.fixed").zero_dropped(),
        ];
        let mut rows = vec![
            text("base_instance_name").required().check(|name| names::check_label(name, 1..=58)),
            reference(TEMPLATE, Type::Text).required().in_place(SET_TEMPLATE),
            number("target_size").required().in_place(RESIZE).zero_dropped(),
            one_of("list_managed_instances_results", &["PAGELESS", "PAGINATED"]).in_place(PATCH),
            output("instance_group"),
            Field::new("machines", Type::blocks(Order::Unordered, machine)).by_kind().computed(),
            // How many of them a rolling update has added for the time being.
            number("surge").by_kind().computed(),
            // The record of the cluster, which is not wound up while it has machines.
            text("_cluster").local(),
            // Where its template puts new machines.
            text("_subnetwork").local(),
            boolean("_stateful").local(),
        ];
        rows.extend(policy.map(|row| row.in_place(PATCH).under("update_policy", "updatePolicy")));
        rows
    }

    fn references(fields: &Fields) -> Vec<Reference> {
        let templates = machines(fields).map(|machine| machine.get("template"));
        let held = templates.chain(["_cluster", "_subnetwork"].map(|path| fields.get(path)));
        held.flat_map(|link| names::references(link, Tie::Holds)).collect()
    }

    fn is_stateful(fields: &Fields) -> bool {
        fields.bool("_stateful") == Some(true)
    }

    fn succession(fields: &Fields) -> Succession {
        if Self::is_stateful(fields) { Succession::DeleteFirst } else { Succession::CreateFirst }
    }

    fn update_warnings(updates: &[Difference], live: &Live) -> Vec<String> {
        let updated = |path| updates.iter().find(|update| update.path == path).map(|u| &u.to);
        let wanted = updated(TEMPLATE).or(live.fields.get(TEMPLATE)).and_then(Value::as_text);
        let is_outdated = |machine: &&Fields| {
            machine.text("template").is_some_and(|template| Some(template) != wanted.map(relative))
        };
        let outdated = machines(&live.fields).filter(is_outdated).filter_map(|m| m.text("name"));
        let mut warnings = Vec::from_iter(need_an_update(&outdated.collect::<Vec<_>>()));

        let size = updated("target_size").and_then(Value::as_int);
        if let Some((from, to)) = live.fields.int("target_size").zip(size).filter(|(a, b)| a > b) {
            warnings
                .push(format!("{} of its {from} machines will be deleted, undrained", from - to));
        }
        let failure = |machine: &Fields| {
            Some(format!(
                "machine {} cannot start: {}",
                machine.text("name")?,
                machine.text("error")?
            ))
        };
        warnings.extend(machines(&live.fields).find_map(failure));
        warnings
    }

    fn decode(reply: &Json) -> Fields {
        let machine = |machine: &Json| {
            let name = machine["name"].as_str().or(machine["instance"].as_str().map(last_segment));
            let parts = [
                ("name", name),
                // One that is being deleted has none.
                ("template", machine["version"]["instanceTemplate"].as_str().map(relative)),
                ("error", machine["lastAttempt"]["errors"]["errors"][0]["message"].as_str()),
            ];
            parts.into_iter().filter_map(|(path, text)| Some((path, text?.into()))).collect()
        };
        let listed = reply[MACHINES.1].as_array().into_iter().flatten();
        let surge = i64::try_from(managed_instances::covers(reply).len()).unwrap_or_default();
        Fields::new()
            .with("machines", listed.map(machine).collect::<Vec<Fields>>())
            .with("surge", surge)
    }

    fn bodies(mut change: Change<'_>) -> Vec<Json> {
        // A limit is a number or a percentage, and a merge would leave it both.
        for limit in ["maxSurge", "maxUnavailable"] {
            if let Some(limit) = change.body.pointer_mut(&format!("/updatePolicy/{limit}")) {
                limit["percent"] = Json::Null;
            }
        }
        vec![change.body]
    }

    fn request(call: Call, id: &ResourceId, body: &Json) -> Option<Request> {
        let resize =
            Request::post(Api::Compute, id.as_str(), serde_json::json!({})).segment(RESIZE.0);
        (call == RESIZE).then(|| resize.query("size", body["targetSize"].to_string()))
    }
}

fn machines(fields: &Fields) -> impl Iterator<Item = &Fields> {
    fields.list("machines").iter().filter_map(Value::as_map)
}

fn need_an_update(names: &[&str]) -> Option<String> {
    let (named, others) = names.split_at(names.len().min(MOST_NAMED));
    let more =
        if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
    let subject = match names.len() {
        0 => return None,
        1 => "1 machine needs an update, and keeps".to_owned(),
        count => format!("{count} machines need an update, and keep"),
    };
    Some(format!("{subject} running on an older template: {}{more}", named.join(", ")))
}
