//! Addons against a real API server, rendered by real Helm from charts of our own.

mod case;
mod charts;
mod lab;
mod own;
mod toggles;
