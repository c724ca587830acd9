//! The verdict on one resource, with its evidence.

use std::collections::{BTreeMap, BTreeSet};

use moorage_core::{
    Address, Claim, KindName, Ledger, Live, Mode, Options, Problem, ResourceId, Sighting, Verdict,
    attribute, judge, judge_sighting,
};

use crate::{Engine, observe::Observer};

pub struct Explanation {
    pub kind: Option<KindName>,
    pub verdict: Verdict,
    /// Its own address, or that of the cluster that it is tied to.
    pub address: Option<Address>,
    /// What was read of it, if it is in the ledger.
    pub live: Option<Live>,
    /// What a listing showed of it, if it is not in the ledger.
    pub sighting: Option<Sighting>,
    pub warnings: Vec<Problem>,
}

impl Engine<'_> {
    /// Only reads. It judges exactly as a destroy would.
    pub async fn explain(
        self,
        ledger: &Ledger,
        id: &ResourceId,
        cloud_only: bool,
    ) -> Result<Explanation, Vec<Problem>> {
        let options = Options { mode: Mode::Sweep, cloud_only, ..Options::default() };
        let (mut ledger, _) = self.with_moves(ledger);
        let mut observer = Observer::new(self, &ledger);
        observer.settle(&ledger, &options).await?;

        let recorded = ledger.records.iter().find(|(_, record)| record.id == *id);
        if let Some((address, record)) = recorded {
            let (Some(Some(live)), Some(model)) =
                (observer.world.observed.get(id), self.catalogue.get(&record.kind))
            else {
                return Err(Problem::new(format!(
                    "{id} is recorded as {address}, and is not in the cloud"
                ))
                .into());
            };
            let verdict = judge(&ledger, Some(record), model.marking(), live);
            let (kind, address) = (Some(record.kind.clone()), Some(address.clone()));
            return Ok(Explanation {
                kind,
                verdict,
                address,
                live: Some(live.clone()),
                sighting: None,
                warnings: Vec::new(),
            });
        }

        let records = ledger.records.clone();
        let mut scopes = BTreeMap::new();
        for (address, record) in &records {
            let Some(model) = self.catalogue.get(&record.kind) else { continue };
            let via = (record.connection.clone(), record.kind.clone());
            scopes.extend(model.holders_scope(&record.applied).map(|scope| (scope, via)));
            if let Claim::Owned(cluster) = &record.claim
                && let Some(traits) = model.traits(&record.applied, cluster)
            {
                ledger.note_traits(address, cluster, traits);
            }
        }
        let warnings =
            observer.identify(&mut ledger, &records.keys().collect::<Vec<_>>(), &options).await?;
        for estate in ledger.estates.values() {
            let via = (estate.connection.clone(), estate.kind.clone());
            scopes.extend(estate.traits.scopes.iter().map(|scope| (scope.clone(), via.clone())));
        }
        let mut sightings = Vec::new();
        for (scope, (connection, kind)) in &scopes {
            sightings.extend(observer.connections.list(scope, connection, kind).await?);
        }
        ledger.estates.values_mut().for_each(|estate| _ = estate.learn_from(&sightings));

        let (sighting, none) =
            (sightings.into_iter().find(|sighting| sighting.id == *id), BTreeSet::new());
        let tied = sighting.as_ref().and_then(|sighting| attribute(&ledger, sighting, &none));
        let foreign = |because: &str| Verdict::Foreign(because.to_owned());
        let (address, verdict) = match (
            tied,
            &sighting,
            Vec::from_iter(ledger.estates.values()).as_slice(),
        ) {
            (Some((cluster, verdict)), ..) => {
                (Some(ledger.estates[cluster].address.clone()), verdict)
            }
            (None, Some(sighting), [only]) => (None, judge_sighting(only, sighting, &none)),
            (None, Some(_), _) => {
                (None, foreign("it is not in the ledger, and nothing ties it to a cluster of ours"))
            }
            (None, None, _) => (
                None,
                foreign(
                    "it is not in the ledger, and no listing of what our clusters can make shows it",
                ),
            ),
        };
        let kind = sighting.as_ref().map(|sighting| sighting.kind.clone());
        Ok(Explanation { kind, verdict, address, live: None, sighting, warnings })
    }
}
