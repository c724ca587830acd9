//! Spoiled replies of both clouds, as the real clients read them.
//!
//! A reply that cannot be read is an error, and never "it is not there" or a shorter listing.

use moorage_core::Mode;
use moorage_store::Store;

use crate::{
    Case, Reception, Verdict,
    case::alike,
    cloud::{
        Call, Deployment, Harm, Relay, Site, block_on, empty_sandbox, endless_page, resource_ids,
    },
};

pub fn of_google(case: &mut Case) -> Verdict {
    let site = case.pick(&[Deployment::Gke, Deployment::Gce]).site();
    block_on(in_a_call(case, site))
}

pub fn of_aws(case: &mut Case) -> Verdict {
    block_on(in_a_call(case, Deployment::Aws.site()))
}

/// Asks once for the truth, and again with every reply to one of the requests spoiled.
async fn in_a_call(case: &mut Case, site: &Site) -> Verdict {
    let call = if case.one_in(5) { listing(site) } else { case.pick(&site.calls) };
    let relay = Relay::to(&site.sandbox).await;
    let cloud = call.connect(&relay).await;
    relay.take_requests();
    let truth = call.ask(&*cloud).await.map_err(|error| format!("{call} fails: {error}"))?;
    let requests = relay.take_requests();
    if requests.is_empty() {
        return Ok(Reception::Accepted);
    }

    let (victim, harm) = (case.pick(&requests).clone(), Harm::any(case));
    case.show(&format!("{call}, which asks"), &victim);
    let (mut case, mut spoiled) = (case.clone(), None);
    relay.tamper(move |request, reply| {
        if request == victim {
            let spoiled = spoiled.get_or_insert_with(|| {
                harm.inflict(&mut case, reply);
                case.show(&format!("{harm:?}: {}", reply.status()), reply.body());
                reply.clone()
            });
            reply.clone_from(spoiled);
        }
    });
    if harm != Harm::Respelt {
        relay.hasten();
    }
    let answer = call.ask(&*cloud).await;
    relay.check_requests()?;
    match (harm, &answer) {
        (Harm::Respelt, Err(error)) => return Err(format!("a sound reply is refused: {error}")),
        (Harm::Respelt | Harm::Unreadable, Ok(lines)) => {
            alike("the cloud", &truth.join("\n"), &lines.join("\n"))?;
        }
        (Harm::Misshapen, Ok(lines)) if lines.len() < truth.len() => {
            return Err(format!("it finds {} of {} things", lines.len(), truth.len()));
        }
        _ => {}
    }
    Ok(Reception::of(&answer))
}

fn listing(site: &Site) -> &Call {
    site.calls.iter().find(|call| call.is_listing()).expect("every sample has a cluster")
}

/// One request of a listing has always another page: the same again, or a new one.
pub fn endless(case: &mut Case) -> Verdict {
    const TOKEN: &str = "endless-";
    let site = case.pick(&[Deployment::Gce, Deployment::Aws]).site();
    block_on(async {
        let (call, relay) = (listing(site), Relay::to(&site.sandbox).await);
        let cloud = call.connect(&relay).await;
        relay.take_requests();
        call.ask(&*cloud).await.map_err(|error| format!("{call} fails: {error}"))?;
        let victim = case.pick(&relay.take_requests()).clone();
        case.show(&format!("{call}, which asks"), &victim);

        let (mut first, mut page, step) = (None, 0, usize::from(!case.one_in(4)));
        relay.tamper(move |request, reply| {
            if request == victim || request.contains(TOKEN) {
                let first = first.get_or_insert_with(|| reply.clone());
                page += step;
                *reply = first.clone().map(|body| endless_page(&body, &format!("{TOKEN}{page}")));
            }
        });
        relay.hasten();
        let answer = call.ask(&*cloud).await;
        relay.check_requests().map(|()| Reception::of(&answer))
    })
}

/// An apply and a destroy in which any reply may be spoiled, those to writes among them. Unless a
/// reply has lied, a last destroy must succeed, and leave no more than if none had been.
pub fn in_a_run(case: &mut Case) -> Verdict {
    let deployment = *case.pick(&[Deployment::Gke, Deployment::Gce, Deployment::Aws]);
    let (may_lie, undeletable) = (case.one_in(2), deployment.undeletable());
    let mut case = case.clone();
    block_on(async {
        let (sandbox, store) = (empty_sandbox(), Store::in_memory());
        let relay = Relay::to(&sandbox).await;
        relay.tamper(move |request, reply| {
            if case.one_in(if request.starts_with("GET") { 60 } else { 25 }) {
                let harm = if may_lie { Harm::any(&mut case) } else { Harm::Unreadable };
                harm.inflict(&mut case, reply);
                case.show(&format!("{request}: {}", reply.status()), reply.body());
            }
        });
        relay.hasten();
        let applied = match deployment.run(&relay, &store, Mode::Apply).await {
            Err(_) => deployment.run(&relay, &store, Mode::Apply).await,
            done => done,
        };
        let destroyed = deployment.run(&relay, &store, Mode::Destroy).await;
        relay.tamper(|_, _| {});
        if !may_lie {
            let destroy = async || deployment.run(&relay, &store, Mode::Destroy).await;
            // In hastened time, a request may time out.
            if destroy().await.is_err() {
                destroy()
                    .await
                    .map_err(|errors| format!("an undisturbed destroy fails: {errors:?}"))?;
            }
            let left = resource_ids(&sandbox);
            if let Some(id) = left.iter().find(|id| !undeletable.contains(id)) {
                return Err(format!("a destroy has succeeded, and left {id}"));
            }
        }
        relay.check_requests().map(|()| Reception::of(&applied.and(destroyed)))
    })
}
