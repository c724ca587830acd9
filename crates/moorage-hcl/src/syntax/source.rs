//! A file's text, and positions in it.

use std::ops::Range;
use std::sync::Arc;

use hcl_edit::structure::Block;

use crate::{Diagnostic, Span, files};

pub struct Source {
    pub name: Arc<str>,
    pub text: String,
    line_starts: Vec<usize>,
    /// The bytes that do not start a character, so that a column needs no walk along its line.
    continuations: Vec<usize>,
}

impl Source {
    pub fn new(name: &str, text: String) -> Self {
        let line_ends = text.match_indices('\n').map(|(offset, _)| offset + 1);
        let line_starts = std::iter::once(0).chain(line_ends).collect();
        let continuations = (0..text.len()).filter(|&at| !text.is_char_boundary(at)).collect();
        Source { name: name.into(), text, line_starts, continuations }
    }

    pub fn decode(name: &str, bytes: &[u8]) -> Result<Self, Diagnostic> {
        let source = |bytes| Source::new(name, files::source_text(&String::from_utf8_lossy(bytes)));
        match std::str::from_utf8(bytes) {
            Ok(_) => Ok(source(bytes)),
            Err(error) => {
                let valid = source(&bytes[..error.valid_up_to()]);
                Err(Diagnostic::error("the file is not valid UTF-8")
                    .at(&valid.span(valid.text.len()..valid.text.len()))
                    .with_hint("save it with the UTF-8 encoding"))
            }
        }
    }

    pub fn span(&self, range: Range<usize>) -> Span {
        let start = self.text.floor_char_boundary(range.start);
        let end = self.text.ceil_char_boundary(range.end).max(start);
        let line = self.line_starts.partition_point(|&line_start| line_start <= start);
        let characters = |offset| offset - self.continuations.partition_point(|&at| at < offset);
        let column = characters(start) - characters(self.line_starts[line - 1]) + 1;
        Span {
            file: self.name.clone(),
            line: line as u32,
            column: column as u32,
            range: start..end,
        }
    }

    pub fn span_of(&self, item: &impl hcl_edit::Span) -> Span {
        self.span(item.span().unwrap_or_default())
    }

    /// A block's type and labels.
    pub fn header(&self, block: &Block) -> Span {
        let start = self.span_of(&block.ident);
        let end = block.labels.last().map_or(start.range.end, |last| self.span_of(last).range.end);
        self.span(start.range.start..end)
    }
}
