//! Date and time functions.

use jiff::civil::DateTime;
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, ZonedDateTime};
use num_traits::ToPrimitive;

use super::Param::{Number as Num, Text};
use super::strings::text;
use super::{Call, Function, Outcome};
use crate::{Number, Value};

pub static FUNCTIONS: &[Function] = &[
    Function::new("formatdate", &[Text, Text], Text, format_date),
    Function::new("plantimestamp", &[], Text, now),
    Function::new("timeadd", &[Text, Text], Text, |call| {
        let later = parse(call.text(0))?
            .checked_add(duration(call.text(1)).ok_or("the duration is not like 1h30m")?);
        text(rfc3339(&later.map_err(|_| "the result is out of range")?))
    }),
    Function::new("timecmp", &[Text, Text], Num, |call| {
        Ok(Value::number(parse(call.text(0))?.cmp(&parse(call.text(1))?) as i32))
    }),
    Function::new("timestamp", &[], Text, now),
];

fn now(call: &Call) -> Outcome {
    text(rfc3339(&call.runtime.files.surroundings().time.to_zoned_datetime(TimeZone::UTC)))
}

/// Reads RFC 3339 and none of the other forms that ISO 8601 allows.
pub fn parse(text: &str) -> Outcome<ZonedDateTime> {
    let has_shape = |text: &str, shape: &str| {
        let fits = |(byte, model): (u8, u8)| {
            if model == b'0' { byte.is_ascii_digit() } else { byte == model }
        };
        text.len() == shape.len() && text.bytes().zip(shape.bytes()).all(fits)
    };
    let read = || {
        let (local, zone) = text.split_at(text.rfind(['Z', '+', '-'])?);
        let (whole, _) = local.split_once('.').unwrap_or((local, ""));
        let seconds = match zone {
            "Z" => 0,
            _ if has_shape(zone, "+00:00") || has_shape(zone, "-00:00") => {
                let minutes =
                    zone[1..3].parse::<i32>().ok()? * 60 + zone[4..].parse::<i32>().ok()?;
                minutes * if zone.starts_with('-') { -60 } else { 60 }
            }
            _ => return None,
        };
        let time: DateTime =
            local.parse().ok().filter(|_| has_shape(whole, "0000-00-00T00:00:00"))?;
        time.to_zoned_datetime(TimeZone::fixed(Offset::from_seconds(seconds).ok()?)).ok()
    };
    Ok(read().ok_or("expected a time like 2030-01-31T09:00:00Z")?)
}

pub fn rfc3339(time: &ZonedDateTime) -> String {
    time.strftime(if time.offset().is_zero() {
        "%Y-%m-%dT%H:%M:%SZ"
    } else {
        "%Y-%m-%dT%H:%M:%S%:z"
    })
    .to_string()
}

fn duration(text: &str) -> Option<SignedDuration> {
    let mut rest = text.strip_prefix(['-', '+']).unwrap_or(text);
    let mut total: i64 = 0;
    if rest == "0" {
        return Some(SignedDuration::ZERO);
    }
    let is_numeric = |character: char| character.is_ascii_digit() || character == '.';
    loop {
        let (amount, tail) = rest.split_at(rest.find(|character| !is_numeric(character))?);
        let (unit, tail) = tail.split_at(tail.find(is_numeric).unwrap_or(tail.len()));
        let nanoseconds: i64 = match unit {
            "ns" => 1,
            "us" | "µs" | "μs" => 1_000,
            "ms" => 1_000_000,
            "s" => 1_000_000_000,
            "m" => 60_000_000_000,
            "h" => 3_600_000_000_000,
            _ => return None,
        };
        let part = Number::parse(amount)?.ratio() * Number::from(nanoseconds).ratio();
        total = total.checked_add(part.to_integer().to_i64()?)?;
        rest = tail;
        if rest.is_empty() {
            return Some(SignedDuration::from_nanos(if text.starts_with('-') {
                -total
            } else {
                total
            }));
        }
    }
}

fn format_date(call: &Call) -> Outcome {
    let time = parse(call.text(1))?;
    let (mut rest, mut out) = (call.text(0), String::new());
    let mut quoted = false;
    call.runtime.budget.spend(rest.len() / 4)?;
    while let Some(character) = rest.chars().next() {
        let mut length = character.len_utf8();
        match character {
            '\'' if rest.starts_with("''") => {
                out.push('\'');
                length = 2;
            }
            '\'' => quoted = !quoted,
            _ if quoted || !character.is_ascii_alphabetic() => out.push(character),
            _ => {
                length = rest.len() - rest.trim_start_matches(character).len();
                out += &time
                    .strftime(directive(&rest[..length], time.offset().is_zero())?)
                    .to_string();
            }
        }
        rest = &rest[length..];
    }
    if quoted {
        return Err("a quote in the format is never closed".into());
    }
    text(out)
}

fn directive(letters: &str, is_utc: bool) -> Outcome<&'static str> {
    Ok(match letters {
        "YYYY" => "%Y",
        "YY" => "%y",
        "MMMM" => "%B",
        "MMM" => "%b",
        "MM" => "%m",
        "M" => "%-m",
        "DD" => "%d",
        "D" => "%-d",
        "EEEE" => "%A",
        "EEE" => "%a",
        "hh" => "%H",
        "h" => "%-H",
        "HH" => "%I",
        "H" => "%-I",
        "AA" => "%p",
        "aa" => "%P",
        "mm" => "%M",
        "m" => "%-M",
        "ss" => "%S",
        "s" => "%-S",
        "Z" if is_utc => "Z",
        "ZZZ" if is_utc => "UTC",
        "Z" | "ZZZZZ" => "%:z",
        "ZZZ" | "ZZZZ" => "%z",
        _ => {
            return Err(format!(
                "`{letters}` means nothing in a date format; put literal letters in single quotes"
            )
            .into());
        }
    })
}
