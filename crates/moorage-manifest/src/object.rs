//! Tells what each document is, and whose.

use std::collections::HashMap;

use crate::{
    File, Kind, Written,
    field::{Field, choose},
    report::{Report, quoted},
    syntax,
    yaml::{self, Content, Node, Parsed},
};

const API_VERSION: &str = "kops.k8s.io/v1alpha2";
/// The same version, from before the group had a domain.
const OLD_API_VERSION: &str = "kops/v1alpha2";
pub(crate) const CLUSTER_LABEL: &str = "kops.k8s.io/cluster";

pub(crate) struct Object<'a> {
    pub kind: Kind,
    pub name: Written<String>,
    pub cluster: Option<Written<String>>,
    pub root: Node,
    pub source: &'a str,
}

pub(crate) struct Found<'a> {
    pub objects: Vec<Object<'a>>,
    /// False if a document was in error and left out: it may be the one that others refer to.
    pub is_all: bool,
}

/// `None` if some file is not YAML.
pub(crate) fn objects<'a>(files: &'a [File], report: &Report) -> Option<Found<'a>> {
    let parsed: Vec<_> = files.iter().map(|file| yaml::parse(file, report)).collect();
    let parsed: Vec<_> = parsed.into_iter().collect::<Option<_>>()?;
    let errors = report.error_count();
    let mut objects: Vec<_> =
        parsed.into_iter().flatten().filter_map(|parsed| object(parsed, report)).collect();
    let is_all = report.error_count() == errors;

    let mut places = HashMap::new();
    objects.retain(|Object { kind, name, cluster, .. }| {
        let cluster = cluster.as_ref().map(|cluster| cluster.value.clone());
        let earlier = places.insert((*kind, name.value.clone(), cluster), name.place.clone());
        if let Some(earlier) = &earlier {
            let message = format!("the {kind} `{name}` is declared twice: also at {earlier}");
            report.error(&name.place, message, "remove one, or rename it");
        }
        earlier.is_none()
    });
    Some(Found { objects, is_all })
}

fn object<'a>(Parsed { root, source }: Parsed<'a>, report: &Report) -> Option<Object<'a>> {
    let top = Field::top(&root, report);
    if !matches!(root.content, Content::Map(_)) {
        let hint = "a manifest is a block with `apiVersion`, `kind`, `metadata` and `spec`";
        report.error(&root.place, "this document is not a manifest", hint);
        return None;
    }
    let kind = kind(&top, report)?;
    let name = top.get("metadata.name");
    let label = top.get("metadata.labels").key(CLUSTER_LABEL);
    let (name, cluster) = match kind {
        Kind::Cluster => {
            let name = name.required("write the cluster's DNS name").parse(syntax::cluster_name)?;
            (name.clone(), Some(name))
        }
        Kind::InstanceGroup => {
            let name = name.required("name the group").parse(syntax::dns_name);
            (name?, label.parse(syntax::cluster_name))
        }
        Kind::SshCredential => (
            name.or(name.parse(syntax::dns_name), "admin".into()),
            label.parse(syntax::cluster_name),
        ),
        Kind::Additional => (full_name(&top)?, label.parse(syntax::cluster_name)),
    };
    Some(Object { kind, name, cluster, root, source })
}

fn kind(top: &Field<'_>, report: &Report) -> Option<Kind> {
    let hint = format!("write `apiVersion: {API_VERSION}`");
    let version = top.get("apiVersion").required(&hint).text();
    let kind = top.get("kind");
    let word = kind.required("write `Cluster`, `InstanceGroup` or `SSHCredential`").text();
    let (version, word) = version.zip(word)?;
    let group = version.split('/').next().unwrap_or_default();
    if [API_VERSION, OLD_API_VERSION].contains(&version.as_str()) {
        let kinds = [Kind::Cluster, Kind::InstanceGroup, Kind::SshCredential];
        kind.parse(|text| choose(text, &kinds.map(|kind| (kind.as_str(), kind)))).map(|it| it.value)
    } else if group.starts_with("kops") || *word == Kind::InstanceGroup.as_str() {
        report.error(&version.place, format!("{} cannot be read", quoted(&version)), hint);
        None
    } else if group.ends_with(".config.k8s.io") {
        let message = format!(
            "this {} is left out: a component is configured by its block of the Cluster",
            quoted(&word)
        );
        report.warn(&word.place, message, None);
        None
    } else {
        Some(Kind::Additional)
    }
}

/// What tells an additional object from every other: `deployment.apps.shop.web`.
fn full_name(top: &Field<'_>) -> Option<Written<String>> {
    let part = |text: &str| {
        let hint = "use letters, digits, dashes, dots, colons and underscores";
        syntax::accept(text, text.len() <= 253 && syntax::is_word(text, "-.:_"), hint)
    };
    let name = top.get("metadata.name").required("name the object").parse(part)?;
    let kind = top.get("kind").parse(part)?.to_lowercase();
    let group = top.get("apiVersion").parse(|text| match text.split_once('/') {
        Some((group, _)) => syntax::dns_name(group).map(Some),
        None => Ok(None),
    })?;
    let namespace = top.get("metadata.namespace").parse(syntax::dns_name).map(|it| it.value);
    let parts = [Some(kind), group.value, namespace, Some(name.to_string())];
    Some(name.with(parts.into_iter().flatten().collect::<Vec<_>>().join(".")))
}
