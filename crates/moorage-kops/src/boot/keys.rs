//! A cluster's keys. They are made once and live among the state's secrets. What the control plane
//! reads is a copy, so an apply can put it back.

use std::sync::{Mutex, PoisonError};

use base64::prelude::{BASE64_STANDARD, Engine};
use moorage_core::{
    Address, Claim, ConnectionName, Fields, Ledger, Model, Place, Problem, Record, ResourceId,
    ServerId, Value,
};
use moorage_pki::{Authority, PrivateKey};

use crate::{
    graph::{Block, Graph, Handle, LOCAL},
    term::Term,
};

const AUTHORITIES: &str = "keys";
const SIGNING_KEY: &str = "signing_key";
const PRIVATE_KEY: &str = "private_key_pkcs8";

pub(crate) struct Keys {
    authorities: Handle,
    /// Signs service account tokens.
    pub signing: Handle,
}

/// The keys' fields, and the document that they gave. To parse them takes milliseconds, and a run
/// evaluates for each of its steps.
#[derive(Default)]
pub(crate) struct LastKeys(Mutex<Option<([Fields; 2], Document)>>);

type Document = Result<String, Problem>;

impl LastKeys {
    fn of(&self, parts: [Fields; 2]) -> Document {
        let mut last = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        last.take_if(|(known, _)| *known != parts);
        let (_, document) = last.get_or_insert_with(|| {
            let keys = assemble(&parts[0], &parts[1]);
            (parts, keys.map(|keys| keys.to_json()))
        });
        document.clone()
    }
}

impl Keys {
    pub fn declare(graph: &mut Graph, place: &Place) -> Self {
        let has_nodes = super::has_nodes(graph);
        let mut declare = |model: &dyn Model, address| {
            if has_nodes && graph.world.last_applied(&Address::new(address)).is_none() {
                let message = format!("{address} is not on record, and is made anew");
                let hint = "running machines will not trust it; an earlier revision of the state has the old";
                graph.warn(Problem::new(message).hint(hint));
            }
            graph.resource(Block::new(model.kind().as_str(), address, place).through(LOCAL))
        };
        Self {
            authorities: declare(moorage_local::authorities(), AUTHORITIES),
            signing: declare(moorage_local::signing_key(), SIGNING_KEY),
        }
    }

    /// The certificate of the cluster's authority.
    pub fn authority(&self) -> Term {
        self.authorities.get("cluster.certificate")
    }

    /// All of them, as the control plane reads them.
    pub(super) fn document(&self, graph: &mut Graph) -> Term {
        let parts = [&self.authorities, &self.signing].map(|handle| handle.values().clone());
        let are_made = self.authority().text().is_some() && parts[1].text(PRIVATE_KEY).is_some();
        let text = are_made.then(|| graph.last_keys.unwrap_or(&LastKeys::default()).of(parts));
        let text = text.and_then(|text| text.map_err(|problem| graph.cannot_apply(problem)).ok());
        let mut document = Term::from(text.map_or(Value::Unknown, Value::from));
        document.needs.extend([&self.authorities, &self.signing].map(|it| it.address.clone()));
        document
    }
}

/// A cluster's keys, if an apply has made them.
pub fn keys(ledger: &Ledger) -> Result<Option<moorage_pki::Keys>, Problem> {
    let parts = recorded(ledger, AUTHORITIES).zip(recorded(ledger, SIGNING_KEY));
    parts.map(|(authorities, signing)| assemble(&authorities, &signing)).transpose()
}

/// As [`keys`], for the only one that it takes to reach the API.
pub fn authority(ledger: &Ledger) -> Result<Option<Authority>, Problem> {
    let read = |it: Fields| moorage_local::cluster_authority_from(&it).map_err(damaged);
    recorded(ledger, AUTHORITIES).map(read).transpose()
}

fn recorded(ledger: &Ledger, address: &str) -> Option<Fields> {
    ledger.records.get(&Address::new(address))?.values()
}

fn damaged(error: moorage_pki::Error) -> Problem {
    Problem::new(format!("the cluster's keys are damaged: {error}"))
        .hint("put back an earlier revision of the state from `revisions/`")
}

/// Records keys that a cluster has already, so that no apply makes others.
pub fn seed_keys(ledger: &mut Ledger, keys: &moorage_pki::Keys) -> Result<(), Problem> {
    let encoded = keys.service_account.pem().lines().filter(|line| !line.starts_with("-----"));
    let der = BASE64_STANDARD.decode(encoded.collect::<String>()).unwrap_or_default();
    let signing = moorage_local::existing_signing_key(&der).ok_or_else(|| {
        Problem::new("the service account key is not an RSA key of 2,048 bits or more")
    })?;
    let records = [
        (AUTHORITIES, moorage_local::authorities(), moorage_local::existing_authorities(keys)),
        (SIGNING_KEY, moorage_local::signing_key(), signing),
    ];
    let records =
        records.map(|(address, model, generated)| (Address::new(address), model, generated));
    for (address, _, generated) in &records {
        if ledger.records.get(address).is_some_and(|record| record.generated != *generated) {
            return Err(Problem::new(format!("the state has other keys already, at {address}")));
        }
    }
    for (address, model, generated) in records {
        let record = record(model, &address, generated);
        ledger.records.entry(address).or_insert(record);
    }
    Ok(())
}

fn record(model: &dyn Model, address: &Address, generated: Fields) -> Record {
    let desired = moorage_core::Desired {
        address: address.clone(),
        kind: model.kind(),
        connection: ConnectionName::new(LOCAL),
        id: None,
        declared: Fields::new().into(),
        depends_on: [].into(),
        birth: moorage_core::Birth::Alone,
        lifecycle: moorage_core::Lifecycle::default(),
        place: Place { file: "".into(), line: 0, bytes: 0..0 },
    };
    let claim = Claim::Owned(ServerId::new("recorded"));
    Record { generated, ..Record::new(model, &desired, ResourceId::of_address(address), claim) }
}

fn assemble(authorities: &Fields, signing: &Fields) -> Result<moorage_pki::Keys, Problem> {
    let encoded = signing.text(PRIVATE_KEY).unwrap_or_default().as_bytes();
    let lines: Vec<_> = encoded.chunks(64).map(String::from_utf8_lossy).collect();
    let pem =
        format!("-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----", lines.join("\n"));
    let keys = PrivateKey::from_pem(&pem).and_then(|it| moorage_local::keys_from(authorities, it));
    keys.map_err(damaged)
}

#[cfg(test)]
mod tests {
    use moorage_core::Uid;

    use super::*;

    #[test]
    fn seeded_keys_are_read_back_and_are_not_overwritten() {
        let (mut ledger, seed) =
            (Ledger::new(Uid::new("a")), moorage_pki::Keys::generate().unwrap());
        assert_eq!(keys(&ledger), Ok(None));
        seed_keys(&mut ledger, &seed).unwrap();
        seed_keys(&mut ledger, &seed).unwrap();
        let others = moorage_pki::Keys::with_service_account(seed.service_account.clone()).unwrap();
        assert!(seed_keys(&mut ledger, &others).is_err());

        let found = keys(&ledger).unwrap().unwrap();
        assert_eq!(found.service_account.public_pem(), seed.service_account.public_pem());
        assert_eq!(authority(&ledger).unwrap().unwrap(), seed.cluster);
        assert_eq!((found.cluster, found.etcd), (seed.cluster, seed.etcd));
    }
}
