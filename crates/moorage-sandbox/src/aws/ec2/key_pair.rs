//! Imported SSH keys.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use md5::Md5;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::kind::{Kind, required};
use super::listing::{Listing, narrow};
use crate::aws::call::Call;
use crate::aws::cloud::Cloud;
use crate::aws::error::{ApiError, Result, require};
use crate::document::Document;

pub static KEY_PAIR: Kind = Kind {
    name: "aws.ec2.key_pair",
    noun: "key-pair",
    prefix: "key",
    id: "KeyPairId",
    not_found: "InvalidKeyPair.NotFound",
    complete: |_, _, key| key.fill_all(&json!({ "KeyName": key["KeyPairId"], "KeyType": "rsa" })),
};

const LISTING: Listing = Listing {
    ids: "KeyPairIds",
    list: "KeyPairs",
    page_sizes: 5..=1000,
    filters: &[
        ("fingerprint", "KeyFingerprint"),
        ("key-name", "KeyName"),
        ("key-pair-id", "KeyPairId"),
    ],
};

/// The DER of the algorithm `rsaEncryption`, with its null parameter.
const RSA_ALGORITHM: &[u8] = b"\x30\x0d\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x01\x01\x05\x00";

/// The key pairs with these names, or all.
pub fn by_names(cloud: &Cloud, call: &Call, names: &[&str]) -> Result<Vec<Value>> {
    let mut all = KEY_PAIR.listed(cloud, call);
    narrow(&mut all, "KeyName", names).map_err(|name| {
        ApiError::new(KEY_PAIR.not_found, format!("The key pair '{name}' does not exist"))
    })?;
    Ok(all)
}

pub fn import(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let name = required(call, "KeyName")?;
    let message = "The key name must be at most 255 ASCII characters.";
    require(name.is_ascii() && name.len() <= 255, "InvalidParameterValue", message)?;
    let is_taken = |(id, key): &(&str, &Value)| key.given("KeyName").unwrap_or(id) == name;
    let is_free = !KEY_PAIR.all(cloud, call).iter().any(is_taken);
    require(is_free, "InvalidKeyPair.Duplicate", "The keypair already exists")?;
    let mut body = read(call.input.text("PublicKeyMaterial"), name).ok_or_else(|| {
        ApiError::new("InvalidKey.Format", "Key is not in valid OpenSSH public key format")
    })?;
    body.fill_all(&json!({ "KeyName": name, "CreateTime": call.time() }));
    KEY_PAIR.create(cloud, call, body)
}

/// The type, fingerprint and text of a public key. Its name takes the place of its comment.
fn read(material: &str, name: &str) -> Option<Value> {
    let line = String::from_utf8(STANDARD.decode(material).ok()?).ok()?;
    let mut words = line.split_whitespace();
    let (algorithm, encoded) = (words.next()?, words.next()?);
    let blob = STANDARD.decode(encoded).ok()?;
    let (kind, fingerprint) = match (algorithm, &ssh_fields(&blob)?[..]) {
        ("ssh-ed25519", [b"ssh-ed25519", _]) => ("ed25519", STANDARD.encode(Sha256::digest(&blob))),
        ("ssh-rsa", [b"ssh-rsa", exponent, modulus]) => ("rsa", rsa_fingerprint(exponent, modulus)),
        _ => return None,
    };
    let text = format!("{algorithm} {encoded} {name}\n");
    Some(json!({ "KeyType": kind, "KeyFingerprint": fingerprint, "PublicKey": text }))
}

fn ssh_fields(mut blob: &[u8]) -> Option<Vec<&[u8]>> {
    let mut fields = Vec::new();
    while !blob.is_empty() {
        let (length, rest) = blob.split_first_chunk()?;
        let (field, rest) = rest.split_at_checked(u32::from_be_bytes(*length).try_into().ok()?)?;
        fields.push(field);
        blob = rest;
    }
    Some(fields)
}

/// The MD5 of the key as a DER `SubjectPublicKeyInfo`, unlike OpenSSH's own fingerprint.
fn rsa_fingerprint(exponent: &[u8], modulus: &[u8]) -> String {
    let key = der(0x30, &[&der(0x02, &[modulus]), &der(0x02, &[exponent])]);
    let info = der(0x30, &[RSA_ALGORITHM, &der(0x03, &[&[0], &key])]);
    Md5::digest(info).iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(":")
}

fn der(tag: u8, parts: &[&[u8]]) -> Vec<u8> {
    let content = parts.concat();
    let mut length: Vec<_> =
        content.len().to_be_bytes().into_iter().skip_while(|&it| it == 0).collect();
    if !(1..0x80).contains(&content.len()) {
        length.insert(0, 0x80 | length.len() as u8);
    }
    [vec![tag], length, content].concat()
}

pub fn describe(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let mut all = by_names(cloud, call, &call.input.texts("KeyNames"))?;
    if !call.input.flag("IncludePublicKey") {
        all.iter_mut().for_each(|key| drop(key.unset("PublicKey")));
    }
    LISTING.of(&KEY_PAIR, call, all)
}

/// Deleting a name that does not exist succeeds.
pub fn delete(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let key = match call.input.given("KeyName") {
        Some(name) => by_names(cloud, call, &[name]).unwrap_or_default().pop().unwrap_or_default(),
        None => KEY_PAIR.named(cloud, call)?,
    };
    KEY_PAIR.remove(cloud, call, key.text(KEY_PAIR.id));
    Ok(json!({ "Return": true, "KeyPairId": key[KEY_PAIR.id] }))
}
