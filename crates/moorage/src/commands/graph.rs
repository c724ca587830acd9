//! `moorage graph`. It reads the files alone, so it needs no state or credentials.

use std::collections::{BTreeMap, BTreeSet};

use moorage_core::{Address, Catalogue, Desired};
use serde_json::json;

use crate::{
    Result,
    arguments::{Global, Graph, GraphFormat},
    folder,
    input::{Input, Subject},
    manifests::Extent,
    render::Console,
};

/// Each resource, and those that it waits for.
type Edges<'a> = BTreeMap<&'a Address, BTreeSet<&'a Address>>;

pub async fn run(
    Graph { folder, format, variables }: &Graph,
    global: &Global,
    console: &Console,
) -> Result<()> {
    let input: Input = match Subject::find(folder, global, console)? {
        Subject::Terraform(path) => {
            let configuration = folder::load_folder(&path, global, console)?;
            let variables = folder::variables(&configuration, &path, &variables.0, console)?;
            let environment = folder::environment(&path).undetermined();
            folder::terraform(configuration, variables, environment, global).into()
        }
        other => other.read_manifests(variables, Extent::Whole, global, console).await?.0.into(),
    };
    let evaluation = input.evaluate_alone();
    if !evaluation.errors.is_empty() {
        return Err(evaluation.errors);
    }
    console.warn(&evaluation.warnings);
    let left_out =
        evaluation.undecided.into_iter().map(|p| p.hint("its instances are left out of the graph"));
    console.warn(&left_out.collect::<Vec<_>>());

    let edges = edges(&evaluation.desired, input.catalogue());
    console.say(&match format {
        GraphFormat::Dot => dot(&edges),
        GraphFormat::Mermaid => mermaid(&edges),
    });
    let nodes = evaluation.desired.iter().map(|Desired { address, kind, id, .. }| {
        json!({"address": address, "kind": kind, "id": id, "depends_on": edges[address]})
    });
    console.document(json!({"format_version": 1, "resources": nodes.collect::<Vec<_>>()}));
    Ok(())
}

fn edges<'a>(desired: &'a [Desired], catalogue: &Catalogue) -> Edges<'a> {
    let by_id: BTreeMap<_, _> =
        desired.iter().filter_map(|d| Some((d.id.as_ref()?, &d.address))).collect();
    let known: BTreeSet<_> = desired.iter().map(|desired| &desired.address).collect();
    let needs = |desired: &'a Desired| {
        if let Some(whole) = desired.birth.whole() {
            return [whole].into();
        }
        let references =
            catalogue.get(&desired.kind).map(|m| m.references(&desired.declared.fields));
        let named = references.into_iter().flatten().filter_map(|r| by_id.get(&r.id).copied());
        named.chain(desired.depends_on.iter().filter(|address| known.contains(address))).collect()
    };
    desired.iter().map(|desired| (&desired.address, needs(desired))).collect()
}

fn dot(edges: &Edges) -> String {
    let quoted = |address: &Address| {
        format!("\"{}\"", address.as_str().replace('\\', "\\\\").replace('"', "\\\""))
    };
    let mut text = "digraph moorage {\n  rankdir = \"RL\";\n  node [shape = box];\n".to_owned();
    for (address, needs) in edges {
        text += &format!("  {};\n", quoted(address));
        text.extend(
            needs.iter().map(|needed| format!("  {} -> {};\n", quoted(address), quoted(needed))),
        );
    }
    text + "}\n"
}

fn mermaid(edges: &Edges) -> String {
    let numbers: BTreeMap<_, _> = edges.keys().zip(0..).collect();
    // A key of `for_each` is the user's text, and a label is HTML and Markdown both.
    let escape = |letter: char| match letter {
        _ if letter.is_alphanumeric() || "._-[] /".contains(letter) => letter.to_string(),
        _ => format!("#{};", u32::from(letter)),
    };
    let mut text = "flowchart RL\n".to_owned();
    for (address, number) in &numbers {
        text += &format!(
            "  n{number}[\"{}\"]\n",
            address.as_str().chars().map(escape).collect::<String>()
        );
    }
    for (address, needs) in edges {
        text.extend(
            needs
                .iter()
                .map(|needed| format!("  n{} --> n{}\n", numbers[address], numbers[needed])),
        );
    }
    text
}
