//! Evaluates `import` blocks, and matches them with instances.

use std::collections::{HashMap, HashSet};

use super::repetition::{check_repetitions, iterator, not_known};
use super::walk::{Needs, Outcome, Walk};
use crate::expression::{Scope, iterate};
use crate::graph::NodeId;
use crate::module::{Hop, ImportBlock, Route};
use crate::syntax::Expr;
use crate::value::{Type, convert};
use crate::{Address, Diagnostic, Import, Instance, Key, Value};

#[derive(Default)]
pub struct Imports {
    /// Those that no instance has claimed, each with the block that it names.
    waiting: HashMap<Address, (Import, NodeId)>,
    /// Blocks whose instances are not known, and may yet include those that are waited for.
    unsettled: HashSet<NodeId>,
}

impl Imports {
    pub fn claim(&mut self, block: NodeId, instance: &Instance) -> Option<Import> {
        if instance.placeholder {
            self.unsettled.insert(block);
            return None;
        }
        self.waiting.remove(&instance.address).map(|(import, _)| import)
    }
}

impl Walk<'_> {
    pub(super) fn import(&mut self, block: &ImportBlock, target: NodeId, needs: &Needs) -> Outcome {
        let mut scope = Scope::new(self.runtime, &needs.values, &"import");
        let bindings = match &block.for_each {
            Some(for_each) => self.import_bindings(for_each, needs, &mut scope).unwrap_or_default(),
            None => vec![Value::null()],
        };
        for binding in bindings {
            scope.bound = Vec::from_iter(block.for_each.is_some().then_some(binding));
            let address = self.import_target(block, needs, &mut scope);
            let id = scope.check(&block.id, &mut self.report).map(|id| checked_id(&id, &block.id));
            let (Some(address), Some(id)) = (address, id.and_then(|id| self.report.accept(id)))
            else {
                continue;
            };
            let import = Import { id, span: block.span.clone() };
            if let Some((first, _)) = self.imports.waiting.insert(address.clone(), (import, target))
            {
                let message = format!("`{address}` is already imported at {}", first.span);
                self.report.push(Diagnostic::error(message).at(&block.span));
            }
        }
        needs.outcome(Some(Value::null()))
    }

    /// Unlike a resource's, this `for_each` may be a list.
    fn import_bindings(
        &mut self,
        for_each: &Expr,
        needs: &Needs,
        scope: &mut Scope,
    ) -> Option<Vec<Value>> {
        let collection = self.known(for_each, "`for_each`", needs, scope)?;
        let pairs = iterate(&collection)
            .ok_or_else(|| {
                format!("expected a list, a set or a map, found {}", collection.describe())
            })
            .and_then(|pairs| check_repetitions(pairs.len()).map(|()| pairs))
            .map_err(|cause| {
                Diagnostic::error(format!("invalid `for_each`: {cause}")).at(&for_each.span)
            });
        Some(
            self.report
                .accept(pairs)?
                .into_iter()
                .map(|(key, value)| iterator(key, value))
                .collect(),
        )
    }

    fn import_target(
        &mut self,
        block: &ImportBlock,
        needs: &Needs,
        scope: &mut Scope,
    ) -> Option<Address> {
        let mut hops = Vec::new();
        for Hop { stop, key } in &block.to.0 {
            let key =
                match key {
                    Some(written) => {
                        let key = Key::of(&self.known(written, "this key", needs, scope)?);
                        Some(self.report.accept(
                            key.map_err(|cause| Diagnostic::error(cause).at(&written.span)),
                        )?)
                    }
                    None => None,
                };
            hops.push(Hop { stop: stop.clone(), key });
        }
        Route(hops).address()
    }

    fn known(
        &mut self,
        expression: &Expr,
        what: &str,
        needs: &Needs,
        scope: &mut Scope,
    ) -> Option<Value> {
        let value = scope.check(expression, &mut self.report)?;
        if value.is_unknown() && !needs.failed {
            self.report.push(not_known(what, &expression.span));
        }
        (!value.is_unknown()).then_some(value)
    }

    pub(super) fn report_unused_imports(&mut self) {
        // An error may have kept an instance from being made.
        if self.report.errors() > 0 {
            return;
        }
        for (address, (import, block)) in &self.imports.waiting {
            if !self.imports.unsettled.contains(block) {
                let error =
                    Diagnostic::error(format!("there is no instance `{address}` to import to"))
                        .with_hint("its keys must be ones that `count` or `for_each` gives");
                self.report.push(error.at(&import.span));
            }
        }
    }
}

fn checked_id(id: &Value, written: &Expr) -> Result<Value, Diagnostic> {
    let checked = convert(id, &Type::String).and_then(|id| match id {
        _ if id.is_sensitive() => Err("it is sensitive, and plans would show it".into()),
        _ if id.is_null() || id.as_str() == Some("") => Err("it must not be null or empty".into()),
        _ => Ok(id),
    });
    checked.map_err(|cause| Diagnostic::error(format!("invalid `id`: {cause}")).at(&written.span))
}
