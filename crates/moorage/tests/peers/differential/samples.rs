//! Reads `samples.txt`: valid values, and the variants that keep rival fields apart.

use std::{fs, sync::LazyLock};

use moorage_core::{Field, Type};

use crate::provider::is_within;

/// The text of a value when it is created, and after the update.
pub type Pair = [String; 2];

#[derive(Default)]
pub struct Variant {
    pub kind: &'static str,
    pub name: &'static str,
    /// The fields and blocks that it writes, and that `main` therefore does not.
    pub takes: Vec<&'static str>,
    pub values: Vec<(&'static str, Pair)>,
    /// Those of `values` that the removal leaves in.
    pub keeps: Vec<&'static str>,
    /// Further text for the block at a path.
    pub extras: Vec<(&'static str, &'static str)>,
}

static SECTIONS: LazyLock<Vec<Variant>> = LazyLock::new(|| {
    let mut sections: Vec<Variant> = Vec::new();
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/peers/differential/samples.txt");
    let lines = fs::read_to_string(path).unwrap().leak().lines();
    for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if let Some(heading) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            let (kind, name) = heading.split_once(' ').unwrap_or((heading, ""));
            sections.push(Variant { kind, name, ..Variant::default() });
            continue;
        }
        let section = sections.last_mut().unwrap();
        match line.split_once(' ').unwrap() {
            ("take", paths) => section.takes.extend(paths.split(' ')),
            ("in", rest) => section.extras.push(rest.split_once(": ").unwrap()),
            (first, rest) => {
                let (path, value) =
                    if first == "keep" { rest } else { line }.split_once(" = ").unwrap();
                let (before, after) = value.split_once(" -> ").unwrap_or((value, value));
                section.values.push((path, [before, after].map(str::to_owned)));
                section.keeps.extend((first == "keep").then_some(path));
            }
        }
    }
    sections
});

pub fn sections(kind: &str) -> impl Iterator<Item = &'static Variant> {
    SECTIONS.iter().filter(move |section| section.kind == kind)
}

/// Whether the field is excused from changing, or from being removed.
pub fn is_steady(path: &str) -> bool {
    sections("steady").flat_map(|section| &section.takes).any(|end| path.ends_with(end))
}

/// Whether the provider fails when the field is removed, so that there is nothing to compare.
pub fn is_stuck(path: &str) -> bool {
    sections("stuck").flat_map(|section| &section.takes).any(|block| is_within(path, block))
}

impl Variant {
    pub fn writes(&self, path: &str) -> bool {
        let takes = |variant: &Self| variant.takes.iter().any(|block| is_within(path, block));
        takes(self)
            || self.own_value(path).is_some()
            || (self.name == "main" && !sections(self.kind).any(takes))
    }

    fn own_value(&self, path: &str) -> Option<&Pair> {
        self.values.iter().find(|(own, _)| *own == path).map(|(_, pair)| pair)
    }

    pub fn value(&self, path: &str, row: &Field) -> Pair {
        let shared = sections("values").flat_map(|section| &section.values);
        let fitting =
            shared.filter(|(end, _)| path.ends_with(end)).max_by_key(|(end, _)| end.len());
        let given = self.own_value(path).or(fitting.map(|(_, pair)| pair));
        given.cloned().unwrap_or_else(|| by_type(&row.ty))
    }
}

fn by_type(ty: &Type) -> Pair {
    let pair = |before: &str, after: &str| [before, after].map(str::to_owned);
    match ty {
        Type::Bool => pair("true", "false"),
        Type::Switch => pair("\"TRUE\"", "\"FALSE\""),
        Type::Int => pair("20", "30"),
        Type::Float => pair("0.5", "0.25"),
        Type::Enum(choices) => {
            let last = choices.len() - 1;
            [last, last.saturating_sub(1)].map(|index| format!("{:?}", choices[index]))
        }
        Type::List(item) | Type::Set(item) => by_type(item).map(|item| format!("[{item}]")),
        Type::Map => pair(r#"{ one = "1", two = "2" }"#, r#"{ one = "3" }"#),
        _ => pair("\"one\"", "\"two\""),
    }
}
