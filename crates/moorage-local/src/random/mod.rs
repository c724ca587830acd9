//! The `random_*` kinds. Without a `seed`, each draws from a cryptographic generator.

pub(crate) mod bytes;
pub(crate) mod pet;
pub(crate) mod seeded;
pub(crate) mod text;

use moorage_core::{Field, Type};

use crate::kind::argument;

/// Values of the user's whose change asks for a new result.
fn keepers() -> Field {
    argument("keepers", Type::Map)
}
