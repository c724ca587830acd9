//! A resource as the scenario wrote it.

use serde_json::Value;

use super::knob::Knob;
use crate::dice::Dice;

#[derive(Clone)]
pub struct Block {
    /// Its name in the cloud, or the start of that.
    pub name: String,
    /// The second label of its block.
    pub label: String,
    pub settings: Vec<(Knob, Value)>,
}

impl Block {
    pub fn generate(name: impl Into<String>, knobs: Vec<Knob>, dice: &mut Dice) -> Self {
        let name = name.into();
        let settings = knobs.into_iter().map(|knob| (dice.pick(&knob.choices), knob));
        let settings = settings.map(|(value, knob)| (knob, value)).collect();
        Self { label: name.replace('-', "_"), name, settings }
    }

    pub fn declared(&self) -> impl Iterator<Item = &(Knob, Value)> {
        self.settings.iter().filter(|(_, value)| !value.is_null())
    }

    /// What goes between its braces: `fixed`, which are pairs of a path and an expression, and its
    /// settings.
    pub fn body(&self, fixed: &[(&str, String)]) -> String {
        let settings = self.declared().map(|(knob, value)| (knob.path, value.to_string()));
        nest(&fixed.iter().cloned().chain(settings).collect::<Vec<_>>(), 1)
    }
}

pub fn nest(arguments: &[(&str, String)], depth: usize) -> String {
    let (indent, mut text, mut written) = ("  ".repeat(depth), String::new(), Vec::new());
    for (path, expression) in arguments {
        match path.split_once('.') {
            None => text += &format!("{indent}{path} = {expression}\n"),
            Some((block, _)) if written.contains(&block) => {}
            Some((block, _)) => {
                let inside = arguments.iter().filter_map(|(path, expression)| {
                    Some((path.strip_prefix(block)?.strip_prefix('.')?, expression.clone()))
                });
                let inside = nest(&inside.collect::<Vec<_>>(), depth + 1);
                text += &format!("{indent}{block} {{\n{inside}{indent}}}\n");
                written.push(block);
            }
        }
    }
    text
}
