//! Installs the pinned tools. What is already there is left alone.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;

use anyhow::{Context, Result};
use moorage_testbed::{
    DISCOVERY_DOCUMENTS, ETCD_VERSION, GCLOUD_VERSION, GOOGLE_PROVIDER_VERSION, HELM_VERSION,
    KUBERNETES_VERSION, OLD_GOOGLE_PROVIDERS, OPENTOFU_VERSION, SIDE_PROVIDERS, discovery,
    discovery_folder, gcloud_bin, gcloud_folder, google_provider, kubernetes_bin,
    kubernetes_folder, old_provider_folder, provider, python_binary, python_folder, tofu_binary,
    tools_folder,
};

use crate::{debian, programs};

/// Google's own Python client carries every API's discovery document.
const DISCOVERY_PACKAGE: &str = "google-api-python-client==2.204.1";

const PYTHON_PACKAGES: &str = include_str!("../requirements.txt");

pub fn install() -> Result<()> {
    let folder = tools_folder();
    fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    // Two runs at once take turns.
    let turn = File::create(folder.join("install.lock"))?;
    turn.lock()?;
    thread::scope(|scope| {
        let pip = scope.spawn(|| install_with_pip().and_then(|()| debian::install()));
        install_with_micromamba().and(pip.join().expect("installing does not panic"))
    })
}

fn install_with_micromamba() -> Result<()> {
    if !has_opentofu() {
        install_opentofu()?;
    }
    for version in OLD_GOOGLE_PROVIDERS.into_iter().filter(|it| provider("google", it).is_err()) {
        let package = format!("terraform-provider-google=={version}");
        install_from_conda_forge(
            "an old Google provider",
            &old_provider_folder(version),
            &[package],
        )?;
    }
    if !has_kubernetes() {
        install_kubernetes()?;
    }
    if !has_gcloud() {
        install_gcloud()?;
    }
    Ok(())
}

fn install_with_pip() -> Result<()> {
    if !has_python() {
        install_python()?;
    }
    if !has_discovery_documents() {
        install_discovery_documents()?;
    }
    Ok(())
}

fn has_opentofu() -> bool {
    let version =
        tofu_binary().and_then(|tofu| programs::output(Command::new(tofu).arg("version")));
    let pinned = format!("OpenTofu v{OPENTOFU_VERSION}");
    version.is_ok_and(|text| text.lines().next() == Some(&pinned)) && has_providers()
}

fn has_providers() -> bool {
    google_provider().is_ok()
        && SIDE_PROVIDERS.iter().all(|(name, version)| provider(name, version).is_ok())
}

fn install_opentofu() -> Result<()> {
    let mut packages = vec![
        format!("opentofu=={OPENTOFU_VERSION}"),
        format!("terraform-provider-google=={GOOGLE_PROVIDER_VERSION}"),
    ];
    packages.extend(
        SIDE_PROVIDERS.map(|(name, version)| format!("terraform-provider-{name}=={version}")),
    );
    install_from_conda_forge("OpenTofu and its providers", &tools_folder(), &packages)?;
    tofu_binary().and(google_provider()).map(drop).context("the packages' layout has changed")
}

fn has_kubernetes() -> bool {
    let has = |program: &str, version: &str| {
        let run = |bin: PathBuf| programs::output(Command::new(bin.join(program)).arg("--version"));
        kubernetes_bin().and_then(run).is_ok_and(|text| text.contains(version))
    };
    has("etcd", ETCD_VERSION) && has("kube-apiserver", KUBERNETES_VERSION)
}

fn install_kubernetes() -> Result<()> {
    let packages = [
        format!("etcd=={ETCD_VERSION}"),
        format!("kubernetes-client=={KUBERNETES_VERSION}"),
        format!("kubernetes-helm=={HELM_VERSION}"),
        format!("kubernetes-server=={KUBERNETES_VERSION}"),
    ];
    install_from_conda_forge("etcd, Kubernetes and Helm", &kubernetes_folder(), &packages)?;
    kubernetes_bin().map(drop).context("the packages' layout has changed")
}

fn has_gcloud() -> bool {
    let program = gcloud_bin().and_then(|bin| Ok(bin.join("gcloud").canonicalize()?));
    program.is_ok_and(|path| path.to_string_lossy().contains(&format!("-{GCLOUD_VERSION}-")))
}

/// gcloud runs from where its package is unpacked: micromamba takes over a minute to link its
/// 50,000 files into an environment.
fn install_gcloud() -> Result<()> {
    let folder = gcloud_folder();
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    let mut micromamba = conda_forge("gcloud", &folder)?;
    programs::run(
        micromamba
            .env("CONDA_PKGS_DIRS", folder.join("packages"))
            .args(["--download-only", "--no-deps"])
            .arg(format!("google-cloud-sdk=={GCLOUD_VERSION}")),
    )?;
    install_from_conda_forge("gcloud's Python", &folder, &["python=3.12".to_owned()])?;
    let program = find(&folder.join("packages"), "bin/gcloud");
    let program = program.context("the package's layout has changed")?;
    // Last, so that an interrupted install is done again.
    Ok(std::os::unix::fs::symlink(program, folder.join("bin/gcloud"))?)
}

/// `tail` in the first folder that has it, as the depth of micromamba's cache varies.
fn find(folder: &Path, tail: &str) -> Option<PathBuf> {
    Some(folder.join(tail))
        .filter(|path| path.is_file())
        .or_else(|| fs::read_dir(folder).ok()?.flatten().find_map(|it| find(&it.path(), tail)))
}

fn install_from_conda_forge(what: &str, folder: &Path, packages: &[String]) -> Result<()> {
    programs::run(conda_forge(what, folder)?.args(packages))
}

/// `micromamba install` into `folder`, without its packages.
fn conda_forge(what: &str, folder: &Path) -> Result<Command> {
    let advice =
        format!("It installs {what} from conda-forge: install micromamba, then run this again");
    let mut micromamba = programs::require("micromamba", &advice)?;
    eprintln!("Installing {what} in {}", folder.display());
    // micromamba refuses to create in a folder that exists, and to install in one that is not
    // marked as an environment.
    fs::create_dir_all(folder.join("conda-meta"))?;
    File::options().create(true).append(true).open(folder.join("conda-meta/history"))?;
    micromamba
        .args(["install", "--yes", "--quiet", "--override-channels", "--channel=conda-forge"])
        .arg("--prefix")
        .arg(folder);
    Ok(micromamba)
}

fn has_python() -> bool {
    let installed = fs::read_to_string(python_folder().join("requirements.txt"));
    python_binary().is_ok() && installed.is_ok_and(|installed| installed == PYTHON_PACKAGES)
}

fn install_python() -> Result<()> {
    let mut python = programs::require("python3", "It runs boto3: install Python 3 with pip")?;
    let folder = python_folder();
    eprintln!("Installing boto3 and moto in {}", folder.display());
    programs::output(python.args(["-m", "venv", "--clear", "--without-pip"]).arg(&folder))?;
    let pinned = PYTHON_PACKAGES.lines().filter(|line| !line.starts_with('#'));
    programs::output(
        Command::new("python3")
            .args(["-m", "pip", "--python"])
            .arg(python_binary()?)
            .args(["install", "--no-deps", "--no-compile", "--only-binary=:all:"])
            .args(pinned),
    )?;
    // Last, so that an interrupted install is done again.
    Ok(fs::write(folder.join("requirements.txt"), PYTHON_PACKAGES)?)
}

fn has_discovery_documents() -> bool {
    let source = fs::read_to_string(discovery_folder().join("SOURCE"));
    source.is_ok_and(|source| source == DISCOVERY_PACKAGE)
        && DISCOVERY_DOCUMENTS.iter().all(|name| discovery(name).is_ok())
}

fn install_discovery_documents() -> Result<()> {
    let advice = "Its pip fetches Google's discovery documents: install Python 3 with pip";
    let mut python = programs::require("python3", advice)?;
    let folder = discovery_folder();
    eprintln!("Installing the discovery documents in {}", folder.display());
    fs::create_dir_all(&folder)?;
    let scratch = tempfile::tempdir_in(tools_folder())?;
    programs::output(
        python
            .args(["-m", "pip", "download", "--no-deps", "--only-binary=:all:", DISCOVERY_PACKAGE])
            .arg("--dest")
            .arg(scratch.path()),
    )?;
    let wheel = fs::read_dir(&scratch)?.next().context("pip downloaded nothing")??.path();
    let mut unzip = Command::new("python3");
    programs::output(unzip.args(["-m", "zipfile", "--extract"]).arg(wheel).arg(scratch.path()))?;
    let documents = scratch.path().join("googleapiclient/discovery_cache/documents");
    for name in DISCOVERY_DOCUMENTS {
        let file = format!("{name}.json");
        fs::rename(documents.join(&file), folder.join(&file))
            .with_context(|| format!("cannot take {file} from {DISCOVERY_PACKAGE}"))?;
    }
    // Last, so that an interrupted install is done again.
    Ok(fs::write(folder.join("SOURCE"), DISCOVERY_PACKAGE)?)
}
