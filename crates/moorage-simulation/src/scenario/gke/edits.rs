//! What a user does to the files, and what each edit allows moorage to end.

use serde_json::Value;

use super::{
    design::{Design, Part, Pools, ROLES, Repetition},
    knob::IDENTITY_SERVICE,
};
use crate::{dice::Dice, inventory::Resource, scenario::Step};

/// By the index of a block, and of a setting in it.
pub enum Undo {
    Setting(usize, usize, Value),
    Name(usize, String),
}

impl Design {
    pub fn edit(&mut self, dice: &mut Dice) -> Step {
        // Going back on an edit that is half carried out is the hardest thing to get right.
        match self.undo.take().filter(|_| dice.chance(35)) {
            Some(Undo::Setting(index, setting, value)) => return self.set(index, setting, value),
            Some(Undo::Name(index, name)) => return self.set_name(index, name),
            None => {}
        }
        loop {
            let step = match dice.below(21) {
                0..11 => self.turn_knob(dice),
                11..13 => self.add_block(dice),
                13..15 => self.remove_block(dice),
                15..17 => self.rename(dice),
                17 => self.relabel(dice),
                18 => {
                    self.repetition = dice.other(&self.repetition, &Repetition::ALL);
                    Some(Step::new(format!("what repeats is rewritten: {:?}", self.repetition)))
                }
                _ => Some(self.toggle_grant(dice)),
            };
            if let Some(step) = step {
                return step;
            }
        }
    }

    fn turn_knob(&mut self, dice: &mut Dice) -> Option<Step> {
        let favoured = dice.pick(&[Some(Part::Pool), Some(Part::Cluster), None]);
        let index = self.choose(dice, |part| favoured.is_none_or(|it| it == part))?;
        let settings = &self.blocks[index].1.settings;
        let immutable = settings.iter().rposition(|(knob, _)| knob.is_immutable);
        let setting = immutable.filter(|_| dice.chance(25)).unwrap_or(dice.below(settings.len()));
        let (knob, value) = &settings[setting];
        let value = dice.other(value, &knob.choices);
        Some(self.set(index, setting, value))
    }

    fn set(&mut self, index: usize, setting: usize, new: Value) -> Step {
        let (part, block) = &mut self.blocks[index];
        let (knob, value) = &mut block.settings[setting];
        let old = std::mem::replace(value, new);
        self.undo = Some(Undo::Setting(index, setting, old.clone()));
        let step = Step::new(format!("{} of {} goes from {old} to {value}", knob.path, block.name));
        if knob.replaces(&old, value) {
            let (part, name) = (*part, block.name.clone());
            return self.ending(step, part, &name);
        }
        match knob.path {
            IDENTITY_SERVICE => step.ending(self.made_by_cluster()),
            _ => step,
        }
    }

    fn add_block(&mut self, dice: &mut Dice) -> Option<Step> {
        let part =
            dice.pick(&[Part::Pool, Part::Pool, Part::Firewall, Part::Address, Part::Router]);
        let most = if part == Part::Router { 1 } else { 3 };
        (self.all(part).count() < most).then(|| Step::new(format!("add {}", self.add(part, dice))))
    }

    fn remove_block(&mut self, dice: &mut Dice) -> Option<Step> {
        let has_spare_pool = self.all(Part::Pool).count() > 1;
        let index = self.choose(dice, |part| match part {
            Part::Pool => has_spare_pool,
            _ => [Part::Firewall, Part::Address, Part::Router].contains(&part),
        })?;
        let (part, block) = self.blocks.remove(index);
        self.blocks.retain(|(other, _)| (part, *other) != (Part::Router, Part::Nat));
        Some(self.ending(Step::new(format!("remove {}", block.name)), part, &block.name))
    }

    fn rename(&mut self, dice: &mut Dice) -> Option<Step> {
        let is_named = self.pools != Pools::Prefixed;
        let index = self.choose(dice, |part| {
            [Part::Firewall, Part::Address].contains(&part) || (part == Part::Pool && is_named)
        })?;
        let name = self.fresh_name(self.blocks[index].0);
        Some(self.set_name(index, name))
    }

    fn set_name(&mut self, index: usize, name: String) -> Step {
        let (part, block) = &mut self.blocks[index];
        let step = Step::new(format!("rename {} to {name}", block.name));
        let (part, old) = (*part, std::mem::replace(&mut block.name, name));
        self.undo = Some(Undo::Name(index, old.clone()));
        self.ending(step, part, &old)
    }

    /// Another address for the same resource is no cause for anything. A prefixed pool has nothing
    /// but its address to be known by.
    fn relabel(&mut self, dice: &mut Dice) -> Option<Step> {
        let is_named = self.pools != Pools::Prefixed;
        let index = self.choose(dice, |part| part != Part::Pool || is_named)?;
        let block = &mut self.blocks[index].1;
        block.label.push('x');
        Some(Step::new(format!("the block of {} is now labelled {}", block.name, block.label)))
    }

    fn toggle_grant(&mut self, dice: &mut Dice) -> Step {
        let grant = (dice.pick(&ROLES), dice.chance(60));
        let what = format!("{} for {}", grant.0, self.member(grant.1));
        if self.grants.contains(&grant) {
            self.grants.retain(|other| *other != grant);
            return Step::new(format!("remove {what}"));
        }
        self.grants.push(grant);
        Step::new(format!("add {what}"))
    }

    pub fn choose(&self, dice: &mut Dice, is_fit: impl Fn(Part) -> bool) -> Option<usize> {
        let fit: Vec<_> = (0..self.blocks.len()).filter(|it| is_fit(self.blocks[*it].0)).collect();
        (!fit.is_empty()).then(|| dice.pick(&fit))
    }

    /// Allows the end of one resource, and of all that cannot outlive it.
    fn ending(&self, step: Step, part: Part, name: &str) -> Step {
        let (id, cluster) = (self.id(part, name), self.cluster_id());
        let made = self.made_by_cluster();
        let is_of_cluster = move |it: &Resource| {
            it.id == cluster || it.id.starts_with(&format!("{cluster}/")) || made(it)
        };
        match part {
            Part::Network => step.ending(|resource| {
                !["gcp.compute.address", "gcp.iam.service_account"].contains(&&*resource.kind)
            }),
            Part::Subnetwork | Part::Cluster => {
                step.ending(move |resource| resource.id == id || is_of_cluster(resource))
            }
            // Its stand-in, and a pool that is named by a prefix, start with its name.
            Part::Pool => step.ending(move |resource| resource.id.starts_with(&id)),
            _ => step.ending(move |resource| resource.id == id),
        }
    }

    /// Tells what GKE and its controllers made from what the files declare.
    pub fn made_by_cluster(&self) -> impl Fn(&Resource) -> bool + use<> {
        let own = format!("{}-", self.name);
        move |it| it.kind.starts_with("gcp.compute.") && !it.name().starts_with(&own)
    }
}
