//! Checks out one commit with the `git` program, which knows the user's keys and helpers.

use std::{
    path::Path,
    process::{Command, Stdio},
};

use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::{
    error::{Context, Error, Result},
    http,
    remote::Repository,
};

const SETTINGS: [&str; 8] = [
    // The digest must not depend on who checks out.
    "core.autocrlf=false",
    "core.eol=lf",
    "core.symlinks=true",
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "maintenance.auto=false",
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=60",
];

/// Set while a git hook runs, and would aim our commands at the user's own repository.
const REPOSITORY_VARIABLES: [&str; 7] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_NAMESPACE",
];

/// The full id of a commit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Commit(String);

impl Commit {
    pub fn short(&self) -> &str {
        &self.0[..12]
    }
}

impl TryFrom<String> for Commit {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        if matches!(text.len(), 40 | 64) && is_hex(&text) {
            return Ok(Self(text));
        }
        Err(Error::new(format!("{text:?} is not the id of a commit")))
    }
}

fn is_hex(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Fills the empty `folder` with the `pinned` commit, or else with what the ref names now.
pub(crate) fn check_out(
    repository: &Repository,
    pinned: Option<&Commit>,
    folder: &Path,
    loopback_only: bool,
) -> Result<Commit> {
    let url = &repository.url;
    if loopback_only {
        http::require_loopback(url)?;
    }
    let protocols = format!("{}{}", url.scheme(), if loopback_only { "" } else { ":https:ssh" });
    let mut git = Git { url, folder, protocols, loopback_only };
    git.run(&["init", "--quiet", "--template="])?;
    let wanted = pinned.map(|commit| &*commit.0).or(repository.reference.as_deref());
    let commit = git.fetch(wanted.unwrap_or("HEAD"))?;
    git.run(&["checkout", "--quiet", "--detach", &commit.0, "--"])?;
    if folder.join(".gitmodules").is_file() {
        // A submodule may name any host.
        if loopback_only && url.scheme() != "file" {
            git.protocols = "none".to_owned();
        }
        git.run(&["submodule", "--quiet", "update", "--init", "--recursive"])?;
    }
    Ok(commit)
}

struct Git<'a> {
    url: &'a Url,
    folder: &'a Path,
    /// The only transports allowed, whatever the settings or a submodule say.
    protocols: String,
    loopback_only: bool,
}

impl Git<'_> {
    fn fetch(&self, wanted: &str) -> Result<Commit> {
        let fetched = match self.run(&["fetch", "--quiet", "--depth=1", "--", "origin", wanted]) {
            Ok(_) => "FETCH_HEAD",
            // No server takes a shortened id, and some take no id at all.
            Err(_) if is_hex(wanted) => {
                let branches = "+refs/heads/*:refs/remotes/origin/*";
                self.run(&["fetch", "--quiet", "--tags", "--", "origin", branches])?;
                wanted
            }
            Err(error) if error.message.contains("does not support shallow") => {
                self.run(&["fetch", "--quiet", "--", "origin", wanted])?;
                "FETCH_HEAD"
            }
            Err(error) => return Err(error),
        };
        self.run(&["rev-parse", "--verify", &format!("{fetched}^{{commit}}")])
            .map_err(|_| Error::new(format!("the repository has no commit {wanted}")))?
            .try_into()
    }

    fn run(&self, arguments: &[&str]) -> Result<String> {
        let output = self.command().args(arguments).output().context("cannot run git")?;
        if output.status.success() {
            return Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned());
        }
        let said = without_credentials(String::from_utf8_lossy(&output.stderr).trim(), self.url);
        Err(Error::new(format!("git {} failed: {said}", arguments[0])))
    }

    fn command(&self) -> Command {
        let mut command = Command::new("git");
        command.current_dir(self.folder).stdin(Stdio::null());
        command.args(SETTINGS.into_iter().flat_map(|setting| ["-c", setting]));
        for name in REPOSITORY_VARIABLES {
            command.env_remove(name);
        }
        // From the environment, the URL's credentials reach neither the disk nor a process list.
        command.arg("--config-env=remote.origin.url=MOORAGE_GIT_URL");
        command.envs([
            ("MOORAGE_GIT_URL", self.url.as_str()),
            ("GIT_ALLOW_PROTOCOL", &self.protocols),
            ("LC_ALL", "C"),
            ("GIT_TERMINAL_PROMPT", "0"),
            ("GCM_INTERACTIVE", "never"),
            // Silences ssh without replacing an ssh command that the user has set.
            ("SSH_ASKPASS", "false"),
            ("SSH_ASKPASS_REQUIRE", "force"),
        ]);
        if self.loopback_only {
            // The user's settings could rewrite the URL, or name a proxy.
            command.args(["-c", "http.followRedirects=false", "-c", "http.proxy="]);
            command.envs([("GIT_CONFIG_GLOBAL", "/dev/null"), ("GIT_CONFIG_NOSYSTEM", "1")]);
        }
        command
    }
}

fn without_credentials(text: &str, url: &Url) -> String {
    let mut text = text.to_owned();
    // Over the web, a token is often given as the user's name.
    let user = url.scheme().starts_with("http").then(|| (url.username(), "@"));
    let secrets = url.password().map(|password| (password, "")).into_iter().chain(user);
    for (secret, after) in secrets.filter(|(secret, _)| !secret.is_empty()) {
        for spelling in [secret, &percent_decode_str(secret).decode_utf8_lossy()] {
            text = text.replace(&format!("{spelling}{after}"), &format!("***{after}"));
        }
    }
    match user {
        Some((user, _)) if !user.is_empty() => text.replace(&format!("//{user}:"), "//***:"),
        _ => text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_git_says_loses_the_credentials_of_the_url() {
        let url = "https://token:p%40ss@host/r".parse().unwrap();
        let said = "https://token:p%40ss@host/r, https://token@host, p@ss";
        assert_eq!(
            without_credentials(said, &url),
            "https://***:***@host/r, https://***@host, ***"
        );
    }
}
