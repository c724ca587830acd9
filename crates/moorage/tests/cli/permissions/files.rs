//! The published files: a role or a policy for each set, and a page of the calls behind them.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::{
    sets::{Cloud, Set},
    tables::{Calls, Ground, Tables},
};

/// Of a managed policy, whose white space does not count.
const LONGEST_POLICY: usize = 6_144;

const GENERATED: &str = "UPDATE_DOCS=1 cargo test -p moorage --test cli permissions";

/// By file name.
pub fn render(cloud: Cloud, tables: &Tables, calls: &Calls) -> BTreeMap<String, String> {
    let needed_by = |set: Set| -> BTreeSet<&str> {
        let calls = calls.keys().filter(|(home, _)| *home == set);
        calls.flat_map(|(_, call)| &tables.needs[call]).map(String::as_str).collect()
    };
    let file = |set: Set| {
        let own = set.bases().into_iter().fold(needed_by(set), |own, base| &own - &needed_by(base));
        assert!(!own.is_empty(), "{set:?} has nothing of its own");
        match cloud {
            Cloud::Google => (format!("{}.yaml", set.name()), role(set, &own)),
            Cloud::Aws => (format!("{}.json", set.name()), policy(set, &own)),
        }
    };
    let page = ("README.md".to_owned(), page(cloud, tables, calls));
    cloud.sets().into_iter().map(file).chain([page]).collect()
}

fn role(set: Set, permissions: &BTreeSet<&str>) -> String {
    let bases: Vec<_> = set.bases().into_iter().map(Set::name).collect();
    let usage = match bases.join(" and ") {
        _ if set.only_reads() => "Only reads".to_owned(),
        bases => format!("Grant it with {bases}"),
    };
    let items: String = permissions.iter().map(|name| format!("- {name}\n")).collect();
    let name = set.name();
    format!("title: Moorage {name}\ndescription: {usage}\nstage: GA\nincludedPermissions:\n{items}")
}

fn policy(set: Set, actions: &BTreeSet<&str>) -> String {
    let mut statements = BTreeMap::<String, Value>::new();
    for action in actions {
        let (sid, resource, condition) = scope(set, action);
        let statement = statements.entry(sid.to_owned()).or_insert_with(|| {
            let mut it = json!({"Sid": sid, "Effect": "Allow", "Action": [], "Resource": resource});
            if let Some(condition) = condition {
                it["Condition"] = json!({"StringEquals": condition});
            }
            it
        });
        statement["Action"].as_array_mut().unwrap().push(json!(action));
    }
    let statements: Vec<_> = statements.into_values().collect();
    let mut policy = json!({"Version": "2012-10-17", "Statement": statements});
    // Whether a map keeps its order depends on which crates are built together.
    policy.sort_all_objects();
    assert!(policy.to_string().len() <= LONGEST_POLICY, "{set:?} is too long for one policy");
    format!("{policy:#}\n")
}

/// The statement that has an action: its id, resource and condition. Those that would open
/// others' data or services are narrowed.
fn scope(set: Set, action: &str) -> (&'static str, Value, Option<Value>) {
    let bucket = |name| json!([format!("arn:*:s3:::{name}"), format!("arn:*:s3:::{name}/*")]);
    match action {
        _ if matches!(set, Set::StateRead | Set::StateWrite) => {
            ("State", bucket("STATE-BUCKET"), None)
        }
        _ if action.starts_with("s3:") => ("Issuer", bucket("ISSUER-BUCKET"), None),
        "ssm:GetParameter" => ("PublicImages", json!("arn:*:ssm:*::parameter/aws/service/*"), None),
        "iam:PassRole" => {
            let services = ["ec2.amazonaws.com", "ec2.amazonaws.com.cn"];
            ("MachineRoles", json!("*"), Some(json!({"iam:PassedToService": services})))
        }
        "iam:CreateServiceLinkedRole" => {
            let services = ["autoscaling.amazonaws.com", "elasticloadbalancing.amazonaws.com"];
            ("ServiceLinkedRoles", json!("*"), Some(json!({"iam:AWSServiceName": services})))
        }
        _ => ("Clusters", json!("*"), None),
    }
}

fn page(cloud: Cloud, tables: &Tables, calls: &Calls) -> String {
    let title = match cloud {
        Cloud::Google => "Google Cloud",
        Cloud::Aws => "AWS",
    };
    let mut page = format!(
        "# Calls to {title}\n\n\
         Why each [set](../../permissions.md) has its permissions. A call is *seen* if a test's run sent it,\n\
         and *listed* if it was read in the client's source. A bare call needs the permission of its own name.\n\n\
         This folder is generated: `{GENERATED}`.\n\n\
         | Call | Needs | Seen for | Listed for |\n|---|---|---|---|\n"
    );
    for (call, needs) in &tables.needs {
        let mut sets = BTreeMap::<&Ground, Vec<String>>::new();
        for ((set, _), ground) in calls.iter().filter(|((_, it), _)| it == call) {
            sets.entry(ground).or_default().push(set.name());
        }
        let (mut seen, mut listed) = (String::new(), Vec::new());
        for (ground, sets) in sets {
            match ground {
                Ground::Seen => seen = sets.join(", "),
                Ground::Listed(cause) => listed.push(format!("{}: {cause}", sets.join(", "))),
            }
        }
        let call = call.as_str();
        let needs = match Vec::from_iter(needs.iter().map(String::as_str))[..] {
            [] => "Nothing".to_owned(),
            [only] if only == call => String::new(),
            ref all => format!("`{}`", all.join("`, `")),
        };
        page += &format!("| `{call}` | {needs} | {seen} | {} |\n", listed.join(". "));
    }
    page
}
