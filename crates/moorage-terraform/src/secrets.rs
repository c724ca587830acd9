//! The text of every secret that evaluation has met. A mark can be lost, to `nonsensitive` or to a
//! program, so what programs print is checked against the texts themselves.

use std::{
    cmp::Reverse,
    collections::BTreeSet,
    sync::{Mutex, PoisonError},
};

use moorage_core::{Declared, Fields, Schema};

/// Masking a shorter text would hide ordinary words and numbers.
const SHORTEST: usize = 6;

/// Longest first, or a secret that contains another would be left half shown.
#[derive(Default)]
pub(crate) struct Secrets(Mutex<BTreeSet<(Reverse<usize>, String)>>);

impl Secrets {
    pub fn remember(&self, schema: &Schema, declared: &Declared, live: &Fields) {
        let written = declared.sensitive.iter().filter_map(|path| declared.fields.get(path));
        let read =
            schema.rows().iter().filter(|row| row.secret).filter_map(|row| live.get(&row.path));
        let lines = written.chain(read).flat_map(|value| value.texts()).flat_map(str::lines);
        let lines = lines.filter(|line| line.len() >= SHORTEST);
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.extend(lines.map(|line| (Reverse(line.len()), line.to_owned())));
    }

    pub fn mask(&self, text: &str) -> String {
        let known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.iter().fold(text.to_owned(), |text, (_, secret)| text.replace(secret, "(sensitive)"))
    }
}
