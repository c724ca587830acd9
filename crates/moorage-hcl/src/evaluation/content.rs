//! Evaluates the contents of a block, expanding its `dynamic` blocks.

use super::repetition::{check_repetitions, iterator};
use crate::diagnostic::Report;
use crate::expression::{Scope, iterate};
use crate::module::{Content, NestedBlock};
use crate::syntax::Expr;
use crate::{Attribute, Block, Body, Diagnostic, Value};

/// What a block costs in steps, even an empty one.
const BLOCK_STEPS: usize = 4;

/// Running out of steps here cuts the body short. The walk notices, and no host sees that body.
pub fn evaluate(content: &Content, scope: &mut Scope, report: &mut Report) -> Body {
    let mut body = Body::default();
    if scope.budget.spend(BLOCK_STEPS).is_err() {
        return body;
    }
    for attribute in &content.attributes {
        let value = scope.check(&attribute.value, report).unwrap_or_else(Value::unknown);
        // The host will look through all of it.
        _ = scope.budget.read(value.size() + attribute.name.len());
        body.attributes.push(Attribute {
            name: attribute.name.clone(),
            value,
            span: attribute.span.clone(),
        });
    }
    for nested in &content.blocks {
        let Some(for_each) = &nested.for_each else {
            body.blocks.push(block(nested, false, scope, report));
            continue;
        };
        let (iterators, unknown) = iterators(for_each, scope, report);
        for iterator in iterators {
            scope.bound.push(iterator);
            body.blocks.push(block(nested, unknown, scope, report));
            scope.bound.pop();
        }
    }
    body
}

fn block(nested: &NestedBlock, unknown: bool, scope: &mut Scope, report: &mut Report) -> Block {
    // There may turn out to be no such block, and then what fails in it is no error.
    let mut excused = Report::default();
    let body = evaluate(&nested.content, scope, if unknown { &mut excused } else { report });
    Block { name: nested.name.clone(), body, span: nested.span.clone(), unknown }
}

/// The iterator of each block to make, and whether there is just an unknown one.
fn iterators(for_each: &Expr, scope: &mut Scope, report: &mut Report) -> (Vec<Value>, bool) {
    let collection = scope.check(for_each, report).unwrap_or_else(Value::unknown);

    let problem = match iterate(&collection) {
        Some(pairs) => match check_repetitions(pairs.len()) {
            Ok(()) => {
                return (
                    pairs.into_iter().map(|(key, value)| iterator(key, value)).collect(),
                    false,
                );
            }
            Err(cause) => {
                _ = scope.budget.spend(pairs.len());
                Some(cause)
            }
        },
        None if collection.is_unknown() && !collection.type_of().is_primitive() => None,
        None => Some(format!("expected a list, a set or a map, found {}", collection.describe())),
    };
    if let Some(cause) = problem {
        report.push(Diagnostic::error(format!("invalid `for_each`: {cause}")).at(&for_each.span));
    }
    let unknown = Value::unknown().marked(collection.is_sensitive());
    (vec![iterator(unknown.clone(), unknown)], true)
}
