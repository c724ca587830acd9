//! `yamlencode`, byte for byte as Terraform writes it: a different text would look like a change.

use std::fmt::Write;

use crate::limits::{self, Exceeded};
use crate::{Value, View};

/// A quoted string is folded at the first space after this column.
const LINE_WIDTH: usize = 80;
/// A longer key is written after `?`.
const LONGEST_SIMPLE_KEY: usize = 128;

pub fn encode(value: &Value) -> Result<String, Exceeded> {
    let mut writer = Writer { out: String::new(), column: 0 };
    writer.node(value, 0)?;
    if writer.column > 0 {
        writer.out.push('\n');
    }
    if matches!(value.view(), View::Null | View::Bool(_) | View::Number(_)) {
        writer.out += "...\n";
    }
    Ok(writer.out)
}

struct Writer {
    out: String,
    column: usize,
}

impl Writer {
    fn write(&mut self, text: &str) {
        self.out += text;
        self.column += text.chars().count();
    }

    fn new_line(&mut self, indent: usize) -> Result<(), Exceeded> {
        if self.column > 0 {
            self.out.push('\n');
        }
        _ = write!(self.out, "{:indent$}", "");
        self.column = indent;
        limits::check_size(self.out.len())
    }

    /// Starts where the text now ends. Later lines have `indent`.
    fn node(&mut self, value: &Value, indent: usize) -> Result<(), Exceeded> {
        match value.view() {
            View::Null | View::Unknown => self.write("null"),
            View::Bool(_) | View::Number(_) => self.write(&value.to_string()),
            View::String(text) => self.string(text, indent.max(2))?,
            View::List([]) | View::Set([]) => self.write("[]"),
            View::Map(entries) if entries.is_empty() => self.write("{}"),
            View::List(items) | View::Set(items) => {
                for (index, item) in items.iter().enumerate() {
                    if index > 0 {
                        self.new_line(indent)?;
                    }
                    self.write("- ");
                    self.node(item, indent + 2)?;
                }
            }
            View::Map(entries) => {
                for (index, (key, item)) in entries.iter().enumerate() {
                    if index > 0 {
                        self.new_line(indent)?;
                    }
                    self.entry(key, item, indent)?;
                }
            }
        }
        Ok(())
    }

    fn entry(&mut self, key: &str, value: &Value, indent: usize) -> Result<(), Exceeded> {
        if key.len() > LONGEST_SIMPLE_KEY || key.contains('\n') {
            self.write("? ");
            self.string(key, indent + 2)?;
            self.new_line(indent)?;
            self.write(": ");
            return self.node(value, indent + 2);
        }
        self.quoted(key, None)?;
        self.write(":");
        let inner = if value.as_items().is_some() { indent } else { indent + 2 };
        match value.view() {
            View::List([_, ..]) | View::Set([_, ..]) => self.new_line(inner)?,
            View::Map(entries) if !entries.is_empty() => self.new_line(inner)?,
            _ => self.write(" "),
        }
        self.node(value, inner)
    }

    fn string(&mut self, text: &str, indent: usize) -> Result<(), Exceeded> {
        let has_trailing_space = text.ends_with(' ') || text.contains(" \n");
        if !text.contains('\n')
            || has_trailing_space
            || !text.chars().all(|c| c == '\n' || is_printable(c))
        {
            return self.quoted(text, Some(indent));
        }
        self.write(if text.starts_with([' ', '\n']) { "|2" } else { "|" });
        self.write(match text.strip_suffix('\n') {
            None => "-",
            Some(rest) if rest.is_empty() || rest.ends_with('\n') => "+",
            Some(_) => "",
        });
        self.new_line(0)?;
        for line in text.split_inclusive('\n') {
            self.new_line(if line == "\n" { 0 } else { indent })?;
            self.write(line);
            if line.ends_with('\n') {
                self.column = 0;
            }
        }
        Ok(())
    }

    fn quoted(&mut self, text: &str, fold_indent: Option<usize>) -> Result<(), Exceeded> {
        self.write("\"");
        for (at, character) in text.char_indices() {
            let may_fold =
                character == ' ' && at > 0 && at + 1 < text.len() && !text[..at].ends_with(' ');
            match fold_indent {
                Some(indent) if may_fold && self.column > LINE_WIDTH => {
                    self.new_line(indent)?;
                    self.write(if text[at + 1..].starts_with(' ') { "\\" } else { "" });
                }
                _ if is_printable(character) && !matches!(character, '"' | '\\') => {
                    self.write(character.encode_utf8(&mut [0; 4]));
                }
                _ => self.write(&escape(character)),
            }
        }
        self.write("\"");
        Ok(())
    }
}

fn is_printable(character: char) -> bool {
    matches!(character, ' '..='~' | '\u{a0}'..='\u{fffd}')
        && !matches!(character, '\u{2028}' | '\u{2029}' | '\u{feff}')
}

fn escape(character: char) -> String {
    let letter = match character {
        '\0' => '0',
        '\u{7}' => 'a',
        '\u{8}' => 'b',
        '\t' => 't',
        '\n' => 'n',
        '\u{b}' => 'v',
        '\u{c}' => 'f',
        '\r' => 'r',
        '\u{1b}' => 'e',
        '\u{85}' => 'N',
        '\u{2028}' => 'L',
        '\u{2029}' => 'P',
        '"' | '\\' => character,
        ..='\u{ff}' => return format!("\\x{:02X}", u32::from(character)),
        ..='\u{ffff}' => return format!("\\u{:04X}", u32::from(character)),
        _ => return format!("\\U{:08X}", u32::from(character)),
    };
    format!("\\{letter}")
}
