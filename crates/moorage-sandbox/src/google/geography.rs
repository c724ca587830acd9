//! Regions and zones.

/// Each region, with the second octet of its subnetwork in an auto-mode network.
const REGIONS: &[(&str, u8)] = &[
    ("africa-south1", 218),
    ("asia-east1", 140),
    ("asia-east2", 170),
    ("asia-northeast1", 146),
    ("asia-northeast2", 174),
    ("asia-northeast3", 178),
    ("asia-south1", 160),
    ("asia-south2", 190),
    ("asia-southeast1", 148),
    ("asia-southeast2", 184),
    ("asia-southeast3", 232),
    ("australia-southeast1", 152),
    ("australia-southeast2", 192),
    ("europe-central2", 186),
    ("europe-north1", 166),
    ("europe-north2", 226),
    ("europe-southwest1", 204),
    ("europe-west1", 132),
    ("europe-west10", 214),
    ("europe-west12", 210),
    ("europe-west2", 154),
    ("europe-west3", 156),
    ("europe-west4", 164),
    ("europe-west6", 172),
    ("europe-west8", 198),
    ("europe-west9", 200),
    ("me-central1", 212),
    ("me-west1", 208),
    ("northamerica-northeast1", 162),
    ("northamerica-northeast2", 188),
    ("northamerica-south1", 224),
    ("southamerica-east1", 158),
    ("southamerica-west1", 194),
    ("us-central1", 128),
    ("us-east1", 142),
    ("us-east4", 150),
    ("us-east5", 202),
    ("us-south1", 206),
    ("us-west1", 138),
    ("us-west2", 168),
    ("us-west3", 180),
    ("us-west4", 182),
];

pub fn regions() -> impl Iterator<Item = &'static str> {
    REGIONS.iter().map(|&(region, _)| region)
}

/// Google keeps opening regions, so every well-formed name on a known continent is one.
pub fn is_region(name: &str) -> bool {
    let Some((continent, rest)) = name.split_once('-') else { return false };
    let direction = rest.trim_end_matches(|digit: char| digit.is_ascii_digit());
    (1..rest.len()).contains(&direction.len())
        && direction.bytes().all(|letter| letter.is_ascii_lowercase())
        && regions().any(|region| region.split('-').next() == Some(continent))
}

pub fn zones(region: &str) -> Vec<String> {
    let letters = match region {
        "us-central1" => "abcf",
        "europe-west1" | "us-east1" => "bcd",
        _ if is_region(region) => "abc",
        _ => "",
    };
    letters.chars().map(|letter| format!("{region}-{letter}")).collect()
}

pub fn is_zone(name: &str) -> bool {
    name.rsplit_once('-').is_some_and(|(region, _)| zones(region).iter().any(|zone| zone == name))
}

/// The region of a zone. A region is its own.
pub fn region_of(location: &str) -> &str {
    location.rsplit_once('-').filter(|_| is_zone(location)).map_or(location, |(region, _)| region)
}

pub fn auto_mode_range(region: &str) -> Option<String> {
    REGIONS.iter().find(|(name, _)| *name == region).map(|(_, octet)| format!("10.{octet}.0.0/20"))
}
