//! Files as people save them, and files that are not fit to read.

use moorage_manifest::{File, Manifests, documents};
use proptest::{prelude::*, test_runner::RngSeed};

use crate::sample::{Sample, aws, gce, meaning};

const SCRIPT: &str =
    "additionalUserData:\n- name: a.sh\n  type: text/x-shellscript\n  content: |\n    é\n    b";

#[test]
fn marks_line_ends_and_empty_documents_change_nothing() {
    let clean = aws().workers(SCRIPT);
    for text in [
        format!("\u{feff}{}", clean.0),
        clean.0.replace('\n', "\r\n"),
        clean.0.replace('\n', "\r"),
        format!("---\n---\n# nothing\n---\n{}---\n...\n---\n", clean.0),
        format!("%YAML 1.1\n---\n{}", clean.0),
        clean.0.replace("---\n", "---\n\u{feff}"),
        clean.0.replace("---\n", "\u{feff}---\n"),
        clean.0.replace("kops.k8s.io/v1alpha2", "kops/v1alpha2"),
    ] {
        let read = Sample(text.clone()).read();
        assert_eq!(meaning(&read), meaning(&clean.read()), "{text:?}");
        assert_eq!(read.warnings, []);
    }
}

#[test]
fn a_place_counts_the_bytes_and_lines_of_the_file_as_it_is() {
    let text = format!("\u{feff}# é\n{}", aws().0).replace('\n', "\r\n");
    let cidr = Sample(text.clone()).read().cluster.network.cidr.unwrap();
    assert_eq!(&text[cidr.place.bytes.clone()], "networkCIDR: 10.60.0.0/16");
    assert_eq!(cidr.place.to_string(), "cluster.yaml:13");
}

#[test]
fn an_unquoted_version_keeps_its_zero() {
    let cluster = aws().cluster("kubernetesVersion: 1.30").read().cluster;
    assert_eq!(cluster.kubernetes_version.unwrap().to_string(), "1.30");
}

#[test]
fn a_word_is_a_boolean_only_where_one_is_wanted() {
    let group = aws().workers("instanceProtection: yes\ncloudLabels: {country: no}").read_workers();
    assert!(*group.aws.instance_protection);
    assert_eq!(*group.cloud_labels["country"], "no");
}

#[test]
fn aliases_and_merges_are_followed_and_own_keys_win() {
    let cluster = aws()
        .replace("sshAccess: [", "sshAccess: &office [")
        .replace("- {name: inner", "- &inner {name: inner")
        .replace("{name: outer, zone: eu-west-1a,", "{name: outer, <<: *inner,")
        .cluster("kubernetesApiAccess: *office")
        .read()
        .cluster;
    assert_eq!(cluster.api.access[0].value, cluster.ssh_access[0].value);
    let outer = cluster.subnet("outer").unwrap();
    assert_eq!(**outer.zone.as_ref().unwrap(), "eu-west-1a");
    assert_eq!(outer.cidr.as_ref().unwrap().to_string(), "10.60.0.0/21");
}

#[test]
fn broken_yaml_is_refused_at_its_line() {
    for (lines, culprit, words) in [
        ("sshAccess: [10.0.0.0/8]", "10.0.0.0/8", "written twice: first on line 11"),
        ("cloudLabels: {a: b, 'a': c}", "'a'", "written twice"),
        ("cloudLabels: *nowhere", "*nowhere", "needs an anchor"),
        ("cloudLabels: &loop {a: *loop}", "*loop", "no finished value"),
        ("cloudLabels: {<<: text}", "<<", "can merge only blocks"),
        ("cloudLabels: {[a]: b}", "[a]", "key is not text"),
        ("dnsZone: !Ref zone", "!Ref", "the tag `!Ref`"),
        ("dnsZone: a: b", "a: b", "not valid YAML"),
    ] {
        aws().cluster(lines).is_refused(culprit, words);
    }
    aws().replace("  sshAccess", "\tsshAccess").is_refused("sshAccess", "spaces, not tabs");
    aws().and("- a list").is_refused("a list", "not a manifest");
}

#[test]
fn an_anchor_does_not_reach_the_next_document() {
    let sample = aws().replace("name: inner", "name: &inner inner").workers("subnets: [*inner]");
    sample.is_refused("*inner", "same document");
}

#[test]
fn an_alias_bomb_is_refused() {
    let level = |n: u32| format!("l{n}: &l{n} [{}]\n", format!("*l{},", n - 1).repeat(9));
    let bomb: String = (1..30).map(level).collect();
    aws().cluster(&format!("l0: &l0 ha\n{bomb}")).is_refused("*l", "aliases expand");
    let long = format!("l0: &l0 {}\nl1: [{}]", "a".repeat(100_000), "*l0,".repeat(100));
    aws().cluster(&long).is_refused("*l0", "aliases expand");
}

#[test]
fn deep_nesting_is_refused_however_it_is_made() {
    let chain: String = (1..100).map(|n| format!("l{n}: &l{n} [*l{}]\n", n - 1)).collect();
    for lines in [
        format!("deep: {}", "[".repeat(50_000)),
        format!("deep:\n{}a", "- ".repeat(50_000)),
        format!("l0: &l0 a\n{chain}"),
    ] {
        aws().cluster(&lines).is_refused("", "nested more than 64 deep");
    }
}

#[test]
fn other_encodings_are_refused_by_name() {
    let error = |bytes: Vec<u8>| Manifests::read(&[File::new("f", bytes)]).unwrap_err().remove(0);
    for text in [aws().0, format!("\u{feff}{}", aws().0)] {
        let error = error(text.encode_utf16().flat_map(u16::to_le_bytes).collect());
        assert_eq!(error.to_string(), "f:1: the file is UTF-16, or is not text");
    }
    assert_eq!(error(b"a: b\n# caf\xe9\n".into()).to_string(), "f:2: this line is not UTF-8");
    assert_eq!(error(vec![b' '; 9 << 20]).to_string(), "f:1: the file is larger than 8 MiB");
    assert_eq!(error(Vec::new()).to_string(), "f holds no Cluster");
}

const SPLINTERS: &[&str] = &[
    "",
    "\n",
    "\r",
    "\t",
    " ",
    ": ",
    "- ",
    "---\n",
    "...\n",
    "{",
    "}",
    "[",
    "]",
    ",",
    "&a ",
    "*a",
    "<<: ",
    "!!str ",
    "|\n",
    "\"",
    "'",
    "#",
    "%",
    "? ",
    "~",
    "é",
    "\u{feff}",
    "\u{2028}",
    "/",
    "0",
    "/32",
    "/0",
    "::",
    "99999999999999999999",
    "-",
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 600,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_mangled_file_is_read_or_refused_at_places_inside_it(
        on_aws: bool,
        edits in prop::collection::vec((0..900usize, 0..12usize, prop::sample::select(SPLINTERS)), 1..4),
    ) {
        let mut text = if on_aws { aws().workers(SCRIPT) } else { gce() }.0;
        for (at, length, splinter) in edits {
            let at = at % text.len();
            let cut = text.floor_char_boundary(at)..text.floor_char_boundary(at + length);
            text.replace_range(cut, splinter);
        }
        let file = Sample(text.clone()).file();
        for document in documents(&file).map_or(Vec::new(), |found| found.documents) {
            for text in [document.text.clone(), document.to_yaml()] {
                let again = documents(&File::new("again", text)).unwrap().documents;
                prop_assert_eq!(again[0].to_json(), document.to_json());
            }
        }
        let problems = Manifests::read(&[file]).map_or_else(|errors| errors, |read| read.warnings);
        for problem in problems {
            prop_assert!(!problem.message.contains(char::is_control), "{problem:?}");
            if let Some(place) = &problem.place {
                prop_assert!(text.get(place.bytes.clone()).is_some(), "{problem:?}");
            }
        }
    }
}
