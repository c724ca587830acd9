//! Changed folders of Terraform files, from their bytes to desired resources.
//!
//! An error points at a place that its file has. A comment, a byte order mark and CRLF change
//! nothing.

use moorage_core::Problem;
use moorage_engine::{Goal, Source, World};
use moorage_terraform::problem;

use super::{REFUSED, expressions, meaning};
use crate::{
    Case, Reception, Verdict,
    case::alike,
    cloud::EVERY_KIND,
    folder::Folder,
    mutate::{edges, json, spelling, text},
};

const SAMPLES: [&[(&str, &str)]; 4] = [
    &[
        ("main.tf", include_str!("../../../../examples/gke/main.tf")),
        ("variables.tf", include_str!("../../../../examples/gke/variables.tf")),
        ("network/main.tf", include_str!("../../../../examples/gke/network/main.tf")),
        ("terraform.tfvars", "name = \"quay\"\npools = {\n  a = { min = 2 }\n}\n"),
    ],
    &[("main.tf", EVERY_KIND)],
    &[
        ("main.tf", include_str!("../../samples/language.tf")),
        ("override.tf", "resource \"terraform_data\" \"epoch\" {\n  input = 1\n}\n"),
        ("epoch.tftpl", "%{ for name, team in teams ~}\n${name} = ${team.size}\n%{ endfor }\n"),
    ],
    &[
        ("main.tf.json", include_str!("../../samples/main.tf.json")),
        ("terraform.tfvars.json", r#"{"mtu": 1500, "ranges": {"pods": "10.4.0.0/14"}}"#),
    ],
];

pub fn case(case: &mut Case) -> Verdict {
    let sample = *case.pick(&SAMPLES);
    let (name, original) = if case.one_in(2) { sample[0] } else { *case.pick(sample) };
    let changed = match case.below(10) {
        0 => original.into(),
        _ if name.ends_with(".json") => json::mutated(case, original.as_bytes()),
        1 | 2 => (0..2).fold(original.into(), |text: Vec<u8>, _| mutate(case, &text)),
        _ => mutate(case, original.as_bytes()),
    };
    let read_with = |case: &Case, bytes: &[u8]| {
        case.show(name, bytes);
        let mut folder = Folder::new(sample);
        folder.0.insert(name, bytes.to_vec());
        read(&folder)
    };
    let first = read_with(case, &changed)?;
    if first.is_none() && changed == original.as_bytes() {
        return Err("a sound sample is refused".into());
    }

    // A template's line ends are part of its result.
    let resaved = spelling::resaved(case, &changed).filter(|_| !name.ends_with(".tftpl"));
    if let Some(mut resaved) = resaved.filter(|_| case.one_in(2)) {
        if !name.ends_with(".json") && !resaved.starts_with('\u{feff}') {
            resaved.insert_str(0, "# \"${é\r\n\r\n");
        }
        let second = read_with(case, resaved.as_bytes())?;
        let [first, second] = [&first, &second].map(|it| it.as_deref().unwrap_or(REFUSED));
        alike("saved another way, it", first, second)?;
    }
    Ok(Reception::of(&first.ok_or(())))
}

fn mutate(case: &mut Case, original: &[u8]) -> Vec<u8> {
    if case.one_in(3) {
        return text::mutate(case, original);
    }
    text::change_a_value(case, original, " = ", |case, old| match case.below(4) {
        0 => expressions::any(case),
        _ if old.starts_with('"') => expressions::quoted(&edges::near(case, old.trim_matches('"'))),
        1 => edges::near(case, old),
        _ => edges::number(case).into(),
    })
}

fn read(folder: &Folder) -> Result<Option<String>, String> {
    let evaluation = folder.terraform().map(|it| it.evaluate(&World::default(), Goal::Everything));
    let (meaning, problems) = match evaluation {
        Ok(it) => (meaning(&it), [it.errors, it.warnings, it.undecided].concat()),
        Err(errors) => (None, errors.into_iter().map(problem).collect()),
    };
    let files = folder.files();
    let is_astray = |problem: &&Problem| {
        problem.place.as_ref().is_some_and(|place| {
            files.text(&place.file).is_some_and(|text| text.get(place.bytes.clone()).is_none())
        })
    };
    match problems.iter().find(is_astray) {
        Some(problem) => Err(format!("this points at no text of its file: {problem:?}")),
        None => Ok(meaning),
    }
}
