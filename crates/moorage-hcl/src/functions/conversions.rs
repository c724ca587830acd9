//! Functions that change a value's type or its mark.

use super::Param::Nullable;
use super::{Call, Cost, Function, Outcome, Sees};
use crate::Value;
use crate::value::{Type, convert};

pub static FUNCTIONS: &[Function] = &[
    transparent("issensitive", |call| match &call.arguments[0] {
        value if value.is_unknown() && !value.is_sensitive() => Ok(Value::unknown_of(Type::Bool)),
        value => Ok(Value::bool(value.is_sensitive())),
    })
    .cost(Cost::Constant),
    transparent("nonsensitive", |call| Ok(call.arguments[0].unmarked())).cost(Cost::Constant),
    transparent("sensitive", |call| Ok(call.arguments[0].clone().marked(true)))
        .cost(Cost::Constant),
    transparent("tobool", |call| to(call, &Type::Bool)),
    transparent("tolist", |call| to(call, &Type::list(Type::Any))),
    transparent("tomap", |call| to(call, &Type::map(Type::Any))),
    transparent("tonumber", |call| to(call, &Type::Number)),
    transparent("toset", |call| to(call, &Type::set(Type::Any))),
    transparent("tostring", |call| to(call, &Type::String)),
];

/// A function that is given its one argument just as it is.
const fn transparent(name: &'static str, body: fn(&Call) -> Outcome) -> Function {
    Function::new(name, &[Nullable], Nullable, body)
        .unknowns(Sees::Everything)
        .marks(Sees::Everything)
}

fn to(call: &Call, target: &Type) -> Outcome {
    Ok(convert(&call.arguments[0], target)?)
}
