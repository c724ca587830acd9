//! Who may read what in the store.

use regex::Regex;
use serde_json::{Value, json};

use super::lab::{Cloud, Lab};

const BUCKET: &str = "projects/_/buckets/acme";

fn items(list: &Value) -> Vec<&Value> {
    list.as_array().map_or(vec![list], |items| items.iter().collect())
}

/// Whether the policies of the role that starts with `role` allow `action` on an object.
fn iam_allows(lab: &Lab, role: &str, action: &str, object: &str) -> bool {
    let roles = lab.all("aws.iam.role");
    let role = roles.iter().find(|it| it.id.contains(&format!("/{role}"))).unwrap();
    let matches = |patterns: &Value, text: &str| {
        items(patterns).into_iter().any(|pattern| {
            let pattern = regex::escape(pattern.as_str().unwrap()).replace(r"\$\{\*\}", "[*]");
            Regex::new(&format!("^{}$", pattern.replace(r"\*", ".*"))).unwrap().is_match(text)
        })
    };
    let policies = role.body["RolePolicyList"].as_array().into_iter().flatten();
    policies.flat_map(|policy| items(&policy["PolicyDocument"]["Statement"])).any(|statement| {
        matches(&statement["Action"], action)
            && matches(&statement["Resource"], &format!("arn:aws:s3:::acme/{object}"))
    })
}

/// Whether the bucket gives the account that starts with `account` one of `roles` on an object.
fn bucket_allows(lab: &Lab, account: &str, roles: &[&str], object: &str) -> bool {
    let policy = lab.cloud.body(&format!("{BUCKET}/iamPolicy"));
    let holds = |test: &str| {
        let start = test.strip_prefix("resource.name.startsWith(").unwrap().trim_end_matches(')');
        format!("{BUCKET}/objects/{object}")
            .starts_with(&serde_json::from_str::<String>(start).unwrap())
    };
    items(&policy["bindings"]).into_iter().any(|binding| {
        let role = binding["role"].as_str().unwrap().strip_prefix("roles/storage.").unwrap();
        assert!(["objectViewer", "objectUser", "legacyBucketReader"].contains(&role));
        let expression = binding["condition"]["expression"].as_str();
        roles.contains(&role)
            && binding["members"].to_string().contains(&format!("serviceAccount:{account}"))
            && expression.is_none_or(|expression| expression.split(" || ").any(holds))
    })
}

#[test]
fn workers_reach_no_key_and_no_machine_reaches_the_state() {
    let identities = [
        (Cloud::Aws, ["masters", "nodes", "bastions"]),
        (Cloud::Gce, ["control", "node", "bastion"]),
    ];
    for (provider, identities) in identities {
        let mut lab = Lab::on(provider);
        lab.state += "*";
        lab.add_group("door", "Bastion");
        lab.update();
        let access = |identity, object: &str| match provider {
            Cloud::Aws => {
                ["s3:GetObject", "s3:PutObject"].map(|it| iam_allows(&lab, identity, it, object))
            }
            Cloud::Gce => [&["objectViewer", "objectUser"][..], &["objectUser"]]
                .map(|roles| bucket_allows(&lab, identity, roles, object)),
        };
        let (none, read, write) = ([false; 2], [true, false], [true; 2]);
        let (keys, build) = (lab.key_with("/keys/"), lab.key_with("/builds/"));
        let expected = [
            (build.clone(), [read, read, none]),
            (lab.key_with("/workers/"), [read, read, none]),
            (lab.key_with("/control-plane/"), [read, none, none]),
            (lab.key_with("/roster/"), [read, none, none]),
            (keys.replace("keys/keys", "etcd/main"), [write, none, none]),
            (keys, [read, none, none]),
            ("backups/main/1.db.gz".to_owned(), [write, none, none]),
            (lab.keys_in("secrets").remove(0), [none; 3]),
            ("state.json".to_owned(), [none; 3]),
            ("machines/another/keys/keys.json".to_owned(), [none; 3]),
        ];
        for (key, expected) in expected {
            let object = format!("x*/_moorage/lab.k8s.local/{key}");
            assert_eq!(identities.map(|identity| access(identity, &object)), expected, "{key}");
        }
        let neighbour = format!("xy/_moorage/lab.k8s.local/{build}");
        assert_eq!(identities.map(|identity| access(identity, &neighbour)), [none; 3]);
    }
}

#[test]
fn machines_become_nodes_once_the_bucket_has_uniform_access_and_nothing_is_replaced() {
    let lab = Lab::on(Cloud::Gce);
    let uniform = |enabled| {
        let settings =
            json!({"iamConfiguration": {"uniformBucketLevelAccess": {"enabled": enabled}}});
        lab.cloud.put(BUCKET, settings);
    };
    let theirs = json!([{"role": "roles/storage.admin", "members": ["user:ada@example.com"]}]);
    lab.cloud.put(&format!("{BUCKET}/iamPolicy"), json!({"bindings": theirs}));
    uniform(false);
    lab.update().says("the bucket acme lacks uniform access");
    assert_eq!((lab.script("nodes"), lab.keys_in("machines")), (None, Vec::new()));

    uniform(true);
    let changes = lab.update().changes();
    assert!(
        changes.iter().all(|it| it.starts_with("create") || it.starts_with("update")),
        "{changes:#?}"
    );
    lab.plan_nothing().says("an update");
    assert!(lab.script("nodes").is_some());

    uniform(false);
    lab.command("apply --yes").refuses().says("lacks uniform access");
    uniform(true);
    lab.command("destroy --yes").succeeds();
    assert_eq!(lab.cloud.body(&format!("{BUCKET}/iamPolicy"))["bindings"], theirs);
}

#[test]
fn an_identity_that_workers_share_with_the_control_plane_gets_a_warning_and_no_grant() {
    let lab = Lab::on(Cloud::Gce);
    lab.set("cloudConfig: {gceServiceAccount: default}");
    let plan = lab.command("plan").succeeds().says("workers can read the cluster's keys");
    plan.says("cluster.yaml:9").says("blueprint[1]").never_says("grant[");

    let lab = Lab::on(Cloud::Aws);
    let profile = "arn:aws:iam::123456789012:instance-profile/all";
    lab.cloud.put(profile, json!({}));
    lab.change("minSize", &format!("iam: {{profile: '{profile}'}}, minSize"));
    let plan = lab.command("plan").succeeds().says("these machines can read the cluster's keys");
    plan.says("this profile is granted nothing in the state store");
}
