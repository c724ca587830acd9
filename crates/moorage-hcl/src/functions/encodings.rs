//! Functions that turn values into text and back.

use std::collections::BTreeSet;
use std::io::{Read, Write};

use base64::engine::{GeneralPurpose, general_purpose};
use base64::{Engine, alphabet};
use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::Param::{Any, Nullable, Text};
use super::strings::text;
use super::{Call, Function, Outcome, yaml_decode, yaml_encode};
use crate::value::{Type, decode_json, encode_json};
use crate::{Value, limits};

pub static FUNCTIONS: &[Function] = &[
    Function::new("base64decode", &[Text], Text, |call| utf8(base64_bytes(call.text(0))?)),
    Function::new("base64encode", &[Text], Text, |call| text(BASE64.encode(call.text(0)))),
    Function::new("base64gunzip", &[Text], Text, gunzip),
    Function::new("base64gzip", &[Text], Text, gzip),
    Function::new("csvdecode", &[Text], Any, decode_csv),
    Function::new("jsondecode", &[Text], Any, |call| {
        // Paid first: even text that is invalid at its very end is parsed up to there.
        let separators = call.text(0).matches([',', '[', '{']).count();
        call.runtime.budget.spend(separators + call.text(0).len() / 64)?;
        let value = decode_json(call.text(0))?;
        // Each level scans its own text again.
        call.runtime.budget.spend(value.depth() * (1 + call.text(0).len() / 64))?;
        Ok(value)
    }),
    Function::new("jsonencode", &[Nullable], Text, |call| text(encode_json(&call.arguments[0]))),
    Function::new("textdecodebase64", &[Text, Text], Text, decode_text),
    Function::new("textencodebase64", &[Text, Text], Text, encode_text),
    Function::new("urldecode", &[Text], Text, decode_url),
    Function::new("urlencode", &[Text], Text, |call| {
        const RESERVED: &AsciiSet =
            &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~').remove(b' ');
        text(utf8_percent_encode(call.text(0), RESERVED).to_string().replace(' ', "+"))
    }),
    Function::new("yamldecode", &[Text], Any, |call| {
        yaml_decode::decode(call.text(0), &call.runtime.budget)
    }),
    Function::new("yamlencode", &[Nullable], Text, |call| {
        text(yaml_encode::encode(&call.arguments[0])?)
    }),
];

pub const BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    general_purpose::PAD.with_decode_allow_trailing_bits(true),
);

fn base64_bytes(encoded: &str) -> Outcome<Vec<u8>> {
    Ok(BASE64.decode(encoded.replace(['\r', '\n'], "")).map_err(|_| "the text is not base64")?)
}

fn utf8(bytes: Vec<u8>) -> Outcome {
    text(String::from_utf8(bytes).map_err(|_| "the result is not valid UTF-8")?)
}

/// What setting up a compressor or a decompressor costs.
const GZIP_STEPS: usize = 200;

fn gzip(call: &Call) -> Outcome {
    call.runtime.budget.spend(GZIP_STEPS + call.text(0).len() / 8)?;
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    let compressed = encoder.write_all(call.text(0).as_bytes()).and_then(|()| encoder.finish());
    text(BASE64.encode(compressed.map_err(|error| error.to_string())?))
}

fn gunzip(call: &Call) -> Outcome {
    let (compressed, mut plain) = (base64_bytes(call.text(0))?, Vec::new());
    let decoder = MultiGzDecoder::new(&compressed[..]);
    let outcome = decoder.take(limits::VALUE_SIZE as u64 + 1).read_to_end(&mut plain);
    limits::check_size(plain.len())?;
    call.runtime.budget.spend(GZIP_STEPS + compressed.len() / 8 + plain.len() / 64)?;
    outcome.map_err(|_| "the data is not gzip")?;
    utf8(plain)
}

fn decode_url(call: &Call) -> Outcome {
    let is_escape = |rest: &str| rest.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    if !call.text(0).split('%').skip(1).all(is_escape) {
        return Err("a `%` is not followed by two hexadecimal digits".into());
    }
    utf8(percent_decode_str(&call.text(0).replace('+', " ")).collect())
}

enum Charset {
    Utf8,
    Utf16 { big_endian: bool },
    Latin1,
}

fn charset(name: &str) -> Outcome<Charset> {
    match name.to_ascii_uppercase().as_str() {
        "UTF-8" => Ok(Charset::Utf8),
        "UTF-16LE" => Ok(Charset::Utf16 { big_endian: false }),
        "UTF-16BE" => Ok(Charset::Utf16 { big_endian: true }),
        "ISO-8859-1" | "LATIN1" => Ok(Charset::Latin1),
        _ => Err("the supported encodings are UTF-8, UTF-16LE, UTF-16BE and ISO-8859-1".into()),
    }
}

fn encode_text(call: &Call) -> Outcome {
    let plain = call.text(0);
    let bytes = match charset(call.text(1))? {
        Charset::Utf8 => plain.into(),
        Charset::Utf16 { big_endian: true } => {
            plain.encode_utf16().flat_map(u16::to_be_bytes).collect()
        }
        Charset::Utf16 { big_endian: false } => {
            plain.encode_utf16().flat_map(u16::to_le_bytes).collect()
        }
        Charset::Latin1 => (plain.chars().map(u8::try_from).collect::<Result<Vec<_>, _>>())
            .map_err(|_| "the text has characters that the encoding lacks")?,
    };
    text(BASE64.encode(bytes))
}

fn decode_text(call: &Call) -> Outcome {
    let bytes = base64_bytes(call.text(0))?;
    match charset(call.text(1))? {
        Charset::Utf8 => utf8(bytes),
        Charset::Latin1 => text(String::from_iter(bytes.into_iter().map(char::from))),
        Charset::Utf16 { big_endian } => {
            let (pairs, odd) = bytes.as_chunks();
            let unit = if big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
            let decoded = String::from_utf16(&Vec::from_iter(pairs.iter().copied().map(unit)));
            text(decoded.ok().filter(|_| odd.is_empty()).ok_or("the result is not valid UTF-16")?)
        }
    }
}

fn decode_csv(call: &Call) -> Outcome {
    let mut reader = csv::Reader::from_reader(call.text(0).as_bytes());
    call.reserve(call.text(0).matches(',').count(), limits::ELEMENT_SIZE)?;
    let header = reader.headers().map_err(|error| error.to_string())?.clone();
    if header.is_empty() || BTreeSet::from_iter(&header).len() != header.len() {
        return Err("the first line must name each column, and none twice".into());
    }
    let mut size = 0;
    let rows = reader.records().map(|record| {
        let record = record.map_err(|error| error.to_string())?;
        let row = Value::object(header.iter().zip(record.iter().map(Value::string)));
        size += row.size();
        limits::check_size(size)?;
        call.runtime.budget.spend(header.len())?;
        Ok(row)
    });
    let element = Type::object(header.iter().map(|name| (name.into(), Type::String)));
    Ok(Value::list_of(element, rows.collect::<Outcome<_>>()?))
}
