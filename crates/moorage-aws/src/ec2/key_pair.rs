//! SSH public keys.

use async_trait::async_trait;
use base64::{Engine, prelude::BASE64_STANDARD};
use moorage_core::{Field, Fields, Value};
use moorage_engine::Create;

use super::{
    collection::{Collection, KEY_PAIRS},
    naming::Naming,
    resource::{Look, Table},
};
use crate::{
    client::{ApiError, Reply, Request},
    rows::text,
};

pub(super) struct KeyPair;

#[async_trait]
impl Table for KeyPair {
    const KIND: &'static str = "aws.ec2.key_pair";
    const COLLECTION: &'static Collection = &KEY_PAIRS;
    const CREATE: &'static str = "ImportKeyPair";
    const DELETE: &'static str = "DeleteKeyPair";
    const NAMING: Naming = Naming::AsId;

    fn rows() -> Vec<Field> {
        let public_key = text("public_key").required().canonical(without_comment).check(|value| {
            // The value stays out of the message: it may be a private key, given by mistake.
            let is_taken = matches!(words(value).as_slice(), ["ssh-rsa" | "ssh-ed25519", _]);
            (!is_taken).then(|| "is not an RSA or Ed25519 public key in OpenSSH's form".to_owned())
        });
        vec![text("key_name").required(), public_key]
    }

    async fn fields(look: &Look<'_>) -> Result<Option<Fields>, ApiError> {
        Ok(Some(look.decoded().with("id", look.item.required("keyPairId")?)))
    }

    fn complete_create(request: Request, create: &Create<'_>) -> Request {
        let key = create.fields.text("public_key").unwrap_or_default().trim();
        let request = request.with("PublicKey", None::<&str>);
        request.with("PublicKeyMaterial", BASE64_STANDARD.encode(key))
    }
}

/// The algorithm and the key.
fn words(key: &Value) -> Vec<&str> {
    key.as_text().unwrap_or_default().split_whitespace().take(2).collect()
}

/// EC2 puts the pair's name in place of the comment.
fn without_comment(key: &Value) -> Value {
    words(key).join(" ").into()
}
