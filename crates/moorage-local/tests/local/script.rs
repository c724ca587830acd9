use std::{fs, path::Path, process::Command, sync::Mutex};

use moorage_local::{Script, run};
use tokio::sync::Notify;

fn quiet(command: &str) -> Script {
    Script { command: command.to_owned(), quiet: true, ..Script::default() }
}

async fn outcome(script: &Script, folder: impl AsRef<Path>) -> (Result<(), String>, Vec<String>) {
    let lines = Mutex::new(Vec::new());
    let on_line = |line: &str| lines.lock().unwrap().push(line.to_owned());
    let result = run(script, folder.as_ref(), &on_line).await;
    (result, lines.into_inner().unwrap())
}

#[tokio::test]
async fn the_command_is_shown_and_then_both_streams_in_order() {
    let script = Script { quiet: false, ..quiet("cat; echo a\necho b >&2; printf 'c\\r\\nd'") };
    let (result, lines) = outcome(&script, ".").await;
    assert_eq!(result, Ok(()));
    assert_eq!(lines, ["$ cat; echo a", "> echo b >&2; printf 'c\\r\\nd'", "a", "b", "c", "d"]);
}

#[tokio::test]
async fn the_interpreter_folder_and_environment_are_used() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir_all(folder.path().join("inner/marker")).unwrap();
    let script = Script {
        interpreter: ["sh", "-c", "echo * \"$0\" \"$NAME\""].map(String::from).to_vec(),
        working_dir: Some("inner".into()),
        environment: [("NAME".to_owned(), "$(value)".to_owned())].into(),
        ..quiet("one word")
    };
    assert_eq!(outcome(&script, &folder).await.1, ["marker one word $(value)"]);
}

#[tokio::test]
async fn a_failure_says_how_it_ended() {
    for (script, start) in [
        (quiet("echo why; exit 4"), "the command exited with status 4:\nwhy"),
        (quiet("kill -9 $$"), "the command was ended by signal: 9"),
        (quiet(""), "the command is empty"),
        (Script { interpreter: vec!["./none".into()], ..quiet("x") }, "cannot run ./none: No such"),
        (Script { working_dir: Some("none".into()), ..quiet("x") }, "cannot run the command: its"),
    ] {
        let message = outcome(&script, ".").await.0.unwrap_err();
        assert!(message.starts_with(start), "{message}");
    }
}

#[tokio::test]
async fn nothing_of_a_sensitive_script_is_shown() {
    let script = Script { quiet: false, sensitive: true, ..quiet("echo hunter2; exit 1") };
    for script in [Script { interpreter: vec!["./hunter2".into()], ..script.clone() }, script] {
        let (result, lines) = outcome(&script, ".").await;
        assert!(!format!("{} {lines:?}", result.unwrap_err()).contains("hunter2"));
    }
}

#[tokio::test]
async fn bytes_that_are_not_text_and_huge_lines_are_tolerated() {
    let (_, lines) = outcome(&quiet("printf 'a\\377\\n%999999s\\nend' x"), ".").await;
    assert_eq!(lines, ["a\u{fffd}", &format!("{}…", " ".repeat(16_384)), "end"]);
}

#[tokio::test]
async fn a_background_child_neither_holds_up_the_script_nor_dies_with_it() {
    let folder = tempfile::tempdir().unwrap();
    let script = quiet("mkfifo gate; (echo alive > gate) & echo done");
    assert_eq!(outcome(&script, &folder).await, (Ok(()), vec!["done".to_owned()]));
    assert_eq!(fs::read_to_string(folder.path().join("gate")).unwrap(), "alive\n");
}

#[tokio::test]
async fn dropping_the_future_kills_all_that_the_script_started() {
    let folder = tempfile::tempdir().unwrap();
    let gate = folder.path().join("gate");
    assert!(Command::new("mkfifo").arg(&gate).status().unwrap().success());
    let reader = std::thread::spawn(|| fs::read_to_string(gate).unwrap());
    let script = quiet("(echo ready >&2; sleep 60; echo survived) > gate & wait");
    let ready = Notify::new();
    let on_line = |_: &str| ready.notify_one();
    tokio::select! {
        result = run(&script, folder.path(), &on_line) => panic!("it ended: {result:?}"),
        () = ready.notified() => {}
    }
    assert_eq!(reader.join().unwrap(), "");
}
