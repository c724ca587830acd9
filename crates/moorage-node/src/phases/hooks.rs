//! The manifest's hooks.

use moorage_blueprint::Hook;

use crate::{
    Result, log,
    system::{SECRET, System},
    systemd,
};

pub(crate) fn write(system: &System, hooks: &[Hook]) -> Result<()> {
    hooks.iter().try_for_each(|Hook { name, unit }| match unit {
        // People put tokens in units.
        Some(unit) => system.write(&systemd::path_of(name), SECRET, unit),
        None => system.link(&systemd::path_of(name), "/dev/null"),
    })
}

/// Each starts once in a boot. Its job is only queued: a hook may run for ever or wait for the
/// kubelet, and systemd holds back what it is `Before`.
pub(crate) fn start(system: &System, hooks: &[Hook]) -> Result<()> {
    let is_template = |hook: &&Hook| hook.name.contains("@.");
    for Hook { name, unit } in hooks.iter().filter(|hook| !is_template(hook)) {
        systemd::once_for(system, name, &[], || {
            let verb = if unit.is_some() { "restart" } else { "stop" };
            log(format_args!("hook {name}: {verb}"));
            system.run("systemctl", &[verb, "--no-block", "--", name]).map(drop)
        })?;
    }
    Ok(())
}
