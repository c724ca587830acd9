//! `moorage get instances`.

use moorage_core::Problem;
use moorage_engine::MachineState;
use moorage_rollout::{Group, Member};
use serde::Serialize;
use serde_json::json;

use super::{Opened, role_name};
use crate::{
    Result,
    admin::Route,
    arguments::{Global, kops::Format},
    deployment::failure,
    render::{self, Console, table::table},
};

/// With the keys that kOps gives.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Instance<'a> {
    id: &'a str,
    node_name: Option<&'a str>,
    status: &'static str,
    roles: [&'static str; 1],
    state: &'static str,
    #[serde(rename = "internalIP")]
    internal_ip: Option<&'a str>,
    #[serde(rename = "externalIP")]
    external_ip: Option<&'a str>,
    instance_group: &'a str,
    machine_type: &'a str,
    zone: &'a str,
    changes: &'a [String],
}

pub async fn run(
    cluster: Option<&str>,
    route: &Route,
    format: Format,
    global: &Global,
    console: &Console,
) -> Result<()> {
    let opened = Opened::named(cluster, global, console).await?;
    let cluster = opened.in_cloud(opened.ledger().await?).await?.with_addresses();
    let mut view = cluster.machines().await?;
    if !global.cloud_only {
        let reached = opened.fleet().with_api(&cluster, route, None).await?;
        if let Err(why) = async { reached?.add_nodes(&mut view).await }.await {
            console.warn(&[Problem::new(format!("nodes are not shown: {}", why.message))]);
        }
    }
    let groups = view.groups.iter();
    let all: Vec<_> =
        groups.flat_map(|group| group.members.iter().map(|it| Instance::of(group, it))).collect();
    console.say(&match format {
        Format::Json => format!("{:#}\n", json!(all)),
        Format::Yaml => serde_saphyr::to_string(&all).map_err(failure)?,
        Format::Table => table(HEADING, all.iter().map(Instance::row)),
    });
    let warnings = render::json::problems(&console.warnings());
    console.document(json!({"format_version": 1, "instances": all, "warnings": warnings}));
    Ok(())
}

const HEADING: [&str; 9] = [
    "ID",
    "NODE-NAME",
    "STATUS",
    "ROLES",
    "STATE",
    "INTERNAL-IP",
    "EXTERNAL-IP",
    "INSTANCE-GROUP",
    "MACHINE-TYPE",
];

impl<'a> Instance<'a> {
    fn of(group: &'a Group, member: &'a Member) -> Self {
        let machine = &member.machine;
        Self {
            id: &machine.name,
            node_name: member.node.as_ref().map(|node| node.name.as_str()),
            status: if member.needs_update() { "NeedsUpdate" } else { "UpToDate" },
            roles: [role_name(group.spec.role)],
            state: match machine.state {
                MachineState::Ending => "Ending",
                _ if machine.is_covered => "Covered",
                MachineState::Starting => "Starting",
                MachineState::Running => "Running",
                MachineState::Warm => "WarmPool",
            },
            internal_ip: machine.internal_address.as_deref(),
            external_ip: machine.external_address.as_deref(),
            instance_group: &group.spec.name,
            machine_type: &machine.machine_type,
            zone: &machine.zone,
            changes: &member.changes,
        }
    }

    fn row(&self) -> [String; 9] {
        [
            Some(self.id),
            self.node_name,
            Some(self.status),
            Some(self.roles[0]),
            Some(self.state),
            self.internal_ip,
            self.external_ip,
            Some(self.instance_group),
            Some(self.machine_type),
        ]
        .map(|cell| cell.filter(|text| !text.is_empty()).unwrap_or("-").to_owned())
    }
}
