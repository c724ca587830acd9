//! Whether the identity service's load balancer is internal or external.

use std::time::Duration;

use moorage_core::{Fields, Json, KindName};
use moorage_engine::{CloudError, Fate, Freshness, Visit};
use moorage_kube::{ClusterApi, Collection, annotation_of};

use super::access::connect;
use crate::{
    client::{Api, ApiError, Client, Pace, Request},
    container::{change::items_at, ids::ClusterId},
    leftovers::identity,
    names::{last_segment, region_of, segment_after},
};

const NAMESPACE: &str = "anthos-identity-service";
const NAME: &str = "gke-oidc-envoy";
const ANNOTATION: &str = "networking.gke.io/load-balancer-type";

/// The controller deletes one load balancer and makes another.
const PATIENCE: Duration = Duration::from_secs(180);

pub(crate) async fn review(
    client: &Client,
    visit: &Visit<'_>,
    declared_inside: &[(&KindName, &Fields)],
) -> Result<Vec<String>, CloudError> {
    review_within(client, visit, declared_inside, PATIENCE).await
}

pub(super) async fn review_within(
    client: &Client,
    visit: &Visit<'_>,
    declared_inside: &[(&KindName, &Fields)],
    patience: Duration,
) -> Result<Vec<String>, CloudError> {
    if visit.live.body["identityServiceConfig"]["enabled"] != true {
        return Ok(Vec::new());
    }
    let id = ClusterId::of(visit.proof.id())?;
    let api = match visit.access.allowed {
        true => connect(client, id, &visit.live.body).await.ok(),
        false => None,
    };
    let mut search = Search { client, visit, id, api };
    let service = format!("core/Service/{NAMESPACE}/{NAME}");
    let mut declared = declared_inside.iter();
    match declared.find_map(|(kind, fields)| annotation_of(kind, fields, &service, ANNOTATION)) {
        Some(value) => search.verify(value, patience).await.map(|()| Vec::new()),
        None => Ok(vec![search.report().await]),
    }
}

struct Search<'a> {
    client: &'a Client,
    visit: &'a Visit<'a>,
    id: ClusterId<'a>,
    /// `None` once it has failed to answer.
    api: Option<ClusterApi>,
}

impl Search<'_> {
    async fn report(&mut self) -> String {
        let subject = format!("the identity service's load balancer ({NAMESPACE}/{NAME})");
        match self.rule().await {
            Ok(Some(rule)) => format!("{subject} is {}", scheme(&rule).to_lowercase()),
            Ok(None) => format!("{subject} is not there yet"),
            Err(error) => format!("cannot tell whether {subject} is internal or external: {error}"),
        }
    }

    async fn verify(&mut self, value: &str, patience: Duration) -> Result<(), CloudError> {
        // To the controller, any other value means the default.
        let wanted = if matches!(value, "Internal" | "internal") { "INTERNAL" } else { "EXTERNAL" };
        let mut pace = Pace::within(patience);
        let found = loop {
            let rule = self.rule().await?;
            if rule.as_ref().is_some_and(|rule| scheme(rule) == wanted) {
                return Ok(());
            }
            if !pace.pause().await {
                break rule;
            }
        };
        let found = found.map_or("it has no forwarding rule".to_owned(), |rule| {
            format!("its forwarding rule {} is {}", text(&rule, "name"), scheme(&rule))
        });
        let message = format!(
            "Service {NAMESPACE}/{NAME} has {ANNOTATION} = {value:?}, which asks for an {wanted} \
             load balancer, but {found}"
        );
        Err(CloudError::new(Fate::Failed, message)
            .hint(format!("see its events with `kubectl describe service -n {NAMESPACE} {NAME}`")))
    }

    /// Every cluster's rule has the same description, so that alone never tells which is ours.
    async fn rule(&mut self) -> Result<Option<Json>, ApiError> {
        let rules = format!(
            "projects/{}/regions/{}/forwardingRules",
            self.id.project,
            region_of(self.id.location)
        );
        let named = async |name: &str| {
            let request = Request::get(Api::Compute, &rules).segment(name);
            self.client.find(request, Freshness::Fresh).await
        };
        let service = match &self.api {
            Some(api) => api.find(&Collection::SERVICES, NAMESPACE, NAME).await.ok(),
            None => None,
        };
        match &service {
            Some(Some(service)) => {
                let uid = text(&service["metadata"], "uid");
                if let Some(rule) = named(&rule_name(uid)).await? {
                    return Ok(Some(rule));
                }
            }
            Some(None) => return Ok(None),
            None => self.api = None,
        }
        for firewall in self.firewalls().await? {
            let name = text(&firewall, "name");
            let rule = match name.strip_prefix("k8s-fw-") {
                // It is that of an earlier Service, or of the rule that was just looked for.
                Some(_) if service.is_some() => None,
                Some(rule) => named(rule).await?,
                // The newer controller gives the firewall rule the name of the backend service.
                None if name.starts_with("k8s2-") => {
                    let all = list(self.client, &rules).await?;
                    all.into_iter().find(|rule| last_segment(text(rule, "backendService")) == name)
                }
                None => None,
            };
            if rule.is_some() {
                return Ok(rule);
            }
        }
        Ok(None)
    }

    /// The firewall rules for the Service that target this cluster's nodes, newest first.
    async fn firewalls(&self) -> Result<Vec<Json>, ApiError> {
        let Self { id, visit: Visit { live, .. }, .. } = self;
        let own = identity::of_cluster(id.location, id.name, &live.server_id).identities;
        let network = text(&live.body["networkConfig"], "network");
        let host = segment_after(network, "projects").unwrap_or(id.project);
        let mut firewalls = list(self.client, &format!("projects/{host}/global/firewalls")).await?;
        firewalls.retain(|firewall| {
            let mut tags = items_at(firewall, "targetTags").iter().filter_map(Json::as_str);
            is_for_service(firewall) && tags.any(|tag| own.contains(&identity::node_tag(tag)))
        });
        let made = |firewall: &Json| text(firewall, "creationTimestamp").parse::<jiff::Timestamp>();
        firewalls.sort_by_key(|firewall| std::cmp::Reverse(made(firewall).ok()));
        Ok(firewalls)
    }
}

async fn list(client: &Client, collection: &str) -> Result<Vec<Json>, ApiError> {
    client.list(Request::get(Api::Compute, collection).query("maxResults", "500"), "items").await
}

/// What the controllers call the forwarding rule of the Service with this uid.
fn rule_name(uid: &str) -> String {
    format!("a{:.31}", uid.replace('-', ""))
}

fn is_for_service(resource: &Json) -> bool {
    let description: Json = serde_json::from_str(text(resource, "description")).unwrap_or_default();
    ["kubernetes.io/service-name", "networking.gke.io/service-name"]
        .iter()
        .any(|key| text(&description, key).split_once('/') == Some((NAMESPACE, NAME)))
}

/// `INTERNAL` or `EXTERNAL`, whether or not the load balancer is a managed one.
fn scheme(rule: &Json) -> &'static str {
    if text(rule, "loadBalancingScheme").starts_with("INTERNAL") { "INTERNAL" } else { "EXTERNAL" }
}

fn text<'a>(json: &'a Json, key: &str) -> &'a str {
    json[key].as_str().unwrap_or_default()
}
