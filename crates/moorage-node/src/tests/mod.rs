//! The agent on a root folder whose programs only note how they were called.

mod boot;
mod disks;
mod downloads;
mod host;
mod kube_proxy;

use std::{fs, ops::Deref, os::unix::fs::PermissionsExt};

use tempfile::TempDir;
use tokio::net::TcpListener;

use crate::{
    Order,
    system::{PUBLIC, System},
};

const PROGRAMS: &str = "apt-get blkid dpkg dpkg-query ip kubeadm kubectl mkfs.ext4 modprobe mount \
                        resize2fs swapoff sync sysctl systemctl";

struct Fake {
    system: System,
    _root: TempDir,
}

impl Fake {
    fn new() -> Self {
        let root = TempDir::new().unwrap();
        let fake = Self { system: System::at(root.path().canonicalize().unwrap()), _root: root };
        // Links, since a script that one thread has just written may be busy for another.
        let program = concat!(env!("CARGO_MANIFEST_DIR"), "/src/tests/program.sh");
        fake.make_folder("/usr/bin").unwrap();
        for name in PROGRAMS.split(' ') {
            std::os::unix::fs::symlink(program, fake.path("/usr/bin").join(name)).unwrap();
        }
        fake
    }

    fn put(&self, path: &str, content: impl AsRef<[u8]>) {
        self.write(path, PUBLIC, content).unwrap();
    }

    fn get(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    fn mode(&self, path: &str) -> u32 {
        self.path(path).metadata().unwrap().permissions().mode() & 0o777
    }

    /// `script` runs with the program's arguments, and `$root`.
    fn acts(&self, program: &str, script: &str) {
        self.put(&format!("/acts/{program}"), script);
    }

    /// The calls since this was last asked.
    fn calls(&self) -> Vec<String> {
        let calls = self.text("/calls").unwrap();
        self.remove("/calls").unwrap();
        calls.lines().map(String::from).collect()
    }
}

impl Deref for Fake {
    type Target = System;

    fn deref(&self) -> &System {
        &self.system
    }
}

fn order(store: &str, sha256: &str) -> Order {
    Order {
        store: store.parse().unwrap(),
        blueprint: "machines/uid/blueprint.json".to_owned(),
        sha256: sha256.to_owned(),
        sandbox: Some("http://127.0.0.1:1".to_owned()),
    }
}

/// Returns its URL.
async fn serve(routes: axum::Router) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async { axum::serve(listener, routes).await });
    url
}
