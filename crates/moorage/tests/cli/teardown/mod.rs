//! What a cluster made goes with it, and nothing else does. No cluster here has an API that answers.

mod audit;
mod beside_terraform;
mod blockers;
mod endings;
mod kills;
mod kubeconfig;
pub mod lab;
mod listings;
mod neighbours;
mod verdicts;
