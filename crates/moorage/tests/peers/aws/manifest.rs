//! The manifests for AWS in the shared folder, read with no help from moorage.

use std::fs;
use std::path::{Path, PathBuf};

use moorage_testbed::shared;
use serde_json::Value;

pub struct Manifest {
    /// The file's stem in the corpus, or the folder of a case.
    pub label: String,
    pub text: String,
    pub documents: Vec<Value>,
}

impl Manifest {
    pub fn corpus() -> Vec<Self> {
        let files = manifests_in(&shared().unwrap().join("corpus/kops"));
        files.iter().map(|file| Self::read(file, file)).filter(Self::is_for_aws).collect()
    }

    pub fn cases() -> Vec<Self> {
        let cases = entries(&shared().unwrap().join("cases")).into_iter().filter(|it| it.is_dir());
        let in_case =
            |case: PathBuf| manifests_in(&case).into_iter().map(move |it| Self::read(&it, &case));
        cases.flat_map(in_case).filter(Self::is_for_aws).collect()
    }

    fn read(file: &Path, named_after: &Path) -> Self {
        let label = named_after.file_stem().unwrap().to_string_lossy().into_owned();
        Self::parse(label, fs::read_to_string(file).unwrap())
    }

    pub fn replacing(&self, from: &str, to: &str) -> Self {
        Self::parse(self.label.clone(), self.text.replace(from, to))
    }

    fn parse(label: String, text: String) -> Self {
        Self { label, documents: serde_saphyr::from_multiple(&text).unwrap(), text }
    }

    fn is_for_aws(&self) -> bool {
        self.documents.iter().any(|document| document["spec"]["cloudProvider"] == "aws")
    }

    pub fn name(&self) -> &str {
        self.cluster()["metadata"]["name"].as_str().unwrap()
    }

    pub fn spec(&self) -> &Value {
        &self.cluster()["spec"]
    }

    fn cluster(&self) -> &Value {
        self.documents.iter().find(|document| document["kind"] == "Cluster").unwrap()
    }

    pub fn groups(&self) -> impl Iterator<Item = &Value> {
        self.documents.iter().filter(|it| it["kind"] == "InstanceGroup").map(|it| &it["spec"])
    }

    /// Whether some volumes outlive their machines, so that a destroy keeps them as data.
    pub fn has_lasting_volumes(&self) -> bool {
        let mut volumes = self.groups().filter_map(|group| group["volumes"].as_array()).flatten();
        volumes.any(|volume| volume["deleteOnTermination"] == false)
    }

    pub fn has_ipv6(&self) -> bool {
        self.subnets().iter().any(|subnet| subnet["ipv6CIDR"].is_string())
    }

    pub fn subnets(&self) -> &[Value] {
        self.spec()["subnets"].as_array().unwrap()
    }

    pub fn region(&self) -> &str {
        let zone = self.subnets()[0]["zone"].as_str().unwrap();
        zone.trim_end_matches(char::is_alphabetic)
    }

    /// Every text in any document's `spec`, with the key that it or its list is under.
    pub fn texts(&self) -> Vec<(&str, &str)> {
        self.documents.iter().flat_map(|document| texts("spec", &document["spec"])).collect()
    }
}

fn texts<'a>(key: &'a str, value: &'a Value) -> Vec<(&'a str, &'a str)> {
    match value {
        Value::String(text) => vec![(key, text)],
        Value::Array(items) => items.iter().flat_map(|item| texts(key, item)).collect(),
        Value::Object(members) => members.iter().flat_map(|(key, it)| texts(key, it)).collect(),
        _ => Vec::new(),
    }
}

fn manifests_in(folder: &Path) -> Vec<PathBuf> {
    let mut files = entries(folder);
    files.retain(|file| file.extension().is_some_and(|extension| extension == "yaml"));
    files
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
    paths.sort();
    paths
}
