//! What Terraform must be told when it takes back a deployment: an `import` block for each
//! resource that its state lacks, and a comment where there can be none.

use moorage_core::{Address, Fields, Json, Model, Problem, Record, Value};
use moorage_terraform::{catalogue, model_of};

use super::{Object, State, attributes, witness::is_local};
use crate::Holding;

/// The provider reads neither back as it was written, and takes the difference for an edit.
const POOL_ADVICE: &str =
    "# If its block has a name_prefix, or gives its cluster by id, add that to ignore_changes.\n";

#[derive(Default)]
pub struct Imports {
    /// In Terraform's language.
    pub blocks: String,
    pub warnings: Vec<Problem>,
}

/// `state` is `None` if Terraform has none.
pub fn imports(holdings: &[Holding], state: Option<&State>) -> Imports {
    let (catalogue, mut imports) = (catalogue(), Imports::default());
    // An inline pool comes with its cluster.
    for holding in holdings.iter().filter(|holding| !holding.record.is_part) {
        let Holding { address, record, .. } = holding;
        let Some(model) = catalogue.get(&record.kind) else { continue };
        let object = state.and_then(|state| state.get(address));
        if object.is_some_and(|object| is_the_same(model, object, record)) {
            continue;
        }
        imports.blocks += &format!("\n{}", block(holding, model, object.is_some()));
        let users = holdings.iter().filter(|other| other.record.needs.contains(&record.id));
        let users = Vec::from_iter(users.map(|user| user.address.as_str())).join(", ");
        let is_random = record.kind.as_str().starts_with("local.random.");
        if is_random && !users.is_empty() && import_id(model, record).is_err() {
            let message =
                format!("Terraform will give {address} another value, and may replace {users}");
            imports
                .warnings
                .push(Problem::new(message).hint("write its value into the files first"));
        }
    }
    if imports.blocks.contains("import {") {
        let problem = Problem::new(
            "Terraform replaces what it imports if an immutable field reads otherwise than it is written",
        );
        imports.warnings.push(problem.hint("read its plan before you apply it"));
    }
    imports
}

fn block(Holding { address, record, .. }: &Holding, model: &dyn Model, is_taken: bool) -> String {
    let (name, mut text) = (comment(address), String::new());
    if record.covers.is_some() {
        return format!("# {name} is left from an unfinished replacement: delete it yourself.\n");
    }
    let id = match import_id(model, record) {
        Ok(id) => id,
        Err(consequence) => return format!("# {name} has no import: {consequence}.\n"),
    };
    if is_taken {
        text +=
            &format!("# Terraform's state has an earlier {name}: `terraform state rm` it first.\n");
    }
    if is_local(model) {
        text += "# An import sets no keepers, triggers or options: see that the plan keeps it.\n";
    }
    if record.kind.as_str() == "gcp.container.node_pool" {
        text += POOL_ADVICE;
    }
    text + &format!("import {{\n  to = {address}\n  id = {}\n}}\n", quoted(&id))
}

/// Terraform finds a resource by its name, so one that was replaced under that name needs nothing.
fn is_the_same(model: &dyn Model, object: &Object, record: &Record) -> bool {
    if model_of(&object.type_name).is_none_or(|of| of.kind() != record.kind) {
        return false;
    }
    if is_local(model) {
        let chosen = attributes::generated(model, &object.attributes, &record.applied);
        return chosen
            .iter()
            .all(|(path, value)| record.generated.get(path).is_none_or(|ours| ours == value));
    }
    attributes::named(model, &object.attributes, &record.applied)
        .is_some_and(|(id, _)| id == record.id)
}

/// The id in the provider's form, or else what comes of there being none.
fn import_id(model: &dyn Model, record: &Record) -> Result<String, &'static str> {
    const ANEW: &str = "Terraform will make it anew, and change whatever uses its value";
    const HARMLESS: &str = "Terraform will apply it again, which changes nothing";
    let values = record.values().unwrap_or_default();
    let values = model.predict(&values).into_iter().chain(values).collect::<Fields>();
    let plain = |path: &str| match values.get(path).filter(|_| !record.sensitive.contains(path)) {
        Some(Value::Text(text)) => Ok(text.clone()),
        Some(Value::Int(number)) => Ok(number.to_string()),
        _ => Err(ANEW),
    };
    let id = record.id.as_str();
    Ok(match record.kind.as_str() {
        "gcp.compute.router_nat" => id.replacen("/nats/", "/", 1),
        "gcp.serviceusage.service" => format!("{}/{}", plain("project")?, plain("service")?),
        "gcp.serviceusage.service_identity" => return Err(HARMLESS),
        kind if kind.ends_with("_iam_member") => {
            let holder = id.split(' ').next().unwrap_or_default();
            let is_project = kind == "gcp.resourcemanager.project_iam_member";
            let holder = holder.strip_prefix("projects/").filter(|_| is_project).unwrap_or(holder);
            let grant = [
                Some(holder),
                values.text("role"),
                values.text("member"),
                values.text("condition.title"),
            ];
            Vec::from_iter(grant.into_iter().flatten()).join(" ")
        }
        "kube.config_map" | "kube.namespace" | "kube.service_account" => plain("id")?,
        _ if model.is_in_cluster() => return Err(HARMLESS),
        "local.random.id" => match values.text("prefix").filter(|prefix| !prefix.is_empty()) {
            Some(_) => format!("{},{}", plain("prefix")?, plain("id")?),
            None => plain("id")?,
        },
        "local.random.integer" => [plain("result")?, plain("min")?, plain("max")?].join(","),
        "local.random.string" | "local.random.uuid" => plain("result")?,
        "local.time.static" => plain("rfc3339")?,
        "local.random.bytes" | "local.random.password" => {
            return Err("its value is a secret, so Terraform will make another");
        }
        "local.data" | "local.null" | "local.time.sleep" => {
            return Err("Terraform will make it anew, and run its provisioners");
        }
        _ if is_local(model) => return Err(ANEW),
        _ => id.to_owned(),
    })
}

fn quoted(text: &str) -> String {
    Json::from(text.replace("${", "$${").replace("%{", "%%{")).to_string()
}

/// An address escapes its line breaks, but that of an outgoing resource ends in a bare id.
fn comment(address: &Address) -> String {
    address.as_str().replace(['\n', '\r'], " ")
}
