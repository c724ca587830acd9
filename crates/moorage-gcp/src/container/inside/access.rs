//! Where a cluster's API is, and how kubectl and moorage sign in to it.

use moorage_core::{Json, Live, ResourceId};
use moorage_engine::{CloudError, Fate};
use moorage_kube::{ClusterApi, Entry, Reach, User};

use crate::{
    Target,
    client::{Api, Client},
    container::ids::ClusterId,
};

const PLUGIN: &str = "gke-gcloud-auth-plugin";
const SANDBOX_TOKEN: &str = "sandbox";

/// One of the addresses of a control plane.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ControlPlaneEndpoint {
    /// The public address. Without one, the DNS name if it is open to all networks or is all that
    /// there is, and otherwise the internal address.
    #[default]
    Usual,
    Internal,
    Dns,
}

/// The kubeconfig entry of a cluster, under the name that gcloud gives it.
pub fn kubeconfig_entry(
    live: &Live,
    id: &ResourceId,
    endpoint: ControlPlaneEndpoint,
    target: &Target,
) -> Result<Entry, CloudError> {
    let (user, reach) = match target {
        Target::Cloud => {
            let install_hint = format!("Install it with `gcloud components install {PLUGIN}`.");
            (User::Plugin { command: PLUGIN.to_owned(), install_hint }, Reach::Anywhere)
        }
        Target::Sandbox { .. } => (User::Token(SANDBOX_TOKEN.to_owned()), Reach::LoopbackOnly),
    };
    entry(ClusterId::of(id)?, &live.body, endpoint, user, reach)
}

/// Makes no request to the cluster. The token is the one that the connection has now.
pub(super) async fn connect(
    client: &Client,
    id: ClusterId<'_>,
    cluster: &Json,
) -> Result<ClusterApi, CloudError> {
    // A GKE on loopback is a sandbox, and nothing that it says may lead off this machine.
    let is_sandbox = Reach::LoopbackOnly.admits(client.endpoints[&Api::Container].as_str());
    let reach = if is_sandbox { Reach::LoopbackOnly } else { Reach::Anywhere };
    let user = User::Token(client.identity.access_token().await?);
    Ok(ClusterApi::new(&entry(id, cluster, ControlPlaneEndpoint::Usual, user, reach)?, reach)?)
}

fn entry(
    id: ClusterId,
    cluster: &Json,
    endpoint: ControlPlaneEndpoint,
    user: User,
    reach: Reach,
) -> Result<Entry, CloudError> {
    let config = &cluster["controlPlaneEndpointsConfig"];
    let (by_ip, by_name) = (&config["ipEndpointsConfig"], &config["dnsEndpointConfig"]);
    let older = &cluster["privateClusterConfig"];
    let has_ip = by_ip["enabled"] != false;
    let is_private =
        by_ip["enablePublicEndpoint"] == false || older["enablePrivateEndpoint"] == true;

    let dns = url_of(&by_name["endpoint"]);
    let internal = url_of(&by_ip["privateEndpoint"]).or(url_of(&older["privateEndpoint"]));
    let (choices, what) = match endpoint {
        ControlPlaneEndpoint::Internal => (vec![internal.filter(|_| has_ip)], "internal endpoint"),
        ControlPlaneEndpoint::Dns => (vec![dns.clone()], "DNS endpoint"),
        ControlPlaneEndpoint::Usual => {
            let prefers_dns = !has_ip || (is_private && by_name["allowExternalTraffic"] == true);
            let preferred = dns.clone().filter(|_| prefers_dns);
            (vec![preferred, url_of(&cluster["endpoint"]), internal, dns.clone()], "endpoint")
        }
    };
    let choices: Vec<_> = choices.into_iter().flatten().collect();
    let server = (choices.iter().find(|url| reach.admits(url)).or(choices.first()).cloned())
        .ok_or_else(|| CloudError::new(Fate::Refused, format!("{id} has no {what}")))?;
    // The DNS endpoint has a certificate from a public authority, and not from the cluster's.
    let is_public = Some(&server) == dns.as_ref() && !Reach::LoopbackOnly.admits(&server);
    let authority = cluster["masterAuth"]["clusterCaCertificate"].as_str().filter(|_| !is_public);
    Ok(Entry {
        name: format!("gke_{}_{}_{}", id.project, id.location, id.name),
        server,
        certificate_authority: authority.map(str::to_owned),
        user,
    })
}

fn url_of(host: &Json) -> Option<String> {
    let host = host.as_str().filter(|host| !host.is_empty())?;
    let is_bare_ipv6 = host.parse::<std::net::Ipv6Addr>().is_ok();
    Some(if is_bare_ipv6 { format!("https://[{host}]") } else { format!("https://{host}") })
}
