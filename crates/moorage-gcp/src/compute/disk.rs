//! A zonal disk that outlives the machines that it is attached to.

use moorage_core::{Call, Field, Fields, Json, ResourceId, Type, Value, Wire};

use super::{Compute, Link, Stamp, Table, table::SET_LABELS};
use crate::{
    client::{Api, Request},
    labels,
    names::{self, Collection, Scope},
    rows::{between, number, optional, reference},
};

pub(super) static DISK: Compute<Disk> = Compute::new();

const DISKS: Collection = Collection { name: "disks", scope: Scope::Zonal };

const RESIZE: Call = Call("resize");
const PROVISION: Call = Call("update");

pub(super) struct Disk;

impl Table for Disk {
    const KIND: &'static str = "gcp.compute.disk";
    const COLLECTION: Collection = DISKS;
    const STAMP: Stamp = Stamp::Labels;
    const CAN_BE_HELD: bool = true;
    const LINKS: &'static [Link] = &[Link("type", Collection { name: "diskTypes", ..DISKS })];
    // How fast a disk may be depends on how large it is.
    const LAST_CALL: Option<Call> = Some(PROVISION);

    fn rows() -> Vec<Field> {
        let quoted = |path| number(path).wire(Wire::Quoted);
        vec![
            reference("type", Type::Text).required(),
            quoted("size").api("sizeGb").in_place_if(RESIZE, grows).check(between::<1, 65536>),
            quoted("provisioned_iops").in_place(PROVISION),
            quoted("provisioned_throughput").in_place(PROVISION),
            optional(Field::new("labels", Type::Map).check(labels::check_with_stamp), SET_LABELS),
            Field::new("users", Type::texts()).computed(),
        ]
    }

    fn is_stateful(_: &Fields) -> bool {
        true
    }

    fn request(call: Call, id: &ResourceId, body: &Json) -> Option<Request> {
        let changed: Vec<_> = body.as_object()?.keys().map(String::as_str).collect();
        let mut named = body.clone();
        named["name"] = names::last_segment(id.as_str()).into();
        let patch = Request::patch(Api::Compute, id.as_str(), named);
        (call == PROVISION).then(|| patch.query("updateMask", changed.join(",")))
    }
}

fn grows(from: &Value, to: &Value) -> bool {
    from.as_int() < to.as_int()
}
