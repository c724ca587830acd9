//! The JSON documents. They are a contract: add to them, and change nothing.

use std::collections::BTreeMap;

use moorage_core::{Change, FieldChange, Json, Kept, Note, Plan, Problem};
use moorage_engine::{Outcome, Output};
use serde_json::json;

use crate::manifests::Key;

/// What a run that failed before it had a plan prints, beside its errors.
pub fn no_plan() -> Json {
    json!({"format_version": 1, "changes": [], "kept": [], "blockers": [], "warnings": []})
}

/// `changes` are those planned, or those made.
pub fn plan(plan: &Plan, changes: &[Change], warnings: &[Problem]) -> Json {
    let kept = plan.kept.iter().map(kept);
    let blockers =
        plan.blockers.iter().map(|b| json!({"id": b.id, "holds": b.holds, "because": b.because}));
    let notes = plan.notes.iter().map(|Note { address, problem: note }| {
        let mut json =
            problem(&Problem { message: format!("{address}: {}", note.message), ..note.clone() });
        json["address"] = json!(address);
        json
    });
    let gates = plan.gates.iter().map(|gate| json!({"address": gate.address, "flag": gate.flag()}));
    json!({
        "format_version": 1,
        "changes": changes.iter().map(change).collect::<Json>(),
        "kept": kept.collect::<Json>(),
        "blockers": blockers.collect::<Json>(),
        "warnings": warnings.iter().map(problem).chain(notes).collect::<Json>(),
        "needs_consent": gates.collect::<Json>(),
    })
}

/// What a run did, in the form of its plan.
pub fn outcome(planned: &Plan, outcome: &Outcome, warnings: &[Problem]) -> Json {
    let mut json = plan(planned, &outcome.changes, warnings);
    json["kept"] = planned.kept.iter().chain(&outcome.kept).map(kept).collect();
    json["remarks"] = json!(outcome.remarks);
    json
}

/// What a sweep that has no ledger did.
pub fn sweeping(changes: &[Change], warnings: &[Problem]) -> Json {
    let mut json = no_plan();
    json["changes"] = changes.iter().map(change).collect();
    json["warnings"] = problems(warnings);
    json
}

fn kept(Kept { id, verdict, because }: &Kept) -> Json {
    json!({"id": id, "verdict": verdict, "because": because})
}

fn change(change: &Change) -> Json {
    json!({
        "address": change.address,
        "kind": change.kind,
        "action": change.action.as_str(),
        "id": change.id,
        "fields": change.fields.iter().map(field).collect::<Json>(),
        "because": change.because,
    })
}

fn field(field: &FieldChange) -> Json {
    let mut json = match field.sensitive {
        true => json!({"path": field.path, "from": null, "to": null}),
        false => json!({"path": field.path, "from": field.from, "to": field.to}),
    };
    let flags = [
        ("sensitive", field.sensitive),
        ("unknown", !field.to.is_known()),
        ("causes_replacement", field.causes_replacement),
    ];
    for (name, _) in flags.into_iter().filter(|(_, on)| *on) {
        json[name] = true.into();
    }
    json
}

/// A change to a cluster's stored manifests.
pub fn stored(cluster: &str, Key { kind, name }: &Key, action: &str) -> Json {
    json!({"cluster": cluster, "kind": kind.as_str(), "name": name, "action": action})
}

pub fn problems(problems: &[Problem]) -> Json {
    problems.iter().map(problem).collect()
}

fn problem(problem: &Problem) -> Json {
    let mut json = json!({"message": problem.to_string()});
    if let Some(hint) = &problem.hint {
        json["hint"] = json!(hint);
    }
    if let Some(place) = &problem.place {
        json["file"] = json!(place.file);
        json["line"] = json!(place.line);
    }
    json
}

pub fn outputs(outputs: &BTreeMap<String, Output>, show_sensitive: bool) -> Json {
    let entry = |Output { value, sensitive }: &Output| json!({"value": (show_sensitive || !sensitive).then_some(value), "sensitive": sensitive});
    outputs.iter().map(|(name, output)| (name.clone(), entry(output))).collect()
}
