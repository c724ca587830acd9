//! The Linux builds of moorage that are at hand for machines.

use std::{
    env,
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

use moorage_blueprint::Architecture;
use moorage_engine::CloudError;

use super::{refusal, sha256};

pub(super) struct Builds {
    given: Vec<PathBuf>,
}

impl Builds {
    pub fn new(given: Vec<PathBuf>) -> Self {
        Self { given }
    }

    /// The digest and size of the build for `architecture`, if there is one.
    pub fn offer(&self, architecture: &str) -> Result<Option<(String, u64)>, CloudError> {
        Ok(self.read(architecture)?.map(|bytes| (sha256(&bytes), bytes.len() as u64)))
    }

    /// The build that a plan has named.
    pub fn bytes(&self, architecture: &str, digest: &str) -> Result<Vec<u8>, CloudError> {
        self.read(architecture)?.filter(|bytes| sha256(bytes) == digest).ok_or_else(|| {
            refusal(format!("no {architecture} build at hand has the SHA-256 {digest}")).hint(
                "give that build with --node-build, or pin another with `moorage upgrade cluster`",
            )
        })
    }

    fn read(&self, architecture: &str) -> Result<Option<Vec<u8>>, CloudError> {
        let read = |path: PathBuf| fs::read(&path).map_err(|error| unreadable(&path, &error));
        self.choose(architecture)?.map(read).transpose()
    }

    fn choose(&self, wanted: &str) -> Result<Option<PathBuf>, CloudError> {
        let mut fitting = Vec::new();
        for path in &self.given {
            let found = architecture_of(path).map_err(|error| unreadable(path, &error))?;
            let found = found.ok_or_else(|| {
                refusal(format!("{} is not a Linux program for amd64 or arm64", path.display()))
                    .hint("give --node-build and MOORAGE_NODE_BUILD a Linux build of moorage")
            })?;
            fitting.extend((found.to_string() == wanted).then(|| path.clone()));
        }
        let fits = |own: &PathBuf| {
            let found = architecture_of(own).ok().flatten();
            cfg!(target_os = "linux") && found.is_some_and(|it| it.to_string() == wanted)
        };
        Ok(fitting.into_iter().next().or_else(|| env::current_exe().ok().filter(fits)))
    }
}

fn architecture_of(path: &Path) -> io::Result<Option<Architecture>> {
    let mut header = Vec::new();
    File::open(path)?.take(20).read_to_end(&mut header)?;
    Ok(architecture_in(&header))
}

/// From the start of a program.
pub(crate) fn architecture_in(bytes: &[u8]) -> Option<Architecture> {
    // 64-bit little-endian ELF, whose machine is in these two bytes.
    match bytes.strip_prefix(b"\x7fELF\x02\x01").and_then(|rest| rest.get(12..14)) {
        Some([62, 0]) => Some(Architecture::Amd64),
        Some([183, 0]) => Some(Architecture::Arm64),
        _ => None,
    }
}

fn unreadable(path: &Path, error: &io::Error) -> CloudError {
    refusal(format!("cannot read {}: {error}", path.display()))
}
