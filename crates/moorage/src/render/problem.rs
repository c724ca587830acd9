//! Errors that point into the source, and warnings on one line.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use anstyle::{AnsiColor, Style};
use moorage_core::{Place, Problem};

pub fn error(problem: &Problem, text_of: &dyn Fn(&str) -> Option<String>) -> String {
    let text = problem.place.as_ref().and_then(|place| text_of(&place.file));
    let quote = problem.place.as_ref().zip(text.as_deref()).and_then(|(place, text)| {
        let line = AnnotationKind::Primary.span(first_line(place, text)?);
        Some(Snippet::source(text).path(&*place.file).annotation(line))
    });
    if quote.is_none() {
        let (red, bold) = (AnsiColor::BrightRed.on_default().bold(), Style::new().bold());
        let help = problem.hint.iter().map(|hint| format!("  = {bold}help{bold:#}: {hint}\n"));
        return format!("{red}error{red:#}{bold}: {problem}{bold:#}\n{}", help.collect::<String>());
    }
    let group = Group::with_title(Level::ERROR.primary_title(&problem.message))
        .elements(quote)
        .elements(problem.hint.iter().map(|hint| Level::HELP.message(hint)));
    Renderer::styled().render(&[group]) + "\n"
}

/// One line says where. More would bury the message, and might show a neighbouring secret.
fn first_line(place: &Place, text: &str) -> Option<std::ops::Range<usize>> {
    let line = text.get(place.bytes.clone())?.lines().next().unwrap_or_default();
    Some(place.bytes.start..place.bytes.start + line.len())
}

pub fn warning(problem: &Problem) -> String {
    let style = AnsiColor::Yellow.on_default().bold();
    format!("{style}warning:{style:#} {}\n", with_hint(problem))
}

pub fn with_hint(problem: &Problem) -> String {
    match &problem.hint {
        Some(hint) => format!("{problem} ({hint})"),
        None => problem.to_string(),
    }
}
