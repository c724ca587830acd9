//! kOps clusters on AWS.

mod groups;
mod kills;
mod lab;
mod leftovers;
mod neighbours;
mod others;
mod subnets;
