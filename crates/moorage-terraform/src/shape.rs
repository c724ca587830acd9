//! A kind's flat table as the tree of blocks and attributes that Terraform files write.

use std::{collections::BTreeMap, sync::OnceLock};

use moorage_core::{Field, Schema, Type};
use moorage_hcl::Value as Hcl;

#[derive(Clone, Default)]
pub(crate) struct Shape {
    pub attributes: BTreeMap<&'static str, &'static Field>,
    pub blocks: BTreeMap<&'static str, Nested>,
    /// What the paths of all its rows begin with: `node_config.`.
    pub prefix: &'static str,
    /// What a reference sees of it with nothing set, before its resource exists and after.
    pub blanks: [OnceLock<Hcl>; 2],
}

#[derive(Clone)]
pub(crate) enum Nested {
    /// At most one, with the row that stands for its presence if there is one.
    Single(Shape, Option<&'static Field>),
    Repeated(Shape, &'static Field),
    /// Part of this block to Terraform, and a resource of its own to moorage.
    Foreign(Shape),
}

impl Nested {
    pub fn shape(&self) -> &Shape {
        match self {
            Self::Single(shape, _) | Self::Repeated(shape, _) | Self::Foreign(shape) => shape,
        }
    }
}

impl Shape {
    pub fn of(schema: &'static Schema) -> Self {
        let mut shape = Self::default();
        // A path that starts with an underscore is for this crate to fill in, and not for files.
        for row in schema.rows().iter().filter(|row| !row.path.starts_with('_')) {
            shape.insert(&row.path, row);
        }
        shape
    }

    fn insert(&mut self, path: &'static str, row: &'static Field) {
        let (name, rest) = path.split_once('.').map_or((path, None), |(n, r)| (n, Some(r)));
        match (&row.ty, rest) {
            (Type::Blocks(schema, _), None) => {
                self.blocks.insert(name, Nested::Repeated(Self::of(schema), row));
            }
            (Type::Block, None) | (_, Some(_)) => {
                let single = || Nested::Single(Self::default(), None);
                if let Nested::Single(shape, presence) =
                    self.blocks.entry(name).or_insert_with(single)
                {
                    match rest {
                        Some(rest) => {
                            shape.prefix = &row.path[..row.path.len() - rest.len()];
                            shape.insert(rest, row);
                        }
                        None => *presence = Some(row),
                    }
                }
            }
            (_, None) => _ = self.attributes.insert(name, row),
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.attributes.keys().chain(self.blocks.keys()).copied()
    }
}
