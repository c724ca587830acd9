//! Keys, topics, service agents and the grants on keys and accounts, against the sandbox.

use moorage_core::{Disposal, Json, Live, Uid};
use moorage_engine::{Freshness, Read};
use serde_json::json;

use crate::bench::{Bench, OWNER, Resource, and, fields, model, settings, text};

const RING: &str = "projects/acme-prod/locations/europe-west4/keyRings/gke";
const KEY: &str = "google_kms_crypto_key";

async fn ring(bench: &Bench) -> Resource {
    bench.create("google_kms_key_ring", json!({"name": "gke", "location": "europe-west4"})).await
}

fn key() -> Json {
    json!({"name": "secrets", "key_ring": RING})
}

async fn read_as_recorded(bench: &Bench, resource: &Resource) -> Option<Live> {
    let (kind, id, recorded) = (&resource.model.kind(), &resource.id, Some(&resource.fields));
    let read = Read { kind, id, token: None, recorded, freshness: Freshness::Fresh };
    bench.cloud.read(&read).await.unwrap()
}

#[test]
fn a_ring_has_one_id_in_each_of_the_providers_spellings() {
    for ring in [RING, "acme-prod/europe-west4/gke", "europe-west4/gke"] {
        let key = Resource::new(KEY, json!({"name": "k", "key_ring": ring}));
        assert_eq!(key.id.as_str(), format!("{RING}/cryptoKeys/k"));
    }
    for bad in ["gke", "a/b/c/d", "europe-west4/..", ""] {
        let problems = model(KEY).complete(&mut fields(json!({"key_ring": bad})), &settings());
        assert_eq!(problems[0].path, "key_ring", "{bad}");
    }
}

#[tokio::test]
async fn a_keys_rotation_and_labels_change_in_place_and_keep_the_stamp() {
    let bench = Bench::start().await;
    ring(&bench).await;
    let mut made = bench.create(KEY, and(&key(), json!({"rotation_period": "86400.0s"}))).await;
    let changed = json!({"rotation_period": "7776000s", "labels": {"team": "a"}});
    bench.update(&mut made, and(&key(), changed)).await;
    bench.update(&mut made, key()).await;
    let live = bench.live(&made).await;
    assert_eq!((live.stamp, live.body.get("nextRotationTime")), (Some(Uid::new(OWNER)), None));
}

#[tokio::test]
async fn a_deleted_key_has_no_usable_version_and_its_name_stays_taken() {
    let bench = Bench::start().await;
    let ring = ring(&bench).await;
    assert!(matches!(ring.model.disposal(&ring.fields), Disposal::Abandon(_)));
    let made = bench.create(KEY, and(&key(), json!({"rotation_period": "86400s"}))).await;

    bench.fault(json!({"method": "PATCH", "nth": 2, "effect": {"status": 403}})).await;
    bench.try_delete(&made, &bench.live(&made).await).await.unwrap_err();
    let half_done = read_as_recorded(&bench, &made).await.unwrap();
    bench.try_delete(&made, &half_done).await.unwrap();

    assert!(read_as_recorded(&bench, &made).await.is_none());
    let remains = bench.live(&made).await;
    assert_eq!(remains.fields["primary.state"], text("DESTROY_SCHEDULED"));
    assert_eq!((remains.stamp, remains.body.get("rotationPeriod")), (None, None));
}

#[tokio::test]
async fn a_grant_on_a_key_or_an_account_is_made_and_revoked() {
    let bench = Bench::start().await;
    ring(&bench).await;
    let key = bench.create(KEY, key()).await;
    let account = bench.create("google_service_account", json!({"account_id": "workload"})).await;
    let anywhere = account.id.as_str().replacen("acme-prod", "-", 1);
    let grant = json!({"role": "roles/viewer", "member": "serviceAccount:p.svc.id.goog[ns/app]"});
    for (type_name, holder, id) in [
        ("google_kms_crypto_key_iam_member", json!({"crypto_key_id": key.id}), &key.id),
        ("google_service_account_iam_member", json!({"service_account_id": anywhere}), &account.id),
    ] {
        let made = bench.create(type_name, and(&grant, holder)).await;
        assert_eq!(made.model.references(&made.fields)[0].id, *id);
        bench.delete(&made).await;
    }
}

#[tokio::test]
async fn a_topic_is_made_changed_and_deleted() {
    let (bench, named) = (Bench::start().await, json!({"name": "updates"}));
    let mut topic = bench.create("google_pubsub_topic", named.clone()).await;
    let changed = json!({"labels": {"team": "a"}, "message_retention_duration": "3600s"});
    bench.update(&mut topic, and(&named, changed)).await;
    bench.update(&mut topic, named).await;
    assert_eq!(bench.live(&topic).await.stamp, Some(Uid::new(OWNER)));
    bench.delete(&topic).await;
}

#[tokio::test]
async fn a_service_agent_is_asked_for_once_and_then_read_from_its_record() {
    let bench = Bench::start().await;
    let written = json!({"service": "gkehub.googleapis.com"});
    let mut agent = Resource::new("google_project_service_identity", written);
    assert!(bench.read(&agent).await.is_none());
    let generated = bench.cloud.generate(&agent.model.kind(), &agent.fields).await.unwrap();
    agent.fields.extend(generated);
    let live = read_as_recorded(&bench, &agent).await.unwrap();
    assert!(live.fields.text("member").unwrap().starts_with("serviceAccount:service-"));
    assert_eq!(bench.writes().await.len(), 1);
}

#[tokio::test]
async fn a_key_that_someone_else_manages_is_looked_up() {
    let bench = Bench::start().await;
    ring(&bench).await;
    assert!(bench.look_up(KEY, key()).await.unwrap_err().message.contains("not found"));
    let made = bench.create(KEY, key()).await;
    let found = bench.look_up(KEY, key()).await.unwrap();
    assert_eq!(
        (&found["id"], &found["purpose"]),
        (&text(made.id.as_str()), &made.fields["purpose"])
    );
}

#[test]
fn an_instance_of_a_declined_type_is_an_error_that_says_what_to_do() {
    let problems =
        model("google_kms_crypto_key_iam_binding").complete(&mut fields(json!({})), &settings());
    assert!(problems[0].hint.as_ref().unwrap().contains("google_kms_crypto_key_iam_member"));
}
