//! The first seeds, and the proof that the invariants can fail.

use moorage_simulation::{Happening, Plant, Tally, Trial, campaign, catch};

const SEEDS: u64 = 6;

#[test]
fn the_first_seeds_keep_every_promise_through_every_kind_of_fault() {
    let mut tally = Tally::default();
    campaign(0..SEEDS, None, false, |report| {
        assert!(report.violation.is_none(), "{report}");
        tally.absorb(&report.tally);
    });
    let faults = [
        Happening::Edit,
        Happening::Meddling,
        Happening::Kill,
        Happening::Rival,
        Happening::Throttling,
        Happening::ServerError,
        Happening::LostReply,
        Happening::LaggingRead,
        Happening::FailedStateWrite,
    ];
    assert!(faults.iter().all(|fault| tally.of(*fault) > 0), "{tally}");
}

#[track_caller]
fn caught(plant: Plant) -> Trial {
    catch(plant, 0..30).unwrap_or_else(|| panic!("{plant} was not caught")).trial
}

#[test]
fn claiming_a_neighbours_backend_service_is_caught() {
    caught(Plant::Neighbours);
}

#[test]
fn forgetting_an_addons_role_is_caught() {
    caught(Plant::AddonOff);
}

#[test]
fn ignoring_what_controllers_made_is_caught() {
    caught(Plant::Leftovers);
}

#[test]
fn replacing_a_pool_for_metadata_that_gke_added_is_caught() {
    caught(Plant::NoRebuild);
}

#[test]
fn dropping_a_false_is_caught_and_its_seed_replays() {
    let trial = caught(Plant::FalseIsAValue);
    let report = trial.run();
    let replay = format!("simulate --seed {} --plant false-is-a-value", trial.seed);
    assert!(report.to_string().contains(&replay), "{report}");
    assert_eq!(report.violation.unwrap().invariant, Plant::FalseIsAValue.symptom());
}
