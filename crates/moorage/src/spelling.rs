//! Terraform's spellings of flags, which have one dash.

use std::ffi::OsString;

/// Gives `-var`, `-auto-approve` and their like a second dash. Only `-h`, `-V` and `-y` are short.
pub fn normalise(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut past_flags = false;
    let normalise = |argument: OsString| {
        past_flags |= argument == "--";
        match argument.as_encoded_bytes() {
            [b'-', first, _, ..] if first.is_ascii_lowercase() && !past_flags => {
                let mut long = OsString::from("-");
                long.push(argument);
                long
            }
            _ => argument,
        }
    };
    arguments.map(normalise).collect()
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
}
