//! Refuses a machine that the other phases were not written for.

use moorage_blueprint::Architecture;
use moorage_core::Problem;

use crate::{Result, system::System};

pub(crate) fn check(system: &System) -> Result<()> {
    let file = if system.has("/etc/os-release") { "/etc" } else { "/usr/lib" };
    let release = system.text(&format!("{file}/os-release"))?;
    let id = release.lines().find_map(|line| line.trim().strip_prefix("ID="));
    let id = id.map_or("an unknown system", |id| id.trim_matches(['"', '\'']));
    if !matches!(id, "debian" | "ubuntu") {
        return Err(Problem::new(format!("this machine runs {id}, and not Debian or Ubuntu"))
            .hint("set the instance group's `image` to one of those"));
    }
    if !system.has("/run/systemd/system") {
        return Err(Problem::new("this machine was not booted by systemd")
            .hint("`moorage node` is for a cluster's machines, whose user data runs it"));
    }
    Ok(())
}

pub(crate) fn check_architecture(wanted: Architecture) -> Result<()> {
    match (wanted, std::env::consts::ARCH) {
        (Architecture::Amd64, "x86_64") | (Architecture::Arm64, "aarch64") => Ok(()),
        (_, found) => Err(Problem::new(format!("the blueprint is for {wanted}, not for {found}"))
            .hint("give the instance group machine types of one architecture")),
    }
}
