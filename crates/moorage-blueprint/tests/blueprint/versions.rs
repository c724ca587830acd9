//! Supported versions, and skew.

use moorage_blueprint::{Running, Version};

use crate::site;

fn version(text: &str) -> Version {
    text.parse().unwrap()
}

fn running(control_plane: &str, workers: &str) -> Running {
    let [control_plane, workers] =
        [control_plane, workers].map(|list| list.split_whitespace().map(version).collect());
    Running { control_plane, workers }
}

#[test]
fn a_version_outside_the_supported_ones_is_named_at_its_line() {
    for unsupported in ["1.27.9", "1.37.0"] {
        let manifests = site::read(&site::SAMPLE.replace("1.34.3", unsupported));
        let problem = Version::of(&manifests).unwrap_err();
        assert!(problem.message.contains(unsupported));
        assert_eq!(problem.place.unwrap().line, 8);
    }
    assert!(Version::SUPPORTED.into_iter().all(|minor| Version::newest_known(minor).is_some()));
}

#[test]
fn versions_are_ordered_as_releases_are() {
    let order = ["1.9.9", "1.35.0-alpha.1", "1.35.0-rc.2", "1.35.0-rc.10", "v1.35.0+a", "1.35.10"];
    assert!(order.map(version).is_sorted_by(|a, b| a < b));
    assert!(
        ["", "1.35", "2.0.0", "1.35.0-", "1.35.0-a/b"]
            .iter()
            .all(|it| it.parse::<Version>().is_err())
    );
}

#[test]
fn the_next_version_is_one_step_towards_the_recommended_one() {
    let steps = [
        ("1.27.0", "1.28.15"),
        ("1.33.99", "1.34.10"),
        ("1.35.0-rc.1", "1.35.7"),
        ("1.35.99", "1.35.99"),
        ("1.36.0", "1.36.3"),
        ("1.20.0", "1.20.0"),
    ];
    for (from, to) in steps {
        assert_eq!(version(from).next(), version(to));
    }
}

#[test]
fn the_control_plane_moves_within_the_skew_policy() {
    let cases = [
        ("", "", "1.30.0", None),
        ("1.33.4", "1.33.4", "1.34.0", None),
        ("1.33.4", "1.33.4", "1.33.1", None),
        ("1.33.4 1.34.0", "1.31.0", "1.34.1", None),
        ("1.33.4", "", "1.35.0", Some("one minor version at a time")),
        ("1.33.4 1.34.0", "", "1.35.0", Some("runs 1.33.4")),
        ("1.33.4 1.34.0", "", "1.33.4", Some("cannot go back")),
        ("", "1.34.0", "1.33.4", Some("cannot go back")),
        ("1.34.0", "1.31.0 1.34.0", "1.35.0", Some("a worker runs 1.31.0")),
    ];
    for (control_plane, workers, wanted, refusal) in cases {
        let verdict = running(control_plane, workers).check(&version(wanted)).err();
        match (verdict, refusal) {
            (None, None) => {}
            (Some(problem), Some(words)) if problem.message.contains(words) => {}
            (verdict, _) => panic!("{control_plane} and {workers} to {wanted}: {verdict:?}"),
        }
    }
}

#[test]
fn workers_wait_for_the_oldest_api_server() {
    let allowed = |list| running(list, "").allowed_behind_control_plane(&version("1.34.3"));
    assert_eq!(allowed("1.34.3 1.33.4 1.34.3"), version("1.33.4"));
    assert_eq!(allowed("1.34.3"), version("1.34.3"));
    assert_eq!(allowed(""), version("1.34.3"));
}
