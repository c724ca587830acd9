//! GKE's versions: `1.34.3-gke.100`, the shorter forms that stand for one, and the aliases.

use moorage_core::Value;

/// Each leaves the choice to GKE at the time of the call, so any version meets it afterwards.
const ALIASES: [&str; 2] = ["latest", "-"];

/// The numbers of a version, the most significant first.
fn numbers(version: &str) -> Option<Vec<u64>> {
    let (release, build) =
        version.split_once("-gke.").map_or((version, None), |(r, b)| (r, Some(b)));
    // Preview builds end in a suffix like `+preview`, which does not order them.
    let build = build.and_then(|build| build.split(['+', '-']).next());
    release.split('.').chain(build).map(|number| number.parse().ok()).collect()
}

/// Whether `live` is the declared version, one that it stands for, or a newer one. GKE upgrades by
/// itself, and taking that for a difference would plan a downgrade.
pub(super) fn is_reached(declared: &Value, live: &Value) -> bool {
    let (Some(declared), Some(live)) = (declared.as_text(), live.as_text()) else { return false };
    ALIASES.contains(&declared)
        || numbers(declared).zip(numbers(live)).is_some_and(|(declared, live)| live >= declared)
}

/// Whether `live` is the declared version or one that it stands for. A version that was just
/// written is held to this, so that going back to an older one is a change.
pub(super) fn stands_for(declared: &Value, live: &Value) -> bool {
    let (Some(declared), Some(live)) = (declared.as_text(), live.as_text()) else { return false };
    ALIASES.contains(&declared)
        || numbers(declared).zip(numbers(live)).is_some_and(|(start, all)| all.starts_with(&start))
}

pub(super) fn check(value: &Value) -> Option<String> {
    let text = value.as_text()?;
    let is_valid = text.is_empty()
        || ALIASES.contains(&text)
        || numbers(text).is_some_and(|numbers| (2..=4).contains(&numbers.len()));
    let forms = r#"must be a version like "1.34", "1.34.3" or "1.34.3-gke.100", or "latest""#;
    (!is_valid).then(|| forms.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reached(declared: &str) -> bool {
        is_reached(&declared.into(), &"1.34.3-gke.100".into())
    }

    #[test]
    fn a_version_is_reached_by_what_it_stands_for_and_by_anything_newer() {
        for declared in ["latest", "-", "1.34", "1.34.3", "1.34.3-gke.100", "1.34.3-gke.99", "1.9"]
        {
            assert!(reached(declared), "{declared}");
        }
    }

    #[test]
    fn versions_compare_as_numbers_and_not_as_text() {
        for declared in ["1.340", "1.35", "1.34.10", "1.34.3-gke.1000", "1.100", "2.0"] {
            assert!(!reached(declared), "{declared}");
        }
    }

    #[test]
    fn what_is_no_version_is_named_before_anything_is_sent() {
        for text in ["1", "v1.34", "1.34.", "1.x", "1.34.3-gke.", "1.2.3.4.5"] {
            assert!(check(&text.into()).is_some(), "{text}");
        }
        assert_eq!(check(&"1.35.0-gke.1+preview".into()), None);
    }
}
