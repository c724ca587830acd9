//! `random_string` and `random_password`: characters drawn from classes.

use moorage_core::{Field, Fields, Invalid, Type};
use rand::seq::{IndexedRandom, SliceRandom};

use super::keepers;
use crate::kind::{Kind, argument, result, size, size_at};

const BCRYPT_COST: u32 = 10;

struct Class {
    switch: &'static str,
    minimum: &'static str,
    characters: &'static str,
}

const CLASSES: [Class; 4] = [
    Class { switch: "upper", minimum: "min_upper", characters: "ABCDEFGHIJKLMNOPQRSTUVWXYZ" },
    Class { switch: "lower", minimum: "min_lower", characters: "abcdefghijklmnopqrstuvwxyz" },
    Class { switch: "numeric", minimum: "min_numeric", characters: "0123456789" },
    Class { switch: "special", minimum: "min_special", characters: "!@#$%&*()-_=+[]{}<>:?" },
];

impl Class {
    fn is_on(&self, fields: &Fields) -> bool {
        fields.bool(self.switch) != Some(false)
    }

    fn minimum(&self, fields: &Fields) -> usize {
        size_at(fields, self.minimum).unwrap_or_default()
    }

    fn characters(&self, fields: &Fields) -> Vec<char> {
        let own = fields.text("override_special").filter(|own| !own.is_empty());
        own.filter(|_| self.switch == "special").unwrap_or(self.characters).chars().collect()
    }
}

pub(crate) fn string() -> Kind {
    let rows = rows([result("result", Type::Text)]);
    let choose = |fields: &Fields| {
        let text = draw(fields);
        Ok(Fields::new().with("result", text.as_str()).with("id", text))
    };
    Kind { rules, ..Kind::new("local.random.string", rows, choose) }
}

pub(crate) fn password() -> Kind {
    let rows = rows(["result", "bcrypt_hash"].map(|path| result(path, Type::Text).secret()));
    let choose = |fields: &Fields| {
        let password = draw(fields);
        let hash = bcrypt::hash_with_salt(&password, BCRYPT_COST, rand::random())
            .map_err(|error| format!("cannot hash the password: {error}"))?
            .format_for_version(bcrypt::Version::TwoA);
        Ok(Fields::new().with("result", password).with("bcrypt_hash", hash).with("id", "none"))
    };
    Kind { rules, ..Kind::new("local.random.password", rows, choose) }
}

fn rows(results: impl IntoIterator<Item = Field>) -> Vec<Field> {
    let mut rows =
        vec![keepers(), size::<1>("length").required(), argument("override_special", Type::Text)];
    rows.extend(["upper", "lower", "special"].map(|path| argument(path, Type::Bool).default(true)));
    // Each of these two defaults to the other, which `rules` sees to.
    rows.extend(["numeric", "number"].map(|path| argument(path, Type::Bool)));
    rows.extend(CLASSES.map(|class| size::<0>(class.minimum).default(0)));
    rows.extend(results);
    rows
}

fn rules(fields: &mut Fields) -> Vec<Invalid> {
    let mut faults = Vec::new();
    if fields.bool("number").zip(fields.bool("numeric")).is_some_and(|(old, new)| old != new) {
        let fault = Invalid::new("number", "contradicts numeric");
        faults.push(fault.hint("remove number, which is the older name of numeric"));
    }
    let numeric = fields.get("numeric").or(fields.get("number")).cloned().unwrap_or(true.into());
    fields.set("number", numeric.clone());
    fields.set("numeric", numeric);

    if !CLASSES.iter().any(|class| class.is_on(fields)) {
        let message = "must be true when upper, lower and special are all false";
        faults.push(Invalid::new("numeric", message));
    }
    let least: usize = CLASSES.iter().map(|class| class.minimum(fields)).sum();
    if size_at(fields, "length").is_some_and(|length| length < least) {
        let message = "must be at least min_upper + min_lower + min_numeric + min_special";
        faults.push(Invalid::new("length", message));
    }
    faults
}

fn draw(fields: &Fields) -> String {
    let mut generator = rand::rng();
    let (mut drawn, mut allowed) = (Vec::<char>::new(), Vec::new());
    for class in &CLASSES {
        let characters = class.characters(fields);
        // As in the provider, a minimum holds even for a class that is switched off.
        drawn.extend((0..class.minimum(fields)).filter_map(|_| characters.choose(&mut generator)));
        if class.is_on(fields) {
            allowed.extend(characters);
        }
    }
    let rest = drawn.len()..size_at(fields, "length").unwrap_or_default();
    drawn.extend(rest.filter_map(|_| allowed.choose(&mut generator)));
    drawn.shuffle(&mut generator);
    drawn.into_iter().collect()
}
