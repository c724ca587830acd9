//! A plan for people. Each line says what will happen, and why.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use anstyle::{AnsiColor, Style};
use moorage_core::{
    Action, Address, Blocker, Change, Consent, FieldChange, Kept, Place, Plan, Value,
};
use moorage_engine::{Outcome, Output};

use super::{problem::with_hint, progress::elapsed};

const DIM: Style = Style::new().dimmed();
const BOLD: Style = Style::new().bold();
const NOTE: Style = AnsiColor::Yellow.on_default();
const DANGER: Style = AnsiColor::Red.on_default().bold();

/// Places line up at this column, unless every line of the change is shorter.
const WIDEST_COLUMN: usize = 80;
const LONGEST_FILE: usize = 40;

pub fn plan(plan: &Plan, outputs: &[String], consent: &Consent) -> String {
    let mut text = String::new();
    for change in &plan.changes {
        text += &heading(change);
        text += &field_lines(change);
        text += &notes_on(plan, &change.address);
    }
    let mut unchanged: BTreeSet<_> = plan.notes.iter().map(|note| &note.address).collect();
    plan.changes.iter().for_each(|change| _ = unchanged.remove(&change.address));
    for address in unchanged {
        text += &format!("  {address}\n{}", notes_on(plan, address));
    }
    // What is forgotten has had its line, with the same reason.
    let is_forgotten =
        |kept: &&Kept| plan.changes.iter().any(|change| change.id.as_ref() == Some(&kept.id));
    let kept: Vec<_> = plan.kept.iter().filter(|kept| !is_forgotten(kept)).collect();
    text.extend(kept.iter().copied().map(keeping));
    for Blocker { id, holds, because } in &plan.blockers {
        text += &format!("{DANGER}! blocker{DANGER:#} {id}\n    holds {holds}, and {because}\n");
    }
    for gate in plan.gates.iter().filter(|gate| !gate.is_opened_by(consent)) {
        text += &format!("{DANGER}!{DANGER:#} an apply needs {} '{}'\n", gate.flag(), gate.address);
    }
    if !text.is_empty() {
        text.push('\n');
    }
    let mut counts = counts(&plan.changes, |action| format!("to {}", action.as_str()));
    if counts.is_empty() {
        counts.push(match outputs {
            [] => "No changes".to_owned(),
            _ => format!("Only outputs change: {}", outputs.join(", ")),
        });
    }
    counts.extend((!kept.is_empty()).then(|| format!("{} kept", kept.len())));
    counts
        .extend((!plan.blockers.is_empty()).then(|| format!("{} in the way", plan.blockers.len())));
    text + &format!("{BOLD}{}.{BOLD:#}\n", counts.join(", "))
}

/// The plan of a sweep that has no ledger.
pub fn sweeping(changes: &[Change]) -> String {
    let text: String = changes.iter().map(heading).collect();
    format!("{text}\n{BOLD}{} to delete.{BOLD:#}\n", changes.len())
}

fn notes_on(plan: &Plan, address: &Address) -> String {
    let notes = plan.notes.iter().filter(|note| note.address == *address);
    notes.map(|note| format!("    {NOTE}note:{NOTE:#} {}\n", with_hint(&note.problem))).collect()
}

fn keeping(Kept { id, because, .. }: &Kept) -> String {
    format!("  keeping {id}: {because}\n")
}

pub fn outcome(plan: &Plan, outcome: &Outcome, took: Duration) -> String {
    let remarks = outcome.remarks.iter().map(|remark| format!("{remark}\n"));
    let text: String = outcome.kept.iter().map(keeping).chain(remarks).collect();
    if plan.changes.is_empty() {
        return text;
    }
    let mut counts = counts(&outcome.changes, |action| {
        let done = match action {
            Action::Create => "created",
            Action::Update => "updated",
            Action::Replace => "replaced",
            Action::Delete => "deleted",
            Action::Forget => "forgotten",
        };
        done.to_owned()
    });
    let done: BTreeSet<_> = outcome.changes.iter().map(|change| &change.address).collect();
    let left = plan.changes.iter().filter(|change| !done.contains(&change.address)).count();
    let (verdict, rest) = if outcome.errors.is_empty() {
        ("Done in", "not needed")
    } else {
        ("Stopped after", "not done")
    };
    counts.extend((left > 0).then(|| format!("{left} {rest}")));
    format!("{text}{BOLD}{verdict} {}: {}.{BOLD:#}\n", elapsed(took), counts.join(", "))
}

pub fn outputs(outputs: &BTreeMap<String, Output>, show_sensitive: bool) -> String {
    let line = |(name, output): (&String, &Output)| match output.sensitive && !show_sensitive {
        true => format!("{name} = (sensitive)\n"),
        false => format!("{name} = {:#}\n", output.value),
    };
    outputs.iter().map(line).collect()
}

fn counts(changes: &[Change], word: impl Fn(Action) -> String) -> Vec<String> {
    let mut counts = BTreeMap::new();
    changes.iter().for_each(|change| *counts.entry(change.action).or_insert(0) += 1);
    counts.into_iter().map(|(action, count)| format!("{count} {}", word(action))).collect()
}

fn heading(Change { address, action, id, because, fields, .. }: &Change) -> String {
    let (sign, colour) = match action {
        Action::Create => ("+", AnsiColor::Green),
        Action::Update => ("~", AnsiColor::Yellow),
        Action::Replace => ("±", AnsiColor::Magenta),
        Action::Delete => ("-", AnsiColor::Red),
        Action::Forget => (".", AnsiColor::Cyan),
    };
    let style = colour.on_default().bold();
    let mut text = format!("{style}{sign} {address}{style:#}");
    match (action, id) {
        (Action::Delete, Some(id)) if id.as_str() != address.as_str() => {
            text += &format!(" {DIM}({id}){DIM:#}")
        }
        (Action::Replace, _) => text += " is replaced",
        (Action::Forget, _) => text += " is forgotten; nothing is sent",
        _ => {}
    }
    // An update's fields each cite their line, which says it all unless the cloud drifted.
    let speaks_for_itself = *action == Action::Update
        && !fields.is_empty()
        && fields.iter().all(|field| field.place.is_some() && field.edited);
    if speaks_for_itself { text + "\n" } else { format!("{text}\n    {DIM}{because}{DIM:#}\n") }
}

fn field_lines(change: &Change) -> String {
    let lines = change.fields.iter().flat_map(|field| {
        lines_of(field, change.action).into_iter().map(move |line| (line, field))
    });
    let lines: Vec<_> = lines.collect();
    let widths = lines.iter().map(|(line, _)| line.chars().count());
    let width = widths.filter(|width| *width <= WIDEST_COLUMN).max().unwrap_or(0);
    let line = |(line, field): &(String, &FieldChange)| {
        let place =
            field.place.as_ref().map_or("(default)".to_owned(), |place| cite(place, change));
        let cause = if field.causes_replacement {
            format!(" {DANGER}causes the replacement{DANGER:#}")
        } else {
            String::new()
        };
        format!("    {line:width$}  {DIM}{place}{DIM:#}{cause}\n")
    };
    lines.iter().map(line).collect()
}

/// A create's heading names its file in full, which in a module is too long to repeat.
fn cite(place: &Place, change: &Change) -> String {
    let is_named = change.action == Action::Create && change.because.starts_with(&*place.file);
    match place.file.rsplit_once('/').filter(|_| is_named && place.file.len() > LONGEST_FILE) {
        Some((_, name)) => format!("{name}:{}", place.line),
        None => place.to_string(),
    }
}

/// Of a map, only the keys that change.
fn lines_of(
    FieldChange { path, from, to, sensitive, .. }: &FieldChange,
    action: Action,
) -> Vec<String> {
    let shown = |value: Option<&Value>| value.map_or("(unset)".to_owned(), ToString::to_string);
    match (from, to) {
        _ if *sensitive => vec![format!("{path}: (sensitive)")],
        (None, _) if action == Action::Create => vec![format!("{path}: {to}")],
        (Some(Value::Map(from)), Value::Map(to)) => {
            let keys = from.keys().chain(to.keys().filter(|key| !from.contains_key(*key)));
            let changed = keys.filter(|key| from.get(*key) != to.get(*key));
            changed
                .map(|key| {
                    format!("{path}[{key:?}]: {} → {}", shown(from.get(key)), shown(to.get(key)))
                })
                .collect()
        }
        _ => vec![format!("{path}: {} → {to}", shown(from.as_ref()))],
    }
}
