//! A mirror on loopback of all that a node downloads, and a registry of the images that it runs.

use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::Path;
use std::sync::Arc;
use std::thread;

use anyhow::Result;
use aws_lc_rs::digest::{SHA256, digest};
use flate2::Crc;

use super::images::{Files, Images, MANIFEST_TYPE, archive};
use crate::{kubernetes_bin, node_packages};

/// For the two programs that no package has, and that nothing here calls.
const STAND_IN: &str = "/usr/bin/false";

/// It serves the installed version of a program, whichever is asked for, until this process ends.
#[derive(Debug)]
pub struct Mirror {
    port: u16,
}

struct Stock {
    /// Each by a word of its URL, with its checksum. The first that matches is meant.
    downloads: Vec<(&'static str, Vec<u8>, String)>,
    images: Images,
}

impl Mirror {
    pub fn start() -> Result<Self> {
        let stock = Arc::new(Stock::gather()?);
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let port = listener.local_addr()?.port();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let stock = stock.clone();
                thread::spawn(move || stock.answer(&client));
            }
        });
        Ok(Self { port })
    }

    pub fn port(&self) -> u16 {
        self.port
    }
}

impl Stock {
    fn gather() -> Result<Self> {
        let (kubernetes, packages) = (kubernetes_bin()?, node_packages()?);
        let release = |inside: &str, folder: &Path, names: &[&str]| {
            let files = names.iter().map(|name| (format!("{inside}/{name}"), folder.join(name)));
            archive(&files.collect()).map(|archive| gzip(&archive))
        };
        let containerd = ["containerd", "containerd-shim-runc-v2", "ctr"];
        let plugins = ["host-local", "loopback", "portmap", "ptp"];
        let downloads = [
            ("cni-plugins", release(".", &packages.join("usr/lib/cni"), &plugins)?),
            ("containerd", release("bin", &packages.join("usr/bin"), &containerd)?),
            ("crictl", gzip(&archive(&Files::from([("crictl".into(), STAND_IN.into())]))?)),
            ("ecr-credential-provider", fs::read(STAND_IN)?),
            ("etcd", release("etcd", &kubernetes, &["etcd", "etcdctl"])?),
            ("kubeadm", fs::read(kubernetes.join("kubeadm"))?),
            ("kubectl", fs::read(kubernetes.join("kubectl"))?),
            ("kubelet", fs::read(kubernetes.join("kubelet"))?),
            ("runc", fs::read(packages.join("usr/sbin/runc"))?),
        ];
        let downloads = downloads.map(|(word, bytes)| {
            let checksum = sha256(&bytes);
            (word, bytes, checksum)
        });
        Ok(Self { downloads: downloads.into(), images: Images::build()? })
    }

    fn answer(&self, mut client: &TcpStream) -> io::Result<()> {
        let mut lines = BufReader::new(client).lines();
        let first = lines.next().transpose()?.unwrap_or_default();
        while lines.next().transpose()?.is_some_and(|header| !header.is_empty()) {}
        let path = first.split([' ', '?']).nth(1).unwrap_or_default();
        let (status, (kind, body)) =
            self.find(path).map_or(("404 Not Found", ("text/plain", &[][..])), |it| ("200 OK", it));
        let head = format!(
            "HTTP/1.1 {status}\r\nContent-Type: {kind}\r\nContent-Length: {}\r\n\
             Connection: close\r\n\r\n",
            body.len()
        );
        client.write_all(head.as_bytes())?;
        client.write_all(if first.starts_with("HEAD") { &[] } else { body })
    }

    /// A content type and a body.
    fn find(&self, path: &str) -> Option<(&str, &[u8])> {
        const BYTES: &str = "application/octet-stream";
        match path.split('/').collect::<Vec<_>>()[..] {
            ["", "v2", .., name, "manifests", _] => {
                Some((MANIFEST_TYPE, self.images.manifests.get(name)?))
            }
            ["", "v2", .., "blobs", digest] => Some((BYTES, self.images.blobs.get(digest)?)),
            _ => {
                let (_, bytes, checksum) = self.downloads.iter().find(|it| path.contains(it.0))?;
                let wants_checksum = path.to_lowercase().contains("sha256");
                Some((BYTES, if wants_checksum { checksum.as_bytes() } else { bytes }))
            }
        }
    }
}

pub(super) fn sha256(bytes: &[u8]) -> String {
    hex::encode(digest(&SHA256, bytes))
}

/// Stored blocks: an unoptimised build would take a minute to compress these files, at any level.
fn gzip(bytes: &[u8]) -> Vec<u8> {
    const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3];
    const LAST_BLOCK: [u8; 5] = [1, 0, 0, 0xff, 0xff];
    let (mut file, mut crc) = (HEADER.to_vec(), Crc::new());
    for block in bytes.chunks(u16::MAX.into()) {
        let length = block.len() as u16;
        for part in [&[0][..], &length.to_le_bytes(), &(!length).to_le_bytes(), block] {
            file.extend_from_slice(part);
        }
        crc.update(block);
    }
    file.extend([&LAST_BLOCK[..], &crc.sum().to_le_bytes(), &crc.amount().to_le_bytes()].concat());
    file
}
