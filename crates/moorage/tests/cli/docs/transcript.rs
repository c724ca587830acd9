//! The commands of a block, and the output that it shows for each.

use regex::Regex;

use super::page::Block;

pub struct Step {
    pub line: usize,
    pub command: String,
    /// `None` in a block that has only commands.
    pub shown: Option<Vec<String>>,
}

impl Step {
    /// `None` if the block is not a shell's.
    pub fn all_in(block: &Block) -> Option<Vec<Self>> {
        let has_output = match block.language.as_str() {
            "console" => true,
            "sh" | "bash" | "shell" => false,
            _ => return None,
        };
        let mut steps = Vec::<Self>::new();
        for (line, text) in (block.line + 1..).zip(block.text.lines()) {
            match (steps.last_mut(), if has_output { text.strip_prefix("$ ") } else { Some(text) })
            {
                (Some(last), _) if last.command.ends_with('\\') => {
                    last.command.pop();
                    last.command += text;
                }
                (_, Some(command)) => {
                    steps.push(Self {
                        line,
                        command: command.into(),
                        shown: has_output.then(Vec::new),
                    });
                }
                (Some(last), None) => last.shown.get_or_insert_default().push(text.into()),
                (None, None) => panic!("line {line} has output, and no `$ ` command before it"),
            }
        }
        steps.retain(|step| step.words().is_none_or(|words| !words.is_empty()));
        Some(steps)
    }

    /// As a shell splits it, less any comment. `None` if a quote is left open.
    pub fn words(&self) -> Option<Vec<String>> {
        shlex::split(&self.command)
    }

    /// 0, unless its comment begins with `exits N`.
    pub fn exit_code(&self) -> i32 {
        let stated = self.command.split_once("# exits ");
        stated.map_or(0, |(_, rest)| rest[..1].parse().expect("a digit follows `# exits`"))
    }

    /// Whether the page shows all of `printed`. `…` stands for part of a line, or alone for lines.
    pub fn shows(&self, printed: &str) -> bool {
        let Some(shown) = &self.shown else { return true };
        let pattern = |line: &String| match line.trim() {
            "…" => r"(?:[^\n]*\n)*".to_owned(),
            _ => regex::escape(line.trim_end()).replace('…', r"[^\n]*") + r"\n",
        };
        let pattern = format!("^{}$", shown.iter().map(pattern).collect::<String>());
        let printed: String = printed.lines().flat_map(|line| [line.trim_end(), "\n"]).collect();
        Regex::new(&pattern).unwrap().is_match(&printed)
    }
}

/// The arguments of a command that starts moorage.
pub fn moorage_arguments(words: &[String]) -> Option<&[String]> {
    match words {
        [program, arguments @ ..] if program == "moorage" || program == "./moorage" => {
            Some(arguments)
        }
        _ if words.starts_with(&["cargo", "run", "--"].map(String::from)) => Some(&words[3..]),
        _ => None,
    }
}

#[test]
fn output_must_be_shown_whole_but_for_ellipses() {
    let shown = Some(["…", "made …: yes", "done"].map(String::from).into());
    let step = Step { line: 1, command: String::new(), shown };
    assert!(step.shows("made a: yes\ndone\n") && step.shows("one\ntwo\nmade b: yes\ndone\n"));
    for printed in ["made a: no\ndone\n", "made a: yes\nmore\ndone\n", "made a: yes\ndone\nmore\n"]
    {
        assert!(!step.shows(printed), "{printed}");
    }
}
