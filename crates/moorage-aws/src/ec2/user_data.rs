//! User data: plain text, which travels in base64, and in gzip too if it would not fit otherwise.

use std::io::{Read, Write};

use base64::{Engine, prelude::BASE64_STANDARD};
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use moorage_core::{Field, Value, Wire};

use crate::{client::Reply, rows::text};

const LIMIT: usize = 16 * 1024;

pub(super) fn row() -> Field {
    let wire = Wire::Custom {
        encode: |value| BASE64_STANDARD.encode(pack(value.as_text().unwrap_or_default())).into(),
        decode: |json| json.text("").map(unpack),
    };
    text("user_data").wire(wire).check(|value| {
        let size = pack(value.as_text()?).len();
        (size > LIMIT).then(|| format!("is {size} bytes when compressed, and EC2 takes {LIMIT}"))
    })
}

fn pack(text: &str) -> Vec<u8> {
    if text.len() <= LIMIT {
        return text.into();
    }
    let mut packed = GzEncoder::new(Vec::new(), Compression::best());
    packed.write_all(text.as_bytes()).and_then(|()| packed.finish()).expect("a vector takes it all")
}

fn unpack(encoded: &str) -> Value {
    let bytes = BASE64_STANDARD.decode(encoded).unwrap_or_else(|_| encoded.into());
    let mut text = String::new();
    match GzDecoder::new(&bytes[..]).read_to_string(&mut text) {
        Ok(_) => text.into(),
        Err(_) => String::from_utf8_lossy(&bytes).into_owned().into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_compressed_only_if_it_must_be_and_reads_back_the_same() {
        for (length, is_compressed) in [(0, false), (LIMIT, false), (LIMIT + 1, true)] {
            let text = "x".repeat(length);
            let packed = pack(&text);
            assert_eq!(packed.starts_with(&[0x1f, 0x8b]), is_compressed);
            assert_eq!(unpack(&BASE64_STANDARD.encode(packed)), text.into());
        }
    }
}
