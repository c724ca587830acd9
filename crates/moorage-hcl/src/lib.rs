//! The Terraform language: modules, expressions and unknown values.
//!
//! This crate is synchronous and knows no resource type. It takes three steps:
//!
//! 1. [`Configuration::load`] parses a folder and the modules it calls, resolves every reference
//!    and refuses cycles.
//! 2. [`Configuration::variables`] settles the values of the root module's variables.
//! 3. [`Configuration::evaluate`] hands each resource and data instance to a [`Host`],
//!    dependencies first. The host answers with the object that references to it see.
//!
//! ```no_run
//! use moorage_hcl::{Configuration, Diagnostic, Files, Goal, Host, Inputs, Instance, Value};
//!
//! struct Printer;
//!
//! impl Host for Printer {
//!     fn instance(&mut self, instance: &Instance) -> Result<Value, Vec<Diagnostic>> {
//!         println!("{}", instance.address);
//!         Ok(Value::unknown())
//!     }
//! }
//!
//! # fn main() -> Result<(), Vec<Diagnostic>> {
//! let configuration = Configuration::load(Files::folder("infra"))?;
//! let (variables, _warnings) = configuration.variables(&Inputs::default())?;
//! let evaluation = configuration.evaluate(&variables, "default", &mut Printer, Goal::Everything);
//! # Ok(())
//! # }
//! ```

mod address;
mod body;
mod configuration;
mod diagnostic;
mod evaluation;
mod expression;
mod files;
mod functions;
mod graph;
mod host;
mod limits;
mod module;
mod outline;
mod packages;
mod root;
mod syntax;
mod value;
mod variables;

pub use address::{Address, Key, Mode, ModuleStep};
pub use body::{Attribute, Block, Body};
pub use configuration::{Backend, Configuration, RequiredProvider, RequiredVersion};
pub use diagnostic::{Diagnostic, Severity, Span, closest};
pub use evaluation::{Evaluation, Goal, Output, Provider, Provisioner, When};
pub use files::{Files, Snapshot};
pub use functions::function_names;
pub use host::{
    Host, IgnoreChanges, IgnoredPath, Import, Instance, Lifecycle, PathStep, ProviderUse, Trigger,
    TriggerTarget,
};
pub use outline::{AttributeOutline, BlockOutline, BodyOutline, Outline};
pub use packages::{Package, Packages};
pub use root::Root;
pub use value::{Number, Value, View};
pub use variables::{Argument, Inputs, Variables};
