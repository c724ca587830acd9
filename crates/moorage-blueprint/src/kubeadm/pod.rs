//! One static pod of the control plane, as kubeadm is told of it.

use std::collections::BTreeMap;

use moorage_manifest::{Component, Target};
use serde_json::{Value, json};

use super::FIRST_WITH_V1BETA4;
use crate::{
    File, paths,
    settings::{Flags, each, put, written_flags},
};

/// Where kOps puts file assets that have no path. One file there may name another.
const ASSETS: &str = "/srv/kubernetes";

pub(super) struct Pod<'a> {
    /// The program, which is also the name of its container.
    pub name: &'static str,
    /// Its key in the `ClusterConfiguration`.
    pub section: &'static str,
    pub written: &'a Component,
    pub flags: Flags,
    /// Files of moorage's own that its flags name.
    pub files: Vec<File>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Access {
    ReadFile,
    ReadFolder,
    WriteFolder,
}

impl<'a> Pod<'a> {
    pub fn new(
        (name, section): (&'static str, &'static str),
        written: &'a Component,
        mut defaults: Flags,
        minor: u32,
    ) -> Self {
        defaults.extend([("profiling".into(), "false".into()), ("v".into(), "2".into())]);
        defaults.extend(written_flags(written, minor));
        Self { name, section, written, flags: defaults, files: Vec::new() }
    }

    pub fn to_section(&self, minor: u32) -> Value {
        let argument = |(name, value)| json!({"name": name, "value": value});
        let arguments = match minor {
            FIRST_WITH_V1BETA4.. => self.flags.iter().map(argument).collect(),
            _ => json!(self.flags),
        };
        let volume = |(index, (path, access)): (usize, (String, Access))| {
            json!({
                "name": format!("host-{index}"),
                "hostPath": path,
                "mountPath": path,
                "pathType": if access == Access::ReadFile { "File" } else { "DirectoryOrCreate" },
                "readOnly": access != Access::WriteFolder,
            })
        };
        let volumes: Vec<_> = self.mounts(minor).into_iter().enumerate().map(volume).collect();
        json!({"extraArgs": arguments, "extraVolumes": volumes})
    }

    fn mounts(&self, minor: u32) -> BTreeMap<String, Access> {
        let mut mounts: BTreeMap<_, _> =
            self.files.iter().map(|file| (file.path.clone(), Access::ReadFile)).collect();
        let settings = self.written.known_to(minor).filter(|it| it.usage.reads || it.usage.writes);
        for (usage, path) in settings.flat_map(|it| each(&it.value).map(|path| (it.usage, path))) {
            let (path, access) = match path.rsplit_once('/') {
                // The root cannot be mounted, and `-` is standard output.
                Some(("", _)) | None if usage.writes => continue,
                Some((folder, _)) if usage.writes => (folder.to_owned(), Access::WriteFolder),
                _ if path.starts_with(&format!("{ASSETS}/")) => (ASSETS.into(), Access::ReadFolder),
                _ => (path, Access::ReadFile),
            };
            let granted = mounts.entry(path).or_insert(access);
            *granted = access.max(*granted);
        }
        mounts
    }

    /// Its own files, and patches for what kubeadm's documents cannot say.
    pub fn into_files(mut self, minor: u32) -> Vec<File> {
        let (mut container, mut appended) = (json!({"name": self.name}), Vec::new());
        for setting in self.written.known_to(minor) {
            match setting.target {
                Target::Container(path) => {
                    put(&mut container, path.split('.'), setting.value.value.clone());
                }
                // v1beta3 takes a flag once, and v1beta4 sorts a repeated one, though the first
                // service account issuer is the one that signs.
                Target::Flag(name) if setting.usage.is_repeated => {
                    appended.extend(each(&setting.value).map(|value| {
                        let flag = format!("--{name}={value}");
                        json!({"op": "add", "path": "/spec/containers/0/command/-", "value": flag})
                    }));
                }
                Target::Flag(_) | Target::Configuration(_) => {}
            }
        }
        request_the_limit(&mut container);
        let patch = |kind: &str, patch: Value| {
            let path = format!("{}/{}+{kind}.json", paths::KUBEADM_PATCHES, self.name);
            File::new(path, 0o600, format!("{patch:#}\n"))
        };
        if container != json!({"name": self.name}) {
            self.files.push(patch("strategic", json!({"spec": {"containers": [container]}})));
        }
        self.files.extend((!appended.is_empty()).then(|| patch("json", appended.into())));
        self.files
    }
}

/// kubeadm asks for CPU of its own accord, and a pod that asks for more than its limit is invalid.
/// A limit alone is therefore the request too, as it is for any other pod.
fn request_the_limit(container: &mut Value) {
    if container.pointer("/resources/requests/cpu").is_none()
        && let Some(limit) = container.pointer("/resources/limits/cpu").cloned()
    {
        put(container, ["resources", "requests", "cpu"], limit);
    }
}
