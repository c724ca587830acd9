//! Which machines a rolling update replaces, and why.

use std::collections::{BTreeMap, btree_map};

use moorage_core::Json;
use moorage_kops::{Boot, what_changed};
use moorage_rollout::{Group, Member, Record, View};
use serde_json::json;

use super::Opened;
use crate::{fleet::boot_script, render::table::table};

/// The settings of blueprints that differ, by the scripts that name the old one and the new.
type Differences<'a> = BTreeMap<(&'a str, &'a str), Vec<String>>;

pub struct Summary<'a> {
    groups: Vec<Entry<'a>>,
}

struct Entry<'a> {
    group: &'a Group,
    bounds: (u32, u32),
    /// Each with its reasons.
    due: Vec<(&'a Member, Vec<String>)>,
}

impl<'a> Summary<'a> {
    /// Of the `selected` groups, or of the one machine that has the id `only`.
    pub async fn of(
        opened: &Opened<'_>,
        view: &'a View,
        selected: &[String],
        record: &Record,
        only: Option<&str>,
    ) -> Self {
        let (mut groups, mut differences) = (Vec::new(), Differences::new());
        for group in view.groups.iter().filter(|group| selected.contains(&group.spec.name)) {
            let is_due = |member: &&Member| match only {
                Some(id) => member.machine.id == id,
                None => record.is_due(group, member),
            };
            let mut due = Vec::new();
            for member in group.members.iter().filter(is_due) {
                let mut reasons = changes(opened, member, &mut differences).await;
                if member.node.as_ref().is_some_and(|node| node.wants_update) {
                    reasons.push("its node has the annotation kops.k8s.io/needs-update".to_owned());
                }
                if reasons.is_empty() {
                    reasons.push(String::from(match record.has_begun(group, member) {
                        true => "an earlier run began to replace it",
                        false if only.is_some() => "it is named",
                        false => "--force",
                    }));
                }
                due.push((member, reasons));
            }
            let written = opened.set.manifests.group(&group.spec.name);
            let bounds = written.map(|it| (*it.min_size, *it.max_size)).unwrap_or_default();
            groups.push(Entry { group, bounds, due });
        }
        Self { groups }
    }

    pub fn text(&self) -> String {
        let heading = ["NAME", "STATUS", "NEEDUPDATE", "READY", "MIN", "TARGET", "MAX", "NODES"];
        let mut text = table(heading, self.groups.iter().map(Entry::row));
        for Entry { group, due, .. } in &self.groups {
            let mut alike = BTreeMap::<_, Vec<_>>::new();
            for (member, reasons) in due {
                alike.entry(reasons).or_default().push(member.machine.name.as_str());
            }
            for (reasons, machines) in alike {
                text += &format!("\n{}: {}\n", group.spec.name, machines.join(", "));
                text.extend(reasons.iter().map(|reason| format!("    {reason}\n")));
            }
        }
        text
    }

    pub fn groups(&self) -> Json {
        let entry = |it: &Entry| {
            json!({
                "name": it.group.spec.name,
                "status": it.status(),
                "need_update": it.due.len(),
                "ready": it.group.members.len() - it.due.len(),
                "target": it.group.target,
            })
        };
        self.groups.iter().map(entry).collect()
    }

    /// As a plan's changes, of those machines whose id `is_wanted`.
    pub fn changes(&self, is_wanted: impl Fn(&Group, &str) -> bool) -> Json {
        let due = self.groups.iter().flat_map(|it| it.due.iter().map(|due| (it.group, due)));
        let due = due.filter(|(group, (member, _))| is_wanted(group, &member.machine.id));
        due.map(|(group, (member, reasons))| {
            json!({
                "action": "replace",
                "address": member.home,
                "id": member.machine.name,
                "group": group.spec.name,
                "node": member.node.as_ref().map(|node| &node.name),
                "because": reasons.join("; "),
            })
        })
        .collect()
    }
}

impl Entry<'_> {
    fn status(&self) -> &'static str {
        match self.group.target {
            None => "NotMade",
            Some(_) if self.due.is_empty() => "Ready",
            Some(_) => "NeedsUpdate",
        }
    }

    fn row(&self) -> [String; 8] {
        let Self { group, bounds: (min, max), due } = self;
        [
            group.spec.name.clone(),
            self.status().to_owned(),
            due.len().to_string(),
            (group.members.len() - due.len()).to_string(),
            min.to_string(),
            group.target.unwrap_or(0).to_string(),
            max.to_string(),
            group.members.iter().filter(|it| it.node.is_some()).count().to_string(),
        ]
    }
}

/// The changes to its template, and to the build and the blueprint that the template names.
async fn changes<'a>(
    opened: &Opened<'_>,
    member: &'a Member,
    known: &mut Differences<'a>,
) -> Vec<String> {
    let mut changes = member.changes.clone();
    let [old, new] = [&member.machine.template, &member.wanted].map(|it| boot_script(it.as_ref()?));
    let Some((old, new)) = old.zip(new).filter(|(old, new)| old != new) else { return changes };
    let [old_build, new_build] = [old, new].map(|it| Boot::named_in(it).map(|boot| boot.build));
    changes.extend((old_build != new_build).then(|| "the build of moorage".to_owned()));
    if let btree_map::Entry::Vacant(unknown) = known.entry((old, new)) {
        unknown.insert(what_changed(&opened.stored.deployment.store, old, new).await);
    }
    changes.extend(known[&(old, new)].iter().map(|setting| format!("blueprint: {setting}")));
    changes
}
