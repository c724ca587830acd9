//! Ways to change an input: so that it means something else, or nothing, or just the same.

pub mod edges;
pub mod json;
pub mod spelling;
pub mod text;
pub mod xml;
