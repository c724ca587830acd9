//! `docs/fields.md` is what the tables say. `UPDATE_DOCS=1` rewrites it.

use std::{env, fs, path::Path};

use moorage_core::{Field, Mutability, Order, Removal, Schema, Type, Value};

const PREFACE: &str = "\
# Fields

Every resource type, data source and field that moorage acts on. Any other is refused by name.
This page is generated: `UPDATE_DOCS=1 cargo test -p moorage-terraform --test reference`.

A dot in a name leads into a block. A **bold** field is required whenever its block is written, and
a default applies only then. *Beta* needs `provider = google-beta`. A *secret* is never shown.

| A change | Means |
|---|---|
| a name, like `setSize` | It is made in place, by the call or the part of an update of that name |
| … or replaces | In place where the API can go that way, and otherwise as below |
| replaces | It takes a new resource, and only when you edited the field |
| create only | The value is used once, and a change does nothing |
| local | It steers moorage, and nothing is sent |

| Removal | Means |
|---|---|
| stays | The live value stays, and is no longer compared |
| a value | That value is sent |
| default | The default is sent while the block is still written. Otherwise the live value stays |
| ours go | The entries that you wrote are removed, and those of others stay |

A cluster's `node_pool` and `node_config` blocks take the fields of `google_container_node_pool`.
[Differences from the provider](differences.md) has the reasons for what stays.
";

fn page() -> String {
    let resources =
        [moorage_gcp::resources(), moorage_kube::resources(), moorage_local::resources()].concat();
    let mut resources: Vec<_> =
        resources.iter().map(|(name, kind)| (name, kind.schema())).collect();
    resources.sort_by_key(|(name, _)| **name);

    let google = moorage_gcp::data_sources().iter().map(|(name, kind)| (name, kind.schema()));
    let others = moorage_kube::data_sources().iter().chain(moorage_local::data_sources());
    let mut sources: Vec<_> =
        google.chain(others.map(|(name, kind)| (name, kind.schema()))).collect();
    sources.sort_by_key(|(name, _)| **name);

    let mut page = PREFACE.to_owned();
    page += "\n## Resources\n";
    for (name, schema) in resources {
        page += &section(name, schema, true);
    }
    page += "\n## Data sources\n";
    for (name, schema) in sources {
        page += &section(&format!("data.{name}"), schema, false);
    }
    page
}

/// A row at its full path. One inside a repeated block changes as that block does.
struct Line<'a> {
    path: String,
    row: &'a Field,
    is_nested: bool,
}

fn lines<'a>(schema: &'a Schema, prefix: &str, all: &mut Vec<Line<'a>>) {
    for row in schema.rows().iter().filter(|row| !row.path.starts_with('_')) {
        let path = format!("{prefix}{}", row.path);
        if let (Type::Blocks(inner, _), false) = (&row.ty, row.mutability == Mutability::Computed) {
            lines(inner, &format!("{path}."), all);
        }
        all.push(Line { path, row, is_nested: !prefix.is_empty() });
    }
}

fn section(name: &str, schema: &Schema, is_resource: bool) -> String {
    let mut all = Vec::new();
    lines(schema, "", &mut all);
    all.sort_by(|a, b| a.path.cmp(&b.path));

    let (mut table, mut outputs, mut retired) = (String::new(), Vec::new(), String::new());
    for line @ Line { path, row, .. } in &all {
        match &row.mutability {
            Mutability::Computed => outputs.push(format!("`{path}`")),
            Mutability::Retired { harmless, why } => {
                retired += &format!("- `{path}` can only be `{harmless}`: {why}.\n");
            }
            _ => {
                let is_beta = name.starts_with("google_container") && moorage_gcp::needs_beta(path);
                let cells = cells(line, is_beta);
                table += &format!("| {} |\n", cells[..if is_resource { 5 } else { 3 }].join(" | "));
            }
        }
    }
    let head = match is_resource {
        true => "| Field | Type | Default | A change | Removal |\n|---|---|---|---|---|",
        false => "| Argument | Type | Default |\n|---|---|---|",
    };
    let mut text = format!("\n### {name}\n");
    if !table.is_empty() {
        text += &format!("\n{head}\n{table}");
    }
    if !outputs.is_empty() {
        text += &format!("\nRead only: {}.\n", outputs.join(", "));
    }
    if !retired.is_empty() {
        text += &format!("\nNo longer in effect:\n\n{retired}");
    }
    text
}

fn cells(Line { path, row, is_nested }: &Line, is_beta: bool) -> [String; 5] {
    let mut name = if row.required { format!("**`{path}`**") } else { format!("`{path}`") };
    for (applies, mark) in [(is_beta, " *beta*"), (row.secret, " *secret*")] {
        name.extend(applies.then_some(mark));
    }
    let default = row.default.as_ref().map(code).unwrap_or_default();
    let change = if *is_nested { "with its block".to_owned() } else { change(row) };
    [name, type_name(&row.ty), default, change, removal(row, *is_nested)]
}

fn code(value: &Value) -> String {
    format!("`{value}`").replace('|', "\\|")
}

fn type_name(ty: &Type) -> String {
    match ty {
        Type::Bool => "bool".into(),
        Type::Switch => "TRUE, FALSE".into(),
        Type::Int => "integer".into(),
        Type::Float => "number".into(),
        Type::Text => "string".into(),
        Type::Any => "any".into(),
        Type::Enum(choices) => choices.join(", "),
        Type::List(item) => format!("list of {}", type_name(item)),
        Type::Set(item) => format!("set of {}", type_name(item)),
        Type::Map => "map".into(),
        Type::Block => "block".into(),
        Type::Blocks(_, Order::Ordered) => "blocks, in order".into(),
        Type::Blocks(_, Order::Unordered) => "blocks".into(),
        Type::Blocks(_, Order::Keyed(keys)) => format!("blocks, by {}", keys.join(" and ")),
    }
}

fn change(row: &Field) -> String {
    match row.mutability {
        Mutability::InPlace(call) if row.in_place_if.is_some() => {
            format!("`{}` or replaces", call.0)
        }
        Mutability::InPlace(call) => format!("`{}`", call.0),
        Mutability::CreateOnly => "create only".into(),
        Mutability::Local => "local".into(),
        _ => "replaces".into(),
    }
}

fn removal(row: &Field, is_nested: bool) -> String {
    let is_keyed = !row.exact && matches!(row.ty, Type::Map | Type::Blocks(_, Order::Keyed(_)));
    let can_change = is_nested || row.call().is_some();
    match &row.removal {
        _ if matches!(row.mutability, Mutability::Local | Mutability::CreateOnly) => String::new(),
        _ if row.default.is_some() && can_change => "default".into(),
        _ if row.exact && can_change => code(&row.ty.zero()),
        _ if row.exact => "replaces".into(),
        Removal::Reset(_) if can_change && row.stays_if_omitted => "ours go, if it is `{}`".into(),
        Removal::Reset(_) if can_change && is_keyed => "ours go".into(),
        Removal::Reset(value) if can_change => code(value),
        _ => "stays".into(),
    }
}

#[test]
fn the_reference_page_is_up_to_date() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/fields.md");
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, page()).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap().lines().eq(page().lines()),
        "docs/fields.md is out of date: run this test with UPDATE_DOCS=1"
    );
}
