//! An object of text. Every write is conditional, so none replaces what it has not seen.

use std::sync::LazyLock;

use async_trait::async_trait;
use http::Method;
use moorage_core::{
    Call, Fields, Json, Live, Marking, Model, ResourceId, Schema, ServerId, Token, Uid, Value,
};
use moorage_engine::{CloudError, Create, Delete, Fate, Read, Update};

use super::header;
use crate::{
    arn::Arn,
    client::{ApiError, Client, Reply, Request, Service, found},
    description::Description,
    kind::Kind,
    rows::{self, output, text},
};

const PUT: Call = Call("PutObject");

const STAMP: &str = "x-amz-meta-moorage-owner";
const INTENT: &str = "x-amz-meta-moorage-intent";
const ENCRYPTION: &str = "x-amz-server-side-encryption";

const PRIVATE: &str = "private";
const PUBLIC: &str = "public-read";
const EVERYONE: &str = "http://acs.amazonaws.com/groups/global/AllUsers";

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    rows::global(vec![
        text("bucket").required(),
        text("key").required(),
        text("content").required().in_place(PUT),
        text("content_type").in_place(PUT),
        text("acl").check(check_acl).in_place(PUT).resets_to(PRIVATE),
        text("server_side_encryption").in_place(PUT),
        output("etag"),
    ])
});

static MODEL: Description = Description::new("aws.s3.object", &SCHEMA, Marking::Marked, identify);

fn identify(fields: &Fields) -> Option<ResourceId> {
    let resource = format!("{}/{}", fields.text("bucket")?, fields.text("key")?);
    Some(Arn { account: "", ..Arn::global(fields, "s3", &resource)? }.id())
}

pub(super) struct Object;

#[async_trait]
impl Kind for Object {
    fn model(&self) -> &dyn Model {
        &MODEL
    }

    async fn read(&self, client: &Client, read: &Read<'_>) -> Result<Option<Live>, CloudError> {
        let get = |action| on_object(action, Method::GET, read.id);
        let Some(object) = found(client.send_raw(&get("GetObject")?).await)? else {
            return Ok(None);
        };
        let Some(acl) = found(client.send(&get("GetObjectAcl")?.with("acl", "")).await)? else {
            return Ok(None);
        };
        let is_public = acl.texts("AccessControlList.Grant", "Grantee.URI").contains(&EVERYONE);
        let etag = header(&object, "etag").ok_or_else(|| ApiError::malformed("has no ETag"))?;
        let (bucket, key) = Arn::of(read.id)?.resource.split_once('/').unwrap_or_default();
        let content = String::from_utf8_lossy(&object.body);
        let texts = [
            ("bucket", Some(bucket)),
            ("key", Some(key)),
            ("content", Some(&content)),
            ("content_type", header(&object, "content-type")),
            ("acl", Some(if is_public { PUBLIC } else { PRIVATE })),
            ("server_side_encryption", header(&object, ENCRYPTION)),
            ("etag", Some(etag)),
        ];
        let fields = texts.into_iter().filter_map(|(path, text)| Some((path, text?.into())));
        // Whoever writes over an object replaces its metadata, and so makes it another.
        let intent = header(&object, INTENT);
        let server_id = ServerId::new(intent.unwrap_or(etag));
        Ok(Some(Live {
            stamp: header(&object, STAMP).map(Uid::new),
            token: intent.map(Token::new),
            ..Live::new(server_id, fields.collect(), Json::Null)
        }))
    }

    async fn create(&self, client: &Client, create: &Create<'_>) -> Result<(), CloudError> {
        let request = put(create.id, create.fields, create.owner, create.token.as_str())?;
        Ok(client.write(&request.header("if-none-match", "*")).await?)
    }

    async fn update(&self, client: &Client, update: &Update<'_>) -> Result<(), CloudError> {
        let Update { proof, live, fields, owner, .. } = update;
        let request = put(proof.id(), fields, owner, proof.server_id().as_str())?;
        client.write(&if_unchanged(request, live)).await.map_err(stale_if_changed)
    }

    async fn delete(&self, client: &Client, delete: &Delete<'_>) -> Result<(), CloudError> {
        let request = on_object("DeleteObject", Method::DELETE, delete.proof.id())?;
        client.remove(&if_unchanged(request, delete.live)).await.map_err(stale_if_changed)
    }
}

fn on_object(action: &'static str, method: Method, id: &ResourceId) -> Result<Request, CloudError> {
    Ok(Request::rest(Service::S3, action, method, Arn::of(id)?.resource.split('/')))
}

fn put(id: &ResourceId, fields: &Fields, owner: &Uid, intent: &str) -> Result<Request, CloudError> {
    let content_type = fields.text("content_type").unwrap_or("application/octet-stream");
    let request = on_object(PUT.0, Method::PUT, id)?
        .body(content_type, fields.text("content").unwrap_or_default());
    let headers = [
        (STAMP, Some(owner.as_str())),
        (INTENT, Some(intent)),
        // Private is the default, and a bucket that takes no ACLs may refuse to be told so.
        ("x-amz-acl", fields.text("acl").filter(|acl| *acl != PRIVATE)),
        (ENCRYPTION, fields.text("server_side_encryption")),
    ];
    let present = headers.into_iter().filter_map(|(name, value)| Some((name, value?)));
    Ok(present.fold(request, |request, (name, value)| request.header(name, value)))
}

fn if_unchanged(request: Request, live: &Live) -> Request {
    request.header("if-match", live.fields.text("etag").unwrap_or_default())
}

fn stale_if_changed(error: ApiError) -> CloudError {
    let has_changed = ["PreconditionFailed", "ConditionalRequestConflict"].contains(&error.code());
    CloudError { fate: if has_changed { Fate::Stale } else { error.fate }, ..error.into() }
}

fn check_acl(value: &Value) -> Option<String> {
    (![PRIVATE, PUBLIC].contains(&value.as_text()?))
        .then(|| format!("must be {PRIVATE:?} or {PUBLIC:?}"))
}
