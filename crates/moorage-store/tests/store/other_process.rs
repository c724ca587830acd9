//! A run in a process of its own, to be killed or given another environment.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use moorage_store::{Access, Error, Lease, Location, Store};
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

use crate::backend::Backend;

const LOCATION: &str = "STORE_TEST_LOCATION";
/// Without it, the other process uses [`Access::Cloud`].
pub const SANDBOX: &str = "STORE_TEST_SANDBOX";
const OUTCOME: &str = "outcome: ";

pub struct OtherProcess(Child);

impl OtherProcess {
    /// This test program again, in an empty environment, to run [`lock_write_and_wait`].
    pub fn command(backend: &Backend) -> Command {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["--ignored", "--nocapture", "lock_write_and_wait"]).env_clear();
        command.env(LOCATION, backend.location().to_string()).env(SANDBOX, backend.url());
        command
    }

    pub fn start(mut command: Command) -> Self {
        Self(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap())
    }

    /// `locked`, or the error that it met.
    pub async fn outcome(&mut self) -> String {
        let lines = BufReader::new(self.0.stdout.take().unwrap()).lines();
        let outcome = |line: String| Some(line.split_once(OUTCOME)?.1.to_owned());
        let read = move || lines.map_while(Result::ok).find_map(outcome).unwrap();
        tokio::task::spawn_blocking(read).await.unwrap()
    }

    pub fn id(&self) -> u32 {
        self.0.id()
    }

    pub fn kill(&mut self, collect: bool) {
        self.0.kill().unwrap();
        let leave_a_zombie = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        waitid(WaitId::Pid(Pid::from_child(&self.0)), leave_a_zombie).unwrap();
        if collect {
            self.0.wait().unwrap();
        }
    }
}

impl Drop for OtherProcess {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[tokio::test]
#[ignore = "the body of a process that other tests start"]
async fn lock_write_and_wait() {
    let Ok(location) = std::env::var(LOCATION) else { return };
    let lease = lock_and_write(&location).await;
    println!("{OUTCOME}{}", lease.as_ref().map_or_else(Error::to_string, |_| "locked".into()));
    std::io::stdin().read_line(&mut String::new()).unwrap();
}

async fn lock_and_write(location: &str) -> Result<Lease, Error> {
    let access = match std::env::var(SANDBOX) {
        Ok(url) => Access::Sandbox { url },
        Err(_) => Access::Cloud { google: None },
    };
    let store = Store::open(Location::parse(location)?, access).await?;
    let lease = store.with_lease_term(Duration::from_secs(3600)).lock("apply").await?;
    lease.write("from the other process").await?;
    Ok(lease)
}
