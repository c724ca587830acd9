//! An evaluated block to declared fields. Names that the shape lacks were refused already.

use std::collections::BTreeSet;

use moorage_core::{Declared, Field, Fields, Invalid, Mutability, Place, Problem, Value};
use moorage_hcl::{Attribute, Block, Body, Span};

use crate::{
    Findings,
    convert::convert,
    json::blocks_from,
    names, place,
    shape::{Nested, Shape},
};

pub(crate) fn bind(shape: &Shape, body: &Body, header: &Span, findings: &mut Findings) -> Declared {
    let mut binder = Binder { declared: Declared::default(), findings };
    binder.body(shape, body, header);
    binder.declared
}

/// Runs a kind's own completion, and keeps track of where the fields that it adds came from.
pub(crate) fn complete(
    declared: &mut Declared,
    settings: &Declared,
    header: &Place,
    findings: &mut Findings,
    completion: impl FnOnce(&mut Fields, &Fields) -> Vec<Invalid>,
) {
    let written: BTreeSet<_> = declared.fields.keys().cloned().collect();
    let faults = completion(&mut declared.fields, &settings.fields);
    for (path, value) in declared.fields.iter().filter(|(path, _)| !written.contains(*path)) {
        let origin = settings
            .fields
            .iter()
            .find(|(_, setting)| *setting == value && value.as_text().is_some());
        match origin.map(|(name, _)| settings.places.get(name)) {
            Some(Some(place)) => _ = declared.places.insert(path.clone(), place.clone()),
            // From the environment, which is nobody's written word.
            Some(None) => _ = declared.defaulted.insert(path.clone()),
            None => {}
        }
    }
    for Invalid { path, message, hint, is_warning } in faults {
        let message = declared.scrub(&format!("`{path}` {message}"));
        let place = Some(declared.places.get(&path).unwrap_or(header).clone());
        let problem = Problem { message, hint: hint.map(|hint| declared.scrub(&hint)), place };
        if is_warning { findings.warn(problem) } else { findings.error(problem) }
    }
}

struct Binder<'a> {
    declared: Declared,
    findings: &'a mut Findings,
}

impl Binder<'_> {
    fn body(&mut self, shape: &Shape, body: &Body, header: &Span) {
        for (name, row) in &shape.attributes {
            self.attribute(row, body.attribute(name), header);
        }
        for (name, nested) in &shape.blocks {
            let blocks: Vec<_> = body.blocks.iter().filter(|block| block.name == *name).collect();
            match (nested, body.attribute(name)) {
                (Nested::Foreign(_), _) => {}
                (Nested::Single(shape, presence), _) => {
                    self.single(shape, *presence, &blocks, header)
                }
                (Nested::Repeated(shape, row), Some(attribute)) if !attribute.value.is_null() => {
                    if let Some(block) = blocks.first() {
                        self.refuse(
                            format!("`{name}` is both an attribute and a block"),
                            &block.span,
                        );
                    }
                    self.repeated_as_attribute(shape, row, attribute);
                }
                (Nested::Repeated(shape, row), _) => self.repeated(shape, row, &blocks, header),
            }
        }
    }

    fn attribute(&mut self, row: &Field, attribute: Option<&Attribute>, header: &Span) {
        let Some(Attribute { value, span, .. }) = attribute else {
            return self.unwritten(row, header);
        };
        let converted = convert(row, value).unwrap_or_else(|fault| {
            self.refuse(format!("`{}` {fault}", row.path), span);
            // As unknown, it causes no second error.
            Some(Value::Unknown)
        });
        match converted {
            Some(converted) => self.declare(row, converted, value.contains_sensitive(), span),
            None => self.unwritten(row, span),
        }
    }

    fn declare(&mut self, row: &Field, value: Value, sensitive: bool, span: &Span) {
        let path = &row.path;
        if let Mutability::Retired { harmless, why } = &row.mutability {
            let problem =
                |verdict| Problem::new(format!("`{path}` {verdict}: {why}")).hint("remove it");
            return match value {
                Value::Unknown => {}
                _ if value == *harmless => {
                    self.findings.warn(problem("has no effect").at(&place(span)))
                }
                _ => self.findings.error(problem("cannot be honoured").at(&place(span))),
            };
        }
        if sensitive || row.secret {
            self.declared.sensitive.insert(path.clone());
        }
        self.declared.places.insert(path.clone(), place(span));
        self.declared.fields.set(path, value);
    }

    fn unwritten(&mut self, row: &Field, header: &Span) {
        if let Some(default) = &row.default {
            self.declared.fields.set(&row.path, default.clone());
            self.declared.defaulted.insert(row.path.clone());
        } else if row.required {
            self.refuse(format!("`{}` is required", row.path), header);
            self.declared.fields.set(&row.path, Value::Unknown);
        }
    }

    fn single(
        &mut self,
        shape: &Shape,
        presence: Option<&Field>,
        blocks: &[&Block],
        header: &Span,
    ) {
        let Some(block) = blocks.iter().find(|block| !block.unknown).or(blocks.first()) else {
            return presence.into_iter().for_each(|row| self.unwritten(row, header));
        };
        if let Some(second) = blocks.iter().filter(|block| !block.unknown).nth(1) {
            self.refuse(format!("there can be only one `{}` block here", block.name), &second.span);
        }
        let before: Option<BTreeSet<_>> =
            block.unknown.then(|| self.declared.fields.keys().cloned().collect());
        if let Some(row) = presence {
            self.declare(row, true.into(), false, &block.span);
        }
        self.body(shape, &block.body, &block.span);
        // The block may turn out not to be there, so nothing in it is certain.
        if let Some(before) = before {
            let added = self.declared.fields.iter_mut().filter(|(path, _)| !before.contains(*path));
            added.for_each(|(_, value)| *value = Value::Unknown);
        }
    }

    fn repeated(&mut self, shape: &Shape, row: &Field, blocks: &[&Block], header: &Span) {
        let Some(first) = blocks.first() else { return self.unwritten(row, header) };
        let bound: Vec<_> =
            blocks.iter().map(|b| bind(shape, &b.body, &b.span, self.findings)).collect();
        let sensitive = bound.iter().any(|block| !block.sensitive.is_empty());
        let value = if blocks.iter().any(|block| block.unknown) {
            Value::Unknown
        } else {
            Value::List(bound.into_iter().map(|block| block.fields.into()).collect())
        };
        self.declare(row, value, sensitive, &first.span);
    }

    fn repeated_as_attribute(&mut self, shape: &Shape, row: &Field, attribute: &Attribute) {
        let Attribute { name, value, span } = attribute;
        if value.is_unknown() {
            return self.declare(row, Value::Unknown, value.is_sensitive(), span);
        }
        match blocks_from(shape, name, value, span) {
            None => self.refuse(format!("`{name}` must be blocks, or a list of objects"), span),
            Some(blocks) if blocks.is_empty() => {
                self.declare(row, Value::List(Vec::new()), false, span)
            }
            Some(blocks) => {
                for block in &blocks {
                    names::check_evaluated(shape, &block.body, name, self.findings);
                }
                self.repeated(shape, row, &blocks.iter().collect::<Vec<_>>(), span);
            }
        }
    }

    fn refuse(&mut self, message: String, span: &Span) {
        self.findings.error(Problem::new(message).at(&place(span)));
    }
}
