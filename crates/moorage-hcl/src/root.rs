//! The root module by itself, for what must work without the modules that it calls.

use crate::diagnostic::Report;
use crate::module::Module;
use crate::{Backend, Diagnostic, Files, Outline, limits, packages::Folder};

pub struct Root {
    /// An error if the module has any: the block might be in a part that could not be read.
    pub backend: Result<Option<Backend>, Vec<Diagnostic>>,
    /// Of the blocks that could be read.
    pub outlines: Vec<Outline>,
}

impl Root {
    /// Fetches nothing, and resolves no reference.
    pub fn read(files: &Files) -> Self {
        let mut report = Report::default();
        let module =
            limits::with_parser_stack(|| Module::load(files, &Folder::default(), &mut report));
        let resources = module.iter().flat_map(|module| &module.resources);
        let outlines = resources.map(|resource| Outline::of(resource)).collect();
        let backend = match module {
            Ok(module) if report.errors() == 0 => Ok(module.settings.backend),
            Ok(_) => Err(report.finish()),
            Err(why) => Err(vec![Diagnostic::error(format!("cannot load the folder: {why}"))]),
        };
        Root { backend, outlines }
    }
}
