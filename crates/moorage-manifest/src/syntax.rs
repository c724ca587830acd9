//! The forms that text takes. Each error says what to write instead.
//!
//! Names and ids end up in URLs, filters and store paths, so each has a closed alphabet.

use std::{net::IpAddr, ops::RangeInclusive, time::Duration};

use ipnet::{IpNet, Ipv4Net};

use crate::{BucketPath, BucketScheme, KubernetesVersion, field::choose, keyword::Keyword};

pub(crate) type Parsed<T> = Result<T, String>;

/// The text itself, if it is as it should be.
pub(crate) fn accept(text: &str, is_valid: bool, hint: &str) -> Parsed<String> {
    if is_valid { Ok(text.to_owned()) } else { Err(hint.to_owned()) }
}

/// Whether it is ASCII letters, digits and `others`, and starts with one of the first two.
pub(crate) fn is_word(text: &str, others: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphanumeric())
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || others.contains(letter))
}

fn is_dns_label(text: &str) -> bool {
    is_word(text, "-") && !text.ends_with('-') && !text.contains(char::is_uppercase)
}

pub(crate) fn dns_name(text: &str) -> Parsed<String> {
    let hint = "use at most 253 lower-case letters, digits, dashes and dots, \
                with a letter or digit at each end of each part";
    accept(text, text.len() <= 253 && text.split('.').all(is_dns_label), hint)
}

pub(crate) fn cluster_name(text: &str) -> Parsed<String> {
    dns_name(text)?;
    accept(text, text.contains('.'), "write a full DNS name, such as `shop.k8s.local`")
}

/// A name to publish, which may have a final dot.
pub(crate) fn host_name(text: &str) -> Parsed<String> {
    dns_name(&text.strip_suffix('.').unwrap_or(text).to_ascii_lowercase())
}

/// The name of something in the cloud or in the manifest: a subnet, a machine type, a policy.
pub(crate) fn name(text: &str) -> Parsed<String> {
    let hint = "use at most 128 letters, digits, dashes, dots and underscores";
    accept(text, text.len() <= 128 && is_word(text, "-._"), hint)
}

/// Anything that fits on one line.
pub(crate) fn line(text: &str) -> Parsed<String> {
    let is_valid = text.len() <= 2048 && text.trim() == text && !text.contains(char::is_control);
    accept(text, is_valid, "write one short line, with no space at either end")
}

pub(crate) fn image(text: &str) -> Parsed<String> {
    accept(text, is_word(text, "-._/:@"), "write an image, such as `registry.example.com/name:v1`")
}

/// A place on a machine, below the root.
pub(crate) fn absolute_path(text: &str) -> Parsed<String> {
    let parts: Vec<_> = text.split('/').filter(|part| !["", "."].contains(part)).collect();
    let is_valid = text.starts_with('/') && !parts.is_empty() && !parts.contains(&"..");
    accept(&line(text)?, is_valid, "write a path that starts with `/`, and has no `..`")?;
    Ok(format!("/{}", parts.join("/")))
}

/// It is shown in plans and logs, so it may not hold a password.
pub(crate) fn http_url(text: &str) -> Parsed<String> {
    let rest = text.strip_prefix("https://").or(text.strip_prefix("http://")).unwrap_or_default();
    let host = rest.split('/').next().unwrap_or_default();
    let is_plain = |letter: char| letter.is_ascii_graphic() && !"\"\\#".contains(letter);
    let is_valid = !host.is_empty() && !host.contains('@') && rest.chars().all(is_plain);
    accept(text, is_valid, "write an `https://` or `http://` URL, without a user's name")
}

pub(crate) fn variable_name(text: &str) -> Parsed<String> {
    let is_valid = is_word(text.trim_start_matches('_'), "_.-");
    accept(text, is_valid, "use letters, digits and underscores")
}

/// A program's release, such as `v2.1.4`, without its `v`.
pub(crate) fn release(text: &str) -> Parsed<String> {
    let release = text.strip_prefix('v').unwrap_or(text);
    let numbers: Vec<_> = release.split('-').next().unwrap_or_default().split('.').collect();
    let is_valid = numbers.len() == 3 && numbers.iter().all(|it| it.parse::<u32>().is_ok());
    accept(release, is_valid && is_word(release, ".-"), "write three numbers, as in `1.2.3`")
}

pub(crate) fn gce_name(text: &str) -> Parsed<String> {
    let is_valid = text.len() <= 63 && is_dns_label(text) && text.starts_with(char::is_alphabetic);
    accept(text, is_valid, "use at most 63 lower-case letters, digits and dashes, a letter first")
}

pub(crate) fn gce_project(text: &str) -> Parsed<String> {
    // Some old projects are scoped by a domain: `example.com:shop`.
    let is_valid = text.len() <= 128 && text.split(['.', ':']).all(is_dns_label);
    accept(text, is_valid, "write the project's id, such as `acme-prod`")
}

/// Reads ids such as `sg-0abc`, given `sg`.
pub(crate) fn aws_id(prefix: &'static str) -> impl Fn(&str) -> Parsed<String> {
    move |text| {
        let rest = text.strip_prefix(prefix).and_then(|rest| rest.strip_prefix('-'));
        let is_valid = rest.is_some_and(|rest| rest.len() <= 64 && is_word(rest, "-"));
        accept(text, is_valid, &format!("write an id that starts with `{prefix}-`"))
    }
}

/// Reads the ARNs of one service's resources of one type, such as `iam` and `policy`.
pub(crate) fn arn(service: &'static str, kind: &'static str) -> impl Fn(&str) -> Parsed<String> {
    move |text| {
        let is_valid = match text.splitn(6, ':').collect::<Vec<_>>()[..] {
            ["arn", partition, its_service, _, _, resource] => {
                let name = resource.strip_prefix(kind).and_then(|rest| rest.strip_prefix('/'));
                !partition.is_empty()
                    && its_service == service
                    && name.is_some_and(|n| !n.is_empty())
            }
            _ => false,
        };
        let hint = format!("write an ARN of the form `arn:aws:{service}:…:{kind}/NAME`");
        accept(text, is_valid && text.len() <= 2048 && is_word(text, ":/+=,.@_-"), &hint)
    }
}

pub(crate) fn cidr(text: &str) -> Parsed<IpNet> {
    let address = text.split('/').next().unwrap_or_default().parse::<IpAddr>();
    match (text.parse::<IpNet>(), address) {
        (Ok(range), Ok(_)) if range == range.trunc() => Ok(range),
        (Ok(range), Ok(address)) => Err(format!(
            "write the range from its start, `{}`, or the one address, `{}`",
            range.trunc(),
            IpNet::from(address)
        )),
        (_, Ok(address)) if !text.contains('/') => {
            Err(format!("give it a length: `{}` is that one address", IpNet::from(address)))
        }
        _ => Err("write a range such as `10.0.0.0/16`".into()),
    }
}

pub(crate) fn ipv4_cidr(text: &str) -> Parsed<Ipv4Net> {
    match cidr(text)? {
        IpNet::V4(range) => Ok(range),
        IpNet::V6(_) => Err("write an IPv4 range".into()),
    }
}

pub(crate) fn ipv4_address(text: &str) -> Parsed<std::net::Ipv4Addr> {
    text.parse().map_err(|_| "write an address such as `10.0.0.7`".into())
}

/// `FIRST-LAST`, `FIRST+MORE` or one port.
pub(crate) fn port_range(text: &str) -> Parsed<RangeInclusive<u16>> {
    let port = |text: &str| text.trim().parse::<u16>().ok();
    let ends = match (text.split_once('-'), text.split_once('+')) {
        (Some((first, last)), _) => port(first).zip(port(last)),
        (_, Some((first, more))) => {
            port(first).and_then(|first| Some((first, first.checked_add(port(more)?)?)))
        }
        _ => port(text).zip(port(text)),
    };
    let range = ends.map(|(first, last)| first..=last).filter(|range| !range.is_empty());
    range.ok_or_else(|| "write a range of ports such as `30000-32767`".into())
}

pub(crate) fn bucket_path(text: &str) -> Parsed<BucketPath> {
    let hint = "write `s3://BUCKET/FOLDER` or `gs://BUCKET/FOLDER`";
    let (scheme, rest) = text.split_once("://").unwrap_or(("file", text));
    let scheme = choose(scheme, BucketScheme::WORDS).map_err(|_| hint)?;
    let (bucket, prefix) = match scheme {
        BucketScheme::File if rest.starts_with('/') || text.starts_with("file:") => ("", rest),
        BucketScheme::File => return Err(hint.into()),
        _ => rest.split_once('/').unwrap_or((rest, "")),
    };
    let prefix = line(prefix.trim_matches('/'))?;
    if scheme != BucketScheme::File {
        name(bucket).map_err(|_| hint)?;
        // These would widen a policy that names the folder.
        if prefix.contains(['*', '?', '$']) || prefix.split('/').any(|part| part == "..") {
            return Err("name a folder without `*`, `?`, `$` or `..`".into());
        }
    }
    Ok(BucketPath { scheme, bucket: bucket.to_owned(), prefix })
}

pub(crate) fn kubernetes_version(text: &str) -> Parsed<KubernetesVersion> {
    // kOps also takes the URL of a build, whose last part is its version.
    let is_url = text.starts_with("https://") || text.starts_with("http://");
    let last = text.trim_end_matches('/').rsplit('/').next().filter(|_| is_url).unwrap_or(text);
    let version = last.strip_prefix('v').unwrap_or(last).split('+').next().unwrap_or_default();
    let (numbers, label) = version.split_once('-').map_or((version, None), |(a, b)| (a, Some(b)));
    let numbers: Option<Vec<u32>> = numbers.split('.').map(|part| part.parse().ok()).collect();
    match numbers.as_deref() {
        Some([major @ 1, minor, patch @ ..])
            if patch.len() <= 1 && label.is_none_or(|label| is_word(label, ".-")) =>
        {
            let (patch, pre_release) = (patch.first().copied(), label.map(str::to_owned));
            Ok(KubernetesVersion { major: *major, minor: *minor, patch, pre_release })
        }
        _ => Err("write a version such as `1.34.3`".into()),
    }
}

fn leading_number(text: &str) -> Option<(f64, &str)> {
    let unit = text.trim_start_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
    Some((text[..text.len() - unit.len()].parse().ok()?, unit))
}

/// A duration as Go writes it: `48h20m`, `1.5h`, `0`.
pub fn duration(text: &str) -> Parsed<Duration> {
    const UNITS: [(&str, f64); 6] =
        [("ns", 1e-9), ("us", 1e-6), ("ms", 1e-3), ("s", 1.0), ("m", 60.0), ("h", 3600.0)];
    let hint = "write hours, minutes and seconds, such as `48h30m`";
    let (mut rest, mut seconds) = (if text == "0" { "" } else { text }, 0.0);
    while !rest.is_empty() {
        let (number, after) = leading_number(rest).ok_or(hint)?;
        let (unit, size) = UNITS.iter().find(|(unit, _)| after.starts_with(unit)).ok_or(hint)?;
        seconds += number * size;
        rest = &after[unit.len()..];
    }
    Duration::try_from_secs_f64(seconds).map_err(|_| hint.into())
}

/// As Kubernetes writes them: `2`, `500m`, `4Gi`.
pub(crate) fn quantity(text: &str) -> Parsed<f64> {
    let hint = "write an amount such as `2` or `4Gi`";
    let (number, unit) = leading_number(text).ok_or(hint)?;
    let power = |units: [&str; 4]| (1..).zip(units).find(|(_, it)| *it == unit).map(|it| it.0);
    match (unit, power(["k", "M", "G", "T"]), power(["Ki", "Mi", "Gi", "Ti"])) {
        ("", ..) => Ok(number),
        ("m", ..) => Ok(number / 1000.0),
        (_, Some(power), _) => Ok(number * 1000f64.powi(power)),
        (_, _, Some(power)) => Ok(number * 1024f64.powi(power)),
        _ => Err(hint.into()),
    }
}
