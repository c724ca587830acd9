//! The kinds outside EC2, against the sandbox.

use futures::future::join_all;
use moorage_core::{Fields, Value};
use moorage_engine::{Fate, Freshness};
use serde_json::json;

use crate::{
    bench::{Bench, and, completed, model},
    ec2_cycles::{subnet_in, vpc},
    outsider::Outsider,
    service_cycles::{self as cycle, document, grant, place_for_machines, record, role_for},
};

const GROUP: &str = "aws.autoscaling.group";

#[tokio::test]
async fn a_role_is_held_by_all_that_is_on_it() {
    cycle::of_a_role(&Bench::start().await).await;
}

#[tokio::test]
async fn an_oidc_providers_audiences_change_in_place() {
    cycle::of_an_oidc_provider(&Bench::start().await, ["new", "amazonaws.com"]).await;
}

#[tokio::test]
async fn a_rule_is_held_by_its_targets() {
    cycle::of_a_queue_and_its_events(&Bench::start().await).await;
}

#[tokio::test]
async fn an_object_stays_the_same_one_when_we_rewrite_it() {
    cycle::of_an_object(&Bench::start().await).await;
}

#[tokio::test]
async fn a_record_is_found_however_its_name_is_spelt() {
    cycle::of_records(&Bench::start().await).await;
}

#[tokio::test]
async fn a_load_balancer_gains_a_subnet_in_place() {
    cycle::of_a_load_balancer(&Bench::start().await).await;
}

#[tokio::test]
async fn a_group_its_hook_and_its_warm_pool_change_in_place() {
    cycle::of_a_group(&Bench::start().await).await;
}

#[tokio::test]
async fn a_group_goes_to_a_mixed_policy_and_back_and_what_is_removed_is_reset() {
    let bench = Bench::start().await;
    let (_, plain) = place_for_machines(&bench).await;
    let mut group = bench.create(GROUP, plain.clone()).await;
    let price = "mixed_instances_policy.instances_distribution.spot_max_price";
    let by_type = json!({
        "mixed_instances_policy.override": [{"instance_type": "m5.large"}, {"instance_type": "m5.xlarge"}],
        "mixed_instances_policy.instances_distribution.on_demand_percentage_above_base_capacity": 0,
        "mixed_instances_policy.instances_distribution.spot_instance_pools": 3,
        price: "0.1",
        "capacity_rebalance": true,
        "max_instance_lifetime": 172_800,
    });
    bench.update(&mut group, and(&plain, by_type)).await;
    let by_size = json!({
        "mixed_instances_policy.override": [{
            "instance_requirements.vcpu_count.min": 2,
            "instance_requirements.memory_mib.min": 0,
            "instance_requirements.excluded_instance_types": ["t2.*"],
        }],
        "mixed_instances_policy.instances_distribution.spot_allocation_strategy": "capacity-optimized",
    });
    bench.update(&mut group, and(&plain, by_size)).await;
    assert_eq!((group.get(price), group.seen.bool("capacity_rebalance")), ("", Some(false)));
    bench.update(&mut group, plain).await;
    assert_eq!(group.seen.bool("mixed_instances_policy"), Some(false));
}

#[tokio::test]
async fn the_autoscalers_size_and_anothers_target_group_are_left_as_they_are() {
    let bench = Bench::start().await;
    let (vpc, plain) = place_for_machines(&bench).await;
    let ours = cycle::target_group(&bench, &vpc, "ours").await;
    let theirs = cycle::target_group(&bench, &vpc, "theirs").await;
    let attached = and(&plain, json!({"target_group": [{"arn": ours.get("arn")}]}));
    let mut group = bench.create(GROUP, attached.clone()).await;
    for call in [
        "SetDesiredCapacity&DesiredCapacity=4".to_owned(),
        format!("AttachLoadBalancerTargetGroups&TargetGroupARNs.member.1={}", theirs.id),
    ] {
        let form =
            format!("Version=2011-01-01&AutoScalingGroupName={}&Action={call}", group.get("name"));
        let headers = [("content-type", "application/x-www-form-urlencoded")];
        Outsider(&bench).send("autoscaling", "POST /", &headers, form).await;
    }
    assert_eq!(bench.compare(&group, attached).await, Default::default());

    bench.update(&mut group, and(&plain, json!({"max_size": 9}))).await;
    assert_eq!(group.seen["target_group"].texts(), [theirs.get("arn")]);
    assert_eq!(group.seen.int("desired_capacity"), Some(4));
    let versions = group.seen.list("instances").iter().filter_map(Value::as_map);
    let versions: Vec<_> =
        versions.map(|machine| machine.text("launch_template_version")).collect();
    assert_eq!(versions, [Some("1"); 4]);
}

#[tokio::test]
async fn a_survey_reads_all_groups_in_one_request_and_all_roles_in_another() {
    let bench = Bench::start().await;
    let (_, plain) = place_for_machines(&bench).await;
    let mut all = Vec::new();
    for name in ["a", "b", "c"] {
        let group = bench.create(GROUP, and(&plain, json!({"name": name, "min_size": 0}))).await;
        let pool =
            json!({"autoscaling_group_arn": group.get("arn"), "max_group_prepared_capacity": 0});
        let role = bench.create("aws.iam.role", role_for(name, "ec2.amazonaws.com")).await;
        let policy = bench.create("aws.iam.role_policy", grant(&role, name, "*")).await;
        all.extend([bench.create("aws.autoscaling.warm_pool", pool).await, group, role, policy]);
    }
    let next_run = Bench::at(&bench.url).await;
    let before = bench.requests().await.len();
    let found =
        join_all(all.iter().map(|resource| next_run.read(resource, Freshness::Survey))).await;
    assert!(found.iter().all(Option::is_some));
    assert_eq!(bench.requests().await.len() - before, 2);
}

#[tokio::test]
async fn a_namesake_made_since_is_another_resource() {
    let bench = Bench::start().await;
    let (_, group) = place_for_machines(&bench).await;
    let rule = json!({"name": "spot", "event_pattern": r#"{"source": ["aws.ec2"]}"#});
    let role = role_for("nodes", "ec2.amazonaws.com");
    for (kind, written) in [(GROUP, group), ("aws.events.rule", rule), ("aws.iam.role", role)] {
        let first = bench.create(kind, written.clone()).await;
        let server_id = bench.live(&first).await.server_id;
        bench.delete(&first).await;
        bench.create(kind, written).await;
        let now = bench.try_read(&first, Freshness::Fresh).await.unwrap();
        assert_ne!(now.map(|live| live.server_id), Some(server_id), "{kind}");
    }
}

#[tokio::test]
async fn a_record_that_is_anothers_is_neither_overwritten_nor_deleted() {
    let bench = Bench::start().await;
    let zone = Outsider(&bench).zone("example.com", None).await;
    let to = |address| record(&zone, "api.example.com", address);
    let ours = bench.create("aws.route53.record", to("192.0.2.1")).await;
    let as_we_made_it = bench.live(&ours).await;
    bench.delete(&ours).await;
    let theirs = bench.create("aws.route53.record", to("192.0.2.2")).await;

    assert_eq!(bench.try_create(&ours).await.unwrap_err().fate, Fate::Refused);
    assert_eq!(bench.try_delete(&ours, &as_we_made_it).await.unwrap_err().fate, Fate::Stale);
    let now = bench.live(&theirs).await;
    assert_eq!(now.fields["records"].texts(), ["192.0.2.2"]);
    assert_ne!(now.server_id, as_we_made_it.server_id);
}

#[tokio::test]
async fn an_object_that_is_anothers_is_neither_overwritten_nor_deleted() {
    let bench = Bench::start().await;
    Outsider(&bench).bucket("oidc").await;
    let ours = bench.create("aws.s3.object", document("ours")).await;
    let as_we_made_it = bench.live(&ours).await;
    Outsider(&bench).send("s3", &format!("PUT /oidc/{}", ours.get("key")), &[], "theirs").await;

    assert_eq!(bench.try_create(&ours).await.unwrap_err().fate, Fate::Refused);
    assert_eq!(bench.try_delete(&ours, &as_we_made_it).await.unwrap_err().fate, Fate::Stale);
    let now = bench.live(&ours).await;
    assert_eq!((now.fields.text("content"), now.stamp), (Some("theirs"), None));
    assert_ne!(now.server_id, as_we_made_it.server_id);
}

#[tokio::test]
async fn a_listener_takes_a_certificate_in_place_and_a_new_address_takes_a_new_balancer() {
    let bench = Bench::start().await;
    let vpc = vpc(&bench, "secure").await;
    let subnet = bench.create("aws.ec2.subnet", subnet_in(&vpc, 1)).await;
    let at = |address| {
        let mapping = json!({"subnet_id": subnet.get("id"), "private_ipv4_address": address});
        json!({"name": "api", "internal": true, "subnet_mapping": [mapping]})
    };
    let balancer = bench.create("aws.elb.load_balancer", at("10.0.1.10")).await;
    let causes = bench.compare(&balancer, at("10.0.1.11")).await.causes;
    assert_eq!(causes.iter().map(|cause| &cause.path).collect::<Vec<_>>(), ["subnet_mapping"]);

    let plain = json!({
        "load_balancer_arn": balancer.get("arn"),
        "port": 443,
        "protocol": "TCP",
        "default_action.target_group_arn": cycle::target_group(&bench, &vpc, "api").await.get("arn"),
    });
    let mut listener = bench.create("aws.elb.listener", plain.clone()).await;
    let secure = json!({
        "protocol": "TLS",
        "certificate_arn": "arn:aws:acm:eu-west-1:123456789012:certificate/1",
        "ssl_policy": "ELBSecurityPolicy-TLS13-1-2-2021-06",
    });
    bench.update(&mut listener, and(&plain, secure)).await;
    bench.update(&mut listener, plain).await;
    assert_eq!(listener.get("certificate_arn"), "");
}

#[test]
fn what_aws_would_refuse_is_named_before_anything_is_sent() {
    let pools = "mixed_instances_policy.instances_distribution.spot_instance_pools";
    let strategy = "mixed_instances_policy.instances_distribution.spot_allocation_strategy";
    for (kind, written, path) in [
        (GROUP, json!({"min_size": 3, "max_size": 2}), "min_size"),
        (GROUP, json!({"max_instance_lifetime": 3600}), "max_instance_lifetime"),
        (GROUP, json!({pools: 3, strategy: "capacity-optimized"}), pools),
        ("aws.iam.role", json!({"name": "a/b"}), "name"),
        ("aws.iam.role", json!({"tags": {"team": "R&D", "größe": "a b"}}), "tags"),
        ("aws.elb.load_balancer", json!({"tags": {"a,b": ""}}), "tags"),
        ("aws.iam.role_policy", json!({"policy": "{"}), "policy"),
        ("aws.iam.role_policy_attachment", json!({"policy_arn": "ReadOnly"}), "policy_arn"),
        ("aws.elb.listener", json!({"protocol": "TLS"}), "certificate_arn"),
        ("aws.elb.target_group", json!({"name": "api.example.com"}), "name"),
        ("aws.route53.record", json!({"alias.name": "a", "ttl": 60}), "ttl"),
    ] {
        let (_, faults) = completed(model(kind), written, &Fields::new());
        assert_eq!(faults.iter().map(|fault| &fault.path).collect::<Vec<_>>(), [path]);
    }
}
