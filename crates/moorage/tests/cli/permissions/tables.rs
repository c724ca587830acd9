//! What is known without running anything: the files in `tables/`.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    calls::Call,
    fixture,
    sets::{Cloud, Set},
    trial::Seen,
};

pub struct Tables {
    cloud: Cloud,
    pub needs: BTreeMap<Call, BTreeSet<String>>,
    listed: Calls,
}

/// Why a call is in a set.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ground {
    Seen,
    /// With what makes a command send it.
    Listed(String),
}

pub type Calls = BTreeMap<(Set, Call), Ground>;

impl Tables {
    pub fn of(cloud: Cloud) -> Self {
        let [needs, listed] = ["needs", "listed"]
            .map(|table| fixture(&format!("tables/{}-{table}.txt", cloud.name())));
        Self { cloud, needs: parse_needs(&needs), listed: parse_listed(cloud, &listed) }
    }

    /// Every call of every set. One that is listed stays so when it happens to be seen, so that
    /// what depends on timing changes no file.
    pub fn beside(&self, seen: &Seen) -> Calls {
        // The cluster that kOps made on GCE has its state in S3.
        let seen = seen.iter().filter(|(_, call)| call.cloud() == self.cloud);
        let mut calls: Calls = seen.map(|entry| (entry.clone(), Ground::Seen)).collect();
        calls.extend(self.listed.clone());

        let used: BTreeSet<_> = calls.keys().map(|(_, call)| call.as_str()).collect();
        let mapped: BTreeSet<_> = self.needs.keys().map(Call::as_str).collect();
        let (unmapped, unused) = (&used - &mapped, &mapped - &used);
        assert!(
            unmapped.is_empty() && unused.is_empty(),
            "{}-needs.txt lacks a row for {unmapped:#?},\n\
             and has rows that are neither seen nor listed: {unused:#?}",
            self.cloud.name()
        );
        calls
    }
}

/// The lines of a table, each joined with the indented ones below it.
fn rows(text: &str) -> Vec<String> {
    let lines: Vec<_> = text.lines().filter(|it| !it.is_empty() && !it.starts_with('#')).collect();
    lines.join("\n").replace("\n ", "\t").lines().map(String::from).collect()
}

fn parse_needs(text: &str) -> BTreeMap<Call, BTreeSet<String>> {
    let mut needs = BTreeMap::<_, BTreeSet<_>>::new();
    for row in rows(text) {
        let (calls, permissions) = row.split_once("->").unwrap_or((&row, "itself"));
        for call in calls.split_whitespace() {
            let named = permissions.split_whitespace().filter(|word| *word != "nothing");
            let named = named.map(|word| if word == "itself" { call } else { word });
            needs.entry(Call::new(call)).or_default().extend(named.map(String::from));
        }
    }
    needs
}

fn parse_listed(cloud: Cloud, text: &str) -> Calls {
    let mut listed = Calls::new();
    for row in rows(text) {
        let (heading, calls) = row.split_once('\t').expect(&row);
        let (sets, cause) = heading.split_once(": ").expect(&row);
        for name in sets.split(' ') {
            let set = cloud.sets().into_iter().find(|set| set.name() == name).expect(name);
            for call in calls.split_whitespace().map(Call::new) {
                assert!(call.is_read() || !set.only_reads(), "{name} must not have {call:?}");
                listed.insert((set, call), Ground::Listed(cause.to_owned()));
            }
        }
    }
    listed
}
