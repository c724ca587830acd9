//! Opens what a command works on: the cloud or sandbox, and the state store.

use std::{path::PathBuf, rc::Rc};

use moorage_addons::Renderer;
use moorage_aws::Aws;
use moorage_core::{Fields, Problem, is_loopback};
use moorage_engine::{Connector, Realm, State};
use moorage_gcp::{Google, Target};
use moorage_kops::Depot;
use moorage_kube::{Kubernetes, Reach};
use moorage_local::Local;
use moorage_sandbox::Sandbox;
use moorage_store::{Access, Location, Store};
use tokio::sync::OnceCell;

use crate::{
    Result,
    arguments::Global,
    home::{Home, Root, Section},
    sparing::Sparing,
};

pub fn failure(error: impl std::error::Error) -> Problem {
    let causes = std::iter::successors(error.source(), |cause| cause.source());
    Problem::new(causes.fold(error.to_string(), |text, cause| format!("{text}: {cause}")))
}

pub fn realm(global: &Global) -> Result<Realm> {
    Ok(if requested_sandbox(global)?.is_some() { Realm::Sandbox } else { Realm::Cloud })
}

/// A store of deployments, and the cloud or sandbox that they are in.
pub struct Venue {
    pub root: Root,
    pub realm: Realm,
    pub store: Store,
    sandbox: LazySandbox,
    node_builds: Vec<PathBuf>,
}

/// Started only when needed, so that a state in a folder can be read while a run holds the
/// sandbox beside it.
struct LazySandbox {
    requested: Option<Option<String>>,
    /// Serves for as long as it is held.
    in_process: OnceCell<Sandbox>,
}

impl LazySandbox {
    async fn url(&self, root: &Root) -> Result<Option<String>> {
        if self.requested != Some(None) {
            return Ok(self.requested.clone().flatten());
        }
        let options = moorage_sandbox::Options::default().with_dir(root.sandbox_data());
        let started = self.in_process.get_or_try_init(|| Sandbox::start(options)).await;
        let sandbox = started.map_err(|error| match error {
            moorage_sandbox::Error::Locked { dir } => {
                Problem::new(format!("the sandbox at {} is locked by another run", dir.display()))
                    .hint("wait for it to end, or share one with `moorage sandbox serve`")
            }
            other => failure(other),
        })?;
        Ok(Some(sandbox.url().to_owned()))
    }
}

impl Venue {
    pub async fn open(global: &Global, root: Root) -> Result<Rc<Self>> {
        let sandbox =
            LazySandbox { requested: requested_sandbox(global)?, in_process: OnceCell::new() };
        let url = match root.state {
            Location::Folder(_) => None,
            _ => sandbox.url(&root).await?,
        };
        let access = match url {
            Some(url) => Access::Sandbox { url },
            None => real_access(&root)?,
        };
        let store = Store::open(root.state.clone(), access).await.map_err(failure)?;
        Ok(Rc::new(Self {
            root,
            realm: realm(global)?,
            store,
            sandbox,
            node_builds: node_builds(global),
        }))
    }

    /// Another tool's store, in the same cloud or sandbox.
    pub async fn other_store(&self, state: Location, credentials: Fields) -> Result<Store> {
        let root = Root { state, credentials, folder: self.root.folder.clone() };
        let access = match self.sandbox.url(&self.root).await? {
            Some(url) => Access::Sandbox { url },
            None => real_access(&root)?,
        };
        Ok(Store::open(root.state, access).await.map_err(failure)?)
    }

    pub fn store_of(&self, section: &Section) -> Store {
        section.path().fold(self.store.clone(), |store, segment| store.child(segment))
    }
}

/// One state, at its venue.
#[derive(Clone)]
pub struct Deployment {
    pub venue: Rc<Venue>,
    pub section: Section,
    pub store: Store,
}

impl Deployment {
    pub async fn open(global: &Global, home: Home) -> Result<Self> {
        Ok(Self::at(&Venue::open(global, home.root).await?, home.section))
    }

    pub fn at(venue: &Rc<Venue>, section: Section) -> Self {
        Self { venue: venue.clone(), store: venue.store_of(&section), section }
    }

    pub fn home(&self) -> Home {
        Home { root: self.venue.root.clone(), section: self.section.clone() }
    }

    /// Reads without locking.
    pub async fn read_state(&self) -> Result<State> {
        let realm = self.venue.realm;
        let state = State::read(&self.store).await?.unwrap_or_else(|| State::new(realm));
        Ok(state.for_realm(realm, &self.store)?)
    }

    pub async fn clouds(&self) -> Result<Clouds> {
        let Venue { root, realm, sandbox, node_builds, .. } = &*self.venue;
        let (target, aws, reach) = match sandbox.url(root).await? {
            None => (Target::Cloud, moorage_aws::Target::Cloud, Reach::Anywhere),
            Some(url) => (
                Target::Sandbox { url: url.clone() },
                moorage_aws::Target::Sandbox { url },
                Reach::LoopbackOnly,
            ),
        };
        Ok(Clouds {
            google: Google::new(target.clone()),
            aws: Aws::new(aws),
            kubernetes: Kubernetes::new(reach),
            local: Local::new(root.folder.clone()),
            depot: Depot::new(
                self.store.clone(),
                &self.home().location(),
                *realm,
                node_builds.clone(),
            ),
            sparing: None,
            charts: None,
            target,
        })
    }
}

/// None looks for credentials until a resource needs it.
pub struct Clouds {
    pub google: Google,
    /// Takes the place of `google`.
    pub sparing: Option<Sparing<Google>>,
    pub aws: Aws,
    pub kubernetes: Kubernetes,
    local: Local,
    depot: Depot,
    pub charts: Option<Renderer>,
    pub target: Target,
}

impl Clouds {
    pub fn connectors(&self) -> Vec<&dyn Connector> {
        let google: &dyn Connector = self.sparing.as_ref().map_or(&self.google, |it| it);
        let always: [&dyn Connector; 5] =
            [google, &self.aws, &self.kubernetes, &self.local, &self.depot];
        always.into_iter().chain(self.charts.iter().map(|charts| charts as _)).collect()
    }
}

/// As in Terraform, a `gcs` backend takes its identity from its own block or the environment, and
/// never from a provider block.
fn real_access(root: &Root) -> Result<Access> {
    if !matches!(root.state, Location::Gcs(_)) {
        return Ok(Access::Cloud { google: None });
    }
    let for_backend = |name: &str| {
        let own = name.strip_prefix("GOOGLE_").map(|rest| format!("GOOGLE_BACKEND_{rest}"));
        own.and_then(|own| std::env::var(own).ok()).or_else(|| std::env::var(name).ok())
    };
    let mut settings = moorage_gcp::settings_from_environment(&for_backend);
    if root.credentials.contains_key("credentials") {
        settings.remove("access_token");
    }
    settings.extend(root.credentials.clone());
    let credentials = moorage_gcp::credentials(&settings);
    let credentials =
        credentials.map_err(|error| error.into_problem("cannot reach the state store"))?;
    Ok(Access::Cloud { google: Some(credentials) })
}

/// Of two for one architecture, the first is taken.
fn node_builds(global: &Global) -> Vec<PathBuf> {
    let listed = std::env::var_os("MOORAGE_NODE_BUILD").unwrap_or_default();
    let listed = std::env::split_paths(&listed).filter(|path| !path.as_os_str().is_empty());
    global.node_build.iter().cloned().chain(listed).collect()
}

/// `Some(None)` is a sandbox in this process.
pub fn requested_sandbox(global: &Global) -> Result<Option<Option<String>>> {
    let from_environment = std::env::var_os("MOORAGE_SANDBOX").filter(|url| !url.is_empty());
    let from_environment = from_environment.map(|url| Some(url.to_string_lossy().into_owned()));
    match global.sandbox.clone().or(from_environment) {
        Some(Some(text)) => Ok(Some(Some(loopback_url(&text)?))),
        other => Ok(other),
    }
}

fn loopback_url(text: &str) -> std::result::Result<String, Problem> {
    let url = url::Url::parse(text).ok().filter(|url| url.scheme() == "http");
    match url.filter(|url| url.host_str().is_some_and(is_loopback)) {
        Some(url) => Ok(url.as_str().trim_end_matches('/').to_owned()),
        None => Err(Problem::new(format!("{text:?} is not the URL of a sandbox on loopback"))
            .hint(
                "give the URL that `moorage sandbox serve` prints, such as http://127.0.0.1:8080",
            )),
    }
}
