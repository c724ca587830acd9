//! Writes manifests from flags, as kOps's `create` commands do.
//!
//! Only what depends on a flag is decided here. The rules and defaults are the manifest reader's,
//! which checks the result like any other manifest.

mod cluster;
mod existing;
mod flags;
mod groups;
mod subnets;

use std::path::Path;

pub use groups::group;
use moorage_core::{Json, Problem};
use moorage_manifest::{File, Kind};
use serde_json::json;

use self::{existing::Existing, flags::Draft};
use crate::{
    Result,
    arguments::{Global, new_cluster::NewCluster},
    manifests::{self, CLUSTER_LABEL, Extent, Set},
    render::Console,
};

pub async fn cluster(
    name: &str,
    flags: &NewCluster,
    global: &Global,
    console: &Console,
) -> Result<Set> {
    let draft = Draft::new(name, flags)?;
    let key = flags.access.ssh_public_key.as_deref().map(public_key).transpose()?;
    let existing = Existing::look_up(&draft, global).await?;
    let subnets = subnets::subnets(&draft, &existing)?;
    let control_plane = groups::control_plane(&draft);

    let mut cluster = object(
        Kind::Cluster,
        name,
        name,
        cluster::spec(&draft, &existing, &subnets, &control_plane)?,
    );
    manifests::change_fields(Kind::Cluster, &mut cluster, &flags.settings)?;
    if cluster["spec"]["networking"]["calico"]["bpfEnabled"] == true
        && cluster["spec"]["kubeProxy"]["enabled"].is_null()
    {
        // Calico then does kube-proxy's work.
        cluster["spec"]["kubeProxy"]["enabled"] = false.into();
    }
    let mut others = [control_plane, groups::others(&draft, &subnets)].concat();
    others.extend(key.map(|key| credential(name, "admin", &key)));
    let read = |cluster: &Json| {
        Set::read([cluster].into_iter().chain(&others).map(file).collect(), Extent::Whole, console)
    };
    subnets::pin_ranges(&read(&cluster)?.manifests.cluster, &mut cluster["spec"]);
    read(&cluster)
}

pub fn credential(cluster: &str, name: &str, public_key: &str) -> Json {
    object(Kind::SshCredential, cluster, name, json!({"publicKey": public_key}))
}

pub fn public_key(path: &Path) -> Result<String> {
    // A shell leaves the tilde in `--flag=~/key`.
    let in_home = path.strip_prefix("~").ok().zip(std::env::home_dir());
    let path = in_home.map_or(path.to_owned(), |(rest, home)| home.join(rest));
    let File { name, bytes } = manifests::read_file(&path)?;
    let text = moorage_terraform::decode_text(&bytes);
    let text = text.unwrap_or_else(|| String::from_utf8_lossy(&bytes).into_owned());
    let text = text.trim();
    // Said without the text, which an error in the manifest would quote.
    if text.contains("PRIVATE KEY") || text.lines().count() != 1 {
        return Err(Problem::new(format!("{name} is not one SSH public key"))
            .hint("give a file of one line, whose name usually ends in .pub")
            .into());
    }
    Ok(text.to_owned())
}

/// The object as a file, named as the store would name it.
pub fn file(object: &Json) -> File {
    let text = |value: &Json| value.as_str().unwrap_or_default().to_owned();
    let name =
        format!("{}/{}", text(&object["kind"]).to_lowercase(), text(&object["metadata"]["name"]));
    File::new(name, manifests::yaml(object))
}

fn object(kind: Kind, cluster: &str, name: &str, mut spec: Json) -> Json {
    drop_nulls(&mut spec);
    let mut metadata = json!({"name": name});
    if kind != Kind::Cluster {
        metadata["labels"] = json!({CLUSTER_LABEL: cluster});
    }
    json!({"apiVersion": "kops.k8s.io/v1alpha2", "kind": kind.as_str(), "metadata": metadata, "spec": spec})
}

/// A flag that was not given is drafted as null.
fn drop_nulls(value: &mut Json) {
    match value {
        Json::Object(entries) => {
            entries.retain(|_, value| !value.is_null());
            entries.values_mut().for_each(drop_nulls);
        }
        Json::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

fn unless_empty<T>(list: &[T]) -> Option<&[T]> {
    Some(list).filter(|list| !list.is_empty())
}
