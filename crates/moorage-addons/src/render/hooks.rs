//! Helm's hooks, for a cluster that has no Helm releases.
//!
//! What an install or upgrade would run becomes an object like any other, and stays. What a test,
//! a rollback or an uninstall would run is left out: moorage removes all that it made by itself.

use moorage_core::Json;
use sha2::{Digest, Sha256};

const HOOK: &str = "helm.sh/hook";
/// A Job's name is also a label of its pods.
const LONGEST_NAME: usize = 63;

pub(super) fn settle(mut objects: Vec<Json>) -> Vec<Json> {
    objects.retain(|object| {
        let events = object["metadata"]["annotations"][HOOK].as_str();
        let is_for_setting_up =
            |event: &str| event.contains("install") || event.contains("upgrade");
        events.is_none_or(|events| events.split(',').any(is_for_setting_up))
    });
    objects.iter_mut().filter(|object| object["kind"] == "Job").for_each(make_lasting);
    objects
}

/// Whether `object` is a hook that Helm would start only once the rest is in place.
pub fn runs_afterwards(object: &Json) -> bool {
    let events = object["metadata"]["annotations"][HOOK].as_str();
    events.is_some_and(|it| !it.contains("pre-install") && !it.contains("pre-upgrade"))
}

/// A Job cannot change, so it is named after its contents, and runs again when they do. One that
/// removed itself when done would be made again by every apply.
fn make_lasting(job: &mut Json) {
    if let Some(spec) = job.get_mut("spec").and_then(Json::as_object_mut) {
        spec.remove("ttlSecondsAfterFinished");
    }
    let suffix = hex::encode(&Sha256::digest(job["spec"].to_string())[..4]);
    let metadata = &job["metadata"];
    let Some(name) = metadata["name"].as_str().or(metadata["generateName"].as_str()) else {
        return;
    };
    let start = &name[..name.floor_char_boundary(LONGEST_NAME - suffix.len() - 1)];
    job["metadata"]["name"] = format!("{}-{suffix}", start.trim_end_matches(['-', '.'])).into();
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn job(events: &str, image: &str) -> Json {
        let metadata = json!({"name": "migrate", "annotations": {HOOK: events}});
        json!({"kind": "Job", "metadata": metadata, "spec": {"ttlSecondsAfterFinished": 0, "image": image}})
    }

    #[test]
    fn a_job_for_installing_stays_under_a_name_of_its_contents_and_other_hooks_go() {
        let events = ["test", "pre-delete", "post-install,post-upgrade"];
        let [kept] = &settle(events.map(|events| job(events, "v1")).into())[..] else { panic!() };
        assert_eq!(kept["spec"], json!({"image": "v1"}));
        let name = |image| settle(vec![job("pre-upgrade", image)])[0]["metadata"]["name"].take();
        assert_eq!(kept["metadata"]["name"], name("v1"));
        assert_ne!(name("v1"), name("v2"));
    }

    #[test]
    fn a_hook_that_also_runs_beforehand_does_not_wait_for_the_rest() {
        assert!(runs_afterwards(&job("post-install, post-upgrade, pre-delete", "v1")));
        assert!(!runs_afterwards(&job("post-install,pre-upgrade", "v1")));
        assert!(!runs_afterwards(&json!({"kind": "Job"})));
    }
}
