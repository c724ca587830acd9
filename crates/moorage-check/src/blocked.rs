//! A network or subnetwork that the plan deletes, and that something outside the plan holds.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::try_join_all;
use moorage_audit::{Command, Finding, Remedy, Rule};
use moorage_core::{
    Address, ConnectionName, Estate, Model, Nature, Problem, ResourceId, Sighting, Verdict,
    judge_sighting,
};
use moorage_terraform::google_ids;

use crate::{
    Fault, Plan, Report,
    cloud::Google,
    plan::{Action, Resource},
    values::{self, CLUSTER},
};

pub(crate) const RULE: Rule = Rule {
    name: "blocked-destroy",
    title: "Something outside the plan holds what the plan deletes",
};

pub(crate) async fn check(
    plan: &Plan,
    cloud: &Google<'_>,
    report: &mut Report,
) -> Result<(), Problem> {
    let (mut going, mut scopes) = (BTreeMap::new(), BTreeSet::new());
    for (resource, model) in plan.known().filter(|(resource, _)| resource.does(Action::Delete)) {
        let Some((id, fields)) = values::identify(model, &resource.change.before) else { continue };
        if let Some(scope) = model.holders_scope(&fields) {
            scopes.insert(scope);
            going.insert(id, resource);
        }
    }
    if going.is_empty() {
        return Ok(());
    }
    let clusters =
        plan.known().filter(|(it, _)| it.type_name == CLUSTER && it.does(Action::Delete));
    let estates = try_join_all(clusters.map(|(resource, model)| estate(cloud, resource, model)));
    let mut estates: Vec<_> = estates.await?.into_iter().flatten().collect();
    scopes.extend(estates.iter().flat_map(|estate| estate.traits.scopes.iter().cloned()));
    let sightings = try_join_all(scopes.iter().map(|scope| cloud.list(scope))).await?.concat();
    estates.iter_mut().for_each(|estate| _ = estate.learn_from(&sightings));

    let changed = changed(plan);
    for sighting in sightings.iter().filter(|it| !changed.contains(&it.id)) {
        let held: Vec<_> = sighting.holds.iter().filter_map(|id| going.get_key_value(id)).collect();
        let Some((_, first)) = held.first() else { continue };
        let maker = estates.iter().find_map(|estate| {
            match judge_sighting(estate, sighting, &BTreeSet::new()) {
                verdict @ Verdict::Derived(_) => Some(verdict.because().to_owned()),
                _ => None,
            }
        });
        if maker.is_some()
            && (sighting.nature == Nature::Fixture || has_service_deleted(plan, sighting))
        {
            continue;
        }
        let holds =
            |(_, it): &(_, &&Resource)| format!("it holds {}, which the plan deletes", it.address);
        let mut evidence: Vec<_> = held.iter().map(holds).collect();
        let remedy = match maker {
            Some(because) => {
                evidence.extend([because, "it may outlive that cluster".to_owned()]);
                let sweep = Command::new("moorage sweep --terraform-state terraform.tfstate --yes");
                Remedy::new("Before the destroy, and again if it fails, run", sweep)
            }
            None => {
                evidence.push("the plan does not remove it".to_owned());
                let audit = Command::new("moorage audit").flag("--project", project(&sighting.id));
                Remedy::new("Remove it first. To see whose it is, run", audit)
            }
        };
        let mut finding = Finding::new(RULE, sighting.id.clone(), evidence, remedy);
        finding.blocks = held.iter().map(|(id, _)| (*id).clone()).collect();
        report.faults.push(Fault { address: first.address.clone(), finding });
    }
    Ok(())
}

/// What the cloud alone shows of a cluster. `None` if it is gone.
async fn estate(
    cloud: &Google<'_>,
    resource: &Resource,
    model: &dyn Model,
) -> Result<Option<Estate>, Problem> {
    let Some((id, _)) = values::identify(model, &resource.change.before) else { return Ok(None) };
    let Some(live) = cloud.read(model, &id, resource.is_beta()).await? else { return Ok(None) };
    Ok(model.traits(&live.fields, &live.server_id).map(|traits| Estate {
        address: Address::new(resource.address.as_str()),
        kind: model.kind(),
        id,
        connection: ConnectionName::new("google"),
        traits,
    }))
}

/// What Terraform deletes or updates, of any type. An update may well move it elsewhere.
fn changed(plan: &Plan) -> BTreeSet<ResourceId> {
    let changed = plan.managed().filter(|it| it.does(Action::Delete) || it.does(Action::Update));
    changed.flat_map(|it| google_ids(&it.change.before)).collect()
}

/// Terraform waits for a Service's load balancer to go with it.
fn has_service_deleted(plan: &Plan, sighting: &Sighting) -> bool {
    let is_service =
        |it: &&Resource| ["kubernetes_service", "kubernetes_service_v1"].contains(&&*it.type_name);
    let deleted = plan.managed().filter(is_service).filter(|it| it.does(Action::Delete));
    let mut names = deleted.filter_map(|it| it.change.before["id"].as_str());
    let signature = sighting.signature.as_deref().unwrap_or_default();
    names.any(|name| signature.ends_with(&format!("Service {name}")))
}

fn project(id: &ResourceId) -> &str {
    id.as_str().split('/').nth(1).unwrap_or_default()
}
