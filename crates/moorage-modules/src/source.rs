//! The `source` of a module block.

use crate::{
    error::{Error, Result},
    registry::RegistryModule,
    remote::Remote,
    subfolder::Subfolder,
};

pub(crate) struct Source {
    pub origin: Origin,
    pub subfolder: Subfolder,
}

pub(crate) enum Origin {
    Registry(RegistryModule),
    Remote(Remote),
}

impl Source {
    /// An error does not quote `text`: what cannot be parsed cannot be cleared of credentials.
    pub fn parse(text: &str) -> Result<Self> {
        let (package, subfolder) = Subfolder::split(text.trim())?;
        if let Some((remote, outer)) = Remote::parse(&package)? {
            return Ok(Self { origin: Origin::Remote(remote), subfolder: outer.join(&subfolder) });
        }
        let module = RegistryModule::parse(&package).ok_or_else(|| {
            Error::new("the source is not a registry address, a git repository or a URL").hint(
                "a registry address is NAMESPACE/NAME/PROVIDER, and a local path starts with ./ or ../",
            )
        })?;
        Ok(Self { origin: Origin::Registry(module), subfolder })
    }
}

impl Origin {
    /// What all versions and refs of the package have in common.
    pub fn address(&self) -> String {
        match self {
            Self::Registry(module) => module.to_string().to_ascii_lowercase(),
            Self::Remote(remote) => remote.address(),
        }
    }

    pub fn reference(&self) -> Option<&str> {
        match self {
            Self::Remote(Remote::Git(repository)) => repository.reference.as_deref(),
            _ => None,
        }
    }

    /// What the lock file calls it.
    pub fn key(&self) -> String {
        match self {
            Self::Registry(_) => self.address(),
            Self::Remote(remote) => remote.key(),
        }
    }

    /// The address, as short as people write it.
    pub fn name(&self) -> String {
        match self {
            Self::Registry(module) => module.to_string(),
            Self::Remote(remote) => {
                let address = remote.address();
                address.split_once("://").map_or(&*address, |(_, rest)| rest).to_owned()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_comes_to_its_key_and_subfolder() {
        for (text, key, subfolder) in [
            ("Acme/net/google", "acme/net/google", ""),
            ("registry.terraform.io/acme/net/google//a/./b/../c/", "acme/net/google", "a/c"),
            ("Reg.Example:443/acme/net/google", "reg.example/acme/net/google", ""),
            ("localhost:81/acme/net/google", "localhost:81/acme/net/google", ""),
            ("github.com/acme/net", "git::https://github.com/acme/net", ""),
            ("github.com/acme/net/a//b?ref=v1", "git::https://github.com/acme/net?ref=v1", "a/b"),
            ("bitbucket.org/acme/net.git", "git::https://bitbucket.org/acme/net", ""),
            ("git::github.com/acme/net", "git::https://github.com/acme/net", ""),
            ("git@host.example:acme/net.git//a", "git::ssh://host.example/acme/net", "a"),
            ("git::me@host:net?depth=1&ref=a/b", "git::ssh://host/net?ref=a/b", ""),
            ("git::ssh://me@host:22/net.git", "git::ssh://host:22/net", ""),
            ("git::https://me:pw@host/net.git?ref=v1", "git::https://host/net?ref=v1", ""),
            ("git::file:///srv/net//a", "git::file:///srv/net", "a"),
            ("git::/srv/net", "git::file:///srv/net", ""),
            ("https://me:pw@host/net.tgz//*", "https://host/net.tgz", "*"),
            ("https://host/net?archive=zip", "https://host/net", ""),
        ] {
            let source = Source::parse(text).unwrap();
            let found = (source.origin.key(), String::from(source.subfolder));
            assert_eq!(found, (key.to_owned(), subfolder.to_owned()), "{text}");
        }
    }

    #[test]
    fn a_bad_source_is_refused_with_its_reason() {
        for (text, reason) in [
            ("", "not a registry address"),
            ("modules/net", "not a registry address"),
            ("a/b/c/d", "not a registry address"),
            ("acme/net/google?ref=v1", "not a registry address"),
            ("acme/net/google//a/../..", "leads out"),
            ("github.com/acme", "OWNER/REPOSITORY"),
            ("s3::https://host/net.zip", "s3:: sources"),
            ("git::ext::program", "not a git URL"),
            ("git::--version", "not a git URL"),
            ("git::ssh://-host/net", "not a git URL"),
            ("git::https://host/net?ref=--all", "not a branch"),
            ("git::https://host/net?ref=a:b", "not a branch"),
            ("git::https://host/net?depth=deep", "depth"),
            ("git::https://host/net?sshkey=hunter2", "sshkey"),
            ("https://me:hunter2@/net.zip", "not a URL"),
            ("https://host/net.tar.xz", "tar.gz or zip"),
            ("https://host/net.zip?checksum=md5:00", "sha256"),
        ] {
            let message = Source::parse(text).err().expect(text).message;
            assert!(message.contains(reason) && !message.contains("hunter2"), "{text}: {message}");
        }
    }
}
