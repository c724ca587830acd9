//! The connection to an API server. It is HTTP/2 where the server agrees, so that the many reads of
//! a plan share one handshake.

use std::time::Duration;

use hyper_rustls::{FixedServerNameResolver, HttpsConnectorBuilder};
use hyper_timeout::TimeoutConnector;
use hyper_util::{
    client::legacy::{self, connect::HttpConnector},
    rt::{TokioExecutor, TokioTimer},
};
use kube::{
    Client, Config,
    client::{Body, ConfigExt},
};
use rustls::pki_types::ServerName;
use tower::{BoxError, ServiceBuilder};

/// A server that was replaced behind its load balancer leaves the one connection silent. It is
/// asked for a sign of life after this long, and given up after as long again.
const SILENCE: Duration = Duration::from_secs(10);

/// Blocks, since it may run a credential plugin.
pub(super) fn client(config: Config) -> Result<Client, Box<kube::Error>> {
    // The library's own transport knows every kind of proxy, and says what is wrong with a name.
    let name = config.tls_server_name.clone().map(ServerName::try_from).transpose();
    let (None, Ok(name)) = (&config.proxy_url, name) else {
        return Ok(Client::try_from(config)?);
    };
    // This fails only if there is one already.
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();

    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    let mut tls = HttpsConnectorBuilder::new()
        .with_tls_config(config.rustls_client_config()?)
        .https_or_http();
    if let Some(name) = name {
        tls = tls.with_server_name_resolver(FixedServerNameResolver::new(name));
    }
    let mut connector = TimeoutConnector::new(tls.enable_all_versions().wrap_connector(tcp));
    connector.set_connect_timeout(config.connect_timeout);

    let http = legacy::Builder::new(TokioExecutor::new())
        .timer(TokioTimer::new())
        .pool_timer(TokioTimer::new())
        .http2_keep_alive_interval(SILENCE)
        .http2_keep_alive_timeout(SILENCE)
        .build::<_, Body>(connector);
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .option_layer(config.auth_layer()?)
        .layer(config.extra_headers_layer()?)
        .map_err(BoxError::from)
        .service(http);
    Ok(Client::new(service, config.default_namespace))
}
