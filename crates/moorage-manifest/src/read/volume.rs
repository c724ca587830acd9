//! Disks: what each type takes, and its defaults.

use super::{refuse_repeats, required_text};
use crate::{AttachedVolume, Cloud, Volume, Written, field::Field, syntax};

const MOST_GB: u32 = 65_536;

/// What a disk is for, which decides its defaults.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Root { size_gb: u32 },
    Etcd,
    Attached,
}

impl Purpose {
    /// The fields for size, type, IOPS, throughput, encryption and key.
    fn fields(self) -> [&'static str; 6] {
        match self {
            Self::Root { .. } => [
                "rootVolumeSize",
                "rootVolumeType",
                "rootVolumeIops",
                "rootVolumeThroughput",
                "rootVolumeEncryption",
                "rootVolumeEncryptionKey",
            ],
            Self::Etcd => [
                "volumeSize",
                "volumeType",
                "volumeIops",
                "volumeThroughput",
                "encryptedVolume",
                "kmsKeyId",
            ],
            Self::Attached => ["size", "type", "iops", "throughput", "encrypted", "key"],
        }
    }
}

/// Whether a type of disk takes a figure for IOPS or throughput.
#[derive(Clone, Copy, PartialEq)]
enum Takes {
    No,
    Optional,
    /// This is the default, too.
    AtLeast(u32),
}

/// IOPS, then throughput.
fn takes(kind: &str) -> [Takes; 2] {
    match kind {
        "gp3" => [Takes::AtLeast(3000), Takes::AtLeast(125)],
        "io1" | "io2" => [Takes::AtLeast(100), Takes::No],
        "pd-extreme" | "hyperdisk-extreme" => [Takes::Optional, Takes::No],
        "hyperdisk-throughput" | "hyperdisk-ml" => [Takes::No, Takes::Optional],
        _ if kind.starts_with("hyperdisk-") => [Takes::Optional; 2],
        _ => [Takes::No; 2],
    }
}

pub(super) fn read(block: &Field<'_>, purpose: Purpose, cloud: Cloud) -> Volume {
    let [size, kind, iops, throughput, encrypted, key] = purpose.fields().map(|it| block.get(it));
    let written_size = match purpose {
        Purpose::Attached => size.required("write it in GB").number(1..=MOST_GB),
        _ => size.number(0..=MOST_GB).filter(|size| **size > 0),
    };
    let default_size = if let Purpose::Root { size_gb } = purpose { size_gb } else { 20 };
    let kind = disk_type(&kind, purpose, cloud);
    let [takes_iops, takes_throughput] = takes(&kind);
    let volume = Volume {
        size_gb: size.or(written_size, default_size),
        iops: figure(&iops, takes_iops, &kind),
        throughput: figure(&throughput, takes_throughput, &kind),
        encrypted: encryption(&encrypted, &key, purpose, cloud),
        key: key.parse(|text| {
            let is_valid = text.len() <= 2048 && syntax::is_word(text, ":/_-");
            syntax::accept(text, is_valid, "write a KMS key's id, alias or ARN")
        }),
        kind,
    };
    check_ratios(&volume, &iops, &throughput);
    volume
}

/// A group's `volumes`.
pub(super) fn attached(spec: &Field<'_>, cloud: Cloud) -> Vec<AttachedVolume> {
    let volume = |block: &Field<'_>| AttachedVolume {
        device: required_text(&block.get("device"), "write one such as `/dev/xvdd`", syntax::line),
        delete_on_termination: block.get("deleteOnTermination").flag(true),
        volume: read(block, Purpose::Attached, cloud),
    };
    let volumes: Vec<_> = spec.get("volumes").items().iter().map(volume).collect();
    refuse_repeats(volumes.iter().map(|volume| &volume.device), "device", spec.report);
    volumes
}

fn disk_type(field: &Field<'_>, purpose: Purpose, cloud: Cloud) -> Written<String> {
    const EBS: [&str; 7] = ["gp3", "gp2", "io1", "io2", "standard", "st1", "sc1"];
    let (written, default) = match (cloud, purpose) {
        // A machine cannot start from the last two.
        (Cloud::Aws, Purpose::Root { .. }) => (field.one_of(&EBS[..5]), "gp3"),
        (Cloud::Aws, _) => (field.one_of(&EBS), "gp3"),
        (Cloud::Gce, _) => {
            let written = field.parse(|text| {
                let is_valid = text.starts_with("pd-") || text.starts_with("hyperdisk-");
                let hint = "write a GCE disk type, such as `pd-balanced` or `hyperdisk-balanced`";
                syntax::accept(text, is_valid && syntax::gce_name(text).is_ok(), hint)
            });
            (written, if purpose == Purpose::Etcd { "pd-ssd" } else { "pd-standard" })
        }
    };
    field.or(written, default.to_owned())
}

fn figure(field: &Field<'_>, takes: Takes, kind: &str) -> Option<Written<u32>> {
    match (takes, field.number(0..=1_000_000).filter(|figure| **figure > 0)) {
        (Takes::No, Some(_)) => {
            field.warn(format!("is not sent: a `{kind}` disk takes none"));
            None
        }
        (Takes::AtLeast(least), Some(figure)) if *figure < least => {
            field.warn(format!("is taken as {least}, the least for a `{kind}` disk"));
            Some(figure.with(least))
        }
        (Takes::AtLeast(least), None) => Some(field.default(least)),
        (_, figure) => figure,
    }
}

fn encryption(field: &Field<'_>, key: &Field<'_>, purpose: Purpose, cloud: Cloud) -> Written<bool> {
    let encrypted = field.flag(cloud == Cloud::Gce || purpose != Purpose::Etcd || key.is_set());
    if !*encrypted && cloud == Cloud::Gce {
        field.warn("has no effect: on GCE every disk is encrypted");
        return field.default(true);
    }
    if !*encrypted && key.is_set() {
        key.error("is for a disk that is not encrypted", "turn encryption on, or remove the key");
    }
    encrypted
}

/// EBS's limits.
fn check_ratios(volume: &Volume, iops: &Field<'_>, throughput: &Field<'_>) {
    let (size, kind) = (*volume.size_gb, &volume.kind);
    let most_iops = match kind.as_str() {
        "gp3" => (size * 500).max(3000),
        "io1" => size * 50,
        "io2" => size * 1000,
        _ => return,
    };
    let Some(&figure) = volume.iops.as_deref() else { return };
    if figure > most_iops {
        let limit = format!("can be at most {most_iops} for a `{kind}` disk of {size} GB");
        iops.error(limit, "lower it, or make the disk larger");
    }
    if volume.throughput.as_ref().is_some_and(|rate| **rate > figure / 4) {
        let limit = format!("can be at most {}, a quarter of the disk's IOPS", figure / 4);
        throughput.error(limit, "lower it, or raise the IOPS");
    }
}
