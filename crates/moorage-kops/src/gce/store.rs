//! The bucket that machines boot from, and what each account may do in it.

use moorage_core::Problem;
use moorage_manifest::Role;

use super::{Site, accounts::Accounts};
use crate::{
    boot::{Lack, Shelf, not_nodes},
    graph::{Block, Graph, Handle, keyed},
};

const READ: &str = "roles/storage.objectViewer";
const WRITE: &str = "roles/storage.objectUser";
/// The names of objects, and not their content. Listing cannot be limited to a prefix.
const LIST: &str = "roles/storage.legacyBucketReader";

pub(super) fn find(graph: &mut Graph, site: &Site) -> Result<Shelf, Lack> {
    let shelf = Shelf::find(graph, site.manifests)?;
    let bucket = &shelf.bucket;
    if let Some(given) = &site.cluster.cloud_config.gce_service_account {
        let message = "workers can read the cluster's keys if the control plane can: \
                       all machines run as this account";
        let needs = shelf.needs_of(Role::ControlPlane).unwrap_or_default();
        let hint = format!(
            "remove gceServiceAccount. Moorage grants it nothing, and machines become nodes only \
             if it may {needs}"
        );
        graph.warn(Problem::new(message).hint(hint).at(&given.place));
        return Ok(shelf);
    }
    let question = Block::new(
        "gcp.storage.bucket",
        format!("the state's bucket {bucket}"),
        &site.cluster.place,
    );
    match graph.ask(question.set("name", bucket)).ok_or(Lack::Pending)? {
        Ok(found) if found.bool("is_uniform") == Some(true) => Ok(shelf),
        Ok(_) => Err(Lack::Because(
            not_nodes(format_args!(
                "the bucket {bucket} lacks uniform access, so workers that could read their own \
                 settings could read the cluster's keys too"
            ))
            .hint(format!(
                "gcloud storage buckets update gs://{bucket} --uniform-bucket-level-access"
            )),
        )),
        Err(problem) => Err(Lack::Because(
            not_nodes(problem.message)
                .hint("moorage needs storage.buckets.get, getIamPolicy and setIamPolicy on it"),
        )),
    }
}

/// Entries in the bucket's policy, each for the accounts that moorage made.
pub(super) fn grant(
    graph: &mut Graph,
    site: &Site,
    shelf: &Shelf,
    accounts: &Accounts,
) -> Vec<Handle> {
    let mut grants = Vec::new();
    for (role, account) in &accounts.own {
        let entry = |what: &str, granted: &str| {
            let address =
                format!("{}.{}", account.address, keyed("grant", format!("{what} the store")));
            Block::new("gcp.storage.bucket_iam_member", address, &site.cluster.place)
                .set("bucket", &shelf.bucket)
                .set("role", granted)
                .set("member", account.get("member"))
        };
        let limited = |what: &str, granted, folders: Vec<String>| {
            (!folders.is_empty()).then(|| {
                entry(what, granted)
                    .set("condition.title", format!("moorage {} {what}", shelf.uid))
                    .set("condition.expression", within(&shelf.bucket, &folders))
            })
        };
        let write = limited("write", WRITE, shelf.writable(*role));
        let list = write.is_some().then(|| entry("list", LIST));
        let entries = [limited("read", READ, shelf.readable(*role)), write, list];
        grants.extend(entries.into_iter().flatten().map(|entry| graph.resource(entry)));
    }
    grants
}

fn within(bucket: &str, folders: &[String]) -> String {
    let test = |folder| {
        // A JSON string is one of CEL's too.
        let start =
            serde_json::Value::from(format!("projects/_/buckets/{bucket}/objects/{folder}"));
        format!("resource.name.startsWith({start})")
    };
    folders.iter().map(test).collect::<Vec<_>>().join(" || ")
}
