//! `random_id`, `random_bytes` and `random_uuid`: random bytes, in several spellings.

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use moorage_core::{Fields, Type};
use num_bigint::BigUint;
use uuid::Uuid;

use super::keepers;
use crate::kind::{Kind, argument, result, size, size_at};

pub(crate) fn id() -> Kind {
    let mut rows =
        vec![keepers(), size::<1>("byte_length").required(), argument("prefix", Type::Text)];
    rows.extend(["b64_url", "b64_std", "hex", "dec"].map(|path| result(path, Type::Text)));
    Kind::new("local.random.id", rows, |fields| {
        let bytes = draw(fields, "byte_length");
        let prefix = fields.text("prefix").unwrap_or_default();
        let id = BASE64_URL_SAFE_NO_PAD.encode(&bytes);
        Ok(Fields::new()
            .with("b64_url", format!("{prefix}{id}"))
            .with("b64_std", format!("{prefix}{}", BASE64_STANDARD.encode(&bytes)))
            .with("hex", format!("{prefix}{}", hex::encode(&bytes)))
            .with("dec", format!("{prefix}{}", BigUint::from_bytes_be(&bytes)))
            .with("id", id))
    })
}

pub(crate) fn bytes() -> Kind {
    let mut rows = vec![keepers(), size::<1>("length").required()];
    rows.extend(["base64", "hex"].map(|path| result(path, Type::Text).secret()));
    Kind::new("local.random.bytes", rows, |fields| {
        let bytes = draw(fields, "length");
        Ok(Fields::new()
            .with("base64", BASE64_STANDARD.encode(&bytes))
            .with("hex", hex::encode(&bytes))
            .with("id", "none"))
    })
}

pub(crate) fn uuid() -> Kind {
    Kind::new("local.random.uuid", vec![keepers(), result("result", Type::Text)], |_| {
        let uuid = Uuid::new_v4().to_string();
        Ok(Fields::new().with("result", uuid.as_str()).with("id", uuid))
    })
}

fn draw(fields: &Fields, length: &str) -> Vec<u8> {
    rand::random_iter().take(size_at(fields, length).unwrap_or_default()).collect()
}
