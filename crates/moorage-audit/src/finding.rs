//! One thing that is wrong, and how it is printed.

use jiff::Timestamp;
use moorage_core::{Json, ResourceId};
use serde_json::json;

use crate::{
    Command,
    text::{columns, printable},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rule {
    /// Scripts match on it.
    pub name: &'static str,
    pub title: &'static str,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    pub id: ResourceId,
    pub rule: Rule,
    /// Each is a clause.
    pub evidence: Vec<String>,
    pub remedy: Remedy,
    pub created: Option<Timestamp>,
    /// The cluster that it concerns.
    pub cluster: Option<String>,
    /// `derived` or `likely`, of what a cluster left.
    pub verdict: Option<&'static str>,
    /// What cannot be deleted while this exists.
    pub blocks: Vec<ResourceId>,
}

#[derive(Clone, Debug)]
pub struct Remedy {
    pub advice: String,
    pub command: Option<Command>,
}

impl Remedy {
    pub fn new(advice: impl Into<String>, command: impl Into<Option<Command>>) -> Self {
        Self { advice: advice.into(), command: command.into() }
    }
}

impl Finding {
    pub fn new(rule: Rule, id: ResourceId, evidence: Vec<String>, remedy: Remedy) -> Self {
        let (created, cluster, verdict, blocks) = Default::default();
        Self { id, rule, evidence, remedy, created, cluster, verdict, blocks }
    }

    /// `created` is as an inventory has it.
    #[must_use]
    pub(crate) fn since(self, created: Option<&str>) -> Self {
        let parse = |text: &str| match text.parse() {
            Ok(seconds) => Timestamp::from_second(seconds).ok(),
            Err(_) => text.parse().ok(),
        };
        Self { created: created.and_then(parse), ..self }
    }

    pub fn because(&self) -> String {
        self.evidence.join("; ")
    }

    pub fn to_json(&self, now: Timestamp) -> Json {
        json!({
            "id": self.id,
            "rule": self.rule.name,
            "because": self.because(),
            "evidence": self.evidence,
            "cluster": self.cluster,
            "verdict": self.verdict,
            "blocks": self.blocks,
            "created": self.created.map(|created| created.to_string()),
            "age_seconds": self.age_in_seconds(now),
            "advice": self.remedy.advice,
            "command": self.remedy.command.as_ref().map(Command::to_string),
        })
    }

    /// A row for each, with its evidence and remedy beneath. Nothing if there are none.
    pub fn table(findings: &[Self], now: Timestamp) -> String {
        let row = |it: &Self| [it.rule.name.to_owned(), it.age(now), it.id.to_string()];
        let lines = columns(["RULE", "AGE", "ID"], findings.iter().map(row));
        let [heading, rows @ ..] = &lines[..] else { return String::new() };
        let mut text = if rows.is_empty() { String::new() } else { format!("{heading}\n") };
        for (row, Self { evidence, remedy, .. }) in rows.iter().zip(findings) {
            text += &format!("{row}\n");
            text.extend(evidence.iter().map(|clause| format!("    {}\n", printable(clause))));
            let advice = printable(&remedy.advice);
            text += &match &remedy.command {
                Some(command) => format!("    {advice}:\n      {command}\n"),
                None => format!("    {advice}\n"),
            };
        }
        text
    }

    fn age_in_seconds(&self, now: Timestamp) -> Option<i64> {
        // The cloud's clock may be ahead of ours.
        self.created.map(|created| now.duration_since(created).as_secs().max(0))
    }

    pub(crate) fn age(&self, now: Timestamp) -> String {
        const UNITS: [(i64, char); 4] = [(31_557_600, 'y'), (86_400, 'd'), (3600, 'h'), (60, 'm')];
        let Some(seconds) = self.age_in_seconds(now) else { return "-".to_owned() };
        let (length, unit) =
            UNITS.into_iter().find(|(it, _)| seconds >= 2 * it).unwrap_or((1, 's'));
        format!("{}{unit}", seconds / length)
    }
}
