//! The types of fields, read from `shapes.txt`.

use std::{iter::Peekable, sync::LazyLock};

use serde_json::Value;

use crate::{
    Kind,
    yaml::{Content, Node},
};

/// The type of a field.
#[derive(Clone, Debug)]
pub enum Shape {
    Text,
    /// Text whose line is never pointed at.
    Secret,
    Bool,
    Int,
    /// A number, or text such as `200m` or `30%`.
    Amount,
    Any,
    List(Box<Shape>),
    Map(Box<Shape>),
    Block(Vec<(&'static str, Shape)>),
}

static OBJECTS: LazyLock<[Shape; 3]> = LazyLock::new(|| {
    let mut notation = Notation { tokens: tokens(include_str!("shapes.txt")), named: Vec::new() };
    while notation.tokens.peek().is_some() {
        let declaration = notation.field();
        notation.named.push(declaration);
    }
    [Kind::Cluster, Kind::InstanceGroup, Kind::SshCredential].map(|kind| {
        Shape::Block(vec![
            ("apiVersion", Shape::Text),
            ("kind", Shape::Text),
            ("metadata", notation.named("Metadata")),
            ("spec", notation.named(kind.as_str())),
        ])
    })
});

impl Shape {
    /// The shape of a whole object.
    pub fn of(kind: Kind) -> &'static Self {
        OBJECTS.get(kind as usize).unwrap_or(&Self::Any)
    }

    /// The fields of a block, or of each block in a list.
    pub fn fields(&self) -> &[(&'static str, Self)] {
        match self {
            Self::Block(fields) => fields,
            Self::List(item) => item.fields(),
            _ => &[],
        }
    }

    pub fn field(&self, name: &str) -> Option<&Self> {
        self.fields().iter().find(|(field, _)| *field == name).map(|(_, shape)| shape)
    }

    /// A scalar becomes a number or a boolean only where nothing of it is lost. What has no type
    /// of its own is as Helm or kubectl gets it, so that `no` is not printed as the text "no".
    pub(crate) fn to_json(&self, node: &Node) -> Value {
        if matches!(self, Self::Any) {
            return node.to_untyped_json();
        }
        let child = |key: &str| match self {
            Self::List(child) | Self::Map(child) => child,
            _ => self.field(key).unwrap_or(&Self::Amount),
        };
        match &node.content {
            Content::Null | Content::Rejected => Value::Null,
            Content::List(items) => items.iter().map(|item| child("").to_json(item)).collect(),
            Content::Map(entries) => {
                let mut entries: Vec<_> = entries.iter().collect();
                entries.sort_by_key(|(key, _)| key);
                entries.iter().map(|(key, value)| (&**key, child(key).to_json(value))).collect()
            }
            Content::Scalar { text, is_quoted } => {
                let typed = match self {
                    Self::Text | Self::Secret => None,
                    Self::Bool => node.boolean().map(Value::Bool),
                    _ if *is_quoted => None,
                    _ => exact_literal(text),
                };
                typed.unwrap_or_else(|| Value::from(&**text))
            }
        }
    }
}

fn exact_literal(text: &str) -> Option<Value> {
    let fraction = || text.parse::<f64>().ok().map(Value::from);
    let integer = || text.parse::<i64>().ok().map(Value::from);
    let value = text.parse::<bool>().ok().map(Value::from).or_else(integer).or_else(fraction)?;
    let spelling = value.to_string();
    (spelling == text).then_some(value)
}

type Tokens = Peekable<std::vec::IntoIter<&'static str>>;

fn tokens(text: &'static str) -> Tokens {
    const SIGNS: [char; 7] = [':', '{', '}', '[', ']', '<', '>'];
    let words = text.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace);
    let pieces = words.flat_map(|word| word.split_inclusive(SIGNS)).flat_map(|piece| {
        let (name, sign) = piece.split_at(piece.trim_end_matches(SIGNS).len());
        [name, sign]
    });
    pieces.filter(|piece| !piece.is_empty()).collect::<Vec<_>>().into_iter().peekable()
}

struct Notation {
    tokens: Tokens,
    named: Vec<(&'static str, Shape)>,
}

impl Notation {
    fn field(&mut self) -> (&'static str, Shape) {
        let name = self.next();
        (name, if self.tokens.next_if_eq(&":").is_some() { self.shape() } else { Shape::Text })
    }

    fn shape(&mut self) -> Shape {
        match self.next() {
            "text" => Shape::Text,
            "secret" => Shape::Secret,
            "bool" => Shape::Bool,
            "int" => Shape::Int,
            "amount" => Shape::Amount,
            "any" => Shape::Any,
            "[" => Shape::List(self.shape_before("]")),
            "<" => Shape::Map(self.shape_before(">")),
            "{" => {
                let mut fields = Vec::new();
                while self.tokens.next_if_eq(&"}").is_none() {
                    fields.push(self.field());
                }
                Shape::Block(fields)
            }
            name => self.named(name),
        }
    }

    fn shape_before(&mut self, closer: &str) -> Box<Shape> {
        let shape = self.shape();
        assert_eq!(self.next(), closer, "shapes.txt has an unclosed bracket");
        Box::new(shape)
    }

    fn named(&self, name: &str) -> Shape {
        let found = self.named.iter().find(|(declared, _)| *declared == name);
        found.unwrap_or_else(|| panic!("shapes.txt uses {name} before declaring it")).1.clone()
    }

    fn next(&mut self) -> &'static str {
        self.tokens.next().expect("shapes.txt ends inside a declaration")
    }
}
