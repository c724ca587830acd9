//! Finds and reads Terraform's own state. Nothing here writes to it, or takes its lock.

use std::{io::ErrorKind, path::Path};

use moorage_adopt::terraform::{State, Status, Step};
use moorage_core::{Fields, Problem};
use moorage_store::Location;
use moorage_terraform::{LeftValues, Terraform, TerraformState};

use crate::{
    Result,
    arguments::{Command, Global},
    deployment::{Venue, failure},
    folder::environment,
    render::Console,
};

const PULL: &str = "give --terraform-state the file that `terraform state pull` prints";

pub enum Search {
    Found(State),
    /// Where it was looked for.
    Absent(String),
    /// It is in a backend of this kind.
    OutOfReach(String),
}

impl Search {
    pub fn found(self) -> Option<State> {
        if let Self::Found(state) = self { Some(state) } else { None }
    }

    pub fn required(self) -> Result<State> {
        let problem = match self {
            Self::Found(state) => return Ok(state),
            Self::Absent(origin) => {
                Problem::new(format!("there is no Terraform state at {origin}"))
                    .hint(format!("check TF_WORKSPACE, or {PULL}; --owner rebuilds moorage's own"))
            }
            Self::OutOfReach(backend) => {
                Problem::new(format!("moorage does not read the `{backend}` backend")).hint(PULL)
            }
        };
        Err(problem.into())
    }
}

/// Refuses the global flags that `command` would ignore.
pub fn check_flags(command: &Command, global: &Global) -> Result<()> {
    use Command::{
        Adopt, Apply, Audit, Check, Completions, Destroy, Graph, Init, Kops, Kubeconfig, ManPages,
        Node, Output, Plan, Release, Sandbox, Sweep, Validate, Version, Why,
    };
    let reads_state = match command {
        Adopt(_) | Release(_) | Sweep(_) => true,
        Plan(_) | Apply(_) | Destroy(_) | Why(_) | Kubeconfig(_) => global.only_supported,
        Validate(_) | Init(_) | Graph(_) | Output(_) | Command::State(_) => false,
        Kops(_) => return refuse_flags(global),
        Audit(_) | Check(_) | Node(_) | Sandbox(_) | Version | Completions(_) | ManPages(_) => {
            if !global.force_remove.is_empty() {
                return Err(no_effect("--force-remove", "a change of a kOps cluster's addons"));
            }
            return refuse_flags(global);
        }
    };
    if reads_state { Ok(()) } else { refuse_state(global) }
}

/// For a command that reads no Terraform files.
pub fn refuse_flags(global: &Global) -> Result<()> {
    if global.only_supported {
        return Err(no_effect("--only-supported", "the commands that read Terraform files"));
    }
    refuse_state(global)
}

fn refuse_state(global: &Global) -> Result<()> {
    let purpose = "`adopt`, `release`, `sweep`, and what plans with --only-supported";
    match global.terraform_state {
        Some(_) => Err(no_effect("--terraform-state", purpose)),
        None => Ok(()),
    }
}

fn no_effect(flag: &str, purpose: &str) -> Vec<Problem> {
    let problem = Problem::new(format!("{flag} has no effect on this command"));
    problem.hint(format!("it is for {purpose}")).into()
}

/// The state that `--terraform-state` names, or else that of the files' backend and workspace.
pub async fn of(
    files: &Terraform,
    venue: &Venue,
    global: &Global,
    console: &Console,
) -> Result<Search> {
    if let Some(given) = &global.terraform_state {
        return Ok(Search::Found(at(given, venue, console).await?));
    }
    let (folder, backend) = (&venue.root.folder, files.configuration().backend());
    let workspace = environment(folder).workspace;
    check_workspace(folder, &workspace)?;
    match TerraformState::of(backend, &workspace) {
        None => Ok(Search::OutOfReach(backend.map(|it| it.kind.clone()).unwrap_or_default())),
        Some(TerraformState::File(path)) => in_file(&folder.join(path), console),
        Some(TerraformState::Gcs { url, name, credentials }) => {
            in_bucket(&url, &name, credentials, venue, console).await
        }
    }
}

/// `given` is a file, or an object's `gs://` or `s3://` URL.
pub async fn at(given: &str, venue: &Venue, console: &Console) -> Result<State> {
    let search = match Location::parse(given).map_err(failure)? {
        Location::Folder(path) => in_file(&path, console)?,
        _ => match given
            .rsplit_once('/')
            .filter(|(url, name)| !url.ends_with('/') && !name.is_empty())
        {
            Some((url, name)) => in_bucket(url, name, Fields::new(), venue, console).await?,
            None => Search::Absent(given.to_owned()),
        },
    };
    let absent =
        || Problem::new(format!("--terraform-state {given} does not exist")).hint(PULL).into();
    search.found().ok_or_else(absent)
}

/// What references to the blocks that are left to Terraform see.
pub fn left_values(search: Search) -> LeftValues {
    let state = match search {
        Search::Found(state) => state,
        Search::Absent(origin) => return LeftValues::absent(origin),
        Search::OutOfReach(backend) => {
            return LeftValues::absent(format!(
                "hand, since moorage does not read the `{backend}` backend"
            ));
        }
    };
    let word = |step: &Step| match step {
        Step::Key(key) => key.clone(),
        Step::Index(index) => index.to_string(),
    };
    let mut values = LeftValues::new(state.origin());
    for object in state.objects() {
        values.depend(object.address.as_str(), &object.dependencies);
    }
    // A tainted object's values may be those of a create that failed.
    for object in state.objects().filter(|object| object.status == Status::Current) {
        let sensitive = object.sensitive.iter().map(|path| path.iter().map(word).collect());
        values.insert(object.address.as_str(), &object.attributes, sensitive.collect());
    }
    values
}

/// `terraform workspace select` leaves its choice in a file, which moorage does not go by. Reading
/// another workspace's state would take one environment for another.
fn check_workspace(folder: &Path, ours: &str) -> Result<()> {
    let selected =
        std::fs::read_to_string(folder.join(".terraform/environment")).unwrap_or_default();
    let selected = selected.trim_start_matches('\u{feff}').trim();
    let is_named = std::env::var_os("TF_WORKSPACE").is_some_and(|name| !name.is_empty());
    if is_named || selected.is_empty() || selected == ours {
        return Ok(());
    }
    let message =
        format!("Terraform has the workspace {selected:?} selected, and moorage uses {ours:?}");
    Err(Problem::new(message).hint("set TF_WORKSPACE to the one that you mean").into())
}

fn in_file(path: &Path, console: &Console) -> Result<Search> {
    let origin = path.display().to_string();
    let bytes = match std::fs::read(path) {
        Ok(bytes) => bytes,
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Search::Absent(origin)),
        Err(error) => {
            return Err(Problem::new(format!("cannot read {origin}: {error}")).hint(PULL).into());
        }
    };
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if path.with_file_name(format!(".{name}.lock.info")).exists() {
        console.warn(&[locked(&origin)]);
    }
    Ok(Search::Found(State::parse(&origin, &bytes)?))
}

async fn in_bucket(
    url: &str,
    name: &str,
    credentials: Fields,
    venue: &Venue,
    console: &Console,
) -> Result<Search> {
    let origin = format!("{url}/{name}");
    let store = venue.other_store(Location::parse(url).map_err(failure)?, credentials).await?;
    let Some(bytes) = store.object(name).await.map_err(failure)? else {
        return Ok(Search::Absent(origin));
    };
    // Only for advice, so a refusal to show the lock counts as none.
    let lock = format!("{}.tflock", name.strip_suffix(".tfstate").unwrap_or(name));
    if store.has_object(&lock).await.unwrap_or(false) {
        console.warn(&[locked(&origin)]);
    }
    Ok(Search::Found(State::parse(&origin, &bytes)?))
}

fn locked(origin: &str) -> Problem {
    Problem::new(format!("Terraform holds the lock of {origin}, so that may be about to change"))
        .hint("let its run end first")
}
