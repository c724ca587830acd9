//! Files and units.

use moorage_blueprint::paths::CONTAINERD_CONFIGURATION;

use crate::{edited, file, with};

#[test]
fn containerd_is_configured_in_a_version_that_it_reads() {
    let is_version_2 = |edit| {
        let blueprint = edited("workers", &[edit]);
        file(&blueprint, CONTAINERD_CONFIGURATION).starts_with("version = 2\n")
    };
    assert!(!is_version_2(("  containerd:\n", "  containerd:\n    version: 2.1.4\n")));
    assert!(is_version_2(("  containerd:\n", "  containerd:\n    version: 1.6.20\n")));
    assert!(is_version_2((
        "  containerd:\n",
        "  containerd:\n    packages: {urlAmd64: 'https://a/b'}\n"
    )));
    assert!(is_version_2(("1.34.3", "1.31.0")));
    assert!(is_version_2(("io.containerd.cri.v1.images", "io.containerd.grpc.v1.cri")));
}

#[test]
fn an_images_own_containerd_is_left_as_it_is() {
    let blueprint =
        edited("workers", &[("  containerd:\n", "  containerd:\n    skipInstall: true\n")]);
    assert!(blueprint.downloads.iter().all(|it| !it.url.contains("containerd")));
    assert!(blueprint.host.files.iter().all(|file| file.path != CONTAINERD_CONFIGURATION));
}

#[test]
fn an_addition_stays_one_value_whatever_it_holds() {
    let blueprint =
        edited("workers", &[("downloads: 5", "downloads: 5\n      version.a: \"x\\\"\\n[b]\"")]);
    assert!(
        file(&blueprint, CONTAINERD_CONFIGURATION).ends_with("[version]\na = \"x\\\"\\n[b]\"\n")
    );
}

#[test]
fn a_file_asset_replaces_a_file_of_ours() {
    let blueprint = edited(
        "workers",
        &[(
            "{name: seed, content: /w==, isBase64: true}",
            "{name: a, path: /etc/crictl.yaml, content: mine}",
        )],
    );
    assert_eq!(file(&blueprint, "/etc/crictl.yaml"), "mine");
}

#[test]
fn systemd_expands_nothing_in_a_containers_command() {
    let hook = r#"{execContainer: {image: busybox, command: [sh, "echo \"$A\" 5%\n"], environment: {A: b c}}}"#;
    let blueprint = edited("workers", &[("{name: snapd.service, disabled: true}", hook)]);
    let unit = blueprint.host.hooks[1].unit.as_deref().unwrap();
    let end = r#"--env "A=b c" docker.io/library/busybox:latest kops-hook-1-service "sh" "echo \"$$A\" 5%%\x0a""#;
    assert!(
        unit.lines().any(|line| line.starts_with("ExecStart=") && line.ends_with(end)),
        "{unit}"
    );
}

#[test]
fn a_pod_network_with_an_addon_gets_no_template_and_no_masquerading() {
    let blueprint = with("workers", "networking: {cilium: {}}");
    assert!(!file(&blueprint, CONTAINERD_CONFIGURATION).contains("conf_template"));
    assert!(blueprint.host.hooks.iter().all(|hook| !hook.name.contains("masquerade")));
}

#[test]
fn debug_output_holds_no_file_and_no_unit() {
    let edits =
        [("level: Metadata", "hunter2"), ("/bin/true", "hunter2"), ("8589934592", "hunter2")];
    assert!(!format!("{:?}", edited("control", &edits)).contains("hunter2"));
}
