//! The object that a reference to a resource or data source sees.

use std::{collections::BTreeMap, ops::Bound};

use moorage_core::{Declared, Field, Fields, Mutability, Type, Value};
use moorage_hcl::{Number, Value as Hcl};

use crate::shape::{Nested, Shape};

pub(crate) struct Attributes<'a> {
    pub declared: &'a Declared,
    /// The live fields, or those that can be told before it exists.
    pub others: &'a Fields,
    /// Whether it exists. Until it does, whatever else the server may fill in is unknown.
    pub exists: bool,
}

impl Attributes<'_> {
    pub fn object(&self, shape: &Shape) -> BTreeMap<&'static str, Hcl> {
        let mut object = BTreeMap::new();
        for (name, row) in &shape.attributes {
            object.insert(*name, self.value(row, &Shape::default()));
        }
        for (name, nested) in &shape.blocks {
            match nested {
                Nested::Single(shape, _) => object.insert(name, self.block(shape)),
                Nested::Repeated(shape, row) => object.insert(name, self.value(row, shape)),
                Nested::Foreign(_) => None,
            };
        }
        object
    }

    /// Most of a cluster's blocks have nothing set, and all clusters share one value for each.
    fn block(&self, shape: &Shape) -> Hcl {
        let build = || Hcl::tuple([Hcl::object(self.object(shape))]);
        let has_any = |fields: &Fields| {
            let mut from =
                fields.range::<str, _>((Bound::Included(shape.prefix), Bound::Unbounded));
            from.next().is_some_and(|(path, _)| path.starts_with(shape.prefix))
        };
        let Declared { fields, sensitive, .. } = self.declared;
        if has_any(fields) || has_any(self.others) || !sensitive.is_empty() {
            return build();
        }
        shape.blanks[usize::from(self.exists)].get_or_init(build).clone()
    }

    /// What is declared comes first, so that it reads the same before an apply and after.
    fn value(&self, row: &Field, block: &Shape) -> Hcl {
        let (declared, other) = (self.declared.fields.get(&row.path), self.others.get(&row.path));
        let value = match declared {
            Some(_) if self.exists && self.declared.ignores(&row.path) => other.or(declared),
            _ => declared.or(other),
        };

        let is_secret = self.is_secret(row, value);
        let value = match (value, &row.ty) {
            (Some(Value::List(blocks)), Type::Blocks(..)) => {
                Hcl::tuple(blocks.iter().filter_map(Value::as_map).map(|fields| {
                    let inside =
                        Attributes { declared: &Declared::default(), others: fields, exists: true };
                    Hcl::object(inside.object(block))
                }))
            }
            (Some(value), ty) => to_hcl(ty, value),
            (None, ty) if let Mutability::Retired { harmless, .. } = &row.mutability => {
                to_hcl(ty, harmless)
            }
            (None, _) if row.mutability == Mutability::Local => Hcl::null(),
            (None, _) if !self.exists => Hcl::unknown(),
            // The provider reads what is missing as its zero value.
            (None, Type::Switch) => Hcl::string(""),
            (None, ty) => to_hcl(ty, &ty.zero()),
        };
        value.marked(is_secret)
    }

    fn is_secret(&self, row: &Field, value: Option<&Value>) -> bool {
        let (sensitive, is_computed) =
            (&self.declared.sensitive, row.mutability == Mutability::Computed);
        let repeats_a_secret = || match row.ty {
            // Such as `effective_labels`, or the result of a program.
            Type::Map => {
                value.iter().flat_map(|v| v.texts()).any(|text| self.declared.scrub(text) != text)
            }
            // `terraform_data` gives its input back.
            Type::Any => is_computed && sensitive.contains("input"),
            _ => false,
        };
        // A setting that could hold a secret, and is not set, must not taint the block around it.
        let holds_one =
            row.secret && (is_computed || value.is_some_and(|value| *value != row.ty.zero()));
        holds_one || sensitive.contains(&row.path) || (!sensitive.is_empty() && repeats_a_secret())
    }
}

fn to_hcl(ty: &Type, value: &Value) -> Hcl {
    match (ty, value) {
        (_, Value::Unknown) => Hcl::unknown(),
        (Type::Switch, Value::Bool(on)) => Hcl::string(if *on { "TRUE" } else { "FALSE" }),
        (Type::Any, Value::Text(json)) => {
            json.parse().map_or_else(|_| Hcl::null(), |json| Hcl::from_json(&json))
        }
        (_, Value::Bool(on)) => Hcl::bool(*on),
        (_, Value::Int(number)) => Hcl::number(*number),
        (_, Value::Float(number)) => Number::from_f64(*number).map_or_else(Hcl::null, Hcl::number),
        (_, Value::Text(text)) => Hcl::string(text),
        (Type::Set(item), Value::List(items)) => Hcl::set(items.iter().map(|v| to_hcl(item, v))),
        (_, Value::List(items)) => Hcl::list(items.iter().map(|item| to_hcl(&Type::Text, item))),
        (_, Value::Map(entries)) => {
            Hcl::map(entries.iter().map(|(k, v)| (k, to_hcl(&Type::Text, v))))
        }
    }
}
