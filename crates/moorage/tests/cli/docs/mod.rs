//! The README and `docs/` are true. "The docs" in docs/testing.md gives the marks that a page may use.

mod crates;
mod links;
mod page;
mod parser;
mod scenes;
mod transcript;
mod walk;
