//! Packages of the distribution.

use crate::{Result, log, system::System};

/// apt is not run if all are there, so a machine whose image has them needs no archive.
pub(crate) fn install(system: &System, packages: &[String]) -> Result<()> {
    let mut missing = Vec::new();
    for package in packages {
        if !is_installed(system, package)? {
            missing.push(package.as_str());
        }
    }
    if missing.is_empty() {
        return Ok(());
    }
    log(format_args!("installing {}", missing.join(", ")));
    // This finishes an install that was killed. If it cannot, apt says why.
    system.attempt("dpkg", &["--configure", "--pending"])?;
    // The image's own upgrades run at the first boot too.
    let options = ["--yes", "--option=DPkg::Lock::Timeout=300"];
    system.run("apt-get", &[&options[..], &["update"]].concat())?;
    let install =
        ["--option=DPkg::Options::=--force-confold", "install", "--no-install-recommends"];
    system.run("apt-get", &[&options[..], &install, &["--"], &missing].concat()).map(drop)
}

/// `package` is `NAME`, `NAME=VERSION` or `NAME/RELEASE`.
fn is_installed(system: &System, package: &str) -> Result<bool> {
    let name = package.split(['=', '/']).next().unwrap_or(package);
    let format = "--showformat=${db:Status-Status} ${Version}";
    let found = system.attempt("dpkg-query", &["--show", format, "--", name])?.stdout;
    let version = String::from_utf8_lossy(&found).strip_prefix("installed ").map(String::from);
    Ok(version.is_some_and(|version| package.split_once('=').is_none_or(|it| it.1 == version)))
}
