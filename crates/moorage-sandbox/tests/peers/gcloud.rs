//! Real gcloud as a client.

use moorage_testbed::Gcloud;
use serde_json::Value;

use crate::client::Client;

const REGION: &str = "--region us-test1";
const ZONE: &str = "--zone us-test1-a";

/// A group of commands, a name, the flag that says where it is, and the flags that create it.
type Thing<'a> = (&'a str, &'a str, &'a str, &'a str);

/// Creates each thing in order, runs `between`, and deletes them all from the last to the first.
fn makes_and_removes(things: &[Thing], between: impl FnOnce(&dyn Fn(&str) -> Value)) {
    let client = Client::start();
    let gcloud = Gcloud::new(client.url(), "demo-project").unwrap();
    let run = |line: &str| gcloud.run(line).unwrap();
    for (group, name, place, flags) in things {
        // A health check's protocol comes before its name.
        let protocol = if group.ends_with("health-checks") { "tcp" } else { "" };
        run(&format!("{group} create {protocol} {name} {place} {flags}"));
    }
    between(&run);
    for (group, name, place, _) in things.iter().rev() {
        run(&format!("{group} delete {name} {place}"));
    }
    assert_eq!(client.resources(), [Value::Null; 0]);
    assert_eq!(gcloud.refused(), [""; 0]);
}

#[test]
fn gcloud_puts_a_managed_group_behind_an_internal_load_balancer() {
    let things = [
        ("compute networks", "n", "", "--subnet-mode custom"),
        ("compute networks subnets", "s", REGION, "--network n --range 10.0.0.0/24"),
        ("compute instance-templates", "t", "", "--region us-test1 --subnet s"),
        ("compute instance-groups managed", "g", ZONE, "--template t --size 2"),
        ("compute health-checks", "h", REGION, "--port 443"),
        (
            "compute backend-services",
            "b",
            REGION,
            "--load-balancing-scheme internal --health-checks h --health-checks-region us-test1",
        ),
        ("compute addresses", "a", REGION, "--subnet s"),
        (
            "compute forwarding-rules",
            "f",
            REGION,
            "--load-balancing-scheme internal --backend-service b --ports 443 --subnet s --address a",
        ),
    ];
    makes_and_removes(&things, |run| {
        let group = "--instance-group g --instance-group-zone us-test1-a";
        run(&format!("compute backend-services add-backend b {REGION} {group}"));
        assert_eq!(
            run("compute backend-services list")[0]["backends"][0]["balancingMode"],
            "CONNECTION"
        );
        let members = run(&format!("compute instance-groups managed list-instances g {ZONE}"));
        assert_eq!(members[1]["instanceStatus"], "RUNNING");
        assert_eq!(run(&format!("compute addresses describe a {REGION}"))["status"], "IN_USE");
    });
}

#[test]
fn gcloud_makes_and_removes_what_stands_beside_a_cluster() {
    let things = [
        ("compute firewall-rules", "f", "", "--allow tcp:22"),
        ("compute routers", "r", REGION, "--network default"),
        ("compute disks", "d", "--zone us-east1-b", "--type pd-ssd --size 20GB"),
        ("compute instances", "i", "--zone us-east1-b", "--disk name=d"),
        ("dns managed-zones", "z", "", "--dns-name example.com. --description Ours"),
        ("dns record-sets", "a.example.com.", "--zone z --type A", "--rrdatas 10.0.0.1"),
    ];
    makes_and_removes(&things, |run| {
        assert_eq!(run("compute instances list")[0]["disks"][1]["diskSizeGb"], "20");
        assert_eq!(run("dns record-sets list --zone z")[0]["rrdatas"][0], "10.0.0.1");
        let email = run("iam service-accounts create worker")["email"].clone();
        run(&format!("iam service-accounts delete {}", email.as_str().unwrap()));
    });
}
