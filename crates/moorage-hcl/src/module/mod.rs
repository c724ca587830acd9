//! The declarations in one folder of `.tf` files.

mod call;
mod constraint;
mod content;
mod fields;
mod meta;
mod resource;
mod settings;
mod values;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use hcl_edit::structure::Block;

use crate::diagnostic::Report;
use crate::files::{self, Files, Kind};
use crate::syntax::{self, Lowering, Source};
use crate::{Diagnostic, Mode, Span};
pub use call::Call;
pub use content::{Content, NestedBlock};
use fields::unsupported;
pub use meta::{Condition, ProviderName, Repetition};
pub use resource::{ProviderBlock, Resource};
pub use settings::Settings;
pub use values::{Formula, OutputBlock, Variable};

const BLOCK_TYPES: &[&str] =
    &["data", "locals", "module", "output", "provider", "resource", "terraform", "variable"];
const UNSUPPORTED_BLOCK_TYPES: &[&str] =
    &["action", "check", "ephemeral", "import", "moved", "removed"];

#[derive(Default)]
pub struct Module {
    /// Relative to the root folder.
    pub folder: String,
    pub variables: BTreeMap<String, Arc<Variable>>,
    pub locals: BTreeMap<String, Arc<Formula>>,
    pub outputs: BTreeMap<String, Arc<OutputBlock>>,
    pub resources: Vec<Arc<Resource>>,
    pub calls: Vec<Arc<Call>>,
    pub providers: Vec<Arc<ProviderBlock>>,
    pub settings: Settings,
    /// Part of it could not be read, so a name that seems undeclared may not be.
    pub incomplete: bool,
    /// Where each name is declared, to refuse a second declaration.
    declared: BTreeMap<String, Span>,
}

impl Module {
    /// The error says why the folder holds no module. Errors in its files go to `report`.
    pub fn load(files: &Files, folder: &str, report: &mut Report) -> Result<Self, String> {
        let listing = files.list(folder)?;
        // Editors leave hidden lock files beside the real ones.
        let names: Vec<_> = (listing.iter())
            .filter(|(name, kind)| **kind != Kind::Folder && !name.starts_with('.'))
            .map(|(name, _)| name)
            .filter(|name| {
                [".tf", ".tf.json", ".tofu", ".tofu.json"].iter().any(|end| name.ends_with(end))
            })
            .collect();
        if names.is_empty() {
            return Err("it holds no .tf file".into());
        }
        let mut module = Module { folder: folder.into(), ..Module::default() };
        for name in names {
            let outcome = module.add_file(files, &files::join(folder, name), name, report);
            module.incomplete |= report.accept(outcome).is_none();
        }
        Ok(module)
    }

    fn add_file(
        &mut self,
        files: &Files,
        path: &str,
        name: &str,
        report: &mut Report,
    ) -> Result<(), Diagnostic> {
        let bytes = files
            .read(path)
            .map_err(|cause| Diagnostic::error(format!("cannot read {path}: {cause}")))?;
        let source = Source::decode(path, &bytes)?;
        let refused = match name {
            _ if name.ends_with(".json") => Some("files in JSON syntax"),
            _ if name.ends_with(".tofu") => Some(".tofu files"),
            _ if name == "override.tf" || name.ends_with("_override.tf") => Some("override files"),
            _ => None,
        };
        if let Some(kind) = refused {
            return Err(
                Diagnostic::error(format!("{kind} are not supported")).at(&source.span(0..0))
            );
        }
        let body = syntax::parse_body(&source)?;
        let mut lowering = Lowering::new(&source, report);
        for attribute in body.attributes() {
            let error =
                Diagnostic::error(format!("`{}` is set outside any block", attribute.key.as_str()));
            lowering.report.push(error.at(&source.span_of(&attribute.key)));
        }
        for block in body.blocks() {
            let outcome = self.add_block(block, &mut lowering);
            lowering.report.accept(outcome);
        }
        Ok(())
    }

    fn add_block(&mut self, block: &Block, lowering: &mut Lowering) -> Result<(), Diagnostic> {
        let span = lowering.source.header(block);
        match block.ident.as_str() {
            "variable" => {
                let [name] = self.labels(block, ["NAME"], &span)?;
                self.declare(format!("var.{name}"), &span)?;
                self.variables.insert(name.into(), Arc::new(Variable::read(name, block, lowering)));
            }
            "output" => {
                let [name] = self.labels(block, ["NAME"], &span)?;
                self.declare(format!("output.{name}"), &span)?;
                self.outputs
                    .insert(name.into(), Arc::new(OutputBlock::read(name, block, lowering)));
            }
            "module" => {
                let [name] = self.labels(block, ["NAME"], &span)?;
                self.declare(format!("module.{name}"), &span)?;
                self.calls.push(Arc::new(Call::read(name, block, lowering)));
            }
            keyword @ ("resource" | "data") => {
                let mode = if keyword == "data" { Mode::Data } else { Mode::Managed };
                let [type_name, name] = self.labels(block, ["TYPE", "NAME"], &span)?;
                self.declare(format!("{}{type_name}.{name}", mode.prefix()), &span)?;
                self.resources
                    .push(Arc::new(Resource::read(mode, type_name, name, block, lowering)));
            }
            "provider" => {
                let [name] = self.labels(block, ["NAME"], &span)?;
                let provider = ProviderBlock::read(name, block, lowering);
                self.declare(format!("provider.{}", provider.name), &span)?;
                self.providers.push(Arc::new(provider));
            }
            "locals" => {
                self.labels(block, [], &span)?;
                self.add_locals(block, lowering);
            }
            "terraform" => {
                self.labels(block, [], &span)?;
                self.settings.read(block, self.folder == ".", lowering);
            }
            other if UNSUPPORTED_BLOCK_TYPES.contains(&other) => {
                self.incomplete |= other == "ephemeral";
                return Err(unsupported(other, &span));
            }
            other => {
                self.incomplete = true;
                let error = Diagnostic::error(format!("there is no block type `{other}`"));
                return Err(error.at(&span).suggesting(other, BLOCK_TYPES.iter().copied()));
            }
        }
        Ok(())
    }

    fn add_locals(&mut self, block: &Block, lowering: &mut Lowering) {
        for nested in block.body.blocks() {
            self.incomplete = true;
            let error =
                Diagnostic::error("`locals` cannot hold blocks").with_hint("write NAME = { … }");
            lowering.report.push(error.at(&lowering.source.header(nested)));
        }
        for attribute in block.body.attributes() {
            let formula = Formula::read(attribute, lowering);
            let declared = self.declare(format!("local.{}", attribute.key.as_str()), &formula.span);
            if lowering.report.accept(declared).is_some() {
                self.locals.insert(attribute.key.to_string(), Arc::new(formula));
            }
        }
    }

    fn labels<'b, const N: usize>(
        &mut self,
        block: &'b Block,
        roles: [&str; N],
        span: &Span,
    ) -> Result<[&'b str; N], Diagnostic> {
        fields::labels(block, roles, span).inspect_err(|_| self.incomplete = true)
    }

    fn declare(&mut self, name: String, span: &Span) -> Result<(), Diagnostic> {
        match self.declared.entry(name) {
            Entry::Vacant(entry) => _ = entry.insert(span.clone()),
            Entry::Occupied(first) => {
                let message = format!("`{}` is already declared at {}", first.key(), first.get());
                return Err(Diagnostic::error(message).at(span));
            }
        }
        Ok(())
    }
}
