//! From the ids in a field to the resources that they name.

use moorage_core::{Fields, Reference, ResourceId, Tie, Value};

use crate::ec2;

/// To every ARN in the field at `path`.
pub(crate) fn at(fields: &Fields, path: &str, tie: Tie) -> Vec<Reference> {
    ids(fields, path).map(|id| Reference { id: ResourceId::new(id), tie }).collect()
}

/// To every EC2 id, such as `subnet-0a1b`, in the field at `path`.
pub(crate) fn to_ec2(fields: &Fields, path: &str, tie: Tie) -> Vec<Reference> {
    let arn = |id| ec2::arn_in(fields, id);
    ids(fields, path).filter_map(arn).map(|id| Reference { id, tie }).collect()
}

fn ids<'a>(fields: &'a Fields, path: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    fields.get(path).map(Value::texts).unwrap_or_default().into_iter()
}
