//! Errors and warnings that point into the source.

use std::collections::HashSet;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::limits;

/// A stretch of a source file. Displays as `file:line`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Span {
    /// Relative to the root folder, such as `modules/x/main.tf`, or starting with the name of a
    /// [`Package`](crate::Package).
    pub file: Arc<str>,
    /// From 1.
    pub line: u32,
    /// From 1, in characters.
    pub column: u32,
    /// Bytes of [`Files::text`](crate::Files::text).
    pub range: Range<usize>,
}

impl Span {
    pub(crate) fn is_in_json(&self) -> bool {
        self.file.ends_with(".json")
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Severity {
    Error,
    Warning,
}

/// Something to tell the user. It never holds a sensitive value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    /// What to do about it.
    pub hint: Option<String>,
    pub span: Option<Span>,
    /// All that is wrong is an unknown `count` or `for_each`, which more data may cure.
    pub needs_known_value: bool,
}

impl Diagnostic {
    pub fn error(message: impl Into<String>) -> Self {
        let (severity, message) = (Severity::Error, message.into());
        Diagnostic { severity, message, hint: None, span: None, needs_known_value: false }
    }

    pub fn warning(message: impl Into<String>) -> Self {
        Diagnostic { severity: Severity::Warning, ..Self::error(message) }
    }

    #[must_use]
    pub fn at(self, span: &Span) -> Self {
        Diagnostic { span: Some(span.clone()), ..self }
    }

    #[must_use]
    pub fn with_hint(self, hint: impl Into<String>) -> Self {
        Diagnostic { hint: Some(hint.into()), ..self }
    }

    /// Hints at the candidate that `name` is probably a misspelling of, if there is one.
    #[must_use]
    pub fn suggesting<'a>(self, name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        match closest(name, candidates) {
            Some(candidate) => self.with_hint(format!("did you mean `{candidate}`?")),
            None => self,
        }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(span) = &self.span {
            write!(f, "{span}:{}: ", span.column)?;
        }
        f.write_str(&self.message)?;
        self.hint.iter().try_for_each(|hint| write!(f, " ({hint})"))
    }
}

impl std::error::Error for Diagnostic {}

/// The candidate that `name` is probably a misspelling of.
pub fn closest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // Edit distance is quadratic in the length, and is taken once per candidate.
    const LONGEST_NAME: usize = 100;
    const MOST_CANDIDATES: usize = 2_000;
    let tolerance = (name.len() / 3).clamp(1, 3);
    candidates
        .into_iter()
        .take(if name.len() > LONGEST_NAME { 0 } else { MOST_CANDIDATES })
        .filter(|candidate| candidate.len().abs_diff(name.len()) <= tolerance)
        .map(|candidate| (strsim::osa_distance(name, candidate), candidate))
        .filter(|&(distance, _)| (1..=tolerance).contains(&distance))
        .min()
        .map(|(_, candidate)| candidate)
}

/// Collects diagnostics, each once, up to a limit.
#[derive(Default)]
pub(crate) struct Report {
    diagnostics: HashSet<Diagnostic>,
    /// Kept apart because callers go on despite them: they must not crowd out a real error.
    tolerated: HashSet<Diagnostic>,
    errors: usize,
    overflowed: bool,
}

impl Report {
    pub fn push(&mut self, diagnostic: Diagnostic) {
        if diagnostic.needs_known_value {
            self.tolerated.insert(diagnostic);
            return;
        }
        self.errors += usize::from(diagnostic.is_error());
        if self.is_full() && diagnostic.is_error() {
            self.overflowed |= !self.diagnostics.contains(&diagnostic);
        } else {
            self.diagnostics.insert(diagnostic);
        }
    }

    /// Reports all of `other` as warnings.
    pub fn tolerate(&mut self, other: Report) {
        let warning = |diagnostic| Diagnostic { severity: Severity::Warning, ..diagnostic };
        self.tolerated.extend(other.finish().into_iter().map(warning));
    }

    /// Reports the error, if any.
    pub fn accept<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|diagnostic| self.push(diagnostic)).ok()
    }

    /// How many errors were pushed, repeats included.
    pub fn errors(&self) -> usize {
        self.errors
    }

    pub fn is_full(&self) -> bool {
        self.diagnostics.len() >= limits::DIAGNOSTICS
    }

    /// In source order.
    pub fn finish(self) -> Vec<Diagnostic> {
        let mut diagnostics: Vec<_> = self.diagnostics.into_iter().chain(self.tolerated).collect();
        diagnostics.sort_by_cached_key(|diagnostic| {
            let place = diagnostic.span.as_ref().map(|span| (span.file.clone(), span.range.start));
            (place, diagnostic.to_string())
        });
        if self.overflowed {
            diagnostics.push(Diagnostic::error("there are more errors than can be shown"));
        }
        diagnostics
    }
}
