//! `moorage state`. None of these calls a cloud.

use moorage_core::{Address, Claim, Json, Problem, Record};
use moorage_engine::{Journal, State};
use moorage_store::Store;
use serde_json::json;

use crate::{
    Result,
    arguments::{self, Global},
    deployment::{Deployment, failure},
    input::Subject,
    render::Console,
};

pub async fn run(command: arguments::State, global: &Global, console: &Console) -> Result<()> {
    use arguments::State::{List, Rm, Show, Unlock};
    let (List(folder) | Show { folder, .. } | Rm { folder, .. } | Unlock { folder, .. }) = &command;
    let home = Subject::find(folder, global, console)?.home(global, console)?;
    let Deployment { store, .. } = &Deployment::open(global, home).await?;
    match command {
        List(_) => list(store, console).await,
        Show { address, .. } => show(store, &Address::new(address), console).await,
        Rm { address, .. } => remove(store, &Address::new(address), console).await,
        Unlock { .. } => {
            let holder =
                store.force_unlock().await.map_err(failure)?.map(|holder| holder.to_string());
            console.say(&match &holder {
                Some(holder) => format!("Took the lock from {holder}.\n"),
                None => "The state was not locked.\n".to_owned(),
            });
            console.document(json!({"format_version": 1, "holder": holder}));
            Ok(())
        }
    }
}

async fn list(store: &Store, console: &Console) -> Result<()> {
    let state = State::read(store).await?;
    let records = state.iter().flat_map(|state| &state.ledger.records);
    console.say(&records.clone().map(|(address, _)| format!("{address}\n")).collect::<String>());
    let resources: Vec<_> = records.map(|(address, record)| summary(address, record)).collect();
    let owner = state.as_ref().map(|state| &state.ledger.owner);
    console.document(json!({"format_version": 1, "owner": owner, "resources": resources}));
    Ok(())
}

async fn show(store: &Store, address: &Address, console: &Console) -> Result<()> {
    let state = State::read(store).await?;
    let record = state.as_ref().and_then(|state| state.ledger.records.get(address));
    let record = record.ok_or_else(|| not_recorded(store, address))?;
    let mut text = format!("{address}\n  kind:  {}\n  id:    {}\n", record.kind, record.id);
    text += &match &record.claim {
        Claim::Intent(_) => {
            "  claim: an intent; its create may or may not have happened\n".to_owned()
        }
        Claim::Owned(id) => format!("  claim: owned, by the server's id {id}\n"),
        Claim::Shared => "  claim: shared; it was there first, and stays\n".to_owned(),
    };
    text += "  last applied:\n";
    let mut document = summary(address, record);
    document["format_version"] = 1.into();
    document["sensitive"] = json!(record.sensitive);
    for (path, value) in record.applied.iter() {
        let shown = (!record.sensitive.contains(path)).then_some(value);
        text +=
            &format!("    {path} = {}\n", shown.map_or("(sensitive)".into(), ToString::to_string));
        document["applied"][path] = json!(shown);
    }
    console.say(&text);
    console.document(document);
    Ok(())
}

async fn remove(store: &Store, address: &Address, console: &Console) -> Result<()> {
    let journal = Journal::open(store, None, "state rm").await?;
    let removed = journal.state().ledger.forget(address);
    let committed = journal.commit().await;
    console.warn(journal.close().await.err().as_slice());
    committed?;
    if removed.is_empty() {
        return Err(not_recorded(store, address).into());
    }
    for (address, id) in &removed {
        console.say(&format!(
            "Forgot {address}. {id} stays in the cloud, and now counts as foreign.\n"
        ));
    }
    let removed: Vec<_> =
        removed.iter().map(|(address, id)| json!({"address": address, "id": id})).collect();
    console.document(json!({"format_version": 1, "removed": removed}));
    Ok(())
}

fn summary(address: &Address, record: &Record) -> Json {
    let claim = match record.claim {
        Claim::Intent(_) => "intent",
        Claim::Owned(_) => "owned",
        Claim::Shared => "shared",
    };
    json!({"address": address, "kind": record.kind, "id": record.id, "claim": claim})
}

fn not_recorded(store: &Store, address: &Address) -> Problem {
    Problem::new(format!("the state at {store} has no {address}"))
        .hint("`moorage state list` shows what it has")
}
