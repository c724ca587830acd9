//! Functions that take regular expressions.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use regex::{Captures, Regex, RegexBuilder};

use super::Param::{Any, Text};
use super::{Call, Function, Outcome};
use crate::Value;
use crate::limits::{self, Exceeded};
use crate::value::Type;

pub static FUNCTIONS: &[Function] = &[
    Function::new("regex", &[Text, Text], Any, |call| {
        let pattern = compile(call, call.text(0), call.text(1))?;
        result_type(&pattern)?;
        Ok(matched(&pattern, &pattern.captures(call.text(1)).ok_or("the pattern does not match")?))
    }),
    Function::new("regexall", &[Text, Text], Any, all_matches),
    Function::new("replace", &[Text, Text, Text], Text, replace),
];

#[derive(Default)]
pub struct Compiled(Mutex<HashMap<String, Arc<Regex>>>);

/// The memory allowed for a compiled pattern, and the steps that an attempt within it costs.
const ATTEMPTS: [(usize, usize); 2] = [(64 << 10, 200), (4 << 20, 50_000)];

/// Also pays for one search of `subject`.
fn compile(call: &Call, pattern: &str, subject: &str) -> Outcome<Arc<Regex>> {
    if pattern.len() > limits::PATTERN_SIZE {
        return Err(Exceeded(format!(
            "a pattern is longer than the limit of {} bytes",
            limits::PATTERN_SIZE
        ))
        .into());
    }
    let budget = &call.runtime.budget;
    budget.read(pattern.len() * subject.len())?;
    let mut compiled = call.runtime.cache.patterns.0.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(regex) = compiled.get(pattern) {
        return Ok(regex.clone());
    }
    let translated = translate(pattern);
    for (memory, steps) in ATTEMPTS {
        budget.spend(steps + pattern.len())?;
        match limits::with_parser_stack(|| {
            RegexBuilder::new(&translated).size_limit(memory).build()
        }) {
            Ok(regex) => {
                return Ok(compiled.entry(pattern.into()).or_insert(Arc::new(regex)).clone());
            }
            Err(regex::Error::CompiledTooBig(_)) => {}
            Err(error) => {
                let report = error.to_string();
                let cause = report.lines().last().unwrap_or_default().trim_start_matches("error: ");
                return Err(format!("the pattern is invalid: {cause}").into());
            }
        }
    }
    Err(Exceeded("a pattern repeats too much to be compiled".into()).into())
}

/// From Go's syntax, where the shorthand classes are ASCII and fewer characters are special.
fn translate(pattern: &str) -> String {
    let mut out = String::new();
    let mut rest = pattern;
    // How many members the class that is open has so far.
    let mut class: Option<usize> = None;
    let mut after_shorthand = false;
    while let Some(character) = rest.chars().next() {
        let mut length = character.len_utf8();
        let follows_shorthand = std::mem::take(&mut after_shorthand);
        match (character, class) {
            ('\\', _) => {
                let translated;
                (translated, length) = escape(rest);
                after_shorthand = translated.starts_with('[');
                out += &translated;
            }
            ('[', None) => {
                length = if rest.starts_with("[^") { 2 } else { 1 };
                out += &rest[..length];
                rest = &rest[length..];
                class = Some(0);
                continue;
            }
            ('[', Some(_)) if rest.starts_with("[:") && rest.contains(":]") => {
                length = rest.find(":]").map_or(1, |end| end + 2);
                after_shorthand = true;
                out += &rest[..length];
            }
            (']', Some(1..)) => {
                class = None;
                out.push(']');
            }
            ('-', Some(members))
                if members == 0
                    || follows_shorthand
                    || out.ends_with('-') && !out.ends_with("\\-") =>
            {
                out += "\\-"
            }
            ('[' | ']' | '&' | '~', Some(_)) => out.extend(['\\', character]),
            ('{', None) if !starts_with_count(&rest[1..]) => out += "\\{",
            _ => out.push(character),
        }
        class = class.map(|members| members + 1);
        rest = &rest[length..];
    }
    out
}

/// The translation of the escape that `text` starts with, and that escape's length.
fn escape(text: &str) -> (String, usize) {
    let Some(letter) = text[1..].chars().next() else { return (text.into(), 1) };
    let translated = match letter {
        'd' => "[0-9]",
        'D' => "[^0-9]",
        'w' => "[0-9A-Za-z_]",
        'W' => "[^0-9A-Za-z_]",
        's' => r"[\t\n\f\r ]",
        'S' => r"[^\t\n\f\r ]",
        'b' => r"(?-u:\b)",
        'B' => r"(?-u:\B)",
        '<' => "<",
        '>' => ">",
        'Q' => {
            let quoted = text[2..].split("\\E").next().unwrap_or_default();
            return (regex::escape(quoted), text.len().min(quoted.len() + 4));
        }
        'p' | 'P' | 'x' if text[2..].starts_with('{') => {
            let length = text.find('}').map_or(text.len(), |end| end + 1);
            return (text[..length].into(), length);
        }
        _ => &text[..1 + letter.len_utf8()],
    };
    (translated.into(), 1 + letter.len_utf8())
}

fn starts_with_count(text: &str) -> bool {
    let after =
        text.trim_start_matches(|character: char| character.is_ascii_digit() || character == ',');
    text.starts_with(|character: char| character.is_ascii_digit()) && after.starts_with('}')
}

fn result_type(pattern: &Regex) -> Outcome<Type> {
    let groups = pattern.captures_len() - 1;
    let names: Vec<_> = pattern.capture_names().flatten().collect();
    match names.len() {
        _ if groups == 0 => Ok(Type::String),
        0 => Ok(Type::Tuple(vec![Type::String; groups].into())),
        named if named == groups => {
            Ok(Type::object(names.into_iter().map(|name| (name.into(), Type::String))))
        }
        _ => Err("the pattern mixes named and unnamed groups".into()),
    }
}

fn matched(pattern: &Regex, captures: &Captures) -> Value {
    let groups = captures.iter().skip(1).map(|group| {
        group.map_or(Value::null_of(Type::String), |group| Value::string(group.as_str()))
    });
    let mut names = pattern.capture_names().flatten().peekable();
    match (captures.len(), names.peek()) {
        (1, _) => Value::string(&captures[0]),
        (_, None) => Value::tuple(groups),
        (_, Some(_)) => Value::object(names.zip(groups)),
    }
}

/// Each search may scan all the rest of the subject, so many matches can take quadratic time.
fn pay_for_match(call: &Call, subject: &str) -> Outcome<()> {
    Ok(call.runtime.budget.spend(1 + subject.len() / 4096)?)
}

fn all_matches(call: &Call) -> Outcome {
    let pattern = compile(call, call.text(0), call.text(1))?;
    let element = result_type(&pattern)?;
    let mut size = 0;
    let matches = pattern.captures_iter(call.text(1)).map(|captures| {
        pay_for_match(call, call.text(1))?;
        let value = matched(&pattern, &captures);
        size += value.size();
        limits::check_size(size)?;
        Ok(value)
    });
    Ok(Value::list_of(element, matches.collect::<Outcome<_>>()?))
}

fn replace(call: &Call) -> Outcome {
    let (subject, search, replacement) = (call.text(0), call.text(1), call.text(2));
    let Some(pattern) = search.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) else {
        call.reserve(subject.matches(search).count(), replacement.len())?;
        return Ok(Value::string(subject.replace(search, replacement)));
    };
    let group_uses = replacement.matches('$').count();
    let (mut out, mut copied) = (String::new(), 0);
    for captures in compile(call, pattern, subject)?.captures_iter(subject) {
        let whole = captures.get_match();
        pay_for_match(call, subject)?;
        call.runtime.budget.read(replacement.len())?;
        limits::check_size(out.len() + group_uses * whole.len())?;
        out += &subject[copied..whole.start()];
        captures.expand(replacement, &mut out);
        copied = whole.end();
    }
    Ok(Value::string(out + &subject[copied..]))
}
