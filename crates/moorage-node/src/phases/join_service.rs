//! The unit of the join service.

use super::Node;
use crate::{
    Result,
    systemd::{self, Service},
};

const UNIT: &str = "moorage-join.service";

pub(super) fn start(node: &Node) -> Result<()> {
    Service {
        name: UNIT,
        description: "Lets this cluster's machines join it",
        ordering: "After=network.target\n",
        command: node.order.command(&["join-service"]),
        settings: "Restart=always\nRestartSec=2\nNoNewPrivileges=yes\nCapabilityBoundingSet=\n",
    }
    .write(node.system)?;
    systemd::reload(node.system)?;
    systemd::keep_running(node.system, UNIT, &[])
}
