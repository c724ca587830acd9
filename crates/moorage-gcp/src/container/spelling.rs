//! Values that GKE gives back in another spelling than it was given.

use jiff::{SignedDuration, Timestamp, civil::Time};
use moorage_core::Value;

use crate::names::last_segment;

fn respell(value: &Value, spell: impl Fn(&str) -> Option<String>) -> Value {
    value.as_text().and_then(spell).map_or_else(|| value.clone(), Value::from)
}

pub(super) fn upper_case(value: &Value) -> Value {
    respell(value, |text| Some(text.to_ascii_uppercase()))
}

/// A name, an id and a self link all end in the name.
pub(super) fn bare_name(value: &Value) -> Value {
    respell(value, |text| Some(last_segment(text).to_owned()))
}

/// `120s`, `2m` and `2m0s` are one duration.
pub(super) fn duration(value: &Value) -> Value {
    respell(value, |text| Some(text.parse::<SignedDuration>().ok()?.to_string()))
}

/// GKE answers in UTC, whatever offset it was given.
pub(super) fn instant(value: &Value) -> Value {
    respell(value, |text| Some(text.parse::<Timestamp>().ok()?.to_string()))
}

pub(super) fn check_instant(value: &Value) -> Option<String> {
    let is_valid = value.as_text()?.parse::<Timestamp>().is_ok();
    (!is_valid).then(|| r#"must be an RFC 3339 time, like "2026-01-03T02:00:00Z""#.to_owned())
}

fn parse_time_of_day(text: &str) -> Option<Time> {
    Time::strptime("%H:%M", text).ok()
}

/// `2:00` is `02:00`.
pub(super) fn time_of_day(value: &Value) -> Value {
    respell(value, |text| Some(parse_time_of_day(text)?.to_string()))
}

pub(super) fn check_time_of_day(value: &Value) -> Option<String> {
    let is_valid = parse_time_of_day(value.as_text()?).is_some();
    (!is_valid).then(|| r#"must be a time of day in UTC, like "02:00""#.to_owned())
}

/// Google's console rewrites a daily rule as a weekly one that names every day.
pub(super) fn recurrence(value: &Value) -> Value {
    let every_day = "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR,SA,SU";
    respell(value, |text| (text == every_day).then(|| "FREQ=DAILY".to_owned()))
}

/// A bare size like `/14` asks GKE to pick a range, and is met by any range of that size.
pub(super) fn has_size(declared: &Value, live: &Value) -> bool {
    let both = declared.as_text().zip(live.as_text());
    both.is_some_and(|(size, range)| size.starts_with('/') && range.ends_with(size))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_value_have_one_form_and_other_values_keep_theirs() {
        type Form = fn(&Value) -> Value;
        let forms: [(Form, _, _, _); 4] = [
            (duration, "120s", "2m0s", "121s"),
            (instant, "2026-01-03T02:00:00+01:00", "2026-01-03T01:00:00Z", "2026-01-03T02:00:00Z"),
            (time_of_day, "2:00", "02:00", "20:00"),
            (bare_name, "projects/p/regions/r/subnetworks/s", "s", "t"),
        ];
        for (form, one, same, other) in forms {
            assert_eq!(form(&one.into()), form(&same.into()));
            assert_ne!(form(&one.into()), form(&other.into()));
        }
    }

    #[test]
    fn a_bare_size_is_met_by_a_range_of_that_size_only() {
        assert!(has_size(&"/14".into(), &"10.4.0.0/14".into()));
        assert!(!has_size(&"/4".into(), &"10.4.0.0/14".into()));
        assert!(!has_size(&"0.4.0.0/14".into(), &"10.4.0.0/14".into()));
    }
}
