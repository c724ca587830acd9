//! Where a store is.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use object_store::path::Path as ObjectPath;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use serde::{Deserialize, Serialize};

use crate::Error;

/// A folder, or a prefix in a bucket. It is displayed and serialized as it is parsed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Location {
    Folder(PathBuf),
    Gcs(BucketPath),
    S3(BucketPath),
}

/// A bucket and a prefix in it, both well formed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BucketPath {
    pub(crate) bucket: String,
    pub(crate) prefix: ObjectPath,
}

impl Location {
    /// Reads a folder's path, `file://PATH`, `gs://BUCKET/PREFIX` or `s3://BUCKET/PREFIX`.
    ///
    /// Anything else that looks like a URL is refused. Taking it for a folder would hide the
    /// real state, and the next apply would start from nothing.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let parsed = match split_scheme(text) {
            None if text.trim().is_empty() => Err("it is empty".into()),
            None => Ok(Self::Folder(text.into())),
            Some((scheme, rest)) => match (scheme.as_str(), rest.strip_prefix("//")) {
                ("gs", Some(rest)) => BucketPath::parse(rest).map(Self::Gcs),
                ("s3", Some(rest)) => BucketPath::parse(rest).map(Self::S3),
                ("file", Some(_)) => file_url_path(text).map(Self::Folder),
                ("gs" | "s3" | "file", None) => Err(format!("`{scheme}:` lacks its `//`")),
                _ => Err(format!("`{scheme}` stores are not supported")),
            },
        };
        parsed.map_err(|problem| Error::BadLocation { text: text.into(), problem })
    }

    /// The location one level down. `segment` stays one level whatever it holds: a slash or
    /// `..` is escaped.
    #[must_use]
    pub fn join(&self, segment: &str) -> Self {
        let segment = escape_segment(segment);
        match self {
            Self::Folder(path) => Self::Folder(path.join(segment)),
            Self::Gcs(path) => Self::Gcs(path.join(&segment)),
            Self::S3(path) => Self::S3(path.join(&segment)),
        }
    }
}

impl BucketPath {
    fn parse(text: &str) -> Result<Self, String> {
        let (bucket, prefix) = text.split_once('/').unwrap_or((text, ""));
        let allowed = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        if bucket.is_empty() {
            return Err("it names no bucket".into());
        }
        if !bucket.starts_with(|c: char| c.is_ascii_alphanumeric()) || !bucket.chars().all(allowed)
        {
            return Err(format!("`{bucket}` is not a bucket's name"));
        }
        let prefix = ObjectPath::parse(prefix.trim_matches('/')).map_err(
            |_| "its prefix has an empty part, a `.` or `..` part, or a control character",
        )?;
        Ok(Self { bucket: bucket.into(), prefix })
    }

    fn join(&self, escaped: &str) -> Self {
        Self { bucket: self.bucket.clone(), prefix: descend(&self.prefix, escaped) }
    }
}

/// `prefix/key`, for a key whose segments are already escaped.
pub(crate) fn descend(prefix: &ObjectPath, key: &str) -> ObjectPath {
    ObjectPath::parse(format!("{prefix}/{key}")).expect("escaped segments are valid in a path")
}

/// Any text as one segment of a path, in a folder and a bucket alike.
pub(crate) fn escape_segment(text: &str) -> String {
    const SPECIAL: &AsciiSet = &CONTROLS.add(b'/').add(b'\\').add(b'%');
    match text {
        "" => "%".into(),
        "." | ".." => text.replace('.', "%2E"),
        _ => utf8_percent_encode(text, SPECIAL).to_string(),
    }
}

pub(crate) fn unescape_segment(segment: &str) -> String {
    match segment {
        "%" => String::new(),
        _ => percent_decode_str(segment).decode_utf8_lossy().into_owned(),
    }
}

fn split_scheme(text: &str) -> Option<(String, &str)> {
    let (scheme, rest) = text.trim_start().split_once(':')?;
    let scheme = scheme.to_ascii_lowercase();
    let meant_as_url = rest.starts_with('/') || matches!(scheme.as_str(), "gs" | "s3" | "file");
    (meant_as_url && !scheme.contains('/')).then_some((scheme, rest))
}

fn file_url_path(text: &str) -> Result<PathBuf, String> {
    url::Url::parse(text)
        .ok()
        .filter(|url| url.query().is_none() && url.fragment().is_none())
        .and_then(|url| url.to_file_path().ok())
        .ok_or_else(|| "a file URL is an absolute path alone, as in file:///var/state".into())
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder(path) => path.display().fmt(f),
            Self::Gcs(path) => write!(f, "gs://{path}"),
            Self::S3(path) => write!(f, "s3://{path}"),
        }
    }
}

impl fmt::Display for BucketPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.prefix.as_ref() {
            "" => f.write_str(&self.bucket),
            prefix => write!(f, "{}/{prefix}", self.bucket),
        }
    }
}

impl FromStr for Location {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::parse(text)
    }
}

impl TryFrom<String> for Location {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        Self::parse(&text)
    }
}

impl From<Location> for String {
    fn from(location: Location) -> Self {
        location.to_string()
    }
}
