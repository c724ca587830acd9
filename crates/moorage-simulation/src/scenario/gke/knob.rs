//! The settings that the scenario turns: how each is written, and where the API shows it.

use serde_json::{Value, json};

#[derive(Clone)]
pub struct Knob {
    /// In the resource's block, with a dot for each block within.
    pub path: &'static str,
    /// In the API's body, as a JSON pointer.
    pub pointer: &'static str,
    /// Null is for leaving it out.
    pub choices: Vec<Value>,
    pub reading: Reading,
    pub is_immutable: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reading {
    Plain,
    /// `"TRUE"` or `"FALSE"`. To the API an absent value is neither.
    TriState,
    /// A map that others may add to.
    Entries,
    /// The size of a pool, which only its groups show.
    Size,
}

impl Knob {
    /// What the API shows once `value` is in effect.
    pub fn shown(&self, value: &Value) -> Value {
        match (self.reading, value) {
            (Reading::TriState, _) => json!(value == "TRUE"),
            (Reading::Entries, Value::Object(entries)) => {
                let text = |it: &Value| it.as_str().map_or_else(|| it.to_string(), String::from);
                entries.iter().map(|(key, value)| (key.clone(), text(value))).collect()
            }
            _ => value.clone(),
        }
    }

    pub fn is_met(&self, value: &Value, body: &Value) -> bool {
        let (wanted, live) =
            (self.shown(value), body.pointer(self.pointer).unwrap_or(&Value::Null));
        match (self.reading, &wanted) {
            (Reading::TriState, _) => *live == wanted,
            (_, Value::Object(entries)) => {
                // A key that was once ours must go, unless that would take a replacement.
                let ours =
                    self.choices.iter().filter_map(Value::as_object).flat_map(|it| it.keys());
                let mut judged =
                    ours.filter(|key| entries.contains_key(*key) || !self.is_immutable);
                judged.all(|key| live[key] == wanted[key])
            }
            (_, Value::Array(items)) => {
                let live = live.as_array().map_or(&[][..], Vec::as_slice);
                live.len() == items.len() && items.iter().all(|item| live.contains(item))
            }
            _ if live.is_null() => [json!(false), json!(0), json!("")].contains(&wanted),
            _ => *live == wanted,
        }
    }

    /// Whether going from `old` to `new` is a cause to replace the resource.
    pub fn replaces(&self, old: &Value, new: &Value) -> bool {
        match self.reading {
            _ if !self.is_immutable || new.is_null() => false,
            // The other key says what GKE would say anyway.
            Reading::Entries => !new["team"].is_null() && new["team"] != old["team"],
            _ => true,
        }
    }

    fn read_as(self, reading: Reading) -> Self {
        Self { reading, ..self }
    }

    fn immutable(self) -> Self {
        Self { is_immutable: true, ..self }
    }
}

fn knob(path: &'static str, pointer: &'static str, choices: Value) -> Knob {
    let choices = choices.as_array().cloned().unwrap_or_default();
    Knob { path, pointer, choices, reading: Reading::Plain, is_immutable: false }
}

fn flag(path: &'static str, pointer: &'static str) -> Knob {
    knob(path, pointer, json!([null, true, false]))
}

fn labels(path: &'static str, pointer: &'static str) -> Knob {
    let choices = json!([{}, {"env": "lab"}, {"env": "prod", "tier": "web"}, {"tier": ""}]);
    knob(path, pointer, choices).read_as(Reading::Entries)
}

fn read_only_port(path: &'static str, pointer: &'static str) -> Knob {
    knob(path, pointer, json!([null, "FALSE", "TRUE"])).read_as(Reading::TriState)
}

fn description() -> Knob {
    knob("description", "/description", json!([null, "for the shop", "for the lab"])).immutable()
}

pub fn of_network() -> Vec<Knob> {
    vec![
        knob("routing_mode", "/routingConfig/routingMode", json!([null, "GLOBAL", "REGIONAL"])),
        knob("mtu", "/mtu", json!([null, 1460, 1500])),
        description(),
    ]
}

pub fn of_subnetwork() -> Vec<Knob> {
    vec![
        flag("private_ip_google_access", "/privateIpGoogleAccess"),
        knob("log_config.flow_sampling", "/logConfig/flowSampling", json!([null, 0.25, 0.75])),
        description(),
    ]
}

pub fn of_firewall() -> Vec<Knob> {
    let ranges = json!([["10.0.0.0/8"], ["192.168.0.0/16", "172.16.0.0/12"]]);
    vec![
        flag("disabled", "/disabled"),
        knob("priority", "/priority", json!([null, 0, 900])),
        knob("source_ranges", "/sourceRanges", ranges),
    ]
}

pub fn of_address() -> Vec<Knob> {
    vec![labels("labels", "/labels"), description()]
}

pub fn of_router() -> Vec<Knob> {
    vec![knob("bgp.asn", "/bgp/asn", json!([64514, 64515]))]
}

pub fn of_nat() -> Vec<Knob> {
    vec![
        knob("udp_idle_timeout_sec", "/nats/0/udpIdleTimeoutSec", json!([null, 20, 60])),
        flag("enable_endpoint_independent_mapping", "/nats/0/enableEndpointIndependentMapping"),
    ]
}

pub fn of_account() -> Vec<Knob> {
    vec![knob("display_name", "/displayName", json!([null, "Nodes", "Workers"]))]
}

pub const IDENTITY_SERVICE: &str = "identity_service_config.enabled";

pub fn of_cluster() -> Vec<Knob> {
    vec![
        read_only_port(
            "node_pool_defaults.node_config_defaults.insecure_kubelet_readonly_port_enabled",
            "/nodePoolDefaults/nodeConfigDefaults/nodeKubeletConfig/insecureKubeletReadonlyPortEnabled",
        ),
        knob(IDENTITY_SERVICE, "/identityServiceConfig/enabled", json!([null, true, true, false])),
        labels("resource_labels", "/resourceLabels"),
        flag("enable_shielded_nodes", "/shieldedNodes/enabled"),
        flag("enable_intranode_visibility", "/networkConfig/enableIntraNodeVisibility"),
        flag("vertical_pod_autoscaling.enabled", "/verticalPodAutoscaling/enabled"),
        flag(
            "addons_config.horizontal_pod_autoscaling.disabled",
            "/addonsConfig/horizontalPodAutoscaling/disabled",
        ),
        flag("addons_config.dns_cache_config.enabled", "/addonsConfig/dnsCacheConfig/enabled"),
        description(),
    ]
}

pub fn of_pool(is_autoscaled: bool) -> Vec<Knob> {
    let key = "disable-legacy-endpoints";
    let metadata =
        json!([null, {}, {key: true}, {key: "true"}, {"team": "apps"}, {"team": "web", key: true}]);
    let machines = json!([null, "e2-standard-4", "e2-standard-8"]);
    let size = match is_autoscaled {
        true => knob("autoscaling.max_node_count", "/autoscaling/maxNodeCount", json!([3, 5])),
        false => knob("node_count", "", json!([0, 1, 2])).read_as(Reading::Size),
    };
    vec![
        size,
        flag("management.auto_repair", "/management/autoRepair"),
        knob("node_config.machine_type", "/config/machineType", machines),
        knob("node_config.tags", "/config/tags", json!([null, [], ["web"], ["ssh", "web"]])),
        labels("node_config.labels", "/config/labels"),
        flag("node_config.spot", "/config/spot").immutable(),
        knob("node_config.metadata", "/config/metadata", metadata)
            .read_as(Reading::Entries)
            .immutable(),
        read_only_port(
            "node_config.kubelet_config.insecure_kubelet_readonly_port_enabled",
            "/config/kubeletConfig/insecureKubeletReadonlyPortEnabled",
        ),
    ]
}
