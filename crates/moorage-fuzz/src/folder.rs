//! A folder of Terraform files that is on no disk, so that no path in them can reach one.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use moorage_hcl::{Configuration, Diagnostic, Files, Inputs, Variables};
use moorage_terraform::{Environment, Terraform};
use serde_json::json;

#[derive(Clone)]
pub struct Folder(pub BTreeMap<&'static str, Vec<u8>>);

impl Folder {
    pub fn new(files: &[(&'static str, &str)]) -> Self {
        Self(files.iter().map(|(path, text)| (*path, text.as_bytes().to_vec())).collect())
    }

    /// By way of the form that a saved plan stores, which fixes the time and the seed too.
    pub fn files(&self) -> Files {
        let mut snapshot = json!({
            "version": 1,
            "surroundings": {
                "root": "/infra",
                "working_folder": "/",
                "home": "/home/user",
                "time": "2030-01-02T03:04:05Z",
                "seed": "00000000-0000-4000-8000-000000000000",
            },
            "kinds": {".": {"Ok": "folder"}},
        });
        for (path, bytes) in &self.0 {
            let (folder, name) = path.split_once('/').unwrap_or((".", path));
            snapshot["contents"][path]["Ok"] = BASE64_STANDARD.encode(bytes).into();
            snapshot["kinds"][path]["Ok"] = "file".into();
            snapshot["listings"][folder]["Ok"][name] = "file".into();
            if folder != "." {
                snapshot["kinds"][folder]["Ok"] = "folder".into();
                snapshot["listings"]["."]["Ok"][folder] = "folder".into();
            }
        }
        Files::from_snapshot(serde_json::from_value(snapshot).expect("format 1 always opens"))
    }

    pub fn load(&self) -> Result<(Configuration, Variables), Vec<Diagnostic>> {
        let configuration = Configuration::load(self.files())?;
        let (variables, _) = configuration.variables(&Inputs::default())?;
        Ok((configuration, variables))
    }

    pub fn terraform(&self) -> Result<Terraform, Vec<Diagnostic>> {
        let (configuration, variables) = self.load()?;
        Ok(Terraform::new(configuration, variables, Environment::new("/infra".into(), &|_| None)))
    }
}
