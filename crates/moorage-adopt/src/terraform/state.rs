//! Reads version 4 of Terraform's state, which OpenTofu writes too.
//!
//! A state holds secrets in the clear. No error and no `Debug` output here quotes a value.

use std::{collections::BTreeMap, fmt};

use moorage_core::{Address, Json, Problem};
use moorage_hcl::{self as hcl, Key, Mode};
use moorage_terraform::decode_text;
use serde::Deserialize;

const VERSION: u64 = 4;

#[derive(Clone, Debug)]
pub struct State {
    origin: String,
    lineage: Option<String>,
    /// With the key of a deposed object, so that each current one comes first.
    objects: BTreeMap<(Address, Option<String>), Object>,
}

/// One instance of a resource or data source.
#[derive(Clone)]
pub struct Object {
    /// As moorage and Terraform both print it: `module.a["x"].google_foo.b[0]`.
    pub address: Address,
    pub is_data: bool,
    pub type_name: String,
    pub status: Status,
    /// A JSON object, with nested blocks as lists. Any value in it may be a secret.
    pub attributes: Json,
    /// The paths in `attributes` that Terraform marked as sensitive.
    pub sensitive: Vec<Vec<Step>>,
    /// The blocks that it depends on, directly or not. Their addresses have no keys.
    pub dependencies: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    Current,
    /// Its create or a provisioner failed, or the user said so. Terraform would replace it.
    Tainted,
    /// It was replaced, and is yet to be deleted.
    Deposed(String),
}

/// One step of a path into an object's attributes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Key(String),
    Index(usize),
}

#[derive(Deserialize)]
struct Resource {
    module: Option<String>,
    mode: String,
    #[serde(rename = "type")]
    type_name: String,
    name: String,
    instances: Option<Vec<Instance>>,
}

#[derive(Deserialize)]
struct Instance {
    #[serde(default)]
    index_key: Json,
    status: Option<String>,
    deposed: Option<String>,
    #[serde(default)]
    attributes: Json,
    #[serde(default)]
    sensitive_attributes: Json,
    dependencies: Option<Vec<String>>,
}

impl State {
    /// `origin` names it in messages. An empty file is a state with nothing in it, as in Terraform.
    pub fn parse(origin: &str, bytes: &[u8]) -> Result<Self, Problem> {
        let refusal = |what: &str| Problem::new(format!("Terraform's state at {origin} {what}"));
        let pull = "give the file that `terraform state pull` prints";
        let text = decode_text(bytes).ok_or_else(|| refusal("is not text").hint(pull))?;
        let mut state = Self { origin: origin.to_owned(), lineage: None, objects: BTreeMap::new() };
        if text.trim().is_empty() {
            return Ok(state);
        }
        let mut document: Json = serde_json::from_str(&text).map_err(|error| {
            let fault = if error.is_eof() { "is cut short" } else { "is not JSON" };
            refusal(&format!("{fault}, at line {}, column {}", error.line(), error.column()))
                .hint(pull)
        })?;
        check_format(&document).map_err(|(what, hint)| refusal(&what).hint(hint))?;

        state.lineage = document["lineage"].as_str().filter(|it| !it.is_empty()).map(String::from);
        let corrupt = |what: String| refusal(&format!("is corrupt: {what}")).hint(pull);
        let resources = match document["resources"].take() {
            Json::Array(resources) => resources,
            Json::Null => Vec::new(),
            _ => return Err(corrupt("`resources` is not a list".to_owned())),
        };
        for (index, resource) in resources.into_iter().enumerate() {
            let objects = objects_of(resource);
            for object in objects.map_err(|fault| corrupt(format!("resources[{index}] {fault}")))? {
                let deposed = match &object.status {
                    Status::Deposed(key) => Some(key.clone()),
                    _ => None,
                };
                if let Some(twin) = state.objects.insert((object.address.clone(), deposed), object)
                {
                    return Err(corrupt(format!("it has {} twice", twin.address)));
                }
            }
        }
        Ok(state)
    }

    pub fn origin(&self) -> &str {
        &self.origin
    }

    /// What every version of this state has, and no other state.
    pub fn lineage(&self) -> Option<&str> {
        self.lineage.as_deref()
    }

    /// By address. Deposed objects are among them.
    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        self.objects.values()
    }

    /// The object at `address`, which may be tainted and is never a deposed one.
    pub fn get(&self, address: &Address) -> Option<&Object> {
        self.objects.get(&(address.clone(), None))
    }
}

impl Object {
    /// A top-level attribute that is text, and not empty.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.attributes[name].as_str().filter(|text| !text.is_empty())
    }
}

impl fmt::Debug for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut object = f.debug_struct("Object");
        object.field("address", &self.address).field("status", &self.status).finish_non_exhaustive()
    }
}

fn check_format(document: &Json) -> Result<(), (String, &'static str)> {
    let pull = "give the file that `terraform state pull` prints";
    let has = |key| document.get(key).is_some();
    let (what, hint) = match document["version"].as_u64() {
        _ if has("encrypted_data") => {
            ("is encrypted".into(), "give the file that `tofu state pull` prints")
        }
        _ if has("backend") => ("is a backend's settings, and not a state".into(), pull),
        Some(VERSION) => return Ok(()),
        Some(version @ ..VERSION) => (
            format!("has version {version}, and moorage reads version {VERSION}"),
            "Terraform 0.12 and later rewrite it at their first apply",
        ),
        Some(version) => (
            format!("has version {version}, and this moorage reads version {VERSION}"),
            "upgrade moorage",
        ),
        None if has("format_version") && has("records") => ("is moorage's own state".into(), pull),
        None if has("format_version") => ("is output of `terraform show -json`".into(), pull),
        None => ("has no `version`, so it is not a state".into(), pull),
    };
    Err((what, hint))
}

fn objects_of(resource: Json) -> Result<Vec<Object>, &'static str> {
    // The parser's own message may quote a secret.
    let Resource { module, mode, type_name, name, instances } = serde_json::from_value(resource)
        .map_err(|_| "lacks its mode, type or name, or has a field of the wrong type")?;
    let prefix = match mode.as_str() {
        "managed" => "",
        "data" => "data.",
        // Its values last for one run.
        "ephemeral" => return Ok(Vec::new()),
        _ => return Err("has an unknown mode"),
    };
    let module = module.filter(|path| !path.is_empty()).map(|path| path + ".").unwrap_or_default();
    let block = format!("{module}{prefix}{type_name}.{name}");
    let Some((block, "")) = hcl::Address::parse_prefix(&block) else {
        return Err("has a module, type or name that makes no address");
    };
    let object = |instance: Instance| {
        let key = match &instance.index_key {
            Json::Null => None,
            Json::String(name) => Some(Key::Name(name.as_str().into())),
            index => {
                let index = index.as_u64().and_then(|index| index.try_into().ok());
                Some(Key::Index(index.ok_or("has a key that is neither a string nor an index")?))
            }
        };
        let status = match (instance.deposed.filter(|key| !key.is_empty()), &instance.status) {
            (Some(key), _) => Status::Deposed(key),
            (None, Some(status)) if status == "tainted" => Status::Tainted,
            (None, Some(status)) if !status.is_empty() => return Err("has an unknown status"),
            (None, _) => Status::Current,
        };
        if !instance.attributes.is_object() {
            return Err("has an instance with no `attributes`, as before Terraform 0.12");
        }
        let paths = instance.sensitive_attributes.as_array().into_iter().flatten();
        Ok(Object {
            address: Address::new(hcl::Address { key, ..block.clone() }.to_string()),
            is_data: block.mode == Mode::Data,
            type_name: type_name.clone(),
            status,
            sensitive: paths.map(path).collect(),
            attributes: instance.attributes,
            dependencies: instance.dependencies.unwrap_or_default(),
        })
    };
    instances.into_iter().flatten().map(object).collect()
}

/// As far as it can be read, so that a step of an unknown form marks more and never less.
fn path(steps: &Json) -> Vec<Step> {
    let step = |step: &Json| match step["value"].get("value").unwrap_or(&step["value"]) {
        Json::String(key) => Some(Step::Key(key.clone())),
        index => Some(Step::Index(index.as_u64()?.try_into().ok()?)),
    };
    steps.as_array().into_iter().flatten().map_while(step).collect()
}
