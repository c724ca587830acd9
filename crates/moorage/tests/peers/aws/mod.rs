//! kOps's own manifests for AWS, applied and destroyed by the real binary.

mod corpus;
mod counts;
mod differences;
mod manifest;
mod moto;
mod refusals;
mod surroundings;

pub use corpus::plant_surroundings;
pub use manifest::Manifest;
