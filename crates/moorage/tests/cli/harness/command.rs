//! Starts the binary with an environment that holds no credentials and leads nowhere but loopback.

use std::{
    ffi::OsStr,
    fs::{self, File},
    net::{Ipv4Addr, SocketAddr},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::LazyLock,
    thread,
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::{NamedTempFile, TempDir};
use tokio::net::TcpSocket;

use super::{Request, Run, Site};

/// Only so that a run which hangs fails its test, and not the whole suite.
const PATIENCE: Duration = Duration::from_secs(120);

const ENDPOINTS: [(&str, &str); 5] = [
    ("GOOGLE_COMPUTE_CUSTOM_ENDPOINT", "compute/v1"),
    ("GOOGLE_CONTAINER_CUSTOM_ENDPOINT", "container/v1"),
    ("GOOGLE_IAM_BETA_CUSTOM_ENDPOINT", "iam/v1"),
    ("GOOGLE_RESOURCE_MANAGER_CUSTOM_ENDPOINT", "cloudresourcemanager/v1"),
    ("GOOGLE_SERVICE_USAGE_CUSTOM_ENDPOINT", "serviceusage/v1"),
];

/// Bound and never listening, so it refuses connections and nobody else can take the port.
fn closed_port() -> SocketAddr {
    static SOCKET: LazyLock<TcpSocket> = LazyLock::new(|| {
        let socket = TcpSocket::new_v4().unwrap();
        socket.bind((Ipv4Addr::LOCALHOST, 0).into()).unwrap();
        socket
    });
    SOCKET.local_addr().unwrap()
}

/// The start of an ELF file for amd64, followed by `rest`. No machine can run it.
pub fn build(rest: &str) -> Vec<u8> {
    [b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0\x02\0\x3e\0", rest.as_bytes()].concat()
}

/// What machines are given, or every cluster in a bucket would upload the program under test.
fn small_build() -> &'static Path {
    static PATH: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
        let (draft, path) = (NamedTempFile::new_in(folder).unwrap(), folder.join("small-build"));
        fs::write(&draft, build("small")).unwrap();
        draft.persist(&path).unwrap();
        path
    });
    &PATH
}

pub struct Moorage<'a> {
    site: &'a Site,
    command: Command,
    has_one_stream: bool,
}

impl<'a> Moorage<'a> {
    pub(super) fn new(site: &'a Site, line: &str) -> Self {
        let closed = closed_port();
        let mut command = Command::new(env!("CARGO_BIN_EXE_moorage"));
        command.args(line.split_whitespace()).current_dir(site.path("")).env_clear();
        command.envs([
            ("HOME", site.path("").display().to_string()),
            ("MOORAGE_SANDBOX", site.cloud.url().to_owned()),
            ("GCE_METADATA_HOST", closed.to_string()),
            ("AWS_EC2_METADATA_DISABLED", "true".to_owned()),
            ("AWS_ENDPOINT_URL", format!("http://{closed}")),
            ("ALL_PROXY", format!("http://{closed}")),
            ("NO_PROXY", "127.0.0.1".to_owned()),
            ("MOORAGE_NODE_BUILD", small_build().display().to_string()),
            ("TMPDIR", site.path("").display().to_string()),
        ]);
        command.stdin(Stdio::null());
        Self { site, command, has_one_stream: false }
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// One more argument, which may hold spaces.
    pub fn arg(mut self, word: &str) -> Self {
        self.command.arg(word);
        self
    }

    pub fn stdin(mut self, text: &str) -> Self {
        let file = NamedTempFile::new().unwrap();
        fs::write(&file, text).unwrap();
        self.command.stdin(file.reopen().unwrap());
        self
    }

    /// As on a terminal: stderr goes where stdout does.
    pub fn with_one_stream(self) -> Self {
        Self { has_one_stream: true, ..self }
    }

    /// Moorage takes the cloud for a real one. The site's sandbox still answers, by its endpoints.
    pub fn taken_for_real(mut self) -> Self {
        self.command.env_remove("MOORAGE_SANDBOX");
        for (name, api) in ENDPOINTS {
            self.command.env(name, format!("{}/{api}/", self.site.cloud.url()));
        }
        self
    }

    pub fn spawn(mut self) -> Running<'a> {
        let streams = TempDir::new().unwrap();
        let file = |name| File::create(streams.path().join(name)).unwrap();
        let earlier_requests = self.site.cloud.requests().len();
        let (stdout, stderr) = (file("stdout"), file("stderr"));
        let stderr = if self.has_one_stream { stdout.try_clone().unwrap() } else { stderr };
        self.command.stdout(stdout).stderr(stderr);
        let child = self.command.spawn().unwrap();
        let arguments: Vec<_> = self.command.get_args().map(OsStr::to_string_lossy).collect();
        Running { site: self.site, child, line: arguments.join(" "), streams, earlier_requests }
    }

    pub fn run(self) -> Run {
        self.spawn().finish()
    }
}

/// Dropping it kills the process.
pub struct Running<'a> {
    site: &'a Site,
    child: Child,
    line: String,
    streams: TempDir,
    earlier_requests: usize,
}

impl Running<'_> {
    pub fn stdout(&self) -> String {
        self.stream("stdout")
    }

    pub fn stderr(&self) -> String {
        self.stream("stderr")
    }

    /// What the sandbox has received since this run began.
    pub fn requests(&self) -> Vec<Request> {
        self.site.cloud.requests().split_off(self.earlier_requests)
    }

    #[track_caller]
    pub fn wait_until(&mut self, is_reached: impl Fn(&Self) -> bool) {
        // Seldom, since asking may mean fetching the whole log of requests.
        self.poll(Duration::from_millis(50), |running| {
            let has_ended = running.has_ended();
            let reached = is_reached(running);
            assert!(reached || !has_ended, "the run ended early:\n{}", running.stderr());
            reached
        });
    }

    #[track_caller]
    pub fn wait_for_writes(&mut self, count: usize) {
        self.wait_until(|run| run.requests().iter().filter(|r| r.mutating).count() >= count);
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// `kill -9`.
    pub fn kill(mut self) -> Run {
        self.child.kill().unwrap();
        self.finish()
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    pub fn finish(mut self) -> Run {
        self.poll(Duration::from_millis(5), Self::has_ended);
        let run = Run {
            line: self.line.clone(),
            code: self.child.wait().unwrap().code(),
            stdout: self.stdout(),
            stderr: self.stderr(),
            requests: self.requests(),
        };
        assert!(!run.stderr.contains("panicked at"), "{run}");
        run
    }

    #[track_caller]
    fn poll(&mut self, pause: Duration, mut is_done: impl FnMut(&mut Self) -> bool) {
        let deadline = Instant::now() + PATIENCE;
        while !is_done(self) {
            assert!(Instant::now() < deadline, "`{}` is stuck:\n{}", self.line, self.stderr());
            thread::sleep(pause);
        }
    }

    fn stream(&self, name: &str) -> String {
        let bytes = fs::read(self.streams.path().join(name)).unwrap();
        self.site.without_its_path(&String::from_utf8_lossy(&bytes))
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        // Both fail only if the process is gone already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
