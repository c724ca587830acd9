//! How much of the provider's two GKE resources moorage maps.

use std::{fs, process::Command};

use crate::provider::{self, CLUSTER, POOL};

/// What `moorage validate` says of a resource that writes the attribute at `path`.
fn complaint(type_name: &str, path: &str) -> String {
    let mut names = path.rsplit('.');
    let attribute = format!("{} = \"x\"", names.next().unwrap());
    let body = names.fold(attribute, |inner, block| format!("{block} {{\n{inner}\n}}"));
    let folder = tempfile::tempdir().unwrap();
    let text = format!("resource {type_name:?} \"this\" {{\n{body}\n}}\n");
    fs::write(folder.path().join("main.tf"), text).unwrap();
    let mut moorage = Command::new(env!("CARGO_BIN_EXE_moorage"));
    let output = moorage.arg("validate").current_dir(&folder).env_clear().output().unwrap();
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn nearly_every_attribute_is_mapped_and_the_rest_are_refused_by_name() {
    for (type_name, count) in [(CLUSTER, 532), (POOL, 178)] {
        let mut paths: Vec<_> =
            provider::attributes(provider::block(type_name)).into_keys().collect();
        assert_eq!(paths.len(), count);
        paths.retain(|at| !provider::is_common(at) && provider::rows(type_name, at).is_empty());
        println!("{type_name}: {} of {count} are not mapped: {paths:?}", paths.len());
        assert!(paths.len() * 100 <= count * 5, "{type_name} lacks {paths:#?}");

        // The made-up name keeps this half of the test alive while nothing is missing.
        for path in paths.iter().map(String::as_str).chain(["node_config.no_such_field"]) {
            let said = complaint(type_name, path);
            assert!(path.split('.').any(|name| said.contains(&format!("`{name}`"))), "{said}");
        }
    }
}
