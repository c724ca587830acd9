//! Translates a file in JSON syntax to native syntax, so that one reader serves both.

mod document;
mod roles;

use std::fmt::Write;
use std::ops::Range;

use hcl_edit::parser;

use super::Source;
use super::prescan::{self, Grammar};
use crate::{Diagnostic, diagnostic::Report, limits};
use document::{Kind, Node, Property};
use roles::{Role, Strings, Within};

/// Spans in the result point into `file`.
pub fn translate(file: &Source) -> Result<Source, Diagnostic> {
    let mut translation = Translation { file, out: Source::default() };
    translation.emit("", &(0..0));
    if !file.text.trim().is_empty() {
        for body in document::parse(file)?.items() {
            translation.body(body, Within::File)?;
        }
    }
    Ok(translation.out)
}

/// A blank file is what a generator leaves when it fails, and all that it declared would go.
pub fn warn_if_blank(file: &Source, report: &mut Report) {
    if file.text.trim().is_empty() {
        let warning = Diagnostic::warning(format!("{} is empty, and so sets nothing", file.name()));
        report.push(warning.with_hint("if that is meant, write `{}` in it"));
    }
}

/// For a file that is all one value. Whether it is JSON at all is for its reader to say.
pub fn check_names(file: &Source) -> Result<(), Diagnostic> {
    document::parse(file).map_or(Ok(()), |value| check_names_in(&value, file))
}

/// Of two properties with one name, a value could keep only one. The name may be a secret.
fn check_names_in(value: &Node, file: &Source) -> Result<(), Diagnostic> {
    let Some(repeat) = value.first_repeat() else { return Ok(()) };
    Err(Diagnostic::error("this object already has a property of this name")
        .at(&file.span(repeat.range.clone()))
        .with_hint("keep one of the two"))
}

struct Translation<'a> {
    file: &'a Source,
    out: Source,
}

type Translated = Result<(), Diagnostic>;

impl Translation<'_> {
    fn emit(&mut self, text: &str, original: &Range<usize>) {
        self.out.push(text, self.file, original.clone());
    }

    fn error(&self, message: impl Into<String>, range: &Range<usize>) -> Diagnostic {
        Diagnostic::error(message).at(&self.file.span(range.clone()))
    }

    fn properties<'n>(&self, node: &'n Node) -> Result<&'n [Property], Diagnostic> {
        match &node.kind {
            Kind::Object(properties) => Ok(properties),
            _ => Err(self.error("expected a JSON object", &node.range)),
        }
    }

    fn body(&mut self, body: &Node, within: Within) -> Translated {
        let is_open = matches!(within, Within::Resource | Within::Provider | Within::Content);
        let blocks = if is_open { roles::evident_blocks(body) } else { Default::default() };
        for Property { name, range, value } in self.properties(body)? {
            if name == "//" {
                continue;
            }
            if hcl_edit::Ident::try_new(name).is_err() {
                return Err(self.error(format!("{name:?} is not a valid name"), range));
            }
            match roles::role(within, name) {
                Role::Blocks(labels, inner) => self.blocks(name, range, value, labels, inner)?,
                Role::Attribute(_) if blocks.contains(name.as_str()) => {
                    self.blocks(name, range, value, 0, Within::Content)?;
                }
                Role::Attribute(strings) => {
                    check_names_in(value, self.file)?;
                    self.emit(&format!("{name} = "), &unquoted(range));
                    self.value(value, strings)?;
                    self.out.text.push('\n');
                }
            }
        }
        Ok(())
    }

    /// A header is placed at its last label, since many blocks share the names before that.
    fn blocks(
        &mut self,
        header: &str,
        place: &Range<usize>,
        node: &Node,
        labels: usize,
        within: Within,
    ) -> Translated {
        for item in node.items() {
            // Each block repeats its header, so a long one is multiplied.
            if self.out.text.len() > 4 * limits::FILE_SIZE {
                return Err(self.error("the file holds too many blocks", place));
            }
            if labels == 0 {
                self.emit(&format!("{header} {{\n"), &unquoted(place));
                self.body(item, within)?;
                self.out.text += "}\n";
                continue;
            }
            for Property { name, range, value } in self.properties(item)? {
                let header = format!("{header} \"{}\"", escaped(name, Strings::Literal));
                self.blocks(&header, range, value, labels - 1, within)?;
            }
        }
        Ok(())
    }

    fn value(&mut self, node: &Node, strings: Strings) -> Translated {
        let (range, file) = (&node.range, self.file);
        let closer = range.end - 1..range.end;
        match &node.kind {
            Kind::Null | Kind::Plain => self.emit(&file.text[range.clone()], range),
            Kind::Text(text) => self.string(text, range, strings)?,
            Kind::Array(items) => {
                self.emit("[", range);
                for item in items {
                    self.value(item, strings)?;
                    self.out.text += "\n,";
                }
                self.emit("]", &closer);
            }
            Kind::Object(properties) => {
                self.emit("{", range);
                for Property { name, range, value } in properties {
                    self.string(name, range, strings)?;
                    self.out.text.push('=');
                    self.value(value, strings)?;
                    self.out.text.push('\n');
                }
                self.emit("}", &closer);
            }
        }
        Ok(())
    }

    /// Each string is checked by itself first, so that nothing it opens runs on into the next.
    fn string(&mut self, text: &str, range: &Range<usize>, strings: Strings) -> Translated {
        let markers = match strings {
            Strings::Code => {
                let mut alone = Source::default();
                alone.push(text.trim(), self.file, unquoted(range));
                super::parse(&alone, 0..alone.text.len(), Grammar::Expression, parser::parse_expr)?;
                self.emit(&alone.text, &unquoted(range));
                return Ok(());
            }
            Strings::Literal => Vec::new(),
            Strings::Templates => {
                prescan::markers(text).map_err(|error| error.at(self.file, range.start + 1))?
            }
        };
        let (mut quoted, mut at) = (String::from('"'), 0);
        for marker in markers {
            quoted += &escaped(&text[at..marker.start], strings);
            at = marker.end;
            quoted += &text[marker];
        }
        quoted += &escaped(&text[at..], strings);
        self.emit(&quoted, &(range.start..range.end - 1));
        self.emit("\"", &(range.end - 1..range.end));
        Ok(())
    }
}

fn unquoted(string: &Range<usize>) -> Range<usize> {
    string.start + 1..string.end - 1
}

fn escaped(text: &str, strings: Strings) -> String {
    let mut out = String::new();
    for character in text.chars() {
        let opens_marker = strings == Strings::Literal && matches!(character, '$' | '%');
        if opens_marker || character.is_control() || matches!(character, '"' | '\\') {
            _ = write!(out, "\\u{:04x}", u32::from(character));
        } else {
            out.push(character);
        }
    }
    out
}
