//! One run of moorage, wired as the binary wires it, with `--cloud-only`, `--delete-data` and
//! consent to whatever the plan asks.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use moorage_aws::Aws;
use moorage_core::{Address, Catalogue, Consent, Mode, Options, Plan, Problem};
use moorage_engine::{Connector, Engine, Journal, Realm, Shell, Source, State};
use moorage_gcp::Google;
use moorage_hcl::{Configuration, Diagnostic, Inputs};
use moorage_kops::{Depot, Hosting, Kops};
use moorage_kube::{Kubernetes, Reach};
use moorage_local::Local;
use moorage_manifest::{File, Manifests};
use moorage_store::{Access, Location, Store};
use moorage_terraform::{Environment, Terraform};
use tokio_util::sync::CancellationToken;

use crate::{
    backstage::STATE_BUCKET,
    plant::{Plant, PlantedConnector, PlantedSource},
    scenario::Files,
};

type Result<T> = std::result::Result<T, Vec<Problem>>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Command {
    Plan,
    Apply,
    Destroy,
}

/// A machine with moorage on it.
pub struct Workstation {
    folder: tempfile::TempDir,
    /// `gs` or `s3`.
    scheme: &'static str,
}

impl Workstation {
    const ELF_MACHINES: [u8; 2] = [62, 183];

    pub fn new(scheme: &'static str) -> std::io::Result<Self> {
        let workstation = Self { folder: tempfile::tempdir()?, scheme };
        // Only its header is ever read, and a real build would be hashed in every run.
        for (path, machine) in workstation.node_builds().iter().zip(Self::ELF_MACHINES) {
            std::fs::write(path, [&b"\x7fELF\x02\x01"[..], &[0; 12], &[machine, 0]].concat())?;
        }
        Ok(workstation)
    }

    fn node_builds(&self) -> Vec<PathBuf> {
        Self::ELF_MACHINES.map(|machine| self.folder.path().join(format!("build-{machine}"))).into()
    }
}

pub struct Run<'a> {
    pub workstation: &'a Workstation,
    /// Names its state.
    pub deployment: &'a str,
    pub files: &'a Files,
    pub command: Command,
    pub plant: Option<Plant>,
}

impl Run<'_> {
    /// Returns the changes that it planned.
    pub async fn perform(&self, url: String) -> Result<Vec<String>> {
        let Workstation { folder, scheme } = self.workstation;
        let root = format!("{scheme}://{STATE_BUCKET}/_moorage/{}", self.deployment);
        let root = Location::parse(&root).map_err(failure)?;
        let store = Store::open(root.clone(), Access::Sandbox { url: url.clone() });
        let store = store.await.map_err(failure)?;

        let google = Google::new(moorage_gcp::Target::Sandbox { url: url.clone() });
        let google = PlantedConnector { inner: google, plant: self.plant };
        // As patient as on AWS itself, since operations here can take minutes.
        let (lag, release) = (Duration::from_secs(10), Duration::from_secs(600));
        let aws = Aws::new(moorage_aws::Target::Sandbox { url }).with_patience(lag, release);
        let kubernetes = Kubernetes::new(Reach::LoopbackOnly);
        let local = Local::new(folder.path().to_owned());
        let depot =
            Depot::new(store.clone(), &root, Realm::Sandbox, self.workstation.node_builds());
        let connectors: [&dyn Connector; 5] = [&google, &aws, &kubernetes, &local, &depot];

        let (terraform, kops);
        let (catalogue, source, shell): (Catalogue, &dyn Source, &dyn Shell) = match self.files {
            Files::Terraform(text) => {
                terraform = read_terraform(text, folder.path())?;
                (moorage_terraform::catalogue(), &terraform, &terraform)
            }
            Files::Manifests(text) => {
                kops = self.read_manifests(text, root)?;
                (moorage_kops::catalogue(), &kops, &kops)
            }
        };
        let source = &PlantedSource { inner: source, plant: self.plant };
        let engine = Engine { catalogue: &catalogue, connectors: &connectors, source, shell };

        if self.command == Command::Plan {
            let state = State::read(&store).await?.unwrap_or_else(|| State::new(Realm::Sandbox));
            return Ok(changes(&engine.survey(&state.ledger, &self.options()).await?.plan));
        }
        let journal = Journal::open(&store, Some(Realm::Sandbox), "simulation").await?;
        let result = self.carry_out(engine, &journal).await;
        // As in the binary, a lock that cannot be released is left to lapse.
        let _ = journal.close().await;
        result
    }

    async fn carry_out(&self, engine: Engine<'_>, journal: &Journal) -> Result<Vec<String>> {
        let ledger = journal.state().ledger.clone();
        let survey = engine.survey(&ledger, &self.options()).await?;
        let gated = || survey.plan.gates.iter().map(|gate| Address::clone(&gate.address)).collect();
        let approved = survey.plan.approve(&Consent { replace: gated(), delete: gated() })?;
        let outcome = survey.execute(approved, journal, &drop, &CancellationToken::new()).await;
        if outcome.errors.is_empty() { Ok(changes(&survey.plan)) } else { Err(outcome.errors) }
    }

    fn options(&self) -> Options {
        let mode = if self.command == Command::Destroy { Mode::Destroy } else { Mode::Apply };
        Options { mode, delete_data: true, cloud_only: true, ..Options::default() }
    }

    fn read_manifests(&self, text: &str, root: Location) -> Result<Kops> {
        let files = vec![File::new("cluster.yaml", text)];
        let mut kops = Kops::new(Manifests::read(&files)?).with_files(files);
        if self.command != Command::Destroy {
            kops.host(Hosting { root, realm: Realm::Sandbox, repins: false });
        }
        Ok(kops)
    }
}

fn read_terraform(text: &str, folder: &Path) -> Result<Terraform> {
    let problems =
        |all: Vec<Diagnostic>| Vec::from_iter(all.into_iter().map(moorage_terraform::problem));
    let configuration =
        Configuration::load(moorage_hcl::Files::only("main.tf", text)).map_err(problems)?;
    let (variables, _) = configuration.variables(&Inputs::default()).map_err(problems)?;
    let terraform =
        Terraform::new(configuration, variables, Environment::new(folder.to_owned(), &|_| None));
    terraform.check()?;
    Ok(terraform)
}

fn changes(plan: &Plan) -> Vec<String> {
    let changes = plan.changes.iter();
    changes.map(|it| format!("{} {}: {}", it.action.as_str(), it.address, it.because)).collect()
}

fn failure(error: moorage_store::Error) -> Problem {
    Problem::new(error.to_string())
}
