//! Gathers every error and warning of one reading.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
};

use moorage_core::{Place, Problem};

#[derive(Default)]
pub(crate) struct Report {
    errors: RefCell<Vec<Problem>>,
    warnings: RefCell<Vec<Problem>>,
    /// Errors that do not fail the reading by themselves. `None` if every error does.
    excused: Option<RefCell<Vec<Problem>>>,
}

impl Report {
    /// For a reading from which no machine is made.
    pub fn excusing_machines() -> Self {
        Self { excused: Some(RefCell::default()), ..Self::default() }
    }

    /// Reads settings that only machines act on.
    pub fn of_machines<T>(&self, read: impl FnOnce() -> T) -> T {
        let before = self.error_count();
        let value = read();
        if let Some(excused) = &self.excused {
            excused.borrow_mut().extend(self.errors.borrow_mut().drain(before..));
        }
        value
    }

    pub fn error(&self, place: &Place, message: impl Into<String>, hint: impl Into<String>) {
        self.errors.borrow_mut().push(Problem::new(message).hint(hint).at(place));
    }

    pub fn warn(&self, place: &Place, message: impl Into<String>, hint: Option<String>) {
        let problem = Problem { hint, ..Problem::new(message).at(place) };
        self.warnings.borrow_mut().push(problem);
    }

    /// How many errors there are so far. A rule that would only echo one can stand aside.
    pub fn error_count(&self) -> usize {
        self.errors.borrow().len()
    }

    /// What was read, with the warnings; or the errors, if there is any or nothing was read.
    pub fn finish<T>(self, read: Option<T>) -> Result<(T, Vec<Problem>), Vec<Problem>> {
        let excused = self.excused.unwrap_or_default().into_inner();
        match (read, self.errors.into_inner()) {
            (Some(read), errors) if errors.is_empty() => {
                Ok((read, folded(in_order([self.warnings.into_inner(), excused].concat()))))
            }
            (_, errors) => Err(in_order([errors, excused].concat())),
        }
    }
}

/// By file and position, and each once, however many aliases lead to it.
fn in_order(mut problems: Vec<Problem>) -> Vec<Problem> {
    let position = |problem: &Problem| {
        problem.place.as_ref().map(|place| (place.file.clone(), place.bytes.start))
    };
    problems.sort_by_key(position);
    let mut seen = BTreeSet::new();
    problems.retain(|problem| seen.insert((position(problem), problem.message.clone())));
    problems
}

/// What is said of several lines of one file is said once, at the first, and names the others.
fn folded(warnings: Vec<Problem>) -> Vec<Problem> {
    let mut alike: Vec<(Problem, BTreeSet<usize>)> = Vec::new();
    let mut positions = BTreeMap::new();
    for warning in warnings {
        let file = warning.place.as_ref().map(|place| place.file.clone());
        let line = warning.place.as_ref().map(|place| place.line);
        let key = (file, warning.message.clone(), warning.hint.clone());
        let position = *positions.entry(key).or_insert(alike.len());
        if position == alike.len() {
            alike.push((warning, BTreeSet::new()));
        }
        alike[position].1.extend(line);
    }
    let with_lines = |(mut warning, lines): (Problem, BTreeSet<usize>)| {
        let others: Vec<_> = lines.iter().skip(1).map(usize::to_string).collect();
        match &others[..] {
            [] => {}
            [line] => warning.message += &format!(" (also on line {line})"),
            _ => warning.message += &format!(" (also on lines {})", others.join(", ")),
        }
        warning
    };
    alike.into_iter().map(with_lines).collect()
}

/// A user's text, fit for one line of a message.
pub(crate) fn quoted(text: &str) -> String {
    const LONGEST: usize = 80;
    let mut shown = String::new();
    for letter in text.chars().take(LONGEST) {
        match letter {
            '"' | '\'' => shown.push(letter),
            _ => shown.extend(letter.escape_debug()),
        }
    }
    let more = if text.chars().nth(LONGEST).is_some() { "…" } else { "" };
    format!("`{shown}{more}`")
}

/// `a`, `b` and `c`, with `last` as the last joint.
pub(crate) fn listed<T: AsRef<str>>(words: impl IntoIterator<Item = T>, last: &str) -> String {
    let words: Vec<_> = words.into_iter().map(|word| quoted(word.as_ref())).collect();
    match words.split_last() {
        Some((end, rest)) if !rest.is_empty() => format!("{} {last} {end}", rest.join(", ")),
        _ => words.concat(),
    }
}

/// Asks after the candidate that `word` is most likely a slip for.
pub(crate) fn did_you_mean<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<String> {
    let word = word.chars().take(80).collect::<String>().to_lowercase();
    let likeness =
        |other: &str| strsim::normalized_damerau_levenshtein(&word, &other.to_lowercase());
    let scored = candidates.into_iter().map(|candidate| (likeness(candidate), candidate));
    let (score, best) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
    (score >= 0.7).then(|| format!("did you mean {}?", quoted(best)))
}
