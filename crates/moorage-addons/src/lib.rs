//! Addons: which a cluster wants, and the objects that each is made of.
//!
//! [`wanted`] and [`dependents`] are pure. [`Renderer`] does the I/O, as a connector that answers
//! the look-up `addon.rendering`.

mod addon;
mod catalogue;
mod connector;
mod render;

pub use addon::{Addon, Origin, Pinned, Recipe};
pub use catalogue::{Context, Probe, ScalingGroup, Wanted, dependents, is_pod_network, wanted};
pub use connector::{look_up, record};
pub use render::{Options, Renderer, runs_afterwards};
