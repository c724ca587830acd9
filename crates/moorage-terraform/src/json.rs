//! Blocks that are written as values: in `.tf.json`, where only a schema tells the two apart, and
//! as the lists of objects that older providers take.

use std::borrow::Cow;

use moorage_core::Problem;
use moorage_hcl::{Attribute, Block, Body, Span, Value};

use crate::{Findings, lifecycle, names, place, shape::Shape};

/// `body` with each JSON attribute that names a block made into one.
pub(crate) fn with_blocks<'a>(
    shape: &Shape,
    body: &'a Body,
    findings: &mut Findings,
) -> Cow<'a, Body> {
    if !body.attributes.iter().any(Attribute::is_from_json)
        && !body.blocks.iter().any(|b| b.span.file.ends_with(".json"))
    {
        return Cow::Borrowed(body);
    }
    let shape_of = |name: &str| match shape.blocks.get(name) {
        Some(nested) => Some(nested.shape()),
        None => (name == lifecycle::TIMEOUTS).then(|| &*lifecycle::TIMEOUTS_SHAPE),
    };
    let mut unfolded = body.clone();
    for block in &mut unfolded.blocks {
        if let Some(shape) = shape_of(&block.name) {
            block.body = with_blocks(shape, &block.body, findings).into_owned();
        }
    }
    unfolded.attributes.retain(|attribute @ Attribute { name, value, span }| {
        let Some(shape) = shape_of(name).filter(|_| attribute.is_from_json()) else { return true };
        match blocks_from(shape, name, value, span) {
            Some(blocks) => {
                blocks
                    .iter()
                    .for_each(|block| names::check_evaluated(shape, &block.body, name, findings));
                unfolded.blocks.extend(blocks);
            }
            None if value.is_null() => {}
            None => findings.error(
                Problem::new(format!("`{name}` must be an object, or a list of objects"))
                    .at(&place(span)),
            ),
        }
        false
    });
    Cow::Owned(unfolded)
}

/// An object or a list of objects, as the blocks that it stands for. In the providers' list form
/// every field must be given, so the unused ones are null.
pub(crate) fn blocks_from(
    shape: &Shape,
    name: &str,
    list: &Value,
    span: &Span,
) -> Option<Vec<Block>> {
    let block = |object: &Value| {
        let mut body = Body::default();
        for (key, value) in
            object.as_entries()?.iter().filter(|(key, value)| !value.is_null() && *key != "//")
        {
            let secret = list.is_sensitive() || object.is_sensitive() || value.is_sensitive();
            let value = value.clone().marked(secret);
            match shape.blocks.get(key.as_str()) {
                Some(nested) => body.blocks.extend(blocks_from(nested.shape(), key, &value, span)?),
                None => {
                    body.attributes.push(Attribute { name: key.clone(), value, span: span.clone() })
                }
            }
        }
        Some(Block { name: name.to_owned(), body, span: span.clone(), unknown: false })
    };
    list.as_items().unwrap_or(std::slice::from_ref(list)).iter().map(block).collect()
}
