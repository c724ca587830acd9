//! EC2's kinds against the sandbox.

use std::time::Duration;

use futures::future::join_all;
use moorage_core::{Fields, Json, Phase, Tie, unmet};
use moorage_engine::{Fate, Freshness};
use moorage_sandbox::Options;
use serde_json::json;

use crate::{
    bench::{Bench, REGION, Resource, and, completed, model, named},
    ec2_cycles::{self as cycle, ZONE, group, subnet_in, vpc},
};

#[tokio::test]
async fn a_vpc_keeps_the_tags_of_others() {
    cycle::of_a_vpc(&Bench::start().await).await;
}

#[tokio::test]
async fn routes_and_associations_change_in_place() {
    cycle::of_a_routed_network(&Bench::start().await).await;
}

#[tokio::test]
async fn rules_are_known_however_they_are_spelt() {
    cycle::of_security_groups(&Bench::start().await).await;
}

#[tokio::test]
async fn a_tag_goes_without_a_trace() {
    cycle::of_a_tag(&Bench::start().await).await;
}

#[tokio::test]
async fn a_volume_grows_in_place_and_does_not_shrink() {
    cycle::of_a_members_disk_and_address(&Bench::start().await).await;
}

#[tokio::test]
async fn a_setting_that_is_removed_leaves_the_next_template_version() {
    cycle::of_a_launch_template(&Bench::start().await).await;
}

#[tokio::test]
async fn an_ipv6_only_subnet_gets_its_dns_settings() {
    let bench = Bench::start().await;
    let ipv6 = json!({"assign_generated_ipv6_cidr_block": true, "tags": named("six")});
    let vpc = bench.create("aws.ec2.vpc", and(&json!({"cidr_block": "10.0.0.0/16"}), ipv6)).await;
    let written = json!({
        "vpc_id": vpc.get("id"),
        "availability_zone": ZONE,
        "ipv6_native": true,
        "ipv6_cidr_block": vpc.get("ipv6_cidr_block").replace("/56", "/64"),
        "assign_ipv6_address_on_creation": true,
        "enable_dns64": true,
        "enable_resource_name_dns_aaaa_record_on_launch": true,
        "private_dns_hostname_type_on_launch": "resource-name",
        "tags": named("six"),
    });
    assert_eq!(bench.create("aws.ec2.subnet", written).await.seen.bool("enable_dns64"), Some(true));
}

#[tokio::test]
async fn the_next_run_finds_and_finishes_a_create_that_reads_still_deny() {
    let lag = Options::default().with_consistency_lag(Duration::from_millis(200));
    let killed = Bench::with(lag).await;
    let vpc = vpc(&killed, "lagging").await;
    let in_vpc = json!({"vpc_id": vpc.get("id"), "tags": named("x")});
    let sent = [
        killed.declare("aws.ec2.internet_gateway", in_vpc.clone()),
        killed.declare("aws.ec2.security_group", and(&in_vpc, json!({"name": "x"}))),
        killed.declare("aws.ec2.eip", json!({"tags": named("x")})),
        killed.declare("aws.ec2.volume", volume("x")),
    ];
    for resource in sent {
        killed.try_create(&resource).await.unwrap();
        let next = Bench::at(&killed.url).await;
        let finished = next.finish(resource).await;
        assert_eq!(finished.id.provisional_name(), None);
        next.delete(&finished).await;
    }
}

#[tokio::test]
async fn a_nat_gateway_that_failed_says_why_and_frees_its_name() {
    let bench = Bench::start().await;
    let subnet = subnet_in(&vpc(&bench, "no-gateway").await, 1);
    let subnet = bench.create("aws.ec2.subnet", subnet).await;
    let address = bench.create("aws.ec2.eip", json!({"tags": named("nat")})).await;
    let nat = json!({"subnet_id": subnet.get("id"), "allocation_id": address.get("id")});
    let nat = bench.declare("aws.ec2.nat_gateway", and(&nat, json!({"tags": named("nat")})));
    bench.try_create(&nat).await.unwrap();
    let failed = bench.recover(&nat).await.unwrap();
    assert!(matches!(&failed.phase, Phase::Failed(why) if why.contains("gateway")), "{failed:?}");
    assert!(bench.try_read(&nat, Freshness::Fresh).await.unwrap().is_none());
    bench.delete(&Resource { id: failed.assigned.unwrap(), ..nat }).await;
}

#[tokio::test]
async fn an_intent_does_not_claim_what_another_intent_made() {
    let bench = Bench::start().await;
    vpc(&bench, "taken").await;
    let ours = json!({"cidr_block": "10.0.0.0/16", "tags": named("taken")});
    let ours = bench.declare("aws.ec2.vpc", ours);
    assert!(Bench::impatient(&bench.url).await.recover(&ours).await.is_none());

    let tags = json!({"Name": "taken", "kubernetes.io/cluster/lab.example.com.au": "owned"});
    let neighbour =
        bench.declare("aws.ec2.vpc", json!({"cidr_block": "10.0.0.0/16", "tags": tags}));
    assert!(bench.try_read(&neighbour, Freshness::Fresh).await.unwrap().is_none());
}

#[tokio::test]
async fn a_survey_of_many_takes_no_more_requests_than_one_of_few() {
    let bench = Bench::start().await;
    let (vpc, image) = (vpc(&bench, "many").await, cycle::any_image(&bench).await);
    let (mut all, mut counts) = (Vec::new(), Vec::new());
    for numbers in [0..1, 1..4] {
        for number in numbers {
            let name = format!("n{number:03}");
            let group = group(&bench, &vpc, &name).await;
            let rule = json!({
                "security_group_id": group.get("id"),
                "type": "egress",
                "protocol": "-1",
                "cidr_block": "0.0.0.0/0",
            });
            let template = json!({"name": name, "image_id": image});
            all.extend([
                bench.create("aws.ec2.subnet", subnet_in(&vpc, number)).await,
                bench.create("aws.ec2.volume", volume(&name)).await,
                bench.create("aws.ec2.security_group_rule", rule).await,
                bench.create("aws.ec2.launch_template", template).await,
                group,
            ]);
        }
        let planner = Bench::at(&bench.url).await;
        let before = bench.requests().await.len();
        let read = join_all(all.iter().map(|each| planner.read(each, Freshness::Survey))).await;
        assert!(read.iter().all(Option::is_some));
        counts.push(bench.requests().await.len() - before);
    }
    assert_eq!(counts, [6, 6]);
}

#[tokio::test]
async fn a_volume_that_has_lost_its_tags_is_still_found() {
    let bench = Bench::start().await;
    let volume = bench.create("aws.ec2.volume", volume("bare")).await;
    bench.ec2("DeleteTags", &[("ResourceId.1", volume.get("id"))]).await;
    let live = Bench::at(&bench.url).await.try_read(&volume, Freshness::Survey).await.unwrap();
    assert_eq!(live.map(|live| live.stamp), Some(None));
}

#[tokio::test]
async fn a_new_groups_default_egress_is_not_there_to_be_shared() {
    let bench = Bench::start().await;
    let vpc = vpc(&bench, "egress").await;
    let open = |group: &str| {
        let rule = json!({"type": "egress", "protocol": "-1", "cidr_block": "0.0.0.0/0"});
        bench
            .declare("aws.ec2.security_group_rule", and(&rule, json!({"security_group_id": group})))
    };
    let unfinished = json!({"vpc_id": vpc.get("id"), "name": "ours"});
    let unfinished = bench.declare("aws.ec2.security_group", unfinished);
    bench.try_create(&unfinished).await.unwrap();
    let ours = bench.recover(&unfinished).await.unwrap().server_id;
    assert!(bench.try_read(&open(ours.as_str()), Freshness::Fresh).await.unwrap().is_none());

    let theirs = [("VpcId", vpc.get("id")), ("GroupName", "theirs"), ("GroupDescription", "d")];
    let reply = bench.ec2("CreateSecurityGroup", &theirs).await;
    let theirs = reply.split(['<', '>']).find(|text| text.starts_with("sg-")).unwrap();
    assert!(bench.try_read(&open(theirs), Freshness::Fresh).await.unwrap().is_some());
}

#[tokio::test]
async fn a_tag_that_someone_has_changed_is_no_longer_ours() {
    let bench = Bench::start().await;
    let vpc = vpc(&bench, "shared").await;
    let tag = json!({"resource_id": vpc.get("id"), "key": "k", "value": "ours"});
    let tag = bench.create("aws.ec2.tag", tag).await;
    let ours = bench.live(&tag).await;
    let theirs = [("ResourceId.1", vpc.get("id")), ("Tag.1.Key", "k"), ("Tag.1.Value", "theirs")];
    bench.ec2("CreateTags", &theirs).await;
    assert_ne!(bench.live(&tag).await.server_id, ours.server_id);

    let racing = Bench::impatient(&bench.url).await;
    racing.try_delete(&tag, &ours).await.unwrap();
    assert_eq!(racing.live(&tag).await.fields.text("value"), Some("theirs"));
}

#[tokio::test]
async fn someone_elses_template_version_is_superseded_and_not_promoted() {
    let bench = Bench::start().await;
    let written = json!({"name": "nodes", "instance_type": "t3.medium"});
    let mut template = bench.create("aws.ec2.launch_template", written.clone()).await;
    let theirs = [
        ("LaunchTemplateId", template.get("id")),
        ("LaunchTemplateData.InstanceType", "t3.medium"),
        ("LaunchTemplateData.EbsOptimized", "true"),
    ];
    bench.ec2("CreateLaunchTemplateVersion", &theirs).await;
    bench.update(&mut template, written).await;
    assert_eq!(template.seen.int("latest_version"), Some(3));
    assert_eq!(template.seen.get("ebs_optimized"), None);
}

#[tokio::test]
async fn a_delete_that_stays_blocked_is_refused_with_its_code() {
    let bench = Bench::start().await;
    let vpc = vpc(&bench, "held").await;
    bench.create("aws.ec2.subnet", subnet_in(&vpc, 1)).await;
    let (live, hurried) = (bench.live(&vpc).await, Bench::impatient(&bench.url).await);
    let error = hurried.try_delete(&vpc, &live).await.unwrap_err();
    assert_eq!(error.fate, Fate::Refused);
    assert!(error.message.ends_with("(DependencyViolation, from ec2:DeleteVpc)"), "{error}");
}

#[tokio::test]
async fn a_look_up_names_what_is_missing() {
    let bench = Bench::start().await;
    for (kind, arguments, expected) in [
        ("aws.ec2.vpc", json!({"id": "vpc-0123"}), "VPC vpc-0123"),
        ("aws.ec2.key_pair", json!({"key_name": "k"}), "key pair k"),
        ("aws.ec2.eip", json!({"public_ip": "192.0.2.1"}), "elastic IP 192.0.2.1"),
        ("aws.ec2.instance_type", json!({"instance_type": "no"}), "instance type no"),
        (
            "aws.ec2.image",
            json!({"owner": "self", "name": "x*"}),
            "image named \"x*\" of owner self",
        ),
    ] {
        let error = bench.look_up(kind, arguments).await.unwrap_err();
        assert_eq!(error.message, format!("there is no {expected} in {REGION}"));
    }
}

#[test]
fn a_rule_that_names_another_group_goes_before_both() {
    let ties = |source| {
        let rule = json!({
            "security_group_id": "sg-a",
            "type": "ingress",
            "protocol": "-1",
            "source_security_group_id": source,
        });
        let model = model("aws.ec2.security_group_rule");
        let references = model.references(&completed(model, rule, &settings()).0);
        references.into_iter().map(|reference| reference.tie).collect::<Vec<_>>()
    };
    assert_eq!(ties("sg-b"), [Tie::Holds, Tie::Holds]);
    assert_eq!(ties("sg-a")[0], Tie::Within);
}

#[test]
fn bad_values_are_named_before_anything_is_sent() {
    let route = json!({"route_table_id": "rtb-1", "destination_cidr_block": "0.0.0.0/0"});
    let rule = json!({"security_group_id": "sg-1", "type": "ingress", "cidr_block": "10.0.0.0/8"});
    // Too large for EC2 even when compressed.
    let noise: String = (1..9000_u64).map(|n| format!("{:x}", n.wrapping_pow(11) >> 32)).collect();
    for (kind, written, path) in [
        ("vpc", json!({"cidr_block": "::/0", "tags": named("n")}), "cidr_block"),
        ("vpc", json!({"cidr_block": "10.0.0.0/16"}), "tags"),
        ("eip", json!({"tags": {"Name": "n", "moorage-owner": "me"}}), "tags"),
        ("route", route.clone(), "gateway_id"),
        ("route", and(&route, json!({"nat_gateway_id": "nat-1/../x"})), "nat_gateway_id"),
        ("security_group_rule", and(&rule, json!({"protocol": "tcp", "from_port": 1})), "to_port"),
        ("key_pair", json!({"key_name": "k", "public_key": "-----BEGIN"}), "public_key"),
        ("launch_template", json!({"name": "n", "user_data": noise}), "user_data"),
    ] {
        let (_, faults) = completed(model(&format!("aws.ec2.{kind}")), written, &settings());
        assert_eq!(faults.iter().map(|fault| &fault.path).collect::<Vec<_>>(), [path], "{kind}");
    }
}

#[test]
fn encryption_that_the_account_imposes_is_no_difference() {
    let asked = Fields::new().with("encrypted", false).with("kms_key_id", "alias/etcd");
    let live = Fields::new().with("encrypted", true).with("kms_key_id", "arn:aws:kms:r:1:key/k");
    assert_eq!(unmet(model("aws.ec2.volume").schema(), &asked, &live), []);
}

fn settings() -> Fields {
    Fields::new().with("region", REGION).with("account", "123456789012")
}

fn volume(name: &str) -> Json {
    json!({"availability_zone": ZONE, "size": 1, "tags": named(name)})
}
