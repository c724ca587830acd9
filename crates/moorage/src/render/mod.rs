//! All that the user sees. Results go to stdout, and everything else to stderr.

pub mod adoption;
pub mod json;
pub mod plan;
mod problem;
mod progress;
pub mod table;

use std::{
    cell::RefCell,
    io::{ErrorKind, IsTerminal, Write},
};

use moorage_core::{Json, Problem};
pub use progress::Progress;
use serde_json::json;

use crate::{Exit, Result, arguments::Global};

/// The text of a file, by its name.
type Texts = Box<dyn Fn(&str) -> Option<String>>;

/// A command gives each result in both forms, and the console prints the one asked for.
pub struct Console {
    wants_json: bool,
    may_prompt: bool,
    files: RefCell<Texts>,
    warnings: RefCell<Vec<Problem>>,
    document: RefCell<Option<Json>>,
    write_error: RefCell<Option<std::io::Error>>,
}

impl Console {
    pub fn new(global: &Global) -> Self {
        if global.no_color {
            anstream::ColorChoice::Never.write_global();
        }
        Self {
            wants_json: global.json,
            may_prompt: global.input
                && std::io::stdin().is_terminal()
                && std::io::stderr().is_terminal(),
            files: RefCell::new(Box::new(|_| None)),
            warnings: RefCell::default(),
            document: RefCell::default(),
            write_error: RefCell::default(),
        }
    }

    /// Errors show their line from these files.
    pub fn quote_from(&self, text_of: impl Fn(&str) -> Option<String> + 'static) {
        *self.files.borrow_mut() = Box::new(text_of);
    }

    /// A result, for people.
    pub fn say(&self, text: &str) {
        if !self.wants_json {
            self.print(text);
        }
    }

    /// The result, for programs. The last one given is printed when the command ends.
    pub fn document(&self, document: Json) {
        self.document.replace(Some(document));
    }

    pub fn add_to_document(&self, key: &str, value: Json) {
        self.document.borrow_mut().get_or_insert_default()[key] = value;
    }

    pub fn print(&self, text: &str) {
        let mut stdout = anstream::stdout().lock();
        match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
            // A reader that has seen enough, like `head`, must not stop an apply half way.
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                _ = self.write_error.replace(Some(error))
            }
            _ => {}
        }
    }

    pub fn inform(&self, line: &str) {
        to_stderr(&format!("{line}\n"));
    }

    /// Each is given once, however many steps of a command come upon it.
    pub fn warn(&self, warnings: &[Problem]) {
        let mut given = self.warnings.borrow_mut();
        for warning in warnings {
            if !given.contains(warning) {
                to_stderr(&problem::warning(warning));
                given.push(warning.clone());
            }
        }
    }

    pub fn has_terminal(&self) -> bool {
        self.may_prompt
    }

    pub fn warnings(&self) -> Vec<Problem> {
        self.warnings.borrow().clone()
    }

    pub async fn confirm(&self, plan: &str) -> std::result::Result<(), Problem> {
        if !self.may_prompt {
            let problem = Problem::new("nothing was changed: there is no terminal to ask on");
            return Err(problem.hint("add --yes to carry out this plan"));
        }
        if self.wants_json || !std::io::stdout().is_terminal() {
            to_stderr(plan);
        }
        to_stderr("\nCarry out this plan? Only 'yes' goes ahead: ");
        let answer = tokio::task::spawn_blocking(|| std::io::stdin().lines().next()).await;
        match answer {
            Ok(Some(Ok(line))) if line.trim() == "yes" => Ok(()),
            _ => Err(Problem::new("cancelled; nothing was changed")),
        }
    }

    pub fn finish(self, result: Result<Exit>) -> Exit {
        let mut document = self.document.take();
        if let Err(errors) = &result {
            let files = self.files.borrow();
            errors.iter().for_each(|error| to_stderr(&problem::error(error, &*files)));
            let failed =
                document.take().filter(|document| document.get("format_version").is_some());
            let mut failed = failed.unwrap_or_else(|| json!({"format_version": 1}));
            failed["errors"] = json::problems(errors);
            document = Some(failed);
        }
        if let Some(document) = document.filter(|_| self.wants_json) {
            self.print(&format!("{document:#}\n"));
        }
        if let Some(error) = self.write_error.take() {
            to_stderr(&problem::error(
                &Problem::new(format!("cannot write to stdout: {error}")),
                &|_| None,
            ));
            return Exit::Failed;
        }
        result.unwrap_or(Exit::Failed)
    }
}

fn to_stderr(text: &str) {
    // There is nowhere left to report a failure.
    let _ = anstream::stderr().write_all(text.as_bytes());
}
