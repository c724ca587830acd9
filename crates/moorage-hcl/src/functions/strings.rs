//! String functions.

use std::collections::HashSet;

use unicode_segmentation::UnicodeSegmentation;

use super::Param::{Bool, Number, Text, Texts};
use super::{Call, Function, Outcome};
use crate::Value;
use crate::limits::{self, Exceeded};

pub static FUNCTIONS: &[Function] = &[
    Function::new("chomp", &[Text], Text, |call| text(call.text(0).trim_end_matches(['\r', '\n']))),
    Function::new("endswith", &[Text, Text], Bool, |call| {
        Ok(Value::bool(call.text(0).ends_with(call.text(1))))
    }),
    Function::new("indent", &[Number, Text], Text, indent),
    Function::new("join", &[Text, Texts], Text, join).variadic(Texts),
    Function::new("lower", &[Text], Text, |call| {
        text(String::from_iter(call.text(0).chars().map(lower)))
    }),
    Function::new("split", &[Text, Text], Texts, split),
    Function::new("startswith", &[Text, Text], Bool, |call| {
        Ok(Value::bool(call.text(0).starts_with(call.text(1))))
    }),
    Function::new("strcontains", &[Text, Text], Bool, |call| {
        Ok(Value::bool(call.text(0).contains(call.text(1))))
    }),
    Function::new("strrev", &[Text], Text, |call| {
        text(String::from_iter(call.text(0).graphemes(true).rev()))
    }),
    Function::new("substr", &[Text, Number, Number], Text, substring),
    Function::new("title", &[Text], Text, title),
    Function::new("trim", &[Text, Text], Text, |call| {
        let unwanted: HashSet<_> = call.text(1).chars().collect();
        text(call.text(0).trim_matches(|character| unwanted.contains(&character)))
    }),
    Function::new("trimprefix", &[Text, Text], Text, |call| {
        text(call.text(0).strip_prefix(call.text(1)).unwrap_or(call.text(0)))
    }),
    Function::new("trimspace", &[Text], Text, |call| text(call.text(0).trim())),
    Function::new("trimsuffix", &[Text, Text], Text, |call| {
        text(call.text(0).strip_suffix(call.text(1)).unwrap_or(call.text(0)))
    }),
    Function::new("upper", &[Text], Text, |call| {
        text(String::from_iter(call.text(0).chars().map(upper)))
    }),
];

pub fn text(result: impl AsRef<str>) -> Outcome {
    Ok(Value::string(result))
}

/// Terraform maps case one character to one, so `ß` stays as it is.
fn upper(character: char) -> char {
    let mut mapped = character.to_uppercase();
    if mapped.len() == 1 { mapped.next().unwrap_or(character) } else { character }
}

fn lower(character: char) -> char {
    character.to_lowercase().next().unwrap_or(character)
}

fn title(call: &Call) -> Outcome {
    let mut starts_word = true;
    let characters = call.text(0).chars().map(|character| {
        let shown = if starts_word { upper(character) } else { character };
        starts_word = character.is_whitespace()
            || (character.is_ascii() && !character.is_ascii_alphanumeric() && character != '_');
        shown
    });
    text(String::from_iter(characters))
}

pub fn check_width(width: usize) -> Result<usize, Exceeded> {
    if width > limits::WIDTH {
        return Err(Exceeded(format!("a width is larger than the limit of {}", limits::WIDTH)));
    }
    Ok(width)
}

fn indent(call: &Call) -> Outcome {
    let spaces = check_width(call.natural(0)?)?;
    call.reserve(call.text(1).matches('\n').count(), spaces)?;
    text(call.text(1).replace('\n', &format!("\n{:spaces$}", "")))
}

fn join(call: &Call) -> Outcome {
    let lists = (1..call.arguments.len()).map(|position| call.texts(position));
    let pieces = lists.collect::<Outcome<Vec<_>>>()?.concat();
    call.reserve(pieces.len().saturating_sub(1), call.text(0).len())?;
    text(pieces.join(call.text(0)))
}

fn split(call: &Call) -> Outcome {
    let (separator, whole) = (call.text(0), call.text(1));
    let pieces =
        || whole.split(separator).filter(|piece| !separator.is_empty() || !piece.is_empty());
    call.reserve(
        pieces().take(limits::VALUE_SIZE / limits::ELEMENT_SIZE + 1).count(),
        limits::ELEMENT_SIZE,
    )?;
    Ok(Value::strings(pieces()))
}

fn substring(call: &Call) -> Outcome {
    let (offset, length) = (call.integer(1)?, call.integer(2)?);
    let characters = || call.text(0).graphemes(true);
    let start = usize::try_from(offset)
        .unwrap_or_else(|_| characters().count().saturating_sub(offset.unsigned_abs() as usize));
    text(String::from_iter(
        characters().skip(start).take(usize::try_from(length).unwrap_or(usize::MAX)),
    ))
}
