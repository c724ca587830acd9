//! From a source to a package in the cache. All use of the network starts here.

use std::path::Path;

use sha2::{Digest, Sha256};
use url::Url;

use crate::{
    Options, archive,
    cache::Cache,
    constraint::{Constraint, Version},
    error::{Context, Error, Result},
    git,
    http::{self, Http, shown},
    lock::{self, Pin},
    registry::{LOCATION_HEADER, Registry},
    remote::Remote,
    source::Origin,
    subfolder::Subfolder,
    tree::Budget,
};

const MAX_ARCHIVE: u64 = 256 << 20;
const MAX_POINTERS: usize = 5;
const VERSIONS_IN_A_HINT: usize = 5;

/// Fetches what is `pinned`, or else the newest that `constraint` allows. It blocks on HTTP.
pub(crate) fn fetch(
    origin: &Origin,
    constraint: &Constraint,
    pinned: Option<&Pin>,
    options: &Options,
) -> Result<Pin> {
    let mut http = Http::new(options.loopback_only);
    let (version, (remote, subfolder)) = match origin {
        Origin::Remote(remote) => (None, (remote.clone(), Subfolder::default())),
        Origin::Registry(module) => {
            let registry = Registry::discover(module, &mut http, options)?;
            let version = match pinned.and_then(|pin| pin.version.clone()) {
                Some(version) => version,
                None => newest(&registry.versions()?, constraint)?,
            };
            let (location, base) = registry.location(&version)?;
            (Some(version), locate(&location, &base)?)
        }
    };
    let (remote, subfolder) = follow_pointers(&http, remote, subfolder)?;

    let (digest, commit) = Cache::new(&options.cache).store(|folder| match &remote {
        Remote::Git(repository) => {
            let commit = pinned.and_then(|pin| pin.commit.as_ref());
            git::check_out(repository, commit, folder, options.loopback_only).map(Some)
        }
        Remote::Archive { url, sha256 } => {
            download(&http, url, sha256.as_deref(), folder).map(|()| None)
        }
        Remote::Pointer(url) => Err(Error::new(format!("{} points on too often", shown(url)))),
    })?;
    match pinned {
        None => Ok(Pin { version, commit, subfolder, digest }),
        Some(pin) if pin.digest == digest => Ok(pin.clone()),
        Some(_) => Err(Error::new(format!("its content is not what {} records", lock::FILE_NAME))
            .hint("it changed at its source; if you trust the change, take it with --upgrade")),
    }
}

fn newest(versions: &[Version], constraint: &Constraint) -> Result<Version> {
    if let Some(version) = versions.iter().rfind(|version| constraint.allows(version)) {
        return Ok(version.clone());
    }
    let latest: Vec<_> =
        versions.iter().rev().take(VERSIONS_IN_A_HINT).map(Version::to_string).collect();
    Err(Error::new("no version meets the constraint").hint(match &latest[..] {
        [] => "the registry lists no version of it".to_owned(),
        _ => format!("the newest are {}; a pre-release must be named exactly", latest.join(", ")),
    }))
}

/// Reads the source that the server at `base` gave.
fn locate(location: &str, base: &Url) -> Result<(Remote, Subfolder)> {
    let read = || {
        let is_relative = ["/", "./", "../"].iter().any(|start| location.starts_with(start));
        let absolute = match is_relative {
            true => base.join(location).context("it is not a URL")?.into(),
            false => location.to_owned(),
        };
        let (package, inner) = Subfolder::split(&absolute)?;
        match Remote::parse(&package)? {
            None => Err(Error::new("it is neither a git repository nor a URL")),
            Some((remote, _)) if remote.url().scheme() == "file" && !http::is_loopback(base) => {
                Err(Error::new("it names a file on this machine"))
            }
            Some((remote, outer)) => Ok((remote, outer.join(&inner))),
        }
    };
    read().map_err(|error| {
        error.within(format_args!("cannot use the source that {} gave", shown(base)))
    })
}

fn follow_pointers(
    http: &Http,
    mut remote: Remote,
    mut subfolder: Subfolder,
) -> Result<(Remote, Subfolder)> {
    for _ in 0..MAX_POINTERS {
        let Remote::Pointer(url) = &mut remote else { break };
        url.query_pairs_mut().append_pair("terraform-get", "1");
        let response = http::successful(http.get(url)?)?;
        let location = http::header(&response, LOCATION_HEADER).ok_or_else(|| {
            Error::new(format!("{} sent no X-Terraform-Get header", shown(url)))
                .hint("for a repository, start with git::; for an archive, add ?archive=zip or ?archive=tar.gz")
        })?;
        let (next, outer) = locate(location, response.url())?;
        (remote, subfolder) = (next, outer.join(&subfolder));
    }
    Ok((remote, subfolder))
}

fn download(http: &Http, url: &Url, sha256: Option<&str>, folder: &Path) -> Result<()> {
    let archive = http::body(http::successful(http.get(url)?)?, MAX_ARCHIVE)?;
    if sha256.is_some_and(|sum| sum != hex::encode(Sha256::digest(&archive))) {
        return Err(Error::new(format!("{} does not match its checksum", shown(url))));
    }
    archive::unpack(&archive, folder, Budget::FULL)
        .context(format_args!("cannot unpack {}", shown(url)))
}
