//! Adds a cluster to the file that kubectl reads.

use std::{
    ffi::OsString,
    fmt, fs,
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
    thread::sleep,
    time::Duration,
};

use moorage_core::{Json, Problem};
use serde_json::{Map, json};

const MOST_LINKS: usize = 40;
const LOCK_TRIES: usize = 40;
const LOCK_PAUSE: Duration = Duration::from_millis(50);

/// What an earlier entry of the same name may hold that would contradict the new one.
pub(crate) const CLUSTER_KEYS: &[&str] = &[
    "certificate-authority",
    "certificate-authority-data",
    "insecure-skip-tls-verify",
    "tls-server-name",
];
pub(crate) const USER_KEYS: &[&str] = &[
    "auth-provider",
    "client-certificate",
    "client-certificate-data",
    "client-key",
    "client-key-data",
    "exec",
    "password",
    "token",
    "tokenFile",
    "username",
];

/// A cluster, a user and the context that joins them, all of one name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub name: String,
    /// A URL.
    pub server: String,
    /// PEM, in base64. Without it the system's roots are trusted.
    pub certificate_authority: Option<String>,
    pub user: User,
}

#[derive(Clone, PartialEq, Eq)]
pub enum User {
    Token(String),
    /// A program that prints a token.
    Plugin {
        command: String,
        install_hint: String,
    },
}

impl fmt::Debug for User {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Token(_) => f.write_str("Token(..)"),
            Self::Plugin { command, .. } => write!(f, "Plugin({command:?})"),
        }
    }
}

impl Entry {
    pub(crate) fn cluster(&self) -> Json {
        let mut cluster = json!({"server": self.server});
        if let Some(authority) = &self.certificate_authority {
            cluster["certificate-authority-data"] = authority.as_str().into();
        }
        cluster
    }

    pub(crate) fn user(&self) -> Json {
        match &self.user {
            User::Token(token) => json!({"token": token}),
            User::Plugin { command, install_hint } => json!({"exec": {
                "apiVersion": "client.authentication.k8s.io/v1beta1",
                "command": command,
                "installHint": install_hint,
                "provideClusterInfo": true,
            }}),
        }
    }
}

/// The files that kubectl reads, by the environment that `get` reads: those of `KUBECONFIG`, or
/// else `~/.kube/config`.
pub fn kubeconfig_paths(get: &dyn Fn(&str) -> Option<OsString>) -> Vec<PathBuf> {
    let list = get("KUBECONFIG").unwrap_or_default();
    let listed: Vec<_> =
        std::env::split_paths(&list).filter(|path| !path.as_os_str().is_empty()).collect();
    if !listed.is_empty() {
        return listed;
    }
    let home = ["HOME", "USERPROFILE"].into_iter().filter_map(get).find(|home| !home.is_empty());
    home.map(|home| Path::new(&home).join(".kube").join("config")).into_iter().collect()
}

/// The file that kubectl would write to: the first of those that exists, or else the last.
pub fn kubeconfig_path(get: &dyn Fn(&str) -> Option<OsString>) -> Result<PathBuf, Problem> {
    let listed = kubeconfig_paths(get);
    listed.iter().find(|path| path.exists()).or(listed.last()).cloned().ok_or_else(|| {
        Problem::new("cannot tell where the kubeconfig is").hint("set KUBECONFIG or HOME")
    })
}

/// Puts `entry` in the file at `path` and makes it the current context. All else in the file
/// keeps its meaning; comments are lost, as they are when kubectl writes it.
pub fn merge_kubeconfig(path: &Path, entry: &Entry) -> Result<(), Problem> {
    let name = &entry.name;
    rewrite(path, name, |config| {
        put(config, "cluster", name, entry.cluster(), CLUSTER_KEYS)?;
        put(config, "user", name, entry.user(), USER_KEYS)?;
        put(config, "context", name, json!({"cluster": name, "user": name}), &[])
    })
}

/// Replaces the file with what `edit` makes of it, and `context` as the current one.
pub(crate) fn rewrite(
    path: &Path,
    context: &str,
    edit: impl FnOnce(&mut Map<String, Json>) -> Result<(), String>,
) -> Result<(), Problem> {
    let failure =
        |error: io::Error| Problem::new(format!("cannot update {}: {error}", path.display()));
    let file = behind_links(path).map_err(failure)?;
    let folder = file.parent().filter(|parent| !parent.as_os_str().is_empty());
    let folder = folder.unwrap_or(Path::new("."));
    fs::create_dir_all(folder).map_err(failure)?;
    let _lock = Lock::take(path).map_err(failure)?;

    let before = match fs::read(&file) {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        bytes => bytes.map_err(failure)?,
    };
    let after = edited(&before, context, edit).map_err(|why| {
        Problem::new(format!("cannot use {}: {why}", path.display()))
            .hint("it was left as it is; mend it, or point KUBECONFIG at another file")
    })?;
    replace(&file, folder, &after).map_err(failure)
}

fn edited(
    before: &[u8],
    context: &str,
    edit: impl FnOnce(&mut Map<String, Json>) -> Result<(), String>,
) -> Result<String, String> {
    let text = str::from_utf8(before).map_err(|_| "it is not UTF-8 text")?;
    let documents: Vec<Json> = serde_saphyr::from_multiple(text.trim_start_matches('\u{feff}'))
        .map_err(|error| syntax_error(&error))?;
    let mut config = match &documents[..] {
        [] | [Json::Null] => Map::new(),
        [Json::Object(config)] => config.clone(),
        _ => return Err("it is not one YAML mapping".to_owned()),
    };
    config.entry("apiVersion").or_insert("v1".into());
    if config.entry("kind").or_insert("Config".into()) != "Config" {
        return Err("its `kind` is not Config".to_owned());
    }
    edit(&mut config)?;
    config.insert("current-context".to_owned(), context.into());
    serde_saphyr::to_string(&config).map_err(|_| "it cannot be written back as YAML".to_owned())
}

/// Sets the keys of `body` in the `sort` of this name, after removing its `outdated` ones.
pub(crate) fn put(
    config: &mut Map<String, Json>,
    sort: &str,
    name: &str,
    body: Json,
    outdated: &[&str],
) -> Result<(), String> {
    let slot = config.entry(format!("{sort}s")).or_insert(Json::Null);
    let mut list = match slot.take() {
        Json::Null => Vec::new(),
        Json::Array(list) if list.iter().all(Json::is_object) => list,
        _ => return Err(format!("its `{sort}s` is not a list of mappings")),
    };
    let index = list.iter().position(|named| named["name"] == name).unwrap_or_else(|| {
        list.push(json!({"name": name}));
        list.len() - 1
    });
    let mut kept = list[index][sort].as_object().cloned().unwrap_or_default();
    kept.retain(|key, _| !outdated.contains(&key.as_str()));
    kept.extend(body.as_object().cloned().unwrap_or_default());
    list[index][sort] = kept.into();
    *slot = list.into();
    Ok(())
}

/// Says where, but not what: the parser's own message quotes the line, which may hold a key.
pub(crate) fn syntax_error(error: &serde_saphyr::Error) -> String {
    let line = error.location().map(|at| format!(" at line {}", at.line())).unwrap_or_default();
    format!("it is not a valid kubeconfig{line}")
}

/// The file that `path` leads to, which need not exist yet.
fn behind_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        let Ok(target) = fs::read_link(&path) else { return Ok(path) };
        path = path.parent().unwrap_or(Path::new("")).join(target);
    }
    Err(io::Error::other("its symbolic links form a loop"))
}

/// A temporary file is made readable by its owner alone, and keeps that mode.
fn replace(file: &Path, folder: &Path, text: &str) -> io::Result<()> {
    let mut temporary = tempfile::NamedTempFile::new_in(folder)?;
    temporary.write_all(text.as_bytes())?;
    temporary.as_file().sync_all()?;
    temporary.persist(file)?;
    Ok(())
}

/// The file that kubectl makes beside a kubeconfig while it rewrites it.
struct Lock(PathBuf);

impl Lock {
    fn take(kubeconfig: &Path) -> io::Result<Self> {
        let path = kubeconfig.with_added_extension("lock");
        for _ in 0..LOCK_TRIES {
            match fs::File::create_new(&path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => sleep(LOCK_PAUSE),
                made => return made.map(|_| Self(path)),
            }
        }
        let lock = path.display();
        Err(io::Error::other(format!("it is locked; if nothing is writing it, remove {lock}")))
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.0);
    }
}
