//! Findings as SARIF 2.1.0, which code-scanning tools read.

use moorage_core::{Json, Problem};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;

use crate::{Fault, Report, blocked, lost_zero, replacement};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// A plan has no lines of the files in it, so each result is placed at `file`, and named by its
/// block's address.
pub fn sarif(report: &Report, file: &str) -> Json {
    let rules = [replacement::RULE, lost_zero::RULE, blocked::RULE]
        .map(|rule| json!({"id": rule.name, "shortDescription": {"text": rule.title}}));
    let artifact = json!({"uri": utf8_percent_encode(file, ESCAPED).to_string()});
    let result = |Fault { address, finding }: &Fault| {
        let (id, remedy) = (&finding.id, &finding.remedy);
        let command = remedy.command.as_ref().map_or(".".to_owned(), |it| format!(": {it}"));
        json!({
            "ruleId": finding.rule.name,
            "level": "error",
            "message": message(&format!("{id}: {}. {}{command}", finding.because(), remedy.advice)),
            "locations": [{
                "physicalLocation": {"artifactLocation": artifact, "region": {"startLine": 1}},
                "logicalLocations": [{"fullyQualifiedName": address, "kind": "resource"}],
            }],
            "partialFingerprints": {"finding/v1": format!("{id} {}", finding.because())},
        })
    };
    let told = |level: &'static str| move |it: &Problem| json!({"level": level, "message": message(&it.message)});
    let warnings = report.warnings.iter().map(told("warning"));
    let notifications: Vec<_> = report.errors.iter().map(told("error")).chain(warnings).collect();
    json!({
        "version": "2.1.0",
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "runs": [{
            "tool": {"driver": {"name": "moorage", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{
                "executionSuccessful": report.errors.is_empty(),
                "toolExecutionNotifications": notifications,
            }],
            "results": Vec::from_iter(report.faults.iter().map(result)),
        }],
    })
}

/// In a message, brackets would make a link.
fn message(text: &str) -> Json {
    json!({"text": text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]")})
}
