//! The bucket that machines boot from, and what each role may do in it.

use moorage_core::Problem;
use moorage_manifest::Role;
use serde_json::json;

use super::{policy::Policy, site::Site};
use crate::{
    boot::{Lack, Origin, Shelf, not_nodes},
    graph::{Block, Graph},
};

pub(super) struct Store {
    pub shelf: Shelf,
    region: String,
}

impl Store {
    pub fn find(graph: &mut Graph, site: &Site) -> Result<Self, Lack> {
        let shelf = Shelf::find(graph, site.manifests)?;
        let about = format!("the state's bucket {}", shelf.bucket);
        let question = Block::new("aws.s3.bucket", about, &site.cluster.place)
            .set("bucket", &shelf.bucket)
            .set("only_region", true);
        let bucket = graph.ask(question).ok_or(Lack::Pending)?;
        let bucket = bucket.map_err(|problem| Lack::Because(not_nodes(problem.message)))?;
        let store = Self { region: bucket.text("region").unwrap_or(site.region).to_owned(), shelf };
        store.warn_of_given_profiles(graph, site);
        Ok(store)
    }

    pub fn origin(&self, site: &Site) -> Origin {
        let stack = if site.cluster.is_ipv6_only() { "s3.dualstack" } else { "s3" };
        let host = site.domain(&format!("{stack}.{}", self.region));
        Origin::S3 { host, region: self.region.clone() }
    }

    pub fn policy(&self, site: &Site, role: Role) -> Policy {
        let bucket = format!("arn:{}:s3:::{}", site.partition, self.shelf.bucket);
        let objects = |folders: Vec<String>| -> Vec<_> {
            folders.iter().map(|folder| format!("{bucket}/{}*", literally(folder))).collect()
        };
        let [read, written] = [self.shelf.readable(role), self.shelf.writable(role)].map(objects);
        // For a bucket that is encrypted with a key of the user's. It opens no further object.
        let through_s3 = json!({"StringEquals": {"kms:ViaService": format!("s3.{}.amazonaws.com", self.region)}});
        let mut policy = Policy::default();
        if !read.is_empty() {
            policy = policy.on(read, &["s3: GetObject"]);
            policy = policy.on_if("*", &["kms: Decrypt"], through_s3.clone());
        }
        if !written.is_empty() {
            policy = policy.on(written, &["s3: DeleteObject GetObject PutObject"]);
            policy = policy.on_if("*", &["kms: GenerateDataKey"], through_s3);
            // With a condition on the prefix, S3 would answer 403 for a missing object too.
            policy = policy.on(bucket, &["s3: ListBucket"]);
        }
        policy
    }

    /// Moorage grants nothing to a role that it did not make.
    fn warn_of_given_profiles(&self, graph: &mut Graph, site: &Site) {
        let given = || {
            let groups = site.manifests.groups.iter();
            groups.filter_map(|group| Some((*group.role, group.aws.instance_profile.as_ref()?)))
        };
        for (role, arn) in given() {
            let is_of_servers = given().any(|(r, other)| r.runs_api_server() && **other == **arn);
            let problem = match self.shelf.needs_of(role) {
                _ if is_of_servers && !role.runs_api_server() => Problem::new(
                    "these machines can read the cluster's keys: the control plane has this profile too",
                )
                .hint("give the control plane a profile of its own"),
                Some(needs) => Problem::new("this profile is granted nothing in the state store")
                    .hint(format!("its machines become nodes only if it may {needs}")),
                None => continue,
            };
            graph.warn(problem.at(&arn.place));
        }
    }
}

/// `text` as a policy must spell it, for no character to be a wildcard or to start a variable.
fn literally(text: &str) -> String {
    let spell = |letter| match letter {
        '*' | '?' | '$' => format!("${{{letter}}}"),
        _ => letter.to_string(),
    };
    text.chars().map(spell).collect()
}
