//! A changed file of a user's own addon, from its bytes to the objects that would be applied.
//!
//! A byte order mark and CRLF change nothing.

use std::fs;

use moorage_addons::{Origin, Recipe, Renderer};
use serde_json::Value as Json;

use super::REFUSED;
use crate::{
    Case, Reception, Verdict,
    case::alike,
    cloud::block_on,
    mutate::{edges, json, spelling, text},
};

const SAMPLE: &str = include_str!("../../samples/addon.yaml");

pub fn case(case: &mut Case) -> Verdict {
    let written = (0..=case.below(3)).fold(SAMPLE.into(), |it: Vec<u8>, _| match case.below(3) {
        0 => text::mutate(case, &it),
        1 => text::change_a_value(case, &it, ": ", edges::near),
        _ => text::change_a_value(case, &it, ": ", |case, _| json::edge(case).to_string()),
    });
    let first = render(case, &written);
    if let Some(resaved) = spelling::resaved(case, &written) {
        let second = render(case, resaved.as_bytes());
        let [first, second] = [&first, &second].map(|it| it.as_deref().unwrap_or(REFUSED));
        alike("saved another way, it", first, second)?;
    }
    Ok(Reception::of(&first.ok_or(())))
}

fn render(case: &Case, bytes: &[u8]) -> Option<String> {
    case.show("addon.yaml", bytes);
    let folder = tempfile::tempdir().expect("a temporary folder can be made");
    let path = folder.path().join("addon.yaml");
    fs::write(&path, bytes).expect("a temporary file can be written");
    let recipe =
        Recipe { namespace: "default".into(), origin: Origin::Local(path), ..Recipe::default() };
    let objects = block_on(Renderer::new(Default::default()).render(&recipe)).ok()?;
    Some(format!("{:#}", Json::from(objects)))
}
