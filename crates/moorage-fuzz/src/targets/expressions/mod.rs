//! Generated expressions, over every function and operator.
//!
//! Comments change nothing. A value survives JSON and YAML. What is known before the variables are
//! is what comes out once they are. A sensitive value is in nothing that is printed.

mod generate;

pub use generate::quoted;
use generate::{GAP, SIGNATURES};
use moorage_hcl::{Body, Configuration, Diagnostic, Goal, Host, Instance, Value, Variables};

use super::REFUSED;
use crate::{
    Case, Reception, Verdict,
    case::{alike, keeps_secret},
    folder::Folder,
};

const SURROUNDINGS: &str = include_str!("../../../samples/surroundings.tf");

pub fn fuzzed_functions() -> impl Iterator<Item = &'static str> {
    SIGNATURES.iter().map(|signature| signature.name)
}

/// A small one, on its own.
pub fn any(case: &mut Case) -> String {
    generate::expression(case, "any", 1).replace(GAP, " ")
}

pub fn case(case: &mut Case) -> Verdict {
    let depth = case.below(4);
    let written = if case.one_in(4) {
        generate::expression(case, "any", depth + 1)
    } else {
        let signature = case.pick(&SIGNATURES);
        generate::call(case, signature, depth)
    };
    let plain = written.replace(GAP, " ");
    case.show("expression", &plain);

    let (configuration, variables) = match folder(&plain).load() {
        Ok(loaded) => loaded,
        Err(errors) if errors.iter().any(|it| it.message.contains("the limit of")) => {
            return Ok(Reception::Refused);
        }
        Err(errors) => return Err(format!("a sound expression is not read: {}", errors[0])),
    };
    let probed = probe(&configuration, &variables);
    if !plain.contains("nonsensitive") {
        keeps_secret(&format!("{:?}", probed.as_ref().map(|body| value(body, "plain"))))?;
    }
    // Each call of `uuid` is told from the others by its place.
    if case.one_in(4) && !plain.contains("uuid(") {
        let commented = folder(&written.replace(GAP, " /* \" } é */ ")).load();
        let again = commented.and_then(|(files, variables)| probe(&files, &variables));
        alike("with comments, it", &shown(&probed), &shown(&again))?;
    }
    if let Ok(body) = &probed {
        let printed = |name| value(body, name).revealed().to_string();
        alike("after JSON, it", &printed("encoded"), &printed("after_json"))?;
        // As in OpenTofu, this key merges even in quotes.
        if !value(body, "plain").revealed().to_string().contains("\"<<\"") {
            alike("after YAML, it", &printed("encoded"), &printed("after_yaml"))?;
        }
        if plain.contains("var.") {
            check_foresight(&plain, &configuration, body)?;
        }
    }
    Ok(Reception::of(&probed))
}

/// An unknown has no type. Where types are made to agree, a number may yet become text, and a
/// clash that `try` would catch may yet show.
fn check_foresight(
    written: &str,
    configuration: &Configuration,
    actual: &Body,
) -> Result<(), String> {
    let unifies = [" ? ", "coalesce(", "setproduct("].iter().any(|it| written.contains(it));
    if unifies && written.contains("try(") {
        return Ok(());
    }
    let json = |body: &Body| {
        let text = value(body, "plain").to_json()?.to_string();
        Some(if unifies { text.replace('"', "") } else { text })
    };
    let foreseen = probe(configuration, &Variables::unknown(configuration));
    match (foreseen.ok().as_ref().and_then(json), json(actual)) {
        (Some(foreseen), Some(actual)) => alike("with unknown variables, it", &actual, &foreseen),
        _ => Ok(()),
    }
}

fn folder(expression: &str) -> Folder {
    Folder::new(&[
        ("main.tf", &format!("{SURROUNDINGS}\nlocals {{\n  it = {expression}\n}}\n")),
        ("note.txt", "é ${a}\n"),
        ("itself.tftpl", "${templatefile(\"itself.tftpl\", {})}"),
    ])
}

struct Probe(Body);

impl Host for Probe {
    fn instance(&mut self, instance: &Instance) -> Result<Value, Vec<Diagnostic>> {
        self.0 = instance.body.clone();
        Ok(Value::unknown())
    }
}

fn probe(configuration: &Configuration, variables: &Variables) -> Result<Body, Vec<Diagnostic>> {
    let mut probe = Probe(Body::default());
    let errors =
        configuration.evaluate(variables, "default", &mut probe, Goal::Everything).diagnostics;
    if errors.is_empty() { Ok(probe.0) } else { Err(errors) }
}

fn value<'a>(body: &'a Body, name: &str) -> &'a Value {
    &body.attribute(name).expect("the probe has it").value
}

fn shown(probed: &Result<Body, Vec<Diagnostic>>) -> String {
    probed.as_ref().map_or(REFUSED.into(), |body| value(body, "plain").revealed().to_string())
}
