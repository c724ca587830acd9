//! Clusters that kOps made. Each is planted through the clouds' own APIs, as kOps names and tags it.

mod aws;
pub mod aws_layout;
mod gce;
pub mod gce_layout;
mod kills;
pub mod store;

use crate::aws::others;
