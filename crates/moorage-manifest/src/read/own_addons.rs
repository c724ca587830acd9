//! The user's own addons: the charts and manifests of `spec.addons`, and additional objects.

use super::refuse_repeats;
use crate::{
    AdditionalObject, AddonSource, CATALOGUE, OwnAddon, Written,
    field::Field,
    object::{CLUSTER_LABEL, Object},
    report::{Report, did_you_mean, listed, quoted},
    syntax::{self, Parsed},
    yaml::Node,
};

/// Helm's limit for a release.
const LONGEST_NAME: usize = 53;

pub(super) fn read(list: &Field<'_>) -> Vec<OwnAddon> {
    let errors = list.report.error_count();
    let addons: Vec<_> =
        list.items().iter().filter(|it| !it.is_rejected()).filter_map(addon).collect();
    refuse_repeats(addons.iter().map(|addon| &addon.name), "addon", list.report);
    // An entry that was in error may be the one that another needs.
    if list.report.error_count() > errors {
        return addons;
    }
    let names = || addons.iter().map(|addon| addon.name.as_str()).chain(needable());
    for needed in addons.iter().flat_map(|addon| &addon.needs) {
        if names().all(|name| name != **needed) {
            let hint = did_you_mean(needed, names());
            let hint = hint.unwrap_or("name one of `addons`, or one of the catalogue".into());
            list.report.error(&needed.place, format!("there is no addon {}", quoted(needed)), hint);
        }
    }
    in_order(addons, list.report)
}

/// Without the label that says whose it is, which `get` adds and which is for moorage alone.
pub(super) fn additional_object(written: &Object<'_>) -> AdditionalObject {
    let mut object = written.root.to_untyped_json();
    if let Some(metadata) = object["metadata"].as_object_mut()
        && let Some(labels) = metadata.get_mut("labels").and_then(|it| it.as_object_mut())
    {
        labels.remove(CLUSTER_LABEL);
        if labels.is_empty() {
            metadata.remove("labels");
        }
    }
    AdditionalObject { name: written.name.clone(), object }
}

/// The additional objects come after every addon.
fn needable<'a>() -> impl Iterator<Item = &'a str> {
    CATALOGUE.into_iter().filter(|name| *name != "additional-objects")
}

fn addon(entry: &Field<'_>) -> Option<OwnAddon> {
    let source = match (entry.get("manifest").text(), entry.get("chart").text()) {
        (Some(location), None) => manifests(entry, &location)?,
        (None, Some(name)) => chart(entry, &name)?,
        _ => {
            entry.error("has an entry with both or neither of `manifest` and `chart`", "write one");
            return None;
        }
    };
    let values = entry.get("values").node().map(Node::to_untyped_json);
    let namespace = entry.get("namespace").parse(|text| label(text, 63));
    Some(OwnAddon {
        place: entry.place.clone(),
        name: name(&entry.get("name"), &source)?,
        version: entry.get("version").parse(version).map(|version| version.value),
        namespace: namespace.map_or("default".into(), |namespace| namespace.value),
        values: values.unwrap_or_else(|| serde_json::json!({})),
        needs: entry.get("needs").parse_each(|text| label(text, LONGEST_NAME)),
        source,
    })
}

fn manifests(entry: &Field<'_>, location: &str) -> Option<AddonSource> {
    refuse(entry, &["repository", "values"], "is for a `chart`");
    let field = entry.get("manifest");
    match location.split_once("://") {
        None => {
            refuse(entry, &["sha256"], "is for a `manifest` at a URL");
            Some(AddonSource::Path(location.to_owned()))
        }
        Some(("http" | "https", _)) => {
            let checksum = entry.get("sha256");
            let sha256 =
                checksum.required("write what `sha256sum` prints for the file").parse(|text| {
                    let is_valid =
                        text.len() == 64 && text.bytes().all(|it| it.is_ascii_hexdigit());
                    syntax::accept(text, is_valid, "write 64 hexadecimal digits")
                });
            Some(AddonSource::Url { url: field.parse(url)?.value, sha256: sha256?.value })
        }
        Some(_) => {
            field.warn("has no effect: it must be a path, or an `https` URL with a `sha256`");
            None
        }
    }
}

fn chart(entry: &Field<'_>, chart: &str) -> Option<AddonSource> {
    refuse(entry, &["sha256"], "is for a `manifest` at a URL");
    let repository = entry.get("repository");
    if !repository.is_set() && !chart.contains("://") {
        return Some(AddonSource::Path(chart.to_owned()));
    }
    entry.get("version").required("pin the chart's version");
    let repository =
        repository.required("write the repository there, and the name alone in `chart`");
    let repository = repository.parse(|text| {
        let is_url = ["https://", "http://", "oci://"].iter().any(|start| text.starts_with(start));
        syntax::accept(text, is_url, "write a URL that begins with `https://` or `oci://`")?;
        url(text)
    })?;
    let chart = entry.get("chart").parse(syntax::name)?;
    Some(AddonSource::Chart { repository: repository.value, chart: chart.value })
}

/// It is stored, shown and handed to Helm, so it must hold no secret.
fn url(text: &str) -> Parsed<String> {
    let has_user = text.split('/').nth(2).is_some_and(|authority| authority.contains('@'));
    syntax::accept(
        text,
        !has_user,
        "leave out the user and password; log in with `helm`, or use a path",
    )?;
    syntax::line(text)
}

fn refuse(entry: &Field<'_>, names: &[&str], reason: &str) {
    for field in names.iter().map(|name| entry.get(name)).filter(Field::is_set) {
        field.error(reason, "remove it");
    }
}

/// If it is left out: the chart's name, or the file's without its ending.
fn name(field: &Field<'_>, source: &AddonSource) -> Option<Written<String>> {
    let (AddonSource::Chart { chart: location, .. }
    | AddonSource::Url { url: location, .. }
    | AddonSource::Path(location)) = source;
    let file = location.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    let name = match label(file.split('.').next().unwrap_or_default(), LONGEST_NAME) {
        Ok(stem) if !field.is_set() => field.default(stem),
        _ => field.required("name the addon").parse(|text| label(text, LONGEST_NAME))?,
    };
    if CATALOGUE.contains(&name.as_str()) {
        let message = format!("`{name}` is the name of an addon of the catalogue");
        field.report.error(&name.place, message, "give yours another `name`");
    }
    Some(name)
}

fn label(text: &str, longest: usize) -> Parsed<String> {
    let is_valid = text.len() <= longest && !text.contains('.') && syntax::dns_name(text).is_ok();
    let hint = format!("use at most {longest} lower-case letters, digits and dashes");
    syntax::accept(text, is_valid, &hint)
}

fn version(text: &str) -> Parsed<String> {
    let is_exact = syntax::is_word(text, ".-+_") && !text.to_lowercase().ends_with(".x");
    syntax::accept(text, is_exact, "write one version, such as `1.2.3`, and no range")
}

fn in_order(mut waiting: Vec<OwnAddon>, report: &Report) -> Vec<OwnAddon> {
    let needs =
        |addon: &OwnAddon, other: &OwnAddon| addon.needs.iter().any(|it| **it == *other.name);
    let mut ordered = Vec::new();
    while let Some(next) =
        waiting.iter().position(|it| !waiting.iter().any(|other| needs(it, other)))
    {
        ordered.push(waiting.remove(next));
    }
    if let Some(first) = waiting.first() {
        let names = listed(waiting.iter().map(|addon| addon.name.as_str()), "and");
        let message = format!("`needs` goes in a circle, so {names} can never be installed");
        report.error(&first.place, message, "remove one of the `needs`");
    }
    ordered
}
