//! The commands that files attach to a resource's creation or deletion. Each runs at least once:
//! one that a run did not see succeed runs again in the next, and nothing is replaced for it.

use moorage_core::{Address, Declared, Fields, Problem, Record};

use super::{Activity, Event, Run, inspect::Held};
use crate::{Goal, Moment};

impl Run<'_> {
    pub(super) async fn run_creation_commands(
        &self,
        address: &Address,
    ) -> Result<(), Vec<Problem>> {
        let Some(record) = self.record(address).filter(|record| record.awaits_commands) else {
            return Ok(());
        };
        self.journal.commit().await?;
        self.run_commands(Moment::Created, address, &record).await?;
        self.journal
            .state()
            .ledger
            .records
            .entry(address.clone())
            .and_modify(|r| r.awaits_commands = false);
        Ok(())
    }

    /// Those of all that goes with it first, then its own.
    pub(super) async fn run_parting_commands(
        &self,
        address: &Address,
        held: &Held,
    ) -> Result<(), Vec<Problem>> {
        let inside: Vec<_> = {
            let records = &self.journal.state().ledger.records;
            let inside = records
                .iter()
                .filter(|(_, record)| record.within.as_ref() == Some(&held.record.id));
            inside.map(|(address, record)| (address.clone(), record.clone())).collect()
        };
        for (address, record) in inside.iter().map(|(a, r)| (a, r)).chain([(address, &held.record)])
        {
            let declared_as = record.covers.as_ref().unwrap_or(address);
            if address.stands_in_for().is_none()
                && self.survey.engine.source.has_parting_commands(declared_as)
            {
                self.run_commands(Moment::Deleting, declared_as, record).await?;
            }
        }
        Ok(())
    }

    fn own_fields(&self, record: &Record) -> Fields {
        let live = self.world().observed.get(&record.id).cloned().flatten();
        let live = live.into_iter().flat_map(|live| live.fields);
        live.chain(record.applied.clone()).chain(record.generated.clone()).collect()
    }

    async fn run_commands(
        &self,
        moment: Moment,
        address: &Address,
        record: &Record,
    ) -> Result<(), Vec<Problem>> {
        let own =
            &Declared { sensitive: record.sensitive.clone(), ..self.own_fields(record).into() };
        let commands = self
            .evaluate(Goal::Commands { moment, address, own, id: &record.id, kind: &record.kind })
            .await?
            .commands;
        let task = self.begin(address, Activity::Provisioning);
        let show = |line: &str| (self.observer)(Event::Output(address.clone(), own.scrub(line)));
        for command in commands {
            let Err(why) = self.survey.engine.shell.run(&command, &show).await else { continue };
            let problem = Problem::new(own.scrub(&format!("a command of {address} failed: {why}")))
                .at(&command.place);
            if !command.may_fail {
                return Err(problem.hint("the next run tries its commands again").into());
            }
            self.warn(problem.to_string());
        }
        task.succeed();
        Ok(())
    }
}
