//! Who holds a lock.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::process::{Liveness, ProcessIdentity};

/// The run that holds, or held, a lock.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Holder {
    pub user: String,
    pub host: String,
    pub pid: u32,
    pub operation: String,
    /// By the holder's clock. It is shown to people, and decides nothing.
    pub since: Timestamp,
    process: Option<ProcessIdentity>,
}

impl Holder {
    pub(crate) fn this_run(operation: &str) -> Self {
        let user = ["USER", "LOGNAME"]
            .into_iter()
            .find_map(|name| std::env::var(name).ok().filter(|user| !user.is_empty()))
            .unwrap_or_else(|| format!("uid {}", rustix::process::getuid().as_raw()));
        Self {
            user,
            host: host_name(),
            pid: std::process::id(),
            operation: operation.into(),
            since: Timestamp::now(),
            process: ProcessIdentity::current(),
        }
    }

    pub(super) fn liveness(&self) -> Liveness {
        match &self.process {
            // Machines restored from one memory snapshot share a boot id, but seldom a name.
            Some(process) if self.host == host_name() => process.liveness(self.pid),
            _ => Liveness::Unknown,
        }
    }
}

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { user, host, pid, operation, since, .. } = self;
        write!(f, "{user} on {host} (pid {pid}), running `{operation}` since {since:.0}")
    }
}

fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}
