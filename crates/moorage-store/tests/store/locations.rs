use moorage_store::{Error, Location};

#[test]
fn a_location_displays_and_serializes_in_a_form_that_parses_back() {
    for (text, shown) in [
        (".moorage", ".moorage"),
        ("./odd://name", "./odd://name"),
        ("backup-09:30", "backup-09:30"),
        ("file:///var/my%20state", "/var/my state"),
        ("gs://acme-state", "gs://acme-state"),
        ("GS://acme-state/a/b/", "gs://acme-state/a/b"),
        ("s3://acme.state/50% ?#é", "s3://acme.state/50% ?#é"),
    ] {
        let location = Location::parse(text).unwrap();
        assert_eq!(location.to_string(), shown);
        assert_eq!(serde_json::to_value(&location).unwrap(), shown);
        assert_eq!(serde_json::from_value::<Location>(shown.into()).unwrap(), location);
    }
}

#[test]
fn what_looks_like_a_url_is_never_taken_for_a_folder() {
    for (text, problem) in [
        ("azblob://state", "`azblob` stores are not supported"),
        ("gcs://state", "`gcs` stores are not supported"),
        (" https://example.com/state", "`https` stores are not supported"),
        ("gs:/state", "lacks its `//`"),
        ("s3:state", "lacks its `//`"),
        ("gs://", "names no bucket"),
        ("s3://a?b/c", "not a bucket's name"),
        ("gs://../c", "not a bucket's name"),
        ("gs://state/a/../b", "its prefix"),
        ("gs://state/a//b", "its prefix"),
        ("file://relative/path", "absolute path"),
        ("", "it is empty"),
    ] {
        let error = Location::parse(text).unwrap_err();
        assert!(matches!(error, Error::BadLocation { .. }));
        assert!(error.to_string().contains(problem), "{text}: {error}");
    }
}

#[test]
fn a_joined_segment_is_always_one_level_down() {
    for base in ["state", "gs://acme", "s3://acme/teams"] {
        for (segment, escaped) in
            [(".moorage", ".moorage"), ("..", "%2E%2E"), ("/etc/x", "%2Fetc%2Fx"), ("", "%")]
        {
            let joined = Location::parse(base).unwrap().join(segment);
            assert_eq!(joined.to_string(), format!("{base}/{escaped}"));
            assert_eq!(Location::parse(&joined.to_string()).unwrap(), joined);
        }
    }
}
