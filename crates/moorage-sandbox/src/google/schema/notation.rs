//! The notation of the `.schema` files.
//!
//! ```text
//! parameters                                the query parameters of every method
//!   prettyPrint bool
//! method routers.patch PATCH projects/*/regions/*/routers/* Router
//!   requestId string                        a query parameter of this method
//! message NodePool
//!   config NodeConfig                       another message
//!   locations [string]                      a list; {string} is a map
//!   strategy (UNSPECIFIED|SURGE|SHORT@beta)?
//! ```
//!
//! `@beta` or `@stable` after a method's id, a field's name or an enum value limits it to that
//! edition. `@undocumented` marks a field that a discovery document lacks, but that Google's own
//! clients send or recommend, or that recordings show. A trailing `?` marks a scalar of GKE's whose zero value is told from
//! its absence.
//!
//! The scalars are `bool`, `int`, `int64`, `float`, `string`, `bytes`, `duration`, `time`, `any`.

use super::{Edition, Field, Fields, Method, Schema, Type};

/// # Panics
/// On a malformed file. The files are part of the program, and the tests read them all.
pub(super) fn parse(text: &'static str, edition: Edition) -> Schema {
    let mut schema = Schema::default();
    let mut lines = text.lines().filter(|line| !line.is_empty()).peekable();
    while let Some(heading) = lines.next() {
        let mut fields = Fields::default();
        while let Some(line) = lines.next_if(|line| line.starts_with(' ')) {
            add_field(&mut fields, line, edition);
        }
        match heading.split(' ').collect::<Vec<_>>()[..] {
            ["parameters"] => schema.parameters = fields,
            ["message", name] => drop(schema.messages.insert(name, fields)),
            ["method", id, http_method, path, ref request @ ..] => {
                let request = request.first().copied();
                let method = in_edition(id, edition).map(|id| Method {
                    id,
                    http_method,
                    path,
                    request,
                    parameters: fields,
                });
                schema.methods.extend(method.ok());
            }
            _ => panic!("not a heading: {heading}"),
        }
    }
    schema
}

fn add_field(fields: &mut Fields, line: &'static str, edition: Edition) {
    let (name, kind) = line.trim().split_once(' ').unwrap_or_else(|| panic!("not a field: {line}"));
    let field = Field {
        kind: parse_type(kind.trim_end_matches('?'), edition),
        tracks_presence: kind.ends_with('?'),
    };
    match in_edition(name, edition) {
        Ok(name) => drop(fields.here.insert(name, field)),
        Err(name) => fields.elsewhere.push(name),
    }
}

/// The word without its mark, as an error if it belongs to the other edition.
fn in_edition(word: &'static str, edition: Edition) -> Result<&'static str, &'static str> {
    match (word.split_once('@'), edition) {
        (None, _) => Ok(word),
        (Some((word, "undocumented")), _) => Ok(word),
        (Some((word, "beta")), Edition::Beta) | (Some((word, "stable")), Edition::Stable) => {
            Ok(word)
        }
        (Some((word, _)), _) => Err(word),
    }
}

fn parse_type(text: &'static str, edition: Edition) -> Type {
    let inner = || &text[1..text.len() - 1];
    match text {
        "any" => Type::Any,
        "bool" => Type::Bool,
        "int" => Type::Int,
        "int64" => Type::Int64,
        "float" => Type::Float,
        "string" => Type::String,
        "bytes" => Type::Bytes,
        "duration" => Type::Duration,
        "time" => Type::Time,
        _ if text.starts_with('[') => Type::List(Box::new(parse_type(inner(), edition))),
        _ if text.starts_with('{') => Type::Map(Box::new(parse_type(inner(), edition))),
        _ if text.starts_with('(') => Type::Enum(
            inner().split('|').filter_map(|value| in_edition(value, edition).ok()).collect(),
        ),
        _ => Type::Message(text),
    }
}
