//! Which clusters there are or were, from all that speaks of one.

use std::{collections::HashMap, fmt};

use moorage_core::{
    ResourceId,
    inventory::{Bond, Inventory, Tool, Trace},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ClusterId(pub usize);

pub(crate) struct Cluster {
    pub tool: Tool,
    pub name: Option<String>,
    pub uid: Option<String>,
    pub life: Life,
    /// Nothing but a controller's setting gives its name.
    pub is_alias: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Life {
    Gone,
    /// With the reason that it cannot be told.
    Unknown(String),
    /// With what shows it.
    Alive(ResourceId),
}

/// GKE's names and ids are apart from those that tags and labels give.
type Key<'a> = (bool, &'a str);

#[derive(Default)]
pub(crate) struct Clusters<'a> {
    pub all: Vec<Cluster>,
    by_uid: HashMap<Key<'a>, ClusterId>,
    /// A name stands for the living cluster, if one has it.
    by_name: HashMap<Key<'a>, ClusterId>,
}

impl<'a> Clusters<'a> {
    pub fn of(inventory: &'a Inventory) -> Self {
        let entries = inventory.entries.iter();
        let traces = entries.flat_map(|entry| entry.traces.iter().map(|it| (it, &entry.sighting)));
        let mut traces: Vec<_> = traces.collect();
        // The surest come first, and the rest are matched to those.
        traces.sort_by_key(|(trace, sighting)| {
            let is_cluster = sighting.kind.as_str().ends_with(".cluster");
            (trace.bond != Bond::Life, trace.uid.is_none(), trace.name.is_none(), !is_cluster)
        });
        let mut clusters = Self::default();
        traces.into_iter().for_each(|(trace, sighting)| clusters.enrol(trace, &sighting.id));
        clusters.doubt(inventory);
        clusters
    }

    pub fn find(&self, trace: &Trace) -> Option<ClusterId> {
        let is_gke = trace.tool == Tool::Gke;
        match (&trace.uid, &trace.name) {
            (Some(uid), _) => self.by_uid.get(&(is_gke, uid.as_str())).copied(),
            (None, name) => self.by_name.get(&(is_gke, name.as_deref()?)).copied(),
        }
    }

    pub fn ids(&self) -> impl Iterator<Item = ClusterId> + use<> {
        (0..self.all.len()).map(ClusterId)
    }

    /// Those that `kops delete cluster` could be run for, one to a name.
    pub fn of_kops(&self) -> impl Iterator<Item = (ClusterId, &str)> {
        self.ids().filter(|id| self[*id].tool == Tool::Kops).filter_map(|id| {
            let name = self[id].name.as_deref()?;
            (self.by_name.get(&(false, name)) == Some(&id)).then_some((id, name))
        })
    }

    fn enrol(&mut self, trace: &'a Trace, bearer: &ResourceId) {
        let key = |text: &'a String| (trace.tool == Tool::Gke, text.as_str());
        let (name, uid) = (trace.name.as_ref().map(key), trace.uid.as_ref().map(key));
        // A living cluster that does not show its uid may have any.
        let namesake = name.and_then(|name| self.by_name.get(&name).copied());
        let namesake = namesake.filter(|id| self[*id].uid.is_none());
        let id = self.find(trace).or(namesake).unwrap_or_else(|| {
            let life = match trace.bond {
                Bond::Life => Life::Alive(bearer.clone()),
                Bond::Made | Bond::Alias => Life::Gone,
            };
            let (tool, uid) = (trace.tool, trace.uid.clone());
            self.all.push(Cluster { tool, name: None, uid, life, is_alias: true });
            ClusterId(self.all.len() - 1)
        });
        self.by_uid.extend(uid.map(|uid| (uid, id)));
        name.into_iter().for_each(|name| _ = self.by_name.entry(name).or_insert(id));
        let cluster = &mut self.all[id.0];
        cluster.tool = cluster.tool.max(trace.tool);
        cluster.is_alias &= trace.bond == Bond::Alias && trace.uid.is_none();
        // A node tag may have only the start of it.
        let length = |name: &Option<String>| name.as_ref().map(String::len);
        let is_settled = matches!(cluster.life, Life::Alive(_)) && cluster.name.is_some();
        if !is_settled && length(&trace.name) > length(&cluster.name) {
            cluster.name.clone_from(&trace.name);
        }
    }

    /// A cluster is gone only if what would show it was listed.
    fn doubt(&mut self, inventory: &Inventory) {
        let hides_uid = |it: &Cluster| matches!(it.life, Life::Alive(_)) && it.uid.is_none();
        let any_hides_uid = self.all.iter().any(hides_uid);
        for cluster in self.all.iter_mut().filter(|cluster| cluster.life == Life::Gone) {
            let is_gke = cluster.tool == Tool::Gke;
            let mut doubts = inventory.doubts.iter();
            if let Some((_, doubt)) = doubts.find(|(tool, _)| (*tool == Tool::Gke) == is_gke) {
                cluster.life = Life::Unknown(doubt.clone());
            } else if cluster.name.is_none() && !is_gke && any_hides_uid {
                let doubt = "only its uid is known, which a living cluster may have";
                cluster.life = Life::Unknown(doubt.to_owned());
            }
        }
    }
}

impl std::ops::Index<ClusterId> for Clusters<'_> {
    type Output = Cluster;

    fn index(&self, id: ClusterId) -> &Cluster {
        &self.all[id.0]
    }
}

impl Cluster {
    pub fn is_gone(&self) -> bool {
        self.life == Life::Gone
    }

    pub fn label(&self) -> &str {
        self.name.as_deref().or(self.uid.as_deref()).unwrap_or_default()
    }

    pub fn maker(&self) -> &'static str {
        match self.tool {
            Tool::Gke => "GKE",
            Tool::Kops => "kOps",
            Tool::Eks => "EKS",
            Tool::Unknown => "Kubernetes",
        }
    }

    /// Why it is taken for alive, gone or unknown.
    pub fn evidence(&self) -> String {
        match (&self.life, self.tool, &self.uid) {
            (Life::Alive(sign), ..) => format!("{sign} exists"),
            (Life::Unknown(doubt), ..) => doubt.clone(),
            (Life::Gone, Tool::Gke, Some(id)) => format!("no cluster's id begins with {id}"),
            (Life::Gone, Tool::Gke, None) => "no cluster has that name".to_owned(),
            (Life::Gone, ..) => "it has no machine, and no group that would start one".to_owned(),
        }
    }
}

impl fmt::Display for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the {} cluster {}", self.maker(), self.label())
    }
}
