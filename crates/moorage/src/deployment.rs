//! Opens what a command works on: the cloud or sandbox, and the state store.

use std::path::{Path, PathBuf};

use moorage_core::{Catalogue, Fields, Problem};
use moorage_engine::{Connector, Engine, Realm, State};
use moorage_gcp::{Google, Target};
use moorage_kube::{Kubernetes, Reach};
use moorage_local::Local;
use moorage_sandbox::Sandbox;
use moorage_store::{Access, Location, Store};
use moorage_terraform::{Backend, Terraform, catalogue};
use serde::{Deserialize, Serialize};

use crate::{
    Result,
    arguments::Global,
    folder::{backend_of, environment},
    render::Console,
};

pub fn failure(error: impl std::error::Error) -> Problem {
    let causes = std::iter::successors(error.source(), |cause| cause.source());
    Problem::new(causes.fold(error.to_string(), |text, cause| format!("{text}: {cause}")))
}

/// Where a deployment's state is. A saved plan carries it, so its paths are absolute.
#[derive(Clone, Serialize, Deserialize)]
pub struct Home {
    pub folder: PathBuf,
    /// Above the workspaces.
    pub state: Location,
    pub workspace: String,
    #[serde(skip)]
    pub credentials: Fields,
}

impl Home {
    /// The files are asked for their backend only if `--state` does not say.
    pub fn find(
        global: &Global,
        folder: &Path,
        backend: impl FnOnce() -> Result<Backend>,
    ) -> Result<Self> {
        let absolute = |path: &Path| std::path::absolute(path).map_err(failure);
        let (state, credentials) = match &global.state {
            Some(url) => (Location::parse(url).map_err(failure)?, Fields::new()),
            None => match backend()? {
                Backend::Folder(path) => (Location::Folder(folder.join(path)), Fields::new()),
                Backend::Gcs { url, credentials } => {
                    (Location::parse(&url).map_err(failure)?, credentials)
                }
            },
        };
        let state = match state {
            Location::Folder(path) => Location::Folder(absolute(&path)?),
            bucket => bucket,
        };
        Ok(Self {
            folder: absolute(folder)?,
            state,
            workspace: environment(folder).workspace,
            credentials,
        })
    }

    /// For the commands that need the state and not the files.
    pub fn of_folder(global: &Global, folder: &Path, console: &Console) -> Result<Self> {
        Self::find(global, folder, || backend_of(folder, console))
    }

    /// The buckets of a sandbox in the process are in its own data, which must then be on disk.
    fn sandbox_data(&self) -> PathBuf {
        match &self.state {
            Location::Folder(path) => path.join("_sandbox"),
            _ => self.folder.join(".moorage/_sandbox"),
        }
    }
}

/// A state store, and the cloud that it belongs to.
pub struct Deployment {
    pub store: Store,
    catalogue: Catalogue,
    google: Google,
    kubernetes: Kubernetes,
    local: Local,
    pub realm: Realm,
    pub target: Target,
    /// Serves for as long as it is held.
    _sandbox: Option<Sandbox>,
}

impl Deployment {
    pub fn realm(global: &Global) -> Result<Realm> {
        Ok(if requested_sandbox(global)?.is_some() { Realm::Sandbox } else { Realm::Cloud })
    }

    pub async fn open(global: &Global, home: &Home) -> Result<Self> {
        let (url, sandbox) = match requested_sandbox(global)? {
            None => (None, None),
            Some(Some(url)) => (Some(url), None),
            Some(None) => {
                let options = moorage_sandbox::Options::default().with_dir(home.sandbox_data());
                let sandbox = Sandbox::start(options).await.map_err(|error| match error {
                    moorage_sandbox::Error::Locked { dir } => Problem::new(format!(
                        "the sandbox at {} is locked by another run",
                        dir.display()
                    ))
                    .hint("wait for it to end, or share one with `moorage sandbox serve`"),
                    other => failure(other),
                })?;
                (Some(sandbox.url().to_owned()), Some(sandbox))
            }
        };
        let (target, access) = match url {
            Some(url) => (Target::Sandbox { url: url.clone() }, Access::Sandbox { url }),
            None => (Target::Cloud, real_access(home)?),
        };
        let store = Store::open(home.state.join(&home.workspace), access).await.map_err(failure)?;
        Ok(Self {
            store,
            catalogue: catalogue(),
            kubernetes: Kubernetes::new(if target == Target::Cloud {
                Reach::Anywhere
            } else {
                Reach::LoopbackOnly
            }),
            google: Google::new(target.clone()),
            target,
            local: Local::new(home.folder.clone()),
            realm: Self::realm(global)?,
            _sandbox: sandbox,
        })
    }

    /// Reads without locking.
    pub async fn read_state(&self) -> Result<State> {
        let state = State::read(&self.store).await?.unwrap_or_else(|| State::new(self.realm));
        Ok(state.for_realm(self.realm, &self.store)?)
    }

    pub fn connectors(&self) -> Vec<&dyn Connector> {
        vec![&self.google, &self.kubernetes, &self.local]
    }

    pub fn engine<'a>(
        &'a self,
        connectors: &'a [&'a dyn Connector],
        terraform: &'a Terraform,
    ) -> Engine<'a> {
        Engine { catalogue: &self.catalogue, connectors, source: terraform, shell: terraform }
    }

    /// A state in a folder can be read while a run holds the sandbox beside it.
    pub async fn open_store(global: &Global, home: &Home) -> Result<(Store, Option<Self>)> {
        if let Location::Folder(_) = home.state {
            let store =
                Store::open(home.state.join(&home.workspace), Access::Cloud { google: None });
            return Ok((store.await.map_err(failure)?, None));
        }
        let deployment = Self::open(global, home).await?;
        Ok((deployment.store.clone(), Some(deployment)))
    }
}

/// As in Terraform, a `gcs` backend takes its identity from its own block or the environment, and
/// never from a provider block.
fn real_access(home: &Home) -> Result<Access> {
    if !matches!(home.state, Location::Gcs(_)) {
        return Ok(Access::Cloud { google: None });
    }
    let for_backend = |name: &str| {
        let own = name.strip_prefix("GOOGLE_").map(|rest| format!("GOOGLE_BACKEND_{rest}"));
        own.and_then(|own| std::env::var(own).ok()).or_else(|| std::env::var(name).ok())
    };
    let mut settings = moorage_gcp::settings_from_environment(&for_backend);
    if home.credentials.contains_key("credentials") {
        settings.remove("access_token");
    }
    settings.extend(home.credentials.clone());
    let credentials = moorage_gcp::credentials(&settings);
    let credentials =
        credentials.map_err(|error| error.into_problem("cannot reach the state store"))?;
    Ok(Access::Cloud { google: Some(credentials) })
}

/// `Some(None)` is a sandbox in this process.
fn requested_sandbox(global: &Global) -> Result<Option<Option<String>>> {
    let from_environment = std::env::var_os("MOORAGE_SANDBOX").filter(|url| !url.is_empty());
    let from_environment = from_environment.map(|url| Some(url.to_string_lossy().into_owned()));
    match global.sandbox.clone().or(from_environment) {
        Some(Some(text)) => Ok(Some(Some(loopback_url(&text)?))),
        other => Ok(other),
    }
}

fn loopback_url(text: &str) -> std::result::Result<String, Problem> {
    let url = url::Url::parse(text).ok().filter(|url| url.scheme() == "http");
    let is_loopback = |url: &url::Url| match url.host() {
        Some(url::Host::Ipv4(address)) => address.is_loopback(),
        Some(url::Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(url::Host::Domain("localhost")),
    };
    match url.filter(is_loopback) {
        Some(url) => Ok(url.as_str().trim_end_matches('/').to_owned()),
        None => Err(Problem::new(format!("{text:?} is not the URL of a sandbox on loopback"))
            .hint(
                "give the URL that `moorage sandbox serve` prints, such as http://127.0.0.1:8080",
            )),
    }
}
