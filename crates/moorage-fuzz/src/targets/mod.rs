//! What is fuzzed.

mod addons;
mod expressions;
mod manifests;
mod replies;
mod state;
mod terraform_documents;
mod terraform_files;

pub use expressions::fuzzed_functions;
use moorage_engine::Evaluation;

use crate::Target;

/// Stands for a reading where there is none.
const REFUSED: &str = "(refused)";

pub const TARGETS: [Target; 11] = [
    Target { name: "expressions", cases: 50_000, case: expressions::case },
    Target { name: "terraform-files", cases: 5_000, case: terraform_files::case },
    Target { name: "manifests", cases: 5_000, case: manifests::case },
    Target { name: "addons", cases: 5_000, case: addons::case },
    Target { name: "state", cases: 1_000, case: state::case },
    Target { name: "terraform-state", cases: 10_000, case: terraform_documents::state },
    Target { name: "terraform-plan", cases: 5_000, case: terraform_documents::plan },
    Target { name: "google-replies", cases: 2_000, case: replies::of_google },
    Target { name: "aws-replies", cases: 2_000, case: replies::of_aws },
    Target { name: "endless-pages", cases: 4, case: replies::endless },
    Target { name: "runs", cases: 100, case: replies::in_a_run },
];

pub fn target(name: &str) -> Option<Target> {
    TARGETS.into_iter().find(|target| target.name == name)
}

/// What the files come to, without where they say it. `None` if they are refused.
fn meaning(evaluation: &Evaluation) -> Option<String> {
    let Evaluation { desired, outputs, questions, errors, .. } = evaluation;
    let resources = desired.iter().map(|it| format!("{} {:?}\n", it.address, it.declared.fields));
    errors.is_empty().then(|| format!("{}{outputs:?}\n{questions:?}", String::from_iter(resources)))
}
