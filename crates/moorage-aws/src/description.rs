//! The model of a kind, as a row of facts: all that most kinds have to say with no network.

use std::sync::LazyLock;

use moorage_core::{
    Fields, Invalid, KindName, Marking, Model, Reference, ResourceId, Schema, Scope, Succession,
};

use crate::rows;

/// Each member is its namesake in [`Model`], unless it says otherwise.
pub(crate) struct Description {
    pub kind: &'static str,
    pub schema: &'static LazyLock<Schema>,
    pub marking: Marking,
    pub identify: fn(&Fields) -> Option<ResourceId>,
    /// Follows what all kinds complete and check.
    pub complete: fn(&mut Fields) -> Vec<Invalid>,
    pub references: fn(&Fields) -> Vec<Reference>,
    pub holders_scope: fn(&Fields) -> Option<Scope>,
    pub succession: Succession,
    /// Whether others can take its `arn` before it is made.
    pub predicts_arn: bool,
}

impl Description {
    /// A kind that names nothing else, and has no rule that spans fields.
    pub const fn new(
        kind: &'static str,
        schema: &'static LazyLock<Schema>,
        marking: Marking,
        identify: fn(&Fields) -> Option<ResourceId>,
    ) -> Self {
        Self {
            kind,
            schema,
            marking,
            identify,
            complete: |_| Vec::new(),
            references: |_| Vec::new(),
            holders_scope: |_| None,
            succession: Succession::DeleteFirst,
            predicts_arn: false,
        }
    }
}

impl Model for Description {
    fn kind(&self) -> KindName {
        KindName::new(self.kind)
    }

    fn schema(&self) -> &Schema {
        self.schema
    }

    fn marking(&self) -> Marking {
        self.marking
    }

    fn holders_scope(&self, fields: &Fields) -> Option<Scope> {
        (self.holders_scope)(fields)
    }

    fn complete(&self, fields: &mut Fields, settings: &Fields) -> Vec<Invalid> {
        [rows::complete(self.schema, fields, settings), (self.complete)(fields)].concat()
    }

    fn identify(&self, fields: &Fields) -> Option<ResourceId> {
        (self.identify)(fields)
    }

    fn predict(&self, fields: &Fields) -> Fields {
        let arn = self.predicts_arn.then(|| self.identify(fields)).flatten();
        arn.map(|arn| ("arn", arn.as_str().into())).into_iter().collect()
    }

    fn references(&self, fields: &Fields) -> Vec<Reference> {
        (self.references)(fields)
    }

    fn succession(&self, _fields: &Fields) -> Succession {
        self.succession
    }
}
