//! `random_pet`: a name that people can say, such as `briskly-calm-heron`.

use moorage_core::{Fields, Type};
use petname::Petnames;
use rand::seq::IndexedRandom;

use super::keepers;
use crate::kind::{Kind, argument, size, size_at};

const WORDS: u8 = 2;
const SEPARATOR: &str = "-";

pub(crate) fn pet() -> Kind {
    let rows = vec![
        keepers(),
        size::<1>("length").default(i64::from(WORDS)),
        argument("prefix", Type::Text),
        argument("separator", Type::Text).default(SEPARATOR),
    ];
    Kind::new("local.random.pet", rows, |fields| Ok(Fields::new().with("id", name(fields))))
}

fn name(fields: &Fields) -> String {
    let lists = Petnames::small();
    let words =
        (0..size_at(fields, "length").unwrap_or(WORDS.into())).rev().filter_map(|to_come| {
            let list = match to_come {
                0 => &lists.nouns,
                1 => &lists.adjectives,
                _ => &lists.adverbs,
            };
            list.choose(&mut rand::rng()).copied()
        });
    let prefix = fields.text("prefix").filter(|prefix| !prefix.is_empty());
    let parts: Vec<_> = prefix.into_iter().chain(words).collect();
    parts.join(fields.text("separator").unwrap_or(SEPARATOR))
}
