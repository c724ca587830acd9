//! What all functions share: arity, conversion of arguments, unknown values, marks and cost.

use std::collections::BTreeMap;

use super::Runtime;
use crate::limits::{self, Exceeded};
use crate::value::{Type, convert};
use crate::{Number, Value, View};

pub enum Failure {
    Invalid(String),
    Limit(Exceeded),
}

pub type Outcome<T = Value> = Result<T, Failure>;

impl From<String> for Failure {
    fn from(cause: String) -> Self {
        Failure::Invalid(cause)
    }
}

impl From<&str> for Failure {
    fn from(cause: &str) -> Self {
        Failure::Invalid(cause.into())
    }
}

impl From<Exceeded> for Failure {
    fn from(exceeded: Exceeded) -> Self {
        Failure::Limit(exceeded)
    }
}

/// What an argument must be. Only `Nullable` may be null.
#[derive(Clone, Copy, PartialEq)]
pub enum Param {
    Text,
    Number,
    Bool,
    Texts,
    Bools,
    List,
    Set,
    /// A list or a tuple, unconverted.
    Sequence,
    /// A map or an object, unconverted.
    Mapping,
    Any,
    Nullable,
}

/// How far a function's own code deals with unknown values, or with marks.
#[derive(Clone, Copy, PartialEq)]
pub enum Sees {
    /// One anywhere in an argument makes the whole result unknown, or sensitive.
    Nothing,
    /// Only one on an argument itself does.
    Elements,
    Everything,
}

/// How much of its arguments and its result a function walks, and so pays for.
#[derive(Clone, Copy)]
pub enum Cost {
    Constant,
    /// The elements, but not what is inside them.
    Shallow,
    Deep,
}

impl Cost {
    fn bytes(self, value: &Value) -> usize {
        match (self, value.view()) {
            (Cost::Constant, _) => 0,
            (Cost::Shallow, View::List(items) | View::Set(items)) => {
                items.len() * limits::ELEMENT_SIZE
            }
            (Cost::Shallow, View::Map(entries)) => {
                entries.keys().map(|key| key.len() + limits::ELEMENT_SIZE).sum()
            }
            _ => value.size(),
        }
    }
}

pub struct Function {
    pub name: &'static str,
    required: &'static [Param],
    /// The kind of further arguments, and how many there may be.
    optional: (Param, usize),
    /// Gives an unknown result its type.
    returns: Param,
    unknowns: Sees,
    marks: Sees,
    cost: Cost,
    impure: bool,
    body: fn(&Call) -> Outcome,
}

impl Function {
    pub const fn new(
        name: &'static str,
        required: &'static [Param],
        returns: Param,
        body: fn(&Call) -> Outcome,
    ) -> Self {
        Function {
            name,
            required,
            optional: (Param::Any, 0),
            returns,
            unknowns: Sees::Nothing,
            marks: Sees::Nothing,
            cost: Cost::Deep,
            impure: false,
            body,
        }
    }

    pub const fn optional(self, param: Param) -> Self {
        Function { optional: (param, 1), ..self }
    }

    pub const fn variadic(self, param: Param) -> Self {
        Function { optional: (param, usize::MAX), ..self }
    }

    pub const fn unknowns(self, unknowns: Sees) -> Self {
        Function { unknowns, ..self }
    }

    pub const fn marks(self, marks: Sees) -> Self {
        Function { marks, ..self }
    }

    /// It moves elements around without looking at them, so they keep their marks and may be
    /// unknown.
    pub const fn structural(self) -> Self {
        self.unknowns(Sees::Elements).marks(Sees::Elements)
    }

    pub const fn cost(self, cost: Cost) -> Self {
        Function { cost, ..self }
    }

    pub const fn impure(self) -> Self {
        Function { impure: true, ..self }
    }

    pub fn is_impure(&self) -> bool {
        self.impure
    }

    /// `occasion` tells this call of an impure function from every other.
    pub fn call(&self, mut arguments: Vec<Value>, runtime: &Runtime, occasion: &str) -> Outcome {
        self.check_arity(arguments.len())?;
        let holds_secret = arguments.iter().any(Value::contains_sensitive);
        let (mut sensitive, mut unknown) = (false, false);
        for (position, argument) in arguments.iter_mut().enumerate() {
            let param = self.required.get(position).unwrap_or(&self.optional.0);
            let cost = if param.converts_to().is_some() { Cost::Deep } else { self.cost };
            runtime.budget.read(cost.bytes(argument))?;
            *argument = param
                .accept(argument)
                .map_err(|cause| format!("argument {} is invalid: {cause}", position + 1))?;
            unknown |= match self.unknowns {
                Sees::Nothing => argument.contains_unknown(),
                Sees::Elements => argument.is_unknown(),
                Sees::Everything => false,
            };
            match self.marks {
                Sees::Nothing => (sensitive, *argument) = (holds_secret, argument.revealed()),
                Sees::Elements => {
                    (sensitive, *argument) =
                        (sensitive || argument.is_sensitive(), argument.unmarked())
                }
                Sees::Everything => {}
            }
        }
        if unknown {
            let of = self.returns.converts_to().unwrap_or(Type::Any);
            return Ok(Value::unknown_of(of).marked(sensitive));
        }
        let result =
            (self.body)(&Call { arguments: &arguments, runtime, occasion }).map_err(|failure| {
                match failure {
                    Failure::Invalid(_) if holds_secret => {
                        "the call failed; the cause is hidden, since an argument is sensitive"
                            .into()
                    }
                    other => other,
                }
            })?;
        runtime.budget.write(self.cost.bytes(&result))?;
        Ok(result.marked(sensitive))
    }

    fn check_arity(&self, given: usize) -> Result<(), String> {
        let least = self.required.len();
        let expected = match self.optional.1 {
            more if given >= least && given - least <= more => return Ok(()),
            0 => format!("{least}"),
            1 => format!("{least} or {}", least + 1),
            _ => format!("at least {least}"),
        };
        Err(format!("wrong number of arguments: expected {expected}, found {given}"))
    }
}

impl Param {
    fn converts_to(self) -> Option<Type> {
        Some(match self {
            Param::Text => Type::String,
            Param::Number => Type::Number,
            Param::Bool => Type::Bool,
            Param::Texts => Type::list(Type::String),
            Param::Bools => Type::list(Type::Bool),
            Param::List => Type::list(Type::Any),
            Param::Set => Type::set(Type::Any),
            Param::Sequence | Param::Mapping | Param::Any | Param::Nullable => return None,
        })
    }

    fn accept(self, value: &Value) -> Result<Value, String> {
        let mismatch = |expected| Err(format!("expected {expected}, found {}", value.describe()));
        match (self, value.view()) {
            (Param::Nullable, _)
            | (Param::Sequence, View::List(_) | View::Unknown)
            | (Param::Mapping, View::Map(_) | View::Unknown) => Ok(value.clone()),
            (_, View::Null) => Err("it must not be null".into()),
            (Param::Sequence, _) => mismatch("a list"),
            (Param::Mapping, _) => mismatch("a map"),
            _ => convert(value, &self.converts_to().unwrap_or(Type::Any)),
        }
    }
}

/// The arguments of one call, already checked against the function's parameters.
pub struct Call<'a> {
    pub arguments: &'a [Value],
    pub runtime: &'a Runtime<'a>,
    pub occasion: &'a str,
}

impl Call<'_> {
    pub fn text(&self, position: usize) -> &str {
        self.arguments[position].as_str().unwrap_or_default()
    }

    pub fn number(&self, position: usize) -> Number {
        self.arguments[position].as_number().cloned().unwrap_or(0.into())
    }

    pub fn integer(&self, position: usize) -> Outcome<i64> {
        let invalid = || format!("argument {} must be a whole number", position + 1).into();
        self.number(position).as_i64().ok_or_else(invalid)
    }

    pub fn natural(&self, position: usize) -> Outcome<usize> {
        let invalid =
            || format!("argument {} must be a whole number, zero or more", position + 1).into();
        self.number(position).as_index().ok_or_else(invalid)
    }

    pub fn items(&self, position: usize) -> &[Value] {
        self.arguments[position].as_items().unwrap_or_default()
    }

    pub fn texts(&self, position: usize) -> Outcome<Vec<&str>> {
        let texts = self.items(position).iter().map(Value::as_str).collect::<Option<_>>();
        texts.ok_or_else(|| format!("argument {} must not hold null", position + 1).into())
    }

    pub fn entries(&self, position: usize) -> &BTreeMap<String, Value> {
        static EMPTY: BTreeMap<String, Value> = BTreeMap::new();
        self.arguments[position].as_entries().unwrap_or(&EMPTY)
    }

    /// Checks the size of a result of `count` pieces before it is built.
    pub fn reserve(&self, count: usize, bytes_each: usize) -> Outcome<()> {
        Ok(limits::check_size(count.saturating_mul(bytes_each))?)
    }
}
