//! Regions and their zones. Any well-formed region exists.

use std::fmt;

const ZONE_LETTERS: &str = "abcdef";

const PARTITIONS: &[(&str, &str)] = &[
    ("cn-", "aws-cn"),
    ("us-gov-", "aws-us-gov"),
    ("us-iso-", "aws-iso"),
    ("us-isob-", "aws-iso-b"),
    ("eu-isoe-", "aws-iso-e"),
    ("us-isof-", "aws-iso-f"),
    ("eusc-", "aws-eusc"),
];

#[derive(Clone, PartialEq)]
pub struct Region(String);

impl Region {
    /// Takes names such as `eu-west-1` and `us-gov-east-1`.
    pub fn parse(name: &str) -> Option<Self> {
        let (place, number) = name.rsplit_once('-')?;
        let is_word = |word: &str| !word.is_empty() && word.bytes().all(|b| b.is_ascii_lowercase());
        let is_number = !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit());
        (place.contains('-') && place.split('-').all(is_word) && is_number)
            .then(|| Self(name.to_owned()))
    }

    pub fn name(&self) -> &str {
        &self.0
    }

    pub fn partition(&self) -> &'static str {
        let special = PARTITIONS.iter().find(|(prefix, _)| self.0.starts_with(prefix));
        special.map_or("aws", |(_, partition)| partition)
    }

    pub fn zones(&self) -> impl Iterator<Item = String> {
        ZONE_LETTERS.chars().map(move |letter| format!("{self}{letter}"))
    }

    /// The id of a zone, such as `euw1-az2`, if it is one of this region's.
    pub fn zone_id(&self, zone: &str) -> Option<String> {
        let position = self.zones().position(|known| known == zone)?;
        let (area, rest) = self.0.split_once('-')?;
        let rest = rest.replace("north", "north-").replace("south", "south-");
        let initials: String = rest.split('-').filter_map(|word| word.chars().next()).collect();
        Some(format!("{area}{initials}-az{}", position + 1))
    }
}

impl fmt::Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
