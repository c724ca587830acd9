//! `moorage sandbox serve`, as a child process.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};
use serde_json::Value;

/// Ends when dropped.
pub struct Sandbox {
    server: Child,
    url: String,
}

impl Sandbox {
    pub fn start(moorage: &Path) -> Result<Self> {
        let mut server = Command::new(moorage)
            .args(["sandbox", "serve", "--port", "0"])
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

    /// The length of the sandbox's request log.
    pub fn requests_served(&self) -> Result<usize> {
        // One HTTP/1.0 request by hand: with a client library, `cargo xtask` would first
        // compile a TLS stack of its own.
        let address = self.url.trim_start_matches("http://");
        let mut connection = TcpStream::connect(address).context("the sandbox has gone")?;
        write!(connection, "GET /_sandbox/requests HTTP/1.0\r\nHost: {address}\r\n\r\n")?;
        let mut reply = String::new();
        connection.read_to_string(&mut reply)?;
        let (head, body) = reply.split_once("\r\n\r\n").context("the sandbox did not answer")?;
        let log: Vec<Value> = serde_json::from_str(body)
            .with_context(|| format!("the sandbox gave no request log:\n{head}"))?;
        Ok(log.len())
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
