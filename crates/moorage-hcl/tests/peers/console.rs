use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;

use moorage_hcl::{Configuration, Diagnostic, Files, Goal, Host, Instance, Value, Variables};
use moorage_testbed::{Answer, Tofu};
use tempfile::TempDir;

const PRELUDE: &str = include_str!("fixtures/prelude.tf");

fn lines(fixture: &str) -> Vec<&str> {
    fixture.lines().filter(|line| !line.starts_with('#')).collect()
}

/// A folder in which `local.results` has one entry for each expression.
fn folder(expressions: &[String]) -> TempDir {
    let mut main = format!("{PRELUDE}\nlocals {{\nresults = {{\n");
    for (number, expression) in expressions.iter().enumerate() {
        writeln!(main, "case{number:04} = {expression}").unwrap();
    }
    main += "}\n}\nresource \"terraform_data\" \"probe\" {\ninput = local.results\n}\n";
    let folder = TempDir::new().unwrap();
    fs::create_dir_all(folder.path().join("files/sub")).unwrap();
    let template = "${upper(title)}\n%{ for item in items ~}\n  - ${item}\n%{ endfor ~}\n";
    for (name, text) in [
        ("main.tf", main.as_str()),
        ("files/a.txt", "é\r\n"),
        ("files/sub/b.txt", ""),
        ("files/list.tftpl", template),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

#[derive(Default)]
struct Probe(Option<Value>);

impl Host for Probe {
    fn instance(&mut self, instance: &Instance) -> Result<Value, Vec<Diagnostic>> {
        if let Some(input) = instance.body.attribute("input") {
            self.0 = Some(input.value.clone());
        }
        Ok(Value::unknown())
    }
}

fn ours(folder: &TempDir) -> Result<String, Vec<Diagnostic>> {
    let configuration = Configuration::load(Files::folder(folder.path()))?;
    let mut probe = Probe::default();
    let evaluation =
        configuration.evaluate(&Variables::default(), "default", &mut probe, Goal::Everything);
    if evaluation.diagnostics.is_empty() {
        Ok(probe.0.unwrap().to_string())
    } else {
        Err(evaluation.diagnostics)
    }
}

fn theirs(folder: &TempDir) -> Answer {
    Tofu::new(folder.path()).unwrap().console("local.results").unwrap()
}

/// Each case's printed value, by its number. OpenTofu's remarks on the types of nulls are dropped.
fn by_case(printed: &str) -> BTreeMap<usize, String> {
    let remarks = regex::Regex::new(r" /\* [^*]* \*/").unwrap();
    let printed = remarks.replace_all(printed.trim_end_matches("\n}"), "");
    let cases = printed.split("\n  \"case").skip(1);
    cases.map(|case| (case[..4].parse().unwrap(), case[8..].to_owned())).collect()
}

fn assert_agreement(expressions: &[&str], wrap: fn(&str) -> String) {
    let folder = folder(&Vec::from_iter(expressions.iter().copied().map(wrap)));
    let theirs = match theirs(&folder) {
        Answer::Value(printed) => by_case(&printed),
        Answer::Error(error) => panic!("{error}"),
    };
    let ours = by_case(&ours(&folder).unwrap());
    assert_eq!((ours.len(), theirs.len()), (expressions.len(), expressions.len()));
    let mut differences = String::new();
    for (number, expression) in expressions.iter().enumerate() {
        let (mut ours, mut theirs) = (ours[&number].as_str(), theirs[&number].as_str());
        // The console prints text with line breaks as a heredoc, so only its JSON is compared.
        if theirs.contains("<<") && theirs.contains("EOT\n") {
            [ours, theirs] =
                [ours, theirs].map(|printed| printed.lines().nth(1).unwrap_or(printed));
        }
        if ours != theirs {
            writeln!(differences, "{expression}\n  ours: {ours}\n  tofu: {theirs}").unwrap();
        }
    }
    assert!(differences.is_empty(), "\n{differences}");
}

/// Shows the value twice, as JSON and with its types, or that it is an error.
fn caught(expression: &str) -> String {
    format!("try([for v in [(\n{expression}\n)] : [urlencode(jsonencode(v)), v]][0], \"error\")")
}

#[test]
fn values_types_marks_and_errors_agree_with_opentofu() {
    let expressions = lines(include_str!("fixtures/expressions.txt"));
    assert!(expressions.len() >= 400);
    assert_agreement(&expressions, caught);
}

#[test]
fn heredocs_and_line_breaks_agree_with_opentofu() {
    let expressions: Vec<_> = include_str!("fixtures/multiline.txt").split("\n----\n").collect();
    assert_agreement(&expressions, caught);
}

#[test]
fn unknown_values_spread_as_in_opentofu() {
    assert_agreement(&lines(include_str!("fixtures/unknowns.txt")), str::to_owned);
}

#[test]
fn what_opentofu_cannot_parse_or_resolve_is_refused() {
    for expression in lines(include_str!("fixtures/invalid.txt")) {
        let folder = folder(&[expression.to_owned()]);
        let validation = Tofu::new(folder.path()).unwrap().run(&["validate"]);
        assert!(validation.is_err(), "OpenTofu accepts {expression}");
        assert!(ours(&folder).is_err(), "we accept {expression}");
    }
}
