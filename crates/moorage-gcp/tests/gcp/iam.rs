//! Service accounts, IAM members and project services.

use futures::future::{join_all, try_join_all};
use moorage_core::Json;
use moorage_engine::{Fate, Freshness};
use serde_json::json;

use crate::{
    bench::{Bench, OWNER, Resource, and, settings, text},
    script::{Reply, Script, ok, refusal},
};

const ACCOUNT: &str = "google_service_account";
const MEMBER: &str = "google_project_iam_member";
const PROJECT: &str = "cloudresourcemanager/v1/projects/acme-prod";

fn viewer(member: &str) -> Json {
    json!({"project": "acme-prod", "role": "roles/viewer", "member": member})
}

async fn policy(bench: &Bench) -> Json {
    let options = json!({"options": {"requestedPolicyVersion": 3}});
    bench.call("POST", &format!("{PROJECT}:getIamPolicy"), Some(options)).await
}

#[tokio::test]
async fn a_service_account_keeps_its_stamp_through_updates() {
    let bench = Bench::start().await;
    let written = json!({
        "account_id": "builder", "display_name": "Builder", "description": "CI", "disabled": true,
    });
    let mut account = bench.create(ACCOUNT, written).await;
    bench.update(&mut account, json!({"account_id": "builder"})).await;
    let live = bench.live(&account).await;
    assert_eq!(live.stamp.unwrap().as_str(), OWNER);
    assert_eq!(live.fields["unique_id"], text(live.server_id.as_str()));
    assert_eq!(
        (&live.fields["display_name"], &live.fields["disabled"]),
        (&text(""), &false.into())
    );
    bench.delete(&account).await;
}

#[tokio::test]
async fn a_description_is_never_cut_to_make_room_for_the_stamp() {
    let bench = Bench::start().await;
    for (length, is_stamped) in [(205, true), (206, false)] {
        let written =
            json!({"account_id": format!("long-{length}"), "description": "d".repeat(length)});
        let mut account = bench.create(ACCOUNT, written).await;
        assert_eq!(bench.live(&account).await.stamp.is_some(), is_stamped);
        assert_eq!(account.model.complete(&mut account.fields, &settings()).is_empty(), is_stamped);
    }
}

const EMAIL: &str = "builder@acme-prod.iam.gserviceaccount.com";

fn account() -> Reply {
    ok(json!({"email": EMAIL, "uniqueId": "1"}))
}

fn denied_or_missing() -> Reply {
    let message = "Permission 'iam.serviceAccounts.get' denied on resource (or it may not exist).";
    refusal(403, "forbidden", message)
}

#[tokio::test]
async fn a_new_account_that_one_read_shows_and_the_next_does_not_is_waited_for() {
    let lagging = [refusal(404, "notFound", "unknown"), denied_or_missing()];
    let replies = [account(), account()].into_iter().chain(lagging).chain([account()]);
    let script = Script::start(replies).await;
    let bench = Bench::at(&script.url, &settings()).await;
    let builder = Resource::new(ACCOUNT, json!({"account_id": "builder"}));
    bench.try_create(&builder).await.unwrap();
    assert!(bench.read(&builder).await.is_some());
}

#[tokio::test]
async fn an_account_that_iam_denies_is_gone_only_if_its_project_does_not_list_it() {
    let listing = |email| ok(json!({"accounts": [{"email": email, "uniqueId": "1"}]}));
    for (listed, is_gone) in
        [(listing("a@b"), true), (listing(EMAIL), false), (denied_or_missing(), false)]
    {
        let script = Script::start([denied_or_missing(), listed]).await;
        let bench = Bench::at(&script.url, &settings()).await;
        let builder = Resource::new(ACCOUNT, json!({"account_id": "builder"}));
        match bench.try_read(&builder, None, Freshness::Fresh).await {
            Ok(live) => assert!(is_gone && live.is_none()),
            Err(error) => assert!(!is_gone && error.message.contains("denied"), "{error}"),
        }
    }
}

#[tokio::test]
async fn a_grant_on_a_denied_account_that_is_listed_by_its_number_is_not_gone() {
    let listed = ok(json!({"accounts": [{"email": EMAIL, "uniqueId": "107"}]}));
    let script = Script::start([denied_or_missing(), listed]).await;
    let bench = Bench::at(&script.url, &settings()).await;
    let written = json!({
        "service_account_id": "projects/acme-prod/serviceAccounts/107",
        "role": "roles/iam.serviceAccountUser",
        "member": "user:ada@example.com",
    });
    let grant = Resource::new("google_service_account_iam_member", written);
    let error = bench.try_read(&grant, None, Freshness::Fresh).await.unwrap_err();
    assert!(error.message.contains("denied"), "{error}");
}

#[tokio::test]
async fn a_cluster_waits_until_gke_knows_of_its_nodes_account() {
    let script = Script::start([
        refusal(400, "badRequest", "Service account \"a@b\" does not exist."),
        refusal(400, "failedPrecondition", "Verify if principal exists and is valid."),
        ok(json!({"name": "op", "status": "DONE"})),
    ])
    .await;
    let bench = Bench::at(&script.url, &settings()).await;
    let written = json!({"name": "main", "location": "europe-west4"});
    bench.try_create(&Resource::new("google_container_cluster", written)).await.unwrap();
    assert_eq!(script.calls().len(), 3);
}

#[tokio::test]
async fn a_service_account_is_made_only_once_it_can_be_read() {
    let lagging = [refusal(404, "notFound", "unknown"), refusal(403, "forbidden", "denied")];
    let script = Script::start([account()].into_iter().chain(lagging).chain([account()])).await;
    let bench = Bench::at(&script.url, &settings()).await;
    bench.try_create(&Resource::new(ACCOUNT, json!({"account_id": "builder"}))).await.unwrap();
    assert_eq!(script.calls().len(), 4);
}

#[tokio::test]
async fn a_lost_reply_leaves_a_service_account_that_its_stamp_finds() {
    let bench = Bench::start().await;
    bench.fault(json!({"method": "POST", "times": 1, "effect": "lose-reply"})).await;
    let account = Resource::new(ACCOUNT, json!({"account_id": "builder"}));
    assert_eq!(bench.try_create(&account).await.unwrap_err().fate, Fate::Unknown);
    bench.try_create(&account).await.unwrap();
    assert_eq!(bench.live(&account).await.stamp.unwrap().as_str(), OWNER);
}

#[tokio::test]
async fn someone_elses_service_account_is_not_taken_over() {
    let bench = Bench::start().await;
    let body = json!({"accountId": "builder"});
    bench.call("POST", "iam/v1/projects/acme-prod/serviceAccounts", Some(body)).await;
    let account = Resource::new(ACCOUNT, json!({"account_id": "builder"}));
    assert_eq!(bench.try_create(&account).await.unwrap_err().fate, Fate::Refused);
}

#[tokio::test]
async fn the_life_of_a_grant_changes_nothing_else_in_the_policy() {
    let bench = Bench::start().await;
    let theirs = json!({
        "version": 3,
        "bindings": [
            {"role": "roles/viewer", "members": ["user:bob@example.com"]},
            {
                "role": "roles/viewer", "members": ["user:ada@example.com"],
                "condition": {"title": "theirs", "expression": "true"},
            },
        ],
        "auditConfigs": [{"service": "allServices", "auditLogConfigs": [{"logType": "DATA_READ"}]}],
    });
    let body = json!({"policy": theirs, "updateMask": "bindings,auditConfigs"});
    bench.call("POST", &format!("{PROJECT}:setIamPolicy"), Some(body)).await;
    let before = policy(&bench).await;

    let plain = viewer("user:Ada@Example.com");
    let conditional =
        and(&plain, json!({"condition.title": "ours", "condition.expression": "true"}));
    let grants = [bench.create(MEMBER, plain).await, bench.create(MEMBER, conditional).await];
    for grant in &grants {
        bench.delete(grant).await;
    }
    assert_eq!(and(&policy(&bench).await, json!({"etag": before["etag"]})), before);
}

#[tokio::test]
async fn deleting_a_condition_or_its_description_is_a_cause_for_another_grant() {
    let bench = Bench::start().await;
    let plain = viewer("user:ada@example.com");
    let titled = and(&plain, json!({"condition.title": "t", "condition.expression": "true"}));
    let grant = bench.create(MEMBER, and(&titled, json!({"condition.description": "d"}))).await;
    for written in [plain, titled] {
        let (next, comparison) = grant.compare(written, &bench.live(&grant).await);
        assert_ne!(next.id, grant.id);
        assert_eq!(comparison.causes.len(), 1);
    }
}

#[tokio::test]
async fn grants_that_two_processes_make_at_once_all_survive() {
    let bench = Bench::start().await;
    let benches = [&bench, &bench.rival().await];
    let create =
        |n: usize| benches[n % 2].create(MEMBER, viewer(&format!("user:u{n}@example.com")));
    let grants = join_all((0..8).map(create)).await;

    let earlier = bench.requests().await.len();
    let survey = grants.iter().map(|grant| bench.try_read(grant, None, Freshness::Survey));
    assert!(try_join_all(survey).await.unwrap().iter().all(Option::is_some));
    assert_eq!(bench.requests().await.len(), earlier + 1);
}

#[tokio::test]
async fn a_grant_is_tried_again_after_a_conflict_and_while_its_account_is_new() {
    let policy = || ok(json!({"etag": "e"}));
    let script = Script::start([
        policy(),
        refusal(409, "aborted", "There were concurrent policy changes."),
        policy(),
        refusal(400, "badRequest", "Service account a@b does not exist."),
        policy(),
        policy(),
    ])
    .await;
    let bench = Bench::at(&script.url, &settings()).await;
    bench.try_create(&Resource::new(MEMBER, viewer("serviceAccount:a@b"))).await.unwrap();
    assert_eq!(script.calls().len(), 6);
}

#[tokio::test]
async fn a_policy_with_no_etag_is_never_written() {
    let script = Script::start([ok(json!({}))]).await;
    let bench = Bench::at(&script.url, &settings()).await;
    let error = bench.try_create(&Resource::new(MEMBER, viewer("allUsers"))).await.unwrap_err();
    assert!(error.message.contains("etag"), "{error}");
    assert_eq!(script.calls().len(), 1);
}

#[tokio::test]
async fn a_grant_on_a_subnetwork_has_its_id_and_goes_with_it() {
    let bench = Bench::start().await;
    bench.network().await;
    let nodes = bench.subnetwork().await;
    let written = json!({
        "subnetwork": nodes.id, "role": "roles/compute.networkUser", "member": "user:ada@example.com",
    });
    let grant = bench.create("google_compute_subnetwork_iam_member", written).await;
    assert_eq!(bench.live(&grant).await.server_id, bench.live(&nodes).await.server_id);
    bench.delete(&grant).await;

    bench.try_create(&grant).await.unwrap();
    bench.delete(&nodes).await;
    assert!(bench.read(&grant).await.is_none());
}

#[tokio::test]
async fn an_api_is_there_while_it_is_enabled() {
    let bench = Bench::start().await;
    let written = json!({"service": "pubsub.googleapis.com", "disable_on_destroy": true});
    let service = bench.create("google_project_service", written).await;
    assert_eq!(bench.live(&service).await.server_id.as_str(), "acme-prod");
    bench.delete(&service).await;
}
