//! Objects of any kind, as a chart renders them, put in by server-side apply.

mod census;
mod contents;
mod folding;
mod id;
mod listing;
mod managers;
mod object;
mod readiness;

pub(crate) use census::{Census, Currency};
pub use folding::fold;
pub use id::ObjectId;
pub(crate) use listing::list;
pub use listing::listing;
use moorage_core::Model;
pub use object::object_fields;
pub use readiness::hindrance;

use super::Kind;

pub(super) fn kinds() -> [&'static dyn Kind; 2] {
    [&*object::OBJECT, &*readiness::READINESS]
}

/// `kube.object` and `kube.readiness`, which have no Terraform type.
pub fn applied_kinds() -> [&'static dyn Model; 2] {
    kinds().map(|kind| kind as &dyn Model)
}
