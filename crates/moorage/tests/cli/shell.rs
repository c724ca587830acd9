//! Completion scripts and man pages.

use std::{fs, process::Command};

use crate::harness::Site;

/// What bash offers for the last word of `line`.
fn offered(site: &Site, line: &str) -> String {
    let script = r#"source ./moorage.bash
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _moorage moorage "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"
        echo "${COMPREPLY[*]}""#;
    let mut bash = Command::new("bash");
    bash.args(["-c", script, "bash"]).args(line.split(' ')).current_dir(site.path(""));
    let output = bash.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

#[test]
fn bash_completes_commands_flags_and_values() {
    let site = Site::empty();
    site.write("moorage.bash", site.run("completions bash").succeeds().stdout);
    assert_eq!(offered(&site, "moorage des"), "destroy");
    assert_eq!(offered(&site, "moorage destroy --skip"), "--skip-blocked");
    assert_eq!(offered(&site, "moorage rolling-update cluster --cloudo"), "--cloudonly");
    assert_eq!(offered(&site, "moorage graph --format m"), "mermaid");
    assert_eq!(offered(&site, "moorage edit ig --sand"), "--sandbox");
    assert_eq!(offered(&site, "moorage update cluster --ph"), "", "--phase is refused");
}

#[test]
fn each_shell_has_a_script_also_under_kopss_spelling() {
    let site = Site::empty();
    for (shell, mark) in [
        ("zsh", "#compdef moorage"),
        ("fish", "complete -c moorage"),
        ("powershell", "Register-ArgumentCompleter"),
        ("elvish", "edit:completion:arg-completer[moorage]"),
    ] {
        site.run(&format!("completion {shell}")).succeeds().says(mark).says("allow-replace");
    }
    let script = site.run("completions fish").stdout;
    assert_eq!(site.run("completions fish --json").succeeds().json()["script"], script);
    site.run("completions csh").fails().says("bash");
}

#[test]
fn each_command_has_a_man_page_with_its_own_flags() {
    let site = Site::empty();
    let written = site.run("man-pages man/man1 --json").succeeds().json();
    let count = fs::read_dir(site.path("man/man1")).unwrap().count();
    assert_eq!(written["pages"].as_array().unwrap().len(), count);

    let page = |name: &str| site.read(&format!("man/man1/{name}.1")).replace("\\-", "-");
    let help = site.run("--help").stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands: Vec<_> = listed
        .take_while(|line| !line.is_empty())
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name))
        .collect();
    assert!(commands.contains(&"plan"), "{help}");
    for command in commands {
        assert!(page("moorage").contains(&format!("moorage-{command}(1)")), "{command}");
        assert!(page(&format!("moorage-{command}")).contains(&format!("moorage {command}")));
    }
    assert!(page("moorage").contains("--sandbox"));
    let nested = page("moorage-update-cluster");
    assert!(nested.contains("--allow-replace") && nested.contains(env!("CARGO_PKG_VERSION")));
    assert!(!nested.contains("--sandbox"), "a global flag is told once");
    assert!(!nested.contains("--phase"), "a refused flag is not offered");
}

#[test]
fn a_folder_that_cannot_be_made_is_named() {
    let site = Site::empty();
    site.write("taken", "");
    site.run("man-pages taken/man1").fails().says("cannot write man pages in taken/man1");
}
