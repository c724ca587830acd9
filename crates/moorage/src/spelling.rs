//! Terraform's spellings of flags, which have one dash.

use std::ffi::OsString;

/// These keep kOps's spellings, in which `-oyaml` is `-o yaml`.
const KOPS_COMMANDS: &[&str] =
    &["create", "delete", "edit", "get", "replace", "rolling-update", "update", "upgrade"];

/// The global flags that take the next word.
const TAKE_A_VALUE: &[&str] = &[
    "--chart-dir",
    "--chdir",
    "--force-remove",
    "--input",
    "--kubeconfig",
    "--module-dir",
    "--name",
    "--node-build",
    "--state",
    "--terraform-state",
    "--v",
    "-v",
];

/// Gives `-var`, `-auto-approve` and their like a second dash. A single letter stays short.
pub fn normalise(mut arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut words = Vec::from_iter(arguments.next());
    let (mut past_command, mut past_flags) = (false, false);
    for argument in arguments {
        let is_value = words.last().is_some_and(|last| TAKE_A_VALUE.iter().any(|f| last == f));
        if !past_command && !is_value && !argument.as_encoded_bytes().starts_with(b"-") {
            past_command = true;
            past_flags |= KOPS_COMMANDS.iter().any(|command| argument == *command);
        }
        // `validate` takes both: Terraform's `-var`, and with `cluster` kOps's `-ojson`.
        let is_format = ["-ojson", "-otable", "-oyaml"].iter().any(|flag| argument == *flag);
        past_flags |= argument == "--" || is_format;
        words.push(match argument.as_encoded_bytes() {
            [b'-', first, _, ..] if first.is_ascii_lowercase() && !past_flags => {
                let mut long = OsString::from("-");
                long.push(argument);
                long
            }
            _ => argument,
        });
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_long_flags_gain_a_dash() {
        let given = ["moorage", "-chdir=a", "plan", "-var", "n=-out", "-h", "--yes", "--", "-dir"];
        let expected =
            ["moorage", "--chdir=a", "plan", "--var", "n=-out", "-h", "--yes", "--", "-dir"];
        assert_eq!(normalise(given.into_iter().map(OsString::from)), expected);
    }

    #[test]
    fn a_kops_command_keeps_its_short_flags() {
        let last = |line: &str| normalise(line.split(' ').map(OsString::from)).pop().unwrap();
        assert_eq!(last("moorage --state plan get -oyaml"), "-oyaml");
        assert_eq!(last("moorage --node-build linux create -fa.yaml"), "-fa.yaml");
        assert_eq!(last("moorage -v 2 --kubeconfig k get -oyaml"), "-oyaml");
        assert_eq!(last("moorage --state get plan update -out=a"), "--out=a");
    }
}
