//! Compares the evaluator with `tofu console`, and loads the shared cases.

mod cases;
mod console;
