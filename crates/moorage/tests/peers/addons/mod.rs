//! Addons against a real API server, rendered by real Helm from charts of our own.

mod audit;
mod case;
mod charts;
pub mod lab;
mod machines;
mod order;
mod own;
mod toggles;
