//! Compares the evaluator with `tofu console` and `tofu plan`, and loads the shared cases.

mod cases;
mod console;
mod plans;
