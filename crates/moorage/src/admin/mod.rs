//! The way to a kOps cluster's API, as its administrator: moorage holds the cluster's authority,
//! and so signs its own certificates.

mod stand_in;

use std::{
    borrow::Borrow,
    time::{Duration, SystemTime},
};

use moorage_core::{Fields, Problem};
use moorage_engine::{Realm, State};
use moorage_gcp::Target;
use moorage_kube::{Context, Login, context_settings, kubeconfig_paths, lacks_login};
use moorage_pki::{Authority, Leaf, Usage};
use moorage_store::Location;

use self::stand_in::StandIn;
pub use crate::arguments::export::Route;
use crate::{
    Result,
    arguments::Global,
    deployment::{Deployment, Venue, failure},
};

/// Of the certificate that one run makes for itself. Its key is never written anywhere.
const OWN_LIFETIME: Duration = Duration::from_hours(18);

/// The error says why the API is out of reach for now, in words that can follow "since".
pub type Reachable<T> = std::result::Result<T, Problem>;

/// The settings of a connection to the cluster's API.
///
/// A kubeconfig context of the cluster's name comes first, as it may lead through a tunnel.
pub async fn connection(
    deployment: &Deployment,
    cluster: &str,
    route: &Route,
    global: &Global,
) -> Result<Reachable<Fields>> {
    connection_in(deployment.read_state(), deployment, cluster, route, global).await
}

/// As [`connection`], for any state. It is awaited only if the kubeconfig does not suffice.
pub async fn connection_in(
    state: impl Future<Output = Result<impl Borrow<State>>>,
    deployment: &Deployment,
    cluster: &str,
    route: &Route,
    global: &Global,
) -> Result<Reachable<Fields>> {
    let Some(mut settings) = context(cluster, route, global)? else {
        if route.use_kubeconfig {
            let message = format!("no kubeconfig has a context called {cluster}");
            return Err(Problem::new(message).hint("leave out --use-kubeconfig").into());
        }
        let server = route.api_server.as_deref();
        let api = Api::in_state(state.await?.borrow(), deployment, cluster, server).await?;
        return match api.and_then(Api::if_served) {
            Ok(api) => Ok(Ok(api.context(api.login("moorage", OWN_LIFETIME)?).settings())),
            Err(why) => Ok(Err(why)),
        };
    };
    // What `export kubeconfig` wrote yesterday must not lock moorage out today.
    let has_expired = |pem: &str| moorage_pki::expiry(pem).is_ok_and(|end| end < SystemTime::now());
    if lacks_login(&settings, has_expired)
        && let Ok(api) = Api::in_state(state.await?.borrow(), deployment, cluster, None).await?
    {
        settings.extend(api.login("moorage", OWN_LIFETIME)?.settings());
    }
    settings.extend(route.api_server.as_deref().map(|url| ("host".into(), url.into())));
    Ok(Ok(settings))
}

fn context(cluster: &str, route: &Route, global: &Global) -> Result<Option<Fields>> {
    let paths = match &global.kubeconfig {
        Some(path) if !path.exists() && !route.exports => {
            let message = format!("--kubeconfig {} does not exist", path.display());
            return Err(Problem::new(message).into());
        }
        Some(path) => vec![path.clone()],
        None => kubeconfig_paths(&|name| std::env::var_os(name)),
    };
    Ok(context_settings(&paths, cluster)?)
}

/// A cluster's API, as its state describes it.
pub struct Api {
    cluster: String,
    authority: Authority,
    address: Address,
}

enum Address {
    Real(String),
    /// The sandbox serves the API in place of the cluster's machines.
    Simulated(StandIn),
    /// In a sandbox that runs no Kubernetes for it, and why not.
    Unserved(String, Problem),
}

impl Api {
    /// `server` overrides the address on record.
    pub async fn find(
        deployment: &Deployment,
        cluster: &str,
        server: Option<&str>,
    ) -> Result<Reachable<Self>> {
        Self::in_state(&deployment.read_state().await?, deployment, cluster, server).await
    }

    async fn in_state(
        state: &State,
        deployment: &Deployment,
        cluster: &str,
        server: Option<&str>,
    ) -> Result<Reachable<Self>> {
        let url = server.or(moorage_kops::api_url(state));
        let (Some(authority), Some(url)) = (moorage_kops::authority(&state.ledger)?, url) else {
            let message = format!("{cluster} has no API yet");
            return Ok(Err(Problem::new(message).hint(
                "`moorage update cluster --yes` makes its machines; run this again once they have booted",
            )));
        };
        let address = match deployment.clouds().await?.target {
            Target::Sandbox { url: sandbox } if server.is_none() => {
                match StandIn::ask(&sandbox, cluster).await? {
                    Ok(stand_in) => Address::Simulated(stand_in),
                    Err(why) => Address::Unserved(url.to_owned(), why),
                }
            }
            _ => Address::Real(url.to_owned()),
        };
        Ok(Ok(Self { cluster: cluster.to_owned(), authority, address }))
    }

    /// Turns to the name by which the cluster's own machines reach it.
    #[must_use]
    pub fn internal(mut self) -> Self {
        let internal = format!("https://{}", self.internal_name());
        if let Address::Real(url) | Address::Unserved(url, _) = &mut self.address {
            *url = internal;
        }
        self
    }

    pub fn unserved(&self) -> Option<&Problem> {
        match &self.address {
            Address::Unserved(_, why) => Some(why),
            Address::Real(_) | Address::Simulated(_) => None,
        }
    }

    fn if_served(self) -> Reachable<Self> {
        self.unserved().cloned().map_or(Ok(self), Err)
    }

    /// An administrator's.
    pub fn login(&self, user: &str, lifetime: Duration) -> Result<Login> {
        // A sandbox cannot read a store that is a folder, and then makes an authority of its own.
        if let Address::Simulated(stand_in) = &self.address
            && stand_in.authority != self.authority.certificate_pem()
        {
            return Ok(Login::Token(stand_in.token.clone()));
        }
        let leaf = Leaf::new(Usage::Client, user, lifetime).in_group("system:masters");
        let issued = self.authority.issue(leaf).map_err(failure)?;
        Ok(Login::Certificate { certificate: issued.certificate, key: issued.key.pem().to_owned() })
    }

    pub fn context(&self, login: Login) -> Context {
        let (server, authority) = match &self.address {
            Address::Real(url) | Address::Unserved(url, _) => {
                (url, self.authority.certificate_pem())
            }
            Address::Simulated(stand_in) => (&stand_in.server, stand_in.authority.as_str()),
        };
        Context {
            name: self.cluster.clone(),
            server: server.clone(),
            // Every API server's certificate has this name, by whatever address it is reached.
            server_name: Some(self.internal_name()),
            authority: authority.to_owned(),
            login,
        }
    }

    fn internal_name(&self) -> String {
        format!("api.internal.{}", self.cluster)
    }
}

/// For the end of the run that first made a cluster's machines, if an API is to come of them.
pub fn next_steps(cluster: &str, venue: &Venue) -> Option<String> {
    if venue.realm == Realm::Cloud && matches!(venue.root.state, Location::Folder(_)) {
        return None;
    }
    Some(format!(
        "\nThe machines of {cluster} take some minutes to boot. Then run:\n  \
         moorage update cluster {cluster} --yes            # installs the addons, which nodes need\n  \
         moorage validate cluster {cluster} --wait 10m\n  \
         moorage export kubeconfig {cluster} --admin"
    ))
}
