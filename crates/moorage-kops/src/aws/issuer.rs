//! What lets IAM check the tokens of the cluster's service accounts: the public documents of their
//! issuer, and a provider that trusts it.

use moorage_core::{Fields, Problem};
use moorage_manifest::{BucketPath, IssuerDiscovery};
use serde_json::json;

use super::{facts::Facts, site::Site};
use crate::{
    graph::{Block, Graph, Handle},
    term::Term,
};

const KEYS_PATH: &str = "openid/v1/jwks";

pub(super) struct Issuer {
    pub url: String,
    pub provider_arn: String,
    /// Absent if the user makes it.
    pub provider: Option<Handle>,
}

impl Issuer {
    pub fn host_and_path(&self) -> &str {
        self.url.trim_start_matches("https://")
    }
}

pub(super) fn declare(
    graph: &mut Graph,
    site: &Site,
    facts: &Facts,
    key: &Handle,
) -> Option<Issuer> {
    let iam = &site.cluster.iam;
    let discovery = iam.issuer_discovery.as_ref();
    let of_store =
        discovery.map(|it| it.store.map(|store| url_of(site, store, facts.bucket.as_ref())));
    let written = iam.service_account_issuer.as_ref().or(of_store.as_ref())?;
    let mut issuer = Issuer {
        url: written.trim_end_matches('/').to_owned(),
        provider_arn: String::new(),
        provider: None,
    };
    issuer.provider_arn = format!(
        "arn:{}:iam::{}:oidc-provider/{}",
        site.partition,
        site.account,
        issuer.host_and_path()
    );
    let Some(discovery) = discovery else { return Some(issuer) };

    let is_served_from_store = iam.service_account_issuer.is_none();
    let documents = publish(graph, facts, discovery, &issuer.url, key, is_served_from_store);
    if *discovery.enable_aws_oidc_provider {
        let audiences = discovery.additional_audiences.iter().map(Term::from);
        let provider =
            Block::new("aws.iam.openid_connect_provider", "oidc_provider", &discovery.place)
                .after(&documents)
                .set("url", &written.with(issuer.url.as_str()))
                .set(
                    "client_id_list",
                    Term::list(["amazonaws.com".into()].into_iter().chain(audiences)),
                )
                .set("tags", site.tags(site.name));
        issuer.provider = Some(graph.resource(provider));
    }
    Some(issuer)
}

fn url_of(site: &Site, store: &BucketPath, bucket: Option<&Fields>) -> String {
    let stack = if site.cluster.is_ipv6_only() { "s3.dualstack" } else { "s3" };
    let host = match bucket.and_then(|bucket| bucket.text("region")) {
        Some(region) => site.domain(&format!("{}.{stack}.{region}", store.bucket)),
        None => store.bucket.clone(),
    };
    format!("https://{host}/{}", store.prefix)
}

fn publish(
    graph: &mut Graph,
    facts: &Facts,
    IssuerDiscovery { store, .. }: &IssuerDiscovery,
    url: &str,
    key: &Handle,
    must_be_public: bool,
) -> Vec<Handle> {
    let Some(bucket) = &facts.bucket else {
        let message = format!(
            "the issuer's documents are not published, since {store} is not in S3: no pod can assume a role"
        );
        graph.warn(Problem::new(message).hint("give discoveryStore an s3:// URL").at(&store.place));
        return Vec::new();
    };
    let needs_acl = must_be_public && bucket.bool("is_public") != Some(true);
    let takes_acls = bucket.bool("takes_acls") == Some(true);
    if needs_acl && !takes_acls {
        let message = format!(
            "IAM cannot read the issuer's documents: the bucket {} is not public, and takes no ACLs",
            store.bucket
        );
        let hint = "give the bucket a policy that lets anyone get them";
        graph.warn(Problem::new(message).hint(hint).at(&store.place));
    }
    let configuration = json!({
        "issuer": url,
        "jwks_uri": format!("{url}/{KEYS_PATH}"),
        "authorization_endpoint": "urn:kubernetes:programmatic_authorization",
        "response_types_supported": ["id_token"],
        "subject_types_supported": ["public"],
        "id_token_signing_alg_values_supported": ["RS256"],
        "claims_supported": ["sub", "iss"],
    });
    let documents = [
        (
            "discovery.configuration",
            ".well-known/openid-configuration",
            configuration.to_string().into(),
        ),
        ("discovery.keys", KEYS_PATH, key.get("jwks")),
    ];
    let object = |(address, path, content): (&str, &str, Term)| {
        let full_path = store
            .map(|store| format!("{}/{path}", store.prefix).trim_start_matches('/').to_owned());
        let object = Block::new("aws.s3.object", address, &store.place)
            .set("bucket", &store.map(|store| store.bucket.clone()))
            .set("key", &full_path)
            .set("content", content)
            .set("content_type", "application/json")
            .set_some("acl", (needs_acl && takes_acls).then_some("public-read"));
        graph.resource(object)
    };
    documents.map(object).into()
}
