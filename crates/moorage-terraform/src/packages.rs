//! Lets the language load the modules that `moorage-modules` fetches.

use moorage_hcl::{Diagnostic, Package, Packages};
use moorage_modules::Modules;

pub struct ModuleSources(pub Modules);

impl Packages for ModuleSources {
    fn fetch(&self, source: &str, version: Option<&str>) -> Result<Package, Diagnostic> {
        let found = self.0.resolve(source, version);
        let found = found
            .map_err(|error| Diagnostic { hint: error.hint, ..Diagnostic::error(error.message) })?;
        let subfolder = found.subfolder.to_string_lossy().into_owned();
        Ok(Package { root: found.root, subfolder, name: found.name })
    }
}
