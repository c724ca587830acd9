//! The first cases of every target, and the proof that the harness can fail.

use std::{collections::BTreeSet, thread, time::Duration};

use moorage_fuzz::{Case, PATIENCE, Reception, Tally, Target, Verdict, fuzzed_functions, target};

#[track_caller]
fn passes(name: &str, cases: u64) -> Tally {
    let tally = target(name).unwrap().run(0..cases, PATIENCE);
    assert!(tally.failures.is_empty(), "{name} has failed, as printed above");
    tally
}

/// A target whose inputs were all refused, or all harmless, would show nothing.
#[track_caller]
fn passes_both_ways(name: &str, cases: u64) {
    let tally = passes(name, cases);
    assert!(tally.accepted.min(tally.refused) > cases / 20, "{name}: {tally:?}");
}

#[test]
fn every_function_of_the_language_is_fuzzed() {
    assert_eq!(
        BTreeSet::from_iter(fuzzed_functions()),
        BTreeSet::from_iter(moorage_hcl::function_names())
    );
}

#[test]
fn expressions_are_evaluated_or_refused() {
    passes_both_ways("expressions", 600);
}

#[test]
fn terraform_files_are_read_or_refused() {
    passes_both_ways("terraform-files", 100);
}

#[test]
fn manifests_are_read_or_refused() {
    passes_both_ways("manifests", 80);
    passes_both_ways("addons", 100);
}

#[test]
fn a_damaged_state_is_read_or_refused() {
    passes_both_ways("state", 30);
}

#[test]
fn terraforms_own_documents_are_read_or_refused() {
    passes_both_ways("terraform-state", 300);
    passes_both_ways("terraform-plan", 200);
}

#[test]
fn a_spoiled_reply_is_never_taken_for_nothing() {
    passes_both_ways("google-replies", 80);
    passes_both_ways("aws-replies", 80);
}

#[test]
fn a_listing_that_never_ends_is_given_up() {
    assert!(passes("endless-pages", 2).refused > 0);
}

#[test]
fn a_run_with_spoiled_replies_ends() {
    passes("runs", 1);
}

fn run(case: fn(&mut Case) -> Verdict, seeds: std::ops::Range<u64>, patience: Duration) -> Tally {
    Target { name: "planted", cases: 0, case }.run(seeds, patience)
}

#[test]
fn a_panic_is_reported_with_a_seed_and_an_input_that_replay_it() {
    let cut = |case: &mut Case| {
        let name = "a".repeat(case.below(6)) + "éé";
        case.show("name", &name);
        Ok(if name[..3].is_ascii() { Reception::Accepted } else { Reception::Refused })
    };
    let tally = run(cut, 0..30, PATIENCE);
    assert!(tally.accepted > 0 && tally.refused > 0, "{tally:?}");
    let (seed, report) = (tally.failures[0].seed, tally.failures[0].to_string());
    assert!(
        report.starts_with(&format!("planted fails at seed {seed}: it panicked: ")),
        "{report}"
    );
    assert!(report.contains("char boundary") && report.contains("éé\n--- to replay"), "{report}");
    assert_eq!(run(cut, seed..seed + 1, PATIENCE).failures[0].to_string(), report);
}

#[test]
fn a_hang_and_a_misread_are_failures_too() {
    let hang = |_: &mut Case| loop {
        thread::park();
    };
    assert!(run(hang, 0..1, Duration::from_millis(1)).failures[0].cause.contains("has not ended"));
    let misread = |_: &mut Case| Err("it reads otherwise".to_owned());
    assert_eq!(run(misread, 0..1, PATIENCE).failures[0].cause, "it reads otherwise");
}
