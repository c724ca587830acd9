//! Rewrites text so that the parser reads it as Terraform does, keeping every byte's offset.
//!
//! The parser disagrees with Terraform on where a line break may stand and where a heredoc ends,
//! cannot hold every number, and takes exponential or quadratic time on some inputs. So here:
//!
//! - comments, and line breaks that mean nothing, become spaces;
//! - line breaks between the items of an object become commas;
//! - heredocs become blank strings, and long numbers zeros, to be read again from the original;
//! - an item of an object becomes spaces if a later one has the same key;
//! - unbalanced brackets, quotes and directives are reported where they open.

use std::ops::Range;

use hcl_edit::parser;

use super::error::{SyntaxError, too_deep};
use super::keys::Keys;
use crate::limits;

/// The parser reads a faulty operand twice if two operators precede it, at every level. Under
/// this many such levels, operands are parsed by themselves first, innermost first.
const TOLERATED_CHAINS: usize = 4;

#[derive(Clone, Copy)]
pub enum Grammar {
    Body,
    Expression,
    Template,
}

pub fn simplify(text: &str, grammar: Grammar) -> Result<String, SyntaxError> {
    Ok(String::from_utf8_lossy(&scan(text, grammar)?.out).into_owned())
}

/// Where the outermost `${…}` and `%{…}` of a template are.
pub fn markers(template: &str) -> Result<Vec<Range<usize>>, SyntaxError> {
    Ok(scan(template, Grammar::Template)?.markers)
}

fn scan(text: &str, grammar: Grammar) -> Result<Scan<'_>, SyntaxError> {
    let root = match grammar {
        Grammar::Body => Context::Block { in_argument: false },
        Grammar::Expression => Context::Group { closer: None },
        Grammar::Template => Context::Bare,
    };
    let mut scan = Scan {
        text,
        out: text.as_bytes().to_vec(),
        at: 0,
        current: Frame::new(root, 0),
        outer: Vec::new(),
        last: b'\n',
        key_comparisons: 0,
        parsed_early: 0,
        markers: Vec::new(),
    };
    while let Some(&byte) = text.as_bytes().get(scan.at) {
        match scan.current.context {
            Context::Quoted | Context::Heredoc { .. } | Context::Bare => scan.in_template(byte)?,
            _ => scan.in_code(byte)?,
        }
    }
    if !scan.outer.is_empty() {
        return Err(scan.unclosed());
    }
    scan.check_directives()?;
    Ok(scan)
}

#[derive(Clone, Copy, PartialEq)]
enum Context<'a> {
    Block {
        in_argument: bool,
    },
    Object {
        items: usize,
    },
    /// Where line breaks mean nothing: brackets, parentheses, and `{ for … }`.
    Group {
        closer: Option<u8>,
    },
    Interpolation,
    Quoted,
    Heredoc {
        delimiter: &'a str,
    },
    Bare,
}

struct Frame<'a> {
    context: Context<'a>,
    start: usize,
    operators: usize,
    /// The open `if` and `for` directives of a template, and where they start.
    directives: Vec<(&'a str, usize)>,
    keys: Keys<'a>,
}

impl<'a> Frame<'a> {
    fn new(context: Context<'a>, start: usize) -> Self {
        Frame { context, start, operators: 0, directives: Vec::new(), keys: Keys::default() }
    }
}

struct Scan<'a> {
    text: &'a str,
    out: Vec<u8>,
    at: usize,
    current: Frame<'a>,
    outer: Vec<Frame<'a>>,
    /// The last byte of code that was not blank.
    last: u8,
    key_comparisons: usize,
    parsed_early: usize,
    markers: Vec<Range<usize>>,
}

type Scanned = Result<(), SyntaxError>;

fn fail(offset: usize, message: impl Into<String>) -> Scanned {
    Err(SyntaxError { message: message.into(), offset })
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-') || !byte.is_ascii()
}

fn leading_name(text: &str) -> &str {
    &text[..text.bytes().take_while(|&byte| is_name_byte(byte)).count()]
}

impl<'a> Scan<'a> {
    fn in_code(&mut self, byte: u8) -> Scanned {
        let rest = &self.text[self.at..];
        match rest.as_bytes() {
            [b' ' | b'\t' | b'\r', ..] => return self.blank(1),
            [b'\n', ..] => return self.line_break(),
            [b'#', ..] | [b'/', b'/', ..] => {
                return self.blank(rest.find('\n').unwrap_or(rest.len()));
            }
            [b'/', b'*', ..] => {
                return match rest[2..].find("*/") {
                    Some(length) => self.blank(length + 4),
                    None => fail(self.at, "this comment is never closed"),
                };
            }
            _ => {}
        }
        if matches!(self.current.context, Context::Object { .. })
            && let Some(replaced) = self.current.keys.see(self.text, self.at)
        {
            self.out[replaced].fill(b' ');
        }
        match rest.as_bytes() {
            [b'<', b'<', ..] => self.open_heredoc(rest)?,
            [b'"', ..] => self.open(Context::Quoted, 1)?,
            [b'\'', ..] => return fail(self.at, "strings take double quotes"),
            [b'(', ..] => self.open(Context::Group { closer: Some(b')') }, 1)?,
            [b'[', ..] => self.open(Context::Group { closer: Some(b']') }, 1)?,
            [b'{', ..] if self.current.context == (Context::Block { in_argument: false }) => {
                self.open(Context::Block { in_argument: false }, 1)?;
            }
            [b'{', ..] => self.open(Context::Object { items: 0 }, 1)?,
            [b')' | b']' | b'}', ..] => self.close_bracket(byte)?,
            [b'0'..=b'9', ..] => self.number(rest),
            _ if byte != b'-' && is_name_byte(byte) => self.name(leading_name(rest)),
            _ => self.punctuation(byte)?,
        }
        self.last = byte;
        Ok(())
    }

    fn blank(&mut self, length: usize) -> Scanned {
        self.out[self.at..self.at + length].fill(b' ');
        self.at += length;
        Ok(())
    }

    fn line_break(&mut self) -> Scanned {
        match &mut self.current.context {
            Context::Block { in_argument } => {
                *in_argument = false;
                self.current.operators = 0;
                self.at += 1;
                Ok(())
            }
            Context::Object { .. } if !matches!(self.last, b'{' | b',') => {
                self.out[self.at] = b',';
                self.last = b',';
                self.punctuation(b',')
            }
            _ => self.blank(1),
        }
    }

    fn punctuation(&mut self, byte: u8) -> Scanned {
        match (byte, &mut self.current.context) {
            (b',', Context::Object { items }) => {
                self.current.keys.end_item(self.at);
                *items += 1;
                self.key_comparisons += *items;
                if self.key_comparisons > limits::OBJECT_ITEMS * (limits::OBJECT_ITEMS + 1) / 2 {
                    let limit = limits::OBJECT_ITEMS;
                    return fail(
                        self.current.start,
                        format!("objects pass the limit of {limit} items"),
                    );
                }
            }
            (b'=', Context::Block { in_argument }) => *in_argument = true,
            _ => {}
        }
        if byte == b',' {
            self.current.operators = 0;
        } else if b"=!<>+-*/%&|".contains(&byte) {
            self.current.operators += 1;
        }
        self.at += 1;
        Ok(())
    }

    fn name(&mut self, name: &str) {
        if name == "for"
            && self.last == b'{'
            && self.current.context == (Context::Object { items: 0 })
        {
            self.current.context = Context::Group { closer: Some(b'}') };
        }
        self.at += name.len();
    }

    fn number(&mut self, rest: &str) {
        let bytes = rest.as_bytes();
        let digits_from = |start: usize| {
            start + bytes[start..].iter().take_while(|byte| byte.is_ascii_digit()).count()
        };
        let mut length = digits_from(0);
        // After a dot, digits are an index.
        if self.last != b'.' {
            if let [b'.', b'0'..=b'9', ..] = bytes[length..] {
                length = digits_from(length + 1);
            }
            let mantissa = length;
            match bytes[length..] {
                [b'e' | b'E', b'0'..=b'9', ..] => length = digits_from(length + 1),
                [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => length = digits_from(length + 2),
                _ => {}
            }
            if length > mantissa || length > i64::MAX.ilog10() as usize {
                self.out[self.at..self.at + length].fill(b'0');
            }
        }
        self.at += length;
    }

    fn open_heredoc(&mut self, rest: &'a str) -> Scanned {
        let marker = rest[2..].strip_prefix('-').unwrap_or(&rest[2..]);
        let delimiter = leading_name(marker);
        let after = &marker[delimiter.len()..];
        match after.strip_prefix('\n').or_else(|| after.strip_prefix("\r\n")) {
            Some(content) if !delimiter.is_empty() => {
                self.open(Context::Heredoc { delimiter }, rest.len() - content.len())
            }
            _ => fail(self.at, "a heredoc starts with `<<NAME` at the end of a line"),
        }
    }

    fn in_template(&mut self, byte: u8) -> Scanned {
        if let Context::Heredoc { delimiter } = self.current.context
            && self.text.as_bytes()[self.at - 1] == b'\n'
            && let Some(line) = self.text[self.at..].split('\n').next()
            && line.trim() == delimiter
        {
            self.at += line.len();
            let heredoc = &mut self.out[self.current.start..self.at];
            heredoc.fill(b' ');
            heredoc[0] = b'"';
            heredoc[heredoc.len() - 1] = b'"';
            return self.close();
        }
        let quoted = self.current.context == Context::Quoted;
        match self.text.as_bytes()[self.at..] {
            [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..] => self.at += 3,
            [b'$', b'{', ..] => self.open(Context::Interpolation, 2)?,
            [b'%', b'{', ..] => self.directive()?,
            [b'\\', b'"' | b'\\', ..] if quoted => self.at += 2,
            _ if quoted && byte == b'\n' => return Err(self.unclosed()),
            _ if quoted && byte == b'"' => {
                self.at += 1;
                self.close()?;
            }
            _ => self.at += 1,
        }
        Ok(())
    }

    fn directive(&mut self) -> Scanned {
        let keyword = leading_name(self.text[self.at + 2..].trim_start_matches('~').trim_start());
        let open = &mut self.current.directives;
        match (keyword, open.last().map(|(keyword, _)| *keyword)) {
            ("if" | "for", _) => open.push((keyword, self.at)),
            ("else", Some("if")) => {}
            ("endif", Some("if")) | ("endfor", Some("for")) => _ = open.pop(),
            ("else" | "endif" | "endfor", _) => {
                return fail(self.at, format!("this `{keyword}` matches no open directive"));
            }
            _ => return fail(self.at, "expected `if`, `else`, `endif`, `for` or `endfor`"),
        }
        self.open(Context::Interpolation, 2)
    }

    fn open(&mut self, context: Context<'a>, length: usize) -> Scanned {
        if self.outer.len() >= limits::SYNTAX_DEPTH {
            return fail(self.at, too_deep());
        }
        self.outer.push(std::mem::replace(&mut self.current, Frame::new(context, self.at)));
        self.at += length;
        Ok(())
    }

    fn close_bracket(&mut self, byte: u8) -> Scanned {
        let expected = match self.current.context {
            _ if self.outer.is_empty() => None,
            Context::Group { closer } => closer,
            _ => Some(b'}'),
        };
        match expected.map(char::from) {
            None => fail(self.at, format!("this `{}` closes nothing", char::from(byte))),
            Some(closer) if closer != char::from(byte) => {
                let mut error = self.unclosed();
                error.message += &format!(": expected `{closer}`, found `{}`", char::from(byte));
                Err(error)
            }
            Some(_) => {
                self.at += 1;
                self.close()
            }
        }
    }

    fn close(&mut self) -> Scanned {
        self.check_directives()?;
        let Some(parent) = self.outer.pop() else { return Ok(()) };
        let closed = std::mem::replace(&mut self.current, parent);
        self.last = b')';
        if self.current.context == Context::Bare {
            self.markers.push(closed.start..self.at);
        }
        let frames = || self.outer.iter().chain([&self.current]);
        let is_operand = matches!(
            closed.context,
            Context::Object { .. } | Context::Group { .. } | Context::Quoted
        );
        if is_operand && frames().filter(|frame| frame.operators >= 2).count() > TOLERATED_CHAINS {
            return self.parse_early(closed.start);
        }
        Ok(())
    }

    fn parse_early(&mut self, start: usize) -> Scanned {
        let operand = String::from_utf8_lossy(&self.out[start..self.at]);
        self.parsed_early += operand.len();
        if self.parsed_early > limits::FILE_SIZE {
            return fail(start, "operators are nested too deeply over too much text");
        }
        // Either prefix makes a whole expression of any contents that the brackets may have.
        let is_splat =
            operand.strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with('*'));
        let prefix = if operand.starts_with('(') || is_splat { "f" } else { "" };
        match parser::parse_expr(&format!("{prefix}{operand}")) {
            Ok(_) => Ok(()),
            Err(error) => Err(SyntaxError::from_parser(&error, start.saturating_sub(prefix.len()))),
        }
    }

    fn check_directives(&self) -> Scanned {
        match self.current.directives.last() {
            Some((keyword, start)) => {
                fail(*start, format!("this `{keyword}` has no `end{keyword}`"))
            }
            None => Ok(()),
        }
    }

    fn unclosed(&self) -> SyntaxError {
        let what = match self.current.context {
            Context::Block { .. } => "block",
            Context::Quoted => "string",
            Context::Heredoc { .. } => "heredoc",
            Context::Interpolation => "interpolation",
            _ => "bracket",
        };
        SyntaxError { message: format!("this {what} is never closed"), offset: self.current.start }
    }
}
