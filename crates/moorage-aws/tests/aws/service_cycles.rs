//! Each kind outside EC2 from its create to its delete, in terms that any server can meet.

use moorage_core::{Json, Value};
use serde_json::json;

use crate::{
    bench::{Bench, OWNER, REGION, Resource, and, named},
    ec2_cycles::{group, subnet_in, vpc},
    outsider::Outsider,
};

pub const READ_ONLY: &str = "arn:aws:iam::aws:policy/ReadOnlyAccess";

fn policy(statement: Json) -> String {
    let statement = and(&json!({"Effect": "Allow"}), statement);
    format!("{:#}", json!({"Version": "2012-10-17", "Statement": [statement]}))
}

pub fn role_for(name: &str, service: &str) -> Json {
    let trust = policy(json!({"Action": "sts:AssumeRole", "Principal": {"Service": service}}));
    json!({"name": name, "assume_role_policy": trust, "tags": named(name)})
}

pub fn grant(role: &Resource, name: &str, resource: &str) -> Json {
    let policy = policy(json!({"Action": ["s3:Get*"], "Resource": resource}));
    json!({"role": role.get("arn"), "name": name, "policy": policy})
}

/// A tag is added, and those of [`named`] lose one and change the other.
fn retagged() -> Json {
    json!({"tags": {"Name": "renamed", "team": "a b"}})
}

/// Creates a resource, then changes its tags and `edits` in place.
async fn create_and_edit(bench: &Bench, kind: &str, written: Json, edits: Json) -> Resource {
    let written = and(&written, json!({"tags": named("first")}));
    let mut resource = bench.create(kind, written.clone()).await;
    assert_eq!(bench.live(&resource).await.stamp.unwrap().as_str(), OWNER);
    bench.update(&mut resource, and(&and(&written, edits), retagged())).await;
    assert_eq!(resource.seen["tags"].to_json(), retagged()["tags"]);
    resource
}

async fn delete_in_turn(bench: &Bench, resources: &[&Resource]) {
    for resource in resources {
        bench.delete(resource).await;
    }
}

pub async fn of_a_role(bench: &Bench) {
    let bounded = json!({"path": "/lab/", "permissions_boundary": READ_ONLY});
    let mut role =
        bench.create("aws.iam.role", and(&role_for("nodes", "ec2.amazonaws.com"), bounded)).await;
    let edits = and(&retagged(), json!({"path": "/lab/"}));
    bench.update(&mut role, and(&role_for("nodes", "ecs.amazonaws.com"), edits)).await;
    assert_eq!(role.get("permissions_boundary"), "");

    let mut inline =
        bench.create("aws.iam.role_policy", grant(&role, "own", "arn:aws:s3:::a+b/%20")).await;
    bench.update(&mut inline, grant(&role, "own", "*")).await;
    let attachment = json!({"role": role.get("arn"), "policy_arn": READ_ONLY});
    let attachment = bench.create("aws.iam.role_policy_attachment", attachment).await;

    let other = bench.create("aws.iam.role", role_for("other", "ec2.amazonaws.com")).await;
    let (written, edits) =
        (json!({"name": "nodes", "role": other.get("arn")}), json!({"role": role.get("arn")}));
    let profile = create_and_edit(bench, "aws.iam.instance_profile", written, edits).await;
    let found =
        bench.look_up("aws.iam.instance_profile", json!({"name": profile.get("arn")})).await;
    assert_eq!(found.unwrap().text("role"), Some(role.get("arn")));

    let holders = bench.live(&role).await.holders;
    assert_eq!(holders, [&inline, &attachment, &profile].map(|holder| holder.id.clone()));
    delete_in_turn(bench, &[&profile, &attachment, &inline, &role, &other]).await;
}

pub async fn of_an_oidc_provider(bench: &Bench, later_audiences: [&str; 2]) {
    let written = json!({
        "url": "https://oidc.example.com/lab.example.com",
        "client_id_list": ["amazonaws.com", "old"],
        "thumbprint_list": ["9".repeat(40)],
    });
    let edits = json!({"client_id_list": later_audiences, "thumbprint_list": ["a".repeat(40)]});
    let provider = create_and_edit(bench, "aws.iam.openid_connect_provider", written, edits).await;
    bench.delete(&provider).await;
}

pub async fn of_a_queue_and_its_events(bench: &Bench) {
    let written = json!({
        "name": "lab-nth",
        "message_retention_seconds": 300,
        "sqs_managed_sse_enabled": true,
        "policy": policy(json!({"Action": "sqs:SendMessage", "Principal": {"Service": ["events.amazonaws.com"]}})),
    });
    let edits = json!({"message_retention_seconds": 600});
    let queue = create_and_edit(bench, "aws.sqs.queue", written, edits).await;

    let written =
        json!({"name": "lab.example.com-Spot", "event_pattern": r#"{"source": ["aws.ec2"]}"#});
    let edits = json!({"event_pattern": r#"{"source": ["aws.health"]}"#});
    let rule = create_and_edit(bench, "aws.events.rule", written, edits).await;
    let to =
        |arn: &str| json!({"rule_arn": rule.get("arn"), "target_id": "queue", "target_arn": arn});
    let mut target =
        bench.create("aws.events.target", to(&format!("{}-old", queue.get("arn")))).await;
    bench.update(&mut target, to(queue.get("arn"))).await;
    assert_eq!(bench.live(&rule).await.holders, std::slice::from_ref(&target.id));
    delete_in_turn(bench, &[&target, &rule, &queue]).await;
}

pub fn document(content: &str) -> Json {
    let key = "lab.example.com/.well-known/openid-configuration";
    json!({"bucket": "oidc", "key": key, "content": content, "content_type": "application/json"})
}

pub async fn of_an_object(bench: &Bench) {
    Outsider(bench).bucket("oidc").await;
    let bucket = bench.look_up("aws.s3.bucket", json!({"bucket": "oidc"})).await.unwrap();
    assert_eq!((bucket.text("region"), bucket.bool("takes_acls")), (Some(REGION), Some(true)));

    let public = json!({"acl": "public-read", "server_side_encryption": "AES256"});
    let mut object = bench.create("aws.s3.object", and(&document("{\"é\": 1}\n"), public)).await;
    let first = bench.live(&object).await.server_id;
    bench.update(&mut object, document("{}")).await;
    assert_eq!((object.get("acl"), bench.live(&object).await.server_id), ("private", first));
    bench.delete(&object).await;
}

pub fn record(zone: &str, name: &str, address: &str) -> Json {
    json!({"zone_id": zone, "name": name, "type": "A", "ttl": 60, "records": [address]})
}

pub async fn of_records(bench: &Bench) {
    let (ours, theirs) = (vpc(bench, "ours").await, vpc(bench, "theirs").await);
    let public = Outsider(bench).zone("example.com", None).await;
    let private = Outsider(bench).zone("example.com", Some(theirs.get("id"))).await;
    let above = json!({"containing": "api.lab.example.com"});
    let error = bench.look_up("aws.route53.zone", above.clone()).await.unwrap_err();
    assert!(error.message.contains(&public) && error.message.contains(&private), "{error}");
    let found = bench.look_up("aws.route53.zone", and(&above, json!({"private_zone": true}))).await;
    assert_eq!(found.unwrap()["vpc_ids"], Value::from(vec![theirs.get("id")]));

    let later =
        bench.create("aws.route53.record", record(&public, "www.example.com", "192.0.2.9")).await;
    let written = record(&format!("/hostedzone/{public}"), "API.example.com.", "192.0.2.1");
    let mut plain = bench.create("aws.route53.record", written.clone()).await;
    bench.update(&mut plain, and(&written, json!({"ttl": 300}))).await;
    let alias = json!({
        "zone_id": public,
        "name": "*.lab.example.com",
        "type": "A",
        "alias.name": "api.example.com",
        "alias.zone_id": public,
    });
    let alias = bench.create("aws.route53.record", alias).await;
    let association = json!({"zone_id": private, "vpc_id": ours.get("id")});
    let association = bench.create("aws.route53.zone_association", association).await;
    delete_in_turn(bench, &[&association, &alias, &plain, &later]).await;
}

pub async fn target_group(bench: &Bench, vpc: &Resource, name: &str) -> Resource {
    let written = json!({
        "name": name,
        "vpc_id": vpc.get("id"),
        "port": 443,
        "protocol": "TCP",
        "health_check.protocol": "HTTPS",
        "health_check.path": "/healthz",
        "health_check.interval": 30,
        "deregistration_delay": 30,
        "connection_termination": true,
    });
    let edits = json!({"health_check.healthy_threshold": 2, "deregistration_delay": 0});
    create_and_edit(bench, "aws.elb.target_group", written, edits).await
}

pub async fn of_a_load_balancer(bench: &Bench) {
    let vpc = vpc(bench, "balanced").await;
    let first = bench.create("aws.ec2.subnet", subnet_in(&vpc, 1)).await;
    let second = and(&subnet_in(&vpc, 2), json!({"availability_zone": "eu-west-1b"}));
    let second = bench.create("aws.ec2.subnet", second).await;
    let (old, new) = (group(bench, &vpc, "old").await, group(bench, &vpc, "new").await);
    let written = json!({
        "name": "api-lab",
        "internal": true,
        "subnet_mapping": [{"subnet_id": first.get("id")}],
        "security_groups": [old.get("id")],
        "enable_cross_zone_load_balancing": true,
    });
    let edits = json!({
        "subnet_mapping": [{"subnet_id": second.get("id")}, {"subnet_id": first.get("id")}],
        "security_groups": [new.get("id")],
        "enable_cross_zone_load_balancing": false,
    });
    let balancer = create_and_edit(bench, "aws.elb.load_balancer", written, edits).await;
    assert!(
        balancer.get("dns_name").contains("api-lab") && balancer.get("zone_id").starts_with('Z')
    );

    let (tcp, other) =
        (target_group(bench, &vpc, "tcp").await, target_group(bench, &vpc, "other").await);
    let to = |group: &Resource| json!({"default_action.target_group_arn": group.get("arn")});
    let written = json!({"load_balancer_arn": balancer.get("arn"), "port": 443, "protocol": "TCP"});
    let listener =
        create_and_edit(bench, "aws.elb.listener", and(&written, to(&tcp)), to(&other)).await;
    assert_eq!(bench.live(&balancer).await.holders, std::slice::from_ref(&listener.id));
    delete_in_turn(bench, &[&listener, &balancer, &tcp, &other, &old, &new, &first, &second, &vpc])
        .await;
}

/// A VPC, and a group of two machines in it as it would be written.
pub async fn place_for_machines(bench: &Bench) -> (Resource, Json) {
    let vpc = vpc(bench, "machines").await;
    let subnet = bench.create("aws.ec2.subnet", subnet_in(&vpc, 1)).await;
    let name = "/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64";
    let image = bench.look_up("aws.ssm.parameter", json!({"name": name})).await.unwrap();
    let template = json!({
        "name": "nodes",
        "image_id": image["value"],
        "instance_type": "t3.large",
        "tags": named("nodes"),
    });
    let template = bench.create("aws.ec2.launch_template", template).await;
    let written = json!({
        "name": "nodes.lab.example.com",
        "min_size": 2,
        "max_size": 4,
        "vpc_zone_identifier": [subnet.get("id")],
        "launch_template.id": template.get("id"),
        "max_instance_lifetime": 0,
    });
    (vpc, written)
}

pub async fn of_a_group(bench: &Bench) {
    let (vpc, plain) = place_for_machines(bench).await;
    let (old, new) =
        (target_group(bench, &vpc, "old").await, target_group(bench, &vpc, "new").await);
    let written = json!({
        "target_group": [{"arn": old.get("arn")}],
        "enabled_metrics": ["GroupMinSize", "GroupMaxSize"],
        "suspended_processes": ["AZRebalance"],
    });
    let edits = json!({
        "max_size": 6,
        "protect_from_scale_in": true,
        "target_group": [{"arn": new.get("arn")}],
        "suspended_processes": ["AlarmNotification"],
    });
    let group = create_and_edit(bench, "aws.autoscaling.group", and(&plain, written), edits).await;
    assert_eq!(group.seen["target_group"].texts(), [new.get("arn")]);
    assert_eq!(group.seen.int("desired_capacity"), Some(2));

    let on_group = json!({"autoscaling_group_arn": group.get("arn")});
    let hook =
        json!({"name": "drain", "lifecycle_transition": "autoscaling:EC2_INSTANCE_TERMINATING"});
    let lasting =
        |seconds| and(&and(&on_group, hook.clone()), json!({"heartbeat_timeout": seconds}));
    let mut hook = bench.create("aws.autoscaling.lifecycle_hook", lasting(300)).await;
    bench.update(&mut hook, lasting(600)).await;
    let limited = and(&on_group, json!({"min_size": 1, "max_group_prepared_capacity": 3}));
    let mut pool = bench.create("aws.autoscaling.warm_pool", limited).await;
    bench.update(&mut pool, on_group).await;
    delete_in_turn(bench, &[&pool, &hook, &group]).await;
}
