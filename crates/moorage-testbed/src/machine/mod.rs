//! Machines without a hypervisor: real systemd on a disk of its own, in namespaces of its own.
//!
//! A machine's `/usr` is an overlay on ours, and nothing else of ours is in its sight. It reaches
//! only the other machines of its [`Network`] and the loopback ports that it is lent. This needs
//! root, on Debian.

mod images;
mod mirror;
mod network;

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

pub use self::{mirror::Mirror, network::Network};
use crate::{isolation::finish, node_packages};

const PATH: &str = "/usr/local/bin:/usr/sbin:/usr/bin";
const SCRIPTS: [(&str, &str); 2] =
    [("power.sh", include_str!("power.sh")), ("firmware.sh", include_str!("firmware.sh"))];

/// It is switched off when dropped, and also if this process is killed.
#[derive(Debug)]
pub struct Machine {
    name: String,
    folder: TempDir,
    shared: PathBuf,
    disks: Vec<(String, PathBuf)>,
    power: Option<Child>,
    /// Its first process, as we number it.
    init: String,
}

/// Makes the image of a disk that has never been written.
pub fn blank_disk(image: &Path, gibibytes: u64) -> Result<()> {
    Ok(File::create_new(image)?.set_len(gibibytes << 30)?)
}

impl Machine {
    /// Each of `disks` is a path under `/dev` and the image that is to be there.
    pub fn start(name: &str, network: &Network, disks: &[(String, PathBuf)]) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("moorage-machine-").tempdir()?;
        for (file, script) in SCRIPTS {
            fs::write(folder.path().join(file), script)?;
        }
        let root = folder.path().join("root.img");
        blank_disk(&root, 16)?;
        let options = ["-q", "-E", "lazy_itable_init=1,lazy_journal_init=1"];
        finish(command("mkfs.ext4").args(options).arg(root), "mkfs.ext4")?;
        let (name, shared, disks) = (name.to_owned(), network.shared().into(), disks.into());
        let mut machine = Self { name, folder, shared, disks, power: None, init: String::new() };
        machine.switch_on()?;
        Ok(machine)
    }

    /// Ends every process with no warning, and boots again. Its links and ports are then gone.
    pub fn reset(&mut self) -> Result<()> {
        self.switch_off();
        self.switch_on()
    }

    fn switch_on(&mut self) -> Result<()> {
        let (folder, console) = (self.folder.path(), self.folder.path().join("console"));
        let mut power = command("bash");
        power.arg(folder.join("power.sh")).arg(folder).arg(&self.name);
        power.arg(node_packages()?).arg(&self.shared);
        power
            .args(self.disks.iter().map(|(device, image)| format!("{device}={}", image.display())));
        power.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(File::create(&console)?);
        let power = self.power.insert(power.spawn().context("cannot start bash")?);

        let mut line = String::new();
        BufReader::new(power.stdout.as_mut().context("it has no output")?).read_line(&mut line)?;
        if line.trim().parse::<u32>().is_err() {
            let console = fs::read_to_string(console)?;
            bail!("a machine did not start. It needs root, loop devices and systemd\n{console}");
        }
        self.init = line.trim().to_owned();
        Ok(())
    }

    /// Ends every process with no warning.
    pub fn switch_off(&mut self) {
        // Waiting closes its input, which is the signal.
        if let Some(mut power) = self.power.take() {
            let _ = power.wait();
        }
    }

    /// `sh -c SCRIPT` as the machine's root, with no input and nothing of our environment.
    pub fn command(&self, script: &str) -> Result<Command> {
        ensure!(self.power.is_some(), "{} is switched off", self.name);
        let mut command = command("nsenter");
        command.args(["--target", &self.init, "--mount", "--net", "--pid", "--uts", "--ipc"]);
        command.args(["--root", "--wd", "sh", "-ec", script]).env("HOME", "/root");
        Ok(command)
    }

    /// Runs a script and returns what it printed. Failure is an error that quotes it.
    pub fn run(&self, script: &str) -> Result<String> {
        finish(&mut self.command(script)?, script)
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        self.switch_off();
    }
}

fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    command.stdin(Stdio::null()).env_clear().env("PATH", PATH);
    command
}
