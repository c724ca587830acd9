//! What an object's attributes say in moorage's terms: which resource it is, and its values.

use moorage_core::{Fields, Json, Live, Model, Mutability, ResourceId, Type, Value};

/// An attribute that a namesake would not share, and the place in the server's reply that it is
/// a copy of. Numeric ids are passed over where a state keeps them as floats, which round.
const MARKS: [(&str, &str); 6] = [
    ("unique_id", "/uniqueId"),
    ("network_id", "/id"),
    ("numeric_id", "/id"),
    ("creation_timestamp", "/creationTimestamp"),
    ("metadata.uid", "/metadata/uid"),
    ("master_auth.cluster_ca_certificate", "/masterAuth/clusterCaCertificate"),
];
const GROUPS: (&str, &str) = ("instance_group_urls", "/instanceGroupUrls");

fn at<'a>(attributes: &'a Json, path: &str) -> Option<&'a Json> {
    Some(moorage_terraform::attribute_at(attributes, path)).filter(|value| !value.is_null())
}

/// `fields`, with the state's word for each that could be part of a name, and the id they give.
pub(super) fn named(
    model: &dyn Model,
    attributes: &Json,
    fields: &Fields,
) -> Option<(ResourceId, Fields)> {
    let mut fields = fields.clone();
    for row in model.schema().rows().iter().filter(|row| row.mutability == Mutability::Immutable) {
        let has_no_block =
            |block| at(attributes, block).is_some_and(|json| json == &Json::Array(vec![]));
        match at(attributes, &row.path) {
            Some(Json::String(text)) if matches!(row.ty, Type::Text) && !text.is_empty() => {
                fields.set(&row.path, text.as_str());
            }
            _ if row.block().is_some_and(has_no_block) => _ = fields.remove(&row.path),
            _ => {}
        }
    }
    // Only its spelling of references is wanted. The values were valid when Terraform sent them.
    let settings = fields.clone();
    model.complete(&mut fields, &settings);
    Some((model.identify(&fields)?, fields))
}

/// The attribute that tells this resource from a namesake, and whether `live` agrees with it.
pub(super) fn mark(attributes: &Json, live: &Live) -> Option<(&'static str, bool)> {
    let text =
        |json: Option<&Json>| json?.as_str().filter(|text| !text.is_empty()).map(String::from);
    let unique = MARKS.into_iter().find_map(|(path, pointer)| {
        Some((path, text(at(attributes, path))? == text(live.body.pointer(pointer))?))
    });
    // Each pool's groups have a random part in their names. Zones may have been added since.
    let groups = || {
        let names = |urls: Option<&Json>| {
            let urls = urls.and_then(Json::as_array).into_iter().flatten();
            Vec::from_iter(
                urls.filter_map(|url| Some(url.as_str()?.rsplit('/').next()?.to_owned())),
            )
        };
        let (then, now) = (names(at(attributes, GROUPS.0)), names(live.body.pointer(GROUPS.1)));
        let is_comparable = !then.is_empty() && !now.is_empty();
        is_comparable.then(|| (GROUPS.0, then.iter().any(|group| now.contains(group))))
    };
    unique.or_else(groups)
}

/// The results that Terraform chose, for a kind that exists by being recorded.
pub(super) fn generated(model: &dyn Model, attributes: &Json, declared: &Fields) -> Fields {
    let derived = model.predict(declared);
    // An argument that need not be given, like the moment of a `time_static`, is chosen too.
    let chosen = model.schema().rows().iter().filter(|row| match row.mutability {
        Mutability::Computed => !derived.contains_key(&row.path),
        Mutability::Immutable => !row.exact && !declared.contains_key(&row.path),
        _ => false,
    });
    let value = |path: &str| Value::from_json(at(attributes, path)?);
    chosen.filter_map(|row| Some((&row.path, value(&row.path)?))).collect()
}

/// The first argument of a recorded kind that the files have changed since Terraform applied it.
pub(super) fn edited<'m>(
    model: &'m dyn Model,
    attributes: &Json,
    declared: &Fields,
) -> Option<&'m str> {
    let rows = model.schema().rows().iter();
    let mut arguments = rows.filter(|row| row.mutability == Mutability::Immutable && row.exact);
    let edited = arguments.find(|row| {
        let (then, now) = (at(attributes, &row.path), declared.get(&row.path));
        match (&row.ty, now) {
            (_, Some(now)) if !now.is_known() => false,
            (Type::Any, _) => {
                let now = now.and_then(Value::as_text).and_then(|text| text.parse::<Json>().ok());
                then.map(|wrapped| &wrapped["value"]) != now.as_ref()
            }
            // An older provider did not have the argument.
            _ if attributes.get(&row.path).is_none() => false,
            // The state has the provider's defaults too.
            (Type::Map, _) | (_, Some(_)) => {
                let or_zero = |value: Option<Value>| value.unwrap_or_else(|| row.ty.zero());
                or_zero(then.and_then(Value::from_json)) != or_zero(now.cloned())
            }
            (_, None) => false,
        }
    });
    edited.map(|row| row.path.as_str())
}
