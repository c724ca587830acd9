//! Relative resource names, such as `projects/P/regions/R/routers/N`.

const POLICY_SUFFIX: &str = "/iamPolicy";

pub fn project(id: &str) -> &str {
    segment(id, 1)
}

/// The region, zone or location of something that has one.
pub fn place(id: &str) -> &str {
    segment(id, 3)
}

pub fn segment(id: &str, index: usize) -> &str {
    id.split('/').nth(index).unwrap_or_default()
}

pub fn name(id: &str) -> &str {
    id.rsplit('/').next().unwrap_or_default()
}

/// The id without its last segment.
pub fn parent(id: &str) -> &str {
    id.rsplit_once('/').map_or("", |(parent, _)| parent)
}

/// The collection's own name: `routers`.
pub fn collection(id: &str) -> &str {
    name(parent(id))
}

/// What the collection is in: `projects/P/regions/R`, or a node pool's cluster.
pub fn scope(id: &str) -> &str {
    parent(parent(id))
}

/// Whether `id` is `ancestor`, or lies below it.
pub fn is_within(id: &str, ancestor: &str) -> bool {
    id.strip_prefix(ancestor).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The id in a URL. Anything else is returned as it is.
pub fn from_link(link: &str) -> &str {
    match link.find("/projects/") {
        Some(start) if link.starts_with("http") => &link[start + 1..],
        _ => link,
    }
}

pub fn policy_of(resource: &str) -> String {
    format!("{resource}{POLICY_SUFFIX}")
}

/// The kind of resource that an id names, if it is of a known form.
pub fn kind(id: &str) -> Option<String> {
    let segments: Vec<_> = id.split('/').collect();
    if segments.contains(&"") {
        return None;
    }
    if id.strip_suffix(POLICY_SUFFIX).is_some_and(|resource| kind(resource).is_some()) {
        return Some("gcp.iam.policy".to_owned());
    }
    let (api, collection) = match segments[..] {
        ["projects", _] => ("resourcemanager", "projects"),
        ["projects", _, "services", _] => ("serviceusage", "services"),
        ["projects", _, "serviceAccounts", _] => ("iam", "serviceAccounts"),
        ["projects", _, "locations", _, "clusters", _] => ("container", "clusters"),
        ["projects", _, "locations", _, "clusters", _, "nodePools", _] => {
            ("container", "nodePools")
        }
        ["projects", _, "managedZones", _] => ("dns", "managedZones"),
        ["projects", _, "managedZones", _, "rrsets", _, _] => ("dns", "recordSets"),
        ["projects", "_", "buckets", _] => ("storage", "buckets"),
        ["projects", _, "topics", _] => ("pubsub", "topics"),
        ["projects", _, "locations", _, "keyRings", _]
        | ["projects", _, "locations", _, "keyRings", _, "cryptoKeys", _]
        | ["projects", _, "locations", _, "keyRings", _, "cryptoKeys", _, "cryptoKeyVersions", _] => {
            ("kms", self::collection(id))
        }
        [.., "clusters" | "operations", _] => return None,
        ["projects", _, "global", collection, _]
        | ["projects", _, "regions" | "zones", _, collection, _] => ("compute", collection),
        _ => return None,
    };
    Some(format!("gcp.{api}.{}", snake_case(&singular(collection))))
}

pub fn singular(collection: &str) -> String {
    [("ies", "y"), ("sses", "ss"), ("s", "")]
        .into_iter()
        .find_map(|(plural, singular)| {
            Some(format!("{}{singular}", collection.strip_suffix(plural)?))
        })
        .unwrap_or_else(|| collection.to_owned())
}

pub fn snake_case(camel: &str) -> String {
    let mut snake = String::new();
    for letter in camel.chars() {
        if letter.is_ascii_uppercase() {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}

/// Whether `name` is an RFC 1035 label of at most `limit` characters.
pub fn is_label(name: &str, limit: usize) -> bool {
    name.len() <= limit
        && name.starts_with(|first: char| first.is_ascii_lowercase())
        && !name.ends_with('-')
        && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

/// The first key among resource labels whose key or value Google does not allow.
pub fn bad_resource_label(labels: &serde_json::Value) -> Option<&str> {
    let allowed = |text: &str| {
        text.chars().count() <= 63
            && text
                .chars()
                .all(|c| (c.is_alphanumeric() && !c.is_uppercase()) || matches!(c, '-' | '_'))
    };
    crate::document::entries(labels)
        .find(|(key, value)| {
            !(key.starts_with(char::is_alphabetic)
                && allowed(key)
                && allowed(value.as_str().unwrap_or_default()))
        })
        .map(|(key, _)| key.as_str())
}
