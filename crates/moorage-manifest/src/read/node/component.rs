//! The blocks of Kubernetes's own programs, read by their tables.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use crate::{
    Component, Kind, Setting, Shape, Usage, Written,
    field::{Field, one_of},
    report::listed,
    support::component::{Effect, Form, Table},
    syntax::{self, Parsed},
    yaml::Content,
};

/// Reads blocks of one kind, each over those before it. A map is merged entry by entry.
pub(super) fn read(table: &Table, blocks: &[Field<'_>], minor: Option<u32>) -> Component {
    let shape = Shape::of(Kind::Cluster).field("spec").and_then(|spec| spec.field(table.block));
    let mut settings: BTreeMap<(usize, &str), Setting> = BTreeMap::new();
    for (layer, block) in blocks.iter().enumerate().filter(|(_, block)| block.is_set()) {
        let mut idle: BTreeMap<&str, Vec<(&str, Field<'_>)>> = BTreeMap::new();
        for row in &table.rows {
            let field = block.get(row.field);
            match row.effect {
                _ if says_nothing(&field) => {}
                Effect::Elsewhere(_) => {}
                Effect::Nothing(reason) => idle.entry(reason).or_default().push((row.field, field)),
                Effect::Sets { target, form, since_minor } => {
                    if minor.is_some_and(|minor| minor < since_minor) {
                        field.warn(format!("has no effect before Kubernetes 1.{since_minor}"));
                    }
                    let shape = row.field.split('.').fold(shape, |shape, name| shape?.field(name));
                    let Some(mut value) = shape.and_then(|shape| value(&field, shape, form)) else {
                        continue;
                    };
                    let earlier = (0..layer).find_map(|layer| settings.remove(&(layer, row.field)));
                    if let (Some(Shape::Map(_)), Some(earlier)) = (shape, earlier) {
                        value.value = merged(earlier.value.value, value.value);
                    }
                    let setting = Setting { target, value, usage: usage(form), since_minor };
                    settings.insert((layer, row.field), setting);
                }
            }
        }
        idle.iter().for_each(|(reason, fields)| warn_of(block, fields, reason));
    }
    Component { settings: settings.into_values().collect() }
}

fn says_nothing(field: &Field<'_>) -> bool {
    let is_empty = field.node().is_some_and(|node| match &node.content {
        Content::List(items) => items.is_empty(),
        Content::Map(entries) => entries.is_empty(),
        _ => false,
    });
    is_empty || !field.is_set()
}

/// The fields of one block that fall short for one reason share a warning.
fn warn_of(block: &Field<'_>, fields: &[(&str, Field<'_>)], reason: &str) {
    match fields {
        [(_, field)] => field.warn(format!("has no effect: {reason}")),
        _ => {
            let names = listed(fields.iter().map(|(name, _)| name), "and");
            block.warn(format!("({names}) has no effect: {reason}"));
        }
    }
}

fn merged(mut earlier: Value, later: Value) -> Value {
    if let (Value::Object(earlier), Value::Object(later)) = (&mut earlier, later) {
        earlier.extend(later);
    }
    earlier
}

fn usage(form: Form) -> Usage {
    Usage {
        is_repeated: matches!(form, Form::Each | Form::Files),
        reads: matches!(form, Form::File | Form::Files),
        writes: form == Form::Log,
    }
}

fn value(field: &Field<'_>, shape: &Shape, form: Form) -> Option<Written<Value>> {
    let value = match shape {
        _ if form == Form::Variables => variables(field, shape)?,
        Shape::Bool => field.boolean()?.value.into(),
        Shape::Int if form == Form::Signed => field.node()?.integer()?.into(),
        Shape::Int => field.number(0..=i32::MAX.unsigned_abs())?.value.into(),
        Shape::List(_) => {
            field.parse_each(|it| text(it, form)).into_iter().map(|it| it.value).collect()
        }
        Shape::Map(_) => {
            let entry = |(key, entry): (&str, Field<'_>)| {
                if !syntax::is_word(key, "-._/") {
                    entry.error("has a key that is no name", "use letters, digits and `-._/`");
                }
                // `--runtime-config=api/all=` turns a group on, so an empty value stays.
                let is_bare = !entry.is_set() && form == Form::Plain;
                let value =
                    if is_bare { "".into() } else { entry.parse(|it| text(it, form))?.value };
                Some((key.to_owned(), value))
            };
            field.entries().into_iter().filter_map(entry).collect::<Map<_, _>>().into()
        }
        _ => field.parse(|it| text(it, form))?.value,
    };
    Some(field.written(value))
}

fn text(text: &str, form: Form) -> Parsed<Value> {
    let parts = || text.split(',').map(str::trim).filter(|part| !part.is_empty());
    let pairs = |sign: char, hint: &str| {
        let pair =
            |part: &str| part.split_once(sign).map(|(a, b)| (a.trim().into(), b.trim().into()));
        parts().map(pair).collect::<Option<Map<_, _>>>().map(Value::from).ok_or(hint.to_owned())
    };
    syntax::line(text.trim_matches(' '))?;
    match form {
        Form::Decimal => syntax::quantity(text).map(Value::from),
        Form::Duration => syntax::duration(text).map(|_| text.into()),
        Form::Quantity => syntax::quantity(text).map(|_| text.into()),
        Form::Image => syntax::image(text).map(Value::from),
        Form::Log if text == "-" => Ok(text.into()),
        Form::File | Form::Files | Form::Log => syntax::absolute_path(text).map(Value::from),
        Form::Gates => (text.to_ascii_lowercase().parse::<bool>().map(Value::from))
            .map_err(|_| "write `true` or `false`".into()),
        Form::Words => Ok(parts().collect()),
        Form::Thresholds => pairs('<', "write `memory.available<100Mi,nodefs.available<10%`"),
        Form::Assignments => pairs('=', "write `SIGNAL=VALUE`, with commas between"),
        Form::Choice(words) => one_of(text, &words.split('|').collect::<Vec<_>>()).map(Value::from),
        Form::Plain | Form::Signed | Form::Each | Form::Variables => Ok(text.into()),
    }
}

fn variables(list: &Field<'_>, shape: &Shape) -> Option<Value> {
    for variable in list.items() {
        variable.get("name").required("name the variable").parse(syntax::variable_name);
        for source in ["configMapKeyRef", "secretKeyRef", "fileKeyRef"] {
            let source = variable.get("valueFrom").key(source);
            if source.is_set() {
                source.error("cannot be used in a static pod", "write the variable's `value`");
            }
        }
    }
    Some(shape.to_json(list.node()?))
}
