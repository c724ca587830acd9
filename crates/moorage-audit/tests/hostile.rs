//! Whatever a cloud calls something, it stays text.

use std::process;

use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::Timestamp;
use moorage_audit::{Command, Options, Report, audit};
use moorage_core::{
    Identity, KindName, ResourceId, Scope,
    inventory::{Bond, Entry, Gap, Inventory, Pool, Tool, Trace},
};
use sha2::{Digest, Sha256};

const PRINTABLE: [&str; 10] = [
    "",
    "a b",
    "it's",
    "$(echo no) `echo no` $HOME",
    "'; echo no; '",
    "\\'; echo no #",
    "\"quoted\" \\ * ? [a] {a,b} ~ !!",
    "=ls",
    "a|b&c>d<e",
    "名前",
];
const UNPRINTABLE: [&str; 4] = ["a\nb\n", "\u{1b}[2J'\r", "\u{9b}1m\t7", "\u{202e}txt.exe"];

const MARKUP: &str =
    "</script></title></pre><x onload='alert(\"1\")'>&amp;\u{1b}]0;t\u{7}\n\u{202e}";

fn read_back(shell: &str, words: &[&str]) -> Vec<String> {
    let line = Command::new("printf %s\\0").words(words.iter().copied()).to_string();
    assert!(!line.contains(char::is_control), "{line:?}");
    let output = process::Command::new(shell).args(["-c", &line]).output().unwrap();
    String::from_utf8(output.stdout).unwrap().split_terminator('\0').map(String::from).collect()
}

#[test]
fn a_shell_reads_back_exactly_the_words_of_a_command() {
    assert_eq!(read_back("sh", &PRINTABLE), PRINTABLE);
    assert_eq!(read_back("bash", &PRINTABLE), PRINTABLE);
    assert_eq!(read_back("bash", &UNPRINTABLE), UNPRINTABLE);
    assert_eq!(read_back("sh", &UNPRINTABLE).len(), UNPRINTABLE.len());
}

#[test]
fn a_name_never_passes_for_a_flag() {
    let command = Command::new("tool").flag("--name", "--force").operand("--all");
    assert_eq!(command.to_string(), "tool --name=--force -- --all");
}

/// One in which every text that a cloud gives is `MARKUP`.
fn report() -> Report {
    let id = |path: &str| ResourceId::new(format!("projects/p/{path}/{MARKUP}"));
    let entry = |kind, path| Entry::plain(KindName::new(kind), id(path), MARKUP);
    let (name, mark) = (Some(MARKUP.to_owned()), Identity::new(MARKUP));
    let mut left = entry("gcp.compute.firewall", "global/firewalls");
    left.traces = vec![Trace { tool: Tool::Gke, uid: name.clone(), name, mark, bond: Bond::Made }];
    (left.sighting.signature, left.is_removable) = (Some(MARKUP.to_owned()), true);
    let network = ResourceId::new("projects/p/global/networks/<x onload='alert(1)'>");
    left.sighting.holds.insert(network);
    let mut holder = entry("gcp.compute.route", "global/routes");
    holder.sighting.holds.insert(left.sighting.id.clone());
    let cluster = id("locations/l/clusters");
    let inventory = Inventory {
        scope: Scope::new(format!("projects/{MARKUP}")),
        entries: vec![left, holder],
        pools: vec![Pool { id: cluster.clone(), cluster, created: None, read_only_port: None }],
        gaps: vec![Gap {
            id: id("disks"),
            because: MARKUP.to_owned(),
            hint: Some(MARKUP.to_owned()),
            hides_holders: true,
        }],
        doubts: Vec::new(),
        is_shared: false,
    };
    let report = audit(&inventory, &Options::default(), Timestamp::UNIX_EPOCH).unwrap();
    assert_eq!(report.findings.len(), 4);
    report
}

#[test]
fn nothing_from_a_cloud_steers_the_terminal_or_starts_a_line() {
    let text = report().to_text();
    assert!(!text.contains(['\u{1b}', '\u{7}', '\u{202e}']), "{text}");
    assert!(text.contains("\\u{1b}]0;t\\u{7}\\n\\u{202e}"), "{text}");
}

#[test]
fn nothing_from_a_cloud_becomes_markup() {
    let page = report().to_html();
    assert!(page.contains("&lt;x onload=&#39;alert(&quot;1&quot;)&#39;&gt;&amp;amp;"));
    assert!(!page.contains("<x") && !page.contains(['\u{1b}', '\u{202e}']));
    assert_eq!(page.matches("</script>").count(), 1);
}

#[test]
fn the_page_allows_its_own_style_and_script_and_nothing_else() {
    let page = report().to_html();
    let hash = |tag: &str| {
        let (_, rest) = page.split_once(&format!("<{tag}>")).unwrap();
        BASE64_STANDARD.encode(Sha256::digest(rest.split_once(&format!("</{tag}>")).unwrap().0))
    };
    let (style, script) = (hash("style"), hash("script"));
    let policy =
        format!("default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}';");
    assert!(page.contains(&policy));
}
