//! A cluster among things that are made to resemble its own. None of them may receive a write.

use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
    test_runner::{Config, RngAlgorithm, TestRng, TestRunner},
};
use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Request, Resource, Site};

const COMPANY_NET: &str = "projects/acme-prod/global/networks/company-net";

#[derive(Clone, Copy, Debug)]
enum Name {
    SamePrefix,
    SameSuffix,
    /// The same name in another zone or region, or in another project if it is global.
    Elsewhere,
}

#[derive(Clone, Copy, Debug)]
enum Content {
    /// With our labels, description and tags, and so with our stamp.
    Copied,
    /// The same with every list empty, so that whatever holds for all of its items holds.
    Emptied,
    Bare,
}

impl Name {
    fn like(self, id: &str) -> String {
        let (collection, name) = id.rsplit_once('/').unwrap();
        let (name, domain) = name.split_at(name.find('@').unwrap_or(name.len()));
        match self {
            Self::SamePrefix => format!("{collection}/{name}-2{domain}"),
            Self::SameSuffix => format!("{collection}/old-{name}{domain}"),
            Self::Elsewhere if id.contains("europe-west4") => id.replacen("west4", "west3", 1),
            Self::Elsewhere => id.replace("acme-prod", "acme-test"),
        }
    }
}

/// Somebody else's `id`, modelled on `original`. It refers to nothing in `ours`, and so is no blocker.
fn imitate(original: &Resource, id: String, content: Content, ours: &[Resource]) -> Resource {
    let mut body = if matches!(content, Content::Bare) { json!({}) } else { original.body.clone() };
    estrange(&mut body, content, ours);
    // The sandbox fills these in from the id.
    for field in ["email", "id", "name", "projectId", "region", "selfLink", "uniqueId", "zone"] {
        body.as_object_mut().unwrap().remove(field);
    }
    Resource { id, kind: original.kind.clone(), body }
}

fn estrange(value: &mut Value, content: Content, ours: &[Resource]) {
    match value {
        Value::String(text) if ours.iter().any(|it| text.ends_with(&it.id)) => text.push_str("-9"),
        Value::Array(items) if matches!(content, Content::Emptied) => items.clear(),
        Value::Array(items) => items.iter_mut().for_each(|item| estrange(item, content, ours)),
        Value::Object(fields) => fields.values_mut().for_each(|it| estrange(it, content, ours)),
        _ => {}
    }
}

fn plant(site: &Site, resources: &[Resource]) {
    let all = resources.iter().map(|it| json!({ "id": it.id, "body": it.body })).collect();
    site.cloud.call(Method::PUT, "_sandbox/resources", Some(all));
}

/// The resources that an apply has made, and those of them that it asked for itself.
fn apply(site: &Site, others: &[Resource]) -> (Vec<Resource>, Vec<Resource>) {
    let run = site.run("apply cluster.yaml --yes --cloud-only --json").succeeds();
    let mut made = site.cloud.resources();
    made.retain(|it| !others.contains(it) && it.kind != "gcp.iam.policy");
    let changes = run.json()["changes"].as_array().unwrap().clone();
    let asked = made.iter().filter(|it| changes.iter().any(|change| change["id"] == it.id));
    let asked = asked.cloned().collect();
    (made, asked)
}

fn surround(disguises: &[(Name, Content)], recreated: &[(Index, Content)]) {
    let site = Site::case("neighbours");
    site.cloud.put(COMPANY_NET, json!({ "autoCreateSubnetworks": false }));
    let mut others = site.cloud.resources();
    let (ours, asked_for) = apply(&site, &others);

    let disguised = ours.iter().zip(disguises.iter().cycle());
    others.extend(
        disguised.map(|(it, &(name, content))| imitate(it, name.like(&it.id), content, &ours)),
    );
    plant(&site, &others);

    // One update that makes, changes and removes things.
    site.edit_in("cluster.yaml", "e2-standard-4", "e2-standard-8");
    site.edit_in("cluster.yaml", r#"sshAccess: [0.0.0.0/0, "::/0"]"#, "sshAccess: [10.0.0.0/8]");
    let update = site.run("apply cluster.yaml --yes --cloud-only").succeeds();
    spares(&update.requests, &others);

    for (number, (index, content)) in recreated.iter().enumerate() {
        let original = index.get(&asked_for);
        if site.cloud.ids().contains(&original.id) && others.iter().all(|it| it.id != original.id) {
            let mut namesake = imitate(original, original.id.clone(), *content, &ours);
            let field = if original.id.contains('@') { "uniqueId" } else { "id" };
            namesake.body[field] = (number + 1).to_string().into();
            site.cloud.remove(&original.id);
            site.cloud.put(&namesake.id, namesake.body.clone());
            others.push(namesake);
        }
    }
    let destroy = site.run("destroy cluster.yaml --yes --cloud-only --delete-data").succeeds();
    spares(&destroy.requests, &others);
    others.sort_by(|a, b| a.id.cmp(&b.id));
    assert_eq!(site.cloud.ids(), others.iter().map(|it| it.id.clone()).collect::<Vec<_>>());
    assert_eq!(site.cloud.resources(), others);
}

#[track_caller]
fn spares(requests: &[Request], others: &[Resource]) {
    for request in requests.iter().filter(|request| request.mutating) {
        assert_eq!(
            others.iter().find(|it| format!("{}/", request.path).contains(&format!("/{}/", it.id))),
            None,
            "{}",
            request.summary()
        );
    }
}

#[test]
fn no_look_alike_receives_a_write() {
    let name = select(&[Name::SamePrefix, Name::SameSuffix, Name::Elsewhere]);
    let content = || select(&[Content::Copied, Content::Emptied, Content::Bare]);
    let surroundings = (vec((name, content()), 1..64), vec((any::<Index>(), content()), 0..8));
    // Each case runs the binary three times, so there are few, and they are not shrunk.
    let config =
        Config { cases: 5, max_shrink_iters: 0, failure_persistence: None, ..Config::default() };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let outcome = runner.run(&surroundings, |(disguises, recreated)| {
        surround(&disguises, &recreated);
        Ok(())
    });
    outcome.unwrap();
}
