//! From a search to the ledger of an adopted cluster.

use std::collections::BTreeSet;

use moorage_core::{
    Address, Claim, ConnectionName, Fields, KindName, Ledger, Problem, ResourceId, ServerId,
};
use moorage_engine::{Connector, Output, State, World};
use moorage_kops::adopted::{self, ADDONS, Terms};
use moorage_manifest::{Cloud, Cluster, DnsKind, File, InstanceGroup, Manifests};

use super::{
    KopsStore, addons, aws, gce,
    search::{Reader, Search, named_and, record},
};
use crate::{Entry, Evidence, Standing};

const CLUSTER: &str = "cluster";

/// What kOps points a record at until dns-controller knows better.
const PLACEHOLDERS: [&str; 2] = ["203.0.113.123", "fd00:dead:add::"];

/// What a cluster is adopted from.
pub struct Origin<'a> {
    pub manifests: &'a Manifests,
    /// Those that `manifests` were read from.
    pub files: &'a [File],
    /// If kOps's store has the cluster.
    pub store: Option<&'a KopsStore>,
}

/// What a cloud's search tells of the cluster as a whole.
pub(super) struct Outline {
    /// Of the record that stands for it, and that record's fields.
    pub kind: &'static str,
    pub record: Fields,
    /// The kind of what has its machines.
    pub group_kind: &'static str,
    /// That of its API's load balancer.
    pub api_address: Option<String>,
}

/// An adoption that has been worked out. Making it only reads.
pub struct Takeover<'a> {
    search: Search,
    state: State,
    origin: Origin<'a>,
    terms: Terms,
    cluster: ResourceId,
}

impl<'a> Takeover<'a> {
    /// Looks in the cloud. `state` may be that of the same cluster, adopted before: what is new
    /// is added. `include` has the ids of what the user vouches for.
    pub async fn of_cloud(
        state: State,
        origin: Origin<'a>,
        connectors: &[&dyn Connector],
        include: BTreeSet<ResourceId>,
    ) -> Result<Self, Problem> {
        let (manifests, name) = (origin.manifests, &origin.manifests.cluster.name);
        let earlier = Terms::of(&state.ledger.records);
        if earlier.is_none() && !state.ledger.records.is_empty() {
            let message = format!("{name} has a ledger already, of a cluster that moorage made");
            return Err(Problem::new(message).hint("give kOps's cluster another --state"));
        }
        let mut search = Search::new(state.ledger.clone(), include);
        let (connection, settings) = adopted::connection(manifests);
        let probe = if *manifests.cluster.cloud == Cloud::Aws {
            "aws.kops.cluster"
        } else {
            "gcp.kops.cluster"
        };
        let reader = connect(connectors, connection, probe, &settings).await?;
        let outline = match *manifests.cluster.cloud {
            Cloud::Aws => aws::search(&mut search, &reader, manifests).await?,
            Cloud::Gce => gce::search(&mut search, &reader, manifests).await?,
        };
        let is_anything = |entry: &Entry| entry.standing != Standing::Foreign;
        if earlier.is_none() && !search.entries.iter().any(is_anything) {
            return Err(Problem::new(format!("nothing that kOps made for {name} is in the cloud"))
                .hint("check the credentials, and the project or region; `moorage apply` makes a new cluster")
                .at(&manifests.cluster.place));
        }

        let terms = Terms {
            api_url: api_url(&manifests.cluster, outline.api_address.as_deref()),
            ..earlier.unwrap_or_else(|| Terms {
                store: origin.store.map(ToString::to_string),
                manifests: origin.files.to_vec(),
                api_url: None,
                addons: BTreeSet::new(),
                unseen_addons: ADDONS.iter().map(|addon| addon.name.to_owned()).collect(),
            })
        };
        let cluster = record_cluster(&mut search, &reader.name, name, outline)?;
        let mut takeover = Self { search, state, origin, terms, cluster };
        takeover.take_keys().await?;
        Ok(takeover)
    }

    async fn take_keys(&mut self) -> Result<(), Problem> {
        if moorage_kops::keys(&self.search.ledger)?.is_some() {
            return Ok(());
        }
        let keys = match self.origin.store {
            Some(store) => {
                store.keys().await?.ok_or(format!("{store} has no keyset kubernetes-ca"))
            }
            None => Err("kOps's store does not have the cluster".to_owned()),
        };
        match keys {
            Ok(keys) => {
                moorage_kops::seed_keys(&mut self.search.ledger, &keys)?;
                let because = "they are the primary keys of the cluster's keysets".to_owned();
                self.search.list(Address::new("keys"), &KindName::new("keys"), None, Standing::Adopt, because);
            }
            Err(why) => self.search.warnings.push(
                Problem::new(format!("the cluster's keys are not adopted: {why}"))
                    .hint("`export kubeconfig` needs them, and anything else takes --kubeconfig; --state names kOps's store"),
            ),
        }
        Ok(())
    }

    /// Looks for addons through the API that `settings` lead to. An error leaves them unseen, and
    /// the rest of the adoption as it was.
    pub async fn look_inside(
        &mut self,
        connectors: &[&dyn Connector],
        settings: &Fields,
    ) -> Result<(), Problem> {
        let api = connect(connectors, "kubernetes", "kube.object", settings).await?;
        let nodes = addons::list(&api, "", "Node", None).await?;
        if !adopted::has_machine_of(&nodes, self.search.taken.values().map(|it| &it.live)) {
            return Err(Problem::new(
                "no node of the API that was reached is a machine of this cluster",
            ));
        }
        let services = addons::list(&api, "", "Service", None).await?;
        let channel = match self.origin.store {
            Some(store) => store.channel().await?,
            None => BTreeSet::new(),
        };
        let manifests = self.origin.manifests;
        let found =
            addons::search(&mut self.search, &api, manifests, &self.cluster, &channel).await?;
        self.search.note(
            &Address::new(CLUSTER),
            "_services",
            Vec::from_iter(adopted::balanced_services(&services)),
        );
        self.terms.addons.extend(found.installed);
        self.terms.unseen_addons = found.doubted;
        Ok(())
    }

    /// The state as the adoption would leave it.
    pub fn state(&self) -> State {
        let mut state = State { ledger: self.search.ledger.clone(), ..self.state.clone() };
        let (address, fields) = (Address::new(Terms::ADDRESS), self.terms.to_fields());
        let (id, claim) =
            (ResourceId::of_address(&address), Claim::Owned(ServerId::new("recorded")));
        // It goes last, so that a destroy that was cut short is still one of an adopted cluster.
        state
            .ledger
            .records
            .values_mut()
            .filter(|it| it.id != id)
            .for_each(|it| _ = it.needs.insert(id.clone()));
        let local = ConnectionName::new("local");
        let mut mark =
            record(self.search.model(Terms::KIND), &local, id, claim, fields, &Fields::new());
        mark.sensitive.insert(Terms::SECRET.to_owned());
        state.ledger.records.insert(address, mark);
        open_estate(&self.search, &mut state.ledger);
        let url = self
            .terms
            .api_url
            .iter()
            .map(|url| Output { value: url.as_str().into(), sensitive: false });
        state.outputs.extend(url.map(|url| ("api_url".to_owned(), url)));
        state
    }

    /// What it does with each resource, by standing and then by address, and any warnings.
    pub fn report(&self) -> Result<(Vec<Entry>, Vec<Problem>), Vec<Problem>> {
        self.search.check_included()?;
        let mut entries = self.search.entries.clone();
        entries.sort_by(|a, b| (a.standing, &a.address).cmp(&(b.standing, &b.address)));
        let mut warnings = self.search.warnings.clone();
        warnings.dedup();
        Ok((entries, warnings))
    }
}

async fn connect(
    connectors: &[&dyn Connector],
    name: &str,
    kind: &str,
    settings: &Fields,
) -> Result<Reader, Problem> {
    let (name, kind) = (ConnectionName::new(name), KindName::new(kind));
    let connector = connectors.iter().find(|connector| connector.serves(&kind));
    let connector =
        connector.ok_or_else(|| Problem::new(format!("nothing serves the kind {kind}")))?;
    let cloud = connector.connect(&name, settings).await;
    let cloud = cloud
        .map_err(|error| error.into_problem(format_args!("cannot use the provider {name}")))?;
    Ok(Reader { name, cloud })
}

/// Records what stands for the cluster, which every group holds. Returns its id.
fn record_cluster(
    search: &mut Search,
    connection: &ConnectionName,
    name: &str,
    outline: Outline,
) -> Result<ResourceId, Problem> {
    let address = Address::new(CLUSTER);
    let mut fields =
        search.ledger.records.get(&address).map(|it| it.applied.clone()).unwrap_or_default();
    let unused = World::new(&search.ledger).unused_uid().to_string();
    let uid = fields.text("uid").map_or(unused, String::from);
    fields.extend(outline.record.with("name", name).with("uid", &*uid));
    let model = search.model(outline.kind);
    // No machine has a tag with the uid, and so none is taken for ours by it.
    if model.schema().row("node_tag_prefix").is_some() {
        fields.set("node_tag_prefix", &*uid);
    }
    let id =
        model.identify(&fields).ok_or_else(|| Problem::new("the cluster's place is not known"))?;
    let claim = Claim::Owned(ServerId::new(uid));
    search
        .ledger
        .records
        .insert(address, record(model, connection, id.clone(), claim, fields, &Fields::new()));
    for group in
        search.ledger.records.values_mut().filter(|it| it.kind.as_str() == outline.group_kind)
    {
        group.applied.set("_cluster", id.as_str());
        group.needs.insert(id.clone());
    }
    Ok(id)
}

fn open_estate(search: &Search, ledger: &mut Ledger) {
    let address = Address::new(CLUSTER);
    let Some(record) = ledger.records.get(&address).cloned() else { return };
    if let Claim::Owned(uid) = &record.claim
        && let Some(traits) = search.model(record.kind.as_str()).traits(&record.applied, uid)
    {
        ledger.note_traits(&address, uid, traits);
    }
}

/// Where `kops export kubeconfig` would point.
fn api_url(cluster: &Cluster, balancer: Option<&str>) -> Option<String> {
    let has_name = *cluster.dns.kind != DnsKind::None;
    let host = if has_name { &cluster.api.public_name } else { balancer? };
    // A certificate of the user's ends TLS at port 443, so a client's own would not get through.
    let ends_tls =
        cluster.api.load_balancer.as_ref().is_some_and(|it| it.ssl_certificate.is_some());
    Some(format!("https://{host}{}", if ends_tls { ":8443" } else { "" }))
}

/// The names that kOps and its dns-controller publish.
pub(super) fn record_names(cluster: &Cluster) -> BTreeSet<String> {
    let own = ["api.internal", "bastion", "kops-controller.internal"]
        .map(|it| format!("{it}.{}", cluster.name));
    let written = cluster.bastion.public_name.iter().chain([&cluster.api.public_name]);
    own.into_iter().chain(written.map(ToString::to_string)).collect()
}

/// For a record with one of those names. `ours` has the cluster's addresses and host names.
pub(super) fn by_destination(targets: &[&str], ours: &[String]) -> Evidence {
    let is_ours = |it: &&str| PLACEHOLDERS.contains(it) || ours.iter().any(|own| own == it);
    named_and(!targets.is_empty() && targets.iter().all(is_ours), "it leads to the cluster alone")
}

/// A sign of an edit that kOps has stored and never applied. `live` is empty if it is not known.
pub(super) fn unapplied_machine_type(group: &InstanceGroup, live: &str) -> Option<Problem> {
    let written = &group.machine_type;
    let is_met =
        written.is_default || live.is_empty() || written.split(',').any(|it| it.trim() == live);
    (!is_met).then(|| {
        Problem::new(format!("group {} has machines of type {live}, and stays so", group.name))
            .hint("to apply what is written, run `kops update cluster --yes` before you adopt")
            .at(&written.place)
    })
}
