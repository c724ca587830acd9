//! `containerd`.

use std::collections::BTreeMap;

use serde_json::Value;

use super::Layers;
use crate::{
    Additions, Containerd, Nri, Package, Private, Release,
    syntax::{self, Parsed},
};

const LOG_LEVELS: [&str; 7] = ["trace", "debug", "info", "warn", "error", "fatal", "panic"];

pub(super) fn read(block: &Layers<'_>) -> Containerd {
    let path = |name| block.get(name).parse(syntax::absolute_path);
    let timeout = |name| block.get(name).parse(|text| syntax::duration(text).map(|_| text.into()));
    let containerd = Containerd {
        is_installed: !block.get("skipInstall").boolean().unwrap_or(false),
        release: release(block),
        runc: release(&block.get("runc")),
        socket: path("address"),
        root: path("root"),
        state: path("state"),
        log_level: block.get("logLevel").parse(|text| crate::field::one_of(text, &LOG_LEVELS)),
        sandbox_image: block.get("sandboxImage").parse(syntax::image),
        enables_selinux: block.get("selinuxEnabled").boolean().unwrap_or(false),
        nri: Nri {
            is_enabled: block.get("nri.enabled").boolean(),
            registration_timeout: timeout("nri.pluginRegistrationTimeout"),
            request_timeout: timeout("nri.pluginRequestTimeout"),
        },
        registry_mirrors: mirrors(&block.get("registryMirrors")),
        uses_ecr_credentials_for_mirrors: (block.get("useECRCredentialsForMirrors").boolean())
            .unwrap_or(false),
        additions: additions(&block.get("configAdditions")),
        configuration: block.get("configOverride").parse(|text| Ok(Private(text.to_owned()))),
    };
    let warn_of = |names: &str, reason: &str| {
        let fields = names.split_whitespace().flat_map(|name| block.get(name).0);
        fields.filter(|it| it.is_set()).for_each(|it| it.warn(format!("has no effect: {reason}")));
    };
    let in_the_file = "configAdditions logLevel nri root sandboxImage selinuxEnabled state";
    if !containerd.is_installed {
        let names = format!("{in_the_file} configOverride packages registryMirrors runc version");
        warn_of(&names, "with `skipInstall`, the image's containerd is used as it is");
    } else if containerd.configuration.is_some() {
        warn_of(in_the_file, "`configOverride` is the whole configuration");
    }
    containerd
}

fn release(block: &Layers<'_>) -> Release {
    let package = |cpu: &str| Package {
        url: block.get(&format!("packages.url{cpu}")).parse(syntax::http_url),
        sha256: block.get(&format!("packages.hash{cpu}")).parse(|text| {
            let is_valid = text.len() == 64 && text.bytes().all(|it| it.is_ascii_hexdigit());
            syntax::accept(&text.to_ascii_lowercase(), is_valid, "write a SHA-256, in hex")
        }),
    };
    Release {
        version: block.get("version").parse(syntax::release),
        amd64: package("Amd64"),
        arm64: package("Arm64"),
    }
}

fn mirrors(map: &Layers<'_>) -> BTreeMap<String, Vec<String>> {
    let mirror = |text: &str| {
        let url = if text.contains("://") { text.to_owned() } else { format!("https://{text}") };
        syntax::http_url(&url)
    };
    let mut mirrors = BTreeMap::new();
    for (registry, list) in map.entries() {
        // It becomes the name of a folder.
        if registry != "*" && !syntax::is_word(registry, "-._:") {
            list.error("has a key that is no registry", "write a host such as `docker.io`, or `*`");
        }
        let urls = list.parse_each(mirror).into_iter().map(|url| url.value);
        mirrors.insert(registry.to_owned(), urls.collect());
    }
    mirrors
}

fn additions(map: &Layers<'_>) -> Additions {
    let mut additions = BTreeMap::new();
    for (path, field) in map.entries() {
        let value = match (field.node().and_then(|node| node.integer()), field.raw()) {
            (Some(number), _) => Value::from(number),
            (None, Some(text)) => text.parse::<bool>().map_or_else(|_| text.into(), Value::from),
            (None, None) => continue,
        };
        match keys(path) {
            Ok(keys) => _ = additions.insert(keys, value),
            Err(hint) => field.error("has a key that is no path in TOML", hint),
        }
    }
    Additions(additions)
}

/// `plugins."io.containerd.runc.v2".root` has three.
fn keys(path: &str) -> Parsed<Vec<String>> {
    let (mut keys, mut is_quoted) = (Vec::new(), false);
    let is_joint = |letter: char| {
        is_quoted ^= letter == '"';
        letter == '.' && !is_quoted
    };
    for key in path.split(is_joint) {
        let bare = key.strip_prefix('"').and_then(|key| key.strip_suffix('"')).unwrap_or(key);
        let is_valid = !bare.is_empty() && !bare.contains(|it: char| it == '"' || it.is_control());
        keys.push(syntax::accept(bare, is_valid, "join keys with dots, and quote any with a dot")?);
    }
    Ok(keys)
}
