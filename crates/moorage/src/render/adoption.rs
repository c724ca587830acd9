//! The plans of `adopt` and `release`, for people and for programs.

use std::collections::BTreeMap;

use anstyle::{AnsiColor, Style};
use moorage_adopt::{Entry, Holding, Mark, Standing};
use moorage_core::Json;
use serde_json::json;

const DIM: Style = Style::new().dimmed();
const BOLD: Style = Style::new().bold();
const NOTE: Style = AnsiColor::Yellow.on_default();

/// What is ours already and needs nothing is only counted.
pub fn plan(entries: &[Entry]) -> String {
    let shown = entries.iter().filter(|entry| entry.standing != Standing::Ours || entry.stamps);
    let mut text: String = shown.map(lines).collect();
    if !text.is_empty() {
        text.push('\n');
    }
    let mut counts = BTreeMap::new();
    entries.iter().for_each(|entry| *counts.entry(entry.standing).or_insert(0) += 1);
    let count = |(standing, count): (Standing, usize)| match standing {
        Standing::Adopt => format!("{count} to adopt"),
        Standing::Share => format!("{count} to share"),
        Standing::Ours => format!("{count} ours already"),
        other => format!("{count} {}", other.name()),
    };
    let mut counts = Vec::from_iter(counts.into_iter().map(count));
    let stamps = entries.iter().filter(|entry| entry.stamps).count();
    counts.extend((stamps > 0).then(|| format!("{stamps} to stamp")));
    if counts.is_empty() {
        counts.push("Nothing to adopt".to_owned());
    }
    text + &format!("{BOLD}{}.{BOLD:#}\n", counts.join(", "))
}

fn lines(Entry { address, id, standing, because, stamps, updates, drift, .. }: &Entry) -> String {
    let (sign, colour, verdict) = match standing {
        Standing::Adopt => ("+", AnsiColor::Green, ""),
        Standing::Share => ("=", AnsiColor::Cyan, " is shared, so a destroy leaves it"),
        Standing::Ours => ("~", AnsiColor::Yellow, " is ours already"),
        Standing::Likely => ("?", AnsiColor::Yellow, " is likely yours"),
        Standing::Foreign => ("!", AnsiColor::Red, " is someone else's"),
        Standing::Missing => (".", AnsiColor::Cyan, " is missing, so the next apply makes it"),
        Standing::Unseen => (".", AnsiColor::Cyan, " is not looked for"),
    };
    let style = colour.on_default().bold();
    let mut text = format!("{style}{sign} {address}{style:#}{verdict}");
    if let Some(id) = id.as_ref().filter(|id| !id.as_str().ends_with(address.as_str())) {
        text += &format!(" {DIM}({id}){DIM:#}");
    }
    let stamp = if *stamps { "; it gets the stamp" } else { "" };
    text += &format!("\n    {DIM}{because}{stamp}{DIM:#}\n");
    let mut note = |words: String| text += &format!("    {NOTE}note:{NOTE:#} {words}\n");
    if matches!(standing, Standing::Adopt | Standing::Likely) {
        if !updates.is_empty() {
            note(format!("the next apply changes {} in place", updates.join(", ")));
        }
        if !drift.is_empty() {
            note(format!("not as the files say, and left so: {}", drift.join(", ")));
        }
    }
    if let (Standing::Likely, Some(id)) = (standing, id) {
        note(format!("--include '{}' adopts it", id.as_str().replace('\'', r"'\''")));
    }
    text
}

pub fn json(entries: &[Entry]) -> Json {
    let entry = |entry: &Entry| {
        json!({
            "address": entry.address,
            "kind": entry.kind,
            "id": entry.id,
            "standing": entry.standing.name(),
            "because": entry.because,
            "stamps": entry.stamps,
            "updates": entry.updates,
            "drift": entry.drift,
        })
    };
    entries.iter().map(entry).collect()
}

/// Each line is a comment, so that with the `import` blocks it makes a file that Terraform reads.
pub fn release(holdings: &[Holding]) -> String {
    let line = |Holding { address, mark, .. }: &Holding| {
        let stamp = match mark {
            Mark::None => "",
            Mark::ComesOff => ": its stamp comes off",
            Mark::Stays => ": its stamp stays, since it cannot be changed in place",
            Mark::Unseen => ": any stamp stays, since its cluster's API is not contacted",
        };
        format!("# {address}{stamp}\n")
    };
    let stamps = holdings.iter().filter(|holding| holding.mark == Mark::ComesOff).count();
    let summary =
        format!("{} to release, {stamps} of them stamped. Nothing is deleted.", holdings.len());
    holdings.iter().map(line).collect::<String>() + &format!("# {BOLD}{summary}{BOLD:#}\n")
}

pub fn release_json(holdings: &[Holding]) -> Json {
    let holding = |Holding { address, record, mark }: &Holding| {
        let stamp = match mark {
            Mark::None => "none",
            Mark::ComesOff => "comes_off",
            Mark::Stays => "stays",
            Mark::Unseen => "unseen",
        };
        json!({"address": address, "kind": record.kind, "id": record.id, "stamp": stamp})
    };
    holdings.iter().map(holding).collect()
}
