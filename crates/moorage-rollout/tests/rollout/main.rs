//! The real driver, against a simulated cluster on virtual time.

mod cases;
mod rules;
mod scenario;
mod simulation;
mod site;
mod world;
