//! A service's actions and the shapes of their messages, read from its `.schema` file.
//!
//! ```text
//! service query 2010-05-08 NAMESPACE      protocol, version, XML namespace or target prefix
//! action GetZone Request Reply            `-` for none; REST adds GET /zone/{Id} 200
//! shape Request
//!   Name string required 1..64            the range of a number, or of a length
//!   Tags [Tag] as=tagSet item=tag         a list, with its names on the wire; {string} is a map
//!   Mode (on|off) in=querystring          also in=uri and in=header
//!   OutpostArn -                          AWS has it, and the sandbox refuses it
//! ```
//!
//! The scalars are `bool`, `int`, `float`, `string`, `bytes` and `time`. A member goes by its own
//! name, and the items of a list by `member`. At EC2 a reply's name begins in lower case, a
//! parameter's in upper case unless `param=` says otherwise, and items go by `item`.

use std::collections::BTreeMap;

#[derive(Clone, Copy, PartialEq)]
pub enum Protocol {
    Ec2,
    Query,
    Json { content_type: &'static str },
    RestXml,
}

pub struct Schema {
    pub protocol: Protocol,
    pub version: &'static str,
    /// The XML namespace, or what precedes the action in `X-Amz-Target`.
    pub namespace: &'static str,
    pub actions: BTreeMap<&'static str, Action>,
    shapes: BTreeMap<&'static str, Vec<Member>>,
}

pub struct Action {
    pub name: &'static str,
    pub input: &'static str,
    pub output: Option<&'static str>,
    pub route: Option<Route>,
}

pub struct Route {
    pub method: &'static str,
    pub path: &'static str,
    pub status: u16,
}

pub struct Member {
    pub name: &'static str,
    pub kind: Type,
    pub required: bool,
    pub min: Option<i64>,
    pub max: Option<i64>,
    pub location: Location,
    /// Its name in XML, a URI or a header.
    pub wire: String,
    /// Its name in a form.
    pub parameter: String,
    /// The name of a list's items.
    pub item: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Location {
    Body,
    Uri,
    Query,
    Header,
}

pub enum Type {
    Bool,
    Int,
    Float,
    String,
    Bytes,
    Time,
    Enum(Vec<&'static str>),
    List(Box<Type>),
    Map(Box<Type>),
    Shape(&'static str),
    NotSimulated,
}

impl Action {
    pub fn is_mutating(&self) -> bool {
        !["Describe", "Get", "List", "Test"].iter().any(|verb| self.name.starts_with(verb))
    }
}

impl Schema {
    /// # Panics
    /// On a malformed file. The files are part of the program, and the tests read them all.
    pub fn parse(text: &'static str) -> Self {
        let mut lines = text.lines().filter(|line| !line.is_empty()).peekable();
        let mut schema = Self::from_heading(lines.next().unwrap_or_default());
        while let Some(heading) = lines.next() {
            match heading.split(' ').collect::<Vec<_>>()[..] {
                ["action", name, input, output, ref route @ ..] => {
                    let output = Some(output).filter(|shape| *shape != "-");
                    let route = parse_route(route);
                    schema.actions.insert(name, Action { name, input, output, route });
                }
                ["shape", name] => {
                    let body = std::iter::from_fn(|| lines.next_if(|line| line.starts_with(' ')));
                    let members = body.map(|line| parse_member(line, schema.protocol)).collect();
                    schema.shapes.insert(name, members);
                }
                _ => panic!("not a heading: {heading}"),
            }
        }
        schema
    }

    fn from_heading(heading: &'static str) -> Self {
        let ["service", protocol, version, namespace] = heading.split(' ').collect::<Vec<_>>()[..]
        else {
            panic!("not a service: {heading}");
        };
        let protocol = match protocol {
            "ec2" => Protocol::Ec2,
            "query" => Protocol::Query,
            "json-1.0" => Protocol::Json { content_type: "application/x-amz-json-1.0" },
            "json-1.1" => Protocol::Json { content_type: "application/x-amz-json-1.1" },
            "rest-xml" => Protocol::RestXml,
            _ => panic!("not a protocol: {protocol}"),
        };
        Self { protocol, version, namespace, actions: BTreeMap::new(), shapes: BTreeMap::new() }
    }

    pub fn members(&self, shape: &str) -> &[Member] {
        self.shapes.get(shape).map_or(&[], Vec::as_slice)
    }
}

fn parse_route(words: &[&'static str]) -> Option<Route> {
    let [method, path, status] = *words else { return None };
    Some(Route { method, path, status: status.parse().ok()? })
}

fn parse_member(line: &'static str, protocol: Protocol) -> Member {
    let [name, kind, ref marks @ ..] = line.split_whitespace().collect::<Vec<_>>()[..] else {
        panic!("not a member: {line}");
    };
    let mark = |prefix: &str| marks.iter().find_map(|mark| mark.strip_prefix(prefix));
    let (min, max) = marks.iter().find_map(|mark| mark.split_once("..")).unwrap_or_default();
    let recased = |name: &str, recase: fn(&str) -> String| match protocol {
        Protocol::Ec2 => recase(&name[..1]) + &name[1..],
        _ => name.to_owned(),
    };
    let wire = mark("as=").map_or_else(|| recased(name, str::to_lowercase), str::to_owned);
    Member {
        name,
        kind: parse_type(kind),
        required: marks.contains(&"required"),
        min: min.parse().ok(),
        max: max.parse().ok(),
        location: match mark("in=") {
            None => Location::Body,
            Some("uri") => Location::Uri,
            Some("querystring") => Location::Query,
            Some(_) => Location::Header,
        },
        parameter: mark("param=").map_or_else(|| recased(&wire, str::to_uppercase), str::to_owned),
        wire,
        item: mark("item=").unwrap_or(if protocol == Protocol::Ec2 { "item" } else { "member" }),
    }
}

fn parse_type(text: &'static str) -> Type {
    let inner = || &text[1..text.len() - 1];
    match text {
        "-" => Type::NotSimulated,
        "bool" => Type::Bool,
        "int" => Type::Int,
        "float" => Type::Float,
        "string" => Type::String,
        "bytes" => Type::Bytes,
        "time" => Type::Time,
        _ if text.starts_with('[') => Type::List(Box::new(parse_type(inner()))),
        _ if text.starts_with('{') => Type::Map(Box::new(parse_type(inner()))),
        _ if text.starts_with('(') => Type::Enum(inner().split('|').collect()),
        _ => Type::Shape(text),
    }
}
