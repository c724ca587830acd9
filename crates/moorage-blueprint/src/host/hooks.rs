//! The manifest's hooks, as systemd units.

use std::collections::BTreeMap;

use moorage_manifest::{self as manifest, HookAction, Private};

use crate::Hook;

pub(super) fn unit(hook: &manifest::Hook, socket: &str) -> Hook {
    let unit = match &hook.action {
        HookAction::Disable => None,
        HookAction::Unit(Private(whole)) => Some(whole.clone()),
        HookAction::Service(Private(service)) => Some(around(hook, "", service)),
        HookAction::Container { image, command, environment } => {
            let service = in_container(&hook.name, socket, image, command, environment);
            Some(around(hook, "Requires=containerd.service\nAfter=containerd.service\n", &service))
        }
    };
    Hook { name: hook.name.clone(), unit }
}

fn around(hook: &manifest::Hook, ties: &str, service: &str) -> String {
    let lines = |key: &str, units: &[String]| {
        units.iter().map(|unit| format!("{key}={unit}\n")).collect::<String>()
    };
    format!(
        "[Unit]\nDescription=The hook {}\n{ties}{}{}\n[Service]\n{}\n\n\
         [Install]\nWantedBy=multi-user.target\n",
        hook.name,
        lines("Requires", &hook.requires),
        lines("Before", &hook.before),
        service.trim_end(),
    )
}

/// As in kOps, the container is privileged, and has the machine's network, its systemd, and its
/// files at `/rootfs`.
fn in_container(
    name: &str,
    socket: &str,
    image: &str,
    command: &[Private<String>],
    environment: &BTreeMap<String, Private<String>>,
) -> String {
    let (ctr, image) =
        (format!("ctr --address {} --namespace k8s.io", word(socket)), in_full(image));
    let mut run = format!("{ctr} run --rm --privileged --net-host");
    for (from, to) in
        [("/", "/rootfs"), ("/run/dbus", "/var/run/dbus"), ("/run/systemd", "/run/systemd")]
    {
        run += &format!(" --mount type=bind,src={from},dst={to},options=rbind:rslave");
    }
    for (variable, Private(value)) in environment {
        run += &format!(" --env {}", word(&format!("{variable}={value}")));
    }
    let id: Vec<_> =
        name.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty()).collect();
    let command: String = command.iter().map(|Private(part)| format!(" {}", word(part))).collect();
    format!(
        "Type=oneshot\nRemainAfterExit=yes\n\
         ExecStartPre={ctr} image pull --hosts-dir /etc/containerd/certs.d {image}\n\
         ExecStart={run} {image} {}{command}",
        id.join("-"),
    )
}

/// ctr fills in neither a registry nor a tag.
fn in_full(image: &str) -> String {
    let prefix = match image.split_once('/') {
        None => "docker.io/library/",
        Some((first, _)) if first.contains(['.', ':']) || first == "localhost" => "",
        Some(_) => "docker.io/",
    };
    let has_tag = image.rsplit('/').next().is_some_and(|last| last.contains(':'));
    format!("{prefix}{image}{}", if has_tag { "" } else { ":latest" })
}

/// One word of a unit's command line, in which systemd expands nothing.
fn word(text: &str) -> String {
    let escaped = text.chars().map(|letter| match letter {
        '\\' | '"' => format!("\\{letter}"),
        '%' | '$' => format!("{letter}{letter}"),
        _ if letter.is_ascii_control() => format!("\\x{:02x}", u32::from(letter)),
        _ => letter.to_string(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
