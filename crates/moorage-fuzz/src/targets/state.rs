//! A damaged state of moorage's own, from its bytes to a plan.
//!
//! One that is cut short is refused. One that is accepted reads the same when it is spelt another
//! way and when it has been written back.

use moorage_core::{Mode, Problem};
use moorage_engine::{Journal, Output, State};
use moorage_store::Store;

use super::REFUSED;
use crate::{
    Case, Reception, Verdict,
    case::alike,
    cloud::{Deployment, Relay, Site, block_on},
    mutate::{json, spelling, text},
};

pub fn case(case: &mut Case) -> Verdict {
    let site = case.pick(&[Deployment::Gke, Deployment::Gce, Deployment::Aws]).site();
    block_on(async {
        if case.one_in(10) {
            let start = text::cut_short(case, &site.state);
            return match read(&stored(case, site, start).await).await {
                Ok(_) => Err("a state that is cut short is accepted".into()),
                Err(_) => Ok(Reception::Refused),
            };
        }
        let written = json::mutated(case, &site.state);
        let store = stored(case, site, &written).await;
        let Ok(state) = read(&store).await else { return Ok(Reception::Refused) };
        let shown = |state: Result<State, _>| state.map_or(REFUSED.into(), |it| format!("{it:#?}"));
        match case.below(5) {
            0 => {
                let relay = Relay::to(&site.sandbox).await;
                relay.hasten();
                let mode = *case.pick(&[Mode::Apply, Mode::Destroy]);
                _ = site.deployment.plan(&relay, &state.ledger, mode).await;
                relay.check_requests()?;
            }
            1 | 2 => {
                if let Some(respelt) = spelling::of_json_text(case, &written) {
                    let again = read(&stored(case, site, respelt.as_bytes()).await).await;
                    alike("spelt another way, it", &shown(Ok(state)), &shown(again))?;
                }
            }
            _ => {
                let edited = write_back(&store).await;
                alike("written back, it", &shown(edited), &shown(read(&store).await))?;
            }
        }
        Ok(Reception::Accepted)
    })
}

async fn stored(case: &Case, site: &Site, document: &[u8]) -> Store {
    case.show("state.json", document);
    let store = Store::in_memory();
    if let Some((name, secrets)) = &site.secrets {
        store.put_secret(name, secrets.clone()).await.expect("memory takes a write");
    }
    let lease = store.lock("fuzz").await.expect("nobody else has the store");
    lease.write(document).await.expect("memory takes a write");
    lease.release().await.expect("memory takes a write");
    store
}

async fn read(store: &Store) -> Result<State, Problem> {
    Ok(State::read(store).await?.expect("a state that was written is never taken for none"))
}

/// A journal writes only what has changed, so this adds an output.
async fn write_back(store: &Store) -> Result<State, Problem> {
    let journal = Journal::open(store, None, "fuzz").await?;
    journal.state().outputs.insert("added".into(), Output { value: 1.into(), sensitive: false });
    journal.commit().await?;
    let state = journal.state().clone();
    journal.close().await?;
    Ok(state)
}
