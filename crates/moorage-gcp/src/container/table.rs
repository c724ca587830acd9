//! A kind's rows, with the changes that update them.

use moorage_core::{Field, Fields, Json, Schema};

use super::change::{Change, Edit, Step};

pub(super) struct Table {
    pub schema: Schema,
    changes: Vec<Change>,
}

/// A table in the making.
#[derive(Default)]
pub(super) struct Rows {
    rows: Vec<Field>,
    changes: Vec<Change>,
}

impl Rows {
    /// Rows that no call changes.
    pub fn fixed(&mut self, rows: impl IntoIterator<Item = Field>) {
        self.rows.extend(rows);
    }

    /// Rows that `change` updates in one request, and the computed rows among them.
    pub fn changed_by(&mut self, mut change: Change, rows: impl IntoIterator<Item = Field>) {
        assert!(self.changes.iter().all(|other| other.call != change.call), "{:?}", change.call);
        self.rows.extend(rows.into_iter().map(|row| change.adopt(row)));
        self.changes.push(change);
    }
}

impl Table {
    /// Updates are sent in the order in which `topics` add them.
    pub fn new(topics: &[fn(&mut Rows)]) -> Self {
        let mut all = Rows::default();
        topics.iter().for_each(|add| add(&mut all));
        Self { schema: Schema::new(all.rows), changes: all.changes }
    }

    /// The body for those of `fields` that a create takes.
    pub fn create_body(&self, fields: &Fields) -> Json {
        let mut fields = fields.clone();
        fields.retain(|path, _| self.schema.row(path).is_some_and(|row| !row.after_create));
        self.schema.encode(&fields)
    }

    /// The requests that make `edit`, in the order to send them.
    pub fn steps(&self, edit: &Edit) -> Vec<Step> {
        let changes = self.changes.iter();
        let mut turns: Vec<_> = changes.filter_map(|c| c.steps(self.schema.rows(), edit)).collect();
        turns.sort_by_key(|(turn, _)| *turn);
        turns.into_iter().flat_map(|(_, steps)| steps).collect()
    }
}
