//! The table of a kind's fields. One table drives validation, requests and differences.

mod field;
mod matching;
mod wire;

use std::collections::HashMap;

pub use field::{Call, Field, Mutability, Order, Removal, Type, Wire};
pub use wire::{json_at, set_json};

pub type Json = serde_json::Value;

#[derive(Clone, Debug)]
pub struct Schema {
    rows: Vec<Field>,
    by_path: HashMap<String, usize>,
}

impl Schema {
    /// # Panics
    /// If two rows have one path, which is a fault in the table and not in any input.
    pub fn new(rows: Vec<Field>) -> Self {
        let mut by_path = HashMap::with_capacity(rows.len());
        for (index, row) in rows.iter().enumerate() {
            let earlier = by_path.insert(row.path.clone(), index);
            assert!(earlier.is_none(), "two rows for {}", row.path);
        }
        Self { rows, by_path }
    }

    pub fn rows(&self) -> &[Field] {
        &self.rows
    }

    pub fn row(&self, path: &str) -> Option<&Field> {
        self.by_path.get(path).map(|&index| &self.rows[index])
    }

    /// Whether the ledger keeps the value at `path`.
    pub fn records(&self, path: &str) -> bool {
        self.row(path).is_none_or(|row| !row.transient)
    }

    /// The rows inside the single block at `path`, at any depth, each with the rest of its path.
    /// The empty path is the resource itself.
    pub fn rows_in<'a>(&'a self, path: &'a str) -> impl Iterator<Item = (&'a str, &'a Field)> {
        self.rows.iter().filter_map(move |row| match path {
            "" => Some((row.path.as_str(), row)),
            _ => Some((row.path.strip_prefix(path)?.strip_prefix('.')?, row)),
        })
    }
}
