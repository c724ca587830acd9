//! Stored documents: JSON objects with a `format_version`.

use serde::{Deserialize, Serialize, de::DeserializeOwned};

const FORMAT_VERSION: u32 = 1;

/// Why a stored document cannot be used. It never quotes the document, which may hold secrets.
#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error(
        "the {what} has format {found}, and this build reads up to {FORMAT_VERSION}: \
         run `moorage upgrade cluster`, so that machines get the build that wrote it"
    )]
    Newer { what: &'static str, found: u32 },
    #[error("the {what} is damaged at line {line}, column {column}")]
    Damaged { what: &'static str, line: usize, column: usize },
}

#[derive(Serialize)]
struct Versioned<'a, T> {
    format_version: u32,
    #[serde(flatten)]
    document: &'a T,
}

#[derive(Deserialize)]
struct Header {
    format_version: u32,
}

pub(crate) fn write(document: &impl Serialize) -> Vec<u8> {
    let versioned = Versioned { format_version: FORMAT_VERSION, document };
    let mut bytes = serde_json::to_vec_pretty(&versioned).expect("every key is text");
    bytes.push(b'\n');
    bytes
}

pub(crate) fn read<T: DeserializeOwned>(what: &'static str, bytes: &[u8]) -> Result<T, Unreadable> {
    let damaged = |error: serde_json::Error| Unreadable::Damaged {
        what,
        line: error.line(),
        column: error.column(),
    };
    match serde_json::from_slice::<Header>(bytes).map_err(damaged)?.format_version {
        found if found > FORMAT_VERSION => Err(Unreadable::Newer { what, found }),
        _ => serde_json::from_slice(bytes).map_err(damaged),
    }
}
