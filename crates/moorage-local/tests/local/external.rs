use std::{fs, path::Path};

use moorage_core::{Fields, Json};
use moorage_engine::Cloud;
use moorage_local::{Local, data_sources};
use serde_json::json;

use crate::kinds::fields;

async fn look_up(folder: &Path, arguments: Json) -> Result<Fields, String> {
    let found = Local::new(folder).look_up(&data_sources()[0].1.kind(), &fields(arguments)).await;
    found.map_err(|error| error.message)
}

#[tokio::test]
async fn a_query_larger_than_a_pipe_goes_in_and_comes_back() {
    let query = json!({"quoted": "\"$HOME\"\n", "large": "x".repeat(300_000)});
    let found = look_up("".as_ref(), json!({"program": ["cat", ""], "query": query})).await;
    assert_eq!(found, Ok(fields(json!({"id": "-", "result": query}))));
}

#[tokio::test]
async fn a_relative_program_is_found_from_its_working_dir() {
    let folder = tempfile::tempdir().unwrap();
    let inner = folder.path().join("inner");
    fs::create_dir(&inner).unwrap();
    std::os::unix::fs::symlink("/bin/sh", inner.join("sh")).unwrap();
    fs::write(inner.join("reply"), "\u{feff}{\"a\": \"b\"}\r\n").unwrap();
    let arguments = json!({"program": ["./sh", "-c", "cat reply"], "working_dir": "inner"});
    let found = look_up(folder.path(), arguments).await.unwrap();
    assert_eq!(found["result"].to_json(), json!({"a": "b"}));
}

#[tokio::test]
async fn a_failure_shows_stderr_and_never_stdout() {
    for (script, expected) in [
        ("echo secret; echo why >&2; exit 3", "sh exited with status 3:\nwhy"),
        ("true", "sh printed nothing"),
        ("echo '\"secret\"'", "sh did not print a JSON object (line 1, column 8)"),
        ("echo '{\"a\": [\"secret\"]}'", "sh gave \"a\" a value that is not a string"),
        ("cat /dev/zero", "cannot run sh: it printed more than 16 MiB"),
        ("printf '%99999s\\nwhy' x >&2; exit 1", "sh exited with status 1:\n…\nwhy"),
    ] {
        let found = look_up(".".as_ref(), json!({"program": ["sh", "-c", script]})).await;
        assert_eq!(found.unwrap_err(), expected);
    }
}

#[test]
fn a_program_with_no_words_is_invalid() {
    let faults = |program: Json| {
        data_sources()[0].1.complete(&mut fields(json!({"program": program})), &Fields::new()).len()
    };
    assert_eq!([json!([]), json!([""]), json!([null]), json!(["a"])].map(faults), [1, 1, 0, 0]);
}
