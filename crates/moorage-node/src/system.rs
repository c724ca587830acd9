//! The machine's files and programs, under a root folder.

use std::{
    fs::{self, File, Permissions},
    io::{self, ErrorKind, Read},
    os::unix::fs::{OpenOptionsExt, PermissionsExt},
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
    time::Duration,
};

use aws_lc_rs::digest::{SHA256, digest};
use moorage_core::Problem;

use crate::{Result, failure::Cannot, log};

pub(crate) const SECRET: u32 = 0o600;
pub(crate) const PUBLIC: u32 = 0o644;
pub(crate) const EXECUTABLE: u32 = 0o755;

/// What the agent keeps for the life of the machine.
pub(crate) const KEPT: &str = "/var/lib/moorage";
/// What it keeps until the next reboot.
pub(crate) const THIS_BOOT: &str = "/run/moorage";

const PROGRAM_FOLDERS: [&str; 6] =
    ["/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"];

/// Paths are given as the machine sees them.
pub(crate) struct System {
    root: PathBuf,
}

impl System {
    pub fn at(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into() }
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join(path.trim_start_matches('/'))
    }

    pub fn has(&self, path: &str) -> bool {
        self.path(path).exists()
    }

    pub fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        match fs::read(self.path(path)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            read => read.map(Some).cannot(format_args!("read {path}")),
        }
    }

    /// Empty if there is no such file.
    pub fn text(&self, path: &str) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.read(path)?.unwrap_or_default()).into_owned())
    }

    /// Leaves a file alone that is as it should be.
    pub fn write(&self, path: &str, mode: u32, content: impl AsRef<[u8]>) -> Result<()> {
        let content = content.as_ref();
        let has_mode = |it: fs::Metadata| it.permissions().mode() & 0o7777 == mode;
        if self.path(path).metadata().is_ok_and(has_mode)
            && self.read(path)?.is_some_and(|old| old == content)
        {
            return Ok(());
        }
        self.write_from(path, mode, content)
    }

    /// A reader sees the old file or the new one, also after a power cut.
    pub fn write_from(&self, path: &str, mode: u32, mut content: impl Read) -> Result<()> {
        self.replace(path, |draft| {
            let mut file = File::options().write(true).create_new(true).mode(SECRET).open(draft)?;
            io::copy(&mut content, &mut file)?;
            file.set_permissions(Permissions::from_mode(mode))?;
            file.sync_all()
        })
    }

    pub fn link(&self, path: &str, target: &str) -> Result<()> {
        self.replace(path, |draft| std::os::unix::fs::symlink(target, draft))
    }

    fn replace(&self, path: &str, make: impl FnOnce(&Path) -> io::Result<()>) -> Result<()> {
        let target = self.path(path);
        let (Some(folder), Some(name)) = (target.parent(), target.file_name()) else {
            return Err(Problem::new(format!("{path:?} is not the name of a file")));
        };
        // The kubelet, systemd and apt all pass over names that start with a dot.
        let draft = folder.join(format!(".{}.draft", name.display()));
        let replace = || {
            fs::create_dir_all(folder)?;
            remove_if_there(&draft)?;
            make(&draft)?;
            fs::rename(&draft, &target)?;
            File::open(folder)?.sync_all()
        };
        replace().cannot(format_args!("write {path}"))
    }

    pub fn remove(&self, path: &str) -> Result<()> {
        remove_if_there(&self.path(path)).cannot(format_args!("remove {path}"))
    }

    pub fn make_folder(&self, path: &str) -> Result<()> {
        fs::create_dir_all(self.path(path)).cannot(format_args!("create {path}"))
    }

    /// Waits for any other agent to end. The lock is held until the file is dropped.
    pub fn lock(&self) -> Result<File> {
        self.make_folder(THIS_BOOT)?;
        let path = format!("{THIS_BOOT}/lock");
        let file = File::create(self.path(&path)).and_then(|file| file.lock().map(|()| file));
        file.cannot(format_args!("lock {path}"))
    }

    /// Runs a program, whose exit code is for the caller to judge.
    pub fn attempt(&self, program: &str, arguments: &[&str]) -> Result<Output> {
        let mut places = PROGRAM_FOLDERS.iter().map(|folder| self.path(folder).join(program));
        let path = places.find(|path| path.is_file());
        let path = path.ok_or_else(|| Problem::new(format!("`{program}` is not installed")))?;
        let mut command = Command::new(path);
        command.args(arguments).stdin(Stdio::null());
        command.env("LC_ALL", "C").env("DEBIAN_FRONTEND", "noninteractive");
        command.output().cannot(format_args!("start `{program}`"))
    }

    /// Runs a program and returns what it printed. Failure quotes its complaint.
    pub fn run(&self, program: &str, arguments: &[&str]) -> Result<String> {
        let Output { status, stdout, stderr } = self.attempt(program, arguments)?;
        if !status.success() {
            let (line, complaint) = (arguments.join(" "), String::from_utf8_lossy(&stderr));
            let message = format!("`{program} {line}` ended with {status}: {}", complaint.trim());
            return Err(Problem::new(message));
        }
        Ok(String::from_utf8_lossy(&stdout).into_owned())
    }
}

fn remove_if_there(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}

pub(crate) fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(digest(&SHA256, bytes.as_ref()))
}

/// Tries every second for five minutes, and then fails as the last try did.
pub(crate) async fn wait_for<T>(what: &str, mut look: impl FnMut() -> Result<T>) -> Result<T> {
    const PAUSE: Duration = Duration::from_secs(1);
    let end = tokio::time::Instant::now() + 300 * PAUSE;
    let mut is_first = true;
    loop {
        match look() {
            Err(problem) if tokio::time::Instant::now() >= end => {
                let message = format!("gave up waiting for {what}: {problem}");
                return Err(Problem { message, ..problem });
            }
            Err(_) if std::mem::take(&mut is_first) => log(format_args!("waiting for {what}")),
            Err(_) => {}
            found => return found,
        }
        tokio::time::sleep(PAUSE).await;
    }
}
