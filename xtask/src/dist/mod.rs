//! Makes a release archive, and tries it as a user would.

mod archive;
mod limits;
mod notices;
mod trial;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use moorage_testbed::workspace_root;
use sha2::{Digest, Sha256};

use self::archive::Archive;
use self::limits::Glibc;
use crate::packages::Packages;
use crate::programs;

/// What a release has an archive for.
pub const TARGETS: [&str; 4] = [
    "x86_64-unknown-linux-gnu",
    "aarch64-unknown-linux-gnu",
    "x86_64-apple-darwin",
    "aarch64-apple-darwin",
];

const FROM_THE_CHECKOUT: [&str; 4] = ["LICENSE", "README.md", "docs", "examples"];

/// Each under the name that its shell looks for.
const COMPLETIONS: [(&str, &str); 3] =
    [("bash", "moorage.bash"), ("fish", "moorage.fish"), ("zsh", "_moorage")];

#[derive(clap::Args)]
pub struct Options {
    /// What to build for. This machine must be able to run it [default: this machine]
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// Pack this program as it is, and build none
    #[arg(long, value_name = "PATH")]
    binary: Option<PathBuf>,
    /// Fail if the program needs a newer glibc than this, such as 2.35
    #[arg(long, value_name = "VERSION")]
    max_glibc: Option<Glibc>,
}

pub fn run(options: &Options) -> Result<()> {
    let target = options.target.clone().map_or_else(host, Ok)?;
    let packages = Packages::read(&[&target])?;
    let notices = notices::of(&packages.linked_into("moorage")?)?;
    let binary = match &options.binary {
        Some(path) => std::path::absolute(path)?,
        None => programs::build_release(options.target.as_deref())?,
    };
    let program = fs::read(&binary).with_context(|| format!("cannot read {}", binary.display()))?;
    println!("{}", limits::check(&program, options.max_glibc)?);

    let name = format!("moorage-{}-{target}", version_of(&binary)?);
    let mut archive = Archive::default();
    archive.add_program("moorage", program);
    archive.add("THIRD-PARTY-NOTICES", notices.into());
    for path in FROM_THE_CHECKOUT {
        archive.add_path(path, &workspace_root().join(path))?;
    }
    add_completions_and_man_pages(&mut archive, &binary)?;
    let packed = archive.pack(&name)?;

    // First, so that an archive that fails is never there to be published.
    trial::run(&packed, &name)?;
    let path = save(&packed, &format!("{name}.tar.gz"), &packages.target_directory.join("dist"))?;
    println!("{}", path.display());
    Ok(())
}

fn host() -> Result<String> {
    let about = programs::output(programs::cargo().arg("-vV"))?;
    let host = about.lines().find_map(|line| line.strip_prefix("host: "));
    Ok(host.context("cargo does not name this machine: give --target")?.to_owned())
}

fn version_of(binary: &Path) -> Result<String> {
    let printed = programs::output(Command::new(binary).arg("version"))
        .context("the program must run on this machine, to be tried")?;
    let version = printed.trim().strip_prefix("moorage ");
    Ok(version.with_context(|| format!("{} is not moorage", binary.display()))?.to_owned())
}

fn add_completions_and_man_pages(archive: &mut Archive, binary: &Path) -> Result<()> {
    for (shell, file) in COMPLETIONS {
        let script = programs::output(Command::new(binary).args(["completions", shell]))?;
        archive.add(&format!("completions/{file}"), script.into());
    }
    let pages = tempfile::tempdir()?;
    programs::output(Command::new(binary).arg("man-pages").arg(pages.path()))?;
    archive.add_path("man/man1", pages.path())
}

/// Beside it goes what `sha256sum --check` reads.
fn save(packed: &[u8], file: &str, folder: &Path) -> Result<PathBuf> {
    let sum = format!("{}  {file}\n", hex::encode(Sha256::digest(packed)));
    fs::create_dir_all(folder)
        .and_then(|()| fs::write(folder.join(file), packed))
        .and_then(|()| fs::write(folder.join(format!("{file}.sha256")), sum))
        .with_context(|| format!("cannot write in {}", folder.display()))?;
    Ok(folder.join(file))
}
