//! The blueprint's files, and the API's name.

use moorage_blueprint::{Api, File};

use crate::{
    Result,
    system::{PUBLIC, System},
    systemd,
};

const CLOCK: &str = "systemd-timesyncd.service";
const HOSTS: &str = "/etc/hosts";
const MARK: &str = "# moorage";

pub(crate) fn write(system: &System, files: &[&File]) -> Result<()> {
    for file in files {
        system.write(&file.path, file.mode, file.content())?;
    }
    // The clock's service has started already, if the image has it.
    let paths = files.iter().map(|file| file.path.as_str());
    let of_clock: Vec<_> =
        paths.filter(|path| path.starts_with("/etc/systemd/timesyncd")).collect();
    if of_clock.is_empty() {
        return Ok(());
    }
    let restart = || system.attempt("systemctl", &["try-restart", CLOCK]).map(drop);
    systemd::once_for(system, CLOCK, &of_clock, restart)
}

/// Keeps every line of `/etc/hosts` that is not ours.
pub(crate) fn name_api(system: &System, api: &Api) -> Result<()> {
    let hosts = system.text(HOSTS)?;
    let others = hosts.lines().filter(|line| !line.ends_with(MARK)).map(|line| format!("{line}\n"));
    let ours = api.addresses.iter().map(|address| format!("{address} {} {MARK}\n", api.name));
    system.write(HOSTS, PUBLIC, others.chain(ours).collect::<String>())
}
