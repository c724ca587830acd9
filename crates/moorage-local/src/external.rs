//! The `external` data source: a program that reads a JSON object and prints another.

use std::{
    collections::BTreeMap,
    io,
    path::Path,
    process::{Output, Stdio},
    sync::LazyLock,
};

use moorage_core::{DataSource, Field, Fields, Invalid, Json, KindName, Schema, Type, Value};
use moorage_engine::CloudError;

use crate::{
    connection::refused,
    kind::result,
    process::{self, Process},
};

const MAX_RESULT_MIB: usize = 16;
const MAX_STDERR: usize = 16 << 10;
const NO_PROGRAM: &str = "must name a program to run";

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    Schema::new(vec![
        Field::new("program", Type::texts()).required(),
        Field::new("query", Type::Map),
        Field::new("working_dir", Type::Text),
        result("result", Type::Map),
        result("id", Type::Text),
    ])
});

pub(crate) struct External;

impl DataSource for External {
    fn kind(&self) -> KindName {
        KindName::new("local.external")
    }

    fn schema(&self) -> &Schema {
        &SCHEMA
    }

    fn complete(&self, arguments: &mut Fields, _settings: &Fields) -> Vec<Invalid> {
        let is_known = arguments.get("program").is_some_and(Value::is_known);
        let is_empty = is_known && words(arguments).is_empty();
        is_empty.then(|| Invalid::new("program", NO_PROGRAM)).into_iter().collect()
    }
}

impl External {
    pub async fn look_up(&self, arguments: &Fields, folder: &Path) -> Result<Fields, CloudError> {
        let words = words(arguments);
        let Some((program, rest)) = words.split_first() else {
            return Err(refused(format!("program {NO_PROGRAM}")));
        };
        let output = ask(program, rest, arguments, folder)
            .await
            .map_err(|error| refused(format!("cannot run {program}: {error}")))?;
        let failed = |how: String| match String::from_utf8_lossy(&output.stderr).trim() {
            "" => refused(format!("{program} {how}")),
            stderr => refused(format!("{program} {how}:\n{stderr}")),
        };
        if !output.status.success() {
            return Err(failed(process::failure(output.status)));
        }
        let result = parse(&output.stdout).map_err(|fault| {
            failed(fault).hint("it must print one JSON object whose values are all strings")
        })?;
        Ok(Fields::new().with("result", result).with("id", "-"))
    }
}

/// Empty words are dropped, as the provider drops them.
fn words(arguments: &Fields) -> Vec<&str> {
    let words = arguments.list("program").iter().filter_map(Value::as_text);
    words.filter(|word| !word.is_empty()).collect()
}

async fn ask(
    program: &str,
    rest: &[&str],
    arguments: &Fields,
    folder: &Path,
) -> io::Result<Output> {
    let query = arguments.get("query").map_or("{}".to_owned(), |query| query.to_json().to_string());
    let mut command =
        process::command(program, folder, arguments.text("working_dir").map(Path::new))?;
    let ((out, out_writer), (err, err_writer)) = (io::pipe()?, io::pipe()?);
    command.args(rest).stdin(Stdio::piped()).stdout(out_writer).stderr(err_writer);

    let (mut stdout, mut stderr, mut is_cut) = (Vec::new(), Vec::new(), false);
    let mut keep_all = |bytes: &[u8]| {
        stdout.extend(bytes);
        if stdout.len() > MAX_RESULT_MIB << 20 {
            return Err(io::Error::other(format!("it printed more than {MAX_RESULT_MIB} MiB")));
        }
        Ok(())
    };
    let mut keep_last = |bytes: &[u8]| {
        stderr.extend(bytes);
        is_cut |= stderr.len() > MAX_STDERR;
        stderr.drain(..stderr.len().saturating_sub(MAX_STDERR));
        Ok(())
    };
    let status = Process::start(command)?
        .finish(query.as_bytes(), (out, &mut keep_all), Some((err, &mut keep_last)))
        .await?;
    if is_cut {
        // Half a secret would not be recognised as one, so the line that was cut goes whole.
        let end = stderr.iter().position(|byte| *byte == b'\n').unwrap_or(stderr.len());
        stderr.splice(..end, "…".bytes());
    }
    Ok(Output { status, stdout, stderr })
}

/// A fault never quotes a value: such programs often fetch secrets.
fn parse(stdout: &[u8]) -> Result<Fields, String> {
    let json = stdout.strip_prefix("\u{feff}".as_bytes()).unwrap_or(stdout);
    if json.trim_ascii().is_empty() {
        return Err("printed nothing".to_owned());
    }
    let entries: BTreeMap<String, Json> = serde_json::from_slice(json).map_err(|error| {
        let (line, column) = (error.line(), error.column());
        format!("did not print a JSON object (line {line}, column {column})")
    })?;
    let entries = entries.into_iter().map(|(key, value)| match value {
        Json::String(text) => Ok((key, text.into())),
        Json::Null => Ok((key, "".into())),
        _ => Err(format!("gave {key:?} a value that is not a string")),
    });
    entries.collect()
}
