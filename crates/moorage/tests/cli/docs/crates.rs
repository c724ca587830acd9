//! The architecture page's table of crates, against their manifests.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

/// `moorage-core`, `-core` and `core` are one crate.
fn short(name: &str) -> String {
    name.trim_matches('`').trim_start_matches("moorage-").trim_start_matches('-').to_owned()
}

fn uses(manifest: &str) -> BTreeSet<String> {
    let lines = manifest.lines().skip_while(|line| *line != "[dependencies]").skip(1);
    let section = lines.take_while(|line| !line.starts_with('['));
    let names = section.filter_map(|line| line.strip_prefix("moorage-")?.split(['.', ' ']).next());
    names.map(short).collect()
}

#[test]
fn each_crate_uses_what_the_architecture_page_says() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let mut crates = BTreeMap::new();
    for folder in fs::read_dir(root.join("crates")).unwrap().map(Result::unwrap) {
        let manifest = fs::read_to_string(folder.path().join("Cargo.toml")).unwrap();
        crates.insert(short(folder.file_name().to_str().unwrap()), uses(&manifest));
    }

    let page = fs::read_to_string(root.join("docs/architecture.md")).unwrap();
    let mut above = BTreeSet::new();
    for row in page.lines().filter(|line| line.starts_with("| `moorage")) {
        let cells: Vec<_> = row.split('|').map(str::trim).collect();
        for name in cells[1].split(", ").map(short) {
            let used = crates.remove(&name).unwrap_or_else(|| panic!("there is no crate {name}"));
            assert!(used.is_subset(&above), "{name} uses a crate that is below it");
            if cells[3] != "any above" {
                assert_eq!(used, cells[3].split_terminator(", ").map(short).collect(), "{name}");
            }
            above.insert(name);
        }
    }
    assert!(crates.is_empty(), "the page leaves out {:?}", crates.keys());
}
