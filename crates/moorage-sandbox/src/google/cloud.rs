//! What exists, and the few ways in which it changes.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::compute::managed::{self, Roster};
use super::compute::{default_network, image, route, subnetwork, users};
use super::container::{ControlPlane, machines};
use super::controllers::identity_service;
use super::operation::{Finished, Operation};
use super::{container, id, projects, token};
use crate::document::Document;
use crate::exchange::percent_decode;

const OPERATION_RETENTION: SignedDuration = SignedDuration::from_hours(14 * 24);

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    Put {
        id: String,
        body: Value,
    },
    /// Sets the `status` of a resource, if it is still there.
    Status {
        id: String,
        status: String,
    },
    /// Removes a resource, with its policy and all that was lent to it.
    Remove {
        id: String,
    },
    Lend(Loan),
    /// Gives a new cluster its control plane.
    Found {
        id: String,
        plane: ControlPlane,
    },
    /// Sets what the instance group manager `id` knows of its instances.
    Enrol {
        id: String,
        roster: Roster,
    },
}

impl Change {
    pub fn put(id: &str, body: Value) -> Self {
        Self::Put { id: id.to_owned(), body }
    }

    pub fn status(id: &str, status: &str) -> Self {
        Self::Status { id: id.to_owned(), status: status.to_owned() }
    }

    pub fn remove(id: &str) -> Self {
        Self::Remove { id: id.to_owned() }
    }
}

/// Address space that GKE sets aside for a cluster or a pool, for as long as that exists.
#[derive(Clone, Serialize, Deserialize)]
pub struct Loan {
    pub borrower: String,
    pub subnetwork: String,
    /// A secondary range to add to the subnetwork. Without one, the subnetwork itself is lent.
    pub range: Option<Value>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Cloud {
    /// By id. A node pool is kept inside its cluster.
    resources: BTreeMap<String, Value>,
    /// The parts of `default` networks that have been deleted, and so are no longer implied.
    deleted_defaults: BTreeSet<String>,
    /// The projects that have been named, so that a project's number leads back to its id.
    projects: BTreeSet<String>,
    loans: Vec<Loan>,
    running: Vec<Operation>,
    finished: BTreeMap<String, Finished>,
    /// By their cluster's id.
    #[serde(default)]
    pub control_planes: BTreeMap<String, ControlPlane>,
    /// By their instance group manager's id.
    #[serde(default)]
    pub(super) rosters: BTreeMap<String, Roster>,
    /// Where the Kubernetes APIs of new clusters will listen, if they get one.
    #[serde(skip)]
    pub api_port: Option<u16>,
    /// How long GKE and IAM's policies do not yet know of a new service account.
    #[serde(skip)]
    pub consistency_lag: Duration,
    /// Grows with every change.
    #[serde(skip)]
    revision: u64,
}

impl Cloud {
    pub fn get(&self, id: &str) -> Option<Cow<'_, Value>> {
        if is_pool(id) {
            let pools = self.resources.get(id::scope(id))?.items("nodePools");
            return pools.iter().find(|pool| pool.text("name") == id::name(id)).map(Cow::Borrowed);
        }
        self.resources.get(id).map(Cow::Borrowed).or_else(|| self.implied(id).map(Cow::Owned))
    }

    fn implied(&self, id: &str) -> Option<Value> {
        let generated = || {
            let is_candidate =
                id::collection(id) != "routes" || id::name(id).starts_with(route::GENERATED_PREFIX);
            let all = is_candidate.then(|| self.generated(id::project(id), id::collection(id)))?;
            all.into_iter().find(|(other, _)| other == id).map(|(_, body)| body)
        };
        let fixed = default_network::part(id).or_else(|| image::public(id));
        fixed.or_else(generated).filter(|_| !self.deleted_defaults.contains(id))
    }

    /// The members of a collection that follow from other resources, and so are not stored.
    fn generated(&self, project: &str, collection: &str) -> Vec<(String, Value)> {
        match collection {
            "instanceGroups" => machines::instance_groups(self, project),
            "instances" => machines::instances(self, project),
            "routes" => route::generated(self, project),
            _ => Vec::new(),
        }
    }

    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub fn edit_control_plane(&mut self, cluster: &str, edit: impl FnOnce(&mut ControlPlane)) {
        self.revision += 1;
        self.control_planes.get_mut(cluster).map(edit);
    }

    /// Every resource but the untouched parts of `default` networks.
    pub fn stored(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.resources.iter().map(|(id, body)| (id.as_str(), body))
    }

    /// The members of the collections called `collection` anywhere within `scope`, by id.
    pub fn list(&self, scope: &str, collection: &str) -> BTreeMap<String, Cow<'_, Value>> {
        let mut members = self.list_stored(scope, collection);
        for id in default_network::ids(id::project(scope)) {
            if id::is_within(&id, scope)
                && id::collection(&id) == collection
                && let Some(body) = self.get(&id)
            {
                members.insert(id, body);
            }
        }
        for (id, body) in self.generated(id::project(scope), collection) {
            if id::is_within(&id, scope) && !self.deleted_defaults.contains(&id) {
                members.entry(id).or_insert(Cow::Owned(body));
            }
        }
        members
    }

    /// As [`Cloud::list`], without the untouched parts of `default` networks.
    pub fn list_stored(&self, scope: &str, collection: &str) -> BTreeMap<String, Cow<'_, Value>> {
        let members = self.stored_in(scope, collection);
        members.map(|(id, body)| (id.to_owned(), Cow::Borrowed(body))).collect()
    }

    /// Steps over Compute's other collections, so that a page does not cost the whole project.
    pub fn stored_in<'a>(
        &'a self,
        scope: &str,
        collection: &str,
    ) -> impl Iterator<Item = (&'a str, &'a Value)> {
        let mut rest = self.resources.range(scope.to_owned()..);
        std::iter::from_fn(move || {
            loop {
                let (id, body) = rest.next().filter(|(id, _)| id.starts_with(scope))?;
                if id::collection(id) != collection {
                    if matches!(id::segment(id, 2), "global" | "regions" | "zones") {
                        // `0` is the character after `/`.
                        rest = self.resources.range(format!("{}0", id::parent(id))..);
                    }
                } else if id::is_within(id, scope) {
                    return Some((id.as_str(), body));
                }
            }
        })
    }

    pub fn apply(&mut self, changes: Vec<Change>) {
        for change in changes {
            match change {
                Change::Put { id, body } => self.put(&id, body),
                Change::Status { id, status } => self.edit(&id, |body| body.set("status", status)),
                Change::Remove { id } => self.remove(&id),
                Change::Found { id, plane } => drop(self.control_planes.insert(id, plane)),
                Change::Enrol { id, roster } => drop(self.rosters.insert(id, roster)),
                Change::Lend(loan) => {
                    if let Some(range) = &loan.range {
                        self.edit(&loan.subnetwork, |body| {
                            subnetwork::add_range(body, range.clone())
                        });
                    }
                    self.loans.push(loan);
                }
            }
        }
    }

    fn edit(&mut self, id: &str, edit: impl FnOnce(&mut Value)) {
        if let Some(mut body) = self.get(id).map(Cow::into_owned) {
            edit(&mut body);
            self.put(id, body);
        }
    }

    fn put(&mut self, id: &str, mut body: Value) {
        self.revision += 1;
        if is_pool(id) {
            body.set("name", id::name(id));
            self.edit_pools(id, |pools| {
                match pools.iter_mut().find(|pool| pool["name"] == body["name"]) {
                    Some(pool) => *pool = body,
                    None => pools.push(body),
                }
            });
        } else if default_network::part(id).as_ref() == Some(&body)
            && !self.deleted_defaults.contains(id)
        {
            self.resources.remove(id);
        } else {
            self.resources.insert(id.to_owned(), body);
        }
    }

    fn edit_pools(&mut self, pool: &str, edit: impl FnOnce(&mut Vec<Value>)) {
        self.edit(id::scope(pool), |cluster| {
            let mut pools = cluster.items("nodePools").to_vec();
            edit(&mut pools);
            cluster.set_items("nodePools", pools);
            container::summarise_pools(cluster);
        });
    }

    fn remove(&mut self, id: &str) {
        self.revision += 1;
        if is_pool(id) {
            self.edit_pools(id, |pools| pools.retain(|pool| pool.text("name") != id::name(id)));
        }
        self.resources.remove(id);
        self.resources.remove(&id::policy_of(id));
        self.control_planes.remove(id);
        if matches!(id::collection(id), "forwardingRules" | "instanceGroupManagers" | "instances") {
            self.resources.values_mut().for_each(|body| users::release(body, id));
        }
        if self.implied(id).is_some() {
            self.deleted_defaults.insert(id.to_owned());
        }
        let returned: Vec<_> =
            self.loans.extract_if(.., |loan| id::is_within(&loan.borrower, id)).collect();
        for loan in returned {
            match loan.range {
                Some(range) => {
                    self.edit(&loan.subnetwork, |body| subnetwork::remove_range(body, &range))
                }
                None => self.remove(&loan.subnetwork),
            }
        }
    }

    pub fn begin(&mut self, operation: Operation, now: Timestamp) {
        self.finished.retain(|_, finished| now.duration_since(finished.at) < OPERATION_RETENTION);
        self.running.push(operation);
        self.advance(now);
    }

    /// Finishes the operations that are due. A cluster's creation also waits for its Kubernetes.
    pub fn advance(&mut self, now: Timestamp) {
        let starting = |id: &str| {
            self.api_port.is_some()
                && self.control_planes.get(id).is_some_and(ControlPlane::is_starting)
        };
        let is_due =
            |operation: &mut Operation| operation.due <= now && !starting(&operation.target);
        let due: Vec<_> = self.running.extract_if(.., is_due).collect();
        for operation in due {
            self.apply(operation.on_finish);
            self.react_to(&operation.target);
            self.finished
                .insert(operation.id, Finished { at: operation.due, body: operation.done });
        }
    }

    /// Lets a cluster's creation end, now that its Kubernetes is ready or has failed to start.
    pub fn settle_start(
        &mut self,
        id: &str,
        unique: &str,
        outcome: Result<(), String>,
        now: Timestamp,
    ) {
        if self.control_planes.get(id).is_none_or(|plane| plane.unique != unique) {
            return;
        }
        let failure = outcome.err().map(|cause| format!("Kubernetes did not start: {cause}"));
        self.edit_control_plane(id, |plane| match failure {
            None => plane.started = true,
            Some(_) => plane.port = None,
        });
        self.edit(id, |cluster| cluster.set("statusMessage", failure.clone()));
        for operation in self.running.iter_mut().filter(|operation| operation.target == id) {
            operation.due = operation.due.max(now);
            operation.done.set("endTime", token::time(operation.due));
            if let Some(message) = &failure {
                operation.on_finish = vec![Change::status(id, "ERROR")];
                operation.done.set("error", json!({ "code": 13, "message": message }));
                operation.done.set("statusMessage", message.as_str());
            }
        }
    }

    fn react_to(&mut self, changed: &str) {
        managed::settle(self, id::project(changed));
        identity_service::stand_in(
            self,
            if is_pool(changed) { id::scope(changed) } else { changed },
        );
    }

    pub fn running(&self) -> &[Operation] {
        &self.running
    }

    /// Every operation's id, and how it reads now.
    pub fn operations(&self) -> impl Iterator<Item = (&str, &Value)> {
        let finished = self.finished.iter().map(|(id, finished)| (id.as_str(), &finished.body));
        finished
            .chain(self.running.iter().map(|operation| (operation.id.as_str(), &operation.running)))
    }

    pub fn operation(&self, id: &str) -> Option<&Value> {
        let running = self.running.iter().find(|operation| operation.id == id);
        running.map(|operation| &operation.running).or_else(|| Some(&self.finished.get(id)?.body))
    }

    /// A request's path as an id: decoded, and with a project's id in place of its number.
    pub fn canonical_path(&mut self, path: &str) -> String {
        let mut segments: Vec<_> = path.split('/').map(percent_decode).collect();
        if let [root, project, ..] = &mut segments[..]
            && root == "projects"
        {
            if !project.bytes().all(|byte| byte.is_ascii_digit()) {
                self.projects.insert(project.clone());
            } else if let Some(known) =
                self.projects.iter().find(|known| projects::number(self, known) == *project)
            {
                project.clone_from(known);
            }
        }
        segments.join("/")
    }

    /// `{id, kind, body}` for everything that exists.
    pub fn inventory(&self) -> Vec<Value> {
        let entry =
            |id: &str, body: &Value| json!({ "id": id, "kind": id::kind(id), "body": body });
        let mut inventory = Vec::new();
        for (id, body) in self.stored() {
            inventory.push(entry(id, body));
            if id::collection(id) == "clusters" {
                inventory.extend(
                    body.items("nodePools")
                        .iter()
                        .map(|pool| entry(&container::pool_id(id, pool), pool)),
                );
            }
        }
        inventory
    }

    /// Stores a resource as given, behind the APIs' back.
    pub fn plant(&mut self, id: &str, body: Value) -> Result<(), String> {
        if id::kind(id).is_none() {
            return Err(format!(
                "`{id}` is no known form of id; one looks like projects/P/global/networks/NAME"
            ));
        }
        if is_pool(id) && self.get(id::scope(id)).is_none() {
            return Err(format!("a node pool needs its cluster: put `{}` first", id::scope(id)));
        }
        self.projects.insert(id::project(id).to_owned());
        self.put(id, body);
        self.react_to(id);
        Ok(())
    }

    /// Removes a resource behind the APIs' back, whatever holds it.
    pub fn uproot(&mut self, id: &str) -> Result<(), String> {
        let body = self.get(id).ok_or_else(|| format!("`{id}` does not exist"))?;
        self.apply(container::removal(id, &body));
        if self.rosters.contains_key(id) {
            managed::settle(self, id::project(id));
        }
        Ok(())
    }
}

fn is_pool(id: &str) -> bool {
    id::collection(id) == "nodePools"
}
