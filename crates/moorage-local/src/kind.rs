//! What the kinds of this crate share: a table, and a way to choose their results.

use moorage_core::{
    Field, Fields, Invalid, KindName, Marking, Model, ResourceId, Schema, Type, Value,
};

/// Keeps a slip of the keyboard from filling the memory and the ledger.
const MAX_SIZE: i64 = 65_536;

pub(crate) struct Kind {
    pub name: &'static str,
    pub schema: Schema,
    pub is_stateful: bool,
    /// Checks the rules that span fields, and fills in arguments that follow from others.
    pub rules: fn(&mut Fields) -> Vec<Invalid>,
    /// The results that follow from the arguments alone.
    pub derive: fn(&Fields) -> Fields,
    /// The results that are chosen once. The arguments are known and valid.
    pub choose: fn(&Fields) -> Result<Fields, String>,
}

impl Kind {
    /// Adds the `id` row, which every kind has.
    pub fn new(
        name: &'static str,
        mut rows: Vec<Field>,
        choose: fn(&Fields) -> Result<Fields, String>,
    ) -> Self {
        rows.push(result("id", Type::Text));
        let schema = Schema::new(rows);
        let (rules, derive) = (|_: &mut Fields| Vec::new(), |_: &Fields| Fields::new());
        Self { name, schema, is_stateful: false, rules, derive, choose }
    }

    /// Checks the arguments again first: some were unknown when the plan checked them.
    pub fn generate(&self, arguments: &Fields) -> Result<Fields, String> {
        let mut arguments = arguments.clone();
        for row in self.schema.rows() {
            let fault = match arguments.get(&row.path) {
                None => row.required.then(|| "is required".to_owned()),
                Some(value) if !value.is_known() => Some("is not known yet".to_owned()),
                Some(value) => row.check.and_then(|check| check(value)),
            };
            if let Some(fault) = fault {
                return Err(format!("{} {fault}", row.path));
            }
        }
        match (self.rules)(&mut arguments).into_iter().find(|invalid| !invalid.is_warning) {
            Some(Invalid { path, message, .. }) => Err(format!("{path} {message}")),
            None => (self.choose)(&arguments),
        }
    }
}

impl Model for Kind {
    fn kind(&self) -> KindName {
        KindName::new(self.name)
    }

    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn marking(&self) -> Marking {
        Marking::Recorded
    }

    fn is_stateful(&self, _fields: &Fields) -> bool {
        self.is_stateful
    }

    fn complete(&self, fields: &mut Fields, _settings: &Fields) -> Vec<Invalid> {
        (self.rules)(fields)
    }

    /// No field names it: it is known by its address.
    fn identify(&self, _fields: &Fields) -> Option<ResourceId> {
        None
    }

    fn predict(&self, fields: &Fields) -> Fields {
        (self.derive)(fields)
    }
}

/// No server has a value of its own to leave in place, so removing an argument is an edit.
pub(crate) fn argument(path: &str, ty: Type) -> Field {
    Field::new(path, ty).exact()
}

pub(crate) fn result(path: &str, ty: Type) -> Field {
    Field::new(path, ty).computed()
}

/// An argument that says how many of something to make, `LEAST` at least.
pub(crate) fn size<const LEAST: i64>(path: &str) -> Field {
    fn check<const LEAST: i64>(value: &Value) -> Option<String> {
        let is_outside = !(LEAST..=MAX_SIZE).contains(&value.as_int()?);
        is_outside.then(|| format!("must be from {LEAST} to {MAX_SIZE}"))
    }
    argument(path, Type::Int).check(check::<LEAST>)
}

/// The value of a [`size`] row, if it is present, known and in range.
pub(crate) fn size_at(fields: &Fields, path: &str) -> Option<usize> {
    fields.int(path).filter(|size| *size <= MAX_SIZE)?.try_into().ok()
}
