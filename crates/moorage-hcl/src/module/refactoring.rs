//! `moved` and `removed` blocks.

use std::collections::{HashMap, HashSet};

use hcl_edit::structure::Block;

use super::fields::{self, Schema};
use super::{DestroyProvisioners, Hop, Route, Stop, provisioner};
use crate::syntax::Lowering;
use crate::{Diagnostic, Mode, Span};

pub struct Move {
    pub from: Route,
    pub to: Route,
    pub span: Span,
}

impl Move {
    pub fn read(block: &Block, lowering: &mut Lowering) -> Option<Self> {
        Schema { attributes: &["from", "to"], blocks: &[], unsupported: &[] }
            .check(block, lowering);
        let [from, to] = ["from", "to"]
            .map(|name| Route::read(fields::required(block, name, lowering)?, lowering));
        let (from, to, span) = (from?, to?, lowering.source.header(block));
        let kind = |route: &Route| match route.last().stop {
            Stop::Call(_) => "a module",
            Stop::Resource { mode: Mode::Managed, .. } => "a resource",
            Stop::Resource { mode: Mode::Data, .. } => "a data source",
        };
        if kind(&from) != kind(&to) {
            let message = format!("{} cannot be moved to {}", kind(&from), kind(&to));
            lowering.report.push(Diagnostic::error(message).at(&span));
            return None;
        }
        Some(Move { from, to, span })
    }

    /// It takes all instances, each keeping its key. With a key on either side it takes one.
    pub fn is_whole(&self) -> bool {
        self.from.last().key.is_none() && self.to.last().key.is_none()
    }
}

/// The `moved` blocks of one module.
#[derive(Default)]
pub struct Moves {
    pub all: Vec<Move>,
    /// Positions in `all` by an end, and whether the move is whole.
    by_origin: HashMap<(Route, bool), usize>,
    by_destination: HashMap<(Route, bool), usize>,
    mentioned: HashSet<Vec<Stop>>,
}

impl Moves {
    pub fn add(&mut self, new: Move) -> Result<(), Diagnostic> {
        let (origin, destination) =
            ((new.from.clone(), new.is_whole()), (new.to.clone(), new.is_whole()));
        let rival = self.by_origin.get(&origin).or(self.by_destination.get(&destination));
        if let Some(Move { from, to, span }) = rival.map(|&position| &self.all[position]) {
            if (from, to) == (&new.from, &new.to) {
                return Ok(());
            }
            let message = format!("this move is ambiguous: `{from}` is moved to `{to}` at {span}");
            return Err(Diagnostic::error(message).at(&new.span).with_hint(
                "to record several renames, chain them: each `from` is the `to` before it",
            ));
        }
        self.by_origin.insert(origin, self.all.len());
        self.by_destination.insert(destination, self.all.len());
        self.mentioned.extend([new.from.stops(), new.to.stops()]);
        self.all.push(new);
        Ok(())
    }

    /// The move of this very instance, or else that of its whole block.
    pub fn of(&self, instance: &[Hop]) -> Option<&Move> {
        if self.all.is_empty() {
            return None;
        }
        let mut origin = (Route(instance.to_vec()), false);
        let position = self.by_origin.get(&origin).or_else(|| {
            (origin.0.0.last_mut()?.key, origin.1) = (None, true);
            self.by_origin.get(&origin)
        });
        Some(&self.all[*position?])
    }

    pub fn mentions(&self, block: &[Stop]) -> bool {
        self.mentioned.contains(block)
    }
}

pub struct Removal {
    pub span: Span,
    pub destroy: bool,
    pub provisioners: DestroyProvisioners,
}

impl Removal {
    /// Also returns what it removes.
    pub fn read(block: &Block, lowering: &mut Lowering) -> Option<(Vec<Stop>, Self)> {
        const SCHEMA: Schema = Schema {
            attributes: &["from"],
            blocks: &["lifecycle", "provisioner"],
            unsupported: &["connection"],
        };
        SCHEMA.check(block, lowering);
        let span = lowering.source.header(block);
        let from = Route::read(fields::required(block, "from", lowering)?, lowering)?;
        let destroy = destroy(block, &span, lowering)?;
        let provisioners = provisioner::of_removal(block, lowering);
        let has_provisioners = !provisioners.blocks.is_empty();
        let mistake = match from.last().stop {
            _ if from.0.iter().any(|hop| hop.key.is_some()) => {
                "`removed` takes a whole resource or module, with no keys"
            }
            Stop::Resource { mode: Mode::Data, .. } => "a data source needs no `removed` block",
            Stop::Call(_) if has_provisioners => "a removed module cannot have provisioners",
            _ if has_provisioners && !destroy => "provisioners never run with `destroy = false`",
            _ => return Some((from.stops(), Removal { span, destroy, provisioners })),
        };
        lowering.report.push(Diagnostic::error(mistake).at(&span));
        None
    }
}

/// It has no default, since Terraform would destroy the resource and OpenTofu would keep it.
fn destroy(block: &Block, span: &Span, lowering: &mut Lowering) -> Option<bool> {
    let lifecycle = fields::single(block, "lifecycle", lowering).ok_or_else(|| {
        Diagnostic::error("this `removed` block needs a `lifecycle` block").at(span).with_hint(
            "add lifecycle { destroy = false } to keep what it names, or true to delete it",
        )
    });
    let lifecycle = lowering.report.accept(lifecycle)?;
    Schema { attributes: &["destroy"], blocks: &[], unsupported: &[] }.check(lifecycle, lowering);
    fields::required(lifecycle, "destroy", lowering)?;
    fields::flag(lifecycle, "destroy", lowering)
}
