use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::{Aws, Xml};

const IAM: &str = "arn:aws:iam::123456789012";

fn iam(aws: &Aws, line: &str) -> Xml {
    aws.call("iam", "us-east-1", &format!("{line} Version=2010-05-08"))
}

fn create_role(aws: &Aws, parameters: &str) -> Xml {
    let trust = json!({ "Statement": {
        "Effect": "Allow", "Action": ["sts:AssumeRole"], "Principal": { "AWS": ["111122223333"] },
    } });
    iam(aws, &format!("CreateRole AssumeRolePolicyDocument={trust} {parameters}"))
}

fn put_policy(aws: &Aws, name: &str, statement: Value) -> Xml {
    let document = json!({ "Version": "2012-10-17", "Statement": [statement] });
    iam(aws, &format!("PutRolePolicy RoleName=a PolicyName={name} PolicyDocument={document}"))
}

fn allow(resource: &str) -> Value {
    json!({ "Effect": "Allow", "Action": "s3:GetObject", "Resource": resource })
}

#[test]
fn a_trust_policy_comes_back_encoded_and_rewritten() {
    let aws = Aws::start();
    create_role(&aws, "RoleName=a").ok();

    let encoded = iam(&aws, "GetRole RoleName=a").first("AssumeRolePolicyDocument");
    assert!(encoded.starts_with("%7B%22"), "{encoded}");
    let document: Value =
        serde_json::from_slice(&percent_decode_str(&encoded).collect::<Vec<_>>()).unwrap();
    let principal = json!({ "AWS": "arn:aws:iam::111122223333:root" });
    let statement =
        json!({ "Effect": "Allow", "Action": "sts:AssumeRole", "Principal": principal });
    assert_eq!(document, json!({ "Version": "2008-10-17", "Statement": [statement] }));
}

#[test]
fn a_name_is_taken_whatever_its_path_and_case_and_a_new_role_has_a_new_id() {
    let aws = Aws::start();
    let first = create_role(&aws, "RoleName=Nodes Path=/k8s/").first("RoleId");
    assert_eq!(create_role(&aws, "RoleName=nodes").refused("EntityAlreadyExists").status, 409);
    create_role(&aws, "RoleName=a*b").refused("ValidationError");
    create_role(&aws, &format!("RoleName={}", "n".repeat(65))).refused("ValidationError");

    iam(&aws, "DeleteRole RoleName=nodes").ok();
    assert_eq!(iam(&aws, "GetRole RoleName=Nodes").refused("NoSuchEntity").status, 404);
    assert_ne!(create_role(&aws, "RoleName=Nodes Path=/k8s/").first("RoleId"), first);
}

#[test]
fn a_policy_must_be_well_formed_and_share_its_roles_quota() {
    let aws = Aws::start();
    create_role(&aws, "RoleName=a").ok();
    let flaws = [
        ("Effect", json!("allow")),
        ("Action", json!([])),
        ("Action", json!("GetObject")),
        ("Resource", json!(null)),
        ("Resource", json!("bucket")),
        ("Principal", json!("*")),
        ("Sid", json!("a-b")),
        ("Condition", json!({ "StringEqual": { "a": "b" } })),
        ("Resources", json!("*")),
    ];
    for (field, value) in flaws {
        let mut statement = allow("*");
        statement[field] = value;
        put_policy(&aws, "one", statement).refused("MalformedPolicyDocument");
    }

    let long = || allow(&format!("arn:aws:s3:::{}", "b".repeat(6000)));
    put_policy(&aws, "one", long()).ok();
    put_policy(&aws, "one", long()).ok();
    put_policy(&aws, "two", long()).refused("LimitExceeded");
}

#[test]
fn a_role_goes_only_after_its_profile_attachments_and_policies() {
    let aws = Aws::start();
    let attachment = "RoleName=a PolicyArn=arn:aws:iam::aws:policy/ReadOnlyAccess";
    let membership = "RoleName=a InstanceProfileName=p";
    create_role(&aws, "RoleName=a").ok();
    put_policy(&aws, "own", allow("*")).ok();
    iam(&aws, &format!("AttachRolePolicy {attachment}")).ok();
    iam(&aws, "CreateInstanceProfile InstanceProfileName=p").ok();
    iam(&aws, &format!("AddRoleToInstanceProfile {membership}")).ok();
    iam(&aws, &format!("AddRoleToInstanceProfile {membership}")).refused("LimitExceeded");
    iam(&aws, "DeleteInstanceProfile InstanceProfileName=p").refused("DeleteConflict");

    for release in [
        format!("RemoveRoleFromInstanceProfile {membership}"),
        format!("DetachRolePolicy {attachment}"),
        "DeleteRolePolicy RoleName=a PolicyName=own".to_owned(),
    ] {
        iam(&aws, "DeleteRole RoleName=a").refused("DeleteConflict");
        iam(&aws, &release).ok();
        iam(&aws, &release).refused("NoSuchEntity");
    }
    iam(&aws, "DeleteRole RoleName=a").ok();
}

#[test]
fn a_policy_that_is_not_amazons_must_exist_and_a_planted_role_is_left_as_it_was() {
    let (aws, policy) = (Aws::start(), "arn:aws-test:iam::000000000000:policy/team/read");
    aws.plant(&format!("{IAM}:role/ops/a"), json!({}));
    iam(&aws, &format!("AttachRolePolicy RoleName=a PolicyArn={policy}")).refused("NoSuchEntity");
    create_role(&aws, &format!("RoleName=b PermissionsBoundary={policy}")).refused("NoSuchEntity");

    aws.plant(policy, json!({}));
    let before = aws.resources();
    iam(&aws, &format!("AttachRolePolicy RoleName=a PolicyArn={policy}")).ok();
    let details = iam(&aws, "GetAccountAuthorizationDetails Filter.member.1=Role");
    assert_eq!((details.all("Path"), details.all("PolicyName")), (vec!["/ops/"], vec!["read"]));
    iam(&aws, &format!("DetachRolePolicy RoleName=a PolicyArn={policy}")).ok();
    assert_eq!(aws.resources(), before);
}

#[test]
fn a_listing_is_paged_and_has_no_tags() {
    let aws = Aws::start();
    for name in ["a", "b"] {
        create_role(&aws, &format!("RoleName={name} Tags.member.1.Key=k Tags.member.1.Value="))
            .ok();
    }
    let first = iam(&aws, "ListRoles MaxItems=1");
    let second = iam(&aws, &format!("ListRoles Marker={}", first.first("Marker")));
    assert_eq!([first.all("RoleName"), second.all("RoleName")], [["a"], ["b"]]);
    assert_eq!([first.all("IsTruncated"), second.all("IsTruncated")], [["true"], ["false"]]);
    assert!(first.all("Key").is_empty());
    assert_eq!(iam(&aws, "GetRole RoleName=a").all("Key"), ["k"]);
}

#[test]
fn what_is_new_takes_its_name_before_it_can_be_found() {
    let (aws, url) = (Aws::lagging(), "Url=https://id.example.com/a");
    create_role(&aws, "RoleName=a").ok();
    iam(&aws, "GetRole RoleName=a").refused("NoSuchEntity");
    put_policy(&aws, "own", allow("*")).refused("NoSuchEntity");
    create_role(&aws, "RoleName=a").refused("EntityAlreadyExists");

    let made = iam(&aws, &format!("CreateOpenIDConnectProvider {url}"));
    let arn = made.first("OpenIDConnectProviderArn");
    assert_eq!(arn, format!("{IAM}:oidc-provider/id.example.com/a"));
    assert!(iam(&aws, "ListOpenIDConnectProviders").all("Arn").is_empty());
    iam(&aws, &format!("CreateOpenIDConnectProvider {url}")).refused("EntityAlreadyExists");
    iam(&aws, "CreateOpenIDConnectProvider Url=http://id.example.com").refused("InvalidInput");
}
