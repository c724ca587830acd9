//! Commands to suggest, spelt so that a shell reads back exactly the words that were given.

use std::fmt::{self, Write};

use crate::text::is_unprintable;

/// One or more programs to run in turn. It displays as one line for a POSIX shell.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Command(Vec<Vec<String>>);

impl Command {
    /// `fixed` is split at spaces, so nothing that was read from a cloud belongs in it.
    pub fn new(fixed: &str) -> Self {
        Self(vec![fixed.split(' ').map(str::to_owned).collect()])
    }

    #[must_use]
    pub fn words(mut self, words: impl IntoIterator<Item = impl Into<String>>) -> Self {
        if let Some(last) = self.0.last_mut() {
            last.extend(words.into_iter().map(Into::into));
        }
        self
    }

    /// A value that looks like a flag is joined to its own.
    #[must_use]
    pub fn flag(self, flag: &str, value: impl fmt::Display) -> Self {
        match value.to_string() {
            value if value.starts_with('-') => self.words([format!("{flag}={value}")]),
            value => self.words([flag.to_owned(), value]),
        }
    }

    /// The last word, which is kept from passing for a flag.
    #[must_use]
    pub fn operand(self, word: &str) -> Self {
        self.words(word.starts_with('-').then_some("--").into_iter().chain([word]))
    }

    #[must_use]
    pub fn then(mut self, next: Self) -> Self {
        self.0.extend(next.0);
        self
    }
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (turn, words) in self.0.iter().enumerate() {
            for (place, word) in words.iter().enumerate() {
                f.write_str(match (turn, place) {
                    (0, 0) => "",
                    (_, 0) => " && ",
                    _ => " ",
                })?;
                quote(word, f)?;
            }
        }
        Ok(())
    }
}

fn quote(word: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./:=@,+".contains(c);
    // Zsh expands a word that begins with `=`.
    if !word.is_empty() && !word.starts_with('=') && word.chars().all(is_plain) {
        return f.write_str(word);
    }
    f.write_char('\'')?;
    for c in word.chars() {
        match c {
            // Outside the quotes, since fish reads a backslash inside them as an escape.
            '\'' | '\\' => write!(f, "'\\{c}'")?,
            // These must not reach a terminal. A shell that lacks `$'…'` gets harmless text.
            _ if is_unprintable(c) => {
                f.write_str("'$'")?;
                c.encode_utf8(&mut [0; 4])
                    .bytes()
                    .try_for_each(|byte| write!(f, "\\{byte:03o}"))?;
                f.write_str("''")?;
            }
            _ => f.write_char(c)?,
        }
    }
    f.write_char('\'')
}
