//! The record that marks a cluster as kOps's in layout.

use std::collections::{BTreeMap, BTreeSet};

use moorage_core::{Address, Fields, Record, Value};
use moorage_manifest::File;

/// What a cluster was adopted from.
#[derive(Clone)]
pub struct Terms {
    /// kOps's store, if it had the cluster.
    pub store: Option<String>,
    /// Every later version of the manifests is held against these.
    pub manifests: Vec<File>,
    pub api_url: Option<String>,
    /// The addons that were found installed.
    pub addons: BTreeSet<String>,
    /// Those that may be installed, and whose objects are not on record.
    pub unseen_addons: BTreeSet<String>,
}

impl Terms {
    pub const ADDRESS: &str = "adoption";
    pub const KIND: &str = "local.kops_adoption";
    /// The path of the field that may hold secrets.
    pub const SECRET: &str = "manifests";

    /// `None` unless the cluster was adopted from kOps.
    pub fn of(records: &BTreeMap<Address, Record>) -> Option<Self> {
        let record = records.get(&Address::new(Self::ADDRESS));
        let fields = &record.filter(|record| record.kind.as_str() == Self::KIND)?.applied;
        let names = |path| fields.list(path).iter().filter_map(Value::as_text).map(String::from);
        let files = fields.get(Self::SECRET).and_then(Value::as_map).into_iter();
        let file = |(name, text): (&String, &Value)| Some(File::new(name, text.as_text()?));
        Some(Self {
            store: fields.text("store").map(String::from),
            manifests: files.flat_map(|files| files.iter()).filter_map(file).collect(),
            api_url: fields.text("api_url").map(String::from),
            addons: names("addons").collect(),
            unseen_addons: names("unseen_addons").collect(),
        })
    }

    pub fn to_fields(&self) -> Fields {
        let text =
            |file: &File| (file.name.clone(), (*String::from_utf8_lossy(&file.bytes)).into());
        let mut fields = Fields::new()
            .with(Self::SECRET, self.manifests.iter().map(text).collect::<Fields>())
            .with("addons", Vec::from_iter(self.addons.clone()))
            .with("unseen_addons", Vec::from_iter(self.unseen_addons.clone()));
        for (path, text) in [("store", &self.store), ("api_url", &self.api_url)] {
            fields.extend(text.clone().map(|text| (path.to_owned(), text.into())));
        }
        fields
    }
}
