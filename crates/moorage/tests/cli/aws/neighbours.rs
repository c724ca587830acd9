//! Clusters whose names hold one another's, and networks that outlive a cluster.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::lab::{self, BALANCER, Cluster, HANDLER, IN_SHARED_VPC, NO_DNS, NO_HANDLER};
use crate::harness::{Run, Site};

const ZONES: [(&str, &str); 2] = [("Z0COM", "example.com."), ("Z0AU", "example.com.au.")];

/// Every whole name and id in a run's writes.
fn names_written(run: &Run) -> BTreeSet<String> {
    let writes = run.requests.iter().filter(|request| request.mutating);
    let text: String = writes.map(|write| format!("{} {} ", write.path, write.body)).collect();
    let names = text.split(|c: char| !c.is_alphanumeric() && !".-".contains(c));
    names.map(|name| name.trim_end_matches('.').to_owned()).collect()
}

/// By which a write would name the cluster's resources and records.
fn names_of(cluster: &Cluster) -> BTreeSet<String> {
    let resources = cluster.resources();
    let names = resources.iter().map(|it| it.id.rsplit(['/', ':']).next().unwrap().to_owned());
    names.chain(record_names(cluster)).collect()
}

fn record_names(cluster: &Cluster) -> [String; 2] {
    ["api", "api.internal"].map(|host| format!("{host}.{}", cluster.name))
}

fn records_of(site: &Site, cluster: &Cluster) -> Vec<Value> {
    let names = record_names(cluster).map(|name| Value::from(name + "."));
    let resources = site.cloud.resources();
    let records = resources.iter().filter_map(|it| it.body["ResourceRecordSets"].as_array());
    records.flatten().filter(|record| names.contains(&record["Name"])).cloned().collect()
}

#[test]
fn destroying_any_of_three_clusters_with_nested_names_writes_nothing_to_the_others() {
    let site = Site::empty();
    lab::plant_vpc(&site);
    for (id, name) in ZONES {
        site.cloud.put(&format!("arn:aws:route53:::hostedzone/{id}"), json!({"Name": name}));
    }
    let clusters = [(1, "example.com"), (2, "staging.example.com"), (3, "example.com.au")]
        .map(|(n, name)| Cluster::write(&site, name, n, &[IN_SHARED_VPC, BALANCER, HANDLER]));
    clusters[1..].iter().for_each(|cluster| _ = cluster.apply());

    let mut absent = &clusters[0];
    for doomed in &clusters {
        absent.apply();
        let others = || clusters.iter().filter(|other| other.name != doomed.name);
        let holdings = || -> Vec<_> {
            others().map(|other| (other.resources(), records_of(&site, other))).collect()
        };
        let (before, theirs) = (holdings(), others().flat_map(names_of).collect());
        assert!(before.iter().all(|(_, records)| records.len() == 2), "{before:#?}");

        let written = names_written(&doomed.destroy());
        let name = doomed.name;
        let queue = format!("{}-nth", name.replace('.', "-"));
        for own in [queue, format!("{name}-ASGLifecycle"), format!("nodes.{name}")] {
            assert!(written.contains(&own), "{own} is not among {written:#?}");
        }
        assert!(record_names(doomed).iter().all(|own| written.contains(own)), "{written:#?}");
        assert_eq!(&written & &theirs, BTreeSet::new());
        assert_eq!(holdings(), before);
        assert_eq!(records_of(&site, doomed), [Value::Null; 0]);
        others().for_each(|other| _ = other.assert_settled());
        absent = doomed;
    }
}

#[test]
fn a_shared_vpc_and_subnet_stay_with_their_own_tags_and_none_of_ours() {
    let site = Site::empty();
    lab::plant_vpc(&site);
    let subnet = json!({
        "VpcId": "vpc-0000cafe",
        "CidrBlock": "10.30.1.0/24",
        "AvailabilityZone": "eu-west-1a",
        "Tags": [{"Key": "kubernetes.io/role/elb", "Value": "1"}, {"Key": "team", "Value": "net"}],
    });
    lab::plant(&site, "subnet/subnet-0000cafe", subnet);
    let before = site.cloud.resources();
    let cluster = Cluster::write(&site, "quay.example", 1, &[IN_SHARED_VPC, NO_DNS, NO_HANDLER]);
    cluster.edit("type: Public, zone", "id: subnet-0000cafe, type: Public, zone");

    cluster.apply();
    assert!(cluster.resources().iter().any(|tagged| tagged.id.ends_with("/subnet-0000cafe")));
    cluster.destroy();
    assert_eq!(site.cloud.resources(), before);
}

#[test]
fn the_termination_handler_takes_its_queue_and_rules_and_not_those_of_a_longer_name() {
    let site = Site::empty();
    let [cluster, other] = ["quay.example", "quay.example.other"]
        .map(|name| Cluster::write(&site, name, 1, &[NO_DNS, HANDLER]));
    let queues_and_rules = || {
        let mut resources = site.cloud.resources();
        resources.retain(|it| ["aws.sqs.queue", "aws.events.rule"].contains(&it.kind.as_str()));
        resources
    };
    other.apply();
    let theirs = queues_and_rules();
    cluster.apply();
    assert_eq!((theirs.len(), queues_and_rules().len()), (5, 10));

    cluster.edit(HANDLER, NO_HANDLER);
    assert_eq!(&names_written(&cluster.apply()) & &names_of(&other), BTreeSet::new());
    assert_eq!(queues_and_rules(), theirs);
    cluster.assert_settled().never_says("need an update");
    other.assert_settled();
}
