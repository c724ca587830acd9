//! A root module's folder and a cache, for runs that contact only loopback.

use std::{fs, path::PathBuf};

use moorage_modules::{Error, Modules, Options, Package};
use tempfile::TempDir;

pub struct Site {
    pub folder: TempDir,
    pub cache: TempDir,
    pub variables: Vec<(String, String)>,
}

impl Site {
    pub fn new() -> Self {
        let [folder, cache] = [(); 2].map(|()| TempDir::new().unwrap());
        Self { folder, cache, variables: Vec::new() }
    }

    pub fn options(&self) -> Options {
        let variables = self.variables.clone();
        Options {
            folder: self.folder.path().to_owned(),
            overrides: Vec::new(),
            cache: self.cache.path().to_owned(),
            upgrade: false,
            loopback_only: true,
            environment: Box::new(move |name| {
                variables.iter().find(|(own, _)| own == name).map(|(_, value)| value.clone())
            }),
        }
    }

    /// A whole run that has one module.
    pub fn run(&self, source: &str, version: Option<&str>) -> Result<Package, Error> {
        run(self.options(), source, version)
    }

    pub fn upgrade(&self, source: &str, version: Option<&str>) -> Package {
        run(Options { upgrade: true, ..self.options() }, source, version).unwrap()
    }

    pub fn lose_cache(&mut self) {
        self.cache = TempDir::new().unwrap();
    }

    pub fn lock_path(&self) -> PathBuf {
        self.folder.path().join("moorage.lock.json")
    }

    pub fn lock(&self) -> String {
        fs::read_to_string(self.lock_path()).unwrap()
    }
}

fn run(options: Options, source: &str, version: Option<&str>) -> Result<Package, Error> {
    let modules = Modules::new(options)?;
    let package = modules.resolve(source, version)?;
    modules.save().map(|()| package)
}

pub fn main_tf(package: &Package) -> String {
    fs::read_to_string(package.root.join(&package.subfolder).join("main.tf")).unwrap()
}
