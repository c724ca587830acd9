//! Takes up what Terraform or kOps made, or what a lost state recorded, and lets go of it again.
//!
//! An adoption has three steps, and only the last one writes:
//!
//! 1. [`Inquiry::run`] looks in the cloud for each resource that the files declare.
//! 2. [`Inquiry::weigh`] takes the [`Evidence`] for each that was found, and makes a plan.
//! 3. [`Adoption::carry_out`] records what is adopted, and then stamps it.
//!
//! The last applied values are always the files' own, so no later plan finds in them an edit to
//! replace something for.

mod adoption;
mod evidence;
mod inquiry;
pub mod kops;
mod recovery;
mod release;
pub mod terraform;

pub use adoption::{Adopted, Adoption, Entry, Standing};
pub use evidence::{Evidence, Found, Lead};
pub use inquiry::Inquiry;
pub use recovery::Stamps;
pub use release::{Holding, Mark, Release};
