//! kOps clusters on AWS.

mod audit;
mod groups;
mod kills;
pub mod lab;
mod leftovers;
mod limits;
mod neighbours;
pub mod others;
mod subnets;
