//! Where a package is downloaded from: a git repository, or a URL.

use sha2::{Digest, Sha256};
use url::Url;

use crate::{
    error::{Context, Error, Result},
    http::shown,
    subfolder::Subfolder,
};

/// Hosts whose repositories are written as `HOST/OWNER/REPOSITORY`.
const FORGES: [&str; 2] = ["github.com/", "bitbucket.org/"];
const FORMATS: [&str; 3] = ["zip", "tar.gz", "tgz"];
const OTHER_FORMATS: [&str; 7] = ["tar", "tar.bz2", "tbz2", "tar.xz", "txz", "tar.zst", "tzst"];

/// It has no `Debug`, since its URL may hold credentials.
#[derive(Clone)]
pub(crate) enum Remote {
    Git(Repository),
    Archive {
        url: Url,
        sha256: Option<String>,
    },
    /// A URL whose reply names the real source in a header.
    Pointer(Url),
}

#[derive(Clone)]
pub(crate) struct Repository {
    pub url: Url,
    pub reference: Option<String>,
}

impl Remote {
    /// `None` if `package` is not written as one. A forge's shorthand can name a folder too.
    pub fn parse(package: &str) -> Result<Option<(Self, Subfolder)>> {
        let is_word = |word: &str| word.bytes().all(|byte| byte.is_ascii_alphanumeric());
        let (getter, rest) = match package.split_once("::") {
            Some((getter, rest)) if is_word(getter) => (getter, rest),
            _ => ("", package),
        };
        let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
        let is_forge = FORGES.iter().any(|forge| path.starts_with(forge));
        let is_web = path.starts_with("https://") || path.starts_with("http://");
        let mut subfolder = Subfolder::default();
        let remote = match getter {
            "" | "git" if is_forge => {
                let parts: Vec<_> = path.splitn(4, '/').collect();
                let [host, owner, name, inside @ ..] = &parts[..] else {
                    return Err(Error::new("the host must be followed by OWNER/REPOSITORY"));
                };
                subfolder = Subfolder::parse(&inside.concat())?;
                let name = name.trim_end_matches(".git");
                git(&format!("https://{host}/{owner}/{name}.git"), query)?
            }
            "git" => git(path, query)?,
            "" if path.starts_with("git@") || path.starts_with("git://") => git(path, query)?,
            "" | "http" | "https" if is_web => web(rest)?,
            "" => return Ok(None),
            _ => {
                return Err(Error::new(format!("{getter}:: sources are not supported"))
                    .hint("use a registry, a git repository, or an archive over https"));
            }
        };
        Ok(Some((remote, subfolder)))
    }

    pub fn url(&self) -> &Url {
        match self {
            Self::Git(Repository { url, .. }) | Self::Archive { url, .. } | Self::Pointer(url) => {
                url
            }
        }
    }

    /// Without credentials, ref or query.
    pub fn address(&self) -> String {
        let url = shown(self.url());
        match self {
            Self::Git(_) => format!("git::{}", url.trim_end_matches('/').trim_end_matches(".git")),
            _ => url,
        }
    }

    /// The address, and whatever else chooses the content.
    pub fn key(&self) -> String {
        let address = self.address();
        let choice = match self {
            Self::Git(Repository { reference: Some(name), .. }) => {
                return format!("{address}?ref={name}");
            }
            Self::Archive { url, sha256: Some(sum) } => {
                format!("{}{sum}", url.query().unwrap_or(""))
            }
            _ => self.url().query().unwrap_or("").to_owned(),
        };
        if choice.is_empty() {
            return address;
        }
        // A query may choose a version, or be a signature. Its digest is safe in both cases.
        format!("{address}?{}", hex::encode(&Sha256::digest(choice)[..6]))
    }
}

fn git(path: &str, query: &str) -> Result<Remote> {
    let url = git_url(path).ok_or_else(|| {
        Error::new("the source is not a git URL")
            .hint("write https://HOST/PATH, ssh://USER@HOST/PATH, USER@HOST:PATH or file:///PATH")
    })?;
    let mut reference = None;
    for (name, value) in url::form_urlencoded::parse(query.as_bytes()) {
        match &*name {
            "ref" if value.is_empty() => {}
            "ref" if is_reference(&value) => reference = Some(value.into_owned()),
            "ref" => return Err(Error::new(format!("{value:?} is not a branch, tag or commit"))),
            // No history is kept, so every depth gives the same files.
            "depth" => _ = value.parse::<u32>().context("depth is not a whole number")?,
            "sshkey" => {
                return Err(Error::new("the sshkey parameter is not supported")
                    .hint("give the key to ssh-agent, or name it in GIT_SSH_COMMAND"));
            }
            _ => return Err(Error::new("a git source takes no parameter but ref and depth")),
        }
    }
    Ok(Remote::Git(Repository { url, reference }))
}

fn git_url(text: &str) -> Option<Url> {
    let url = match text.split_once(':') {
        _ if text.starts_with('/') => Url::from_file_path(text).ok()?,
        Some((_, rest)) if rest.starts_with("//") => Url::parse(text).ok()?,
        Some((host, path)) if !path.starts_with(':') && !host.contains('/') => {
            Url::parse(&format!("ssh://{host}/{}", path.trim_start_matches('/'))).ok()?
        }
        _ => return None,
    };
    // ssh would take either as an option.
    let is_option =
        [url.username(), url.host_str().unwrap_or("")].iter().any(|w| w.starts_with('-'));
    let is_known = matches!(url.scheme(), "https" | "http" | "ssh" | "git" | "file");
    (is_known && !is_option).then_some(url)
}

/// Whether git reads `name` as one ref, and not as an option, a pattern or a refspec.
fn is_reference(name: &str) -> bool {
    let is_special = |c: char| c.is_whitespace() || c.is_control() || ":*?[^~\\".contains(c);
    !name.starts_with(['-', '+']) && !name.contains(is_special) && !name.contains("..")
}

fn web(text: &str) -> Result<Remote> {
    let mut url = Url::parse(text).context("the source is not a URL")?;
    let (mut format, mut sha256) = (None, None);
    // The rest of the query keeps its spelling, which a signature may cover.
    let mut rest = Vec::new();
    for pair in url.query().unwrap_or("").split('&').filter(|pair| !pair.is_empty()) {
        match url::form_urlencoded::parse(pair.as_bytes()).next() {
            Some((name, value)) if name == "archive" => format = Some(value.into_owned()),
            Some((name, value)) if name == "checksum" => sha256 = Some(checksum(&value)?),
            _ => rest.push(pair),
        }
    }
    let rest = rest.join("&");
    url.set_query(Some(&*rest).filter(|rest| !rest.is_empty()));

    let mut formats = FORMATS.into_iter().chain(OTHER_FORMATS);
    let by_name = formats.find(|format| url.path().ends_with(&format!(".{format}")));
    match format.as_deref().or(by_name) {
        None if sha256.is_none() => Ok(Remote::Pointer(url)),
        Some(format) if FORMATS.contains(&format) => Ok(Remote::Archive { url, sha256 }),
        _ => Err(Error::new("an archive must be tar.gz or zip")),
    }
}

fn checksum(text: &str) -> Result<String> {
    let sum = text.strip_prefix("sha256:").unwrap_or(text);
    if sum.len() != 64 || hex::decode(sum).is_err() {
        return Err(Error::new("a checksum must be sha256: and 64 hexadecimal digits"));
    }
    Ok(sum.to_ascii_lowercase())
}
