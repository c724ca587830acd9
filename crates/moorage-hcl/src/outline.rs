//! What a resource or data block says, without evaluating it.

use crate::module::{Content, Resource};
use crate::{IgnoreChanges, Mode, Span};

/// The names in one `resource` or `data` block.
#[derive(Clone, Debug)]
pub struct Outline {
    pub mode: Mode,
    pub type_name: String,
    pub name: String,
    /// The block's header.
    pub span: Span,
    /// The provider's name in the block's own module, without an alias.
    pub provider: String,
    pub body: BodyOutline,
    pub ignore_changes: IgnoreChanges,
}

/// Meta-arguments are left out, and `dynamic` blocks appear under the name of what they make.
#[derive(Clone, Debug, Default)]
pub struct BodyOutline {
    pub attributes: Vec<AttributeOutline>,
    pub blocks: Vec<BlockOutline>,
}

#[derive(Clone, Debug)]
pub struct AttributeOutline {
    pub name: String,
    /// The name alone.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct BlockOutline {
    pub name: String,
    /// The block's header.
    pub span: Span,
    pub body: BodyOutline,
}

impl AttributeOutline {
    /// See [`Attribute::is_from_json`](crate::Attribute::is_from_json).
    pub fn is_from_json(&self) -> bool {
        self.span.is_in_json()
    }
}

impl Outline {
    pub(crate) fn of(resource: &Resource) -> Self {
        Outline {
            mode: resource.mode,
            type_name: resource.type_name.to_string(),
            name: resource.name.to_string(),
            span: resource.span.clone(),
            provider: resource.provider.name.clone(),
            body: BodyOutline::of(&resource.content),
            ignore_changes: resource.lifecycle.ignore_changes.clone(),
        }
    }
}

impl BodyOutline {
    fn of(content: &Content) -> Self {
        let attributes = content.attributes.iter().map(|attribute| {
            let start = attribute.span.range.start;
            let span =
                Span { range: start..start + attribute.name.len(), ..attribute.span.clone() };
            AttributeOutline { name: attribute.name.clone(), span }
        });
        let blocks = content.blocks.iter().map(|block| BlockOutline {
            name: block.name.clone(),
            span: block.span.clone(),
            body: BodyOutline::of(&block.content),
        });
        BodyOutline { attributes: attributes.collect(), blocks: blocks.collect() }
    }
}
