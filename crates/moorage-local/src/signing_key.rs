//! The RSA key that signs a cluster's service account tokens.

use aws_lc_rs::{
    encoding::AsDer,
    error::Unspecified,
    rsa::{KeyPair, KeySize},
    signature::KeyPair as _,
};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use moorage_core::{Fields, Type};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::kind::{Kind, result};

/// Every token in the cluster stops working without it, so it is stateful.
pub(crate) fn kind() -> Kind {
    let rows = vec![result("private_key_pkcs8", Type::Text).secret(), result("jwks", Type::Text)];
    let choose = |_: &Fields| generate().map_err(|_| "cannot generate an RSA key".to_owned());
    Kind { is_stateful: true, ..Kind::new("local.signing_key", rows, choose) }
}

fn generate() -> Result<Fields, Unspecified> {
    results(&KeyPair::generate(KeySize::Rsa2048)?)
}

/// The results of a `local.signing_key` that is this RSA key, in PKCS#8 or PKCS#1.
pub fn existing_signing_key(der: &[u8]) -> Option<Fields> {
    results(&KeyPair::from_pkcs8(der).or_else(|_| KeyPair::from_der(der)).ok()?).ok()
}

fn results(key: &KeyPair) -> Result<Fields, Unspecified> {
    let public = key.public_key();
    // The API server derives a token's `kid` in the same way.
    let id = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(public.as_der()?.as_ref()));
    let jwks = json!({"keys": [{
        "use": "sig",
        "kty": "RSA",
        "kid": id,
        "alg": "RS256",
        "n": BASE64_URL_SAFE_NO_PAD.encode(public.modulus().big_endian_without_leading_zero()),
        "e": BASE64_URL_SAFE_NO_PAD.encode(public.exponent().big_endian_without_leading_zero()),
    }]});
    Ok(Fields::new()
        .with("private_key_pkcs8", BASE64_STANDARD.encode(key.as_der()?.as_ref()))
        .with("jwks", jwks.to_string())
        .with("id", id))
}

#[cfg(test)]
mod tests {
    use aws_lc_rs::{
        rand::SystemRandom,
        signature::{RSA_PKCS1_2048_8192_SHA256, RSA_PKCS1_SHA256, RsaPublicKeyComponents},
    };

    use super::*;

    #[test]
    fn the_published_key_verifies_what_the_private_key_signs() {
        let fields = generate().unwrap();
        let private = BASE64_STANDARD.decode(fields.text("private_key_pkcs8").unwrap()).unwrap();
        let mut signature = vec![0; 256];
        let key = KeyPair::from_pkcs8(&private).unwrap();
        key.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), b"token", &mut signature).unwrap();

        let jwks: serde_json::Value = serde_json::from_str(fields.text("jwks").unwrap()).unwrap();
        let [n, e] = ["n", "e"].map(|part| {
            BASE64_URL_SAFE_NO_PAD.decode(jwks["keys"][0][part].as_str().unwrap()).unwrap()
        });
        let public = RsaPublicKeyComponents { n, e };
        assert!(public.verify(&RSA_PKCS1_2048_8192_SHA256, b"token", &signature).is_ok());
    }
}
