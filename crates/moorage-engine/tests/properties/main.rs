//! The promises, as properties of the planner and executor over generated deployments.

mod anticipation;
mod cloud;
mod deployment;
mod evaluations;
mod files;
mod kinds;

use std::collections::BTreeSet;

use moorage_core::{Action, Address, Fields, Mode, Model, Mutability, ResourceId, json_at};
use proptest::{
    prelude::*,
    strategy::ValueTree,
    test_runner::{RngSeed, TestRunner},
};
use serde_json::json;

use crate::{
    cloud::Write,
    deployment::{Deployment, Go},
    files::{Block, Files, files},
    kinds::{Kind, SCHEMA},
};

fn id_of(block: &Block) -> ResourceId {
    block.kind.identify(&block.fields).unwrap()
}

fn declared_ids(files: &Files) -> BTreeSet<ResourceId> {
    files.0.iter().map(id_of).collect()
}

fn live_ids(deployment: &Deployment) -> BTreeSet<ResourceId> {
    deployment.cloud.contents().things.keys().cloned().collect()
}

fn deleted(writes: &[Write]) -> Vec<&ResourceId> {
    writes.iter().filter_map(|w| if let Write::Delete(id) = w { Some(id) } else { None }).collect()
}

#[test]
fn a_create_that_came_too_early_is_sent_again_under_a_new_token() {
    let some_files = files().prop_filter("with a block", |files| !files.0.is_empty());
    let files = some_files.new_tree(&mut TestRunner::deterministic()).unwrap().current();
    let deployment = Deployment::empty();
    deployment.cloud.contents().is_unready = true;
    deployment.apply(&files);
    assert_eq!(live_ids(&deployment), declared_ids(&files));
}

#[test]
fn a_network_is_replaced_between_a_cluster_that_is_being_deleted_and_its_successor() {
    let with_image = |image: &str| {
        let block = |kind: Kind, fields: Fields| {
            let address = Address::new(format!("{kind:?}"));
            Block { address, kind, fields: fields.with("name", "n") }
        };
        Files(vec![
            block(Kind::Network, Fields::new().with("image", image)),
            block(Kind::Cluster, Fields::new().with("parent", "Network/n")),
        ])
    };
    let (deployment, after) = (Deployment::of(&with_image("a")), with_image("b"));
    deployment.cloud.contents().dying = Some((id_of(&after.0[1]), 2));

    let writes = deployment.apply(&after);
    assert_eq!(deleted(&writes), [&id_of(&after.0[0])]);
    assert_eq!(live_ids(&deployment), declared_ids(&after));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn after_any_apply_the_plan_is_empty(edits in prop::collection::vec(files(), 1..4)) {
        let deployment = Deployment::empty();
        for files in &edits {
            deployment.apply(files);
            let changes = deployment.plan(files).changes;
            prop_assert!(changes.is_empty(), "{changes:#?}");
            prop_assert_eq!(live_ids(&deployment), declared_ids(files));
        }
        deployment.run(&edits[0], Mode::Destroy, Go::Asked).unwrap();
        prop_assert_eq!(live_ids(&deployment), BTreeSet::new());
    }

    #[test]
    fn what_the_server_adds_is_never_a_change(files in files(), key in "[m-z]{1,6}") {
        let deployment = Deployment::of(&files);
        for block in &files.0 {
            let mut contents = deployment.cloud.contents();
            let body = &mut contents.things.get_mut(&id_of(block)).unwrap().body;
            body["labels"][&key] = json!("later");
            body["metadata"][&key] = json!("later");
            body[format!("new-{key}")] = json!({"enabled": true});
            let filled = [("tracked", json!(true)), ("size", json!(7)), ("tags", json!(["t"])), ("image", json!("c"))];
            for (path, value) in filled.into_iter().filter(|(path, _)| !block.fields.contains_key(*path)) {
                body[path] = value;
            }
        }
        let plan = deployment.plan(&files);
        prop_assert!(plan.changes.is_empty() && plan.notes.is_empty(), "{plan:#?}");
    }

    #[test]
    fn a_create_carries_each_declared_value_zero_or_not_and_only_defaults_besides(files in files()) {
        let writes = Deployment::empty().apply(&files);
        prop_assert_eq!(writes.len(), files.0.len());
        for write in writes {
            let Write::Create(id, body) = write else { panic!("{write:?} in a first apply") };
            let block = files.0.iter().find(|block| id_of(block) == id).unwrap();
            for row in SCHEMA.rows() {
                let expected = block.fields.get(&row.path).or(row.default.as_ref());
                prop_assert_eq!(json_at(&body, &row.api).cloned(), expected.map(|value| value.to_json()));
            }
        }
    }

    #[test]
    fn an_update_sends_a_declared_zero_value_and_no_field_that_was_never_declared(files in files()) {
        let deployment = Deployment::of(&files);
        let rows = || SCHEMA.rows().iter().filter(|row| row.call().is_some() && row.path != "labels");
        let mut zeroed = files.clone();
        for Block { fields, .. } in &mut zeroed.0 {
            rows().for_each(|row| _ = fields.entry(row.path.clone()).and_modify(|value| *value = row.ty.zero()));
        }
        let writes = deployment.apply(&zeroed);
        for block in &files.0 {
            let sent = writes.iter().find_map(|write| match write {
                Write::Update(id, body) if *id == id_of(block) => Some(body),
                _ => None,
            });
            for row in rows() {
                let was_set = block.fields.get(&row.path).is_some_and(|value| *value != row.ty.zero());
                let sent = sent.and_then(|body| json_at(body, &row.api)).cloned();
                prop_assert_eq!(sent, was_set.then(|| row.ty.zero().to_json()), "{}", row.path);
            }
        }
    }

    #[test]
    fn drift_alone_replaces_nothing(files in files(), other in files()) {
        let deployment = Deployment::of(&files);
        let others = other.0.iter().cycle();
        for (thing, block) in deployment.cloud.contents().things.values_mut().zip(others) {
            let (name, parent) = (thing.body["name"].take(), thing.body["parent"].take());
            thing.body = SCHEMA.encode(&block.fields);
            (thing.body["name"], thing.body["parent"]) = (name, parent);
        }
        let writes = deployment.apply(&files);
        prop_assert!(writes.iter().all(|write| matches!(write, Write::Update(..))), "{writes:#?}");
        prop_assert!(deployment.plan(&files).changes.is_empty());
    }

    #[test]
    fn a_replacement_cites_a_line_that_edits_an_immutable_field(before in files(), after in files()) {
        for change in Deployment::of(&before).plan(&after).changes.iter().filter(|c| c.action == Action::Replace) {
            let line = change.because.strip_prefix("main.tf:").and_then(|rest| rest.split(' ').next());
            let cited = &after.0[line.unwrap().parse::<usize>().unwrap() - 1];
            let by_id = before.0.iter().find(|block| id_of(block) == id_of(cited));
            let earlier = by_id.or(before.0.iter().find(|block| block.address == cited.address)).unwrap();
            let edited = cited.fields.iter().any(|(path, value)| {
                SCHEMA.row(path).unwrap().mutability == Mutability::Immutable && earlier.fields.get(path) != Some(value)
            });
            prop_assert!(edited, "{change:#?}");
        }
    }

    #[test]
    fn a_stateful_resource_is_never_deleted_unasked(before in files(), after in files()) {
        let deployment = Deployment::of(&before);
        let refused = deployment.run(&after, Mode::Apply, Go::Unasked).is_err();
        let writes = deployment.writes();
        let is_cluster = |id: &&ResourceId| before.0.iter().any(|b| b.kind == Kind::Cluster && id_of(b) == **id);
        prop_assert_eq!(deleted(&writes).into_iter().find(is_cluster), None);
        prop_assert!(!refused || writes.is_empty(), "{writes:#?}");
    }

    #[test]
    fn a_protected_resource_is_never_deleted(
        mut before in files(),
        mut after in files(),
        pick in any::<prop::sample::Index>(),
        destroy in any::<bool>(),
    ) {
        let protected = pick.get_mut(&mut before.0);
        protected.fields.set("protected", true);
        let id = id_of(protected);
        after.0.iter_mut().for_each(|block| block.fields.set("protected", true));
        let deployment = Deployment::of(&before);
        let refused = deployment.run(&after, if destroy { Mode::Destroy } else { Mode::Apply }, Go::Asked).is_err();
        let writes = deployment.writes();
        prop_assert!(live_ids(&deployment).contains(&id) && !deleted(&writes).contains(&&id), "{writes:#?}");
        prop_assert!(!refused || writes.is_empty(), "{writes:#?}");
    }

    #[test]
    fn whatever_follows_a_stopped_run_finishes(
        before in files(),
        during in files(),
        after in prop::option::of(files()),
        writes in 0..8_usize,
    ) {
        let deployment = Deployment::of(&before);
        deployment.run(&during, Mode::Apply, Go::CutAfter(writes)).unwrap();
        let last = after.as_ref().unwrap_or(&during);
        deployment.apply(last);
        let changes = deployment.plan(last).changes;
        prop_assert!(changes.is_empty(), "{changes:#?}");
        prop_assert_eq!(live_ids(&deployment), declared_ids(last));
    }

    #[test]
    fn with_ids_that_the_server_chooses_whatever_follows_a_stopped_run_finishes(
        edits in prop::collection::vec((files(), 0..12_usize), 1..4),
    ) {
        let deployment = Deployment::empty();
        let edits: Vec<_> = edits.into_iter().map(|(files, cut)| (files.server_named(), cut)).collect();
        for (files, writes) in &edits {
            deployment.run(files, Mode::Apply, Go::CutAfter(*writes)).unwrap();
            deployment.apply(files);
            let changes = deployment.plan(files).changes;
            prop_assert!(changes.is_empty(), "{changes:#?}");
            prop_assert_eq!(live_ids(&deployment).len(), files.0.len());
        }
        let (first, writes) = &edits[0];
        deployment.run(first, Mode::Apply, Go::CutAfter(*writes)).unwrap();
        deployment.run(first, Mode::Destroy, Go::Asked).unwrap();
        prop_assert_eq!(live_ids(&deployment), BTreeSet::new());
    }

    #[test]
    fn a_cluster_that_keeps_pools_is_never_left_without_one(before in files(), after in files()) {
        let deployment = Deployment::of(&before);
        let mut live = live_ids(&deployment);
        let pools_of = |ids: &BTreeSet<ResourceId>, cluster: &str| {
            ids.iter().filter(|id| id.as_str().starts_with(&format!("{cluster}/pools/"))).count()
        };
        for write in deployment.apply(&after) {
            match write {
                Write::Create(id, _) => _ = live.insert(id),
                Write::Update(..) => {}
                Write::Delete(id) => {
                    live.retain(|other| *other != id && !other.as_str().starts_with(&format!("{id}/")));
                    if let Some((cluster, _)) = id.as_str().split_once("/pools/") {
                        prop_assert!(pools_of(&live, cluster) > 0 || pools_of(&declared_ids(&after), cluster) == 0);
                    }
                }
            }
        }
    }
}
