//! The declarations in one folder of `.tf` files.

mod call;
mod check;
mod constraint;
mod content;
mod fields;
mod folder;
mod import;
mod meta;
mod overrides;
mod provisioner;
mod refactoring;
mod resource;
mod route;
mod settings;
mod trigger;
mod values;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use hcl_edit::structure::Block;

use crate::diagnostic::Report;
use crate::packages::Folder;
use crate::syntax::Lowering;
use crate::{Diagnostic, Files, Mode, Span};
pub use call::{Call, Origin};
pub use check::Check;
pub use content::{Content, NestedBlock};
use fields::unsupported;
pub use import::ImportBlock;
pub use meta::{Condition, ProviderName, Repetition};
pub use provisioner::{DestroyProvisioners, ProvisionerBlock};
pub use refactoring::{Move, Moves, Removal};
pub use resource::{ProviderBlock, Resource};
pub use route::{Hop, Route, Stop};
pub use settings::Settings;
pub use trigger::TriggerEntry;
pub use values::{Formula, OutputBlock, Variable};

const BLOCK_TYPES: &[&str] = &[
    "check",
    "data",
    "import",
    "locals",
    "module",
    "moved",
    "output",
    "provider",
    "removed",
    "resource",
    "terraform",
    "variable",
];
const UNSUPPORTED_BLOCK_TYPES: &[&str] = &["action", "ephemeral"];

#[derive(Default)]
pub struct Module {
    pub folder: Folder,
    pub variables: BTreeMap<String, Arc<Variable>>,
    pub locals: BTreeMap<String, Arc<Formula>>,
    pub outputs: BTreeMap<String, Arc<OutputBlock>>,
    pub resources: Vec<Arc<Resource>>,
    pub calls: Vec<Arc<Call>>,
    pub providers: Vec<Arc<ProviderBlock>>,
    pub checks: Vec<Arc<Check>>,
    pub imports: Vec<Arc<ImportBlock>>,
    pub moves: Moves,
    pub removals: BTreeMap<Vec<Stop>, Removal>,
    pub settings: Settings,
    /// Part of it could not be read, so a name that seems undeclared may not be.
    pub incomplete: bool,
    /// Where each name is declared, to refuse a second declaration.
    declared: BTreeMap<String, Span>,
}

impl Module {
    /// The error says why the folder holds no module. Errors in its files go to `report`.
    pub fn load(files: &Files, folder: &Folder, report: &mut Report) -> Result<Self, String> {
        let (parsed, is_whole) = folder::parse(files, folder, report)?;
        let mut module =
            Module { folder: folder.clone(), incomplete: !is_whole, ..Module::default() };
        for file in parsed {
            let mut lowering = Lowering::new(&file.source, report);
            for block in &file.blocks {
                let outcome = module.add_block(block, &mut lowering);
                lowering.report.accept(outcome);
            }
        }
        Ok(module)
    }

    fn is_root(&self) -> bool {
        self.folder == Folder::default()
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
            "resource" => self.add_resource(Mode::Managed, block, None, lowering)?,
            "data" => self.add_resource(Mode::Data, block, None, lowering)?,
            "check" => {
                let [name] = self.labels(block, ["NAME"], &span)?;
                self.declare(format!("check.{name}"), &span)?;
                self.checks.push(Arc::new(Check::read(name, block, lowering)));
                if let Some(data) = fields::single(block, "data", lowering) {
                    self.add_resource(Mode::Data, data, Some(name), lowering)?;
                }
            }
            "import" => {
                fields::labels(block, [], &span)?;
                if !self.is_root() {
                    let error = Diagnostic::error("only the root module can have `import` blocks");
                    return Err(error.at(&span));
                }
                self.imports.extend(ImportBlock::read(block, lowering).map(Arc::new));
            }
            "moved" => {
                fields::labels(block, [], &span)?;
                Move::read(block, lowering).map_or(Ok(()), |read| self.moves.add(read))?;
            }
            "removed" => {
                fields::labels(block, [], &span)?;
                if let Some((from, removal)) = Removal::read(block, lowering) {
                    self.declare(format!("removed.{}", Stop::join(&from)), &span)?;
                    self.removals.insert(from, removal);
                }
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
                self.settings.read(block, self.is_root(), lowering);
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

    fn add_resource(
        &mut self,
        mode: Mode,
        block: &Block,
        check: Option<&str>,
        lowering: &mut Lowering,
    ) -> Result<(), Diagnostic> {
        let span = lowering.source.header(block);
        let [type_name, name] = self.labels(block, ["TYPE", "NAME"], &span)?;
        self.declare(format!("{}{type_name}.{name}", mode.prefix()), &span)?;
        let mut resource = Resource::read(mode, type_name, name, block, lowering);
        resource.check = check.map(str::to_owned);
        if check.is_some() && resource.repetition.is_some() {
            let message = "a data source in a `check` block cannot have `count` or `for_each`";
            lowering.report.push(Diagnostic::error(message).at(&span));
        }
        self.resources.push(Arc::new(resource));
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
