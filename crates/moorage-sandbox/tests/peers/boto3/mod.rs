//! boto3 as the client of every AWS service, with each reply held against botocore's models.

use std::path::Path;

use moorage_testbed::Python;

use crate::client::Client;

/// Runs a tour, which fails unless it sends every action in the schemas of these services.
fn tour(script: &str, services: &[&str]) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let client = Client::start();
    let python = Python::new().unwrap().with_endpoint(client.url());
    let mut command = python.command([root.join("tests/peers/boto3").join(script)]);
    let output = command.env("PYTHONDONTWRITEBYTECODE", "1").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(python.refused(), [""; 0]);

    let sent = String::from_utf8(output.stdout).unwrap();
    for service in services {
        let schema = root.join(format!("src/aws/{service}/{service}.schema"));
        let schema = std::fs::read_to_string(schema).unwrap();
        let untried: Vec<_> = (schema.lines())
            .filter_map(|line| line.strip_prefix("action ")?.split(' ').next())
            .filter(|action| !sent.lines().any(|line| line == format!("{service} {action}")))
            .collect();
        assert_eq!(untried, [""; 0], "{script} does not send these to {service}");
    }
    let left = client.resources();
    assert!(left.is_empty(), "{script} left {left:#?}");
}

#[test]
fn boto3_manages_networks_and_machines() {
    tour("compute.py", &["ec2", "autoscaling"]);
}

#[test]
fn boto3_manages_load_balancers_and_their_names() {
    tour("balancing.py", &["elb", "elbv2", "route53"]);
}

#[test]
fn boto3_manages_roles_queues_rules_and_buckets() {
    tour("account.py", &["iam", "sqs", "events", "ssm"]);
}
