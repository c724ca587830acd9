//! `fileAssets` and `hooks`.

use std::collections::BTreeMap;

use base64::{Engine, engine::general_purpose::STANDARD};

use super::{Layers, values};
use crate::{
    FileAsset, Hook, HookAction, Private, Role,
    field::Field,
    read::{group, refuse_repeats, required_text},
    syntax::{self, Parsed},
};

const UNIT_TYPES: &str = "automount device mount path scope service slice socket swap target timer";

/// The group's replace the cluster's at the same path.
pub(super) fn files(lists: &Layers<'_>, role: Role) -> Vec<FileAsset> {
    let mut files = BTreeMap::new();
    for asset in lists.0.iter().flat_map(Field::items) {
        let file = file(&asset);
        if is_for(&asset, role) {
            files.insert(file.path.clone(), file);
        }
    }
    files.into_values().collect()
}

fn file(asset: &Field<'_>) -> FileAsset {
    let name = required_text(&asset.get("name"), "name the file", syntax::line);
    let path = asset.get("path").parse(syntax::absolute_path).or_else(|| {
        let in_folder =
            |name: &str| syntax::absolute_path(&format!("/srv/kubernetes/assets/{name}"));
        asset.get("name").parse(in_folder)
    });
    let mode = asset.get("mode").parse(|text| {
        let mode = u32::from_str_radix(text.trim_start_matches("0o"), 8).ok();
        mode.filter(|mode| *mode <= 0o7777).ok_or("write it in octal, such as \"0640\"".into())
    });
    let content = asset.get("content");
    let text = content.required("write what the file holds").raw().unwrap_or_default();
    let bytes = match *asset.get("isBase64").flag(false) {
        false => text.into(),
        true => STANDARD.decode(text.split_whitespace().collect::<String>()).unwrap_or_else(|_| {
            // At the flag's line, since the content's may be a secret.
            asset.get("isBase64").error("is true, but `content` is not base64", "encode it");
            Vec::new()
        }),
    };
    FileAsset {
        path: path.map_or(name.value, |path| path.value),
        mode: mode.map_or(0o440, |mode| mode.value),
        content: Private(bytes),
    }
}

fn is_for(block: &Field<'_>, role: Role) -> bool {
    let list = block.get("roles");
    let roles = list.parse_each(group::role_named);
    if !roles.is_empty() && roles.iter().all(|role| **role == Role::Bastion) {
        list.warn("has no effect: a bastion is not set up as a node");
    }
    roles.is_empty() || roles.iter().any(|it| **it == role)
}

/// The group's replace the cluster's of the same name.
pub(super) fn hooks(lists: &Layers<'_>, role: Role) -> Vec<Hook> {
    let mut hooks: Vec<Hook> = Vec::new();
    for (list, suffix) in lists.0.iter().zip(["", "-ig"]) {
        let mut names = Vec::new();
        for (index, block) in list.items().iter().enumerate() {
            let field = block.get("name");
            let name =
                field.or(field.parse(unit_name), format!("kops-hook-{index}{suffix}.service"));
            let hook = Hook {
                name: name.to_string(),
                before: values(block.get("before").parse_each(unit_name)),
                requires: values(block.get("requires").parse_each(unit_name)),
                action: action(block),
            };
            if is_for(block, role) {
                hooks.retain(|earlier| earlier.name != hook.name);
                hooks.push(hook);
                names.push(name);
            }
        }
        refuse_repeats(&names, "hook", list.report);
    }
    hooks
}

fn unit_name(text: &str) -> Parsed<String> {
    let is_valid = text.len() <= 240 && syntax::is_word(text, "-._:@\\");
    syntax::accept(text, is_valid, "write a systemd unit's name, such as `mount-data.service`")?;
    let kind = text.rsplit_once('.').map(|(_, kind)| kind);
    let has_type = UNIT_TYPES.split(' ').any(|known| Some(known) == kind);
    Ok(if has_type { text.to_owned() } else { format!("{text}.service") })
}

fn action(hook: &Field<'_>) -> HookAction {
    let (manifest, container) = (hook.get("manifest"), hook.get("execContainer"));
    let warn_of = |names: &[&str], reason: &str| {
        let fields = names.iter().map(|name| hook.get(name)).filter(Field::is_set);
        fields.for_each(|field| field.warn(format!("has no effect beside `{reason}`")));
    };
    let text = || {
        let written = manifest.required("write the systemd unit, or use `execContainer`").raw();
        Private(written.unwrap_or_default().to_owned())
    };
    if *hook.get("disabled").flag(false) {
        HookAction::Disable
    } else if *hook.get("useRawManifest").flag(false) {
        warn_of(&["before", "requires", "execContainer"], "useRawManifest");
        HookAction::Unit(text())
    } else if container.is_set() {
        warn_of(&["manifest"], "execContainer");
        in_container(&container)
    } else {
        HookAction::Service(text())
    }
}

fn in_container(block: &Field<'_>) -> HookAction {
    let private = |field: &Field<'_>| Private(field.raw().unwrap_or_default().to_owned());
    let variables = block.get("environment").entries().into_iter().map(|(name, value)| {
        if let Err(hint) = syntax::variable_name(name) {
            block.get("environment").error("has a key that is no variable's name", hint);
        }
        (name.to_owned(), private(&value))
    });
    HookAction::Container {
        image: required_text(&block.get("image"), "name the image to run", syntax::image).value,
        command: block.get("command").items().iter().map(private).collect(),
        environment: variables.collect(),
    }
}
