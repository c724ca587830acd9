//! `random_integer` and `random_shuffle`, whose results a `seed` makes repeatable.

use moorage_core::{Fields, Invalid, Type};
use rand::{Rng, RngExt, SeedableRng, rngs::Xoshiro256PlusPlus, seq::SliceRandom};
use sha2::{Digest, Sha256};

use super::keepers;
use crate::kind::{Kind, argument, result, size, size_at};

pub(crate) fn integer() -> Kind {
    let rows = vec![
        keepers(),
        argument("min", Type::Int).required(),
        argument("max", Type::Int).required(),
        argument("seed", Type::Text),
        result("result", Type::Int),
    ];
    let choose = |fields: &Fields| {
        let [min, max] = ["min", "max"].map(|path| fields.int(path).unwrap_or_default());
        let number = generator(fields).random_range(min..=max);
        Ok(Fields::new().with("result", number).with("id", number.to_string()))
    };
    Kind { rules: bounds_are_in_order, ..Kind::new("local.random.integer", rows, choose) }
}

fn bounds_are_in_order(fields: &mut Fields) -> Vec<Invalid> {
    match (fields.int("min"), fields.int("max")) {
        (Some(min), Some(max)) if max < min => vec![Invalid::new("max", "must be at least min")],
        _ => Vec::new(),
    }
}

pub(crate) fn shuffle() -> Kind {
    let rows = vec![
        keepers(),
        argument("input", Type::texts()).required(),
        size::<0>("result_count"),
        argument("seed", Type::Text),
        result("result", Type::texts()),
    ];
    Kind::new("local.random.shuffle", rows, |fields| {
        let mut deck = fields.list("input").to_vec();
        let count = size_at(fields, "result_count").unwrap_or(deck.len());
        let mut generator = generator(fields);
        let mut dealt = Vec::new();
        // No item comes up again until every item has.
        while dealt.len() < count && !deck.is_empty() {
            deck.shuffle(&mut generator);
            dealt.extend(deck.iter().take(count - dealt.len()).cloned());
        }
        Ok(Fields::new().with("result", dealt).with("id", "-"))
    })
}

/// The seeded generator is a named algorithm, so that a seed means the same on every machine.
fn generator(fields: &Fields) -> Box<dyn Rng> {
    match fields.text("seed") {
        None | Some("") => Box::new(rand::rng()),
        Some(seed) => Box::new(Xoshiro256PlusPlus::from_seed(Sha256::digest(seed).into())),
    }
}
