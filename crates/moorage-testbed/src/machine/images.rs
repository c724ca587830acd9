//! Container images, made of the programs that are installed here.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;

use super::{command, mirror::sha256};
use crate::{kubernetes_bin, node_packages};

pub(super) const MANIFEST_TYPE: &str = "application/vnd.oci.image.manifest.v1+json";

/// Files, by their path in an archive.
pub(super) type Files = BTreeMap<String, PathBuf>;

/// What a registry serves.
#[derive(Default)]
pub(super) struct Images {
    /// By the last part of an image's name. Any tag will do.
    pub manifests: BTreeMap<&'static str, Vec<u8>>,
    /// By digest.
    pub blobs: BTreeMap<String, Vec<u8>>,
}

impl Images {
    pub fn build() -> Result<Self> {
        let (kubernetes, packages) = (kubernetes_bin()?, node_packages()?);
        let mut images = Self::default();
        let busybox = Files::from([("bin/busybox".into(), packages.join("bin/busybox"))]);
        images.add("pause", &busybox, &["/bin/busybox", "sleep", "inf"])?;
        images.add("busybox", &busybox, &["/bin/busybox"])?;
        for name in ["kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy"] {
            let mut files =
                with_libraries(&format!("usr/local/bin/{name}"), &kubernetes.join(name))?;
            if name == "kube-proxy" {
                files.extend(iptables(&packages)?);
            }
            images.add(name, &files, &[])?;
        }
        Ok(images)
    }

    fn add(&mut self, name: &'static str, files: &Files, entrypoint: &[&str]) -> Result<()> {
        let layer = self.keep("application/vnd.oci.image.layer.v1.tar", archive(files)?);
        let config = json!({
            "os": "linux",
            "architecture": if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" },
            "config": {"Env": ["PATH=/usr/local/bin:/usr/sbin:/bin"], "Entrypoint": entrypoint},
            "rootfs": {"type": "layers", "diff_ids": [layer["digest"]]},
        });
        let config =
            self.keep("application/vnd.oci.image.config.v1+json", config.to_string().into());
        let manifest = json!({
            "schemaVersion": 2, "mediaType": MANIFEST_TYPE, "config": config, "layers": [layer],
        });
        self.manifests.insert(name, manifest.to_string().into());
        Ok(())
    }

    /// Returns its descriptor.
    fn keep(&mut self, media_type: &str, blob: Vec<u8>) -> serde_json::Value {
        let digest = format!("sha256:{}", sha256(&blob));
        let descriptor = json!({"mediaType": media_type, "digest": digest, "size": blob.len()});
        self.blobs.insert(digest, blob);
        descriptor
    }
}

fn iptables(packages: &Path) -> Result<Files> {
    let program = packages.join("usr/sbin/xtables-nft-multi");
    let mut files = with_libraries("usr/sbin/xtables-nft-multi", &program)?;
    for family in ["iptables", "ip6tables"] {
        for task in ["", "-save", "-restore"] {
            files.insert(format!("usr/sbin/{family}{task}"), program.clone());
        }
    }
    let extensions = format!("{}/xtables", libraries());
    for entry in fs::read_dir(packages.join(&extensions))? {
        let entry = entry?;
        files.insert(format!("{extensions}/{}", entry.file_name().display()), entry.path());
    }
    // The extension that spreads a Service's traffic needs it.
    files
        .insert(format!("{}/libm.so.6", libraries()), format!("/{}/libm.so.6", libraries()).into());
    Ok(files)
}

fn libraries() -> String {
    format!("usr/lib/{}-linux-gnu", std::env::consts::ARCH)
}

fn with_libraries(path: &str, program: &Path) -> Result<Files> {
    let packages = node_packages()?;
    let mut ldd = command("ldd");
    ldd.env("LD_LIBRARY_PATH", packages.join(libraries()));
    // A program that needs the loader and no library lists neither, so the shell's are added.
    let listed = String::from_utf8(ldd.arg(program).arg("/bin/sh").output()?.stdout)?;
    let is_file = |word: &&str| word.starts_with('/') && !word.ends_with(':');
    let needed = listed.split_whitespace().filter(is_file).map(Path::new);
    let placed = needed.map(|file| {
        let place = file.strip_prefix(&packages).unwrap_or(file).display().to_string();
        (place.trim_start_matches('/').to_owned(), file.to_owned())
    });
    Ok(placed.chain([(path.to_owned(), program.to_owned())]).collect())
}

/// A tar file, in which links are followed.
pub(super) fn archive(files: &Files) -> Result<Vec<u8>> {
    let mut builder = tar::Builder::new(Vec::new());
    for (path, file) in files {
        builder.append_path_with_name(file, path)?;
    }
    Ok(builder.into_inner()?)
}
