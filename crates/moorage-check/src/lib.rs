//! Finds what is wrong in a plan of Terraform's, as `terraform show -json` prints it.
//!
//! [`replacements`] needs the plan alone. [`in_the_cloud`] reads what the plan is about, since
//! Terraform's state shows neither an absent value nor what a cluster has made. Nothing writes.

mod blocked;
mod cloud;
mod configuration;
mod lost_zero;
mod plan;
mod replacement;
mod sarif;
mod values;

use moorage_audit::Finding;
use moorage_core::{Fields, Problem};
use moorage_engine::Connector;
pub use plan::Plan;
pub use replacement::replacements;
pub use sarif::sarif;

/// A finding, and the block of Terraform's that it is about.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fault {
    pub address: String,
    pub finding: Finding,
}

#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Report {
    pub faults: Vec<Fault>,
    pub warnings: Vec<Problem>,
    /// What could not be read, and so was not checked.
    pub errors: Vec<Problem>,
}

/// `settings` are those of the Google provider. With nothing to read, no connection is made.
pub async fn in_the_cloud(plan: &Plan, google: &dyn Connector, settings: &Fields) -> Report {
    let (cloud, mut report) = (cloud::Google::new(google, settings), Report::default());
    lost_zero::check(plan, &cloud, &mut report).await;
    if let Err(error) = blocked::check(plan, &cloud, &mut report).await {
        report.errors.push(error);
    }
    report.errors.dedup();
    report
}
