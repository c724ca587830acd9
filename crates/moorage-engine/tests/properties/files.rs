//! Generated deployments, standing in for a user's files.

use std::collections::BTreeMap;

use async_trait::async_trait;
use moorage_core::{
    Address, Birth, ConnectionName, Declared, Desired, Fields, Lifecycle, Model, Place, ResourceId,
    Value,
};
use moorage_engine::{Command, Evaluation, Goal, Shell, Source, World};
use proptest::{collection, option, prelude::*, sample::select};

use crate::kinds::{Kind, SCHEMA};

#[derive(Clone, Debug)]
pub struct Files(pub Vec<Block>);

#[derive(Clone, Debug)]
pub struct Block {
    pub address: Address,
    pub kind: Kind,
    pub fields: Fields,
}

impl Block {
    /// One whose name is its address.
    pub fn named(kind: Kind, name: &str, fields: Fields) -> Self {
        Self { address: Address::new(name), kind, fields: fields.with("name", name) }
    }
}

/// Few values to choose from, so that two deployments often agree in part.
fn settings() -> impl Strategy<Value = Fields> {
    let text = || select(vec!["", "a", "b"]).prop_map(Value::from);
    let map = || {
        let entries = collection::btree_map(select(vec!["k", "l"]), select(vec!["1", "2"]), 0..3);
        entries.prop_map(|map| Value::Map(map.into_iter().map(|(k, v)| (k, v.into())).collect()))
    };
    let set = collection::btree_set(select(vec!["x", "y", "z"]), 0..3);
    let flag = || any::<bool>().prop_map(Value::from);
    let rows = vec![
        ("tracked", 0.5, flag().boxed()),
        ("plain.on", 0.5, flag().boxed()),
        ("size", 0.5, (0..3).prop_map(Value::from).boxed()),
        ("note", 0.5, text().boxed()),
        ("tags", 0.5, set.prop_map(|set| Vec::from_iter(set).into()).boxed()),
        ("labels", 0.5, map().boxed()),
        ("spot", 0.2, flag().boxed()),
        ("image", 0.2, select(vec!["a", "b"]).prop_map(Value::from).boxed()),
        ("metadata", 0.2, map().boxed()),
    ];
    let rows =
        rows.into_iter().map(|(path, odds, value)| option::weighted(odds, (Just(path), value)));
    rows.collect::<Vec<_>>().prop_map(|rows| rows.into_iter().flatten().collect())
}

/// A network with up to two clusters, each with up to three pools. Names shift against addresses,
/// which makes for renames and reordered counts.
pub fn files() -> impl Strategy<Value = Files> {
    let shift = || select(vec![0, 0, 0, 1]);
    let cluster = (settings(), shift(), collection::vec(settings(), 0..4));
    (settings(), shift(), shift(), collection::vec(cluster, 0..3)).prop_map(
        |(fields, net, offset, clusters)| {
            let mut blocks = Vec::new();
            let mut add =
                |kind: Kind, address: String, name: usize, parent: Option<&str>, fields: Fields| {
                    let mut fields = fields.with("name", format!("n{name}"));
                    fields.extend(parent.map(|parent| ("parent".to_owned(), parent.into())));
                    let id = kind.identify(&fields).unwrap().to_string();
                    blocks.push(Block { address: Address::new(address), kind, fields });
                    id
                };
            let network = add(Kind::Network, "network".into(), net, None, fields);
            for (c, (fields, shift, pools)) in clusters.into_iter().enumerate() {
                let cluster =
                    add(Kind::Cluster, format!("cluster[{c}]"), c + offset, Some(&network), fields);
                for (p, fields) in pools.into_iter().enumerate() {
                    add(Kind::Pool, format!("pool[{c}][{p}]"), p + shift, Some(&cluster), fields);
                }
            }
            Files(blocks)
        },
    )
}

impl Files {
    /// As on a cloud that chooses the ids of networks and clusters: a parent is named by its
    /// address, and its id is unknown until it exists.
    pub fn server_named(mut self) -> Self {
        let address_of =
            |block: &Block| (block.kind.identify(&block.fields), block.address.clone());
        let addresses: BTreeMap<_, _> = self.0.iter().map(address_of).collect();
        for Block { address, fields, .. } in &mut self.0 {
            if let Some(parent) = fields.text("parent").map(ResourceId::new) {
                fields.set("parent", addresses[&Some(parent)].as_str());
            }
            fields.set("name", address.as_str());
            fields.set("server_named", true);
        }
        self
    }
}

impl Source for Files {
    fn evaluate(&self, world: &World, _: Goal) -> Evaluation {
        let connection = ConnectionName::new("toy");
        let desired = self.0.iter().enumerate().map(|(line, Block { address, kind, fields })| {
            let mut declared = Declared::from(fields.clone());
            let parent = fields.text("parent").filter(|_| fields.contains_key("server_named"));
            let parent = parent.map(Address::new);
            if let Some(parent) = &parent {
                let id = world.live_at(parent).and_then(|live| live.body["id"].as_str());
                declared.fields.set("parent", id.map_or(Value::Unknown, Value::from));
            }
            for row in SCHEMA.rows().iter().filter(|row| !fields.contains_key(&row.path)) {
                if let Some(default) = &row.default {
                    declared.fields.set(&row.path, default.clone());
                    declared.defaulted.insert(row.path.clone());
                }
            }
            Desired {
                address: address.clone(),
                kind: kind.kind(),
                connection: connection.clone(),
                id: kind.identify(&declared.fields),
                declared,
                depends_on: parent.into_iter().collect(),
                birth: Birth::Alone,
                lifecycle: Lifecycle::default(),
                place: Place { file: "main.tf".into(), line: line + 1, bytes: 0..0 },
            }
        });
        let connections = [(connection.clone(), Fields::new())].into();
        Evaluation { desired: desired.collect(), connections, ..Evaluation::default() }
    }
}

#[async_trait]
impl Shell for Files {
    async fn run(&self, _: &Command, _: &(dyn for<'l> Fn(&'l str) + Sync)) -> Result<(), String> {
        Err("these files have no commands".to_owned())
    }
}
