//! The certificates on this machine that the agent must keep from expiring.

use std::time::{Duration, SystemTime};

use moorage_blueprint::paths;
use moorage_pki::{Authority, Issued, Leaf, PrivateKey};

use crate::{
    Result,
    failure::Cannot,
    phases::{etcd, kubeadm, kubelet},
    system::{PUBLIC, SECRET, System},
};

pub(crate) const LIFETIME: Duration = Duration::from_hours(365 * 24);
/// A certificate is renewed this long before its end.
const MARGIN: Duration = Duration::from_hours(30 * 24);

/// Whether the first certificate in `pem` is unreadable, or ends within `margin`.
pub(crate) fn ends_within(pem: &str, margin: Duration) -> bool {
    !moorage_pki::expiry(pem).is_ok_and(|end| end > SystemTime::now() + margin)
}

/// A certificate that is missing is due too.
pub(crate) fn is_due(system: &System, certificate: &str) -> Result<bool> {
    Ok(ends_within(&system.text(certificate)?, MARGIN))
}

pub(crate) fn any_due(system: &System) -> Result<bool> {
    let of_control_plane =
        [paths::ETCD_CLIENT_CERTIFICATE, etcd::CERTIFICATE, kubeadm::SERVING_CERTIFICATE];
    for certificate in of_control_plane {
        if system.has(certificate) && is_due(system, certificate)? {
            return Ok(true);
        }
    }
    Ok(!kubelet::has_certificates(system)?)
}

/// A certificate and its key.
#[derive(Clone, Copy)]
pub(crate) struct Pair {
    pub certificate: &'static str,
    pub key: &'static str,
}

impl Pair {
    /// Issues `leaf` unless the pair is there and not due.
    pub fn keep_fresh(self, system: &System, authority: &Authority, leaf: Leaf) -> Result<()> {
        let has_key = PrivateKey::from_pem(&system.text(self.key)?).is_ok();
        if has_key && !is_due(system, self.certificate)? {
            return Ok(());
        }
        self.write(
            system,
            &authority.issue(leaf).cannot(format_args!("issue {}", self.certificate))?,
        )
    }

    /// A kill leaves no certificate beside a key that is not its own.
    pub fn write(self, system: &System, issued: &Issued) -> Result<()> {
        system.remove(self.certificate)?;
        system.write(self.key, SECRET, issued.key.pem())?;
        system.write(self.certificate, PUBLIC, &issued.certificate)
    }
}
