//! The provider's `deletion_policy`, which most of its resources take.

use moorage_core::{Disposal, Field, Fields};

use crate::rows::one_of;

pub(crate) fn row() -> Field {
    one_of("deletion_policy", &["DELETE", "PREVENT", "ABANDON"]).local()
}

pub(crate) fn disposal(fields: &Fields) -> Disposal {
    match fields.text("deletion_policy") {
        Some("ABANDON") => Disposal::Abandon("its deletion_policy is ABANDON"),
        Some("PREVENT") => Disposal::Protected { path: "deletion_policy", off: "\"DELETE\"" },
        _ => Disposal::Delete,
    }
}
