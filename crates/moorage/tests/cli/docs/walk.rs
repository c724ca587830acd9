//! Follows the README and each guide as a reader would, with a sandbox for the cloud.

use super::{
    page::{Block, Page},
    scenes::Scene,
    transcript::{Step, moorage_arguments},
};
use crate::harness::Run;

/// Each gets a test, and `WALKED` names them all.
macro_rules! walked {
    ($($test:ident: $page:literal,)*) => {
        const WALKED: &[&str] = &[$($page),*];
        $(#[test]
        fn $test() {
            walk(&Page::read($page)).unwrap_or_else(|fault| panic!("{fault}"));
        })*
    };
}

walked! {
    the_readme_can_be_followed: "README.md",
    a_first_run_can_be_followed: "docs/guides/first-run.md",
    coming_from_kops_can_be_followed: "docs/guides/from-kops.md",
    coming_from_terraform_can_be_followed: "docs/guides/from-terraform.md",
    a_stuck_destroy_can_be_followed: "docs/guides/stuck-destroy.md",
}

struct Reader<'a> {
    page: &'a str,
    scene: Scene,
    exported: Vec<(String, String)>,
}

fn walk(page: &Page) -> Result<(), String> {
    let mut reader = Reader { page: &page.name, scene: Scene::checkout(), exported: Vec::new() };
    page.blocks.iter().try_for_each(|block| reader.follow(block))
}

impl Reader<'_> {
    fn follow(&mut self, block: &Block) -> Result<(), String> {
        let page = self.page;
        let at = |line: usize| move |fault: String| format!("{page}:{line}: {fault}");
        let (mut excuse, mut is_file) = (None, false);
        for mark in &block.marks {
            match mark.split_once(": ") {
                Some(("scene", name)) => self.scene.change_to(name).map_err(at(block.line))?,
                Some(("not run", reason)) => excuse = Some(reason),
                Some(("file", name)) => {
                    self.scene.site.write(name, &block.text);
                    is_file = true;
                }
                _ => return Err(at(block.line)(format!("`{mark}` is no mark"))),
            }
        }
        let steps = Step::all_in(block);
        if steps.is_none() && !is_file && excuse.is_none() {
            return Err(at(block.line)(
                "nothing checks this block, and it has no `not run` mark".into(),
            ));
        }
        for step in steps.unwrap_or_default() {
            match excuse.filter(|reason| covers(reason, &step)) {
                Some(reason) => println!("{page}:{}: not run: {reason}", step.line),
                None => self.take(&step).map_err(at(step.line))?,
            }
        }
        Ok(())
    }

    fn take(&mut self, step: &Step) -> Result<(), String> {
        let words = step.words().ok_or("a quote is left open")?;
        if words[0] == "export" {
            for setting in &words[1..] {
                let (name, value) = setting.split_once('=').ok_or("this exports no value")?;
                self.exported.push((name.into(), value.into()));
            }
            return Ok(());
        }
        let arguments = moorage_arguments(&words)
            .ok_or_else(|| format!("`{}` is not moorage, and has no `not run` mark", words[0]))?;
        let (arguments, file) = match arguments {
            [arguments @ .., sign, file] if sign == ">" => (arguments, Some(file)),
            _ => (arguments, None),
        };
        let mut run = self.run(arguments, file);
        // At a terminal, the reader would be asked, and would agree.
        if terminal(&run, file).contains("there is no terminal to ask on") {
            run = self.run(&[arguments, &["--yes".into()]].concat(), file);
        }
        println!("{run}");
        if run.code != Some(step.exit_code()) {
            return Err(format!("it does not exit with {}", step.exit_code()));
        }
        step.shows(terminal(&run, file)).then_some(()).ok_or("it prints something else".into())
    }

    fn run(&self, arguments: &[String], file: Option<&String>) -> Run {
        let moorage = self.scene.site.moorage("");
        let moorage = self.exported.iter().fold(moorage, |it, (name, value)| it.env(name, value));
        let moorage = arguments.iter().fold(moorage, |it, word| it.arg(self.scene.fill(word)));
        let Some(file) = file else { return moorage.with_one_stream().run() };
        let run = moorage.run();
        self.scene.site.write(file, &run.stdout);
        run
    }
}

/// What the reader sees of a run whose results may have gone to `file`.
fn terminal<'a>(run: &'a Run, file: Option<&String>) -> &'a str {
    if file.is_some() { &run.stderr } else { &run.stdout }
}

/// A reason that quotes the beginnings of commands covers those alone.
fn covers(reason: &str, step: &Step) -> bool {
    let mut quoted = reason.split('`').skip(1).step_by(2);
    !reason.contains('`') || quoted.any(|start| step.command.starts_with(start))
}

#[test]
fn every_guide_is_walked() {
    for page in Page::all().iter().filter(|page| page.name.starts_with("docs/guides/")) {
        assert!(WALKED.contains(&page.name.as_str()), "add {} to `walked!`", page.name);
    }
}

#[test]
fn nothing_is_passed_over_without_a_mark() {
    let fault = |text: &str| walk(&Page::parse("page", text)).err().unwrap_or_default();
    for (text, expected) in [
        ("```sh\ngcloud init\n```", "page:2: `gcloud` is not moorage"),
        (
            "<!-- not run: `gcloud` needs an account -->\n```sh\ngcloud init\naws\n```",
            "page:4: `aws`",
        ),
        ("```\n1 to create.\n```", "page:1: nothing checks this block"),
        ("<!-- skip -->\n```sh\n```", "page:2: `skip` is no mark"),
        ("```sh\nmoorage version # exits 2\n```", "page:2: it does not exit with 2"),
        ("```console\n$ moorage version\nmoorage 0\n```", "page:2: it prints something else"),
    ] {
        let fault = fault(text);
        assert!(fault.starts_with(expected), "{text}\ngave {fault:?}");
    }
}
