//! The evaluated contents of a block.

use crate::{Span, Value};

/// Attributes and nested blocks in source order, with `dynamic` blocks expanded and
/// meta-arguments left out.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Body {
    pub attributes: Vec<Attribute>,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Attribute {
    pub name: String,
    /// Unknown if its expression failed; the evaluation then has an error for it.
    pub value: Value,
    /// From the name to the end of the expression.
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub name: String,
    pub body: Body,
    /// The block's header.
    pub span: Span,
    /// This stands for any number of blocks, perhaps none: it comes from a `dynamic` block whose
    /// `for_each` is unknown, and was evaluated with an unknown iterator. An attribute that fails
    /// in it is unknown, with no error.
    pub unknown: bool,
}

impl Attribute {
    /// JSON writes a nested block as it does an attribute, so only a schema can tell them apart:
    /// if this is true, an object or a list of objects may stand for blocks. In those, the key
    /// `//` is a comment.
    pub fn is_from_json(&self) -> bool {
        self.span.is_in_json()
    }
}

impl Body {
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }
}
