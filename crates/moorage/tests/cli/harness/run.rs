//! A finished run: what it printed, and what it sent.

use std::{fmt, sync::LazyLock};

use regex::Regex;
use serde_json::Value;

use super::Request;

/// Displays as a user would see it, for snapshots.
pub struct Run {
    pub line: String,
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    pub requests: Vec<Request>,
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self}");
        self
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn fails(self) -> Self {
        self.exits(1)
    }

    /// Fails before any write, other than to the lock of a state in a bucket.
    #[track_caller]
    pub fn refuses(mut self) -> Self {
        self.requests.retain(|request| !request.path.ends_with("/lock.json"));
        self.fails().writes_nothing()
    }

    #[track_caller]
    pub fn writes_nothing(self) -> Self {
        assert_eq!(self.writes(), [""; 0], "{self}");
        self
    }

    /// On either stream.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.has_printed(text), "expected {text:?} in\n{self}");
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.has_printed(text), "did not expect {text:?} in\n{self}");
        self
    }

    /// The [summaries](Request::summary) of the mutating requests, in order.
    pub fn writes(&self) -> Vec<String> {
        self.requests.iter().filter(|request| request.mutating).map(Request::summary).collect()
    }

    /// The body of the only write with this summary.
    #[track_caller]
    pub fn sent(&self, summary: &str) -> &Value {
        let matching: Vec<_> = self.requests.iter().filter(|r| r.summary() == summary).collect();
        assert_eq!(matching.len(), 1, "expected one {summary} in {:?}\n{self}", self.writes());
        &matching[0].body
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(document) => document,
            Err(error) => panic!("stdout is not one JSON document: {error}\n{self}"),
        }
    }

    /// Of a run with `--json`: `create google_compute_network.main` and so on, sorted.
    #[track_caller]
    pub fn changes(&self) -> Vec<String> {
        let document = self.json();
        let line = |change: &Value| {
            format!(
                "{} {}",
                change["action"].as_str().unwrap(),
                change["address"].as_str().unwrap()
            )
        };
        let mut lines: Vec<_> = document["changes"].as_array().unwrap().iter().map(line).collect();
        lines.sort();
        lines
    }

    fn has_printed(&self, text: &str) -> bool {
        self.stdout.contains(text) || self.stderr.contains(text)
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        static ELAPSED: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\b(\d+\.\d|\d+m\d\d)s\b").unwrap());
        static ENDPOINT: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"API at 127[\d.:]+ [^;]*").unwrap());
        writeln!(f, "$ moorage {}", self.line)?;
        for (name, text) in [("stdout", &self.stdout), ("stderr", &self.stderr)] {
            if !text.is_empty() {
                let text = ENDPOINT.replace_all(text, "API at [ENDPOINT]");
                writeln!(f, "----- {name}\n{}", ELAPSED.replace_all(text.trim_end(), "[TIME]"))?;
            }
        }
        match self.code {
            Some(code) => write!(f, "----- exit {code}"),
            None => write!(f, "----- killed"),
        }
    }
}
