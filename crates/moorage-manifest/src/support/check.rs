//! Holds an object against the tables: wrong types, unknown fields, and fields without effect.

use moorage_core::Place;

use super::{
    Shape,
    mark::{Mark, Row, Table, table},
};
use crate::{
    Cloud, Kind,
    report::{Report, did_you_mean, listed, quoted},
    yaml::{Content, Node},
};

/// The rules compare a list's entries with one another, so lists are bounded.
const LONGEST_LIST: usize = 2000;

/// Returns the object with only what may be read: each value left has its field's type, and
/// none is for another cloud. Without a cloud, only names and types are checked.
pub(crate) fn check(kind: Kind, root: &Node, cloud: Option<Cloud>, report: &Report) -> Node {
    let mut walk = Walk { table: table(kind), cloud, report, trail: Vec::new(), idle: Vec::new() };
    let checked = walk.value(root, Shape::of(kind), &Row::ACTS);
    for idle in &walk.idle {
        idle.warn(report);
    }
    checked
}

struct Walk<'a> {
    table: &'static Table,
    cloud: Option<Cloud>,
    report: &'a Report,
    /// The fields that lead from the object to the value in hand.
    trail: Vec<Step>,
    idle: Vec<Idle>,
}

#[derive(Clone, PartialEq)]
struct Step {
    name: &'static str,
    place: Place,
}

fn path(steps: &[Step]) -> String {
    steps.iter().map(|step| step.name).collect::<Vec<_>>().join(".")
}

impl Walk<'_> {
    /// The path as people say it, without `spec`.
    fn steps(&self) -> &[Step] {
        match &self.trail[..] {
            [first, rest @ ..] if first.name == "spec" && !rest.is_empty() => rest,
            all => all,
        }
    }

    fn value(&mut self, node: &Node, shape: &'static Shape, row: &'static Row) -> Node {
        let content = match (shape, &node.content) {
            (_, Content::Null) | (Shape::Any, _) => return node.clone(),
            (Shape::Text | Shape::Secret | Shape::Amount, Content::Scalar { .. }) => {
                return node.clone();
            }
            (Shape::Bool, _) if node.boolean().is_some() => return node.clone(),
            (Shape::Int, _) if node.integer().is_some() => return node.clone(),
            (Shape::List(_), Content::List(items)) if items.len() > LONGEST_LIST => {
                let message = format!("`{}` has over {LONGEST_LIST} entries", path(self.steps()));
                self.report.error(&node.place, message, "no cloud takes so many: shorten it");
                Content::Rejected
            }
            (Shape::List(shape), Content::List(items)) => {
                Content::List(items.iter().map(|item| self.item(item, shape, row)).collect())
            }
            (Shape::Map(shape), Content::Map(entries)) => Content::Map(
                entries.iter().map(|(key, it)| (key.clone(), self.value(it, shape, row))).collect(),
            ),
            (Shape::Block(_), Content::Map(entries)) => Content::Map(
                entries
                    .iter()
                    .filter_map(|(key, it)| Some((key.clone(), self.field(key, it, shape, row)?)))
                    .collect(),
            ),
            _ => self.wrong_type(node, shape),
        };
        node.with(content)
    }

    fn item(&mut self, node: &Node, shape: &'static Shape, row: &'static Row) -> Node {
        if matches!(node.content, Content::Null) {
            let message = format!("`{}` has an empty entry", path(self.steps()));
            self.report.error(&node.place, message, "fill it in, or remove its dash");
            return node.with(Content::Rejected);
        }
        self.value(node, shape, row)
    }

    fn field(
        &mut self,
        key: &str,
        node: &Node,
        block: &'static Shape,
        inherited: &'static Row,
    ) -> Option<Node> {
        let Some((name, shape)) = block.fields().iter().find(|(name, _)| *name == key) else {
            self.unknown(key, node, block);
            return None;
        };
        self.trail.push(Step { name, place: node.place.clone() });
        let row = self.table.get(path(self.steps()).as_str()).unwrap_or(inherited);
        let kept = self.known(node, shape, row);
        self.trail.pop();
        kept
    }

    fn known(&mut self, node: &Node, shape: &'static Shape, row: &'static Row) -> Option<Node> {
        let Some(cloud) = self.cloud else { return Some(self.value(node, shape, row)) };
        let mark = row.on(cloud);
        if mark == Mark::Refused {
            if self.says_nothing(node, shape) || node.boolean() == Some(false) {
                return None;
            }
            let message = format!("`{}` is not supported on {}", path(self.steps()), cloud.title());
            self.report.error(&node.place, message, row.note);
            return Some(node.with(Content::Rejected));
        }
        let checked = self.value(node, shape, row);
        // An addon's empty block chooses it, and leaves nothing to pass on.
        let is_leaf = shape.fields().is_empty()
            || matches!(&node.content, Content::Map(map) if map.is_empty() && mark != Mark::Addon);
        let is_moot = self.says_nothing(&checked, shape) || self.turns_off(node, mark);
        if mark != Mark::Acts && is_leaf && !is_moot {
            self.note_idle(Reason { mark, cloud, note: row.note }, matches!(shape, Shape::Secret));
        }
        (!matches!(mark, Mark::OtherCloud | Mark::NoEffect)).then_some(checked)
    }

    /// Whether the value says no more than leaving the field out would.
    fn says_nothing(&self, node: &Node, shape: &Shape) -> bool {
        // Within a block, an empty block is a choice: `calico: {}`, `rbac: {}`.
        let is_choice = matches!(shape, Shape::Block(_)) && self.steps().len() > 1;
        match &node.content {
            Content::Null | Content::Rejected => true,
            Content::Scalar { text, .. } => text.is_empty(),
            Content::List(items) => items.is_empty(),
            Content::Map(entries) => entries.is_empty() && !is_choice,
        }
    }

    /// An addon that is turned off is absent, as was asked.
    fn turns_off(&self, node: &Node, mark: Mark) -> bool {
        matches!(mark, Mark::Addon | Mark::NoEffect | Mark::OtherCloud)
            && self.trail.last().is_some_and(|step| step.name == "enabled")
            && node.boolean() == Some(false)
    }

    fn note_idle(&mut self, reason: Reason, is_secret: bool) {
        let steps = self.steps().to_vec();
        let is_fellow =
            |idle: &&mut Idle| idle.reason == reason && idle.fields[0].first() == steps.first();
        match self.idle.iter_mut().find(is_fellow) {
            Some(idle) => idle.fields.push(steps),
            None => self.idle.push(Idle { reason, fields: vec![steps], is_secret }),
        }
    }

    fn unknown(&self, key: &str, node: &Node, block: &Shape) {
        let within = match self.steps() {
            [] => "a manifest".to_owned(),
            steps => format!("`{}`", path(steps)),
        };
        let message = format!("{} is not a field of {within}, and has no effect", quoted(key));
        let names = block.fields().iter().map(|(name, _)| *name);
        let hint = did_you_mean(key, names).or_else(|| {
            let (inner, _) = block.fields().iter().find(|(_, shape)| shape.field(key).is_some())?;
            Some(format!("`{inner}` has such a field: check the indentation"))
        });
        self.report.warn(&node.place, message, hint);
    }

    fn wrong_type(&self, node: &Node, shape: &Shape) -> Content {
        let (wanted, hint) = match shape {
            Shape::Bool => ("true or false", "write one of the two, without quotes"),
            Shape::Int => ("a whole number", "write it without quotes, a unit or leading zeros"),
            Shape::List(_) => ("a list", "start each entry with `- `, or write [a, b]"),
            Shape::Map(_) | Shape::Block(_) => {
                ("a block", "write `key: value` lines, indented under it, or {} for none")
            }
            _ => ("a single value", "put the text in quotes, or after `|`"),
        };
        let found = match &node.content {
            Content::List(_) => "a list",
            Content::Map(_) => "a block",
            Content::Scalar { is_quoted: true, .. } => "quoted text",
            _ if node.integer().is_some() => "a number",
            _ => "text",
        };
        let message = format!("`{}` takes {wanted} here, not {found}", path(self.steps()));
        self.report.error(&node.place, message, hint);
        Content::Rejected
    }
}

#[derive(PartialEq)]
struct Reason {
    mark: Mark,
    cloud: Cloud,
    note: &'static str,
}

/// The fields of one top-level block that fall short for one reason, and so share a warning.
struct Idle {
    reason: Reason,
    /// The way to each. There is at least one.
    fields: Vec<Vec<Step>>,
    is_secret: bool,
}

impl Idle {
    fn warn(&self, report: &Report) {
        let first = &self.fields[0];
        let shared =
            |other: &Vec<Step>| first.iter().zip(other).take_while(|(a, b)| a == b).count();
        let depth = self.fields.iter().map(shared).min().unwrap_or(1);
        let depth = if self.is_secret { depth.min(first.len() - 1) } else { depth }.max(1);
        let mut names = Vec::new();
        for name in self.fields.iter().map(|field| path(&field[depth..])) {
            if !name.is_empty() && !names.contains(&name) {
                names.push(name);
            }
        }
        let block = path(&first[..depth]);
        let subject = match &names[..] {
            [] => format!("`{block}`"),
            names => format!("`{block}` ({})", listed(names, "and")),
        };
        let verdict = match self.reason.mark {
            Mark::Addon => "has no effect: moorage does not pass it on to the addon".into(),
            Mark::CloudHalf => "shapes cloud resources only: \
                                add this pod network's own manifests under `addons`"
                .into(),
            Mark::OtherCloud => {
                format!("has no effect on {}: it is for another cloud", self.reason.cloud.title())
            }
            _ => format!("has no effect: {}", self.reason.note),
        };
        report.warn(&first[depth - 1].place, format!("{subject} {verdict}"), None);
    }
}
