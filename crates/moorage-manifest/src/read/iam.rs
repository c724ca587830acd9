//! Policies, and roles for service accounts.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{refuse_repeats, required_text};
use crate::{
    BucketScheme, Cloud, Iam, IssuerDiscovery, Role, ServiceAccountPermissions, Statements,
    Written,
    field::{Field, choose},
    report::quoted,
    syntax,
};

pub(super) fn read(spec: &Field<'_>, cloud: Cloud) -> Iam {
    let (block, policy) = (spec.get("iam"), syntax::arn("iam", "policy"));
    let accounts = block.get("serviceAccountExternalPermissions").items();
    let service_accounts: Vec<_> = accounts.iter().map(service_account).collect();
    let names =
        service_accounts.iter().map(|it| it.name.with(format!("{}/{}", it.namespace, it.name)));
    refuse_repeats(&names.collect::<Vec<_>>(), "service account", spec.report);
    let discovery = spec.get("serviceAccountIssuerDiscovery");
    let on_aws = cloud == Cloud::Aws;
    Iam {
        allow_container_registry: block.get("allowContainerRegistry").flag(false),
        use_ecr_credentials_for_mirrors: spec
            .get("containerd.useECRCredentialsForMirrors")
            .flag(false),
        permissions_boundary: block.get("permissionsBoundary").parse(&policy),
        use_service_account_external_permissions: block
            .get("useServiceAccountExternalPermissions")
            .flag(false),
        service_accounts,
        additional_policies: by_role(&spec.get("additionalPolicies"), statements),
        external_policies: by_role(&spec.get("externalPolicies"), |it| {
            Some(it.parse_each(&policy))
        }),
        issuer_discovery: on_aws.then(|| issuer_discovery(&discovery)).flatten(),
        service_account_issuer: spec
            .get("kubeAPIServer.serviceAccountIssuer")
            .parse(syntax::line)
            .filter(|_| on_aws),
    }
}

fn by_role<T>(map: &Field<'_>, read: impl Fn(&Field<'_>) -> Option<T>) -> BTreeMap<Role, T> {
    const ROLES: [(&str, Role); 5] = [
        ("master", Role::ControlPlane),
        ("control-plane", Role::ControlPlane),
        ("apiserver", Role::ApiServer),
        ("node", Role::Node),
        ("bastion", Role::Bastion),
    ];
    let mut values = BTreeMap::new();
    for (key, field) in map.entries() {
        match (choose(key, &ROLES), read(&field)) {
            (Err(hint), _) => field.error(format!("has no role {}", quoted(key)), hint),
            (Ok(role), Some(value)) => {
                if values.insert(role, value).is_some() {
                    field.error("has both `master` and `control-plane`", "join them under one");
                }
            }
            (Ok(_), None) => {}
        }
    }
    values
}

fn statements(field: &Field<'_>) -> Option<Written<Statements>> {
    let text = field.text()?;
    let hint = r#"write a list of statements: [{"Effect": "Allow", "Action": …, "Resource": …}]"#;
    let has_effect = |it: &Value| matches!(it["Effect"].as_str(), Some("Allow" | "Deny"));
    let fault = match serde_json::from_str(&text) {
        Ok(Value::Array(list)) => match list.iter().position(|statement| !has_effect(statement)) {
            None => return (!list.is_empty()).then(|| text.with(list)),
            Some(index) => {
                format!("has no `Effect` of `Allow` or `Deny` in statement {}", index + 1)
            }
        },
        Ok(_) => "is not a list".to_owned(),
        Err(error) => format!("is not JSON: {error} of its text"),
    };
    field.error(fault, hint);
    None
}

fn service_account(block: &Field<'_>) -> ServiceAccountPermissions {
    let pattern = |text: &str| syntax::dns_name(&text.replace('*', "x")).map(|_| text.to_owned());
    let (arns, inline) = (block.get("aws.policyARNs"), block.get("aws.inlinePolicy"));
    match (!arns.items().is_empty() || arns.is_rejected(), inline.is_set() || inline.is_rejected())
    {
        (false, false) => {
            block.error("grants nothing", "write `aws.policyARNs` or `aws.inlinePolicy`")
        }
        (true, true) if inline.is_set() => {
            inline.error("cannot stand beside `policyARNs`", "keep one")
        }
        _ => {}
    }
    ServiceAccountPermissions {
        place: block.place.clone(),
        name: required_text(&block.get("name"), "name the service account", pattern),
        namespace: required_text(&block.get("namespace"), "name its namespace", pattern),
        policy_arns: arns.parse_each(syntax::arn("iam", "policy")),
        inline_policy: statements(&inline),
    }
}

fn issuer_discovery(block: &Field<'_>) -> Option<IssuerDiscovery> {
    let (store, provider) = (block.get("discoveryStore"), block.get("enableAWSOIDCProvider"));
    let audiences = block.get("additionalAudiences");
    if *provider.flag(false) {
        store.required("`enableAWSOIDCProvider` needs a bucket for the discovery documents");
    } else if audiences.is_set() {
        audiences.warn("has no effect: without `enableAWSOIDCProvider`, no provider is made");
    }
    let store = store.parse(|text| {
        let path = syntax::bucket_path(text)?;
        match path.scheme {
            // The issuer is the bucket's host name, which its certificate would not cover.
            BucketScheme::S3 if path.bucket.contains('.') => {
                Err("use a bucket with no dot in its name".into())
            }
            BucketScheme::S3 | BucketScheme::Memory => Ok(path),
            _ => Err("write `s3://BUCKET/FOLDER`".into()),
        }
    });
    Some(IssuerDiscovery {
        place: block.place.clone(),
        additional_audiences: audiences.parse_each(syntax::line),
        enable_aws_oidc_provider: provider.flag(false),
        store: store?,
    })
}
