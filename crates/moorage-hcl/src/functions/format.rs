//! `format` and `formatlist`.

use num_traits::Signed;
use unicode_segmentation::UnicodeSegmentation;

use super::Param::{Nullable, Text, Texts};
use super::strings::check_width;
use super::{Call, Function, Outcome};
use crate::value::{Type, convert, encode_json};
use crate::{Number, Value, View, limits};

pub static FUNCTIONS: &[Function] = &[
    Function::new("format", &[Text], Text, |call| format(call, &call.arguments[1..]))
        .variadic(Nullable),
    Function::new("formatlist", &[Text], Texts, format_list)
        .variadic(Nullable)
        .unknowns(super::Sees::Elements),
];

fn format_list(call: &Call) -> Outcome {
    let arguments = &call.arguments[1..];
    if arguments
        .iter()
        .any(|argument| matches!(argument.view(), View::Set(_)) && argument.contains_unknown())
    {
        return Ok(Value::unknown_of(Type::list(Type::String)));
    }
    let mut lengths = arguments.iter().filter_map(Value::as_items).map(<[Value]>::len);
    let length = lengths.next().unwrap_or(1);
    if lengths.any(|other| other != length) {
        return Err("the lists differ in length".into());
    }
    let mut size = 0;
    let rows = (0..length).map(|index| {
        let row: Vec<_> = (arguments.iter())
            .map(|argument| argument.as_items().map_or(argument, |items| &items[index]).clone())
            .collect();
        call.runtime
            .budget
            .read(call.text(0).len() + row.iter().map(Value::size).sum::<usize>())?;
        let line = if row.iter().any(Value::contains_unknown) {
            Value::unknown_of(Type::String)
        } else {
            format(call, &row)?
        };
        size += line.size();
        limits::check_size(size)?;
        Ok(line)
    });
    Ok(Value::list_of(Type::String, rows.collect::<Outcome<_>>()?))
}

fn format(call: &Call, arguments: &[Value]) -> Outcome {
    let mut template = call.text(0);
    let mut out = String::new();
    let (mut next, mut highest, mut handled) = (0, 0, 0);
    while let Some((text, rest)) = template.split_once('%') {
        out += text;
        if let Some(rest) = rest.strip_prefix('%') {
            out.push('%');
            template = rest;
            continue;
        }
        let verb;
        (verb, template) = Verb::parse(rest)?;
        let position = verb.position.unwrap_or(next);
        let argument =
            arguments.get(position).ok_or("there are too few arguments for the format")?;
        // One argument can be named any number of times.
        handled += argument.size() + verb.width + verb.precision.unwrap_or(0);
        limits::check_size(handled)?;
        call.runtime.budget.spend(2 + verb.precision.unwrap_or(0) / 4 + argument.size() / 256)?;
        out += &verb.render(argument)?;
        next = position + 1;
        highest = highest.max(next);
    }
    if highest < arguments.len() {
        return Err("there are too many arguments for the format".into());
    }
    Ok(Value::string(out + template))
}

/// One `%` sequence.
struct Verb<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    position: Option<usize>,
    letter: char,
}

/// The number that `text` starts with, and the rest.
fn leading_number(text: &str) -> (usize, &str) {
    let rest = text.trim_start_matches(|character: char| character.is_ascii_digit());
    let digits = &text[..text.len() - rest.len()];
    (if digits.is_empty() { 0 } else { digits.parse().unwrap_or(usize::MAX) }, rest)
}

impl<'a> Verb<'a> {
    fn parse(text: &'a str) -> Outcome<(Self, &'a str)> {
        let after_flags = text.trim_start_matches(['0', '#', '-', '+', ' ']);
        let (width, mut rest) = leading_number(after_flags);
        let (mut precision, mut position) = (None, None);
        if let Some((number, after)) = rest.strip_prefix('.').map(leading_number) {
            (precision, rest) = (Some(check_width(number)?), after);
        }
        if let Some((number, after)) = rest.strip_prefix('[').map(leading_number) {
            let parsed = number.checked_sub(1).zip(after.strip_prefix(']'));
            let (index, after) = parsed.ok_or("an argument's index is written like [1]")?;
            (position, rest) = (Some(index), after);
        }
        let letter = rest.chars().next().ok_or("the format ends inside a `%` sequence")?;
        let flags = &text[..text.len() - after_flags.len()];
        Ok((
            Verb { flags, width: check_width(width)?, precision, position, letter },
            &rest[letter.len_utf8()..],
        ))
    }

    fn render(&self, argument: &Value) -> Outcome<String> {
        let to = match (self.letter, argument.view()) {
            ('v', View::String(text)) if !self.flags.contains('#') => {
                return Ok(self.padded("", text));
            }
            ('v', View::Number(number)) if !self.flags.contains('#') => {
                let sign = if *number < 0.into() { "-" } else { "" };
                return Ok(self.padded("", &format!("{sign}{}", general(number, None))));
            }
            ('v', _) => return Ok(self.padded("", &encode_json(argument))),
            ('t', _) => Type::Bool,
            ('s' | 'q', _) => Type::String,
            ('b' | 'd' | 'o' | 'x' | 'X' | 'e' | 'E' | 'f' | 'g' | 'G', _) => Type::Number,
            (other, _) => return Err(format!("there is no verb %{other}").into()),
        };
        let converted =
            convert(argument, &to).map_err(|cause| format!("for %{}, {cause}", self.letter))?;
        match converted.view() {
            View::Bool(value) => Ok(value.to_string()),
            View::Number(number) => self.number(number),
            View::String(text) => {
                let kept: String = text
                    .graphemes(true)
                    .take(self.precision.filter(|&most| most > 0).unwrap_or(usize::MAX))
                    .collect();
                Ok(self.padded(
                    "",
                    &if self.letter == 'q' { encode_json(&Value::string(kept)) } else { kept },
                ))
            }
            _ => Err(format!("%{} cannot format null", self.letter).into()),
        }
    }

    fn number(&self, number: &Number) -> Outcome<String> {
        let sign = match self.flags {
            _ if *number < 0.into() => "-",
            flags if flags.contains('+') => "+",
            flags if flags.contains(' ') => " ",
            _ => "",
        };
        let (prefix, digits) = match self.letter {
            'f' => {
                ("", number.fixed(self.precision.unwrap_or(6)).trim_start_matches('-').to_owned())
            }
            'e' | 'E' => {
                ("", Digits::of(number, Some(self.precision.unwrap_or(6) + 1)).scientific())
            }
            'g' | 'G' => ("", general(number, self.precision)),
            letter => {
                let integer =
                    number.as_integer().ok_or_else(|| format!("%{letter} needs a whole number"))?;
                let (prefix, base) = match letter {
                    'b' => ("0b", 2),
                    'o' => ("0", 8),
                    'd' => ("", 10),
                    _ => ("0x", 16),
                };
                let digits = format!(
                    "{:0>1$}",
                    integer.abs().to_str_radix(base),
                    self.precision.unwrap_or(0)
                );
                (if self.flags.contains('#') { prefix } else { "" }, digits)
            }
        };
        let text = self.padded(&format!("{sign}{prefix}"), &digits);
        Ok(if self.letter.is_ascii_uppercase() { text.to_ascii_uppercase() } else { text })
    }

    /// Zeros go between the prefix and the text; spaces go outside both.
    fn padded(&self, prefix: &str, text: &str) -> String {
        let missing =
            self.width.saturating_sub(prefix.len() + text.graphemes(true).take(self.width).count());
        match (self.flags.contains('-'), self.flags.contains('0')) {
            (true, _) => format!("{prefix}{text}{:missing$}", ""),
            (false, true) => format!("{prefix}{:0>missing$}{text}", ""),
            (false, false) => format!("{:missing$}{prefix}{text}", ""),
        }
    }
}

/// A magnitude as `d.ddd` times ten to a power.
struct Digits {
    digits: String,
    exponent: i32,
}

impl Digits {
    /// Rounded to `count` digits, or as many as it has.
    fn of(number: &Number, count: Option<usize>) -> Self {
        let text = number.to_string();
        let text = text.trim_start_matches('-');
        let all = text.replace('.', "");
        let significant = all.trim_matches('0');
        let whole = text.find('.').unwrap_or(text.len()) as i32;
        let mut exponent =
            all.find(|digit| digit != '0').map_or(0, |first| whole - first as i32 - 1);
        let count = count.unwrap_or(significant.len()).max(1);
        let mut digits = format!("{significant:0<count$}");
        if let Some(fraction) =
            Number::parse(&format!("0.{significant}")).filter(|_| digits.len() > count)
        {
            let rounded = fraction.fixed(count).replace('.', "");
            let carried = rounded.starts_with('1');
            exponent += i32::from(carried);
            digits = rounded[usize::from(!carried)..][..count].into();
        }
        Digits { digits, exponent }
    }

    fn scientific(&self) -> String {
        let (first, rest) = self.digits.split_at(1);
        format!("{first}{}{rest}e{:+03}", if rest.is_empty() { "" } else { "." }, self.exponent)
    }
}

/// The magnitude as `%g` writes it: with an exponent only if it is very large or very small.
fn general(number: &Number, precision: Option<usize>) -> String {
    let mut rounded = Digits::of(number, precision);
    rounded.digits.truncate(rounded.digits.trim_end_matches('0').len().max(1));
    let largest = precision.map_or(6, |precision| precision.max(1) as i32);
    let scientific = rounded.scientific();
    match Number::parse(&scientific) {
        Some(plain) if (-4..largest).contains(&rounded.exponent) => plain.to_string(),
        _ => scientific,
    }
}
