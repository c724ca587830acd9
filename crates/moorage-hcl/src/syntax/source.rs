//! Text for the parser, and where in the user's files each part of it is.

use std::ops::Range;
use std::sync::Arc;

use hcl_edit::structure::Block;

use crate::{Diagnostic, Span, files};

/// Most often one file as it is. It may also be a translation of one, or several in a row.
#[derive(Default)]
pub struct Source {
    pub text: String,
    /// In order, the first at offset 0.
    pieces: Vec<Piece>,
}

/// The text from `start` up to the next piece stands for `original` in a file.
#[derive(Clone)]
struct Piece {
    start: usize,
    file: Arc<Layout>,
    original: Range<usize>,
}

struct Layout {
    name: Arc<str>,
    line_starts: Vec<usize>,
    /// The bytes that do not start a character, so that a column needs no walk along its line.
    continuations: Vec<usize>,
}

impl Source {
    pub fn new(name: &str, text: String) -> Self {
        let line_ends = text.match_indices('\n').map(|(offset, _)| offset + 1);
        let line_starts = std::iter::once(0).chain(line_ends).collect();
        let searched = if text.is_ascii() { 0 } else { text.len() };
        let continuations = (0..searched).filter(|&at| !text.is_char_boundary(at)).collect();
        let file = Arc::new(Layout { name: name.into(), line_starts, continuations });
        Source { pieces: vec![Piece { start: 0, file, original: 0..text.len() }], text }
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

    /// The name of its first file.
    pub fn name(&self) -> &str {
        &self.pieces[0].file.name
    }

    /// Adds `text`, which stands for a stretch of the plain file `from`.
    pub fn push(&mut self, text: &str, from: &Source, original: Range<usize>) {
        let file = from.pieces[0].file.clone();
        self.pieces.push(Piece { start: self.text.len(), file, original });
        self.text += text;
    }

    /// Adds all of `other`, and ends its last line.
    pub fn append(&mut self, other: &Source) {
        let shift = |piece: &Piece| Piece { start: self.text.len() + piece.start, ..piece.clone() };
        self.pieces.extend(other.pieces.iter().map(shift));
        self.text += &other.text;
        self.text.push('\n');
    }

    pub fn span(&self, range: Range<usize>) -> Span {
        let piece_at = |offset| self.pieces.partition_point(|piece| piece.start <= offset) - 1;
        let (first, last) = (piece_at(range.start), piece_at(range.end.max(range.start + 1) - 1));
        let original = |index: usize, offset: usize| {
            let Piece { start, original, .. } = &self.pieces[index];
            (original.start + offset.saturating_sub(*start)).min(original.end)
        };
        let start = original(first, range.start);
        self.pieces[first].file.span(start, original(last, range.end).max(start))
    }

    pub fn span_of(&self, item: &impl hcl_edit::Span) -> Span {
        self.span(item.span().unwrap_or_default())
    }

    /// A block's type and labels.
    pub fn header(&self, block: &Block) -> Span {
        let mut span = self.span_of(&block.ident);
        if let Some(last) = block.labels.last() {
            span.range.end = self.span_of(last).range.end.max(span.range.end);
        }
        span
    }
}

impl Layout {
    fn span(&self, mut start: usize, mut end: usize) -> Span {
        while self.continuations.binary_search(&start).is_ok() {
            start -= 1;
        }
        while self.continuations.binary_search(&end).is_ok() {
            end += 1;
        }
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
}
