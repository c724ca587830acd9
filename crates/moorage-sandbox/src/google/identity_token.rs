//! The tokens by which Google vouches for a machine, and the key that signs them.

use std::sync::LazyLock;

use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::rsa::{KeyPair, KeySize};
use aws_lc_rs::signature::{KeyPair as _, RSA_PKCS1_SHA256};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use http::{Method, StatusCode};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::exchange::{Reply, Request};

/// Google rotates its keys too, so a restart need not keep this one.
static KEY: LazyLock<Option<KeyPair>> = LazyLock::new(|| KeyPair::generate(KeySize::Rsa2048).ok());

/// Answers the request for Google's public keys, which needs no credentials.
pub fn keys(request: &Request) -> Option<Reply> {
    if request.method() != Method::GET || request.uri().path() != "/oauth2/v3/certs" {
        return None;
    }
    let key = KEY.as_ref()?;
    let public = key.public_key();
    let jwk = json!({
        "kty": "RSA",
        "alg": "RS256",
        "use": "sig",
        "kid": id_of(key),
        "n": URL_SAFE_NO_PAD.encode(public.modulus().big_endian_without_leading_zero()),
        "e": URL_SAFE_NO_PAD.encode(public.exponent().big_endian_without_leading_zero()),
    });
    Some(Reply::json(StatusCode::OK, &json!({ "keys": [jwk] })))
}

pub fn sign(claims: &Value) -> Option<String> {
    let key = KEY.as_ref()?;
    let header = json!({ "alg": "RS256", "kid": id_of(key), "typ": "JWT" });
    let text = [&header, claims].map(|part| URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    let mut signature = vec![0; key.public_modulus_len()];
    key.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), text.as_bytes(), &mut signature).ok()?;
    Some(format!("{text}.{}", URL_SAFE_NO_PAD.encode(signature)))
}

fn id_of(key: &KeyPair) -> String {
    hex::encode(&Sha256::digest(key.public_key().as_ref())[..20])
}
