//! One question that the engine puts to a cloud.

use std::{fmt, sync::Arc};

use moorage_core::{ConnectionName, Fields, KindName, Ledger, Record, Scope};
use moorage_engine::{Cloud, CloudError, Evaluation, Freshness, Read};

use super::Relay;

pub struct Call {
    kind: KindName,
    connection: ConnectionName,
    settings: Fields,
    subject: Subject,
}

enum Subject {
    Resource(Box<Record>),
    Listing(Scope),
    LookUp(Fields),
}

impl Call {
    pub fn all(ledger: &Ledger, evaluation: Evaluation) -> Vec<Self> {
        let Evaluation { connections, questions, .. } = evaluation;
        let call = |kind: &KindName, connection: &ConnectionName, subject| {
            let is_remote = ["google", "aws"].contains(&connection.as_str());
            let settings = connections.get(connection).filter(|_| is_remote)?.clone();
            Some(Self { kind: kind.clone(), connection: connection.clone(), settings, subject })
        };
        let mut calls = Vec::new();
        for record in ledger.records.values() {
            calls.push(call(
                &record.kind,
                &record.connection,
                Subject::Resource(record.clone().into()),
            ));
        }
        for estate in ledger.estates.values() {
            let scopes = estate.traits.scopes.iter().cloned().map(Subject::Listing);
            calls.extend(scopes.map(|scope| call(&estate.kind, &estate.connection, scope)));
        }
        for question in questions {
            calls.push(call(
                &question.kind,
                &question.connection,
                Subject::LookUp(question.arguments),
            ));
        }
        calls.into_iter().flatten().collect()
    }

    pub fn is_listing(&self) -> bool {
        matches!(self.subject, Subject::Listing(_))
    }

    pub async fn connect(&self, relay: &Relay) -> Arc<dyn Cloud> {
        let clients = relay.clients();
        let connector = clients.all().into_iter().find(|it| it.serves(&self.kind));
        let cloud = connector.expect("it was applied").connect(&self.connection, &self.settings);
        cloud.await.expect("a sandbox lets anyone in")
    }

    /// A line for each thing that is there.
    pub async fn ask(&self, cloud: &dyn Cloud) -> Result<Vec<String>, CloudError> {
        let kind = &self.kind;
        let mut lines: Vec<_> = match &self.subject {
            Subject::Resource(record) => {
                let (id, values, freshness) = (&record.id, record.values(), Freshness::Fresh);
                let read = Read { kind, id, token: None, recorded: values.as_ref(), freshness };
                let live = cloud.read(&read).await?;
                live.iter()
                    .map(|it| format!("{} {:?} {:?}", it.server_id, it.stamp, it.fields))
                    .collect()
            }
            Subject::Listing(scope) => {
                cloud.list(scope).await?.iter().map(|sighting| format!("{sighting:?}")).collect()
            }
            Subject::LookUp(arguments) => {
                vec![format!("{:?}", cloud.look_up(kind, arguments).await?)]
            }
        };
        lines.sort();
        Ok(lines)
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.subject {
            Subject::Resource(record) => write!(f, "reading {}", record.id),
            Subject::Listing(scope) => write!(f, "listing {scope}"),
            Subject::LookUp(_) => write!(f, "looking up {}", self.kind),
        }
    }
}
