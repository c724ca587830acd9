//! `moorage get`.

use std::collections::BTreeSet;

use aws_lc_rs::digest::{SHA256, digest};
use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use moorage_core::{Json, Problem};
use moorage_manifest::{Document, InstanceGroup, Kind, Manifests, SshCredential};

use super::{cluster_name, named_cluster};
use crate::{
    Result,
    arguments::{
        Global,
        kops::{Format, Get, Listing},
    },
    manifests::{self, CLUSTER_LABEL, Clusters, Extent, Key, Set, Stored},
    render::{Console, table::table},
};

/// What kOps can list and moorage cannot. These are not taken for a cluster's name.
const UNLISTED: [&str; 5] = ["assets", "keypair", "keypairs", "secret", "secrets"];

pub async fn run(arguments: Get, global: &Global, console: &Console) -> Result<()> {
    let format = match arguments.output {
        Format::Table if global.json => Format::Json,
        format => format,
    };
    if let Some(word) = arguments.name.cluster.as_deref().filter(|word| UNLISTED.contains(word)) {
        let hint =
            "it lists all, clusters, instancegroups, instances, addons, backups and sshpublickeys";
        return Err(Problem::new(format!("`get {word}` is not supported")).hint(hint).into());
    }
    let (name, kind, wanted) = match arguments.what {
        Some(_) if arguments.name.cluster.is_some() => {
            return Err(Problem::new("say what to get first, and then the names").into());
        }
        Some(Listing::Clusters { clusters }) => {
            return list_clusters(clusters, format, global, console).await;
        }
        Some(Listing::Instances { name, route }) => {
            let cluster = name.cluster.as_deref();
            return super::machines::list::run(cluster, &route, format, global, console).await;
        }
        Some(Listing::Addons { addons }) => {
            return super::addons::list(&addons, format, global, console).await;
        }
        Some(Listing::Backups(name)) => {
            return super::etcd::list(name.cluster.as_deref(), format, global, console).await;
        }
        None => (arguments.name.cluster, None, Vec::new()),
        Some(Listing::All(name)) => (name.cluster, None, Vec::new()),
        Some(Listing::Instancegroups { groups }) => (None, Some(Kind::InstanceGroup), groups),
        Some(Listing::Sshpublickeys(name)) => (name.cluster, Some(Kind::SshCredential), Vec::new()),
    };
    let name = cluster_name(name.as_deref(), global)?;
    let stored = Clusters::open(global).await?.get(&name).await?;
    for group in &wanted {
        stored.document(&Key::new(Kind::InstanceGroup, group))?;
    }
    let is_wanted = |name: &String| wanted.is_empty() || wanted.contains(name);
    let documents = stored.documents.values();
    let documents: Vec<_> = documents
        .filter(|it| kind.is_none_or(|kind| it.kind == kind) && is_wanted(&it.name))
        .collect();
    if let (Some(kind), []) = (kind, &documents[..]) {
        return Err(Problem::new(format!("{name} has no {kind}")).into());
    }
    if format != Format::Table {
        let is_single = kind == Some(Kind::InstanceGroup) && documents.len() == 1;
        return print(&name, documents, format, is_single, global, console);
    }

    let manifests = read(&stored, console)?;
    let groups = group_table(manifests.groups.iter().filter(|group| is_wanted(&group.name)));
    let keys = key_table(&manifests.ssh_keys);
    console.say(&match kind {
        Some(Kind::InstanceGroup) => groups,
        Some(_) => keys,
        None => {
            let keys = (!manifests.ssh_keys.is_empty()).then(|| format!("\nSSH Keys\n{keys}"));
            let cluster = cluster_table(&[manifests]);
            format!("Cluster\n{cluster}\nInstance Groups\n{groups}{}", keys.unwrap_or_default())
        }
    });
    Ok(())
}

async fn list_clusters(
    mut names: Vec<String>,
    format: Format,
    global: &Global,
    console: &Console,
) -> Result<()> {
    if names.len() > 1 && global.cluster_name.is_some() {
        return Err(Problem::new("give either --name or a list of clusters").into());
    }
    if names.len() <= 1 {
        names = Vec::from_iter(named_cluster(names.first().map(String::as_str), global)?);
    }
    let clusters = Clusters::open(global).await?;
    let mut found = if names.is_empty() { clusters.all().await? } else { Vec::new() };
    for name in &names {
        found.push(clusters.get(name).await?);
    }
    if found.is_empty() {
        return Err(Problem::new(format!("no clusters found in {}", clusters.venue.store))
            .hint(
                "--state or KOPS_STATE_STORE chooses the store; kOps's own clusters are not listed",
            )
            .into());
    }
    if format == Format::Table {
        let all: Result<Vec<_>> = found.iter().map(|stored| read(stored, console)).collect();
        console.say(&cluster_table(&all?));
        return Ok(());
    }
    let documents = found.iter().flat_map(|stored| stored.documents.values());
    let documents = documents.filter(|document| document.kind == Kind::Cluster);
    print("", documents, format, names.len() == 1, global, console)
}

fn read(stored: &Stored, console: &Console) -> Result<Manifests> {
    Ok(Set::read(stored.files(), Extent::Partial, console)?.manifests)
}

/// Prints objects so that `replace -f` takes them. In JSON, a single one is not put in a list.
pub fn print<'a>(
    cluster: &str,
    documents: impl IntoIterator<Item = &'a Document>,
    format: Format,
    is_single: bool,
    global: &Global,
    console: &Console,
) -> Result<()> {
    let labelled = |document: &'a Document| {
        let mut object = document.to_json();
        if document.cluster.is_none() {
            object["metadata"]["labels"][CLUSTER_LABEL] = cluster.into();
        }
        (document, object)
    };
    let objects = documents.into_iter().map(labelled);
    if format == Format::Json {
        let mut objects: Vec<_> = objects.map(|(_, object)| object).collect();
        let json = objects.pop_if(|_| is_single).unwrap_or(Json::Array(objects));
        console.say(&format!("{json:#}\n"));
        console.document(json);
    } else if global.json {
        return Err(Problem::new("give either --json or -o yaml").into());
    } else {
        let text = |(document, object)| manifests::rewrite(document, &object, console);
        console.say(&objects.map(text).collect::<Vec<_>>().join("---\n"));
    }
    Ok(())
}

fn cluster_table(all: &[Manifests]) -> String {
    let row = |Manifests { cluster, groups, .. }: &Manifests| {
        let of_subnets = cluster.subnets.iter().flat_map(|subnet| &subnet.zone);
        let zones = of_subnets.chain(groups.iter().flat_map(|group| &group.zones));
        [cluster.name.to_string(), cluster.cloud.to_string(), commas(zones)]
    };
    table(["NAME", "CLOUD", "ZONES"], all.iter().map(row))
}

fn group_table<'a>(groups: impl Iterator<Item = &'a InstanceGroup>) -> String {
    let row = |group: &InstanceGroup| {
        [
            group.name.to_string(),
            // As kOps prints it, though a manifest says `Master`.
            group.role.as_str().replace("Master", "ControlPlane"),
            group.machine_type.to_string(),
            group.min_size.to_string(),
            group.max_size.to_string(),
            commas(group.zones.iter()),
        ]
    };
    table(["NAME", "ROLE", "MACHINETYPE", "MIN", "MAX", "ZONES"], groups.map(row))
}

/// The fingerprint is the one that `ssh-keygen -l` prints.
fn key_table(keys: &[SshCredential]) -> String {
    let row = |key: &SshCredential| {
        let hash = BASE64_STANDARD_NO_PAD.encode(digest(&SHA256, &key.blob));
        [format!("SHA256:{hash}"), key.name.to_string()]
    };
    table(["ID", "NAME"], keys.iter().map(row))
}

fn commas(words: impl Iterator<Item = impl ToString>) -> String {
    Vec::from_iter(words.map(|word| word.to_string()).collect::<BTreeSet<_>>()).join(",")
}
