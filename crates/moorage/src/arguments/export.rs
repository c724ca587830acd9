//! `export kubeconfig`, and the flags by which other commands reach or export a cluster's API.

use std::time::Duration;

use clap::{Args, Subcommand, builder::NonEmptyStringValueParser};
use jiff::SignedDuration;
use url::Url;

use super::{
    kops::ClusterName,
    pflag::{Pflag, Unsupported, refuse},
};

const EXPORT: &[Unsupported] =
    &[Unsupported::new(&["auth-plugin"], "use --admin, and export again when it has expired")
        .unless("false")];

#[derive(Subcommand)]
pub enum Export {
    /// Add a cluster to the file that kubectl reads, and make it the current context
    #[command(visible_alias = "kubecfg")]
    Kubeconfig(ExportKubeconfig),
}

#[derive(Args)]
#[command(args = refuse(EXPORT))]
pub struct ExportKubeconfig {
    #[command(flatten)]
    pub name: ClusterName,
    /// Every cluster in the store
    #[arg(long, switch())]
    pub all: bool,
    #[command(flatten)]
    pub entry: Entry,
    /// Reach the API at this address
    #[arg(long, value_name = "URL", value_parser = api_server)]
    pub api_server: Option<String>,
}

/// What an exported context holds.
#[derive(Args)]
pub struct Entry {
    /// Export an administrator's certificate, which lasts TTL [default: 18h]
    #[arg(long, value_name = "TTL", value_parser = lifetime)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "18h")]
    pub admin: Option<Duration>,
    /// Export a context for this user, whom the kubeconfig has already
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    #[arg(conflicts_with = "admin")]
    pub user: Option<String>,
    /// Export the name by which the cluster's own machines reach the API
    #[arg(long, switch())]
    pub internal: bool,
}

impl Entry {
    /// As in kOps, a lifetime of zero asks for no certificate.
    pub fn lifetime(&self) -> Option<Duration> {
        self.admin.filter(|lifetime| !lifetime.is_zero())
    }

    pub fn is_asked_for(&self) -> bool {
        self.lifetime().is_some() || self.user.is_some() || self.internal
    }
}

/// How a command reaches a cluster's API.
#[derive(Args, Clone, Default)]
pub struct Route {
    /// Reach the API at this address
    #[arg(long, value_name = "URL", value_parser = api_server)]
    pub api_server: Option<String>,
    /// Reach the API only by the kubeconfig context of the cluster's name
    #[arg(long, switch())]
    pub use_kubeconfig: bool,
    /// The command goes on to write the kubeconfig, so that need not exist yet.
    #[arg(skip)]
    pub exports: bool,
}

fn lifetime(text: &str) -> Result<Duration, &'static str> {
    let signed = if text == "0" { Some(SignedDuration::ZERO) } else { text.parse().ok() };
    signed.and_then(|it| it.try_into().ok()).ok_or("expected a time such as 18h or 1h30m")
}

fn api_server(text: &str) -> Result<String, &'static str> {
    let url = if text.contains("://") { text.to_owned() } else { format!("https://{text}") };
    let is_fit = Url::parse(&url).is_ok_and(|url| url.scheme() == "https" && url.query().is_none());
    is_fit.then_some(url).ok_or("expected an address such as https://HOST:PORT")
}
