//! Turns checked objects into the types of [`crate::spec`], with kOps's defaults and rules.
//!
//! A reader goes on after an error, with a stand-in where a value is needed, so that all errors
//! are found at once. A stand-in reaches a caller only in a partial reading, and only for a
//! setting of machines.

mod addon_settings;
mod addons;
mod api;
mod assign;
mod aws_group;
mod cluster;
mod etcd;
mod etcd_settings;
mod group;
mod iam;
mod labels;
mod networking;
mod node;
mod overlap;
mod own_addons;
mod ranges;
mod ssh;
mod subnets;
mod volume;

use std::collections::HashMap;

use crate::{
    Cloud, Kind, Manifests, Written,
    field::Field,
    object::{Found, Object},
    report::{Report, quoted},
    support,
};

/// Whether the objects are all that the cluster has.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Extent {
    Whole,
    Partial,
}

/// `None`, with no error, if there is no cluster among the objects.
pub(crate) fn manifests(found: &Found<'_>, extent: Extent, report: &Report) -> Option<Manifests> {
    let first = found.objects.iter().find(|object| object.kind == Kind::Cluster);
    let cloud = first.and_then(|first| cluster::cloud(&Field::spec(&first.root, report)));
    let check = |object: &Object<'_>| match object.kind {
        Kind::Additional => object.root.clone(),
        kind => support::check(kind, &object.root, cloud.as_deref().copied(), report),
    };
    let (Some(first), Some(cloud)) = (first, &cloud) else {
        found.objects.iter().for_each(|object| drop(check(object)));
        return None;
    };
    let root = check(first);
    let spec = Field::spec(&root, report);
    let cluster = cluster::read(&first.name, cloud, &spec);

    let (mut groups, mut ssh_keys, mut additional) = (Vec::new(), Vec::new(), Vec::new());
    for object in found.objects.iter().filter(|object| belongs(object, first, report)) {
        match object.kind {
            Kind::Cluster => {}
            Kind::Additional => additional.push(own_addons::additional_object(object)),
            Kind::InstanceGroup => {
                let root = check(object);
                group::refuse_spotinst(&Field::top(&root, report));
                groups.push(group::read(
                    &object.name,
                    &Field::spec(&root, report),
                    &cluster,
                    &spec,
                ));
            }
            Kind::SshCredential => {
                ssh_keys.extend(ssh::read(&object.name, &Field::spec(&check(object), report)));
            }
        }
    }
    refuse_repeats(groups.iter().map(|group| &group.name), "instance group", report);
    refuse_repeats(ssh_keys.iter().map(|key| &key.name), "SSH credential", report);
    groups.sort_by(|a, b| a.name.value.cmp(&b.name.value));
    if **cloud == Cloud::Aws {
        ssh::check_one_key_pair(&cluster, &ssh_keys, report);
    }

    additional.sort_by(|a, b| a.name.value.cmp(&b.name.value));
    let manifests = Manifests { cluster, groups, ssh_keys, additional, warnings: Vec::new() };
    let is_whole = extent == Extent::Whole && found.is_all;
    etcd::check_groups(&manifests, if is_whole { Extent::Whole } else { Extent::Partial }, report);
    Some(manifests)
}

fn belongs(object: &Object<'_>, cluster: &Object<'_>, report: &Report) -> bool {
    let Some(owner) = object.cluster.as_ref().filter(|owner| owner.value != *cluster.name) else {
        return true;
    };
    let (ours, place) = (&cluster.name, &cluster.name.place);
    if object.kind == Kind::Cluster {
        let message = format!("`{owner}` is a second cluster, beside `{ours}` at {place}");
        report.error(&owner.place, message, "keep each cluster's manifests apart");
        return false;
    }
    let message = format!("`{}` is labelled for the cluster `{owner}`, not `{ours}`", object.name);
    report.error(&owner.place, message, "correct the label, or move the object to that cluster");
    true
}

fn refuse_repeats<'a>(
    names: impl IntoIterator<Item = &'a Written<String>>,
    what: &str,
    report: &Report,
) {
    let mut places = HashMap::new();
    for name in names.into_iter().filter(|name| !name.is_default || !name.is_empty()) {
        if let Some(earlier) = places.insert(name.as_str(), &name.place) {
            let message =
                format!("the {what} {} is declared twice: also at {earlier}", quoted(name));
            report.error(&name.place, message, "remove one, or rename it");
        }
    }
}

/// A required field's value, or empty text in its stead.
fn required_text(
    field: &Field<'_>,
    hint: &str,
    read: impl FnOnce(&str) -> Result<String, String>,
) -> Written<String> {
    field.or(field.required(hint).parse(read), String::new())
}
