//! Recorded traffic, in which ids and times have been replaced by placeholders such as `${projectId}`.

use regex::Regex;
use serde_json::Value;

pub struct Exchange {
    pub method: String,
    /// As the sandbox spells it: `compute/v1/projects/…`, with the query.
    pub path: String,
    pub request: Value,
    pub status: u16,
    pub reply: Value,
}

/// Every recording's name, with its exchanges in order.
pub fn all() -> Vec<(String, Vec<Exchange>)> {
    let folder = moorage_testbed::shared().unwrap().join("corpus/gcp-recordings");
    let mut files: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    let read = |file: std::path::PathBuf| {
        let text = std::fs::read_to_string(&file).unwrap();
        (
            file.file_stem().unwrap().to_str().unwrap().to_owned(),
            text.split("\n---\n").map(exchange).collect(),
        )
    };
    files.into_iter().map(read).collect()
}

fn exchange(text: &str) -> Exchange {
    let parts = Regex::new(
        r"(?s)^(\w+) https://(\w+)\.googleapis\.com/(?:compute/)?(\S+)(.*?)\n(\d{3}) [A-Z](.*)$",
    )
    .unwrap();
    let (_, [method, api, path, request, status, reply]) =
        parts.captures(text.trim()).unwrap().extract();
    let body = |text: &str| {
        text.find("\n{").map_or(Value::Null, |start| serde_json::from_str(&text[start..]).unwrap())
    };
    Exchange {
        method: method.to_owned(),
        path: format!("{api}/{path}"),
        request: body(request),
        status: status.parse().unwrap(),
        reply: body(reply),
    }
}
