//! `lifecycle` and `timeouts` blocks.

use std::{sync::LazyLock, time::Duration};

use jiff::SignedDuration;
use moorage_core::{Field, Ignored, Lifecycle, Problem, Schema, Timeouts, Type};
use moorage_hcl::{IgnoreChanges, IgnoredPath, Instance, PathStep};

use crate::{
    Findings,
    binding::bind,
    names, place,
    shape::{Nested, Shape},
};

pub(crate) const TIMEOUTS: &str = "timeouts";

pub(crate) static TIMEOUTS_SHAPE: LazyLock<Shape> = LazyLock::new(|| {
    static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
        Schema::new(
            ["create", "read", "update", "delete"].map(|name| Field::new(name, Type::Text)).into(),
        )
    });
    Shape::of(&SCHEMA)
});

pub(crate) fn lifecycle(instance: &Instance, findings: &mut Findings) -> Lifecycle {
    Lifecycle {
        prevent_destroy: instance.lifecycle.prevent_destroy.as_ref().map(place),
        create_before_destroy: instance.lifecycle.create_before_destroy.as_ref().map(place),
        timeouts: timeouts(instance, findings),
        triggers: Vec::new(),
        ignores_parts: match &instance.lifecycle.ignore_changes {
            IgnoreChanges::All(_) => true,
            IgnoreChanges::Paths(paths) => paths.iter().any(
                |path| matches!(path.steps.as_slice(), [only] if name(only) == Some("node_pool")),
            ),
        },
        import: instance.import.as_ref().map(|import| place(&import.span)),
        has_commands: instance.has_creation_provisioners,
    }
}

fn timeouts(instance: &Instance, findings: &mut Findings) -> Timeouts {
    let mut blocks = instance.body.blocks.iter().filter(|block| block.name == TIMEOUTS);
    let Some(block) = blocks.next() else { return Timeouts::default() };
    if let Some(second) = blocks.next() {
        findings
            .error(Problem::new("there can be only one `timeouts` block").at(&place(&second.span)));
    }
    let declared = bind(&TIMEOUTS_SHAPE, &block.body, &block.span, findings);
    if let Some(place) = declared.places.get("read") {
        let hint = "the provider's request_timeout limits each read";
        findings.warn(Problem::new("`timeouts.read` has no effect").hint(hint).at(place));
    }
    let mut duration = |name: &str| {
        let parsed = declared.fields.text(name)?.parse::<SignedDuration>().ok();
        let duration =
            parsed.and_then(|signed| Duration::try_from(signed).ok()).filter(|d| !d.is_zero());
        if duration.is_none() {
            let problem = Problem::new(format!("`timeouts.{name}` is not a duration"));
            findings.error(
                problem.hint("write it as \"45m\" or \"1h30m\"").at(declared.places.get(name)),
            );
        }
        duration
    };
    Timeouts { create: duration("create"), update: duration("update"), delete: duration("delete") }
}

pub(crate) fn check_ignored(shape: &Shape, path: &IgnoredPath, findings: &mut Findings) {
    if name(&path.steps[0]) == Some(TIMEOUTS) {
        return;
    }
    match follow(shape, &path.steps, "") {
        Ok(Followed { too_deep: false, .. }) => {}
        Ok(Followed { too_deep: true, .. }) => {
            let message = "ignore_changes reaches inside a list, and applies to the whole of it";
            findings.warn(Problem::new(message).at(&place(&path.span)));
        }
        Err(problem) => findings.error(problem.at(&place(&path.span))),
    }
}

pub(crate) fn ignored(shape: &Shape, steps: &[PathStep]) -> Option<Ignored> {
    follow(shape, steps, "").ok().map(|followed| followed.ignored)
}

struct Followed {
    ignored: Ignored,
    /// The steps went on past the smallest thing that can be ignored.
    too_deep: bool,
}

fn follow(shape: &Shape, steps: &[PathStep], outer: &str) -> Result<Followed, Problem> {
    let whole = |path: &str, too_deep| {
        let ignored = if path.is_empty() { Ignored::All } else { Ignored::Path(path.to_owned()) };
        Ok(Followed { ignored, too_deep })
    };
    let Some((step, rest)) = steps.split_first() else { return whole(outer, false) };
    let Some(step) = name(step) else { return follow(shape, rest, outer) };
    let path = if outer.is_empty() { step.to_owned() } else { format!("{outer}.{step}") };
    match (shape.attributes.get(step), shape.blocks.get(step), rest.first().and_then(name)) {
        (Some(Field { ty: Type::Map, .. }), _, Some(key)) => {
            Ok(Followed { ignored: Ignored::Key { path, key: key.to_owned() }, too_deep: false })
        }
        (Some(_), ..) | (_, Some(Nested::Repeated(..)), _) => whole(&path, !rest.is_empty()),
        (_, Some(nested), _) => follow(nested.shape(), rest, &path),
        (None, None, _) => Err(names::unknown_field(shape, step, "ignore_changes")),
    }
}

pub(crate) fn name(step: &PathStep) -> Option<&str> {
    match step {
        PathStep::Attribute(name) | PathStep::Key(name) => Some(name),
        PathStep::Index(_) => None,
    }
}
