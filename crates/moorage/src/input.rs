//! The seam between the commands and the two kinds of input: Terraform files and kOps manifests.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use moorage_core::{Catalogue, Plan, Problem};
use moorage_engine::{Connector, Engine, Evaluation, Goal, Shell, Source, World};
use moorage_hcl::{Files, Snapshot};
use moorage_kops::{Hosting, Inside, Kops};
use moorage_manifest::File;
use moorage_terraform::{Backend, LeftValues, Losses, Terraform};
use serde::{Deserialize, Serialize};

use crate::{
    Result,
    arguments::{Folder, Global, Variables},
    deployment::Deployment,
    folder,
    home::{Home, Root, Section},
    manifests::{self, Clusters, Extent, Set, Stored},
    render::Console,
    saved_plan::SavedPlan,
    terraform_state,
};

/// What a command's `PATH` and `--name` point at, not yet read.
pub enum Subject {
    Terraform(PathBuf),
    Manifests {
        folder: PathBuf,
        files: Vec<File>,
    },
    /// The manifests in the store under this name.
    Stored(String),
    /// Only `apply` takes one.
    SavedPlan(File),
}

impl Subject {
    pub fn find(folder: &Folder, global: &Global, console: &Console) -> Result<Self> {
        if let (None, Some(name)) = (&folder.path, &global.cluster_name) {
            return Ok(Self::Stored(name.clone()));
        }
        let subject = Self::at(folder.path(), console)?;
        match subject {
            Self::Terraform(_) | Self::SavedPlan(_) if global.cluster_name.is_some() => {
                let path = folder.path().display();
                let message = format!("--name is for kOps clusters, and {path} is no manifest");
                Err(Problem::new(message).hint("leave out one of the two").into())
            }
            Self::Manifests { .. } | Self::Stored(_) if !global.module_dir.is_empty() => {
                Err(only_for_terraform("--module-dir"))
            }
            Self::Manifests { .. } | Self::Stored(_) if global.only_supported => {
                Err(no_state_of_terraforms("--only-supported"))
            }
            Self::Manifests { .. } | Self::Stored(_) if global.terraform_state.is_some() => {
                Err(no_state_of_terraforms("--terraform-state"))
            }
            Self::SavedPlan(_) if global.terraform_state.is_some() => {
                let problem = Problem::new("a saved plan has what it needs of Terraform's state");
                Err(problem.hint("give --terraform-state to `moorage plan`").into())
            }
            Self::Terraform(_) if global.chart_dir.is_some() || !global.force_remove.is_empty() => {
                let problem =
                    Problem::new("--chart-dir and --force-remove are for a kOps cluster's addons");
                Err(problem.hint("leave them out").into())
            }
            subject => Ok(subject),
        }
    }

    fn at(path: &Path, console: &Console) -> Result<Self> {
        if path.is_dir() || !path.exists() {
            let files = manifests::files_in(path, console)?;
            return Ok(match files.is_empty() {
                true => Self::Terraform(path.into()),
                false => Self::Manifests { folder: path.into(), files },
            });
        }
        let file = manifests::read_file(path)?;
        if SavedPlan::is_claimed_by(&file.bytes) {
            return Ok(Self::SavedPlan(file));
        }
        if !manifests::is_manifest(&file.bytes) {
            let message =
                format!("{} is not a plan that moorage saved, nor a kOps manifest", file.name);
            let hint = "give a folder of .tf files, a file of kops.k8s.io/v1alpha2 objects, \
                        or a file from `moorage plan -out`";
            return Err(Problem::new(message).hint(hint).into());
        }
        // A pipe is in no folder that could hold a state.
        let is_file = fs::canonicalize(path).is_ok_and(|real| real.is_file());
        let folder = path.parent().filter(|folder| is_file && *folder != Path::new(""));
        let folder = folder.unwrap_or(Path::new(".")).into();
        Ok(Self::Manifests { folder, files: manifests::items(file) })
    }

    /// For the commands that need the state, and no more of the files than says where it is.
    pub fn home(&self, global: &Global, console: &Console) -> Result<Home> {
        let of_cluster = |name: String| {
            Ok(Home {
                root: Root::of_clusters(global, self.folder())?,
                section: Section::Cluster(name),
            })
        };
        match self {
            Self::Terraform(folder) => {
                Home::of_terraform(global, folder, || folder::backend_of(folder, console))
            }
            Self::Manifests { files, .. } => {
                of_cluster(manifests::cluster_in(files, global, console)?)
            }
            Self::Stored(name) => of_cluster(name.clone()),
            Self::SavedPlan(file) => Err(only_for_apply(file)),
        }
    }

    /// What a store is beside, unless it is named.
    fn folder(&self) -> &Path {
        match self {
            Self::Terraform(folder) | Self::Manifests { folder, .. } => folder,
            Self::Stored(_) | Self::SavedPlan(_) => Path::new("."),
        }
    }

    /// For the commands that plan. With it come the stored manifests, if they are the input.
    pub async fn open(
        self,
        variables: &Variables,
        extent: Extent,
        global: &Global,
        console: &Console,
    ) -> Result<(Input, Deployment, Option<Stored>)> {
        if let Self::Terraform(folder) = &self {
            let configuration = folder::load_folder(folder, global, console)?;
            let home = Home::of_terraform(global, folder, || Backend::of(configuration.backend()))?;
            let variables = folder::variables(&configuration, folder, &variables.0, console)?;
            let environment = folder::environment(&home.root.folder);
            let mut terraform = folder::terraform(configuration, variables, environment, global);
            terraform.check()?;
            let deployment = Deployment::open(global, home).await?;
            if global.only_supported {
                let theirs = terraform_state::of(&terraform, &deployment.venue, global, console);
                let values = terraform_state::left_values(theirs.await?);
                terraform.set_left_values(values);
            }
            return Ok((terraform.into(), deployment, None));
        }
        let (set, stored) = self.read_manifests(variables, extent, global, console).await?;
        let deployment = match &stored {
            Some(stored) => stored.deployment.clone(),
            None => {
                let root = Root::of_clusters(global, self.folder())?;
                Clusters::at(global, root).await?.deployment(set.name())
            }
        };
        Ok((set.into(), deployment, stored))
    }

    /// Reads the store only if that is where the manifests are.
    pub async fn read_manifests(
        &self,
        variables: &Variables,
        extent: Extent,
        global: &Global,
        console: &Console,
    ) -> Result<(Set, Option<Stored>)> {
        if !variables.0.is_empty() {
            return Err(only_for_terraform("-var or -var-file"));
        }
        match self {
            Self::Manifests { files, .. } => {
                let set = Set::read(files.clone(), extent, console)?;
                manifests::check_name(set.name(), global)?;
                Ok((set, None))
            }
            Self::Stored(name) => {
                let clusters = Clusters::open(global).await?;
                let stored = match extent {
                    Extent::Whole => clusters.get(name).await?,
                    Extent::Partial => clusters.get_even_if_deleted(name).await?,
                };
                Ok((Set::read(stored.files(), extent, console)?, Some(stored)))
            }
            Self::SavedPlan(file) => Err(only_for_apply(file)),
            Self::Terraform(folder) => {
                Err(Problem::new(format!("{} holds no manifest", folder.display())).into())
            }
        }
    }
}

fn only_for_terraform(flag: &str) -> Vec<Problem> {
    Problem::new(format!("a kOps manifest takes no {flag}"))
        .hint("that is for Terraform files; write the value in the manifest")
        .into()
}

fn no_state_of_terraforms(flag: &str) -> Vec<Problem> {
    Problem::new(format!("{flag} is for Terraform files")).hint("leave it out").into()
}

fn only_for_apply(file: &File) -> Vec<Problem> {
    Problem::new(format!("{} is a saved plan", file.name))
        .hint("only `moorage apply` takes one; give the files that it was made from")
        .into()
}

/// Input that has been read, as the engine takes it.
pub struct Input {
    catalogue: Catalogue,
    language: Language,
}

enum Language {
    Terraform(Box<Terraform>),
    Kops(Box<Kops>, Box<Set>),
}

/// What a saved plan keeps of its input.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum Sources {
    Terraform {
        files: Box<Snapshot>,
        variables: moorage_hcl::Variables,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        left: Option<LeftValues>,
    },
    Kops {
        manifests: BTreeMap<String, String>,
    },
}

impl From<Terraform> for Input {
    fn from(terraform: Terraform) -> Self {
        let language = Language::Terraform(terraform.into());
        Self { catalogue: moorage_terraform::catalogue(), language }
    }
}

impl From<Set> for Input {
    fn from(set: Set) -> Self {
        let language = Language::Kops(
            Kops::new(set.manifests.clone()).with_files(set.files.clone()).into(),
            set.into(),
        );
        Self { catalogue: moorage_kops::catalogue(), language }
    }
}

impl Input {
    pub fn engine<'a>(&'a self, connectors: &'a [&'a dyn Connector]) -> Engine<'a> {
        let (source, shell): (&dyn Source, &dyn Shell) = match &self.language {
            Language::Terraform(terraform) => (&**terraform, &**terraform),
            Language::Kops(kops, _) => (&**kops, &**kops),
        };
        Engine { catalogue: &self.catalogue, connectors, source, shell }
    }

    /// A cluster's machines boot from this deployment's store. With `repins`, from the builds that
    /// are at hand in place of those that are pinned.
    pub fn host(&mut self, deployment: &Deployment, repins: bool) {
        if let Language::Kops(kops, _) = &mut self.language {
            let (root, realm) = (deployment.home().location(), deployment.venue.realm);
            kops.host(Hosting { root, realm, repins });
        }
    }

    pub fn reach(&mut self, inside: Inside) {
        if let Language::Kops(kops, _) = &mut self.language {
            kops.reach(inside);
        }
    }

    pub fn catalogue(&self) -> &Catalogue {
        &self.catalogue
    }

    /// What can be told with no state and no cloud.
    pub fn evaluate_alone(&self) -> Evaluation {
        self.engine(&[]).source.evaluate(&World::default(), Goal::Everything)
    }

    pub fn terraform(&self) -> Option<&Terraform> {
        match &self.language {
            Language::Terraform(terraform) => Some(terraform),
            Language::Kops(..) => None,
        }
    }

    /// What `plan` would take away from whatever is left to Terraform.
    pub fn losses(&self, plan: &Plan) -> Losses {
        let left = self.terraform().and_then(Terraform::left_values);
        left.map(|left| left.losses(plan)).unwrap_or_default()
    }

    pub fn manifests(&self) -> Option<&Set> {
        match &self.language {
            Language::Terraform(_) => None,
            Language::Kops(_, set) => Some(set),
        }
    }

    pub fn sources(&self) -> Sources {
        match &self.language {
            Language::Terraform(terraform) => Sources::Terraform {
                files: terraform.configuration().files().snapshot().into(),
                variables: terraform.variables().clone(),
                left: terraform.left_values().cloned(),
            },
            Language::Kops(_, set) => Sources::Kops { manifests: manifests::texts(&set.files) },
        }
    }
}

impl Sources {
    pub fn read(self, home: &Home, extent: Extent, console: &Console) -> Result<Input> {
        match self {
            Self::Terraform { files, variables, left } => {
                let configuration =
                    folder::load(Files::from_snapshot(*files), left.is_some(), console)?;
                let mut environment = folder::environment(&home.root.folder);
                if let Section::Workspace(workspace) = &home.section {
                    environment.workspace.clone_from(workspace);
                }
                Ok(Terraform::leaving(configuration, variables, environment, left).into())
            }
            Self::Kops { manifests } => {
                let files = manifests.into_iter().map(|(name, text)| File::new(name, text));
                Ok(Set::read(files.collect(), extent, console)?.into())
            }
        }
    }
}
