//! One row of a kind's table: all that moorage knows about a field.

use super::{Json, Schema};
use crate::Value;

#[derive(Clone, Debug)]
pub struct Field {
    /// Where the user writes it: `node_config.machine_type`. All but the last name are blocks
    /// that appear at most once.
    pub path: String,
    /// Where the API carries it: `config.machineType`.
    pub api: String,
    pub ty: Type,
    pub wire: Wire,
    pub mutability: Mutability,
    /// Narrows [`Mutability::InPlace`] to the changes, from a live value to a declared one, that
    /// the API can make. Any other takes a new resource.
    pub in_place_if: Option<fn(&Value, &Value) -> bool>,
    pub removal: Removal,
    /// Of a keyed field that resets: entries go only while the field itself is still written.
    pub stays_if_omitted: bool,
    /// Must be written whenever its block is.
    pub required: bool,
    /// The input format's own default. It counts as declared whenever the field's block is
    /// written, but never causes a replacement.
    pub default: Option<Value>,
    /// What the API means by leaving the field out of a reply, if it means anything.
    pub absent_means: Option<Value>,
    /// Brings a single value to the form that is compared: an alias to its scope, a URL to its id.
    pub canonical: Option<fn(&Value) -> Value>,
    /// Whether a live value (second) meets a declared one (first) that it does not equal.
    pub met_by: Option<fn(&Value, &Value) -> bool>,
    /// Says what is wrong with a single known value, before anything is sent.
    pub check: Option<fn(&Value) -> Option<String>>,
    /// Hidden from plans whatever the files say.
    pub secret: bool,
    /// Owned as a whole, so that any change to it, even its removal, is an edit.
    pub exact: bool,
    /// Takes the place of `met_by` while the declared value is not the last applied one.
    pub met_when_edited: Option<fn(&Value, &Value) -> bool>,
    /// The create call does not take it, so an update has to follow the create.
    pub after_create: bool,
    /// Sent and compared, and too large to record. Another row must tell when it is edited.
    pub transient: bool,
}

#[derive(Clone, Debug)]
pub enum Type {
    Bool,
    /// A boolean that files spell `"TRUE"` or `"FALSE"`.
    Switch,
    Int,
    Float,
    Text,
    /// Any value of the input language, carried as the text of its JSON.
    Any,
    /// One of these, in any letter case.
    Enum(&'static [&'static str]),
    List(Box<Type>),
    Set(Box<Type>),
    /// Text by key, owned key by key.
    Map,
    /// A block whose mere presence means something. Its value is `true` when it is written.
    Block,
    /// A repeated block. Each is a [`Value::Map`] of its own fields.
    Blocks(Schema, Order),
}

impl Type {
    pub fn texts() -> Self {
        Self::List(Box::new(Self::Text))
    }

    pub fn text_set() -> Self {
        Self::Set(Box::new(Self::Text))
    }

    pub fn blocks(order: Order, rows: Vec<Field>) -> Self {
        Self::Blocks(Schema::new(rows), order)
    }

    /// The value that protocol buffers leave out of replies.
    pub fn zero(&self) -> Value {
        match self {
            Self::Bool | Self::Switch | Self::Block => false.into(),
            Self::Int => 0.into(),
            Self::Float => 0.0.into(),
            Self::Text | Self::Enum(_) => "".into(),
            Self::Any => "null".into(),
            Self::List(_) | Self::Set(_) | Self::Blocks(..) => Value::List(Vec::new()),
            Self::Map => Value::Map(crate::Fields::new()),
        }
    }
}

/// How repeated blocks are matched with the live ones.
#[derive(Clone, Copy, Debug)]
pub enum Order {
    Ordered,
    Unordered,
    /// Owned one by one, like the keys of a map, and known by these fields.
    Keyed(&'static [&'static str]),
}

/// How a value travels to and from the API.
#[derive(Clone, Copy, Debug)]
pub enum Wire {
    Plain,
    /// The API asks the opposite question: `disabled` for `enabled`.
    Inverted,
    /// A number that the API spells as text, as it does 64-bit integers.
    Quoted,
    /// `decode` sees `null` when the reply has nothing at the row's API path.
    Custom {
        encode: fn(&Value) -> Json,
        decode: fn(&Json) -> Option<Value>,
    },
    /// Not at one path of the body. The kind places and finds it.
    ByKind,
}

/// The API call that changes a field in place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Call(pub &'static str);

#[derive(Clone, Debug, PartialEq)]
pub enum Mutability {
    /// Changing it takes a new resource.
    Immutable,
    InPlace(Call),
    /// Sent once and never compared.
    CreateOnly,
    /// Steers moorage and is never sent.
    Local,
    /// Set by the server. Files can read it, not write it.
    Computed,
    /// The service has dropped it. Writing the `harmless` value is a warning, any other an error.
    Retired {
        harmless: Value,
        why: &'static str,
    },
}

/// What happens when a field that was applied is no longer written.
#[derive(Clone, Debug, PartialEq)]
pub enum Removal {
    /// The live value stays, and becomes the server's.
    Leave,
    /// This value is sent, if the field can change in place. Of a map, only our keys go.
    Reset(Value),
}

impl Field {
    /// An immutable row that is left alone when removed. Its API path is `path` in camel case.
    pub fn new(path: &str, ty: Type) -> Self {
        // No API tells an empty collection from a missing one.
        let collection = matches!(ty.zero(), Value::List(_) | Value::Map(_));
        Self {
            path: path.to_owned(),
            api: camel_case(path),
            absent_means: collection.then(|| ty.zero()),
            ty,
            wire: Wire::Plain,
            mutability: Mutability::Immutable,
            in_place_if: None,
            removal: Removal::Leave,
            stays_if_omitted: false,
            required: false,
            default: None,
            canonical: None,
            met_by: None,
            check: None,
            secret: false,
            exact: false,
            met_when_edited: None,
            after_create: false,
            transient: false,
        }
    }

    pub fn api(self, api: &str) -> Self {
        Self { api: api.to_owned(), ..self }
    }

    pub fn wire(self, wire: Wire) -> Self {
        Self { wire, ..self }
    }

    pub fn by_kind(self) -> Self {
        self.wire(Wire::ByKind)
    }

    pub fn in_place(self, call: Call) -> Self {
        Self { mutability: Mutability::InPlace(call), ..self }
    }

    pub fn in_place_if(self, call: Call, is_possible: fn(&Value, &Value) -> bool) -> Self {
        Self { in_place_if: Some(is_possible), ..self.in_place(call) }
    }

    pub fn create_only(self) -> Self {
        Self { mutability: Mutability::CreateOnly, ..self }
    }

    pub fn local(self) -> Self {
        Self { mutability: Mutability::Local, ..self }
    }

    pub fn computed(self) -> Self {
        Self { mutability: Mutability::Computed, ..self }
    }

    pub fn retired(self, harmless: impl Into<Value>, why: &'static str) -> Self {
        Self { mutability: Mutability::Retired { harmless: harmless.into(), why }, ..self }
    }

    pub fn required(self) -> Self {
        Self { required: true, ..self }
    }

    pub fn default(self, value: impl Into<Value>) -> Self {
        Self { default: Some(value.into()), ..self }
    }

    pub fn absent_means(self, value: impl Into<Value>) -> Self {
        Self { absent_means: Some(value.into()), ..self }
    }

    /// The API leaves this field's zero value out of replies.
    pub fn zero_dropped(self) -> Self {
        let zero = match self.wire {
            Wire::Inverted => true.into(),
            _ => self.ty.zero(),
        };
        self.absent_means(zero)
    }

    pub fn resets_to(self, value: impl Into<Value>) -> Self {
        Self { removal: Removal::Reset(value.into()), ..self }
    }

    /// Removing the field sends its zero value.
    pub fn resets(self) -> Self {
        let zero = self.ty.zero();
        self.resets_to(zero)
    }

    pub fn stays_if_omitted(self) -> Self {
        Self { stays_if_omitted: true, ..self }
    }

    pub fn canonical(self, canonical: fn(&Value) -> Value) -> Self {
        Self { canonical: Some(canonical), ..self }
    }

    pub fn met_by(self, met_by: fn(&Value, &Value) -> bool) -> Self {
        Self { met_by: Some(met_by), ..self }
    }

    pub fn check(self, check: fn(&Value) -> Option<String>) -> Self {
        Self { check: Some(check), ..self }
    }

    pub fn exact(self) -> Self {
        Self { exact: true, ..self }
    }

    pub fn exact_when_edited(self, met_by: fn(&Value, &Value) -> bool) -> Self {
        Self { met_when_edited: Some(met_by), ..self }
    }

    pub fn secret(self) -> Self {
        Self { secret: true, ..self }
    }

    pub fn after_create(self) -> Self {
        Self { after_create: true, ..self }
    }

    pub fn transient(self) -> Self {
        Self { transient: true, ..self }
    }

    /// The same row inside the block `path`, which the API carries at `api`.
    pub fn under(self, path: &str, api: &str) -> Self {
        let join = |outer: &str, inner: &str| match (outer, inner) {
            ("", only) | (only, "") => only.to_owned(),
            _ => format!("{outer}.{inner}"),
        };
        Self { path: join(path, &self.path), api: join(api, &self.api), ..self }
    }

    /// The block that this field is written in, unless it is at the top.
    pub fn block(&self) -> Option<&str> {
        self.path.rsplit_once('.').map(|(block, _)| block)
    }

    pub fn call(&self) -> Option<Call> {
        if let Mutability::InPlace(call) = self.mutability { Some(call) } else { None }
    }
}

fn camel_case(path: &str) -> String {
    let mut words = path.split('_');
    let mut joined = words.next().unwrap_or_default().to_owned();
    for word in words {
        let mut letters = word.chars();
        joined.extend(letters.next().map(|first| first.to_ascii_uppercase()));
        joined.extend(letters);
    }
    joined
}
