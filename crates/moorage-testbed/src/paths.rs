//! Where the tools and the shared inputs are.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

pub const OPENTOFU_VERSION: &str = "1.11.5";
pub const GOOGLE_PROVIDER_VERSION: &str = "7.33.0";
/// Both read an absent value as `"FALSE"`. The second also leaves `"FALSE"` out of a create.
pub const OLD_GOOGLE_PROVIDERS: [&str; 2] = ["6.3.0", "6.14.0"];
pub const ETCD_VERSION: &str = "3.4.16";
pub const GCLOUD_VERSION: &str = "588.0.0";
pub const HELM_VERSION: &str = "4.2.0";
pub const KUBERNETES_VERSION: &str = "1.34.3";

/// The discovery documents that `cargo xtask tools` installs, as `API.VERSION`.
pub const DISCOVERY_DOCUMENTS: &[&str] = &[
    "cloudbilling.v1",
    "cloudkms.v1",
    "cloudresourcemanager.v1",
    "cloudresourcemanager.v3",
    "compute.beta",
    "compute.v1",
    "container.v1",
    "container.v1beta1",
    "dns.v1",
    "iam.v1",
    "pubsub.v1",
    "serviceusage.v1",
    "serviceusage.v1beta1",
    "storage.v1",
];

pub fn workspace_root() -> &'static Path {
    let this_crate = Path::new(env!("CARGO_MANIFEST_DIR"));
    this_crate.ancestors().nth(2).expect("this crate is in the workspace's crates/")
}

/// Where tools are installed, whether or not they are yet: `target/tools`, or `MOORAGE_TOOLS`.
pub fn tools_folder() -> PathBuf {
    // Cargo runs each crate's tests in its own folder, so a relative path starts at the root.
    let chosen = std::env::var_os("MOORAGE_TOOLS").filter(|path| !path.is_empty());
    workspace_root().join(chosen.unwrap_or_else(|| "target/tools".into()))
}

/// Where discovery documents are installed, whether or not they are yet.
pub fn discovery_folder() -> PathBuf {
    tools_folder().join("discovery")
}

pub fn tofu_binary() -> Result<PathBuf> {
    installed(tools_folder().join("bin/tofu"))
}

/// Where etcd and Kubernetes are installed, whether or not they are yet.
pub fn kubernetes_folder() -> PathBuf {
    tools_folder().join("kubernetes")
}

/// The folder of kubectl, of Helm, and of the programs that the sandbox runs for each cluster.
pub fn kubernetes_bin() -> Result<PathBuf> {
    let bin = kubernetes_folder().join("bin");
    for program in ["etcd", "kube-apiserver", "kube-controller-manager", "kubectl", "helm"] {
        installed(bin.join(program))?;
    }
    Ok(bin)
}

/// Where Debian's packages for nodes are unpacked, whether or not they are yet.
pub fn node_packages_folder() -> PathBuf {
    tools_folder().join("node")
}

/// The root under which containerd, runc, the CNI plugins, iptables and busybox are.
pub fn node_packages() -> Result<PathBuf> {
    Ok(installed(node_packages_folder())?.canonicalize()?)
}

/// Where gcloud is installed, whether or not it is yet.
pub fn gcloud_folder() -> PathBuf {
    tools_folder().join("gcloud")
}

/// The folder of gcloud and of the Python that it runs on.
pub fn gcloud_bin() -> Result<PathBuf> {
    let bin = gcloud_folder().join("bin");
    installed(bin.join("gcloud")).and(Ok(bin))
}

/// Where Python's environment is installed, whether or not it is yet.
pub fn python_folder() -> PathBuf {
    tools_folder().join("python")
}

/// The Python that has boto3 and moto.
pub fn python_binary() -> Result<PathBuf> {
    installed(python_folder().join("bin/python"))
}

/// The pinned Google provider's folder.
pub fn google_provider() -> Result<PathBuf> {
    provider("google", GOOGLE_PROVIDER_VERSION)
}

/// The providers that the public GKE module needs besides Google's, and their versions.
pub const SIDE_PROVIDERS: [(&str, &str); 2] = [("kubernetes", "3.1.0"), ("random", "3.9.0")];

/// The folder of one version of a provider, which has a folder for each platform.
pub fn provider(name: &str, version: &str) -> Result<PathBuf> {
    let is_old = name == "google" && OLD_GOOGLE_PROVIDERS.contains(&version);
    let prefix = if is_old { old_provider_folder(version) } else { tools_folder() };
    installed(prefix.join("plugins/registry.terraform.io/hashicorp").join(name).join(version))
}

/// Where an old Google provider is installed: one folder takes one version of a package.
pub fn old_provider_folder(version: &str) -> PathBuf {
    tools_folder().join(format!("google-{version}"))
}

/// The file of a discovery document, such as `container.v1`.
pub fn discovery(name: &str) -> Result<PathBuf> {
    ensure!(
        DISCOVERY_DOCUMENTS.contains(&name),
        "`{name}` is not among the discovery documents: add it to DISCOVERY_DOCUMENTS"
    );
    installed(discovery_folder().join(format!("{name}.json")))
}

/// A discovery document, such as `container.v1`, parsed.
pub fn discovery_document(name: &str) -> Result<serde_json::Value> {
    let path = discovery(name)?;
    let unreadable = || format!("cannot read {}", path.display());
    serde_json::from_slice(&fs::read(&path).with_context(unreadable)?).with_context(unreadable)
}

/// The read-only folder of cases and recordings, beside the workspace.
pub fn shared() -> Result<PathBuf> {
    let path = workspace_root().join("../shared");
    ensure!(
        path.join("cases").is_dir(),
        "{} has no cases: peer tests and benchmarks need the shared folder beside the workspace. \
         `cargo test --workspace` runs the tests that do not",
        path.display()
    );
    Ok(path.canonicalize()?)
}

fn installed(path: PathBuf) -> Result<PathBuf> {
    ensure!(path.exists(), "{} is missing: run `cargo xtask tools`", path.display());
    Ok(path)
}
