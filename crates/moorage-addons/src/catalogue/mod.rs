use moorage_core::{Json, Problem};
use moorage_manifest::Manifests;

use crate::Addon;

/// What only the cloud's model knows.
#[derive(Clone, Debug, Default)]
pub struct Context {
    pub cluster_uid: String,
}

#[derive(Default)]
pub struct Wanted {
    /// Each after those that it needs.
    pub addons: Vec<Addon>,
    pub warnings: Vec<Problem>,
    pub errors: Vec<Problem>,
}

/// Objects of one kind that cannot do without an addon.
pub struct Probe {
    /// Empty for the core group.
    pub group: &'static str,
    pub kind: &'static str,
    pub depends: fn(&Json) -> bool,
}

pub fn wanted(_: &Manifests, _: &Context) -> Wanted {
    Wanted::default()
}

pub fn dependents(_addon: &str) -> &'static [Probe] {
    &[]
}
