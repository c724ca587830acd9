//! A VPC network.

use moorage_core::{Call, Field, Fields, Invalid, Json, ResourceId, Succession, Type};

use super::{Change, Compute, PATCH, Table};
use crate::{
    names::{self, Collection, NETWORKS},
    rows::{between, boolean, defaulting, number, one_of, optional, output, reference, text},
};

pub(crate) static NETWORK: Compute<Network> = Compute::new();

// Compute takes each of these only in a request of its own.
const PATCH_MTU: Call = Call("patch mtu");
const PATCH_IPV6: Call = Call("patch ipv6");

pub(crate) struct Network;

impl Table for Network {
    const KIND: &'static str = "gcp.compute.network";
    const COLLECTION: Collection = NETWORKS;
    const CAN_BE_HELD: bool = true;

    fn rows() -> Vec<Field> {
        let routing = |row: Field| row.in_place(PATCH).under("", "routingConfig");
        let orders = &["BEFORE_CLASSIC_FIREWALL", "AFTER_CLASSIC_FIREWALL"];
        vec![
            boolean("auto_create_subnetworks").default(true).zero_dropped(),
            routing(one_of("routing_mode", &["REGIONAL", "GLOBAL"])),
            routing(one_of("bgp_best_path_selection_mode", &["LEGACY", "STANDARD"])),
            routing(boolean("bgp_always_compare_med").zero_dropped()),
            routing(one_of("bgp_inter_region_cost", &["DEFAULT", "ADD_COST_TO_MED"])),
            number("mtu")
                .in_place(PATCH_MTU)
                .absent_means(1460)
                .check(|mtu| between::<1300, 8896>(mtu).filter(|_| mtu.as_int() != Some(0))),
            optional(boolean("enable_ula_internal_ipv6"), PATCH_IPV6),
            text("internal_ipv6_range").check(names::check_range),
            defaulting(
                one_of("network_firewall_policy_enforcement_order", orders),
                PATCH,
                "AFTER_CLASSIC_FIREWALL",
            ),
            reference("network_profile", Type::Text),
            boolean("delete_default_routes_on_create").local().check(|value| {
                value.as_bool()?.then(|| "must be false: moorage does not delete routes".to_owned())
            }),
            output("gateway_ipv4").api("gatewayIPv4"),
            output("network_id").api("id"),
            output("numeric_id").api("id"),
        ]
    }

    fn complete(fields: &mut Fields) -> Vec<Invalid> {
        // Modules pass 0 to mean the server's default.
        if fields.int("mtu") == Some(0) {
            fields.remove("mtu");
        }
        Vec::new()
    }

    fn succession(_: &Fields) -> Succession {
        Succession::CreateFirst
    }

    fn holders(id: &ResourceId, reply: &Json) -> Vec<ResourceId> {
        // The subnetworks that an automatic network makes bear its name, and go with it.
        let is_automatic = |link: &str| {
            reply["autoCreateSubnetworks"] == true
                && names::last_segment(link) == names::last_segment(id.as_str())
        };
        let links = reply["subnetworks"].as_array().into_iter().flatten().filter_map(Json::as_str);
        links.filter(|link| !is_automatic(link)).map(names::relative).map(ResourceId::new).collect()
    }

    fn bodies(mut change: Change<'_>) -> Vec<Json> {
        // A routing configuration is not valid without its mode.
        let mode = change.after["routingConfig"].get("routingMode");
        if let (Some(routing), Some(mode)) = (change.body.get_mut("routingConfig"), mode) {
            routing["routingMode"] = mode.clone();
        }
        vec![change.body]
    }
}
