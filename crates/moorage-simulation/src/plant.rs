//! The faults of the five cases, put back by wrapping the engine's seams. They show that the
//! invariants can fail.

use std::{collections::BTreeSet, fmt, sync::Arc};

use async_trait::async_trait;
use clap::ValueEnum;
use moorage_core::{
    Address, ConnectionName, Fields, Identity, KindName, Live, Nature, Place, Proof, Scope,
    Sighting, Traits, Trigger, Value,
};
use moorage_engine::{
    Cloud, CloudError, Connector, Create, Delete, Evaluation, Goal, Muster, Read, RollCall, Source,
    Update, Visit, World,
};

use crate::{scenario::Theme, watch::Invariant};

const READ_ONLY_PORT: &str =
    "node_pool_defaults.node_config_defaults.insecure_kubelet_readonly_port_enabled";
const METADATA: &str = "node_config.metadata";

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Plant {
    /// A backend service is the cluster's if all its backends are, even if it has none
    Neighbours,
    /// What an addon had in the cloud is forgotten when the addon is turned off
    AddonOff,
    /// Nobody looks for what a cluster's controllers made
    Leftovers,
    /// "FALSE" is left out of a create, and an absent value is read as "FALSE"
    FalseIsAValue,
    /// A pool's metadata is compared whole, with the keys that GKE adds, and cannot change in place
    NoRebuild,
}

impl Plant {
    pub const ALL: [Self; 5] =
        [Self::Neighbours, Self::AddonOff, Self::Leftovers, Self::FalseIsAValue, Self::NoRebuild];

    /// Where the original fault was met.
    pub fn theme(self) -> Theme {
        match self {
            Self::Neighbours => Theme::Gce,
            Self::AddonOff => Theme::Aws,
            Self::Leftovers | Self::FalseIsAValue | Self::NoRebuild => Theme::Gke,
        }
    }

    /// What the users who met the original fault saw.
    pub fn symptom(self) -> Invariant {
        match self {
            Self::Neighbours => Invariant::NothingForeignIsTouched,
            Self::AddonOff | Self::FalseIsAValue => Invariant::TheCloudIsAsDeclared,
            Self::Leftovers => Invariant::OneCalmRunFinishes,
            Self::NoRebuild => Invariant::NothingEndsWithoutCause,
        }
    }
}

impl fmt::Display for Plant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}

pub struct PlantedSource<'a> {
    pub inner: &'a dyn Source,
    pub plant: Option<Plant>,
}

impl PlantedSource<'_> {
    fn spoil(&self, world: &World, mut evaluation: Evaluation) -> Evaluation {
        if self.plant != Some(Plant::NoRebuild) {
            return evaluation;
        }
        for desired in &mut evaluation.desired {
            let Some(declared) = desired.declared.fields.get(METADATA) else { continue };
            let live = world.found_at(&desired.address).and_then(|live| live.fields.get(METADATA));
            let is_made = world.last_applied(&desired.address).is_some();
            // The engine replaces a resource when this is not what it was at the last apply.
            let whole = live.filter(|_| is_made).unwrap_or(declared);
            let (text, place) = (METADATA.to_owned(), desired.place.clone());
            desired.lifecycle.triggers.push(Trigger {
                text,
                digest: Some(whole.to_string()),
                place,
            });
        }
        evaluation
    }
}

impl Source for PlantedSource<'_> {
    fn evaluate(&self, world: &World, goal: Goal) -> Evaluation {
        self.spoil(world, self.inner.evaluate(world, goal))
    }

    fn evaluate_block(&self, world: &World, address: &Address) -> Option<Evaluation> {
        self.inner.evaluate_block(world, address).map(|evaluation| self.spoil(world, evaluation))
    }

    fn moved(&self, address: &Address) -> Option<Address> {
        self.inner.moved(address)
    }

    fn releases(&self, address: &Address) -> Option<Place> {
        if self.plant == Some(Plant::AddonOff) && is_of_addon(address) {
            return Some(Place { file: "cluster.yaml".into(), line: 1, bytes: 0..0 });
        }
        self.inner.releases(address)
    }

    fn has_conditions(&self) -> bool {
        self.inner.has_conditions()
    }

    fn has_parting_commands(&self, address: &Address) -> bool {
        self.inner.has_parting_commands(address)
    }
}

fn is_of_addon(address: &Address) -> bool {
    address.as_str().starts_with("addon")
}

pub struct PlantedConnector<C> {
    pub inner: C,
    pub plant: Option<Plant>,
}

#[async_trait]
impl<C: Connector> Connector for PlantedConnector<C> {
    fn serves(&self, kind: &KindName) -> bool {
        self.inner.serves(kind)
    }

    async fn connect(
        &self,
        name: &ConnectionName,
        settings: &Fields,
    ) -> Result<Arc<dyn Cloud>, CloudError> {
        let inner = self.inner.connect(name, settings).await?;
        Ok(match self.plant {
            Some(plant) => Arc::new(PlantedCloud { inner, plant }),
            None => inner,
        })
    }
}

struct PlantedCloud {
    inner: Arc<dyn Cloud>,
    plant: Plant,
}

fn all_backends_are_ours() -> Identity {
    Identity::new("having no backend that is not the cluster's")
}

/// Also claims the health check of each.
fn claim_empty_backend_services(sightings: &mut [Sighting]) {
    let mut claimed = BTreeSet::new();
    for service in sightings.iter().filter(|it| it.id.as_str().contains("/backendServices/")) {
        if !service.holds.iter().any(|held| held.as_str().contains("Groups/")) {
            let checks = service.holds.iter().filter(|it| it.as_str().contains("/healthChecks/"));
            claimed.extend(checks.chain([&service.id]).cloned());
        }
    }
    for sighting in sightings.iter_mut().filter(|sighting| claimed.contains(&sighting.id)) {
        sighting.signature = Some("for a load balancer".to_owned());
        sighting.ties.insert(all_backends_are_ours());
    }
}

#[async_trait]
impl Cloud for PlantedCloud {
    async fn read(&self, request: &Read<'_>) -> Result<Option<Live>, CloudError> {
        let mut live = self.inner.read(request).await?;
        if let Some(Live { fields, .. }) = &mut live
            && self.plant == Plant::FalseIsAValue
            && request.kind.as_str() == "gcp.container.cluster"
            && !fields.contains_key(READ_ONLY_PORT)
        {
            fields.set(READ_ONLY_PORT, false);
        }
        Ok(live)
    }

    async fn create(&self, request: &Create<'_>) -> Result<(), CloudError> {
        let mut fields = request.fields.clone();
        let is_false = fields.get(READ_ONLY_PORT) == Some(&Value::Bool(false));
        if self.plant == Plant::FalseIsAValue && is_false {
            fields.remove(READ_ONLY_PORT);
        }
        self.inner.create(&Create { fields: &fields, ..*request }).await
    }

    async fn list(&self, scope: &Scope) -> Result<Vec<Sighting>, CloudError> {
        let mut sightings = self.inner.list(scope).await?;
        match self.plant {
            Plant::Neighbours => claim_empty_backend_services(&mut sightings),
            Plant::Leftovers => {
                sightings.retain(|it| it.signature.is_none() || it.nature == Nature::Fixture);
            }
            _ => {}
        }
        Ok(sightings)
    }

    async fn identify(&self, visit: &Visit<'_>) -> Result<Traits, CloudError> {
        let mut traits = self.inner.identify(visit).await?;
        traits.identities.extend((self.plant == Plant::Neighbours).then(all_backends_are_ours));
        Ok(traits)
    }

    async fn update(&self, request: &Update<'_>) -> Result<(), CloudError> {
        self.inner.update(request).await
    }

    async fn delete(&self, request: &Delete<'_>) -> Result<(), CloudError> {
        self.inner.delete(request).await
    }

    async fn delete_sighted(&self, kind: &KindName, proof: &Proof) -> Result<(), CloudError> {
        self.inner.delete_sighted(kind, proof).await
    }

    async fn look_up(&self, kind: &KindName, arguments: &Fields) -> Result<Fields, CloudError> {
        self.inner.look_up(kind, arguments).await
    }

    async fn generate(&self, kind: &KindName, fields: &Fields) -> Result<Fields, CloudError> {
        self.inner.generate(kind, fields).await
    }

    async fn muster(&self, call: &RollCall<'_>) -> Result<Muster, CloudError> {
        self.inner.muster(call).await
    }
}
