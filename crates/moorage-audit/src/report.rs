//! All that an audit found, for people and for programs.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use moorage_core::{Json, Nature, Problem, ResourceId, Scope, inventory::Inventory};
use serde_json::json;

use crate::{
    Command, Finding, Inside,
    graph::Graph,
    judgement::{At, ClusterId, Judgement, Life, Standing},
    network::{is_network, last_segment},
    page,
    rules::{addon_off, blocker, kops_claim, kubelet_port, leftover, unseen},
    text::{columns, counted, printable},
};

#[derive(Default)]
pub struct Options {
    /// By name or id. All that would block the deletion of one is a finding.
    pub networks: Vec<String>,
    /// What was read from clusters' own APIs.
    pub insides: Vec<Inside>,
    /// What a suggested `moorage` command needs to reach the same cloud and store.
    pub flags: Vec<String>,
}

impl Options {
    pub(crate) fn moorage(&self, verbs: &str) -> Command {
        Command::new(&format!("moorage {verbs}")).words(&self.flags)
    }

    pub(crate) fn in_scope(&self, verb: &str, inventory: &Inventory) -> Command {
        let scope = inventory.scope.as_str();
        match scope.strip_prefix("projects/") {
            Some(project) => self.moorage(verb).flag("--project", project),
            None => self.moorage(verb).flag("--region", scope.split(':').nth(3).unwrap_or(scope)),
        }
    }
}

pub struct Report {
    pub findings: Vec<Finding>,
    pub(crate) scope: Scope,
    pub(crate) now: Timestamp,
    pub(crate) resources: usize,
    pub(crate) clusters: Vec<Summary>,
    pub(crate) networks: BTreeMap<ResourceId, Holders>,
    pub(crate) undecided: Vec<ResourceId>,
}

pub(crate) struct Summary {
    pub name: String,
    pub uid: Option<String>,
    pub tool: &'static str,
    pub state: &'static str,
    pub because: String,
    pub resources: usize,
    pub leftovers: usize,
    /// Removes its leftovers, but for data, what something else holds, and the evidence for that.
    pub sweep: Option<Command>,
    pub graph: Graph,
}

/// What would block a network's deletion, once its clusters were deleted.
#[derive(Default)]
pub(crate) struct Holders {
    pub leftovers: Vec<ResourceId>,
    /// What the controllers of living clusters made.
    pub in_use: Vec<ResourceId>,
    pub others: Vec<ResourceId>,
}

pub fn audit(inventory: &Inventory, options: &Options, now: Timestamp) -> Result<Report, Problem> {
    let judgement = Judgement::of(inventory);
    let doomed = named_networks(&judgement, &options.networks)?;
    let mut findings = unseen::findings(inventory, options);
    findings.extend(leftover::findings(&judgement, options));
    findings.extend(blocker::findings(&judgement, &doomed));
    findings.extend(kops_claim::findings(&judgement, options));
    findings.extend(options.insides.iter().flat_map(|inside| addon_off::findings(inside, options)));
    findings.extend(kubelet_port::findings(&inventory.pools));
    let undecided = judgement.all().filter(|at| judgement.standings[*at] == Standing::Undecided);
    Ok(Report {
        findings,
        scope: inventory.scope.clone(),
        now,
        resources: inventory.entries.len(),
        clusters: summaries(&judgement, options),
        networks: holders(&judgement, doomed),
        undecided: undecided.map(|at| judgement.id(at).clone()).collect(),
    })
}

fn named_networks<'a>(
    judgement: &Judgement<'a>,
    names: &[String],
) -> Result<BTreeSet<&'a ResourceId>, Problem> {
    let named = |name: &String| {
        let sightings = judgement.entries.iter().map(|entry| &entry.sighting);
        let mut ids = sightings.flat_map(|sighting| sighting.holds.iter().chain([&sighting.id]));
        let found =
            ids.find(|id| is_network(id) && [id.as_str(), last_segment(id)].contains(&&**name));
        found.ok_or_else(|| {
            Problem::new(format!("no network {name:?} was seen in {}", judgement.inventory.scope))
                .hint("--network takes a network's name, or a VPC's id")
        })
    };
    names.iter().map(named).collect()
}

/// Those that are gone come first.
fn summaries(judgement: &Judgement, options: &Options) -> Vec<Summary> {
    let mut members: BTreeMap<Option<ClusterId>, Vec<At>> = BTreeMap::new();
    for at in
        judgement.all().filter(|at| judgement.is_leftover(*at) || judgement.owners[*at].is_some())
    {
        members.entry(judgement.cluster_id(at)).or_default().push(at);
    }
    let staying = judgement.all().filter(|at| !leftover::can_be_swept(judgement, *at));
    let staying = Judgement::reach(staying, |at| judgement.held_by(at));
    let summary = |(id, members): (Option<ClusterId>, Vec<At>)| {
        let cluster = id.map(|id| &judgement.clusters[id]);
        let entry = |at: At| &judgement.entries[at];
        let needs_evidence = members.iter().any(|at| {
            staying.contains(at) && judgement.is_signed(*at) && entry(*at).traces.is_empty()
        });
        let is_free = |at: &At| {
            let sighting = &entry(*at).sighting;
            !staying.contains(at)
                && sighting.nature != Nature::Data
                && (sighting.vouches_for.is_empty() || !needs_evidence)
        };
        let free: Vec<_> = members.iter().copied().filter(is_free).collect();
        Summary {
            name: cluster.map_or("(unknown)", |cluster| cluster.label()).to_owned(),
            uid: cluster.and_then(|cluster| cluster.uid.clone()),
            tool: cluster.map_or("Kubernetes", |cluster| cluster.maker()),
            state: match cluster.map(|cluster| &cluster.life) {
                Some(Life::Alive(_)) => "alive",
                Some(Life::Unknown(_)) => "unknown",
                Some(Life::Gone) | None => "gone",
            },
            because: cluster.map_or_else(
                || "no living cluster is placed to have made these".to_owned(),
                |cluster| cluster.evidence(),
            ),
            resources: members.len(),
            leftovers: members.iter().filter(|at| judgement.is_leftover(**at)).count(),
            sweep: (!free.is_empty()).then(|| leftover::sweep(judgement, free, options)),
            graph: Graph::of(judgement, &members),
        }
    };
    let mut summaries: Vec<_> = members.into_iter().map(summary).collect();
    summaries.sort_by_cached_key(|it| (it.state != "gone", it.state == "alive", it.name.clone()));
    summaries
}

/// For the networks that clusters are or were in, and those that were asked about.
fn holders<'a>(
    judgement: &Judgement<'a>,
    mut networks: BTreeSet<&'a ResourceId>,
) -> BTreeMap<ResourceId, Holders> {
    let of_clusters = judgement.all().filter(|at| judgement.standings[*at] != Standing::Foreign);
    networks.extend(of_clusters.flat_map(|at| judgement.networks(at)));
    let mut all: BTreeMap<_, _> =
        networks.into_iter().map(|id| (id.clone(), Holders::default())).collect();
    for at in judgement.all().filter(|at| blocker::outlives_clusters(judgement, *at)) {
        for network in judgement.networks(at) {
            let Some(holders) = all.get_mut(network) else { continue };
            let list = match judgement.standings[at] {
                Standing::Leftover => &mut holders.leftovers,
                Standing::InUse => &mut holders.in_use,
                Standing::Undecided | Standing::Foreign => &mut holders.others,
            };
            list.push(judgement.id(at).clone());
        }
    }
    all
}

impl Report {
    pub fn to_json(&self) -> Json {
        let cluster = |it: &Summary| {
            json!({
                "name": it.name,
                "uid": it.uid,
                "tool": it.tool,
                "state": it.state,
                "because": it.because,
                "resources": it.resources,
                "leftovers": it.leftovers,
                "command": it.sweep.as_ref().map(Command::to_string),
            })
        };
        let network = |(id, Holders { leftovers, in_use, others }): (_, &Holders)| json!({"id": id, "held_by": {"leftovers": leftovers, "in_use": in_use, "others": others}});
        let mut json = json!({
            "format_version": 1,
            "scope": self.scope,
            "time": self.now.to_string(),
            "complete": self.gaps() == 0,
            "resources": self.resources,
            "undecided": self.undecided,
        });
        // Not through `json!`, which would copy them.
        json["findings"] = self.findings.iter().map(|it| it.to_json(self.now)).collect();
        json["clusters"] = self.clusters.iter().map(cluster).collect();
        json["networks"] = self.networks.iter().map(network).collect();
        json
    }

    pub fn to_text(&self) -> String {
        let cluster = |it: &Summary| {
            let [resources, leftovers] = [it.resources, it.leftovers].map(|n| n.to_string());
            [it.name.clone(), it.tool.to_owned(), it.state.to_owned(), resources, leftovers]
        };
        let network = |(id, it): (&ResourceId, &Holders)| {
            let [left, in_use, others] =
                [&it.leftovers, &it.in_use, &it.others].map(|ids| ids.len().to_string());
            [last_segment(id).to_owned(), left, in_use, others]
        };
        let tables = [
            columns(
                ["CLUSTER", "TOOL", "STATE", "RESOURCES", "LEFTOVERS"],
                self.clusters.iter().map(cluster),
            ),
            columns(
                ["NETWORK", "HELD BY LEFTOVERS", "BY LIVING CONTROLLERS", "BY OTHERS"],
                self.networks.iter().map(network),
            ),
        ];
        let mut text = Finding::table(&self.findings, self.now);
        if !text.is_empty() {
            text.push('\n');
        }
        text.extend(tables.iter().filter(|lines| lines.len() > 1).map(|it| it.join("\n") + "\n\n"));
        text + &printable(&self.conclusion()) + "\n"
    }

    /// One page, which loads nothing.
    pub fn to_html(&self) -> String {
        page::render(self)
    }

    pub(crate) fn gaps(&self) -> usize {
        self.findings.iter().filter(|finding| finding.rule == unseen::RULE).count()
    }

    pub(crate) fn conclusion(&self) -> String {
        let found = match self.findings.len() {
            0 => "No findings".to_owned(),
            count => counted(count, "finding"),
        };
        let mut text = format!("{found} among {}.", counted(self.resources, "resource"));
        if self.gaps() > 0 {
            text +=
                &format!(" The audit is incomplete: {} failed.", counted(self.gaps(), "listing"));
        }
        if !self.undecided.is_empty() {
            let count = counted(self.undecided.len(), "resource");
            text +=
                &format!(" Not judged: {count} that a living cluster's controllers may have made.");
        }
        text
    }
}
