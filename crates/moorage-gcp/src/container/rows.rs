//! The sorts of row that GKE's tables are made of. GKE's API is protocol buffers: a reply leaves
//! out a zero value, unless the field tracks whether it was set.

use moorage_core::{Field, Order, Type, Value, Wire};

use super::spelling;
pub(super) use crate::rows::{one_of as choice, output, text};

/// A boolean that is false when a reply leaves it out.
pub(super) fn flag(path: &str) -> Field {
    tracked_flag(path).zero_dropped()
}

/// A boolean whose default is not simply false, so that a reply without it meets neither value.
pub(super) fn tracked_flag(path: &str) -> Field {
    Field::new(path, Type::Bool)
}

/// The block `path { enabled = … }`.
pub(super) fn toggle(path: &str) -> Field {
    flag(&format!("{path}.enabled")).required()
}

/// The presence of the block at `path`, which the API spells `enabled: true` inside `api`.
pub(super) fn presence(path: &str, api: &str) -> Field {
    Field::new(path, Type::Block).api(&format!("{api}.enabled")).zero_dropped()
}

/// Left out of a reply, the port may be open or closed: it depends on the cluster's age.
pub(super) fn read_only_port() -> Field {
    Field::new("insecure_kubelet_readonly_port_enabled", Type::Switch)
}

/// Where the provider notes an interrupted create. The ledger does that here, so it reads as `""`.
pub(super) fn operation() -> Field {
    output("operation").by_kind()
}

pub(super) fn int32(path: &str) -> Field {
    Field::new(path, Type::Int).zero_dropped().check(not_negative)
}

pub(super) fn int64(path: &str) -> Field {
    int32(path).wire(Wire::Quoted)
}

/// Text for which `""` is a value: none. In a plain [`text`] row it counts as not written.
pub(super) fn optional_text(path: &str) -> Field {
    text(path).zero_dropped()
}

pub(super) fn duration(path: &str) -> Field {
    text(path).canonical(spelling::duration)
}

pub(super) fn instant(path: &str) -> Field {
    text(path).canonical(spelling::instant).check(spelling::check_instant)
}

/// An address range, or the size of one for GKE to pick.
pub(super) fn range_or_size(path: &str) -> Field {
    text(path).met_by(spelling::has_size)
}

pub(super) fn text_set(path: &str) -> Field {
    Field::new(path, Type::text_set())
}

pub(super) fn text_list(path: &str) -> Field {
    Field::new(path, Type::texts())
}

/// Keys that were ours go when they are no longer written.
pub(super) fn map(path: &str) -> Field {
    Field::new(path, Type::Map).resets()
}

/// A choice whose first value leaves it to GKE, and so is met by whatever GKE chose.
pub(super) fn open_choice(path: &str, values: &'static [&'static str]) -> Field {
    let is_open = |declared: &Value, _: &Value| {
        declared.as_text().is_some_and(|text| text.to_ascii_uppercase().ends_with("UNSPECIFIED"))
    };
    choice(path, values).absent_means(values[0]).met_by(is_open)
}

pub(super) fn choices(path: &str, values: &'static [&'static str]) -> Field {
    Field::new(path, Type::Set(Box::new(Type::Enum(values))))
}

pub(super) fn repeated(path: &str, order: Order, rows: impl Into<Vec<Field>>) -> Field {
    Field::new(path, Type::blocks(order, rows.into()))
}

/// `rows` inside the block `path`, which the API carries under the same name in camel case.
pub(super) fn block(path: &str, rows: impl IntoIterator<Item = Field>) -> Vec<Field> {
    block_at(path, &Field::new(path, Type::Block).api, rows)
}

pub(super) fn block_at(path: &str, api: &str, rows: impl IntoIterator<Item = Field>) -> Vec<Field> {
    rows.into_iter().map(|row| row.under(path, api)).collect()
}

fn not_negative(value: &Value) -> Option<String> {
    (value.as_int()? < 0).then(|| "cannot be negative".to_owned())
}

pub(super) fn check_disk_size(value: &Value) -> Option<String> {
    (value.as_int()? < 10).then(|| "must be at least 10 (GB)".to_owned())
}
