//! containerd's configuration, and that of what pulls images through it.

use moorage_manifest::{Cloud, Containerd, InstanceGroup, Manifests, Target};
use serde_json::{Value, json};

use super::{kubenet, toml};
use crate::{File, Version, download, paths, settings::put};

const REGISTRIES: &str = "/etc/containerd/certs.d";
const OLD_PLUGIN: &str = "io.containerd.grpc.v1.cri";

pub(super) fn socket(group: &InstanceGroup) -> &str {
    group.node.containerd.socket.as_deref().unwrap_or("/run/containerd/containerd.sock")
}

pub(crate) fn endpoint(group: &InstanceGroup) -> String {
    format!("unix://{}", socket(group))
}

/// Where Kubernetes's own images are.
pub(crate) fn image_repository(manifests: &Manifests) -> &str {
    manifests.cluster.components.image_repository.as_ref().map_or("registry.k8s.io", |it| it)
}

pub(super) fn files(manifests: &Manifests, group: &InstanceGroup, version: &Version) -> Vec<File> {
    let written = &group.node.containerd;
    let crictl = format!("runtime-endpoint: {}\n", json!(endpoint(group)));
    let mut files = vec![File::new("/etc/crictl.yaml", 0o644, crictl)];
    if written.is_installed {
        let text = match &written.configuration {
            Some(whole) => whole.0.clone(),
            None => toml::document(&configuration(manifests, group, version)),
        };
        files.push(File::new(paths::CONTAINERD_CONFIGURATION, 0o600, text));
        files.extend(written.registry_mirrors.iter().map(|(registry, urls)| hosts(registry, urls)));
    }
    files.extend((*manifests.cluster.cloud == Cloud::Aws).then(|| ecr_credentials(written)));
    files
}

/// containerd 2 split its plugin for Kubernetes in two, in version 3 of its configuration. It still
/// reads version 2, which therefore serves where the program is not known, or additions are for it.
fn has_split_plugins(written: &Containerd, kubernetes: &Version) -> bool {
    let release = &written.release;
    let is_ours = release.amd64.url.is_none() && release.arm64.url.is_none();
    let is_known = is_ours || release.version.is_some();
    let adds_to_old = written.additions.0.keys().flatten().any(|key| key == OLD_PLUGIN);
    is_known && !adds_to_old && !download::containerd_version(written, kubernetes).starts_with("1.")
}

fn configuration(manifests: &Manifests, group: &InstanceGroup, version: &Version) -> Value {
    let written = &group.node.containerd;
    let pause = (written.sandbox_image.clone())
        .unwrap_or_else(|| format!("{}/pause:3.10", image_repository(manifests)));
    let driver = group.node.kubelet.get(Target::Configuration("cgroupDriver"));
    let mut runtime = json!({
        "containerd": {
            "default_runtime_name": "runc",
            "runtimes": {"runc": {
                "runtime_type": "io.containerd.runc.v2",
                "options": {"SystemdCgroup": driver.is_none_or(|it| it.value == "systemd")},
            }},
        },
        "enable_selinux": written.enables_selinux.then_some(true),
        "cni": {"conf_template": kubenet::is_used(manifests).then_some(kubenet::TEMPLATE)},
    });
    let registry = json!({"config_path": REGISTRIES});
    let (format, mut plugins) = if has_split_plugins(written, version) {
        let images = json!({"pinned_images": {"sandbox": pause}, "registry": registry});
        (3, json!({"io.containerd.cri.v1.images": images, "io.containerd.cri.v1.runtime": runtime}))
    } else {
        (runtime["sandbox_image"], runtime["registry"]) = (pause.into(), registry);
        (2, json!({OLD_PLUGIN: runtime}))
    };
    plugins["io.containerd.nri.v1.nri"] = json!({
        "disable": written.nri.is_enabled.map(|is_enabled| !is_enabled),
        "plugin_registration_timeout": written.nri.registration_timeout,
        "plugin_request_timeout": written.nri.request_timeout,
    });
    let mut configuration = json!({
        "version": format,
        "root": written.root,
        "state": written.state,
        "debug": {"level": written.log_level},
        "grpc": {"address": socket(group)},
        "plugins": plugins,
    });
    for (keys, value) in &written.additions.0 {
        put(&mut configuration, keys.iter().map(String::as_str), value.clone());
    }
    configuration
}

/// containerd tries mirrors in the order of the file, and then the registry itself.
fn hosts(registry: &str, mirrors: &[String]) -> File {
    let folder = if registry == "*" { "_default" } else { registry };
    let entry = |url| format!("[host.{}]\ncapabilities = [\"pull\", \"resolve\"]\n", json!(url));
    let text = mirrors.iter().map(entry).collect::<Vec<_>>().join("\n");
    File::new(format!("{REGISTRIES}/{folder}/hosts.toml"), 0o644, text)
}

/// Has the kubelet pull from ECR as the machine's role.
fn ecr_credentials(written: &Containerd) -> File {
    let own = [
        "*.dkr.ecr.*.amazonaws.com",
        "*.dkr.ecr.*.amazonaws.com.cn",
        "*.dkr.ecr-fips.*.amazonaws.com",
    ];
    let mirrored = written.registry_mirrors.keys().map(String::as_str);
    let mirrored = mirrored.filter(|it| written.uses_ecr_credentials_for_mirrors && *it != "*");
    let configuration = json!({
        "apiVersion": "kubelet.config.k8s.io/v1",
        "kind": "CredentialProviderConfig",
        "providers": [{
            "name": "ecr-credential-provider",
            "apiVersion": "credentialprovider.kubelet.k8s.io/v1",
            "defaultCacheDuration": "12h",
            "matchImages": own.into_iter().chain(mirrored).collect::<Vec<_>>(),
        }],
    });
    File::new(paths::CREDENTIAL_PROVIDER_CONFIGURATION, 0o644, format!("{configuration:#}\n"))
}
