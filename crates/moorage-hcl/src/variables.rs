//! The values of the root module's variables, and where they come from.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::diagnostic::Report;
use crate::expression::constant;
use crate::files::{self, FormatVersion, Kind};
use crate::module::Variable;
use crate::syntax::{self, Lowering, Source};
use crate::value::{decode_json, encode_json};
use crate::{Configuration, Diagnostic, Span, Value};

/// What the user gave besides the files in the root folder.
#[derive(Clone, Default)]
pub struct Inputs {
    /// Names and values. Those that do not start with `TF_VAR_` are skipped.
    pub environment: Vec<(String, String)>,
    /// In command line order: the last one wins.
    pub arguments: Vec<Argument>,
}

#[derive(Clone)]
pub enum Argument {
    /// What followed `-var`: `name=value`.
    Var(String),
    /// What followed `-var-file`. A relative path starts at the root folder.
    VarFile(String),
}

/// The values given for the root module's variables. Its stored form holds the sensitive ones in
/// clear; `Debug` shows names only.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Variables {
    version: FormatVersion,
    given: BTreeMap<String, Given>,
}

/// A value before conversion to its variable's type: unknown, or one that JSON holds exactly.
#[derive(Clone, PartialEq)]
struct Given(Value);

impl Variables {
    /// Every variable unknown, even those with a default, to check a configuration by itself.
    pub fn unknown(configuration: &Configuration) -> Self {
        let names = configuration.graph.root().variables.keys();
        let given = names.map(|name| (name.clone(), Given(Value::unknown()))).collect();
        Variables { version: FormatVersion, given }
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Value> {
        self.given.get(name).map(|given| &given.0)
    }
}

pub(crate) fn gather(
    configuration: &Configuration,
    inputs: &Inputs,
) -> Result<(Variables, Vec<Diagnostic>), Vec<Diagnostic>> {
    let declared = &configuration.graph.root().variables;
    let mut gathering = Gathering {
        configuration,
        declared,
        offers: BTreeMap::new(),
        report: Report::default(),
        unreadable: false,
    };
    for (key, text) in &inputs.environment {
        if let Some(variable) = key.strip_prefix("TF_VAR_").and_then(|name| declared.get(name)) {
            gathering.offer_text(variable, text, key);
        }
    }
    for path in automatic_files(configuration) {
        gathering.offer_file(&path);
    }
    for argument in &inputs.arguments {
        match argument {
            Argument::Var(assignment) => gathering.offer_assignment(assignment),
            Argument::VarFile(path) => gathering.offer_file(&files::clean(path)),
        }
    }
    gathering.finish()
}

/// The variables files that are read without being named, weakest first.
fn automatic_files(configuration: &Configuration) -> Vec<String> {
    let listing = configuration.files.list(".").unwrap_or_default();
    let names = || listing.iter().filter(|(_, kind)| **kind == Kind::File).map(|(name, _)| name);
    let stem = |name: &'_ str| name.strip_suffix(".json").unwrap_or(name).to_owned();
    let main = names().filter(|name| stem(name) == "terraform.tfvars");
    main.chain(names().filter(|name| stem(name).ends_with(".auto.tfvars"))).cloned().collect()
}

struct Gathering<'a> {
    configuration: &'a Configuration,
    declared: &'a BTreeMap<String, Arc<Variable>>,
    /// The strongest offer so far for each variable. Errors in weaker ones do not matter.
    offers: BTreeMap<&'a str, Offer>,
    report: Report,
    /// Some input could not be read, and may have held the values that seem to be missing.
    unreadable: bool,
}

struct Offer {
    value: Result<Value, Diagnostic>,
    origin: String,
    span: Option<Span>,
}

impl<'a> Gathering<'a> {
    fn offer_assignment(&mut self, assignment: &str) {
        let Some((name, text)) = assignment.split_once('=') else {
            self.unreadable = true;
            let error = Diagnostic::error("a -var argument has no `=`");
            return self.report.push(error.with_hint("write -var NAME=VALUE"));
        };
        match self.declared.get(name) {
            Some(variable) => self.offer_text(variable, text, "-var"),
            None => self.undeclared(Diagnostic::error, name, "-var", None),
        }
    }

    fn offer_text(&mut self, variable: &'a Variable, text: &str, origin: &str) {
        let value = if variable.takes_plain_text {
            Ok(Value::string(text))
        } else {
            let mut report = Report::default();
            syntax::standalone_expression(&Source::new(origin, text.into()), &mut report)
                .ok_or_else(|| report.finish().swap_remove(0))
                .and_then(|expression| constant(&expression))
        };
        let value = value.map_err(|error| Diagnostic { span: None, ..error });
        self.offers.insert(&variable.name, Offer { value, origin: origin.into(), span: None });
    }

    fn offer_file(&mut self, path: &str) {
        let secret = self.declared.values().any(|variable| variable.sensitive);
        let entries = (self.configuration.files.read_variables(path, secret))
            .map_err(|cause| Diagnostic::error(format!("cannot read {path}: {cause}")))
            .and_then(|bytes| Source::decode(path, &bytes))
            .and_then(|source| {
                if !path.ends_with(".json") {
                    return native_offers(&source);
                }
                syntax::json::warn_if_blank(&source, &mut self.report);
                json_offers(&source)
            });
        let entries = self.report.accept(entries);
        self.unreadable |= entries.is_none();
        for (name, offer) in entries.into_iter().flatten() {
            match self.declared.get(&name) {
                Some(variable) => _ = self.offers.insert(&variable.name, offer),
                None => self.undeclared(Diagnostic::warning, &name, path, offer.span),
            }
        }
    }

    fn undeclared(
        &mut self,
        diagnostic: fn(String) -> Diagnostic,
        name: &str,
        origin: &str,
        span: Option<Span>,
    ) {
        let message = format!("{origin} sets `{name}`, but no such variable is declared");
        let names = self.declared.keys().map(String::as_str);
        if !self.report.is_full() || span.is_none() {
            self.report.push(Diagnostic { span, ..diagnostic(message).suggesting(name, names) });
        }
    }

    fn finish(mut self) -> Result<(Variables, Vec<Diagnostic>), Vec<Diagnostic>> {
        let mut variables = Variables::default();
        for (name, variable) in self.declared {
            match self.offers.remove(name.as_str()) {
                Some(offer) => {
                    let given = self.report.accept(offer.checked(variable));
                    variables.given.extend(given.map(|given| (name.clone(), given)));
                }
                None if variable.default.is_some() || self.unreadable => {}
                None => self.report.push(variable.missing()),
            }
        }
        match self.report.errors() {
            0 => Ok((variables, self.report.finish())),
            _ => Err(self.report.finish()),
        }
    }
}

impl Offer {
    fn checked(self, variable: &Variable) -> Result<Given, Diagnostic> {
        let invalid = |cause: &str, span: Option<&Span>| {
            let (name, origin) = (&variable.name, &self.origin);
            Diagnostic::error(format!("invalid value for variable `{name}` from {origin}: {cause}"))
                .at(span.or(self.span.as_ref()).unwrap_or(&variable.span))
        };
        let value = self.value.as_ref().map_err(|error| {
            // A mistyped secret is easily taken for a name, which the error would quote.
            let cause =
                if variable.sensitive { "it is not a literal value" } else { &error.message };
            invalid(cause, error.span.as_ref())
                .with_hint("write it as in a .tf file, with text in double quotes")
        })?;
        // Going through the stored form now means that a saved plan sees the very same value.
        let value = decode_json(&encode_json(value)).map_err(|cause| invalid(&cause, None))?;
        variable.accept(&value).map_err(|cause| invalid(&cause, None))?;
        Ok(Given(value))
    }
}

fn native_offers(source: &Source) -> Result<Vec<(String, Offer)>, Diagnostic> {
    let body = syntax::parse_body(source)?;
    if let Some(block) = body.blocks().next() {
        return Err(Diagnostic::error("a variables file cannot hold blocks")
            .at(&source.header(block))
            .with_hint("write NAME = VALUE"));
    }
    let offers = body.attributes().map(|attribute| {
        let mut report = Report::default();
        let value = Lowering::new(source, &mut report)
            .closed(&attribute.value)
            .ok_or_else(|| report.finish().swap_remove(0))
            .and_then(|expression| constant(&expression));
        let span = Some(source.span_of(&attribute.key));
        (attribute.key.to_string(), Offer { value, origin: source.name().into(), span })
    });
    Ok(offers.collect())
}

fn json_offers(source: &Source) -> Result<Vec<(String, Offer)>, Diagnostic> {
    if source.text.trim().is_empty() {
        return Ok(Vec::new());
    }
    let invalid =
        |cause: &str| Diagnostic::error(format!("cannot read {}: {cause}", source.name()));
    let document = decode_json(&source.text).map_err(|cause| invalid(&cause))?;
    let entries = document.as_entries().ok_or_else(|| invalid("it must hold a JSON object"))?;
    syntax::json::check_names(source)?;
    // In Terraform's JSON syntax, this key is a comment.
    let offers = entries.iter().filter(|(name, _)| *name != "//").map(|(name, value)| {
        let origin = source.name().to_owned();
        (name.clone(), Offer { value: Ok(value.clone()), origin, span: None })
    });
    Ok(offers.collect())
}

impl fmt::Debug for Variables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Variables").field(&self.given.keys()).finish()
    }
}

impl Serialize for Given {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (!self.0.is_unknown()).then(|| encode_json(&self.0)).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Given {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Option::<String>::deserialize(deserializer)? {
            Some(json) => decode_json(&json).map(Given).map_err(de::Error::custom),
            None => Ok(Given(Value::unknown())),
        }
    }
}
