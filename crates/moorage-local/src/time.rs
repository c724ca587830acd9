//! `time_sleep` and `time_static`.

use std::time::Duration;

use jiff::{Timestamp, ZonedDateTime, fmt::temporal::Pieces, tz::TimeZone};
use moorage_core::{Call, Field, Fields, Invalid, Type};

use crate::kind::{Kind, argument, result};

pub(crate) const CREATE_DURATION: &str = "create_duration";
pub(crate) const DESTROY_DURATION: &str = "destroy_duration";

pub(crate) fn sleep() -> Kind {
    let wait = |path| {
        argument(path, Type::Text).in_place(Call("record")).check(|value| {
            let fault = "must be a number followed by ms, s, m or h, as in \"30s\"";
            duration(value.as_text()?).is_none().then(|| fault.to_owned())
        })
    };
    let rows = vec![wait(CREATE_DURATION), wait(DESTROY_DURATION), argument("triggers", Type::Map)];
    let choose = |_: &Fields| Ok(Fields::new().with("id", now()));
    Kind { rules: has_a_duration, ..Kind::new("local.time.sleep", rows, choose) }
}

fn has_a_duration(fields: &mut Fields) -> Vec<Invalid> {
    if fields.contains_key(CREATE_DURATION) || fields.contains_key(DESTROY_DURATION) {
        return Vec::new();
    }
    vec![Invalid::new(CREATE_DURATION, format!("or {DESTROY_DURATION} is required"))]
}

/// Waits for the duration at `path`, if `fields` have one.
pub(crate) async fn wait(fields: &Fields, path: &str) {
    if let Some(duration) = fields.text(path).and_then(duration) {
        tokio::time::sleep(duration).await;
    }
}

fn duration(text: &str) -> Option<Duration> {
    let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.')?);
    let seconds = match unit {
        "ms" => 0.001,
        "s" => 1.0,
        "m" => 60.0,
        "h" => 3600.0,
        _ => return None,
    };
    Duration::try_from_secs_f64(number.parse::<f64>().ok()? * seconds).ok()
}

pub(crate) fn moment() -> Kind {
    let mut rows = vec![
        // Not exact: once it is no longer written, the moment that was recorded stays.
        Field::new("rfc3339", Type::Text).check(|value| {
            let fault = "must be a time in RFC 3339 form, as in \"2024-05-06T07:08:09Z\"";
            parse(value.as_text()?).is_none().then(|| fault.to_owned())
        }),
        argument("triggers", Type::Map),
    ];
    let parts = ["year", "month", "day", "hour", "minute", "second", "unix"];
    rows.extend(parts.map(|path| result(path, Type::Int)));
    let choose = |fields: &Fields| {
        Ok(Fields::new().with("rfc3339", fields.text("rfc3339").map_or_else(now, str::to_owned)))
    };
    Kind { derive: calendar, ..Kind::new("local.time.static", rows, choose) }
}

/// The parts of the moment, at the offset that it was written with.
fn calendar(fields: &Fields) -> Fields {
    let Some(time) = fields.text("rfc3339").and_then(parse) else { return Fields::new() };
    let small = [
        ("month", time.month()),
        ("day", time.day()),
        ("hour", time.hour()),
        ("minute", time.minute()),
        ("second", time.second()),
    ];
    Fields::from_iter(small.map(|(path, part)| (path, i64::from(part).into())))
        .with("year", i64::from(time.year()))
        .with("unix", time.timestamp().as_second())
        .with("id", spell(&time))
}

fn parse(text: &str) -> Option<ZonedDateTime> {
    // The parser also takes ISO 8601's shorter forms, and a time zone's name.
    let bytes = text.as_bytes();
    if bytes.get(10) != Some(&b'T') || bytes.get(16) != Some(&b':') || text.contains('[') {
        return None;
    }
    let offset = Pieces::parse(text).ok()?.to_numeric_offset()?;
    Some(text.parse::<Timestamp>().ok()?.to_zoned_datetime(TimeZone::fixed(offset)))
}

fn spell(time: &ZonedDateTime) -> String {
    let format = if time.offset().is_zero() { "%FT%TZ" } else { "%FT%T%:z" };
    time.strftime(format).to_string()
}

fn now() -> String {
    spell(&Timestamp::now().to_zoned_datetime(TimeZone::UTC))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duration_is_one_number_and_one_unit() {
        for (text, millis) in [("250ms", 250), ("1.5s", 1500), ("2m", 120_000), ("1h", 3_600_000)] {
            assert_eq!(duration(text), Some(Duration::from_millis(millis)));
        }
        for text in ["", "5", "s", "-1s", "1m30s", "1 s", "1d", "1.2.3s", "99999999999999999999h"] {
            assert_eq!(duration(text), None, "{text}");
        }
    }
}
