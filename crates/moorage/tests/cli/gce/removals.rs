//! What leaves the manifest leaves the cloud.

use serde_json::json;

use super::lab::{Lab, PROJECT};

fn mentions(lab: &Lab, word: &str) -> Vec<String> {
    lab.stock().into_iter().filter(|id| id.contains(word)).collect()
}

#[test]
fn a_group_and_the_bastion_go_with_all_that_was_theirs() {
    let lab = Lab::shop();
    lab.update();
    lab.drop_group("bastions");
    lab.change("    bastion: {}\n", "");
    lab.update();
    assert_eq!(mentions(&lab, "bastion"), [""; 0]);
    lab.drop_group("workers");
    lab.update();
    assert_eq!(mentions(&lab, "workers"), [""; 0]);
    assert_eq!(mentions(&lab, "serviceAccounts/node-"), [""; 0]);
    assert_eq!(lab.all("instances").len(), 3);
}

#[test]
fn an_access_range_goes_and_the_last_takes_its_rule_along() {
    let lab = Lab::small();
    lab.change("  api:", "  sshAccess: [192.0.2.0/24, 198.51.100.0/24]\n  api:");
    lab.update();
    lab.change("192.0.2.0/24, ", "");
    lab.update();
    let rule =
        lab.cloud.body(&format!("{PROJECT}/global/firewalls/ssh-external-to-node-lab-k8s-local"));
    assert_eq!(rule["sourceRanges"], json!(["198.51.100.0/24"]));
    lab.change("198.51.100.0/24", "");
    lab.update();
    assert_eq!(mentions(&lab, "ssh-external"), [""; 0]);
}

#[test]
fn load_balancers_come_and_go_and_no_machine_is_touched() {
    let lab = Lab::small();
    lab.update();
    let (before, machines) = (lab.stock(), lab.all("instances"));
    lab.change("{dns: {}}", "{loadBalancer: {type: Public}}");
    lab.update();
    assert_eq!(lab.all("forwardingRules").len(), 3);
    lab.change("{type: Public}", "{type: Internal}");
    lab.update();
    assert_eq!(lab.all("forwardingRules").len(), 2);
    lab.change("{loadBalancer: {type: Internal}}", "{dns: {}}");
    lab.update();
    assert_eq!((lab.stock(), lab.all("instances")), (before, machines));
}

#[test]
fn a_subnet_goes_in_the_same_update_as_the_group_in_it() {
    let lab = Lab::small();
    let before = lab.read("cluster.yaml");
    lab.change(
        "/20}]",
        "/20}, {name: side, type: Private, region: europe-west4, cidr: 10.2.0.0/20}]",
    );
    lab.change("  subnets: [main]\n", "  subnets: [side]\n");
    lab.update();
    lab.write("cluster.yaml", before.rsplit_once("---\n").unwrap().0);
    lab.update();
    assert_eq!([mentions(&lab, "side"), mentions(&lab, "routers")].concat(), [""; 0]);
}
