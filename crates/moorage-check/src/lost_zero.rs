//! A `false` or `0` that is written, that the cloud does not have, and that the plan will not send.

use futures::future::join_all;
use moorage_audit::{Command, Finding, Remedy, Rule};
use moorage_core::{Field, Json, Model, Mutability, Problem, ResourceId, Type};
use moorage_terraform::attribute_at;

use crate::{
    Fault, Plan, Report,
    cloud::Google,
    configuration::{self, Scope, Written},
    plan::{Action, Resource},
    values::{self, CLUSTER, pool_model},
};

pub(crate) const RULE: Rule = Rule {
    name: "lost-zero-value",
    title: "A written false or zero is absent from the live resource",
};

/// The zeros of one resource in the cloud.
struct Zeros<'a> {
    resource: &'a Resource,
    model: &'static dyn Model,
    id: ResourceId,
    rows: Vec<(&'static Field, Written)>,
}

/// One resource's part of a block.
struct Part<'a> {
    model: &'static dyn Model,
    id: Option<ResourceId>,
    expressions: &'a Json,
    before: &'a Json,
    after: &'a Json,
    /// Of the rows that this part has.
    prefix: &'static str,
}

pub(crate) async fn check(plan: &Plan, cloud: &Google<'_>, report: &mut Report) {
    let staying = plan.known().filter(|(resource, _)| !resource.does(Action::Delete));
    let all: Vec<_> = staying.flat_map(|(resource, model)| zeros(plan, resource, model)).collect();
    let reads = all.iter().map(|it| cloud.read(it.model, &it.id, it.resource.is_beta()));
    for (Zeros { resource, id, rows, .. }, live) in all.iter().zip(join_all(reads).await) {
        let Ok(Some(live)) = live.map_err(|error| report.errors.push(error)) else { continue };
        let is_lost =
            |row: &Field| !live.fields.contains_key(&row.path) && !row.is_met(&row.ty.zero(), None);
        for (row, written) in rows.iter().filter(|(row, _)| is_lost(row)) {
            let (address, path, zero) = (&resource.address, &row.path, row.ty.zero());
            if *written == Written::Perhaps {
                let message = format!(
                    "{id} has no {path}, and the plan does not show whether {address} writes {zero} or null"
                );
                report.warnings.push(
                    Problem::new(message)
                        .hint("`moorage adopt`, and then `moorage plan`, can tell"),
                );
                continue;
            }
            let evidence = vec![
                format!("{address} writes {path} as {zero}"),
                "the live resource has no such value, so the server's default applies".to_owned(),
                "the plan does not send it".to_owned(),
            ];
            let repair = Command::new("moorage adopt --yes").then(Command::new("moorage apply"));
            let remedy = Remedy::new("Set it by hand, or in the files' folder run", repair);
            let finding = Finding::new(RULE, id.clone(), evidence, remedy);
            report.faults.push(Fault { address: address.clone(), finding });
        }
    }
}

fn zeros<'a>(plan: &'a Plan, resource: &'a Resource, model: &'static dyn Model) -> Vec<Zeros<'a>> {
    let calls = configuration::calls(plan, resource);
    let scope = Scope::new(plan, &calls);
    let of_part = |Part { model, id, expressions, before, after, prefix }: Part| {
        let unsent = |row: &&Field| {
            let is_zero =
                |object| values::value(row, attribute_at(object, &row.path)) == Some(row.ty.zero());
            row.path.starts_with(prefix) && can_be_lost(row) && is_zero(before) && is_zero(after)
        };
        let rows = model.schema().rows().iter().filter(unsent);
        let written = |row: &Field| match row.block() {
            // A plan leaves out the expressions of a `dynamic` block, so its absence proves nothing.
            Some(block)
                if matches!(row.ty, Type::Switch) && attribute_at(expressions, block).is_null() =>
            {
                Written::Perhaps
            }
            _ => scope.written(attribute_at(expressions, &row.path), ""),
        };
        let rows = rows.map(|row| (row, written(row)));
        let rows: Vec<_> = rows.filter(|(_, written)| *written != Written::No).collect();
        (!rows.is_empty()).then_some(Zeros { resource, model, id: id?, rows })
    };
    parts(resource, model, scope.expressions(resource)).into_iter().filter_map(of_part).collect()
}

fn parts<'a>(
    resource: &'a Resource,
    model: &'static dyn Model,
    expressions: &'a Json,
) -> Vec<Part<'a>> {
    let (before, after) = (&resource.change.before, &resource.change.after);
    let id = values::identify(model, before).map(|(id, _)| id);
    let mut parts = vec![Part { model, id, expressions, before, after, prefix: "" }];
    if resource.type_name != CLUSTER {
        return parts;
    }
    let model = pool_model();
    let pools = expressions["node_pool"].as_array().map_or(&[][..], Vec::as_slice);
    let count = before["node_pool"].as_array().map_or(0, Vec::len);
    // With a `dynamic` block among them, the written ones have other positions.
    if !pools.is_empty() {
        parts.extend((0..count).map(|index| Part {
            model,
            id: values::inline_pool(before, index),
            expressions: if count == pools.len() { &pools[index] } else { &Json::Null },
            before: &before["node_pool"][index],
            after: &after["node_pool"][index],
            prefix: "",
        }));
    }
    if before["node_pool"][0]["name"] == "default-pool" {
        let id = values::inline_pool(before, 0);
        parts.push(Part { model, id, expressions, before, after, prefix: "node_config." });
    }
    parts
}

/// To the provider, an empty text or list is an unset one.
fn can_be_lost(row: &Field) -> bool {
    matches!(row.ty, Type::Bool | Type::Switch | Type::Int | Type::Float)
        && matches!(row.mutability, Mutability::Immutable | Mutability::InPlace(_))
        && !row.exact
}
