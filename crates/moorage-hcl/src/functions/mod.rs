//! The standard functions. Each is one row of a table, in the file for its family.

mod collections;
mod conversions;
mod dates;
mod encodings;
mod filesystem;
mod format;
mod hashes;
mod lists;
mod networks;
mod numbers;
mod patterns;
mod signature;
mod strings;
mod templates;
mod yaml_decode;
mod yaml_encode;

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::LazyLock;

use crate::limits::{self, Budget};
use crate::{Diagnostic, Files};
use signature::{Call, Cost, Outcome, Param, Sees};
pub use signature::{Failure, Function};

static BY_NAME: LazyLock<HashMap<&str, &Function>> = LazyLock::new(|| {
    let families = [
        collections::FUNCTIONS,
        conversions::FUNCTIONS,
        dates::FUNCTIONS,
        encodings::FUNCTIONS,
        filesystem::FUNCTIONS,
        format::FUNCTIONS,
        hashes::FUNCTIONS,
        lists::FUNCTIONS,
        networks::FUNCTIONS,
        numbers::FUNCTIONS,
        patterns::FUNCTIONS,
        strings::FUNCTIONS,
        templates::FUNCTIONS,
    ];
    families.into_iter().flatten().map(|function| (function.name, function)).collect()
});

const UNSUPPORTED: &[&str] = &["bcrypt", "ephemeralasnull", "rsadecrypt"];

pub fn find(name: &str) -> Option<&'static Function> {
    BY_NAME.get(name).copied()
}

/// Every function that an expression may call, in no order.
pub fn function_names() -> impl Iterator<Item = &'static str> {
    BY_NAME.keys().copied().chain(["can", "try"])
}

/// The error for a name that `find` does not know.
pub fn missing(name: &str) -> Diagnostic {
    if UNSUPPORTED.contains(&name) || name.starts_with("provider::") {
        return Diagnostic::error(format!("the function `{name}` is not supported"));
    }
    Diagnostic::error(format!("there is no function `{name}`")).suggesting(name, function_names())
}

/// What functions have compiled, kept from one evaluation to the next.
#[derive(Default)]
pub struct Cache {
    patterns: patterns::Compiled,
    templates: templates::Parsed,
}

/// What functions can reach during one evaluation.
pub struct Runtime<'a> {
    pub budget: Budget,
    files: &'a Files,
    cache: &'a Cache,
    template_depth: Cell<usize>,
}

impl<'a> Runtime<'a> {
    pub fn new(files: &'a Files, cache: &'a Cache) -> Self {
        Runtime { budget: Budget::new(limits::STEPS), files, cache, template_depth: Cell::new(0) }
    }
}
