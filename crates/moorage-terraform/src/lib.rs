//! Turns Terraform files into desired resources.
//!
//! `moorage-hcl` evaluates the language and the kinds say what their fields are. This crate joins
//! the two: it binds each block to its kind's table, and answers references from what is live.

mod attributes;
mod backend;
mod binding;
mod cluster;
mod convert;
mod dependants;
mod host;
mod json;
mod lifecycle;
mod mixed;
mod names;
mod packages;
mod printed;
mod providers;
mod provisioners;
mod secrets;
mod shape;
mod source;
mod ties;
mod types;

pub use backend::{Backend, TerraformState};
pub use dependants::Losses;
pub use mixed::LeftValues;
pub use packages::ModuleSources;
pub use printed::{attribute_at, decode_text, google_ids};
pub use source::{
    Environment, Terraform, catalogue, model_of, unsupported_fields, unsupported_names,
};

use moorage_core::{Place, Problem};
use moorage_hcl::{Diagnostic, Span};

/// A diagnostic of the language, as the rest of moorage reports it.
pub fn problem(diagnostic: Diagnostic) -> Problem {
    let Diagnostic { message, hint, span, .. } = diagnostic;
    Problem { message, hint, place: span.as_ref().map(place) }
}

fn place(span: &Span) -> Place {
    Place { file: span.file.clone(), line: span.line as usize, bytes: span.range.clone() }
}

/// What was found wrong so far. Binding goes on after an error, so that all are told at once.
#[derive(Debug, Default, Clone)]
struct Findings {
    errors: Vec<Problem>,
    warnings: Vec<Problem>,
}

impl Findings {
    fn error(&mut self, problem: Problem) {
        // The instances of one block would each repeat it.
        if !self.errors.contains(&problem) {
            self.errors.push(problem);
        }
    }

    fn warn(&mut self, problem: Problem) {
        if !self.warnings.contains(&problem) {
            self.warnings.push(problem);
        }
    }
}
