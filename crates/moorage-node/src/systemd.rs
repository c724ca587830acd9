//! Units: writing them, and keeping them running on what is on disk.

use crate::{
    Result, log,
    system::{PUBLIC, System, THIS_BOOT, sha256},
};

/// The variables that user data passed on, which every unit of ours gets.
pub(crate) const ENVIRONMENT: &str = "/etc/moorage/environment";

pub(crate) fn path_of(unit: &str) -> String {
    format!("/etc/systemd/system/{unit}")
}

/// A service that systemd never gives up on.
pub(crate) struct Service<'a> {
    pub name: &'a str,
    pub description: &'a str,
    /// More lines for `[Unit]`.
    pub ordering: &'a str,
    pub command: Vec<String>,
    /// More lines for `[Service]`, and any section after it.
    pub settings: &'a str,
}

impl Service<'_> {
    pub fn write(&self, system: &System) -> Result<()> {
        let Self { name, description, ordering, command, settings } = self;
        let command = command.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ");
        let unit = format!(
            "[Unit]\nDescription={description}\nStartLimitIntervalSec=0\n{ordering}\n\
             [Service]\nEnvironmentFile=-{ENVIRONMENT}\nExecStart={command}\n{settings}"
        );
        system.write(&path_of(name), PUBLIC, unit)
    }
}

pub(crate) fn reload(system: &System) -> Result<()> {
    system.run("systemctl", &["daemon-reload"]).map(drop)
}

/// Starts a unit, or starts it anew if its file or its `inputs` have changed since it was.
pub(crate) fn keep_running(system: &System, unit: &str, inputs: &[&str]) -> Result<()> {
    once_for(system, unit, inputs, || {
        log(format_args!("starting {unit}"));
        system.run("systemctl", &["restart", "--", unit]).map(drop)
    })?;
    system.run("systemctl", &["start", "--", unit]).map(drop)
}

/// Calls `act` unless it has succeeded, since the machine booted, for these very files.
pub(crate) fn once_for(
    system: &System,
    unit: &str,
    inputs: &[&str],
    act: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let mut digests = String::new();
    for path in [path_of(unit).as_str(), ENVIRONMENT].iter().chain(inputs) {
        digests += &sha256(system.read(path)?.unwrap_or_default());
    }
    let (record, digest) = (format!("{THIS_BOOT}/started/{unit}"), sha256(digests));
    if system.text(&record)? == digest {
        return Ok(());
    }
    act()?;
    system.write(&record, PUBLIC, digest)
}

/// One word of a command line, in which systemd expands nothing.
fn quote(word: &str) -> String {
    let is_plain = |it: char| it.is_ascii_alphanumeric() || "-_./:=,+@".contains(it);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.to_owned();
    }
    let escaped = word.chars().map(|it| match it {
        '%' | '$' | '\\' => format!("{it}{it}"),
        '"' => "\\\"".to_owned(),
        _ if it.is_ascii_control() => format!("\\x{:02x}", u32::from(it)),
        _ => it.to_string(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::quote;

    #[test]
    fn a_word_cannot_leave_its_place_in_a_command_line() {
        assert_eq!(quote("--node-ip=10.0.0.1"), "--node-ip=10.0.0.1");
        assert_eq!(quote("nodefs.available<10%"), r#""nodefs.available<10%%""#);
        assert_eq!(quote("a \"b\" $C \\\nUser=x"), r#""a \"b\" $$C \\\x0aUser=x""#);
        assert_eq!([quote(""), quote(";")], [r#""""#, r#"";""#]);
    }
}
