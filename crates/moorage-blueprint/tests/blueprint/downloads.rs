//! Where programs and their checksums come from.

use moorage_blueprint::{Architecture, Download, Program, Version, downloads};

use crate::{edited, site, with};

fn download(downloads: Vec<Download>, program: Program) -> Download {
    downloads.into_iter().find(|it| it.program == program).unwrap()
}

#[test]
fn with_a_mirror_nothing_comes_from_elsewhere() {
    let all =
        with("control", "assets: {fileRepository: 'https://files.example.com/k8s/'}").downloads;
    let mut urls = all.iter().flat_map(|it| it.checksum_urls.iter().chain([&it.url]));
    assert!(urls.all(|url| url.starts_with("https://files.example.com/k8s/")));
    let folder = "https://files.example.com/k8s/opencontainers/runc/releases/download/v1.3.5";
    assert_eq!(
        download(all.clone(), Program::Runc).checksum_urls,
        [format!("{folder}/runc.amd64.sha256"), format!("{folder}/runc.sha256sum")]
    );
}

#[test]
fn a_written_package_brings_its_own_checksum() {
    let hash = "A".repeat(64);
    let lines = format!(
        "  containerd:\n    packages: {{urlAmd64: 'https://a.example/c.tgz', hashAmd64: {hash}}}\n"
    );
    let written =
        download(edited("workers", &[("  containerd:\n", &lines)]).downloads, Program::Containerd);
    assert_eq!(
        (written.url.as_str(), written.sha256),
        ("https://a.example/c.tgz", Some("a".repeat(64)))
    );
}

#[test]
fn every_download_is_for_the_machines_architecture() {
    let manifests = site::read(site::SAMPLE);
    let (group, version) = (manifests.group("control").unwrap(), Version::recommended());
    let all = downloads(&manifests, group, &version, Architecture::Arm64);
    assert_eq!(all.len(), 9);
    assert!(all.iter().all(|it| it.url.contains("arm64") && !it.url.contains("amd64")));
}

#[test]
fn a_checksum_is_found_in_each_form_that_is_published_and_in_nothing_else() {
    let runc = download(edited("workers", &[]).downloads, Program::Runc);
    let (ours, other) = ("a".repeat(64), "b".repeat(64));
    let signed = format!(
        "-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n{other}  runc.arm64\n{ours}  runc.amd64\n"
    );
    for text in
        [format!("\u{feff}{}\r\n", ours.to_uppercase()), format!("{ours} *out/runc.amd64"), signed]
    {
        assert_eq!(runc.checksum_in(&text), Some(ours.clone()), "{text}");
    }
    for text in
        ["", "Not Found", &format!("{other}  runc.arm64"), &format!("{ours}\n{other}"), &ours[1..]]
    {
        assert_eq!(runc.checksum_in(text), None, "{text}");
    }
}
