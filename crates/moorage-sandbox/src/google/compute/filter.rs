//! The `filter` of a list call.
//!
//! Comparisons (`=`, `!=`, `<`, `<=`, `>`, `>=`, `:`) are joined by `AND`, `OR` or nothing, and
//! grouped by parentheses; `OR` binds tighter than `AND`. `eq` and `ne` match a regular
//! expression against the whole field.

use std::cmp::Ordering;

use regex::Regex;
use serde_json::Value;

use super::errors;
use crate::google::error::Result;

const MAX_DEPTH: usize = 32;

pub enum Filter {
    All(Vec<Filter>),
    Any(Vec<Filter>),
    Not(Box<Filter>),
    Field(String, Test),
}

pub enum Test {
    Present,
    Matches(Regex),
    Compares(&'static [Ordering], String),
}

impl Filter {
    pub fn parse(text: &str) -> Result<Self> {
        let mut parser = Parser { rest: text.trim() };
        let filter = parser.conjunction(0).filter(|_| parser.rest.is_empty());
        filter.ok_or_else(|| {
            errors::invalid_parameter("filter", text, "Invalid list filter expression.")
        })
    }

    pub fn admits(&self, body: &Value) -> bool {
        match self {
            Self::All(filters) => filters.iter().all(|filter| filter.admits(body)),
            Self::Any(filters) => filters.iter().any(|filter| filter.admits(body)),
            Self::Not(filter) => !filter.admits(body),
            Self::Field(path, test) => test.holds_at(body, path),
        }
    }
}

impl Test {
    fn holds_at(&self, value: &Value, path: &str) -> bool {
        match value {
            Value::Null => false,
            Value::Array(items) => items.iter().any(|item| self.holds_at(item, path)),
            Value::String(text) if path.is_empty() => self.holds(text),
            _ if path.is_empty() => self.holds(&value.to_string()),
            _ => {
                let (key, rest) = path.split_once('.').unwrap_or((path, ""));
                self.holds_at(&value[key], rest)
            }
        }
    }

    fn holds(&self, text: &str) -> bool {
        match self {
            Self::Present => true,
            Self::Matches(pattern) => pattern.is_match(text),
            Self::Compares(wanted, other) => {
                wanted.contains(&match (text.parse::<i128>(), other.parse::<i128>()) {
                    (Ok(left), Ok(right)) => left.cmp(&right),
                    _ => text.cmp(other),
                })
            }
        }
    }
}

struct Parser<'a> {
    rest: &'a str,
}

impl Parser<'_> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).inspect(|rest| self.rest = rest.trim_start()).is_some()
    }

    fn conjunction(&mut self, depth: usize) -> Option<Filter> {
        let mut all = Vec::new();
        while !self.rest.is_empty() && !self.rest.starts_with(')') {
            if !all.is_empty() {
                self.eat("AND");
            }
            let mut any = vec![self.term(depth)?];
            while self.eat("OR") {
                any.push(self.term(depth)?);
            }
            all.push(Filter::Any(any));
        }
        Some(Filter::All(all))
    }

    fn term(&mut self, depth: usize) -> Option<Filter> {
        if depth > MAX_DEPTH {
            None
        } else if self.eat("(") {
            self.conjunction(depth + 1).filter(|_| self.eat(")"))
        } else if self.eat("NOT ") {
            Some(Filter::Not(Box::new(self.term(depth + 1)?)))
        } else {
            self.comparison(depth)
        }
    }

    fn comparison(&mut self, depth: usize) -> Option<Filter> {
        use Ordering::{Equal, Greater, Less};

        let field = self.take_until(|c| !(c.is_alphanumeric() || "._-".contains(c)))?;
        let operator = ["!=", "<=", ">=", "=", "<", ">", ":", "eq ", "ne "]
            .into_iter()
            .find(|&token| self.eat(token))?;
        let is_regex = matches!(operator, "eq " | "ne ");
        let literal = self.literal(is_regex, depth)?;
        let whole = |pattern: &str| Regex::new(&format!("^(?:{pattern})$")).ok().map(Test::Matches);
        let test = match operator {
            _ if is_regex => whole(&literal)?,
            ":" if literal == "*" => Test::Present,
            "<" => Test::Compares(&[Less], literal),
            "<=" => Test::Compares(&[Less, Equal], literal),
            ">" => Test::Compares(&[Greater], literal),
            ">=" => Test::Compares(&[Greater, Equal], literal),
            _ => whole(&regex::escape(&literal).replace(r"\*", ".*"))?,
        };
        let filter = Filter::Field(field, test);
        Some(if matches!(operator, "!=" | "ne ") { Filter::Not(Box::new(filter)) } else { filter })
    }

    fn literal(&mut self, is_regex: bool, depth: usize) -> Option<String> {
        let Some(quote) = self.rest.chars().next().filter(|c| matches!(c, '"' | '\'')) else {
            // Outside parentheses, a bare regular expression runs to the end.
            return self.take_until(|c| {
                if is_regex { depth > 0 && c == ')' } else { c == ')' || c.is_whitespace() }
            });
        };
        let mut literal = String::new();
        let mut chars = self.rest[1..].chars();
        loop {
            match chars.next()? {
                '\\' if is_regex => literal.extend(['\\', chars.next()?]),
                '\\' => literal.push(chars.next()?),
                c if c == quote => break,
                c => literal.push(c),
            }
        }
        self.rest = chars.as_str().trim_start();
        Some(literal)
    }

    fn take_until(&mut self, ends: impl Fn(char) -> bool) -> Option<String> {
        let (taken, rest) = self.rest.split_at(self.rest.find(ends).unwrap_or(self.rest.len()));
        self.rest = rest.trim_start();
        Some(taken.to_owned()).filter(|taken| !taken.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn filters_select_by_their_grammar() {
        let body = json!({ "name": "web-1", "priority": 900, "labels": { "env": "a \"b\"" }, "tags": ["x", "y"] });
        for (filter, admitted) in [
            ("", true),
            ("name = web-1", true),
            ("name=web", false),
            ("name = \"web-*\"", true),
            ("name != 'web-1'", false),
            ("priority < 1000", true),
            ("labels.env:*", true),
            ("labels.team:*", false),
            (r#"labels.env = "a \"b\"""#, true),
            ("tags:y", true),
            ("(name = web-1) (priority = 1)", false),
            ("name = db AND priority = 1 OR priority = 900", false),
            ("(name = db) OR (priority >= 900)", true),
            ("NOT name = db", true),
            ("name eq (web|db)-\\d", true),
            ("name eq web", false),
            ("(name ne 'db.*') (name eq .*1)", true),
        ] {
            assert_eq!(Filter::parse(filter).unwrap().admits(&body), admitted, "{filter}");
        }
    }

    #[test]
    fn malformed_filters_are_refused() {
        for filter in [
            "name",
            "name =",
            "(name = a",
            "name = a)",
            "name = \"a",
            "name eq [",
            &"(".repeat(100_000),
        ] {
            assert!(Filter::parse(filter).is_err(), "{filter}");
        }
    }
}
