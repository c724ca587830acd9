//! Programs, fetched by checksum. Nothing is unpacked before its checksum has matched.

use std::{
    fs::File,
    io::{BufReader, Write},
    time::Duration,
};

use aws_lc_rs::digest::{Context, SHA256};
use backon::{ExponentialBuilder, Retryable};
use flate2::bufread::GzDecoder;
use moorage_blueprint::{Download, Packaging};
use moorage_core::Problem;
use moorage_core::is_loopback;
use reqwest::{Client, redirect::Policy};
use url::Url;

use crate::{
    Result,
    failure::Cannot,
    log,
    system::{EXECUTABLE, KEPT, PUBLIC, System, sha256},
};

pub(crate) async fn install(system: &System, download: &Download, sandboxed: bool) -> Result<()> {
    let url = Url::parse(&download.url).cannot("read a download's URL")?;
    let shown = without_secrets(&url);
    let Some(checksum) = &download.sha256 else {
        return Err(Problem::new(format!("{shown} has no checksum, so it is not installed"))
            .hint("set `spec.assets.fileRepository` to a mirror that publishes its checksum"));
    };
    if sandboxed && !url.host_str().is_some_and(is_loopback) {
        return Err(Problem::new(format!("{shown} is not on loopback, and this is a sandbox"))
            .hint("set `spec.assets.fileRepository` to a mirror on loopback"));
    }
    // It lists what was installed, and is written last.
    let receipt = format!("{KEPT}/installed/{}", sha256(format!("{checksum} {}", download.url)));
    let installed = system.text(&receipt)?;
    if !installed.is_empty() && installed.lines().all(|path| system.has(path)) {
        return Ok(());
    }

    log(format_args!("installing {shown}"));
    let (client, scratch) = (client(sandboxed)?, format!("{KEPT}/download"));
    system.make_folder(KEPT)?;
    (|| fetch(system, &client, &url, checksum, &scratch))
        .retry(ExponentialBuilder::new().with_min_delay(Duration::from_millis(400)).with_jitter())
        .notify(|problem, _| log(format_args!("warning: {problem}")))
        .await?;
    let file = File::open(system.path(&scratch)).cannot(format_args!("read {scratch}"))?;
    let installed = match &download.packaging {
        Packaging::Executable(name) => {
            let path = format!("{}/{name}", download.folder);
            system.write_from(&path, EXECUTABLE, file)?;
            vec![path]
        }
        Packaging::Archive => unpack(system, file, &download.folder, &shown)?,
    };
    system.remove(&scratch)?;
    system.write(&receipt, PUBLIC, installed.join("\n"))
}

fn client(sandboxed: bool) -> Result<Client> {
    let builder = Client::builder()
        .connect_timeout(Duration::from_secs(20))
        .read_timeout(Duration::from_secs(60));
    let builder = match sandboxed {
        true => builder.no_proxy().redirect(Policy::none()).tls_certs_only([]),
        false => builder,
    };
    builder.build().cannot("set up downloads")
}

async fn fetch(
    system: &System,
    client: &Client,
    url: &Url,
    checksum: &str,
    scratch: &str,
) -> Result<()> {
    let shown = without_secrets(url);
    let (fetching, writing) = (format!("fetch {shown}"), format!("write {scratch}"));
    let reply = client.get(url.clone()).send().await.and_then(|reply| reply.error_for_status());
    let mut reply = reply.map_err(reqwest::Error::without_url).cannot(&fetching)?;
    let mut file = File::create(system.path(scratch)).cannot(&writing)?;
    let mut digest = Context::new(&SHA256);
    while let Some(chunk) =
        reply.chunk().await.map_err(reqwest::Error::without_url).cannot(&fetching)?
    {
        digest.update(&chunk);
        file.write_all(&chunk).cannot(&writing)?;
    }
    let found = hex::encode(digest.finish());
    if found != checksum {
        system.remove(scratch)?;
        return Err(Problem::new(format!("{shown} has the SHA-256 {found}, and not {checksum}")));
    }
    Ok(())
}

/// Only executable files are taken, by their last names, so no entry can land outside `folder`.
fn unpack(system: &System, file: File, folder: &str, shown: &str) -> Result<Vec<String>> {
    let action = format!("unpack {shown}");
    let mut archive = tar::Archive::new(GzDecoder::new(BufReader::new(file)));
    let mut installed = Vec::new();
    for entry in archive.entries().cannot(&action)? {
        let entry = entry.cannot(&action)?;
        let header = entry.header();
        let is_program =
            header.entry_type().is_file() && header.mode().cannot(&action)? & 0o111 > 0;
        let name = entry.path().cannot(&action)?.file_name().map(|it| it.display().to_string());
        if let Some(name) = name.filter(|_| is_program) {
            let path = format!("{folder}/{name}");
            system.write_from(&path, EXECUTABLE, entry)?;
            installed.push(path);
        }
    }
    if installed.is_empty() {
        return Err(Problem::new(format!("{shown} holds no program")));
    }
    Ok(installed)
}

/// A mirror's URL may hold a password or a token.
fn without_secrets(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}
