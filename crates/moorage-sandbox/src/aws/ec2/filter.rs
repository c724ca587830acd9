//! The filters of listings.

use regex::Regex;
use serde_json::Value;

use crate::aws::error::{ApiError, Result, require};
use crate::aws::tags;
use crate::document::{Document, each};

const MAX_VALUES: usize = 200;

/// Each filter's name, and the path of what it compares.
pub type Names = &'static [(&'static str, &'static str)];

enum Subject<'a> {
    Path(&'a str),
    Tag(&'a str),
}

enum Pattern {
    Exact(String),
    Wild(Regex),
}

/// A resource must match every filter, and any value of each.
pub struct Filters<'a>(Vec<(Subject<'a>, Vec<Pattern>)>);

impl<'a> Filters<'a> {
    pub fn parse(filters: &'a [Value], names: Names) -> Result<Self> {
        let values: usize = filters.iter().map(|filter| filter.items("Values").len()).sum();
        let message = "The maximum number of filter values specified on a single call is 200";
        require(values <= MAX_VALUES, "FilterLimitExceeded", message)?;
        let parse = |filter: &'a Value| {
            let name = filter.text("Name");
            let invalid = || {
                ApiError::new("InvalidParameterValue", format!("The filter '{name}' is invalid"))
            };
            let subject = match names.iter().find(|(known, _)| *known == name) {
                Some((_, path)) => Subject::Path(path),
                None if name == "tag-key" => Subject::Path("Tags.Key"),
                None if name == "tag-value" => Subject::Path("Tags.Value"),
                None => Subject::Tag(name.strip_prefix("tag:").ok_or_else(invalid)?),
            };
            let patterns = filter.texts("Values").into_iter().map(Pattern::parse);
            Ok((subject, patterns.collect::<Option<_>>().ok_or_else(invalid)?))
        };
        filters.iter().map(parse).collect::<Result<_>>().map(Self)
    }

    pub fn admit(&self, body: &Value) -> bool {
        self.0.iter().all(|(subject, patterns)| {
            let matches = |text: &str| patterns.iter().any(|pattern| pattern.matches(text));
            match subject {
                Subject::Tag(key) => tags::get(body, key).is_some_and(matches),
                Subject::Path(path) => each(body, path).iter().any(|value| match value {
                    Value::String(text) => matches(text),
                    other => matches(&other.to_string()),
                }),
            }
        })
    }
}

impl Pattern {
    /// `*` stands for any text and `?` for at most one character, unless a backslash precedes it.
    fn parse(text: &str) -> Option<Self> {
        if !text.contains(['*', '?', '\\']) {
            return Some(Self::Exact(text.to_owned()));
        }
        let mut expression = String::new();
        let mut characters = text.chars();
        while let Some(character) = characters.next() {
            expression += &match character {
                '*' => ".*".to_owned(),
                '?' => ".?".to_owned(),
                '\\' => regex::escape(&characters.next().unwrap_or('\\').to_string()),
                literal => regex::escape(&literal.to_string()),
            };
        }
        Regex::new(&format!("(?s)^{expression}$")).ok().map(Self::Wild)
    }

    fn matches(&self, text: &str) -> bool {
        match self {
            Self::Exact(exact) => exact == text,
            Self::Wild(expression) => expression.is_match(text),
        }
    }
}
