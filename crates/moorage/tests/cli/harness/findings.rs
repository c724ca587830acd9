//! What an audit found.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Run, Site};

impl Site {
    /// An audit that must send no write, and must exit with 2 exactly if it finds anything.
    #[track_caller]
    pub fn audit(&self, flags: &str) -> Run {
        let run = self.run(&format!("audit --json {flags}")).writes_nothing();
        let is_clean = run.json()["findings"].as_array().is_some_and(Vec::is_empty);
        run.exits(if is_clean { 0 } else { 2 })
    }

    /// Runs a `moorage` command that an audit suggested, none of whose words is quoted.
    #[track_caller]
    pub fn follow(&self, command: &Value) -> Run {
        let words = command.as_str().unwrap().strip_prefix("moorage ").unwrap();
        self.run(&format!("{words} --yes")).succeeds()
    }
}

impl Run {
    pub fn findings(&self, rule: &str) -> Vec<Value> {
        let all = self.json()["findings"].take();
        all.as_array().unwrap().iter().filter(|it| it["rule"] == rule).cloned().collect()
    }

    pub fn found(&self, rule: &str) -> BTreeSet<String> {
        self.findings(rule).iter().map(|it| it["id"].as_str().unwrap().to_owned()).collect()
    }

    #[track_caller]
    pub fn finding(&self, id: &str) -> Value {
        let all = self.json()["findings"].take();
        let found = all.as_array().unwrap().iter().find(|it| it["id"] == id).cloned();
        found.unwrap_or_else(|| panic!("there is no finding for {id} in\n{self}"))
    }
}
