//! The container runtime.

use moorage_blueprint::{Blueprint, Program, paths};

use crate::{
    Result,
    system::System,
    systemd::{self, Service},
};

const UNIT: &str = "containerd.service";

/// An image that brings its own containerd keeps its own unit.
pub(super) fn write(system: &System, blueprint: &Blueprint) -> Result<()> {
    if blueprint.downloads.iter().all(|download| download.program != Program::Containerd) {
        return Ok(());
    }
    Service {
        name: UNIT,
        description: "containerd",
        ordering: "After=network.target local-fs.target\n",
        command: vec![
            format!("{}/containerd", paths::PROGRAMS),
            format!("--config={}", paths::CONTAINERD_CONFIGURATION),
        ],
        // Containers outlive a restart of the daemon, and inherit its limits.
        settings: "Type=notify\nRestart=always\nRestartSec=5\nDelegate=yes\nKillMode=process\n\
                   LimitNOFILE=1048576\nLimitNPROC=infinity\nLimitCORE=infinity\n\
                   TasksMax=infinity\nOOMScoreAdjust=-999\n",
    }
    .write(system)
}

/// A hook may start containerd, and a restart would then cut that hook short. So one that runs on
/// other settings is stopped before the hooks, and after them it is only started.
pub(super) fn stop_if_stale(system: &System) -> Result<()> {
    let stop = || system.run("systemctl", &["stop", "--", UNIT]).map(drop);
    systemd::once_for(system, UNIT, &[paths::CONTAINERD_CONFIGURATION], stop)
}

pub(super) fn start(system: &System) -> Result<()> {
    system.run("systemctl", &["start", "--", UNIT]).map(drop)
}
