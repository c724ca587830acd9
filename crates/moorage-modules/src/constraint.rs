//! Version constraints, as Terraform reads them for modules.

use std::{cmp::Ordering, fmt};

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// A version, with the spelling that its registry knows it by.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Version {
    text: String,
    parsed: semver::Version,
    /// How many numbers were written: `1.2` has two.
    precision: usize,
}

impl Version {
    pub fn parse(text: &str) -> Option<Self> {
        let bare = text.strip_prefix('v').unwrap_or(text);
        let (numbers, suffix) = bare.split_at(bare.find(['-', '+']).unwrap_or(bare.len()));
        let numbers: Vec<u64> =
            numbers.split('.').map(|n| n.parse().ok()).collect::<Option<_>>()?;
        let [major, minor, patch] = [0, 1, 2].map(|at| numbers.get(at).copied().unwrap_or(0));
        let parsed = format!("{major}.{minor}.{patch}{suffix}").parse().ok()?;
        (numbers.len() <= 3).then(|| Self { text: text.into(), parsed, precision: numbers.len() })
    }

    pub fn compare(&self, other: &Self) -> Ordering {
        self.parsed.cmp_precedence(&other.parsed)
    }

    fn numbers(&self) -> [u64; 3] {
        [self.parsed.major, self.parsed.minor, self.parsed.patch]
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl TryFrom<String> for Version {
    type Error = String;

    fn try_from(text: String) -> std::result::Result<Self, String> {
        Self::parse(&text).ok_or_else(|| format!("{text:?} is not a version"))
    }
}

impl From<Version> for String {
    fn from(version: Version) -> Self {
        version.text
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Operator {
    Equal,
    NotEqual,
    Greater,
    AtLeast,
    Less,
    AtMost,
    /// Only the last number that was written may grow.
    Pessimistic,
}

/// A sign comes before any that is its prefix.
const SIGNS: [(&str, Operator); 7] = [
    ("~>", Operator::Pessimistic),
    (">=", Operator::AtLeast),
    ("<=", Operator::AtMost),
    ("!=", Operator::NotEqual),
    (">", Operator::Greater),
    ("<", Operator::Less),
    ("=", Operator::Equal),
];

/// Conditions that must all hold.
#[derive(Debug)]
pub(crate) struct Constraint(Vec<(Operator, Version)>);

impl Constraint {
    /// Blank text allows every release.
    pub fn parse(text: &str) -> Result<Self> {
        if text.trim().is_empty() {
            return Ok(Self(Vec::new()));
        }
        let conditions = text.split(',').map(str::trim).map(|condition| {
            let (operator, version) = (SIGNS.iter())
                .find_map(|(sign, operator)| Some((*operator, condition.strip_prefix(sign)?)))
                .unwrap_or((Operator::Equal, condition));
            Some((operator, Version::parse(version.trim())?))
        });
        conditions.collect::<Option<_>>().map(Self).ok_or_else(|| {
            Error::new(format!("{text:?} is not a version constraint"))
                .hint("write it as \"1.2.3\", \"~> 1.2\" or \">= 1.2, < 3\"")
        })
    }

    /// A pre-release is allowed only where it is named exactly.
    pub fn allows(&self, version: &Version) -> bool {
        let is_named = self.0.iter().any(|(operator, _)| *operator == Operator::Equal);
        (is_named || version.parsed.pre.is_empty())
            && self.0.iter().all(|(operator, bound)| {
                let order = version.compare(bound);
                let fixed = bound.precision - 1;
                match operator {
                    Operator::Equal => order.is_eq(),
                    Operator::NotEqual => order.is_ne(),
                    Operator::Greater => order.is_gt(),
                    Operator::AtLeast => order.is_ge(),
                    Operator::Less => order.is_lt(),
                    Operator::AtMost => order.is_le(),
                    Operator::Pessimistic => {
                        order.is_ge() && version.numbers()[..fixed] == bound.numbers()[..fixed]
                    }
                }
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_operator_allows_what_terraform_allows() {
        let all = ["1.2.0", "1.2.9", "v1.10.0", "2.0.0-rc.1", "2.0.0"];
        for (constraint, expected) in [
            ("", "1.2.0 1.2.9 v1.10.0 2.0.0"),
            ("1.2", "1.2.0"),
            ("=1.10.0", "v1.10.0"),
            ("!= 1.2.9", "1.2.0 v1.10.0 2.0.0"),
            ("> 1.2.9", "v1.10.0 2.0.0"),
            (">= 1.2.9,< 2", "1.2.9 v1.10.0"),
            ("<= v1.2.9", "1.2.0 1.2.9"),
            ("~> 1.2.1", "1.2.9"),
            ("~> 1.2", "1.2.0 1.2.9 v1.10.0"),
            ("~> 1", "1.2.0 1.2.9 v1.10.0 2.0.0"),
            ("2.0.0-rc.1", "2.0.0-rc.1"),
            (">= 2.0.0-rc.1", "2.0.0"),
        ] {
            let parsed = Constraint::parse(constraint).unwrap();
            let allowed = all.into_iter().filter(|v| parsed.allows(&Version::parse(v).unwrap()));
            assert_eq!(allowed.collect::<Vec<_>>().join(" "), expected, "{constraint}");
        }
    }

    #[test]
    fn other_notations_are_refused() {
        for text in ["latest", "^1.2", "1.x", "1.2.3.4", ">= 1,", "~>", "1 2", "1.0.0-a/../b"] {
            assert!(Constraint::parse(text).is_err(), "{text}");
        }
    }
}
