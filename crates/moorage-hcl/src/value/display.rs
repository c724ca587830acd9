//! Values as Terraform's console prints them.

use std::fmt::{self, Display, Formatter, Write};

use super::{Type, Value, View};

/// Displays text in quotes, with nothing in it that a terminal would act on or hide.
pub struct Quoted<'a>(pub &'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for character in self.0.chars() {
            match character {
                '"' | '\\' => write!(f, "\\{character}")?,
                '\n' => f.write_str("\\n")?,
                '\r' => f.write_str("\\r")?,
                '\t' => f.write_str("\\t")?,
                _ if is_invisible(character) => write!(f, "\\u{:04x}", u32::from(character))?,
                _ => f.write_char(character)?,
            }
        }
        f.write_char('"')
    }
}

fn is_invisible(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{a0}' | '\u{ad}' | '\u{2000}'..='\u{200f}' | '\u{2028}'..='\u{202f}' | '\u{205f}'..='\u{206f}' | '\u{feff}')
}

impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        print(self, 0, f)
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        print(self, 0, f)
    }
}

fn print(value: &Value, indent: usize, f: &mut Formatter<'_>) -> fmt::Result {
    if value.sensitive && !value.is_unknown() {
        return f.write_str("(sensitive value)");
    }
    let conversion = match value.view() {
        View::Null => conversion_to(&value.type_of()),
        View::Set(_) => Some("toset"),
        View::List(_) => value.element_type().map(|_| "tolist"),
        View::Map(_) => value.element_type().map(|_| "tomap"),
        _ => None,
    };
    conversion.iter().try_for_each(|function| write!(f, "{function}("))?;
    let inner = indent + 2;
    match value.view() {
        View::Null => f.write_str("null")?,
        View::Unknown => f.write_str("(known after apply)")?,
        View::Bool(value) => value.fmt(f)?,
        View::Number(number) => number.fmt(f)?,
        View::String(text) => Quoted(text).fmt(f)?,
        View::List([]) | View::Set([]) => f.write_str("[]")?,
        View::List(items) | View::Set(items) => {
            f.write_char('[')?;
            for item in items {
                write!(f, "\n{:inner$}", "")?;
                print(item, inner, f)?;
                f.write_char(',')?;
            }
            write!(f, "\n{:indent$}]", "")?;
        }
        View::Map(entries) if entries.is_empty() => f.write_str("{}")?,
        View::Map(entries) => {
            f.write_char('{')?;
            for (key, item) in entries {
                write!(f, "\n{:inner$}{} = ", "", Quoted(key))?;
                print(item, inner, f)?;
            }
            write!(f, "\n{:indent$}}}", "")?;
        }
    }
    conversion.iter().try_for_each(|_| f.write_char(')'))
}

fn conversion_to(of: &Type) -> Option<&'static str> {
    match of {
        Type::Bool => Some("tobool"),
        Type::Number => Some("tonumber"),
        Type::String => Some("tostring"),
        Type::List(_) => Some("tolist"),
        Type::Set(_) => Some("toset"),
        Type::Map(_) => Some("tomap"),
        Type::Any | Type::Tuple(_) | Type::Object(_) => None,
    }
}
