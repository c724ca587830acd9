//! Each EC2 kind from its create to its delete, in terms that any server of the API can meet.

use moorage_core::{Json, Value};
use moorage_engine::Freshness;
use serde_json::json;

use crate::bench::{Bench, OWNER, Resource, and, named};

pub const ZONE: &str = "eu-west-1a";
const PUBLIC_KEY: &str =
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g ada@laptop\n";

pub async fn vpc(bench: &Bench, name: &str) -> Resource {
    bench.create("aws.ec2.vpc", json!({"cidr_block": "10.0.0.0/16", "tags": named(name)})).await
}

pub fn subnet_in(vpc: &Resource, number: u8) -> Json {
    json!({
        "vpc_id": vpc.get("id"),
        "availability_zone": ZONE,
        "cidr_block": format!("10.0.{number}.0/24"),
        "tags": named(&format!("{}-{number}", vpc.get("id"))),
    })
}

pub async fn group(bench: &Bench, vpc: &Resource, name: &str) -> Resource {
    let written = json!({"vpc_id": vpc.get("id"), "name": name, "tags": named(name)});
    bench.create("aws.ec2.security_group", written).await
}

async fn delete_all(bench: &Bench, resources: impl IntoIterator<Item = &Resource>) {
    for resource in resources {
        bench.delete(resource).await;
    }
}

pub async fn of_a_vpc(bench: &Bench) {
    let written = json!({
        "cidr_block": "10.0.0.0/16",
        "enable_dns_support": true,
        "enable_dns_hostnames": true,
        "tags": and(&named("a*b?/c"), json!({"team": "a & <b>", "empty": "", "old": "1"})),
    });
    let mut vpc = bench.create("aws.ec2.vpc", written.clone()).await;
    assert_eq!(bench.live(&vpc).await.stamp.unwrap().as_str(), OWNER);
    let namesake = bench.declare("aws.ec2.vpc", written.clone());
    for freshness in [Freshness::Survey, Freshness::Fresh] {
        let found = bench.try_read(&namesake, freshness).await.unwrap().unwrap();
        assert_eq!(found.assigned.as_ref(), Some(&vpc.id));
    }

    let theirs = [("ResourceId.1", vpc.get("id")), ("Tag.1.Key", "theirs"), ("Tag.1.Value", "x")];
    bench.ec2("CreateTags", &theirs).await;
    let edits = json!({
        "assign_generated_ipv6_cidr_block": true,
        "enable_dns_support": false,
        "enable_dns_hostnames": false,
        "tags": and(&named("a*b?/c"), json!({"team": "c"})),
    });
    bench.update(&mut vpc, and(&written, edits)).await;
    assert!(vpc.get("ipv6_cidr_block").ends_with("/56"));
    assert_eq!(
        vpc.seen["tags"].to_json(),
        and(&named("a*b?/c"), json!({"team": "c", "theirs": "x"}))
    );

    let range = json!({"vpc_id": vpc.get("id"), "cidr_block": "10.1.0.9/16"});
    let range = bench.create("aws.ec2.vpc_ipv4_cidr_block_association", range).await;
    let options = json!({
        "domain_name": "eu-west-1.compute.internal",
        "domain_name_servers": ["AmazonProvidedDNS"],
        "tags": named("options"),
    });
    let options = bench.create("aws.ec2.vpc_dhcp_options", options).await;
    let association = json!({"vpc_id": vpc.get("id"), "dhcp_options_id": options.get("id")});
    let association = bench.create("aws.ec2.vpc_dhcp_options_association", association).await;

    let found = bench.look_up("aws.ec2.vpc", json!({"id": vpc.get("id")})).await.unwrap();
    assert_eq!(found["cidr_blocks"], Value::from(vec!["10.0.0.0/16", "10.1.0.0/16"]));
    assert_eq!(found["ipv6_cidr_block"], vpc.seen["ipv6_cidr_block"]);
    delete_all(bench, [&association, &options, &range, &vpc]).await;
}

pub async fn of_a_routed_network(bench: &Bench) {
    let vpc = json!({
        "cidr_block": "10.0.0.0/16",
        "assign_generated_ipv6_cidr_block": true,
        "tags": named("routed"),
    });
    let vpc = bench.create("aws.ec2.vpc", vpc).await;
    let in_vpc = |name| json!({"vpc_id": vpc.get("id"), "tags": named(name)});
    let written = and(&subnet_in(&vpc, 1), json!({"map_public_ip_on_launch": true}));
    let mut subnet = bench.create("aws.ec2.subnet", written).await;
    let ipv6 = json!({
        "ipv6_cidr_block": vpc.get("ipv6_cidr_block").replace("/56", "/64"),
        "assign_ipv6_address_on_creation": true,
    });
    bench.update(&mut subnet, and(&subnet_in(&vpc, 1), ipv6)).await;
    assert_eq!(subnet.seen.bool("map_public_ip_on_launch"), Some(false));

    let internet = bench.create("aws.ec2.internet_gateway", in_vpc("internet")).await;
    let egress = bench.create("aws.ec2.egress_only_internet_gateway", in_vpc("egress")).await;
    let address = bench.create("aws.ec2.eip", json!({"tags": named("nat")})).await;
    let (subnet_id, allocation_id) = (subnet.get("id"), address.get("id"));
    let nat = json!({"subnet_id": subnet_id, "allocation_id": allocation_id, "tags": named("nat")});
    let nat = bench.create("aws.ec2.nat_gateway", nat).await;
    assert_eq!(nat.get("public_ip"), address.get("public_ip"));

    let table = bench.create("aws.ec2.route_table", in_vpc("first")).await;
    let other = bench.create("aws.ec2.route_table", in_vpc("second")).await;
    let anywhere =
        json!({"route_table_id": table.get("id"), "destination_cidr_block": "0.0.0.0/0"});
    let written = and(&anywhere, json!({"gateway_id": internet.get("id")}));
    let mut route = bench.create("aws.ec2.route", written).await;
    bench.update(&mut route, and(&anywhere, json!({"nat_gateway_id": nat.get("id")}))).await;
    let route6 = json!({
        "route_table_id": table.get("id"),
        "destination_ipv6_cidr_block": "::/0",
        "egress_only_gateway_id": egress.get("id"),
    });
    let route6 = bench.create("aws.ec2.route", route6).await;
    let using =
        |table: &Resource| json!({"subnet_id": subnet_id, "route_table_id": table.get("id")});
    let mut association = bench.create("aws.ec2.route_table_association", using(&table)).await;
    bench.update(&mut association, using(&other)).await;
    bench.delete(&association).await;
    // This one goes with its subnet.
    bench.create("aws.ec2.route_table_association", using(&table)).await;

    for (kind, resource, path, expected) in [
        ("aws.ec2.vpc", &vpc, "internet_gateway_id", internet.get("id")),
        ("aws.ec2.vpc", &vpc, "egress_only_gateway_id", egress.get("id")),
        ("aws.ec2.subnet", &subnet, "availability_zone", ZONE),
        ("aws.ec2.nat_gateway", &nat, "subnet_id", subnet_id),
        ("aws.ec2.eip", &address, "public_ip", address.get("public_ip")),
    ] {
        let found = bench.look_up(kind, json!({"id": resource.get("id")})).await.unwrap();
        assert_eq!(found.text(path), Some(expected), "{kind}");
    }
    let all = [&route, &route6, &nat, &address, &subnet, &table, &other, &egress, &internet, &vpc];
    delete_all(bench, all).await;
}

pub async fn of_security_groups(bench: &Bench) {
    let vpc = vpc(bench, "guarded").await;
    let (nodes, api) = (group(bench, &vpc, "nodes").await, group(bench, &vpc, "api").await);
    let mut rules = Vec::new();
    for rule in [
        json!({"type": "egress", "protocol": "all", "cidr_block": "0.0.0.0/0"}),
        json!({"type": "egress", "protocol": "-1", "to_port": 0, "ipv6_cidr_block": "::/0"}),
        json!({"protocol": "6", "from_port": 22, "to_port": 22, "cidr_block": "10.1.2.3/8"}),
        json!({"protocol": "tcp", "from_port": 22, "to_port": 22, "cidr_block": "192.0.2.0/24"}),
        json!({"protocol": "icmp", "from_port": 3, "to_port": 4, "cidr_block": "0.0.0.0/0"}),
        json!({"protocol": "icmpv6", "ipv6_cidr_block": "2001:DB8:0::/32"}),
        json!({"protocol": "4", "source_security_group_id": api.get("id")}),
        json!({"protocol": "-1", "source_security_group_id": nodes.get("id")}),
    ] {
        let ingress = json!({"security_group_id": nodes.get("id"), "type": "ingress"});
        rules.push(bench.create("aws.ec2.security_group_rule", and(&ingress, rule)).await);
    }
    assert_eq!(rules[2].id.as_str(), format!("{}/ingress/tcp/22-22/10.0.0.0/8", nodes.id));
    // A declared rule that lets everything out is not taken for the default one.
    assert_eq!(bench.live(&nodes).await.fields.bool("default_egress_rule"), Some(false));

    let found =
        bench.look_up("aws.ec2.security_group", json!({"id": api.get("id")})).await.unwrap();
    assert_eq!(found.text("vpc_id"), Some(vpc.get("id")));
    delete_all(bench, rules.iter().chain([&nodes, &api, &vpc])).await;
}

pub async fn of_a_tag(bench: &Bench) {
    let vpc = vpc(bench, "shared").await;
    let before = bench.live(&vpc).await.fields;
    let tag = json!({"resource_id": vpc.get("id"), "key": "kubernetes.io/role/elb", "value": "1"});
    let tag = bench.create("aws.ec2.tag", tag).await;
    bench.delete(&tag).await;
    assert_eq!(bench.live(&vpc).await.fields["tags"], before["tags"]);
    bench.delete(&vpc).await;
}

pub async fn of_a_members_disk_and_address(bench: &Bench) {
    let written = json!({
        "availability_zone": ZONE,
        "size": 20,
        "type": "gp3",
        "iops": 3000,
        "throughput": 125,
        "encrypted": true,
        "tags": named("etcd"),
    });
    let mut volume = bench.create("aws.ec2.volume", written.clone()).await;
    bench.update(&mut volume, and(&written, json!({"size": 30}))).await;
    let shrinking = bench.compare(&volume, written).await;
    assert_eq!((shrinking.updates.len(), &*shrinking.causes[0].path), (0, "size"));

    let vpc = vpc(bench, "members").await;
    let subnet = bench.create("aws.ec2.subnet", subnet_in(&vpc, 1)).await;
    let (one, other) = (group(bench, &vpc, "one").await, group(bench, &vpc, "other").await);
    let written = json!({
        "subnet_id": subnet.get("id"),
        "private_ip": "10.0.1.10",
        "security_groups": [one.get("id")],
        "description": "member a",
        "source_dest_check": false,
        "tags": named("member"),
    });
    let mut interface = bench.create("aws.ec2.network_interface", written.clone()).await;
    let edits = json!({"security_groups": [other.get("id"), one.get("id")], "description": "b"});
    bench.update(&mut interface, and(&written, edits)).await;
    delete_all(bench, [&volume, &interface, &one, &other, &subnet, &vpc]).await;
}

pub async fn any_image(bench: &Bench) -> String {
    let newest = json!({"owner": "099720109477", "name": "ubuntu/images/*"});
    let image = bench.look_up("aws.ec2.image", newest).await.unwrap();
    let by_id = bench.look_up("aws.ec2.image", json!({"id": image.text("id")})).await.unwrap();
    assert_eq!(by_id, image);
    assert!(image.text("root_device_name").unwrap().starts_with("/dev/"));
    image.text("id").unwrap().to_owned()
}

pub async fn of_a_launch_template(bench: &Bench) {
    let key = json!({"key_name": "lab-c4:a6/b", "public_key": PUBLIC_KEY, "tags": named("key")});
    let mut pair = bench.create("aws.ec2.key_pair", key.clone()).await;
    bench.update(&mut pair, and(&key, json!({"tags": named("renamed")}))).await;
    bench.look_up("aws.ec2.key_pair", json!({"key_name": "lab-c4:a6/b"})).await.unwrap();
    let machine = json!({"instance_type": "m5d.large"});
    let machine = bench.look_up("aws.ec2.instance_type", machine).await.unwrap();
    assert_eq!(machine["architectures"], Value::from(vec!["x86_64"]));
    assert_eq!(machine.int("instance_store_disks"), Some(1));

    let vpc = vpc(bench, "templates").await;
    let group = group(bench, &vpc, "nodes").await;
    let plain = json!({
        "name": "nodes.lab.example.com",
        "image_id": any_image(bench).await,
        "instance_type": "t3.medium",
        "network_interfaces": [{"device_index": 0, "security_groups": [group.get("id")]}],
        "tags": named("nodes"),
    });
    let full = and(
        &plain,
        json!({
            "key_name": "lab-c4:a6/b",
            "ebs_optimized": true,
            "metadata_options.http_tokens": "required",
            "metadata_options.http_protocol_ipv6": "disabled",
            "metadata_options.http_put_response_hop_limit": 1,
            "monitoring.enabled": false,
            "credit_specification.cpu_credits": "standard",
            "instance_market_options.market_type": "spot",
            "instance_market_options.spot_options.max_price": "0.1",
            "placement.tenancy": "dedicated",
            "private_dns_name_options.hostname_type": "resource-name",
            "private_dns_name_options.enable_resource_name_dns_aaaa_record": false,
            "user_data": "#!/bin/sh\r\necho 'é & <b>'\n",
            "network_interfaces": [{
                "device_index": 0,
                "security_groups": [group.get("id")],
                "associate_public_ip_address": false,
                "delete_on_termination": true,
                "ipv6_address_count": 0,
            }],
            "block_device_mappings": [
                {"device_name": "/dev/xvda", "ebs.volume_size": 64, "ebs.encrypted": true},
                {"device_name": "/dev/sdc", "virtual_name": "ephemeral0"},
            ],
            "tag_specifications": [
                {"resource_type": "instance", "tags": and(&named("nodes"), json!({"empty": ""}))},
                {"resource_type": "volume", "tags": named("nodes")},
            ],
        }),
    );
    let mut template = bench.create("aws.ec2.launch_template", full.clone()).await;
    bench.update(&mut template, plain).await;
    assert_eq!(template.seen.int("latest_version"), Some(2));
    assert_eq!((template.seen.get("key_name"), template.seen.get("user_data")), (None, None));
    let interface = template.seen.list("network_interfaces")[0].as_map().unwrap();
    assert_eq!(interface.get("associate_public_ip_address"), None);
    bench.update(&mut template, full).await;
    delete_all(bench, [&template, &pair, &group, &vpc]).await;
}
