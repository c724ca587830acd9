//! The binary's own parser accepts each moorage command that any page has.

use std::collections::BTreeMap;

use super::{
    page::Page,
    transcript::{Step, moorage_arguments},
};
use crate::harness::Site;

/// A last argument that ends a run once it has parsed, and the error that may then follow.
type Stop = (&'static str, &'static str);

/// Changing folder is the first thing that a command does.
const WHOLE: Stop = ("--chdir=nowhere", "cannot change to nowhere");
/// A sentence may name a command or a flag without what that requires.
const MENTION: Stop = ("--help", "a value is required");

/// Where each command stands, by its arguments.
type Commands = BTreeMap<(Vec<String>, Stop), String>;

fn gather(page: &Page, commands: &mut Commands) {
    let mut add = |line: usize, text: &str, stop: Stop| {
        let place = format!("{}:{line}", page.name);
        // The one placeholder whose form the parser checks.
        let text = &text.replace(" UID", &format!(" {}", "0".repeat(32)));
        let words = shlex::split(text).unwrap_or_else(|| panic!("{place}: a quote is left open"));
        for command in words.split(|word| ["|", "&&", "||", ">", ">>", "<"].contains(&&**word)) {
            let settings = command.iter().take_while(|word| word.contains('=')).count();
            if let Some(arguments) = moorage_arguments(&command[settings..]) {
                commands.insert((arguments.to_vec(), stop), place.clone());
            }
        }
    };
    for block in &page.blocks {
        let steps = Step::all_in(block).unwrap_or_default();
        for step in steps
            .iter()
            .filter(|step| step.command.contains("moorage") || step.command.contains("cargo run"))
        {
            add(step.line, &step.command, WHOLE);
        }
        let is_command = |line: &str| line.trim_start_matches("$ ").starts_with("moorage ");
        assert!(
            !block.language.is_empty() || !block.text.lines().any(is_command),
            "{}:{}: a block of commands needs the language `sh` or `console`",
            page.name,
            block.line
        );
    }
    for span in page.spans.iter().filter(|span| span.text.starts_with("moorage ")) {
        add(span.line, &span.text.replace("COMMAND", "plan"), MENTION);
    }
}

fn refusals(pages: &[Page]) -> Vec<String> {
    let (site, mut commands) = (Site::empty(), Commands::new());
    pages.iter().for_each(|page| gather(page, &mut commands));
    let refusal = |((arguments, (last, sign)), place): ((Vec<String>, Stop), String)| {
        assert!(
            !arguments.contains(&"--".into()),
            "{place}: after `--`, nothing would stop the run"
        );
        let moorage = arguments.iter().fold(site.moorage(""), |moorage, word| moorage.arg(word));
        let run = moorage.arg(last).run();
        let is_accepted = run.code == Some(0) || run.stderr.contains(sign);
        (!is_accepted)
            .then(|| format!("{place}: {}", run.stderr.lines().next().unwrap_or_default()))
    };
    commands.into_iter().filter_map(refusal).collect()
}

#[test]
fn every_command_on_every_page_is_accepted() {
    assert_eq!(refusals(&Page::all()), [""; 0]);
}

#[test]
fn an_unknown_command_or_flag_and_a_missing_argument_are_found() {
    let text = "`moorage why`, `moorage plan -out`\n`moorage aply`\n```sh\n\
                cat plan.json | A=1 moorage check - --ofline\nmoorage why\nmoorage why ID > why.txt\n```";
    let refusals = refusals(&[Page::parse("page", text)]);
    let places: Vec<_> = refusals.iter().map(|it| it.split_once(": ").unwrap().0).collect();
    assert_eq!(places, ["page:2", "page:4", "page:5"], "{refusals:#?}");
}
