//! Manifests that ask for what AWS itself refuses.

use serde_json::Value;

use super::manifest::Manifest;

pub struct Refusal {
    /// A part of the error.
    pub reason: &'static str,
    /// The manifest without its flaw, so that the rest of it is tried as well.
    pub amended: Manifest,
}

pub fn expected(manifest: &Manifest) -> Option<Refusal> {
    outside_its_zone(manifest).or_else(|| in_another_private_block(manifest))
}

fn outside_its_zone(manifest: &Manifest) -> Option<Refusal> {
    let zone = manifest.spec()["dnsZone"].as_str().filter(|zone| zone.contains('.'))?;
    (!manifest.name().ends_with(zone)).then(|| Refusal {
        reason: "is not in the hosted zone",
        amended: manifest.replacing(zone, manifest.name()),
    })
}

/// Each stray range moves to a /16 just after the VPC's first, along with its subnets.
fn in_another_private_block(manifest: &Manifest) -> Option<Refusal> {
    let spec = manifest.spec();
    let (block, start) = leading_octets(&spec["networkCIDR"])?;
    let others = spec["additionalNetworkCIDRs"].as_array()?.iter().filter_map(leading_octets);
    let strays = others.filter(|(other, _)| *other != block && [10, 172, 192].contains(other));

    let mut amended: Option<Manifest> = None;
    for ((first, second), free) in strays.zip(start + 1..) {
        let (from, to) = (format!(" {first}.{second}."), format!(" {block}.{free}."));
        amended = Some(amended.as_ref().unwrap_or(manifest).replacing(&from, &to));
    }
    Some(Refusal { reason: "in another private block", amended: amended? })
}

fn leading_octets(range: &Value) -> Option<(u16, u16)> {
    let mut octets = range.as_str()?.split('.').map(|octet| octet.parse().ok());
    octets.next()?.zip(octets.next()?)
}
