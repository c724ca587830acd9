//! Changed kOps manifests, from their bytes to each cloud's desired resources.
//!
//! A cluster means the same after another editor has saved it, after the store has cut it into
//! objects, and after `moorage get -o yaml` has printed it.

use std::sync::LazyLock;

use moorage_engine::{Goal, Source, World};
use moorage_kops::Kops;
use moorage_manifest::{Document, File, Kind, Manifests, Shape, documents};
use serde_json::{Value as Json, json};

use super::{REFUSED, meaning};
use crate::{
    Case, Reception, Verdict,
    case::alike,
    cloud::{AWS_CLUSTER, GCE_CLUSTER},
    mutate::{edges, json, spelling, text},
};

static SAMPLES: LazyLock<[Vec<(Kind, Json)>; 4]> = LazyLock::new(|| {
    let texts = [
        AWS_CLUSTER,
        GCE_CLUSTER,
        include_str!("../../../moorage/tests/cases/addon-off/cluster.yaml"),
        include_str!("../../../moorage/tests/cases/neighbours/cluster.yaml"),
    ];
    texts.map(|text| {
        let objects = documents(&file(text.as_bytes())).expect("a sample is sound").documents;
        objects.iter().map(|object| (object.kind, object.to_json())).collect()
    })
});

pub fn case(case: &mut Case) -> Verdict {
    let written = write(case);
    case.show("cluster.yaml", &written);
    let Some(first) = read(&written) else { return Ok(Reception::Refused) };

    let objects = documents(&file(&written)).map_err(|it| format!("cannot store it: {}", it[0]))?;
    let joined = |print: fn(&Document) -> String| {
        Some(Vec::from_iter(objects.documents.iter().map(print)).join("---\n"))
    };
    let (how, again) = match case.below(4) {
        0 => ("saved another way", spelling::resaved(case, &written)),
        1 => ("as it is stored", joined(|object| object.text.clone())),
        _ => ("as it is printed", joined(Document::to_yaml)),
    };
    if let Some(again) = again {
        case.show(how, &again);
        alike(&format!("{how}, it"), &first, read(again.as_bytes()).as_deref().unwrap_or(REFUSED))?;
    }
    Ok(Reception::Accepted)
}

fn write(case: &mut Case) -> Vec<u8> {
    let mut objects = case.pick(&*SAMPLES).clone();
    for _ in 0..=case.below(2) {
        let index = if case.one_in(2) { 0 } else { case.below(objects.len()) };
        let (kind, object) = &mut objects[index];
        let spec = Shape::of(*kind).field("spec").expect("every kind has one");
        match (case.below(8), object.get_mut("spec")) {
            (0, Some(Json::Object(spec))) if index == 0 => {
                let values = json!({"a": edges::text(case), "b": json::edge(case)});
                spec.insert("addons".into(), json!([{"chart": "charts/own", "values": values}]));
            }
            (1..=5, Some(written)) => set_a_field(case, spec, written),
            _ => json::mutate(case, object),
        }
    }
    let print = |(_, object): &(Kind, Json)| serde_saphyr::to_string(object).expect("it is JSON");
    let written = Vec::from_iter(objects.iter().map(print)).join("---\n").into_bytes();
    match case.below(6) {
        0 => text::mutate(case, &written),
        // The printer quotes whatever would be read as something else, and people do not.
        1 => text::change_a_value(case, &written, ": ", edges::near),
        2 => String::from_utf8_lossy(&written).replace('"', "").into(),
        _ => written,
    }
}

/// Goes down to any field that the format has, and gives it a value of its type.
fn set_a_field(case: &mut Case, shape: &Shape, json: &mut Json) {
    match shape {
        Shape::Block(fields) if !fields.is_empty() => {
            let (name, shape) = case.pick(fields);
            set_a_field(case, shape, member(json, name));
        }
        Shape::Map(shape) => {
            let key = if case.one_in(2) { "a".into() } else { edges::text(case) };
            set_a_field(case, shape, member(json, &key));
        }
        Shape::List(shape) => {
            let mut items = json.as_array().filter(|it| !it.is_empty()).cloned();
            let items = items.get_or_insert_with(|| vec![Json::Null]);
            let index = case.below(items.len());
            set_a_field(case, shape, &mut items[index]);
            *json = std::mem::take(items).into();
        }
        Shape::Block(_) => *json = json!({}),
        Shape::Bool => *json = case.one_in(2).into(),
        Shape::Int => *json = json::number(case),
        Shape::Amount | Shape::Any => *json = json::edge(case),
        Shape::Text | Shape::Secret => {
            *json = edges::near(case, json.as_str().unwrap_or_default()).into();
        }
    }
}

fn member<'a>(json: &'a mut Json, name: &str) -> &'a mut Json {
    if !json.is_object() {
        *json = json!({});
    }
    &mut json[name]
}

fn file(bytes: &[u8]) -> File {
    File::new("cluster.yaml", bytes)
}

fn read(bytes: &[u8]) -> Option<String> {
    let manifests = Manifests::read(&[file(bytes)]).ok()?;
    let values =
        String::from_iter(manifests.cluster.addons.own.iter().map(|it| it.values.to_string()));
    let resources = meaning(&Kops::new(manifests).evaluate(&World::default(), Goal::Everything))?;
    Some(format!("{values}\n{resources}"))
}
