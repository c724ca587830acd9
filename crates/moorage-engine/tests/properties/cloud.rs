//! A cloud in memory with the real one's habits: it drops zero values, fills in defaults, adds
//! keys of its own, and refuses to delete what is in use.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard},
};

use async_trait::async_trait;
use moorage_core::{
    ConnectionName, Fields, Json, KindName, Live, Phase, ResourceId, ServerId, Token, Uid,
};
use moorage_engine::{Cloud, CloudError, Connector, Create, Delete, Fate, Read, Update};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::kinds::SCHEMA;

#[derive(Clone, Default)]
pub struct Toy(Arc<Mutex<Contents>>);

#[derive(Default)]
pub struct Contents {
    pub things: BTreeMap<ResourceId, Thing>,
    pub writes: Vec<Write>,
    pub anticipated: Vec<ResourceId>,
    /// After this many more writes, the last goes unanswered and the run is told to stop.
    pub cut: Option<(usize, CancellationToken)>,
    /// The next create comes too early, and its token is bound to that outcome.
    pub is_unready: bool,
    /// Something that is being deleted, and how many more reads will find it.
    pub dying: Option<(ResourceId, usize)>,
    failed_token: Option<Token>,
    made: u32,
}

pub struct Thing {
    pub body: Json,
    server_id: ServerId,
    stamp: Option<Uid>,
    /// The id that it was created by, which is provisional if the server chose another.
    asked_as: ResourceId,
}

#[derive(Clone, Debug)]
pub enum Write {
    Create(ResourceId, Json),
    Update(ResourceId, Json),
    Delete(ResourceId),
}

impl Toy {
    pub fn contents(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap()
    }

    async fn log(&self, write: Write) -> Result<(), CloudError> {
        let is_cut = {
            let mut contents = self.contents();
            contents.writes.push(write);
            match &mut contents.cut {
                Some((0, stop)) => {
                    stop.cancel();
                    true
                }
                Some((left, _)) => {
                    *left -= 1;
                    false
                }
                None => false,
            }
        };
        if is_cut { std::future::pending().await } else { Ok(()) }
    }
}

fn refusal(message: String) -> CloudError {
    CloudError::new(Fate::Refused, message)
}

fn as_the_server_keeps_it(mut body: Json) -> Json {
    let fields = body.as_object_mut().unwrap();
    let zeros = [json!(false), json!(0), json!(""), json!([]), json!({}), json!({"on": false})];
    fields.retain(|name, value| name == "tracked" || !zeros.contains(value));
    fields.entry("image").or_insert(json!("the server's choice"));
    body["metadata"]["added-by-the-server"] = json!("yes");
    body["labels"]["added-by-the-server"] = json!("yes");
    if let Some(tags) = body.get_mut("tags").and_then(Json::as_array_mut) {
        tags.reverse();
    }
    body
}

#[async_trait]
impl Connector for Toy {
    fn serves(&self, _: &KindName) -> bool {
        true
    }

    async fn connect(&self, _: &ConnectionName, _: &Fields) -> Result<Arc<dyn Cloud>, CloudError> {
        Ok(Arc::new(self.clone()))
    }
}

#[async_trait]
impl Cloud for Toy {
    async fn read(&self, request: &Read<'_>) -> Result<Option<Live>, CloudError> {
        // Lets other steps run in between, as a network would.
        tokio::task::yield_now().await;
        let contents = &mut *self.contents();
        let mut phase = Phase::Ready;
        match contents.dying.take_if(|(id, _)| id == request.id) {
            Some((id, 0)) => _ = contents.things.remove(&id),
            Some((id, reads)) => (contents.dying, phase) = (Some((id, reads - 1)), Phase::Deleting),
            None => {}
        }
        let found =
            contents.things.iter().find(|(id, it)| [id, &it.asked_as].contains(&request.id));
        Ok(found.map(|(id, Thing { body, server_id, stamp, .. })| Live {
            phase,
            stamp: stamp.clone(),
            assigned: (id != request.id).then(|| id.clone()),
            ..Live::new(server_id.clone(), SCHEMA.decode(body), body.clone())
        }))
    }

    fn anticipate(&self, request: &Read<'_>) {
        self.contents().anticipated.push(request.id.clone());
    }

    async fn create(
        &self,
        Create { kind, id, fields, owner, token, .. }: &Create<'_>,
    ) -> Result<(), CloudError> {
        let sent = SCHEMA.encode(fields);
        {
            let Contents { things, made, is_unready, failed_token, .. } = &mut *self.contents();
            if std::mem::take(is_unready) || failed_token.as_ref() == Some(*token) {
                *failed_token = Some((*token).clone());
                return Err(CloudError::new(Fate::Stale, "not ready"));
            }
            let parent = fields.text("parent").map(|parent| {
                things.get(&ResourceId::new(parent)).ok_or_else(|| refusal(format!("no {parent}")))
            });
            *made += 1;
            let (server_id, stamp) = match (kind.as_str(), parent.transpose()?) {
                ("Pool", Some(cluster)) => (cluster.server_id.clone(), None),
                _ => (ServerId::new(made.to_string()), Some((*owner).clone())),
            };
            assert!(things.values().all(|it| it.asked_as != **id), "{id} was created twice");
            let assigned = id.provisional_name().map(|_| ResourceId::new(format!("{kind}-{made}")));
            let (asked_as, id) = ((*id).clone(), assigned.unwrap_or_else(|| (*id).clone()));
            let mut body = as_the_server_keeps_it(sent.clone());
            body["id"] = id.as_str().into();
            things.insert(id, Thing { body, server_id, stamp, asked_as });
        }
        self.log(Write::Create((*id).clone(), sent)).await
    }

    async fn update(&self, request: &Update<'_>) -> Result<(), CloudError> {
        let id = request.proof.id();
        let sent =
            SCHEMA.encode(&request.updates.iter().map(|u| (&u.path, u.to.clone())).collect());
        let mut body = request.live.body.clone();
        body.as_object_mut().unwrap().extend(sent.as_object().unwrap().clone());
        self.contents().things.get_mut(id).unwrap().body = as_the_server_keeps_it(body);
        self.log(Write::Update(id.clone(), sent)).await
    }

    async fn delete(&self, request: &Delete<'_>) -> Result<(), CloudError> {
        let id = request.proof.id();
        {
            let things = &mut self.contents().things;
            let names_it = |thing: &Thing| thing.body["parent"] == id.as_str();
            if request.kind.as_str() == "Network" && things.values().any(names_it) {
                return Err(refusal(format!("{id} is in use")));
            }
            things.retain(|other, thing| other != id && !names_it(thing));
        }
        self.log(Write::Delete(id.clone())).await
    }

    async fn look_up(&self, kind: &KindName, _: &Fields) -> Result<Fields, CloudError> {
        Err(refusal(format!("no data source {kind}")))
    }
}
