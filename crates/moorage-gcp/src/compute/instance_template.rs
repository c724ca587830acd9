//! An instance template. Nothing in one can change: other machines take another template.

use moorage_core::{Field, Fields, Json, Order, Reference, Succession, Tie, Type, Value, Wire};
use serde_json::json;

use super::{Compute, Table};
use crate::{
    iam, labels,
    names::{self, Collection, Scope},
    rows::{between, boolean, number, one_of, reference, text},
};

pub(super) static INSTANCE_TEMPLATE: Compute<InstanceTemplate> = Compute::new();

pub(super) const TEMPLATES: Collection =
    Collection { name: "instanceTemplates", scope: Scope::Global };

/// The most bytes in one value of metadata.
const METADATA_LIMIT: usize = 256 * 1024;

pub(super) struct InstanceTemplate;

impl Table for InstanceTemplate {
    const KIND: &'static str = "gcp.compute.instance_template";
    const COLLECTION: Collection = TEMPLATES;
    const CAN_BE_HELD: bool = true;

    fn rows() -> Vec<Field> {
        let blocks = |path, rows| Field::new(path, Type::blocks(Order::Ordered, rows));
        let switch = |path| boolean(path).zero_dropped();
        let account =
            vec![text("email").met_by(is_default_account), Field::new("scopes", Type::text_set())];
        let properties = [
            text("machine_type").required(),
            switch("can_ip_forward"),
            Field::new("tags", Type::text_set()).api("tags.items"),
            Field::new("machine_labels", Type::Map).api("labels").check(labels::check),
            metadata(),
            blocks("disks", disk()).required(),
            blocks("network_interfaces", interface()).required(),
            blocks("service_accounts", account),
            blocks(
                "guest_accelerators",
                vec![text("accelerator_type"), number("accelerator_count")],
            ),
            one_of("scheduling.provisioning_model", &["STANDARD", "SPOT"]).absent_means("STANDARD"),
            one_of("scheduling.on_host_maintenance", &["MIGRATE", "TERMINATE"]),
            switch("scheduling.automatic_restart"),
            switch("scheduling.preemptible"),
            switch("shielded_instance_config.enable_vtpm"),
            switch("shielded_instance_config.enable_integrity_monitoring"),
        ];
        let mut rows = Vec::from(properties.map(|row| row.under("", "properties")));
        // The name or family from which the boot disk's image was looked up.
        rows.push(text("_image").local());
        rows
    }

    /// Compute lets these go, and the template can then make no machine.
    fn references(fields: &Fields) -> Vec<Reference> {
        let blocks = |path| fields.list(path).iter().filter_map(Value::as_map);
        let emails = blocks("service_accounts").filter_map(|account| account.text("email"));
        let networks = blocks("network_interfaces")
            .flat_map(|interface| ["network", "subnetwork"].map(|path| interface.get(path)))
            .flat_map(|link| names::references(link, Tie::Uses));
        emails.filter_map(iam::use_of_account).chain(networks).collect()
    }

    fn succession(_: &Fields) -> Succession {
        Succession::CreateFirst
    }
}

fn disk() -> Vec<Field> {
    let quoted = |path| number(path).wire(Wire::Quoted);
    let parameters = [
        reference("source_image", Type::Text),
        text("disk_type"),
        quoted("disk_size_gb").check(between::<1, 65536>),
        Field::new("labels", Type::Map),
        quoted("provisioned_iops"),
        quoted("provisioned_throughput"),
    ];
    let mut rows = vec![
        one_of("type", &["PERSISTENT"]),
        text("device_name"),
        boolean("boot").zero_dropped(),
        boolean("auto_delete").zero_dropped(),
    ];
    rows.extend(parameters.map(|row| row.under("", "initializeParams")));
    rows
}

fn interface() -> Vec<Field> {
    let blocks = |path, rows| Field::new(path, Type::blocks(Order::Ordered, rows));
    vec![
        reference("network", Type::Text),
        reference("subnetwork", Type::Text),
        blocks("access_configs", vec![one_of("type", &["ONE_TO_ONE_NAT"])]),
        blocks("alias_ip_ranges", vec![text("subnetwork_range_name"), text("ip_cidr_range")]),
    ]
}

/// A map, which the API carries as a list of pairs.
fn metadata() -> Field {
    let pairs = Wire::Custom {
        encode: |map| {
            let entries = map.as_map().into_iter().flat_map(|entries| entries.iter());
            entries.map(|(key, value)| json!({"key": key, "value": value.to_json()})).collect()
        },
        decode: |pairs| {
            let entry = |pair: &Json| {
                let value = pair["value"].as_str().unwrap_or_default();
                Some((pair["key"].as_str()?.to_owned(), value.into()))
            };
            Some(pairs.as_array()?.iter().filter_map(entry).collect::<Fields>().into())
        },
    };
    Field::new("metadata", Type::Map).api("metadata.items").wire(pairs).check(|metadata| {
        let is_too_long = metadata.texts().iter().any(|value| value.len() > METADATA_LIMIT);
        is_too_long.then(|| format!("must have no value longer than {METADATA_LIMIT} bytes"))
    })
}

fn is_default_account(declared: &Value, live: &Value) -> bool {
    declared.as_text() == Some("default")
        && live.as_text().is_some_and(|email| email.ends_with("@developer.gserviceaccount.com"))
}
