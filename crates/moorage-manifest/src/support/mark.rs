//! What moorage does with a field, read from the tables in `marks/`.

use std::{collections::BTreeMap, sync::LazyLock};

use crate::{Cloud, Kind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mark {
    /// `acts`: it shapes cloud resources, machines or addons, and nothing need be said.
    Acts,
    /// `addon`: it is a setting of an addon that is installed without it.
    Addon,
    /// `half`: it is for a pod network that the catalogue lacks, whose cloud resources are made.
    CloudHalf,
    /// `other`: it is for another cloud.
    OtherCloud,
    /// `none`: it has no effect, for the reason in the row's note.
    NoEffect,
    /// `read`: the same, but its value is still read and checked.
    OnlyRead,
    /// `refused`: to ignore it would make a cluster less safe than, or unlike, the one asked for.
    Refused,
}

pub(super) struct Row {
    aws: Mark,
    gce: Mark,
    pub note: &'static str,
}

impl Row {
    pub const ACTS: Self = Self { aws: Mark::Acts, gce: Mark::Acts, note: "" };

    pub fn on(&self, cloud: Cloud) -> Mark {
        match cloud {
            Cloud::Aws => self.aws,
            Cloud::Gce => self.gce,
        }
    }
}

/// Rows by their path under `spec`, which has no list indices.
pub(super) type Table = BTreeMap<&'static str, Row>;

pub(super) fn table(kind: Kind) -> &'static Table {
    static TABLES: LazyLock<[Table; 3]> = LazyLock::new(|| {
        [include_str!("marks/cluster.txt"), include_str!("marks/group.txt"), "publicKey acts acts"]
            .map(|text| {
                let rows = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
                rows.map(row).collect()
            })
    });
    &TABLES[kind as usize]
}

fn row(line: &'static str) -> (&'static str, Row) {
    let mut rest = line;
    let [path, aws, gce] = [(); 3].map(|()| {
        let (word, after) = rest.split_once(' ').unwrap_or((rest, ""));
        rest = after.trim_start();
        word
    });
    let mark = |word| match word {
        "acts" => Mark::Acts,
        "addon" => Mark::Addon,
        "half" => Mark::CloudHalf,
        "other" => Mark::OtherCloud,
        "none" if !rest.is_empty() => Mark::NoEffect,
        "read" if !rest.is_empty() => Mark::OnlyRead,
        "refused" if !rest.is_empty() => Mark::Refused,
        _ => panic!("the row for {path} has an unknown mark, or lacks a note"),
    };
    (path, Row { aws: mark(aws), gce: mark(gce), note: rest })
}
