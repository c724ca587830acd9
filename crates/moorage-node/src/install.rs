//! The agent's own units.

use crate::{
    Order, Result,
    system::{PUBLIC, SECRET, System},
    systemd::{self, ENVIRONMENT, Service},
};

/// Where user data puts this program.
pub(crate) const PROGRAM: &str = "/opt/moorage/bin/moorage";

const BOOT: &str = "moorage-node.service";
const TIMER: &str = "moorage-renew.timer";

/// What user data may set for the agent and for all that it starts. Case does not matter.
const PASSED_ON: [&str; 7] = [
    "AWS_EC2_METADATA_SERVICE_ENDPOINT",
    "AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE",
    "AWS_REGION",
    "GCE_METADATA_HOST",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "NO_PROXY",
];

pub(crate) fn install(
    system: &System,
    order: &Order,
    variables: impl IntoIterator<Item = (String, String)>,
) -> Result<()> {
    let is_passed_on = |name: &str| PASSED_ON.iter().any(|it| it.eq_ignore_ascii_case(name));
    let sandbox = order.sandbox.clone().map(|url| ("MOORAGE_SANDBOX".to_owned(), url));
    let mut lines: Vec<_> = (variables.into_iter().filter(|(name, _)| is_passed_on(name)))
        .chain(sandbox)
        .map(|(name, value)| format!("{name}=\"{}\"\n", escape(&value)))
        .collect();
    lines.sort();
    // A proxy's URL may hold a password.
    system.write(ENVIRONMENT, SECRET, lines.concat())?;

    Service {
        name: BOOT,
        description: "Makes this machine a Kubernetes node",
        // cloud-init may write /etc/hosts anew at each boot.
        ordering: "Wants=network-online.target\n\
                   After=network-online.target cloud-init.service cloud-init-network.service\n",
        command: order.command(&["boot"]),
        settings: "RemainAfterExit=yes\nRestart=on-failure\nRestartSec=5\n\n\
                   [Install]\nWantedBy=multi-user.target\n",
    }
    .write(system)?;
    Service {
        name: "moorage-renew.service",
        description: "Renews this node's certificates",
        ordering: "",
        command: order.command(&["renew"]),
        settings: "Restart=on-failure\nRestartSec=60\n",
    }
    .write(system)?;
    // Members that were made together must not restart together.
    let timer = "[Unit]\nDescription=Renews this node's certificates\n\n\
                 [Timer]\nOnCalendar=daily\nRandomizedDelaySec=23h\n\n\
                 [Install]\nWantedBy=timers.target\n";
    system.write(&systemd::path_of(TIMER), PUBLIC, timer)?;

    systemd::reload(system)?;
    // User data runs as part of the boot that these wait for.
    system.run("systemctl", &["enable", "--now", "--no-block", BOOT, TIMER]).map(drop)
}

fn escape(value: &str) -> String {
    ["\\", "\"", "`", "$"]
        .iter()
        .fold(value.into(), |text, it| text.replace(it, &format!("\\{it}")))
}
