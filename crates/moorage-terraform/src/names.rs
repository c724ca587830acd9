//! Refuses, by name and all at once, every type and field that moorage does not act on.
//!
//! This reads the files without evaluating them, so it covers blocks with `count = 0` too.

use moorage_core::{Mutability, Problem};
use moorage_hcl::{
    AttributeOutline, BlockOutline, Body, BodyOutline, IgnoreChanges, Mode, Outline, Span, closest,
};

use crate::{
    Findings, lifecycle, place,
    shape::{Nested, Shape},
    types::{DATA_SOURCES, RESOURCES},
};

pub(crate) fn check_block(outline: &Outline, findings: &mut Findings) {
    let name = outline.type_name.as_str();
    let shape = match outline.mode {
        Mode::Managed => RESOURCES.get(name).map(|known| &*known.shape),
        Mode::Data => DATA_SOURCES.get(name).map(|known| &*known.shape),
    };
    let Some(shape) = shape else { return findings.error(unknown_type(outline)) };

    let mut body = outline.body.clone();
    if outline.mode == Mode::Managed {
        for timeouts in body.blocks.extract_if(.., |block| block.name == lifecycle::TIMEOUTS) {
            check_body(&lifecycle::TIMEOUTS_SHAPE, &timeouts.body, "timeouts", findings);
        }
    }
    check_body(shape, &body, name, findings);
    if let IgnoreChanges::Paths(paths) = &outline.ignore_changes {
        paths.iter().for_each(|path| lifecycle::check_ignored(shape, path, findings));
    }
}

/// For the blocks that have no outline: providers and the backend.
pub(crate) fn check_evaluated(shape: &Shape, body: &Body, within: &str, findings: &mut Findings) {
    check_body(shape, &outline_of(body), within, findings);
}

fn outline_of(body: &Body) -> BodyOutline {
    let attributes = body.attributes.iter().map(|attribute| {
        // The value may be a credential, and an error shows what its span covers.
        let (name, start) = (attribute.name.clone(), attribute.span.range.start);
        let span = Span { range: start..start + name.len(), ..attribute.span.clone() };
        AttributeOutline { name, span }
    });
    let blocks = body.blocks.iter().map(|block| BlockOutline {
        name: block.name.clone(),
        span: block.span.clone(),
        body: outline_of(&block.body),
    });
    BodyOutline { attributes: attributes.collect(), blocks: blocks.collect() }
}

fn unknown_type(outline: &Outline) -> Problem {
    let (what, known): (_, Vec<&str>) = match outline.mode {
        Mode::Managed => ("resource type", RESOURCES.keys().copied().collect()),
        Mode::Data => ("data source", DATA_SOURCES.keys().copied().collect()),
    };
    let name = &outline.type_name;
    let hint = match closest(name, known) {
        Some(meant) => {
            format!("did you mean `{meant}`? If not, --only-supported leaves it to Terraform")
        }
        None => "--only-supported leaves it to Terraform; docs/fields.md lists the types".into(),
    };
    Problem::new(format!("moorage does not support the {what} `{name}`"))
        .hint(hint)
        .at(&place(&outline.span))
}

fn check_body(shape: &Shape, body: &BodyOutline, within: &str, findings: &mut Findings) {
    for attribute @ AttributeOutline { name, span } in &body.attributes {
        if attribute.is_from_json()
            && (shape.blocks.contains_key(name.as_str()) || name == lifecycle::TIMEOUTS)
        {
            continue;
        }
        let problem = match (shape.attributes.get(name.as_str()), shape.blocks.get(name.as_str())) {
            (Some(row), _) if row.mutability == Mutability::Computed => {
                Problem::new(format!("`{name}` is set by the server, and cannot be written"))
                    .hint("remove it")
            }
            // Older providers take repeated blocks as a list of objects too.
            (Some(_), _) | (_, Some(Nested::Repeated(..))) => continue,
            (_, Some(_)) => Problem::new(format!("`{name}` is a block, not an attribute"))
                .hint(format!("write `{name} {{ … }}`, with no `=`")),
            (None, None) => unknown_field(shape, name, within),
        };
        findings.error(problem.at(&place(span)));
    }
    for BlockOutline { name, span, body } in &body.blocks {
        let problem = match shape.blocks.get(name.as_str()) {
            Some(Nested::Repeated(_, row)) if row.mutability == Mutability::Computed => {
                Problem::new(format!("`{name}` is set by the server, and cannot be written"))
                    .hint("remove it")
            }
            Some(nested) => {
                check_body(nested.shape(), body, &format!("{within}.{name}"), findings);
                continue;
            }
            None if shape.attributes.contains_key(name.as_str()) => {
                Problem::new(format!("`{name}` is an attribute, not a block"))
                    .hint(format!("write `{name} = …`"))
            }
            None => unknown_field(shape, name, within),
        };
        findings.error(problem.at(&place(span)));
    }
}

pub(crate) fn unknown_field(shape: &Shape, name: &str, within: &str) -> Problem {
    let hint = match closest(name, shape.names()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => "moorage refuses what it would not act on; docs/fields.md lists the fields".into(),
    };
    Problem::new(format!("moorage does not support `{name}` in {within}")).hint(hint)
}
