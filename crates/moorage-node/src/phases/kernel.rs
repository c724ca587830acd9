//! Modules, sysctls and swap.

use std::collections::BTreeMap;

use moorage_blueprint::Kubelet;

use crate::{
    Result, log,
    system::{PUBLIC, System},
};

/// It sorts after the files that cloud images bring, some of which turn forwarding off.
const SYSCTLS: &str = "/etc/sysctl.d/99-zz-moorage.conf";

pub(crate) fn load_modules(system: &System, modules: &[String]) -> Result<()> {
    let lines: String = modules.iter().map(|module| format!("{module}\n")).collect();
    system.write("/etc/modules-load.d/moorage.conf", PUBLIC, lines)?;
    // A kernel without this file has all that it can have built in.
    if !system.has("/proc/modules") {
        return Ok(());
    }
    modules.iter().try_for_each(|module| system.run("modprobe", &["--", module]).map(drop))
}

/// Settings come and go with kernels, so one that is refused is logged, and the boot goes on.
pub(crate) fn set(system: &System, sysctls: &BTreeMap<String, String>) -> Result<()> {
    let lines: String = sysctls.iter().map(|(name, value)| format!("{name} = {value}\n")).collect();
    system.write(SYSCTLS, PUBLIC, lines)?;
    let output = system.attempt("sysctl", &["--quiet", &format!("--load={SYSCTLS}")])?;
    for complaint in String::from_utf8_lossy(&output.stderr).lines() {
        log(format_args!("warning: {complaint}"));
    }
    Ok(())
}

/// The kubelet does not start with swap on, unless it is told to.
pub(crate) fn stop_swapping(system: &System, kubelet: &Kubelet) -> Result<()> {
    let is_swapping = system.text("/proc/swaps")?.lines().count() > 1;
    if is_swapping && kubelet.configuration["failSwapOn"] != false {
        log("turning swap off");
        system.run("swapoff", &["--all"])?;
    }
    Ok(())
}
