//! What the user should know that is no change: drift, settings that stay, side effects.

use super::{Decision, Note, Planner, pairing::is_scaffold};
use crate::{Address, Comparison, Desired, Difference, Phase, Problem, Succession};

impl Planner<'_> {
    pub(super) fn notes(&self) -> Vec<Note> {
        let mut notes = Vec::new();
        let mut note =
            |address: &Address, problem| notes.push(Note { address: address.clone(), problem });
        for (address, desired) in &self.wanted {
            match (self.decisions.get(address), desired.birth.whole()) {
                (Some(Decision::Keep { comparison, .. }), _) => {
                    self.remarks(desired, comparison).into_iter().for_each(|p| note(address, p));
                }
                (Some(Decision::Replace { succession: Succession::CreateFirst, .. }), _)
                    if desired.id.as_ref() == Some(&self.ledger.records[address].id)
                        && self.carrier(address).is_none() =>
                {
                    let message = "a temporary one of the same size is made first, and holds the work meanwhile";
                    note(address, Problem::new(message));
                }
                (None, Some(whole)) if is_scaffold(desired) && self.is_renewed(whole) => {
                    note(
                        whole,
                        Problem::new(format!("{address} comes with it, and is then deleted")),
                    );
                }
                (None, Some(whole))
                    if self.comes_only_with_whole(desired)
                        && self.decisions.contains_key(whole) =>
                {
                    let message =
                        "it is only made with its cluster, so its settings have no effect";
                    let problem = Problem::new(message).hint("declare it as a resource of its own");
                    note(address, problem.at(&desired.place));
                }
                _ => {}
            }
        }
        for (address, record) in self.ledger.records.iter().filter(|(a, _)| self.goes(a)) {
            let model = self.model(&record.kind);
            let warnings = self.ours(address).map(|live| model.delete_warnings(live));
            warnings.into_iter().flatten().for_each(|warning| note(address, Problem::new(warning)));
        }
        notes
    }

    fn remarks(&self, desired: &Desired, comparison: &Comparison) -> Vec<Problem> {
        let Some(live) = self.ours(&desired.address) else { return Vec::new() };
        let warnings = self.model(&desired.kind).update_warnings(&comparison.updates, live);
        let mut remarks: Vec<_> = warnings.into_iter().map(Problem::new).collect();
        let by_hand = format!("to rebuild it, apply with -replace='{}'", desired.address);
        if let Phase::Failed(why) = &live.phase {
            remarks
                .push(Problem::new(format!("the cloud reports it broken: {why}")).hint(&by_hand));
        }
        for Difference { path, from, to } in &comparison.drift {
            let source =
                if desired.declared.defaulted.contains(path) { "default" } else { "declared" };
            let values = match from {
                _ if self.is_sensitive(desired, path) => format!("differs from its {source} value"),
                Some(from) => format!("is {from} in the cloud, not the {source} {to}"),
                None => format!("is unset in the cloud, not the {source} {to}"),
            };
            let message =
                format!("{path} {values}; it cannot change in place, and is left as it is");
            remarks.push(Problem::new(message).hint(&by_hand).at(desired.place_of(path)));
        }
        let is_inside_another = |path: &&String| {
            comparison
                .left
                .iter()
                .any(|block| path.strip_prefix(block).is_some_and(|rest| rest.starts_with('.')))
        };
        for path in comparison.left.iter().filter(|path| !is_inside_another(path)) {
            let message = format!("what was removed from {path} stays as it is in the cloud");
            remarks
                .push(Problem::new(message).hint("to change it, declare the value that you want"));
        }
        remarks
    }
}
