//! Hashes and UUIDs.

use base64::Engine;
use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};
use uuid::Uuid;

use super::Param::Text;
use super::encodings::BASE64;
use super::filesystem::read;
use super::strings::text;
use super::{Call, Function, Outcome};

pub static FUNCTIONS: &[Function] = &[
    Function::new("base64sha256", &[Text], Text, |call| {
        text(BASE64.encode(Sha256::digest(call.text(0))))
    }),
    Function::new("base64sha512", &[Text], Text, |call| {
        text(BASE64.encode(Sha512::digest(call.text(0))))
    }),
    Function::new("filebase64sha256", &[Text], Text, |call| {
        text(BASE64.encode(Sha256::digest(read(call)?)))
    }),
    Function::new("filebase64sha512", &[Text], Text, |call| {
        text(BASE64.encode(Sha512::digest(read(call)?)))
    }),
    Function::new("filemd5", &[Text], Text, |call| text(hex::encode(Md5::digest(read(call)?)))),
    Function::new("filesha1", &[Text], Text, |call| text(hex::encode(Sha1::digest(read(call)?)))),
    Function::new("filesha256", &[Text], Text, |call| {
        text(hex::encode(Sha256::digest(read(call)?)))
    }),
    Function::new("filesha512", &[Text], Text, |call| {
        text(hex::encode(Sha512::digest(read(call)?)))
    }),
    Function::new("md5", &[Text], Text, |call| text(hex::encode(Md5::digest(call.text(0))))),
    Function::new("sha1", &[Text], Text, |call| text(hex::encode(Sha1::digest(call.text(0))))),
    Function::new("sha256", &[Text], Text, |call| text(hex::encode(Sha256::digest(call.text(0))))),
    Function::new("sha512", &[Text], Text, |call| text(hex::encode(Sha512::digest(call.text(0))))),
    Function::new("uuid", &[], Text, |call| {
        let seed = call.runtime.files.surroundings().seed;
        let derived = Uuid::new_v5(&seed, call.occasion.as_bytes());
        text(uuid::Builder::from_random_bytes(derived.into_bytes()).into_uuid().to_string())
    })
    .impure(),
    Function::new("uuidv5", &[Text, Text], Text, named_uuid),
];

fn named_uuid(call: &Call) -> Outcome {
    let namespace = match call.text(0) {
        "dns" => Uuid::NAMESPACE_DNS,
        "url" => Uuid::NAMESPACE_URL,
        "oid" => Uuid::NAMESPACE_OID,
        "x500" => Uuid::NAMESPACE_X500,
        other => {
            other.parse().map_err(|_| "the namespace must be dns, url, oid, x500 or a UUID")?
        }
    };
    text(Uuid::new_v5(&namespace, call.text(1).as_bytes()).to_string())
}
