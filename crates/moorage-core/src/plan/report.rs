//! Last phase: each change with its reason.

use std::collections::BTreeMap;

use super::{
    Action, Cause, Change, Decision, Exit, Fate, FieldChange, Held, Kept, Mode, Plan, Planner,
    Standing, Step, Work,
};
use crate::{
    Address, Comparison, Desired, Difference, Field, Phase, ServerId, Type, Value,
    desired::TRIGGER_PATH,
};

impl Planner<'_> {
    pub(super) fn report(self, steps: Vec<Step>) -> Plan {
        let made = self.decisions.iter().filter_map(|(a, d)| self.change(self.wanted[a], d));
        let gone = self.exits.iter().filter_map(|(address, exit)| self.exit_change(address, exit));
        let mut changes: Vec<_> = made.chain(gone).collect();
        let mut position = BTreeMap::new();
        for (index, Step { address, work, .. }) in steps.iter().enumerate() {
            match work {
                Work::Sweep { cluster, .. } => {
                    for change in self.leftover_changes(cluster) {
                        position.entry(change.address.clone()).or_insert_with(|| {
                            changes.push(change);
                            index
                        });
                    }
                }
                _ => _ = position.insert(address.clone(), index),
            }
        }
        changes.sort_by_cached_key(|change| {
            let carried = || position.get(self.carrier(&change.address)?);
            let own = position.get(&change.address);
            (own.or_else(carried).copied().unwrap_or(usize::MAX), own.is_none())
        });

        let standing = |address: &Address| match self.decisions.get(address)? {
            Decision::Create(_) | Decision::Replace { .. } => Some(Standing::Renewed),
            Decision::Keep { unfinished: true, .. } => match self.ours(address)?.phase {
                Phase::Creating => Some(Standing::Renewed),
                _ => Some(Standing::Updated),
            },
            Decision::Keep { comparison, .. } if !comparison.updates.is_empty() => {
                Some(Standing::Updated)
            }
            Decision::Keep { .. } | Decision::Share => None,
        };
        let declared = self.wanted.keys().map(|a| (a, a)).chain(&self.aliases);
        let standings =
            declared.filter_map(|(a, real)| Some((a.clone(), standing(real)?))).collect();

        let (kept, notes, gates) = (self.kept(), self.notes(), self.gates());
        let empty_estates = self.empty_estates();
        let mut unlisted = self.scopes();
        unlisted.retain(|scope, _| !self.inputs.listings.contains_key(scope));
        let ending_clusters =
            self.endings().into_iter().filter_map(|ending| ending.alive).collect();
        let mut ledger = self.ledger;
        ledger.records.retain(|address, record| {
            match (self.exits.get(address), &self.held[address]) {
                (Some(Exit::Forget { .. }), _) => false,
                // An intent stays, so that its token covers a create that is still in flight.
                (None, Held::Missing | Held::Lost(_)) if self.decisions.contains_key(address) => {
                    record.token().is_some()
                }
                _ => true,
            }
        });
        empty_estates.iter().for_each(|cluster| _ = ledger.estates.remove(cluster));
        let swept = self.leftovers.iter().filter(|leftover| leftover.fate == Fate::Deleted);
        let leftovers = swept.map(|l| (l.sighting.id.clone(), l.cluster.clone())).collect();
        let skips_blocked = self.inputs.options.skip_blocked;
        let blockers = self.blockers;
        Plan {
            changes,
            kept,
            blockers,
            notes,
            gates,
            standings,
            steps,
            ledger,
            unlisted,
            ending_clusters,
            leftovers,
            skips_blocked,
        }
    }

    fn change(&self, desired: &Desired, decision: &Decision) -> Option<Change> {
        let (address, place) = (&desired.address, &desired.place);
        let (action, fields, because) = match decision {
            Decision::Create(why) => {
                (Action::Create, self.all_fields(desired), format!("{place} {why}"))
            }
            Decision::Share => {
                let why = "declares it; it is there already, so it is only recorded, and will stay";
                (Action::Create, Vec::new(), format!("{place} {why}"))
            }
            Decision::Keep { comparison, unfinished: true } => {
                let why = "declares it, and an earlier run did not see its creation through";
                (Action::Create, self.changed_fields(desired, comparison), format!("{place} {why}"))
            }
            Decision::Keep { comparison, .. } => {
                let fields = self.changed_fields(desired, comparison);
                let because = match (fields.is_empty(), self.moved_from.get(address)) {
                    (true, _) if self.imported.contains(address) => {
                        format!(
                            "{} imports it; nothing is sent",
                            desired.lifecycle.import.as_ref()?
                        )
                    }
                    (true, None) => return None,
                    (true, Some(old)) => {
                        format!("{place} declares what was {old}; nothing is sent")
                    }
                    (false, _) => self.why_updated(desired, &fields),
                };
                (Action::Update, fields, because)
            }
            Decision::Replace { comparison, .. } => (
                Action::Replace,
                self.changed_fields(desired, comparison),
                self.why_replaced(address),
            ),
        };
        let kept = || {
            let record = self.ledger.records.get(address);
            record.filter(|_| matches!(decision, Decision::Keep { .. })).map(|record| &record.id)
        };
        let (kind, id) = (desired.kind.clone(), desired.lasting_id().or_else(kept).cloned());
        Some(Change { address: address.clone(), kind, action, id, fields, because })
    }

    fn why_updated(&self, desired: &Desired, fields: &[FieldChange]) -> String {
        let reasons = fields.iter().map(|FieldChange { path, edited, .. }| {
            let (declared, place) = (desired.declared.fields.get(path), desired.place_of(path));
            match declared {
                None => format!("{place} no longer sets {path}"),
                Some(_) if !edited => {
                    format!("{place} declares {path}, and the cloud differs")
                }
                Some(_) if desired.declared.defaulted.contains(path) => {
                    format!("{place} leaves {path} to its default")
                }
                Some(_) => format!("{place} sets {path}"),
            }
        });
        reasons.collect::<Vec<_>>().join("; ")
    }

    fn why_replaced(&self, address: &Address) -> String {
        let Some(Decision::Replace { comparison, cause, .. }) = self.decisions.get(address) else {
            return String::new();
        };
        match cause {
            Cause::Asked => format!("-replace names {address}"),
            Cause::FailedCreate(why) => format!("its creation failed: {why}"),
            Cause::Follows(other) => {
                format!("{}; it cannot outlive {other}", self.why_replaced(other))
            }
            Cause::Edited => {
                let reasons = comparison.causes.iter().map(|Difference { path, to, .. }| {
                    let verb = if to.is_known() { "changes" } else { "may change" };
                    let place = self.wanted[address].place_of(path);
                    match to.as_text() {
                        _ if path != TRIGGER_PATH => {
                            format!("{place} {verb} {path}, which cannot change in place")
                        }
                        Some(text) => format!("{place} ties it to {text}, which changes"),
                        None => format!("{place} ties it to something that may change"),
                    }
                });
                reasons.collect::<Vec<_>>().join("; ")
            }
        }
    }

    fn all_fields(&self, desired: &Desired) -> Vec<FieldChange> {
        let schema = self.model(&desired.kind).schema();
        let declared = &desired.declared;
        let says_nothing = |path: &String, value: &Value| match schema.row(path) {
            // The front end's own.
            _ if path.starts_with('_') => true,
            Some(Field { ty: Type::Block, .. }) => {
                schema.rows_in(path).any(|(_, row)| declared.fields.contains_key(&row.path))
            }
            _ => value.as_text() == Some("") && !declared.places.contains_key(path),
        };
        let fields = declared.fields.iter().filter(|(path, value)| !says_nothing(path, value));
        fields
            .map(|(path, to)| Difference { path: path.clone(), from: None, to: to.clone() })
            .map(|difference| self.field_change(desired, &difference, false))
            .collect()
    }

    fn changed_fields(&self, desired: &Desired, comparison: &Comparison) -> Vec<FieldChange> {
        let causes = comparison.causes.iter().map(|cause| self.field_change(desired, cause, true));
        let rest = comparison.updates.iter().chain(&comparison.local);
        causes.chain(rest.map(|update| self.field_change(desired, update, false))).collect()
    }

    fn field_change(&self, desired: &Desired, difference: &Difference, cause: bool) -> FieldChange {
        let Difference { path, from, to } = difference.clone();
        let applied = self.ledger.records.get(&desired.address).and_then(|r| r.applied.get(&path));
        FieldChange {
            edited: desired.declared.fields.get(&path) != applied,
            sensitive: self.is_sensitive(desired, &path),
            place: desired
                .declared
                .places
                .get(&path)
                .or(cause.then(|| desired.place_of(&path)))
                .cloned(),
            causes_replacement: cause,
            path,
            from,
            to,
        }
    }

    /// A value that was sensitive when it was applied is still so when it is replaced.
    pub(super) fn is_sensitive(&self, desired: &Desired, path: &str) -> bool {
        let record = self.ledger.records.get(&desired.address);
        desired.declared.sensitive.contains(path)
            || record.is_some_and(|record| record.sensitive.contains(path))
            || self.model(&desired.kind).schema().row(path).is_some_and(|row| row.secret)
    }

    fn exit_change(&self, address: &Address, exit: &Exit) -> Option<Change> {
        let record = &self.ledger.records[address];
        let (action, because) = match exit {
            Exit::Linger { .. } => return None,
            Exit::Forget { because, .. } => (Action::Forget, because.clone()),
            Exit::Delete => (Action::Delete, self.why_deleted(address)),
        };
        let (kind, id) = (record.kind.clone(), Some(record.id.clone()));
        Some(Change { address: address.clone(), kind, action, id, fields: Vec::new(), because })
    }

    fn leftover_changes(&self, cluster: &ServerId) -> Vec<Change> {
        let deleted =
            self.leftovers.iter().filter(|l| l.cluster == *cluster && l.fate == Fate::Deleted);
        deleted.map(|leftover| Change::sweeping(leftover.sighting, &leftover.verdict)).collect()
    }

    fn why_deleted(&self, address: &Address) -> String {
        let successor = self.ledger.records[address].covers.as_ref();
        match (self.carrier(address), self.wanted.get(address), successor) {
            (Some(container), ..) => format!("it goes with {container}"),
            _ if self.inputs.options.mode == Mode::Destroy => "this deployment made it".to_owned(),
            (_, Some(scaffold), _) => format!("{} asks for its removal", scaffold.place),
            (_, _, Some(successor)) => format!("{successor} takes over from it"),
            _ => "the files no longer declare it".to_owned(),
        }
    }

    fn kept(&self) -> Vec<Kept> {
        let staying = self.exits.iter().filter(|(address, _)| self.carrier(address).is_none());
        let kept = staying.filter_map(|(address, exit)| {
            let (verdict, because) = match exit {
                Exit::Delete => return None,
                Exit::Forget { kept, because } => ((*kept)?, because.clone()),
                Exit::Linger { verdict, because } => (*verdict, because.clone()),
            };
            Some(Kept { id: self.ledger.records[address].id.clone(), verdict, because })
        });
        let leftovers = self.leftovers.iter().filter(|leftover| leftover.fate == Fate::Kept);
        kept.chain(leftovers.map(|leftover| Kept::leftover(leftover.sighting, &leftover.verdict)))
            .collect()
    }
}
