//! `null_resource` and `terraform_data`: resources to hang provisioners, triggers and values on.

use moorage_core::{Call, Fields, Type};
use uuid::Uuid;

use crate::kind::{Kind, argument, result};

pub(crate) fn null() -> Kind {
    Kind::new("local.null", vec![argument("triggers", Type::Map)], |_| {
        Ok(Fields::new().with("id", rand::random_range(0..=i64::MAX).to_string()))
    })
}

pub(crate) fn data() -> Kind {
    let rows = vec![
        argument("input", Type::Any).in_place(Call("record")),
        argument("triggers_replace", Type::Any),
        result("output", Type::Any),
    ];
    let choose = |_: &Fields| Ok(Fields::new().with("id", Uuid::new_v4().to_string()));
    Kind { derive: output, ..Kind::new("local.data", rows, choose) }
}

fn output(fields: &Fields) -> Fields {
    Fields::new().with("output", fields.get("input").cloned().unwrap_or_else(|| Type::Any.zero()))
}
