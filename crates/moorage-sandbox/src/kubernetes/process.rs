//! Programs and folders that cannot outlive the sandbox, however it ends.
//!
//! Each has a shell beside it that reads a pipe from us. The pipe closes when we drop it or die.

use std::fs::{self, File};
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

/// Becomes the program, and leaves a watcher that kills their process group.
const TETHER: &str = r#"exec 3<&0; (read -r _ <&3; kill -s KILL 0) & exec "$@" </dev/null 3<&-"#;
/// The pause lets the programs in the folder die first.
const JANITOR: &str = r#"read -r _; sleep 1; rm -rf -- "$1""#;

fn shell(script: &str) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", script, "sh"]).stdin(Stdio::piped()).process_group(0);
    shell
}

pub struct Process {
    name: &'static str,
    child: Child,
    log: PathBuf,
}

impl Process {
    /// Runs a program in `folder`, with whatever it sends beyond loopback going to `proxy`.
    pub fn start(
        bindir: &Path,
        name: &'static str,
        args: &[String],
        folder: &Path,
        proxy: &str,
    ) -> io::Result<Self> {
        let log = folder.join(format!("{name}.log"));
        let output = File::create(&log)?;
        let child = shell(TETHER)
            .arg(bindir.join(name))
            .args(args)
            .current_dir(folder)
            .env_clear()
            .envs([("HTTP_PROXY", proxy), ("HTTPS_PROXY", proxy)])
            .stdout(output.try_clone()?)
            .stderr(output)
            .spawn()?;
        Ok(Self { name, child, log })
    }

    /// Fails, with the program's last words, if it has ended.
    pub fn check(&mut self) -> Result<(), String> {
        let Ok(Some(status)) = self.child.try_wait() else { return Ok(()) };
        let log = fs::read_to_string(&self.log).unwrap_or_default();
        let last =
            log.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("it printed nothing");
        Err(format!("{} ended with {status}: {last}", self.name))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        end(&mut self.child);
    }
}

/// A temporary folder.
pub struct Scratch {
    folder: TempDir,
    janitor: Child,
}

impl Scratch {
    pub fn new() -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("moorage-sandbox-").tempdir()?;
        fs::set_permissions(&folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
        let mut janitor = shell(JANITOR);
        janitor.arg(folder.path()).stdout(Stdio::null()).stderr(Stdio::null());
        Ok(Self { janitor: janitor.spawn()?, folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        end(&mut self.janitor);
    }
}

fn end(child: &mut Child) {
    // Either fails only for a child that has already ended.
    let _ = child.kill();
    let _ = child.wait();
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::ExitStatusExt;

    use super::*;

    #[test]
    fn a_program_and_its_folder_go_when_their_pipes_close_as_at_our_death() {
        let mut scratch = Scratch::new().unwrap();
        let args = ["600".to_owned()];
        let mut process =
            Process::start(Path::new("/bin"), "sleep", &args, scratch.path(), "").unwrap();
        assert_eq!(process.check(), Ok(()));

        // Waiting closes the pipe.
        assert_eq!(process.child.wait().unwrap().signal(), Some(9));
        scratch.janitor.wait().unwrap();
        assert!(!scratch.path().exists());
    }
}
