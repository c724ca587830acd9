//! The workspace's packages and their dependencies, as `cargo metadata` tells them.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::programs;

#[derive(Deserialize)]
pub struct Packages {
    packages: Vec<Package>,
    resolve: Graph,
    pub target_directory: PathBuf,
}

#[derive(Default, Deserialize)]
pub struct Package {
    pub id: String,
    pub name: String,
    pub version: String,
    pub authors: Vec<String>,
    pub license: Option<String>,
    pub manifest_path: PathBuf,
    /// `None` for one of the workspace.
    pub source: Option<String>,
}

#[derive(Deserialize)]
struct Graph {
    nodes: Vec<Node>,
}

#[derive(Deserialize)]
struct Node {
    id: String,
    deps: Vec<Edge>,
}

#[derive(Deserialize)]
struct Edge {
    pkg: String,
    dep_kinds: Vec<EdgeKind>,
}

#[derive(Deserialize)]
struct EdgeKind {
    /// `dev`, `build`, or `None` for a dependency of the code itself.
    kind: Option<String>,
}

impl Packages {
    /// Those that any of `targets` uses.
    pub fn read(targets: &[&str]) -> Result<Self> {
        let mut cargo = programs::cargo();
        cargo.args(["metadata", "--locked", "--format-version=1"]);
        cargo.args(targets.iter().map(|target| format!("--filter-platform={target}")));
        serde_json::from_str(&programs::output(&mut cargo)?).context("cannot read cargo's metadata")
    }

    pub fn all(&self) -> &[Package] {
        &self.packages
    }

    /// Other people's packages that go into the workspace's package `name`, by name and version.
    pub fn linked_into(&self, name: &str) -> Result<Vec<&Package>> {
        let root = self.packages.iter().find(|it| it.name == name && it.source.is_none());
        let mut waiting = vec![&root.with_context(|| format!("there is no package {name}"))?.id];
        let mut reached = BTreeSet::new();
        while let Some(id) = waiting.pop() {
            if reached.insert(id) {
                let nodes = self.resolve.nodes.iter().filter(|node| node.id == *id);
                let edges = nodes.flat_map(|node| &node.deps);
                let is_linked = |edge: &&Edge| edge.dep_kinds.iter().any(|it| it.kind.is_none());
                waiting.extend(edges.filter(is_linked).map(|edge| &edge.pkg));
            }
        }
        let is_wanted = |it: &&Package| it.source.is_some() && reached.contains(&it.id);
        let mut linked: Vec<_> = self.packages.iter().filter(is_wanted).collect();
        linked.sort_by_key(|it| (&it.name, &it.version));
        Ok(linked)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_only_tests_and_build_scripts_use_is_not_linked() {
        let package = |name: &str, source: Option<&str>| {
            json!({
                "id": name, "name": name, "version": "1.0.0", "authors": [], "manifest_path": "",
                "source": source,
            })
        };
        let edge = |to: &str, kind: Option<&str>| json!({"pkg": to, "dep_kinds": [{"kind": kind}]});
        let theirs = ["zip", "deep", "tester", "builder"].map(|it| package(it, Some("registry")));
        let ours = ["app", "part"].map(|name| package(name, None));
        let nodes = json!([
            {"id": "app", "deps": [edge("part", None), edge("tester", Some("dev"))]},
            {"id": "part", "deps": [edge("zip", None), edge("builder", Some("build"))]},
            {"id": "zip", "deps": [edge("deep", None)]},
        ]);
        let all = [&theirs[..], &ours[..]].concat();
        let metadata =
            json!({"packages": all, "resolve": {"nodes": nodes}, "target_directory": ""});
        let packages: Packages = serde_json::from_value(metadata).unwrap();
        let linked = packages.linked_into("app").unwrap();
        assert_eq!(linked.iter().map(|it| &it.name).collect::<Vec<_>>(), ["deep", "zip"]);
    }
}
