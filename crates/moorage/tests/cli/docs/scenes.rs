//! What a reader has in the folder and in the cloud when a guide's step begins.

use std::fs;

use serde_json::json;

use crate::{
    adopt::lab::made_by_terraform,
    from_kops::{
        aws_layout::{Layout, manifests},
        store::Kept,
    },
    harness::Site,
    teardown::lab::{self, NETWORK, REGION, SUBNETWORK, link},
};

pub struct Scene {
    pub site: Site,
    /// What the reader would copy from the last output, where a command has `ID`.
    id: Option<String>,
}

impl Scene {
    /// Where each page starts: the examples, and an empty cloud.
    pub fn checkout() -> Self {
        let site = Site::empty();
        site.add_copy_of("../../examples", "examples");
        Self { site, id: None }
    }

    pub fn change_to(&mut self, name: &str) -> Result<(), String> {
        let billing = format!("{REGION}/forwardingRules/billing");
        match name {
            "the GKE example is applied" => {
                *self = Self::checkout();
                self.site.run("apply examples/gke --sandbox --yes").succeeds();
            }
            "a folder of Terraform files" => self.site = Site::example("gke"),
            "Terraform has made a cluster" => self.site = made_by_terraform(),
            "kOps has made a cluster" => {
                self.site = Site::empty();
                Layout::plant(&Kept::store(&self.site, &manifests("web.example.com", 1, "")));
            }
            "others use the cluster's network" => {
                self.site = lab::applied();
                lab::plant_likely_rule(&self.site);
                let rule = json!({"network": link(NETWORK), "subnetwork": link(SUBNETWORK)});
                self.site.cloud.put(&billing, rule);
            }
            "the forwarding rule's owner has moved it" => self.site.cloud.remove(&billing),
            "another tool has deleted a cluster" => {
                self.site = lab::applied();
                lab::delete_cluster_by_hand(&self.site);
                fs::remove_dir_all(self.site.path(".moorage")).unwrap();
                self.id = Some(lab::find(&self.site, "/forwardingRules/"));
            }
            _ => return Err(format!("{} has no scene `{name}`", file!())),
        }
        Ok(())
    }

    pub fn fill<'a>(&'a self, word: &'a str) -> &'a str {
        self.id.as_deref().filter(|_| word == "ID").unwrap_or(word)
    }
}
