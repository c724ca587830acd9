//! The `type` argument of a variable.

use std::sync::Arc;

use hcl_edit::expr::{Expression, ObjectKey};

use super::fields;
use crate::syntax::Lowering;
use crate::value::{Field, Type, convert};
use crate::{Diagnostic, Value};

const KEYWORDS: [&str; 9] =
    ["any", "bool", "number", "string", "list", "map", "set", "object", "tuple"];

/// A faulty part is reported, and accepts anything.
pub fn read(expression: &Expression, lowering: &mut Lowering) -> Type {
    match expression.as_variable().map(|word| word.as_str()) {
        Some("list") => Type::list(Type::Any),
        Some("map") => Type::map(Type::Any),
        _ => part(expression, lowering),
    }
}

fn part(expression: &Expression, lowering: &mut Lowering) -> Type {
    let parsed = parse(expression, lowering).map_err(|error| error.at(&lowering.span(expression)));
    lowering.report.accept(parsed).unwrap_or(Type::Any)
}

fn parse(expression: &Expression, lowering: &mut Lowering) -> Result<Type, Diagnostic> {
    let (keyword, arguments) = match expression {
        Expression::Parenthesis(inner) => return parse(inner.inner(), lowering),
        Expression::Variable(keyword) => (keyword.as_str(), Vec::new()),
        Expression::FuncCall(call) => (call.name.name.as_str(), call.args.iter().collect()),
        _ => {
            return Err(Diagnostic::error("expected a type")
                .with_hint("write it without quotes, like list(string)"));
        }
    };
    Ok(match (keyword, &arguments[..]) {
        ("any", []) => Type::Any,
        ("bool", []) => Type::Bool,
        ("number", []) => Type::Number,
        ("string", []) => Type::String,
        ("list", [element]) => Type::list(part(element, lowering)),
        ("set", [element]) => Type::set(part(element, lowering)),
        ("map", [element]) => Type::map(part(element, lowering)),
        ("tuple", [Expression::Array(items)]) => {
            Type::Tuple(items.iter().map(|item| part(item, lowering)).collect())
        }
        ("object", [Expression::Object(attributes)]) => {
            let fields = attributes.iter().map(|(key, value)| match key {
                ObjectKey::Ident(name) => Ok((name.to_string(), field(value.expr(), lowering))),
                ObjectKey::Expression(_) => {
                    Err(Diagnostic::error("attribute names must be plain names"))
                }
            });
            Type::Object(Arc::new(fields.collect::<Result<_, _>>()?))
        }
        ("optional", _) => {
            return Err(Diagnostic::error(
                "`optional` belongs on an object's attribute, with a type and perhaps a default",
            ));
        }
        _ if KEYWORDS.contains(&keyword) => {
            return Err(Diagnostic::error(format!("wrong arguments for the type `{keyword}`"))
                .with_hint("types look like string, list(string), tuple([bool]) or object({ name = string })"));
        }
        _ => {
            return Err(Diagnostic::error(format!("there is no type `{keyword}`"))
                .suggesting(keyword, KEYWORDS));
        }
    })
}

fn field(expression: &Expression, lowering: &mut Lowering) -> Field {
    let optional = expression.as_func_call().filter(|call| call.name.name.as_str() == "optional");
    let arguments: Vec<_> = optional.iter().flat_map(|call| call.args.iter()).collect();
    let (of, default) = match arguments[..] {
        [of] => (part(of, lowering), None),
        [of, default] => (part(of, lowering), fields::literal(default, lowering)),
        _ => return Field { of: part(expression, lowering), default: None },
    };
    let default = convert(&default.unwrap_or_else(Value::null), &of).map_err(|cause| {
        Diagnostic::error(format!("invalid default: {cause}")).at(&lowering.span(expression))
    });
    Field { default: Some(lowering.report.accept(default).unwrap_or_else(Value::null)), of }
}
