//! The identities of clusters that stay Terraform's, so that what they leave can be proved theirs.

use std::collections::BTreeMap;

use moorage_core::{
    Birth, Claim, ConnectionName, Desired, Estate, Fields, Ledger, Place, Problem, Record, ServerId,
};
use moorage_engine::Engine;
use moorage_terraform::model_of;

use super::{State, attributes};

const CLUSTER: &str = "google_container_cluster";

#[derive(Default)]
pub struct Estates {
    /// Those of the ledger, with what the living clusters add.
    pub all: BTreeMap<ServerId, Estate>,
    /// The clusters of the state that are still there.
    pub living: Vec<ServerId>,
    pub warnings: Vec<Problem>,
}

impl Estates {
    /// Only reads. No cluster goes on record as ours, so nothing can delete one.
    pub async fn of(
        state: &State,
        engine: Engine<'_>,
        ledger: &Ledger,
        cloud_only: bool,
    ) -> Result<Self, Vec<Problem>> {
        let (mut custody, mut estates) = (engine.custody(ledger, cloud_only), Self::default());
        custody.evaluate().await?;
        let clusters = state.objects().filter(|it| !it.is_data && it.type_name == CLUSTER);
        for (object, model) in clusters.filter_map(|it| Some((it, model_of(CLUSTER)?))) {
            let address = &object.address;
            let Some((id, fields)) = attributes::named(model, &object.attributes, &Fields::new())
            else {
                let message =
                    format!("{} has no project, location or name for {address}", state.origin());
                return Err(Problem::new(message).into());
            };
            let desired = Desired {
                address: address.clone(),
                kind: model.kind(),
                connection: ConnectionName::new("google"),
                id: Some(id.clone()),
                declared: fields.into(),
                depends_on: Default::default(),
                birth: Birth::Alone,
                lifecycle: Default::default(),
                place: Place { file: state.origin().into(), line: 1, bytes: 0..0 },
            };
            let mut record = Record::new(model, &desired, id, Claim::Owned(ServerId::new("")));
            let Some(live) = custody.find(&record).await? else { continue };
            if !matches!(attributes::mark(&object.attributes, &live), Some((_, true))) {
                let message = format!(
                    "{} has the name of {address}, and nothing shows that it is the same cluster; \
                     what it makes will not be swept",
                    record.id
                );
                let hint = "if it is, run `terraform apply -refresh-only` and then this again";
                estates.warnings.push(Problem::new(message).hint(hint));
                continue;
            }
            record.claim = Claim::Owned(live.server_id.clone());
            estates.living.push(live.server_id.clone());
            custody.suppose(address, record, live);
        }
        let mut known = custody.ledger().clone();
        if !estates.living.is_empty() {
            estates.warnings.extend(custody.note_identities(&mut known).await?);
        }
        Ok(Self { all: known.estates, ..estates })
    }
}
