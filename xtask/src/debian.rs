//! What a node runs and conda-forge lacks, from Debian's packages. They are unpacked among the
//! tools, and nothing of the system is changed.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use moorage_testbed::{node_packages_folder, tools_folder};

use crate::programs;

/// The release of Debian pins them: its archive keeps no version that a fix has replaced.
const PACKAGES: &str = "busybox-static containerd containernetworking-plugins iptables libip4tc2 \
                        libip6tc2 libmnl0 libnetfilter-conntrack3 libnfnetlink0 libnftnl11 \
                        libxtables12 runc";

pub fn install() -> Result<()> {
    let folder = node_packages_folder();
    if fs::read_to_string(folder.join("PACKAGES")).is_ok_and(|listed| listed == PACKAGES) {
        return Ok(());
    }
    programs::require("apt-get", "It fetches containerd: the peer suite needs Debian 12")?;
    eprintln!("Unpacking containerd and runc in {}", folder.display());
    let scratch = tempfile::tempdir_in(tools_folder())?;
    let (lists, archives) = (scratch.path().join("lists"), scratch.path().join("archives"));
    fs::create_dir_all(lists.join("partial"))?;
    fs::create_dir(&archives)?;
    programs::output(apt_get(&lists).arg("update"))?;
    let mut download = apt_get(&lists);
    programs::output(download.current_dir(&archives).arg("download").args(PACKAGES.split(' ')))?;

    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    for archive in fs::read_dir(archives)? {
        let mut unpack = Command::new("dpkg-deb");
        programs::output(unpack.arg("--extract").arg(archive?.path()).arg(&folder))?;
    }
    // The package leaves these to a script of its own.
    for name in ["iptables", "iptables-restore", "iptables-save"] {
        symlink("xtables-nft-multi", folder.join("usr/sbin").join(name))?;
    }
    // Last, so that an interrupted install is done again.
    Ok(fs::write(folder.join("PACKAGES"), PACKAGES)?)
}

fn apt_get(lists: &Path) -> Command {
    let mut apt_get = Command::new("apt-get");
    apt_get.arg(format!("--option=Dir::State::Lists={}", lists.display()));
    apt_get.args(["--option=Dir::Cache::pkgcache=", "--option=Dir::Cache::srcpkgcache="]);
    apt_get
}
