//! Folders that also hold what moorage does not support. Terraform keeps those blocks, and
//! references to them see what its state has.

use std::collections::{BTreeMap, BTreeSet};

use moorage_core::{Json, Problem};
use moorage_hcl::{self as hcl, Body, Instance, Mode, Outline, Span, Value as Hcl};
use serde::{Deserialize, Serialize};

use crate::{
    host::{Host, Seen},
    place,
    types::{DATA_SOURCES, RESOURCES},
};

/// Older states do not mark what only the provider's schema says is sensitive.
const SECRET_ENDINGS: [&str; 12] = [
    "auth_string",
    "password",
    "plaintext",
    "private_key",
    "private_key_openssh",
    "private_key_pem",
    "secret",
    "secret_binary",
    "secret_data",
    "secret_key",
    "secret_string",
    "token",
];
/// Where a type with `secret` in its name keeps it.
const SECRET_CONTENTS: [&str; 4] = ["binary_data", "data", "data_json", "value"];

/// What Terraform's state has of the instances that are left to it. It may hold secrets.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct LeftValues {
    /// Where the state was looked for. `None` where files are only checked: nothing is then known,
    /// and nothing is lacking.
    origin: Option<String>,
    objects: BTreeMap<String, LeftObject>,
    /// The blocks that each managed instance depends on.
    #[serde(default)]
    pub(crate) dependencies: BTreeMap<String, BTreeSet<String>>,
    #[serde(default)]
    pub(crate) is_absent: bool,
}

#[derive(Clone, Serialize, Deserialize)]
struct LeftObject {
    attributes: Json,
    /// An index is written as its digits.
    sensitive: Vec<Vec<String>>,
}

impl LeftValues {
    pub fn new(origin: impl Into<String>) -> Self {
        Self { origin: Some(origin.into()), ..Self::default() }
    }

    /// For a state that was not found, or cannot be read.
    pub fn absent(origin: impl Into<String>) -> Self {
        Self { is_absent: true, ..Self::new(origin) }
    }

    /// Keeps an instance of the state, if its type is one that is left to Terraform.
    pub fn insert(&mut self, address: &str, attributes: &Json, mut sensitive: Vec<Vec<String>>) {
        let Some(parsed) = left_address(address) else { return };
        if parsed.type_name.contains("secret") {
            sensitive.extend(SECRET_CONTENTS.map(|name| vec![name.to_owned()]));
        }
        let object = LeftObject { attributes: attributes.clone(), sensitive };
        self.objects.insert(address.to_owned(), object);
    }

    /// Notes the blocks that an instance depends on, if it is a resource that is left to Terraform.
    pub fn depend(&mut self, address: &str, blocks: &[String]) {
        if left_address(address).is_some_and(|parsed| parsed.mode == Mode::Managed) {
            self.dependencies.entry(address.to_owned()).or_default().extend(blocks.iter().cloned());
        }
    }
}

fn left_address(text: &str) -> Option<hcl::Address> {
    let (address, _) = hcl::Address::parse_prefix(text)?;
    is_left(address.mode, &address.type_name).then_some(address)
}

impl LeftObject {
    fn value(&self) -> Hcl {
        let sensitive: Vec<_> = self.sensitive.iter().map(Vec::as_slice).collect();
        marked(&self.attributes, &sensitive)
    }
}

fn marked(json: &Json, sensitive: &[&[String]]) -> Hcl {
    let child = |key: &str, item: &Json| {
        let below = sensitive.iter().filter(|path| path.first().is_some_and(|step| step == key));
        let is_secret = SECRET_ENDINGS.iter().any(|ending| key.ends_with(ending))
            && item.as_str().is_some_and(|text| !text.is_empty());
        marked(item, &below.map(|path| &path[1..]).collect::<Vec<_>>()).marked(is_secret)
    };
    let value = match without_type(json) {
        Json::Array(items) => {
            Hcl::tuple(items.iter().enumerate().map(|(at, item)| child(&at.to_string(), item)))
        }
        Json::Object(entries) => {
            Hcl::object(entries.iter().map(|(key, item)| (key, child(key, item))))
        }
        plain => Hcl::from_json(plain),
    };
    // A step into a set is the element itself, and leads nowhere here.
    let leads_nowhere = |path: &&[String]| match (path.first(), without_type(json)) {
        (None, _) => true,
        (Some(step), Json::Array(items)) => !step.parse().is_ok_and(|at: usize| at < items.len()),
        _ => false,
    };
    value.marked(sensitive.iter().any(leads_nowhere))
}

/// A state writes a value of no fixed type, like another state's `outputs`, beside its type.
fn without_type(json: &Json) -> &Json {
    let is_type = |ty: &Json| match ty {
        Json::Array(parts) => parts.len() >= 2 && parts[0].is_string(),
        _ => ["string", "number", "bool"].iter().any(|name| ty == name),
    };
    match (json.as_object(), json.get("value")) {
        (Some(entries), Some(value)) if entries.len() == 2 && is_type(&json["type"]) => value,
        _ => json,
    }
}

pub(crate) fn is_left(mode: Mode, type_name: &str) -> bool {
    match mode {
        Mode::Managed => !RESOURCES.contains_key(type_name) || moorage_gcp::is_declined(type_name),
        Mode::Data => !DATA_SOURCES.contains_key(type_name),
    }
}

pub(crate) fn listing(Outline { mode, type_name, name, span, .. }: &Outline) -> Problem {
    let prefix = if *mode == Mode::Data { "data." } else { "" };
    Problem::new(format!("{prefix}{type_name}.{name} is left to Terraform")).at(&place(span))
}

impl Host<'_> {
    /// What a reference to an instance that is left to Terraform sees.
    pub(crate) fn left(&mut self, values: &LeftValues, instance: &Instance) -> Hcl {
        let address = instance.address.to_string();
        let object = values.objects.get(&address).filter(|_| !instance.placeholder);
        let is_lacking = object.is_none() && values.origin.is_some();
        let seen = Seen {
            resources: self.resources_behind(instance),
            is_pending: false,
            is_changing: false,
            lacks: is_lacking.then(|| instance.address.clone()).into_iter().collect(),
        };
        self.seen.insert(instance.address.clone(), seen);
        object.map_or_else(Hcl::unknown, LeftObject::value)
    }

    /// The instances that Terraform's state lacks and that `instance` has no value without.
    pub(crate) fn lacked_by(&self, instance: &Instance) -> BTreeSet<hcl::Address> {
        if unknown_spans(instance).is_empty() {
            return BTreeSet::new();
        }
        let needed = instance.depends_on.iter().filter_map(|a| Some((a, self.seen.get(a)?)));
        let awaits_ours = needed.clone().any(|(_, seen)| seen.is_pending && seen.lacks.is_empty());
        // What `depends_on` names need not be referred to, if something else explains the unknown.
        needed
            .filter(|(address, _)| !(awaits_ours && instance.explicit_depends_on.contains(address)))
            .flat_map(|(_, seen)| seen.lacks.iter().cloned())
            .collect()
    }

    /// A destroy goes by the ledger, so this stops only an apply.
    pub(crate) fn require_left_values(&mut self, instance: &Instance) {
        let origin = self.terraform.left.as_ref().and_then(|values| values.origin.as_ref());
        let Some(origin) = origin.filter(|_| !instance.placeholder) else { return };
        let (spans, files) = (unknown_spans(instance), self.terraform.configuration().files());
        for lacked in self.lacked_by(instance) {
            let reference = format!("{}.{}", lacked.type_name, lacked.name);
            let refers_to_it = |span: &&&Span| {
                let text = files.text(&span.file).unwrap_or_default();
                text.get(span.range.clone()).is_some_and(|text| text.contains(&reference))
            };
            let span = spans.iter().find(refers_to_it).unwrap_or(&spans[0]);
            let message = format!(
                "{} needs {lacked}, which is left to Terraform and is not in its state at {origin}",
                instance.address
            );
            let hint = format!(
                "run `terraform apply -target='{lacked}'` first, or give --terraform-state"
            );
            self.undecided.push(Problem::new(message).hint(hint).at(&place(span)));
        }
    }

    /// For a `count` or `for_each` that is unknown, perhaps for want of Terraform's values.
    pub(crate) fn hint_at_lacks(&self) -> Option<String> {
        const NAMED: usize = 4;
        let origin = self.terraform.left.as_ref()?.origin.as_ref()?;
        let lacked: BTreeSet<_> = self.seen.values().flat_map(|seen| &seen.lacks).collect();
        let named = Vec::from_iter(lacked.iter().take(NAMED).map(ToString::to_string)).join(", ");
        let more = if lacked.len() > NAMED { " and more" } else { "" };
        (!lacked.is_empty()).then(|| {
            format!(
                "it may need what is left to Terraform, whose state at {origin} lacks \
                 {named}{more}; apply that first, or give --terraform-state"
            )
        })
    }
}

/// Of the attributes and blocks that are unknown, in the instance or in its provider's block.
fn unknown_spans(instance: &Instance) -> Vec<&Span> {
    fn within<'b>(body: &'b Body, spans: &mut Vec<&'b Span>) {
        let unknown = body.attributes.iter().filter(|a| a.value.contains_unknown());
        spans.extend(unknown.map(|attribute| &attribute.span));
        for block in &body.blocks {
            spans.extend(block.unknown.then_some(&block.span));
            within(&block.body, spans);
        }
    }
    let mut spans = Vec::new();
    within(&instance.body, &mut spans);
    instance.provider.body.iter().for_each(|body| within(body, &mut spans));
    spans
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn value(attributes: Json, sensitive: &[&[&str]]) -> Hcl {
        let path = |steps: &&[&str]| steps.iter().map(|step| (*step).to_owned()).collect();
        LeftObject { attributes, sensitive: sensitive.iter().map(path).collect() }.value()
    }

    fn is_hidden(object: &Hcl, name: &str) -> bool {
        object.as_entries().unwrap()[name].contains_sensitive()
    }

    #[test]
    fn a_value_is_sensitive_by_its_mark_or_its_name() {
        let attributes = json!({
            "name": "db", "users": [{"pin": "1"}], "keys": ["a"], "root_password": "x", "token": "",
        });
        let object = value(attributes, &[&["users", "0", "pin"], &["keys", "a"]]);
        let hidden = ["name", "users", "keys", "root_password", "token"];
        assert_eq!(hidden.map(|name| is_hidden(&object, name)), [false, true, true, true, false]);
    }

    #[test]
    fn a_value_of_no_fixed_type_is_taken_out_of_its_wrapper() {
        let outputs = json!({"value": {"net": "n"}, "type": ["object", {"net": "string"}]});
        let record = json!({"value": "1.2.3.4", "type": "A"});
        let object = value(json!({"outputs": outputs, "record": record}), &[]);
        assert_eq!(object.to_json(), Some(json!({"outputs": {"net": "n"}, "record": record})));
    }
}
