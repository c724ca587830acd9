//! `moorage sweep`. With no state to go by, `--include` removes findings of an audit.

use std::{collections::BTreeSet, time::Duration};

use futures::future::join_all;
use moorage_audit::{Removal, printable};
use moorage_core::{Address, Change, Problem, ResourceId, Sighting, Verdict, take_next_wave};
use moorage_engine::{Activity, Cloud, Event, Fate};

use super::site::{Ground, Site, cloud_problem};
use crate::{
    Result,
    arguments::{Apply, Destroy, Global, Intent, Planning, audit::Sweep},
    commands::apply,
    deployment::Deployment,
    input::Subject,
    interrupt,
    render::{self, Console, Progress},
    terraform_state,
};

/// For a listing to catch up with a deletion, or a holder to let go: in all, half a minute.
const PAUSES_IN_MS: [u64; 6] = [0, 200, 1000, 4000, 10_000, 15_000];

type Doomed = (Sighting, Verdict);

pub async fn run(
    Sweep { destroy, place }: Sweep,
    global: &Global,
    console: &Console,
) -> Result<()> {
    console.document(render::json::no_plan());
    let given = Ground::given(place);
    if given.is_none() && goes_by_ledger(&destroy, global, console).await? {
        let Destroy { folder, yes, planning } = destroy;
        let intent = Intent { sweep: true, ..Intent::default() };
        return apply::run(Apply { path: folder.path, yes, planning, intent }, global, console)
            .await;
    }
    let Destroy { folder, yes, planning: Planning { variables, target, reach } } = destroy;
    let is_for_files = folder.path.is_some() || !variables.0.is_empty() || !target.is_empty();
    if is_for_files || global.cluster_name.is_some() || reach.skip_blocked {
        let problem = Problem::new("a sweep of an audit's findings goes by --include alone");
        return Err(problem
            .hint("leave out PATH, --name, -var, -target and --skip-blocked")
            .into());
    }
    terraform_state::refuse_flags(global)?;
    let site = Site::open(ground(given, &reach.include)?, global).await?;
    let include = reach.include.iter().map(|id| ResourceId::new(id.as_str())).collect();
    let plan = async || Removal::plan(&site.inventory().await?, &include, reach.delete_data);

    let (stop, mut done) = (interrupt::watch()?, Vec::new());
    let approval = async {
        let approved = plan().await?;
        console.warn(&approved.warnings);
        let shown =
            render::plan::sweeping(&approved.doomed.iter().map(printed).collect::<Vec<_>>());
        console.say(&shown);
        if !yes {
            console.confirm(&shown).await?;
        }
        // The user may have taken hours, and a cluster may have come up or taken something over.
        check_unchanged(&approved.doomed, plan().await?.doomed)
    };
    let doomed = stop.run_until_cancelled(approval).await.ok_or_else(interrupt::problem)??;

    let progress = Progress::start();
    let result = stop.run_until_cancelled(remove(&site, &doomed, &progress, &mut done)).await;
    progress.finish();
    console.document(render::json::sweeping(&done, &console.warnings()));
    console.say(&format!("{} deleted.\n", done.len()));
    result.ok_or_else(|| Problem::new("interrupted").hint("run the same command to finish"))?
}

/// As ever, unless `--include` is all that there is to go by.
async fn goes_by_ledger(destroy: &Destroy, global: &Global, console: &Console) -> Result<bool> {
    let is_pointed = destroy.folder.path.is_some() || global.cluster_name.is_some();
    if is_pointed || destroy.planning.reach.include.is_empty() {
        return Ok(true);
    }
    // Files whose state cannot be found are no reason to refuse what needs no files.
    let subject = Subject::find(&destroy.folder, global, console);
    let Ok(home) = subject.and_then(|subject| subject.home(global, console)) else {
        return Ok(false);
    };
    Ok(!Deployment::open(global, home).await?.read_state().await?.ledger.is_empty())
}

fn ground(given: Option<Ground>, ids: &[String]) -> std::result::Result<Ground, Problem> {
    if ids.is_empty() {
        let problem = Problem::new("nothing says what to remove");
        return Err(
            problem.hint("give --include with the id of a leftover that `moorage audit` found")
        );
    }
    let mut ground = given;
    for id in ids {
        let refusal = |why| Problem::new(format!("--include {} {why}", printable(id)));
        match (Ground::of_id(id), &ground) {
            (None, _) => {
                let hint = "a sweep removes leftovers; every other finding has its own command";
                return Err(refusal("names no leftover of a project or a region").hint(hint));
            }
            (Some(its), Some(ours)) if its != *ours => {
                return Err(refusal("is in another project or region").hint("sweep one at a time"));
            }
            (its, _) => ground = its,
        }
    }
    ground.ok_or_else(|| Problem::new("give --project or --region"))
}

fn printed((sighting, verdict): &Doomed) -> Change {
    let change = Change::sweeping(sighting, verdict);
    let (address, because) = (label(sighting), printable(&change.because).into_owned());
    Change { address, because, id: None, ..change }
}

fn label(sighting: &Sighting) -> Address {
    Address::new(printable(sighting.id.as_str()))
}

fn check_unchanged(approved: &[Doomed], now: Vec<Doomed>) -> Result<Vec<Doomed>> {
    let approved: BTreeSet<_> = approved.iter().map(|(it, _)| (&it.id, &it.server_id)).collect();
    match now.iter().find(|(it, _)| !approved.contains(&(&it.id, &it.server_id))) {
        Some((new, _)) => {
            let message = format!("{} was not in the plan; nothing was changed", label(new));
            Err(Problem::new(message).hint("run again, for a plan of what is there now").into())
        }
        None => Ok(now),
    }
}

/// Only a listing that no longer shows it makes something `done`.
async fn remove(
    site: &Site,
    doomed: &[Doomed],
    progress: &Progress,
    done: &mut Vec<Change>,
) -> Result<()> {
    let cloud = site.connect().await?;
    let (mut left, mut failures) = (Vec::from_iter(doomed), Vec::new());
    for pause in PAUSES_IN_MS {
        tokio::time::sleep(Duration::from_millis(pause)).await;
        failures = delete_in_order(&*cloud, left.clone(), progress).await;
        let inventory = site.inventory().await?;
        if let Some(gap) = inventory.gaps.iter().find(|gap| gap.hides_holders) {
            let message = format!("cannot tell what is left of {}: {}", gap.id, gap.because);
            return Err(Problem::new(printable(&message)).into());
        }
        let sightings = inventory.entries.iter().map(|entry| &entry.sighting);
        let there: BTreeSet<_> = sightings.map(|it| (&it.id, &it.server_id)).collect();
        let gone = left.extract_if(.., |(it, _)| !there.contains(&(&it.id, &it.server_id)));
        done.extend(gone.map(|(sighting, verdict)| Change::sweeping(sighting, verdict)));
        if left.is_empty() {
            return Ok(());
        }
        if failures.iter().any(|(fate, _)| matches!(fate, Fate::Refused | Fate::Failed)) {
            break;
        }
    }
    let stubborn =
        |(it, _): &Doomed| Problem::new(format!("{} is still there after its deletion", label(it)));
    Err(match failures.is_empty() {
        true => left.into_iter().map(stubborn).collect(),
        false => failures.into_iter().map(|(_, problem)| problem).collect(),
    })
}

/// Stops at the first wave in which anything fails.
async fn delete_in_order(
    cloud: &dyn Cloud,
    mut left: Vec<&Doomed>,
    progress: &Progress,
) -> Vec<(Fate, Problem)> {
    let delete = async |(sighting, verdict): &Doomed| {
        let address = label(sighting);
        progress.show(Event::Started(address.clone(), Activity::Deleting));
        let failure = cloud.delete_sighted(&sighting.kind, verdict.proof()?).await.err();
        let event = if failure.is_none() { Event::Succeeded } else { Event::Ended };
        progress.show(event(address.clone(), Activity::Deleting));
        failure.map(|error| (error.fate, cloud_problem(error, &format!("cannot delete {address}"))))
    };
    while !left.is_empty() {
        let wave = take_next_wave(&mut left, |&(sighting, _)| sighting);
        let failures: Vec<_> =
            join_all(wave.into_iter().map(delete)).await.into_iter().flatten().collect();
        if !failures.is_empty() {
            return failures;
        }
    }
    Vec::new()
}
