//! The group's `volumeMounts`.

use moorage_blueprint::Mount;
use moorage_core::Problem;

use crate::{
    Result,
    disk::{self, Unwritten},
    system::{System, wait_for},
};

pub(super) async fn mount(system: &System, mounts: &[Mount], unwritten: Unwritten) -> Result<()> {
    for mount in mounts {
        if !disk::is_mounted(system, &mount.path)? {
            wait_for_device(system, &[&mount.device]).await?;
            disk::mount(system, mount, unwritten)?;
        }
    }
    Ok(())
}

/// The first of a disk's possible names to appear.
pub(super) async fn wait_for_device(system: &System, names: &[&str]) -> Result<String> {
    let look = || {
        let found = names.iter().find(|name| system.has(name));
        found.map(ToString::to_string).ok_or_else(|| Problem::new("there is no such device"))
    };
    wait_for(&names.join(" or "), look).await
}
