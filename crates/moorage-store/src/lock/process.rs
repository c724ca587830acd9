//! Telling for certain whether a process of this machine still runs.

use std::fs;

use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};
use serde::{Deserialize, Serialize};

/// What gives a pid its meaning. Only Linux offers it; elsewhere liveness is always unknown.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct ProcessIdentity {
    boot_id: String,
    pid_namespace: String,
    start_ticks: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Liveness {
    Running,
    Dead,
    Unknown,
}

impl ProcessIdentity {
    pub(super) fn current() -> Option<Self> {
        let pid = std::process::id();
        // A /proc that was mounted in another pid namespace describes other processes.
        if fs::read_link("/proc/self").ok()?.to_str()? != pid.to_string() {
            return None;
        }
        Some(Self {
            boot_id: fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?.trim().into(),
            pid_namespace: fs::read_link("/proc/self/ns/pid").ok()?.to_str()?.into(),
            start_ticks: Status::of(pid)?.start_ticks,
        })
    }

    pub(super) fn liveness(&self, pid: u32) -> Liveness {
        let same_pids = Self::current().is_some_and(|here| {
            here.boot_id == self.boot_id && here.pid_namespace == self.pid_namespace
        });
        let Some(raw) = pid.try_into().ok().and_then(Pid::from_raw).filter(|_| same_pids) else {
            return Liveness::Unknown;
        };
        // Absence from /proc is no proof, since it may hide other users' processes.
        if test_kill_process(raw) == Err(Errno::SRCH) {
            return Liveness::Dead;
        }
        match Status::of(pid) {
            Some(status) if status.exited => Liveness::Dead,
            Some(status) if status.start_ticks == self.start_ticks => Liveness::Running,
            _ => Liveness::Unknown,
        }
    }
}

struct Status {
    /// It has died, and its parent has not yet collected it.
    exited: bool,
    start_ticks: u64,
}

impl Status {
    fn of(pid: u32) -> Option<Self> {
        let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
        // The second field is the program's name, which may hold spaces and parentheses.
        let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
        let exited = matches!(fields.next()?, "Z" | "X");
        Some(Self { exited, start_ticks: fields.nth(18)?.parse().ok()? })
    }
}
