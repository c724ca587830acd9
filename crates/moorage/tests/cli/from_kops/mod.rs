//! Clusters that kOps made. Each is planted through the clouds' own APIs, as kOps names and tags it.

mod aws;
mod aws_layout;
mod gce;
mod gce_layout;
mod kills;
mod store;

use crate::aws::others;
