//! Labels for the cloud, and labels and taints for nodes.

use crate::{
    Cloud, Labels, Taint, TaintEffect, Written,
    field::{Field, choose},
    keyword::Keyword,
    report::quoted,
    syntax,
};

/// Ownership is judged by these, and controllers find their resources by them.
const RESERVED_KEYS: [&str; 3] = ["Name", "KubernetesCluster", "k8s-io-cluster-name"];
const RESERVED_PREFIXES: [&str; 7] = [
    "aws:",
    "moorage-",
    "kubernetes.io/cluster/",
    "k8s.io/role/",
    "kops.k8s.io/",
    "k8s-io-role-",
    "k8s-io-instance-group",
];

/// `group` is the name of the group that the labels are for, if any.
pub(super) fn cloud_labels(map: &Field<'_>, cloud: Cloud, group: Option<&str>) -> Labels {
    let mut labels = Labels::new();
    for (key, field) in map.entries() {
        let value = field.raw().unwrap_or_default();
        let sent = match cloud {
            Cloud::Aws => aws_tag(key, value),
            Cloud::Gce => gce_label(key, value),
        };
        let names_its_group = key == "kops.k8s.io/instancegroup" && Some(value) == group;
        let sent = sent.and_then(|sent| match sent {
            _ if !names_its_group && (is_reserved(key) || is_reserved(&sent.0)) => {
                Err("choose another key: this one says whose a resource is")
            }
            (key, _) if labels.contains_key(&key) => {
                Err("on GCE it spells the same as another key")
            }
            sent => Ok(sent),
        });
        match sent {
            Err(hint) => refuse(&field, key, hint),
            Ok((sent_key, sent_value)) => {
                if sent_key != key || sent_value != value {
                    let (key, sent) = (quoted(key), quoted(&format!("{sent_key}={sent_value}")));
                    field.warn(format!("has {key}, which GCE would refuse: it is sent as {sent}"));
                }
                labels.insert(sent_key, field.written(sent_value));
            }
        }
    }
    labels
}

fn is_reserved(key: &str) -> bool {
    RESERVED_KEYS.contains(&key) || RESERVED_PREFIXES.iter().any(|prefix| key.starts_with(prefix))
}

fn aws_tag(key: &str, value: &str) -> Result<(String, String), &'static str> {
    let fits = |text: &str, most| text.chars().count() <= most && !text.contains(char::is_control);
    if key.is_empty() || !fits(key, 128) || !fits(value, 256) {
        return Err("a tag has a key of up to 128 characters, and a value of up to 256");
    }
    Ok((key.to_owned(), value.to_owned()))
}

/// GCE takes lower-case letters, digits, dashes and underscores alone.
fn gce_label(key: &str, value: &str) -> Result<(String, String), &'static str> {
    let fit = |letter: char| if letter.is_alphanumeric() || letter == '_' { letter } else { '-' };
    let [key, value] =
        [key, value].map(|it| it.to_lowercase().chars().map(fit).collect::<String>());
    if !key.starts_with(char::is_alphabetic) || key.chars().count().max(value.chars().count()) > 63
    {
        return Err(
            "on GCE, keys and values take up to 63 characters, and a key starts with a letter",
        );
    }
    Ok((key, value))
}

fn refuse(field: &Field<'_>, key: &str, hint: &str) {
    let value = field.raw().unwrap_or_default();
    field.error(format!("cannot have {} as {}", quoted(key), quoted(value)), hint);
}

const NODE_LABEL: &str = "write a key as `NAME` or `DOMAIN/NAME`; names and values take up to 63 \
                          letters, digits, dashes, dots and underscores";

pub(super) fn node_labels(map: &Field<'_>) -> Labels {
    let entries = map.entries().into_iter().map(|(key, field)| {
        let value = field.raw().unwrap_or_default();
        if !is_node_label(key, value) {
            refuse(&field, key, NODE_LABEL);
        }
        (key.to_owned(), field.written(value.to_owned()))
    });
    entries.collect()
}

fn is_node_label(key: &str, value: &str) -> bool {
    let is_name = |text: &str| text.len() <= 63 && syntax::is_word(text, "-._");
    let is_key = match key.split_once('/') {
        Some((domain, name)) => syntax::dns_name(domain).is_ok() && is_name(name),
        None => is_name(key),
    };
    is_key && (value.is_empty() || is_name(value))
}

/// kOps lets a taint through with any effect or none, so that is no error here.
pub(super) fn taints(list: &Field<'_>) -> Vec<Written<Taint>> {
    let parts = list.parse_each(|text| {
        let (label, effect) = text.split_once(':').unwrap_or((text, ""));
        let (key, value) = label.split_once('=').unwrap_or((label, ""));
        syntax::accept(text, is_node_label(key, value), NODE_LABEL)?;
        Ok((key.to_owned(), value.to_owned(), choose(effect, TaintEffect::WORDS)))
    });
    let taints =
        parts.into_iter().filter_map(|Written { value: (key, value, effect), place, .. }| {
            let message =
                format!("the taint `{key}` is left out: it has no effect that Kubernetes knows");
            let effect =
                effect.map_err(|hint| list.report.warn(&place, message, Some(hint))).ok()?;
            Some(Written::new(Taint { key, value, effect }, &place))
        });
    taints.collect()
}
