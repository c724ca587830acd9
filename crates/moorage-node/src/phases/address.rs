//! A member's fixed address on AWS, which is on a second interface. On GCE it is the machine's own.

use std::net::IpAddr;

use ipnet::IpNet;
use moorage_blueprint::ControlPlane;
use moorage_core::Problem;
use serde::{Deserialize, de::DeserializeOwned};

use super::Node;
use crate::{
    Result,
    failure::Cannot,
    system::{KEPT, PUBLIC, System, wait_for},
};

/// The routing table for what is sent from the fixed address. CNI plugins use low numbers.
const TABLE: &str = "3988";

#[derive(Deserialize)]
struct Link {
    ifname: String,
    address: Option<String>,
}

#[derive(Deserialize)]
struct Route {
    dst: String,
    dev: Option<String>,
    gateway: Option<String>,
}

pub(super) async fn take(node: &Node<'_>, control_plane: &ControlPlane) -> Result<()> {
    let (Some(interface), Some(address)) = (&control_plane.interface, control_plane.address) else {
        return Ok(());
    };
    // With this, a reboot does not need EC2.
    let (system, record) = (node.system, format!("{KEPT}/{interface}"));
    let mut hardware = system.text(&record)?;
    if link_with(system, &hardware).is_err() {
        hardware = (node.attachments()?.interface(interface).await)
            .map_err(|error| error.into_problem(format_args!("cannot attach {interface}")))?;
        system.write(&record, PUBLIC, &hardware)?;
    }
    keep_networkd_off(system, &hardware)?;
    let link = wait_for(interface, || link_with(system, &hardware)).await?;
    route(system, &link, address)
}

fn link_with(system: &System, hardware: &str) -> Result<String> {
    let links: Vec<Link> = list(system, &["link", "show"])?;
    let has_it =
        |link: &Link| link.address.as_ref().is_some_and(|it| it.eq_ignore_ascii_case(hardware));
    let link = links.into_iter().find(has_it).map(|link| link.ifname);
    link.ok_or_else(|| Problem::new(format!("no link has the address {hardware}")))
}

/// systemd-networkd would set the link up its own way, and drops others' rules when it restarts.
fn keep_networkd_off(system: &System, hardware: &str) -> Result<()> {
    let unmanaged = format!("[Match]\nMACAddress={hardware}\n\n[Link]\nUnmanaged=yes\n");
    system.write("/etc/systemd/network/00-moorage.network", PUBLIC, unmanaged)?;
    let hands_off = "[Network]\nManageForeignRoutes=no\nManageForeignRoutingPolicyRules=no\n";
    system.write("/etc/systemd/networkd.conf.d/moorage.conf", PUBLIC, hands_off)?;
    // Not every image runs it.
    system.attempt("networkctl", &["reload"]).ok();
    Ok(())
}

/// EC2 drops a packet that leaves by another interface than its source address's. Both interfaces
/// are in one subnet, so the first one's routes tell its range and its router.
pub(crate) fn route(system: &System, link: &str, address: IpAddr) -> Result<()> {
    let family = if address.is_ipv4() { "-4" } else { "-6" };
    let routes: Vec<Route> = list(system, &[family, "route", "show"])?;
    let default = routes.iter().find(|route| route.dst == "default" && route.gateway.is_some());
    let Some(Route { gateway: Some(router), dev: first, .. }) = default else {
        return Err(Problem::new("this machine has no default route"));
    };
    let near = routes.iter().filter(|route| route.dev == *first && route.gateway.is_none());
    let subnet =
        near.filter_map(|it| it.dst.parse::<IpNet>().ok()).find(|it| it.contains(&address));

    let ip = |line: String| {
        let words: Vec<_> = [family].into_iter().chain(line.split(' ')).collect();
        match system.run("ip", &words) {
            // A rule has no `replace`.
            Err(problem) if problem.message.ends_with("File exists") => Ok(()),
            ran => ran.map(drop),
        }
    };
    ip(format!("link set dev {link} up"))?;
    ip(format!("address replace {} dev {link}", IpNet::from(address)))?;
    ip(format!("route replace default via {router} dev {link} onlink table {TABLE}"))?;
    if let Some(subnet) = subnet {
        ip(format!("route replace {subnet} dev {link} table {TABLE}"))?;
        ip(format!("rule add priority 3001 from {address} to {subnet} table {TABLE}"))?;
    }
    // Pods are reached by the main table's routes, from any address.
    ip(format!("rule add priority 3002 from {address} table main suppress_prefixlength 0"))?;
    ip(format!("rule add priority 3003 from {address} table {TABLE}"))
}

fn list<T: DeserializeOwned>(system: &System, arguments: &[&str]) -> Result<Vec<T>> {
    let printed = system.run("ip", &[&["-json"], arguments].concat())?;
    serde_json::from_str(&printed).cannot(format_args!("read `ip {}`", arguments.join(" ")))
}
