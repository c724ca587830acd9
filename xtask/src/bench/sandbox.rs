//! `moorage sandbox serve`, as a child process.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

/// Ends when dropped.
pub struct Sandbox {
    server: Child,
    url: String,
}

impl Sandbox {
    pub fn start(moorage: &Path, operation_time: Duration) -> Result<Self> {
        Self::serve(moorage, &format!("--operation-time={}", operation_time.as_millis()))
    }

    /// `programs` is the folder of etcd and the control plane.
    pub fn with_kubernetes(moorage: &Path, programs: &Path) -> Result<Self> {
        Self::serve(moorage, &format!("--kubernetes={}", programs.display()))
    }

    fn serve(moorage: &Path, flag: &str) -> Result<Self> {
        let mut server = Command::new(moorage)
            .args(["sandbox", "serve", "--port", "0", flag])
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .spawn()
            .with_context(|| format!("cannot start {}", moorage.display()))?;
        let stdout = server.stdout.take().expect("stdout is piped");
        let mut sandbox = Self { server, url: String::new() };
        let mut line = String::new();
        BufReader::new(stdout).read_line(&mut line)?;
        sandbox.url = serde_json::from_str::<Value>(&line)
            .ok()
            .and_then(|ready| ready["url"].as_str().map(String::from))
            .with_context(|| format!("the sandbox printed {line:?} instead of its URL"))?;
        Ok(sandbox)
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// How many requests came after the first `served`.
    pub fn requests_after(&self, served: usize) -> Result<usize> {
        Ok(self.list(&format!("requests?after={served}"))?.len())
    }

    pub fn resource_ids(&self) -> Result<Vec<String>> {
        Ok(self.list("resources")?.iter().map(|resource| resource["id"].to_string()).collect())
    }

    pub fn set_latency(&self, milliseconds: u16) -> Result<()> {
        let body = json!({"milliseconds": milliseconds});
        self.call("PUT /_sandbox/latency", &body.to_string()).map(drop)
    }

    fn list(&self, route: &str) -> Result<Vec<Value>> {
        Ok(serde_json::from_str(&self.call(&format!("GET /_sandbox/{route}"), "")?)?)
    }

    /// `resources` is a list of `{id, body}`.
    pub fn plant(&self, resources: &Value) -> Result<()> {
        self.call("PUT /_sandbox/resources", &resources.to_string()).map(drop)
    }

    /// One HTTP/1.0 request by hand: with a client library, `cargo xtask` would first compile a
    /// TLS stack of its own.
    fn call(&self, request: &str, body: &str) -> Result<String> {
        let (address, length) = (self.url.trim_start_matches("http://"), body.len());
        let mut connection = TcpStream::connect(address).context("the sandbox has gone")?;
        let head = format!("{request} HTTP/1.0\r\nHost: {address}\r\nContent-Length: {length}");
        connection.write_all(format!("{head}\r\n\r\n{body}").as_bytes())?;
        let mut reply = String::new();
        connection.read_to_string(&mut reply)?;
        let (head, body) = reply.split_once("\r\n\r\n").context("the sandbox did not answer")?;
        ensure!(head.split(' ').nth(1) == Some("200"), "{request} failed:\n{head}\n{body}");
        Ok(body.to_owned())
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
