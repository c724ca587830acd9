//! Retries, paging, operations and errors, against replies that are set in advance.

use moorage_core::{ConnectionName, Fields, Json, KindName};
use moorage_engine::{CloudError, Connector, Fate, Freshness};
use moorage_gcp::{Google, Target};
use serde_json::json;

use crate::{
    bench::{Bench, Resource, and, settings},
    script::{Reply, Script, ok, refusal},
};

async fn scripted(replies: impl IntoIterator<Item = Reply>) -> (Bench, Script) {
    let script = Script::start(replies).await;
    (Bench::at(&script.url, &settings()).await, script)
}

fn network() -> Resource {
    Resource::new("google_compute_network", json!({"name": "net"}))
}

fn a_network() -> Reply {
    ok(json!({"id": "7", "name": "net"}))
}

fn operation(more: Json) -> Reply {
    ok(and(&json!({"kind": "compute#operation", "name": "op", "status": "DONE"}), more))
}

async fn failed_read(reply: Reply) -> CloudError {
    let (bench, _script) = scripted([reply]).await;
    bench.try_read(&network(), None, Freshness::Fresh).await.unwrap_err()
}

async fn failed_create(replies: impl IntoIterator<Item = Reply>) -> CloudError {
    let (bench, _script) = scripted(replies).await;
    bench.try_create(&network()).await.unwrap_err()
}

#[tokio::test]
async fn a_read_outlasts_throttling_and_server_errors() {
    let (bench, script) = scripted([
        refusal(429, "tooMany", "slow down"),
        refusal(403, "rateLimitExceeded", "slow down"),
        refusal(403, "quotaExceeded", "Quota exceeded for limit 'Read requests per minute'"),
        (502, "<html>Bad Gateway</html>".into()),
        refusal(503, "backendError", "try later"),
        a_network(),
    ])
    .await;
    assert_eq!(bench.live(&network()).await.server_id.as_str(), "7");
    assert_eq!(script.calls().len(), 6);
}

#[tokio::test]
async fn only_googles_own_404_means_that_it_is_not_there() {
    let (bench, _script) = scripted([refusal(404, "notFound", "no such network")]).await;
    assert!(bench.read(&network()).await.is_none());

    for body in ["<html>\n<h1>Not Found</h1>", "", r#"{"error": "no route"}"#] {
        let error = failed_read((404, body.into())).await;
        assert!(error.message.contains("not from a Google API"), "{error}");
        assert!(error.hint.unwrap().contains("proxy"));
    }
}

#[tokio::test]
async fn a_200_that_is_not_the_resource_is_an_error() {
    for body in ["<html>Sign in</html>", "[]", "", "{}"] {
        let error = failed_read((200, body.into())).await;
        assert!(error.message.contains("reply"), "{error}");
    }
}

#[tokio::test]
async fn a_refusal_comes_with_what_to_do() {
    let disabled = json!({"error": {
        "code": 403, "message": "API is off", "status": "PERMISSION_DENIED",
        "details": [{"reason": "SERVICE_DISABLED", "domain": "googleapis.com"}],
    }});
    for (reply, hint) in [
        ((403, disabled.to_string()), "gcloud services enable"),
        (refusal(403, "quotaExceeded", "Quota 'NETWORKS' exceeded"), "quota"),
        (refusal(403, "forbidden", "Required 'compute.networks.create'"), "permission"),
        (refusal(401, "authError", "Invalid Credentials"), "login"),
        (refusal(400, "resourceInUseByAnotherResource", "in use"), "what uses it"),
    ] {
        let error = failed_create([reply]).await;
        assert_eq!(error.fate, Fate::Refused);
        assert!(error.hint.as_ref().unwrap().contains(hint), "{error:?}");
    }
}

#[tokio::test]
async fn a_failure_inside_a_compute_operation_is_reported() {
    let errors = [json!({"code": "QUOTA_EXCEEDED", "message": "Quota 'NETWORKS' exceeded"})];
    let error = failed_create([
        operation(json!({"status": "RUNNING"})),
        operation(json!({"httpErrorStatusCode": 403, "error": {"errors": errors}})),
    ])
    .await;
    assert_eq!((error.fate, &*error.message), (Fate::Failed, "Quota 'NETWORKS' exceeded"));
    assert!(error.hint.unwrap().contains("quota"));
}

#[tokio::test]
async fn a_failure_inside_a_long_running_operation_is_reported() {
    let (bench, script) = scripted([
        ok(json!({"name": "operations/acf.1"})),
        ok(json!({"done": true, "error": {"code": 9, "message": "Billing is off"}})),
    ])
    .await;
    let service = Resource::new("google_project_service", json!({"service": "a.googleapis.com"}));
    let error = bench.try_create(&service).await.unwrap_err();
    assert_eq!((error.fate, &*error.message), (Fate::Failed, "Billing is off"));
    assert_eq!(script.calls()[1], "GET /serviceusage/v1/operations/acf.1");
}

#[tokio::test]
async fn an_operation_that_cannot_be_found_is_not_a_deleted_resource() {
    let running = operation(json!({"status": "RUNNING"}));
    let (bench, _script) =
        scripted([a_network(), running, refusal(404, "notFound", "no op")]).await;
    let live = bench.live(&network()).await;
    assert_eq!(bench.try_delete(&network(), &live).await.unwrap_err().fate, Fate::Unknown);
}

#[tokio::test]
async fn an_insert_is_repeated_under_the_token_of_its_intent() {
    let (bench, script) = scripted([
        refusal(400, "resourceNotReady", "not ready"),
        refusal(503, "backendError", "try later"),
        operation(json!({})),
    ])
    .await;
    let network = network();
    bench.try_create(&network).await.unwrap();
    let call =
        format!("POST /compute/v1/projects/acme-prod/global/networks?requestId={}", network.token);
    assert_eq!(script.calls(), vec![call; 3]);
}

#[tokio::test]
async fn a_refusal_after_a_server_error_leaves_the_fate_unknown() {
    let replies = [refusal(500, "internalError", "oops"), refusal(409, "alreadyExists", "exists")];
    assert_eq!(failed_create(replies).await.fate, Fate::Unknown);
}

#[tokio::test]
async fn a_write_with_no_token_is_repeated_after_throttling_but_not_after_a_server_error() {
    let replies = [refusal(429, "tooMany", "slow down"), refusal(503, "backendError", "oops")];
    let (bench, script) = scripted(replies).await;
    let account = Resource::new("google_service_account", json!({"account_id": "builder"}));
    assert_eq!(bench.try_create(&account).await.unwrap_err().fate, Fate::Unknown);
    assert_eq!(script.calls().len(), 2);
}

#[tokio::test]
async fn a_write_that_a_stranger_answers_may_have_landed() {
    let (bench, _script) = scripted([(404, "<html>Not Found</html>".to_owned())]).await;
    assert_eq!(bench.try_create(&network()).await.unwrap_err().fate, Fate::Unknown);
}

#[tokio::test]
async fn a_write_waits_for_other_operations_on_its_network_or_in_its_project() {
    let too_many = json!({"error": {
        "code": 403, "message": "Quota on concurrent operations exceeded",
        "details": [{"reason": "CONCURRENT_OPERATIONS_QUOTA_EXCEEDED"}],
    }});
    let (bench, script) = scripted([
        refusal(400, "badRequest", "There is a peering operation in progress on the network."),
        refusal(400, "badRequest", "There is a route operation in progress on the network."),
        (403, too_many.to_string()),
        operation(json!({})),
    ])
    .await;
    bench.try_create(&network()).await.unwrap();
    assert_eq!(script.calls().len(), 4);
}

fn service(api: &str) -> Resource {
    Resource::new("google_project_service", json!({"service": format!("{api}.googleapis.com")}))
}

#[tokio::test]
async fn an_api_that_was_just_enabled_is_given_time_to_answer_and_so_is_one_that_it_brings() {
    let off = || refusal(403, "accessNotConfigured", "API is off");
    for api in ["compute", "container"] {
        let replies = [ok(json!({"done": true})), off(), off(), a_network()];
        let (bench, _script) = scripted(replies).await;
        bench.try_create(&service(api)).await.unwrap();
        assert!(bench.read(&network()).await.is_some());
    }
}

#[tokio::test]
async fn an_api_that_another_request_enables_meanwhile_is_enabled() {
    let (bench, script) = scripted([
        refusal(400, "failedPrecondition", "Another activation or deactivation is in progress"),
        refusal(400, "failedPrecondition", "Precondition check failed."),
        ok(json!({"name": "operations/noop.DONE_OPERATION"})),
    ])
    .await;
    bench.try_create(&service("compute")).await.unwrap();
    assert_eq!(script.calls().len(), 3);
}

#[tokio::test]
async fn an_operation_that_came_too_early_is_worth_another_try() {
    let errors = [json!({"code": "RESOURCE_NOT_READY", "message": "not ready"})];
    let failed = operation(json!({"error": {"errors": errors}}));
    assert_eq!(failed_create([failed]).await.fate, Fate::Stale);

    let error = json!({"code": 13, "message": "[160009] with failed services [compute]"});
    let (bench, _script) = scripted([ok(json!({"done": true, "error": error}))]).await;
    assert_eq!(bench.try_create(&service("compute")).await.unwrap_err().fate, Fate::Stale);
}

#[tokio::test]
async fn a_topic_waits_for_its_new_project() {
    let unready = refusal(400, "failedPrecondition", "Please retry this operation later.");
    let (bench, script) = scripted([unready, ok(json!({}))]).await;
    let topic = Resource::new("google_pubsub_topic", json!({"name": "news"}));
    bench.try_create(&topic).await.unwrap();
    assert_eq!(script.calls().len(), 2);
}

fn page(zone: &str, more: Json) -> Reply {
    ok(and(&json!({"items": [{"name": zone, "region": "regions/europe-west4"}]}), more))
}

#[tokio::test]
async fn a_listing_follows_every_page() {
    let (bench, script) = scripted([
        page("z-b", json!({"nextPageToken": "a&b"})),
        ok(json!({"nextPageToken": "3"})),
        page("z-a", json!({})),
    ])
    .await;
    let zones = bench.look_up("google_compute_zones", json!({})).await.unwrap();
    assert_eq!(zones["names"], vec!["z-a", "z-b"].into());
    assert_eq!(script.calls()[1], "GET /compute/v1/projects/acme-prod/zones?pageToken=a%26b");
}

#[tokio::test]
async fn a_listing_with_a_part_missing_is_an_error() {
    for (second, complaint) in [
        (refusal(404, "notFound", "gone"), "cannot read the rest"),
        (page("z-b", json!({"unreachables": ["zones/z-c"]})), "zones/z-c did not answer"),
        (page("z-b", json!({"warning": {"code": "PARTIAL_SUCCESS"}})), "partial"),
        (page("z-b", json!({"nextPageToken": "2"})), "earlier page"),
        (page("z-b", json!({"nextPageToken": 3})), "not text"),
        (ok(json!({"items": ["z-b"]})), "no list"),
    ] {
        let (bench, _script) = scripted([page("z-a", json!({"nextPageToken": "2"})), second]).await;
        let error = bench.look_up("google_compute_zones", json!({})).await.unwrap_err();
        assert!(error.message.contains(complaint), "{error}");
    }
}

#[tokio::test]
async fn a_listing_that_never_ends_is_an_error() {
    let pages = (0..3000).map(|n| ok(json!({"nextPageToken": n.to_string()})));
    let (bench, _script) = scripted(pages).await;
    let error = bench.look_up("google_compute_zones", json!({})).await.unwrap_err();
    assert!(error.message.contains("over 2000 pages"), "{error}");
}

#[tokio::test]
async fn a_survey_shares_one_reply_until_something_is_written() {
    let (bench, script) = scripted([a_network(), operation(json!({})), a_network()]).await;
    let network = network();
    let survey = || bench.try_read(&network, None, Freshness::Survey);
    futures::future::try_join_all((0..10).map(|_| survey())).await.unwrap();
    survey().await.unwrap();
    assert_eq!(script.calls().len(), 1);

    bench.try_create(&network).await.unwrap();
    survey().await.unwrap();
    assert_eq!(script.calls().len(), 3);
}

#[tokio::test]
async fn the_settings_decide_who_is_billed_and_why() {
    let script = Script::start(vec![a_network(); 3]).await;
    let named = settings().with("billing_project", "payer").with("request_reason", "ticket 7");
    for (settings, billed) in [
        (settings().with("user_project_override", true), Some("acme-prod")),
        (named.clone().with("user_project_override", true), Some("payer")),
        (named, None),
    ] {
        Bench::at(&script.url, &settings).await.live(&network()).await;
        assert_eq!(script.last_header("x-goog-user-project").as_deref(), billed);
    }
    assert_eq!(script.last_header("x-goog-request-reason").unwrap(), "ticket 7");
}

#[tokio::test]
async fn a_request_that_names_no_project_of_ours_is_billed_to_the_connections() {
    let script = Script::start(vec![refusal(404, "notFound", "unknown"); 2]).await;
    let bench = Bench::at(&script.url, &settings().with("user_project_override", true)).await;
    for (kind, arguments) in [
        ("gcp.iam.service_account", Fields::new().with("account_id", "a@b.example")),
        ("gcp.compute.image", Fields::new().with("project", "cos-cloud").with("name", "cos")),
    ] {
        bench.cloud.look_up(&KindName::new(kind), &arguments).await.unwrap_err();
        assert_eq!(script.last_header("x-goog-user-project").unwrap(), "acme-prod", "{kind}");
    }
    assert_eq!(script.calls().len(), 2);
}

#[tokio::test]
async fn a_sandbox_gets_no_credentials_and_overrides_custom_endpoints() {
    let (script, custom) = (Script::start([a_network()]).await, Script::start([]).await);
    let settings = (settings().with("access_token", "real"))
        .with("credentials", "/no/such/key.json")
        .with("compute_custom_endpoint", custom.url.as_str());
    Bench::at(&script.url, &settings).await.live(&network()).await;
    assert_eq!(script.last_header("authorization").unwrap(), "Bearer sandbox");
    assert!(custom.calls().is_empty());
}

#[tokio::test]
async fn a_sandbox_must_be_on_loopback() {
    for url in ["http://sandbox.invalid:80", "127.0.0.1:80", ""] {
        let google = Google::new(Target::Sandbox { url: url.into() });
        let error = google.connect(&ConnectionName::new("google"), &Fields::new()).await.err();
        assert!(error.unwrap().message.contains("not a URL on loopback"), "{url}");
    }
}

#[tokio::test]
async fn a_compute_operation_is_waited_for_and_not_searched_for_afterwards() {
    let running = || operation(json!({"status": "RUNNING"}));
    let done = operation(json!({"operationType": "insert", "targetId": "7"}));
    let (bench, script) = scripted([running(), running(), done, a_network()]).await;
    let network = network();

    bench.try_create(&network).await.unwrap();
    let live = bench.try_read(&network, Some(&network.token), Freshness::Fresh).await;

    assert_eq!(live.unwrap().unwrap().token, Some(network.token));
    let wait = "POST /compute/v1/projects/acme-prod/global/operations/op/wait";
    let read = "GET /compute/v1/projects/acme-prod/global/networks/net";
    assert_eq!(script.calls()[1..], [wait, wait, read]);
}
