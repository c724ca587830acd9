//! Resource names: checking their parts, filling them in from the settings, and bringing the many
//! spellings of a reference to one, the relative resource name.

use moorage_core::{Field, Fields, Invalid, Reference, ResourceId, Tie, Type, Value};

/// Where in a project a collection lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    Global,
    Regional,
    Zonal,
}

/// A Compute collection, like `networks`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Collection {
    pub name: &'static str,
    pub scope: Scope,
}

pub(crate) const NETWORKS: Collection = Collection { name: "networks", scope: Scope::Global };
pub(crate) const SUBNETWORKS: Collection =
    Collection { name: "subnetworks", scope: Scope::Regional };

impl Collection {
    /// The id of `name` in the `project` and `region` of `at`. `None` while either is unknown.
    pub fn id(self, at: &Fields, name: &str) -> Option<ResourceId> {
        let (project, collection) = (at.text("project")?, self.name);
        Some(ResourceId::new(match self.scope {
            Scope::Global => format!("projects/{project}/global/{collection}/{name}"),
            Scope::Regional => {
                format!("projects/{project}/regions/{}/{collection}/{name}", at.text("region")?)
            }
            Scope::Zonal => {
                format!("projects/{project}/zones/{}/{collection}/{name}", at.text("zone")?)
            }
        }))
    }

    /// The `project`, `region` and `name` that `reference` spells out. It is a name, a URL, or the
    /// end of a relative name. `None` if it cannot mean a member of this collection.
    pub fn parse(self, reference: &str) -> Option<Fields> {
        let segments: Vec<_> = relative(reference).split('/').collect();
        let (project, rest) = match segments.as_slice() {
            ["projects", project, rest @ ..] if rest.len() > 1 => (Some(*project), rest),
            rest => (None, rest),
        };
        let (project, location, name) = match (self.scope, project, rest) {
            (_, None, [name]) => (None, None, *name),
            (Scope::Global, _, ["global", kind, name]) if *kind == self.name => {
                (project, None, *name)
            }
            (Scope::Regional, _, ["regions", region, kind, name]) if *kind == self.name => {
                (project, Some(*region), *name)
            }
            (Scope::Zonal, _, ["zones", zone, kind, name]) if *kind == self.name => {
                (project, Some(*zone), *name)
            }
            (Scope::Global, None, [project, name]) => (Some(*project), None, *name),
            (Scope::Regional, None, [region, name]) => (None, Some(*region), *name),
            (Scope::Regional, None, [project, region, name]) => {
                (Some(*project), Some(*region), *name)
            }
            _ => return None,
        };
        let within = if self.scope == Scope::Zonal { "zone" } else { "region" };
        let parts = [("project", project), (within, location), ("name", Some(name))];
        let parts = parts.into_iter().filter_map(|(path, part)| Some((path, part?)));
        parts.map(|(path, part)| is_segment(part).then(|| (path, part.into()))).collect()
    }

    /// Spells the reference, or each of the list of them, at `path` in full. What a reference
    /// leaves out is taken from the `project` and `region` of `at`.
    pub fn expand(self, fields: &mut Fields, path: &str, at: &Fields) -> Option<Invalid> {
        let references = match fields.get_mut(path)? {
            Value::List(items) => items.as_mut_slice(),
            single => std::slice::from_mut(single),
        };
        for reference in references {
            let Some(text) = reference.as_text() else { continue };
            let Some(mut parts) = self.parse(text) else {
                return Some(self.no_member(path, reference));
            };
            for (part, value) in place(at) {
                parts.entry(part).or_insert(value);
            }
            let id = parts.text("name").and_then(|name| self.id(&parts, name));
            *reference = id.map_or(Value::Unknown, |id| id.as_str().into());
        }
        None
    }

    /// For a reference that is part of an id: leaves its bare name at `path`, and completes the
    /// `project` and `region`, which the reference may itself supply.
    pub fn locate(self, fields: &mut Fields, path: &str, settings: &Fields) -> Vec<Invalid> {
        let mut spelt = match fields.text(path).map(|text| self.parse(text)) {
            Some(Some(parts)) => parts,
            Some(None) => return vec![self.no_member(path, &fields[path])],
            None => Fields::new(),
        };
        if let Some(name) = spelt.remove("name") {
            fields.set(path, name);
        }
        let fallback = settings.clone().into_iter().chain(spelt.clone()).collect();
        let mut problems = self.complete_place(fields, &fallback);
        for (part, value) in spelt {
            if let Some(own) = fields.get(&part).filter(|own| own.is_known() && **own != value) {
                problems.push(Invalid::new(path, format!("is in {value}, but `{part}` is {own}")));
            }
        }
        problems
    }

    /// Completes the `project`, and the `region` or `zone` if this collection has one.
    pub fn complete_place(self, fields: &mut Fields, settings: &Fields) -> Vec<Invalid> {
        let mut problems = Vec::from_iter(complete_project(fields, settings));
        problems.extend(match self.scope {
            Scope::Global => None,
            Scope::Regional => complete_region(fields, settings),
            Scope::Zonal => complete_part(fields, "zone", "zone", setting(settings, "zone")),
        });
        problems
    }

    fn no_member(self, path: &str, reference: &Value) -> Invalid {
        Invalid::new(path, format!("is {reference}, which names none of the {}", self.name))
            .hint("give a name, an id or a self link")
    }
}

/// The `project`, `region` and `zone` of `fields`.
pub(crate) fn place(fields: &Fields) -> Fields {
    let parts = ["project", "region", "zone"].into_iter();
    parts.filter_map(|part| Some((part, fields.get(part)?.clone()))).collect()
}

/// The `project`, `region` and `zone` in a relative name.
pub(crate) fn place_in(id: &str) -> Fields {
    let parts = [("project", "projects"), ("region", "regions"), ("zone", "zones")].into_iter();
    parts.filter_map(|(part, within)| Some((part, segment_after(id, within)?.into()))).collect()
}

/// A URL's relative resource name. Anything else is returned as it is.
pub(crate) fn relative(reference: &str) -> &str {
    let is_url = ["https://", "http://", "//"].iter().any(|start| reference.starts_with(start));
    match reference.find("/projects/") {
        Some(at) if is_url || at == 0 => &reference[at + 1..],
        _ => reference,
    }
}

pub(crate) fn last_segment(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, last)| last)
}

/// What follows `collection` in a relative name: the `p` of `projects/p`.
pub(crate) fn segment_after<'a>(id: &'a str, collection: &str) -> Option<&'a str> {
    let mut segments = id.split('/');
    while let Some(segment) = segments.next() {
        if segment != "global" {
            let name = segments.next()?;
            if segment == collection {
                return Some(name);
            }
        }
    }
    None
}

/// For [`Field::canonical`]: a URL compares as its relative name.
pub(crate) fn canonical_reference(value: &Value) -> Value {
    value.as_text().map_or_else(|| value.clone(), |text| relative(text).into())
}

/// The references in `value`, which is one relative name or a list of them.
pub(crate) fn references(value: Option<&Value>, tie: Tie) -> Vec<Reference> {
    let texts = value.map(Value::texts).unwrap_or_default().into_iter();
    texts.map(|text| Reference { id: ResourceId::new(relative(text)), tie }).collect()
}

/// The row of a part of the id that is not in the body, like `project`.
pub(crate) fn identity_row(path: &str) -> Field {
    Field::new(path, Type::Text).by_kind()
}

pub(crate) fn complete_project(fields: &mut Fields, settings: &Fields) -> Option<Invalid> {
    complete_part(fields, "project", "project", setting(settings, "project"))
}

pub(crate) fn complete_region(fields: &mut Fields, settings: &Fields) -> Option<Invalid> {
    let of_zone = || match setting(settings, "zone")? {
        Value::Text(zone) => Some(region_of(last_segment(&zone)).into()),
        unknown => Some(unknown),
    };
    complete_part(fields, "region", "region", setting(settings, "region").or_else(of_zone))
}

/// A setting that is neither absent nor empty.
pub(crate) fn setting(settings: &Fields, path: &str) -> Option<Value> {
    settings.get(path).filter(|value| value.as_text() != Some("")).cloned()
}

/// Leaves the bare name of a `part`, like a project, at `path`. If none is written, it is `fallback`.
pub(crate) fn complete_part(
    fields: &mut Fields,
    path: &str,
    part: &str,
    fallback: Option<Value>,
) -> Option<Invalid> {
    let Some(value) = setting(fields, path).or(fallback) else {
        fields.remove(path);
        let variable = part.to_uppercase();
        let hint = format!("set it here, or `{part}` in the provider block, or GOOGLE_{variable}");
        return Some(Invalid::new(path, "is required").hint(hint));
    };
    let Some(text) = value.as_text() else {
        fields.set(path, value);
        return None;
    };
    let name = last_segment(text);
    let is_link = format!("/{text}").ends_with(&format!("/{part}s/{name}"));
    if !is_segment(name) || (name != text && !is_link) {
        fields.remove(path);
        return Some(Invalid::new(path, format!("is {value}, which is not the name of a {part}")));
    }
    fields.set(path, name);
    None
}

/// The region of a zone. A region is returned as it is.
pub(crate) fn region_of(location: &str) -> &str {
    match location.rsplit_once('-') {
        Some((region, _)) if region.contains('-') => region,
        _ => location,
    }
}

/// Whether `text` can be one segment of a resource name.
pub(crate) fn is_segment(text: &str) -> bool {
    !matches!(text, "" | "." | "..")
        && !text.contains(|c: char| c == '/' || c.is_whitespace() || c.is_control())
}

/// What is wrong with `value` as an RFC 1035 label whose length is in `lengths`.
pub(crate) fn check_label(
    value: &Value,
    lengths: std::ops::RangeInclusive<usize>,
) -> Option<String> {
    let name = value.as_text()?;
    let is_valid = lengths.contains(&name.len())
        && name.starts_with(|c: char| c.is_ascii_lowercase())
        && !name.ends_with('-')
        && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-');
    (!is_valid).then(|| {
        format!(
            "must be {} to {} lower-case letters, digits and hyphens, start with a letter and not \
             end with a hyphen",
            lengths.start(),
            lengths.end()
        )
    })
}

/// For [`Field::check`]: the name of a Compute resource.
pub(crate) fn check_name(value: &Value) -> Option<String> {
    check_label(value, 1..=63)
}

/// For [`Field::check`]: an address range like `10.0.0.0/20`.
pub(crate) fn check_range(value: &Value) -> Option<String> {
    let is_range = value.as_text()?.parse::<ipnet::IpNet>().is_ok();
    (!is_range).then(|| "must be an address range, like \"10.0.0.0/20\"".to_owned())
}
