//! Reads the output of `terraform show -json PLAN`, which OpenTofu prints too.
//!
//! A plan holds secrets in the clear, so no error here quotes a value.

use moorage_core::{Json, Model, Problem};
use moorage_terraform::{decode_text, model_of};
use serde::Deserialize;

const HOW: &str =
    "give what `terraform show -json` prints for a plan that `terraform plan -out` saved";

#[derive(Deserialize)]
pub struct Plan {
    #[serde(default, rename = "resource_changes")]
    pub(crate) changes: Vec<Resource>,
    /// What Terraform's refresh found to have changed since its last run.
    #[serde(default, rename = "resource_drift")]
    pub(crate) drift: Vec<Resource>,
    #[serde(default)]
    pub(crate) configuration: Json,
    #[serde(default)]
    pub(crate) variables: Json,
}

#[derive(Deserialize)]
pub(crate) struct Resource {
    pub address: String,
    #[serde(default)]
    pub module_address: String,
    mode: String,
    #[serde(rename = "type")]
    pub type_name: String,
    pub name: String,
    #[serde(default)]
    provider_name: String,
    /// Why it is replaced, if no attribute is the cause.
    #[serde(default)]
    pub action_reason: String,
    pub change: Change,
}

#[derive(Deserialize)]
pub(crate) struct Change {
    actions: Vec<Action>,
    #[serde(default)]
    pub before: Json,
    #[serde(default)]
    pub after: Json,
    /// This and the next two have the shape of the values, with `true` where they apply.
    #[serde(default)]
    pub after_unknown: Json,
    #[serde(default)]
    pub before_sensitive: Json,
    #[serde(default)]
    pub after_sensitive: Json,
    /// Each is a list of names and indexes.
    #[serde(default)]
    pub replace_paths: Vec<Vec<Json>>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Action {
    Create,
    Update,
    Delete,
    #[serde(other)]
    Other,
}

impl Plan {
    /// `file` names it in messages.
    pub fn parse(file: &str, bytes: &[u8]) -> Result<Self, Problem> {
        let refusal = |what: &str| Problem::new(format!("{file} {what}")).hint(HOW);
        if bytes.starts_with(b"PK\x03\x04") {
            return Err(refusal("is a plan in Terraform's own format"));
        }
        let text = decode_text(bytes).ok_or_else(|| refusal("is not text"))?;
        let at =
            |error: &serde_json::Error| format!("line {}, column {}", error.line(), error.column());
        let document: Json = serde_json::from_str(&text).map_err(|error| match text.trim() {
            "" => refusal("is empty"),
            _ if error.is_eof() => refusal(&format!("is cut short, at {}", at(&error))),
            _ => refusal(&format!("is not one JSON document, at {}", at(&error))),
        })?;
        let is_a_plan =
            ["planned_values", "resource_changes"].map(|key| document.get(key).is_some());
        match document["format_version"].as_str().map(|version| version.split('.').next()) {
            Some(Some("0" | "1")) if is_a_plan.contains(&true) => {}
            Some(Some("0" | "1")) => return Err(refusal("is a state, and not a plan")),
            Some(_) => {
                let problem = Problem::new(format!("{file} has a format that is newer than 1"));
                return Err(problem.hint("upgrade moorage"));
            }
            None => return Err(refusal("is not a plan of Terraform's")),
        }
        // It may list only some of the changes, and a gate must not pass on that.
        if document["errored"] == true {
            let problem = Problem::new(format!("{file} is a plan that Terraform could not finish"));
            return Err(problem.hint("mend what `terraform plan` reported"));
        }
        serde_json::from_str(&text)
            .map_err(|error| refusal(&format!("has a field of the wrong form, at {}", at(&error))))
    }

    /// Those that exist, and that are Google's and of a kind that moorage knows.
    pub(crate) fn known(&self) -> impl Iterator<Item = (&Resource, &'static dyn Model)> {
        let existing = self.managed().filter(|resource| resource.change.before.is_object());
        let google = existing.filter(|resource| resource.type_name.starts_with("google_"));
        google.filter_map(|resource| Some((resource, model_of(&resource.type_name)?)))
    }

    pub(crate) fn managed(&self) -> impl Iterator<Item = &Resource> {
        self.changes.iter().filter(|resource| resource.mode == "managed")
    }
}

impl Resource {
    pub fn does(&self, action: Action) -> bool {
        self.change.actions.contains(&action)
    }

    pub fn is_beta(&self) -> bool {
        self.provider_name.ends_with("google-beta")
    }
}
