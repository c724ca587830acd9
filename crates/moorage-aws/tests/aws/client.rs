//! Retries, paging, lag and the fate of a write, against scripted replies.

use moorage_aws::{Aws, Target};
use moorage_core::{ConnectionName, Difference, Fields, Live, ResourceId, ServerId, Value};
use moorage_engine::{Connector, Fate, Freshness};
use serde_json::json;

use crate::{
    bench::{Bench, Resource, named},
    script::{Reply, Script, ok, refusal},
};

const ADDRESS: &str = "arn:aws:ec2:eu-west-1:123456789012:elastic-ip/eipalloc-1";

async fn scripted(replies: impl IntoIterator<Item = Reply>) -> (Script, Bench) {
    let script = Script::start(replies).await;
    let bench = Bench::at(&script.url).await;
    (script, bench)
}

fn new_address(bench: &Bench) -> Resource {
    bench.declare("aws.ec2.eip", json!({"tags": named("nat")}))
}

fn address_at(bench: &Bench, arn: &str) -> Resource {
    Resource { id: ResourceId::new(arn), ..new_address(bench) }
}

fn new_table(bench: &Bench) -> Resource {
    bench.declare("aws.ec2.route_table", json!({"vpc_id": "vpc-1", "tags": named("t")}))
}

fn one_address() -> Reply {
    ok("<addressesSet><item><allocationId>eipalloc-1</allocationId></item></addressesSet>")
}

fn outage() -> Reply {
    refusal(500, "InternalError", "oops")
}

#[tokio::test]
async fn a_create_with_no_token_is_not_resent_after_a_server_error() {
    let (script, bench) = scripted([outage(), ok("")]).await;
    assert_eq!(bench.try_create(&new_address(&bench)).await.unwrap_err().fate, Fate::Unknown);
    assert_eq!(script.bodies().len(), 1);
}

#[tokio::test]
async fn a_create_with_a_token_is_resent_with_the_same_one() {
    let (script, bench) = scripted([outage(), ok("")]).await;
    let table = new_table(&bench);
    bench.try_create(&table).await.unwrap();
    let bodies = script.bodies();
    assert!(bodies[0] == bodies[1] && bodies[0].contains(&format!("ClientToken={}", table.token)));
}

#[tokio::test]
async fn a_refusal_after_a_lost_reply_leaves_the_fate_unknown() {
    let (_script, bench) = scripted([outage(), refusal(403, "UnauthorizedOperation", "no")]).await;
    assert_eq!(bench.try_create(&new_table(&bench)).await.unwrap_err().fate, Fate::Unknown);
}

#[tokio::test]
async fn throttling_and_a_container_not_yet_seen_are_waited_out() {
    let throttled = refusal(503, "RequestLimitExceeded", "slow down");
    let unseen = refusal(400, "InvalidVpcID.NotFound", "no such VPC");
    let (script, bench) = scripted([throttled.clone(), ok(""), throttled, unseen, ok("")]).await;
    bench.try_create(&new_address(&bench)).await.unwrap();
    bench.try_create(&new_table(&bench)).await.unwrap();
    assert_eq!(script.bodies().len(), 5);
}

#[tokio::test]
async fn a_delete_waits_for_its_last_user_and_accepts_that_it_is_gone() {
    let held = refusal(400, "InvalidIPAddress.InUse", "in use");
    let (script, bench) = scripted([held, refusal(400, "InvalidAllocationID.NotFound", "")]).await;
    let live = Live::new(ServerId::new("eipalloc-1"), Fields::new(), json!({}));
    bench.try_delete(&address_at(&bench, ADDRESS), &live).await.unwrap();
    assert_eq!(script.bodies().len(), 2);
}

#[tokio::test]
async fn something_on_record_is_looked_for_until_it_shows() {
    let denial = refusal(400, "InvalidAllocationID.NotFound", "");
    let (_script, bench) = scripted([ok("<addressesSet/>"), denial, one_address()]).await;
    assert!(bench.read(&address_at(&bench, ADDRESS), Freshness::Survey).await.is_some());
}

#[tokio::test]
async fn absence_is_believed_at_once_with_no_record_or_after_a_delete() {
    let (script, bench) = scripted([ok("<addressesSet/>"), ok("<addressesSet/>")]).await;
    let address = address_at(&bench, ADDRESS);
    assert!(bench.try_read(&address, Freshness::Fresh).await.unwrap().is_none());
    assert!(bench.read(&address, Freshness::AfterDelete).await.is_none());
    assert_eq!(script.bodies().len(), 2);
}

#[tokio::test]
async fn an_entry_is_not_waited_for_once_its_container_is_deleted() {
    let (script, bench) = scripted([ok(""), ok("")]).await;
    let route = json!({
        "route_table_id": "rtb-1",
        "destination_cidr_block": "0.0.0.0/0",
        "gateway_id": "igw-1",
    });
    let route = bench.declare("aws.ec2.route", route);
    let table =
        Resource { id: route.model.references(&route.fields).remove(0).id, ..new_table(&bench) };
    assert!(bench.read(&table, Freshness::AfterDelete).await.is_none());
    assert!(bench.read(&route, Freshness::Fresh).await.is_none());
    assert_eq!(script.bodies().len(), 2);
}

#[tokio::test]
async fn a_read_after_our_own_write_waits_until_it_shows() {
    let tagged = ok("<addressesSet><item><allocationId>eipalloc-1</allocationId>\
                     <tagSet><item><key>old</key><value/></item></tagSet></item></addressesSet>");
    let (untagging, deleting) = ([ok(""), tagged.clone()], [ok(""), one_address(), ok("")]);
    let replies = [tagged].into_iter().chain(untagging).chain([one_address()]).chain(deleting);
    let (_script, bench) = scripted(replies).await;
    let address = address_at(&bench, ADDRESS);
    let live = bench.live(&address).await;
    let (from, to) = (live.fields.get("tags").cloned(), Value::from(Fields::new()));
    let removal = Difference { path: "tags".into(), from, to: to.clone() };
    bench.try_update(&address, &live, &[removal]).await.unwrap();
    assert_eq!(bench.live(&address).await.fields["tags"], to);

    bench.try_delete(&address, &live).await.unwrap();
    assert!(bench.read(&address, Freshness::AfterDelete).await.is_none());
}

#[tokio::test]
async fn a_create_that_is_refused_at_its_second_write_has_left_something() {
    let untagged = ok("<routeTable><routeTableId>rtb-1</routeTableId></routeTable>");
    let (script, bench) = scripted([untagged, refusal(403, "UnauthorizedOperation", "no")]).await;
    assert_eq!(bench.try_create(&new_table(&bench)).await.unwrap_err().fate, Fate::Failed);
    assert!(script.bodies()[1].starts_with("Action=CreateTags&"));
}

#[tokio::test]
async fn a_listing_goes_on_past_an_empty_page() {
    let (script, bench) = scripted([ok("<nextToken>a+b=</nextToken>"), one_address()]).await;
    let found = bench.try_read(&address_at(&bench, ADDRESS), Freshness::Survey).await.unwrap();
    assert!(found.is_some() && script.bodies()[1].contains("NextToken=a%2Bb%3D"));
}

#[tokio::test]
async fn a_listing_that_is_not_whole_is_an_error_and_not_an_absence() {
    let more = || ok("<nextToken>t</nextToken>");
    for replies in [
        vec![more(), refusal(400, "InvalidAllocationID.NotFound", "")],
        vec![more(), more()],
        vec![(200, "<html><body>Sign in</body></html>".into())],
        vec![(200, "<DescribeAddressesResponse><addressesSet>".into())],
        vec![(200, "<ErrorResponse/>".into())],
        vec![(200, "<DescribeVpcsResponse/>".into())],
        vec![ok("<nextToken><item>t</item></nextToken>")],
        vec![(404, "Not Found".into())],
        vec![refusal(403, "UnauthorizedOperation", "no")],
    ] {
        let (_script, bench) = scripted(replies.clone()).await;
        let read = bench.try_read(&address_at(&bench, ADDRESS), Freshness::Fresh).await;
        assert!(read.is_err(), "{replies:?}");
    }
}

#[tokio::test]
async fn rules_are_surveyed_by_a_filter_that_their_listing_has() {
    let (script, bench) = scripted([ok(""), ok("")]).await;
    let rule = json!({
        "security_group_id": "sg-1",
        "type": "ingress",
        "protocol": "-1",
        "cidr_block": "10.0.0.0/8",
    });
    let rule = bench.declare("aws.ec2.security_group_rule", rule);
    bench.try_read(&rule, Freshness::Survey).await.unwrap();
    assert!(script.bodies()[0].contains("Name=tag%3Amoorage-owner&Filter.1.Value.1=%2A"));
}

#[tokio::test]
async fn a_resource_is_read_in_the_region_of_its_arn() {
    let (script, bench) = scripted([one_address()]).await;
    let live = bench.live(&address_at(&bench, &ADDRESS.replace("eu-west-1", "us-east-2"))).await;
    assert_eq!(live.fields.text("region"), Some("us-east-2"));
    assert!(script.last_header("authorization").unwrap().contains("/us-east-2/ec2/aws4_request"));
}

#[tokio::test]
async fn the_credentials_of_another_account_cannot_find_a_resource_gone() {
    let (script, bench) = scripted([]).await;
    let address = address_at(&bench, &ADDRESS.replace("123456789012", "210987654321"));
    let error = bench.try_read(&address, Freshness::Survey).await.unwrap_err();
    let expected = "it is in account 210987654321, and the credentials are for 123456789012";
    assert_eq!((&*error.message, script.bodies().len()), (expected, 0));
}

#[tokio::test]
async fn an_error_does_not_repeat_the_signed_request() {
    let message = "No match.\n\nThe Canonical String for this request should have been\ntoken:abc";
    let (_script, bench) = scripted([refusal(403, "SignatureDoesNotMatch", message)]).await;
    let error = bench.try_create(&new_address(&bench)).await.unwrap_err();
    assert_eq!(error.message, "No match. (SignatureDoesNotMatch, from ec2:AllocateAddress)");
}

#[tokio::test]
async fn a_bad_address_or_region_is_refused_before_anything_is_sent() {
    let script = Script::start([]).await;
    let elsewhere = script.url.replace("http", "ftp");
    for (url, region, expected) in [
        (&elsewhere, "eu-west-1", "is not a URL on loopback"),
        (&script.url, "eu-west-1.x/", "is not the name of an AWS region"),
    ] {
        let aws = Aws::new(Target::Sandbox { url: url.clone() });
        let settings = Fields::new().with("region", region);
        let error = aws.connect(&ConnectionName::new("aws"), &settings).await.err().unwrap();
        assert!(error.message.ends_with(expected), "{error}");
    }
}
