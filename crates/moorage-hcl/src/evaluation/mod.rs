//! Walks the graph of declarations on demand, evaluating each once per module instance.

mod calls;
mod content;
mod dependencies;
mod repetition;
mod resources;
mod values;
mod walk;

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{Address, Body, Diagnostic, Span, Value};
pub(crate) use walk::run;

/// How much to evaluate.
#[derive(Clone, Debug)]
pub enum Goal {
    /// Every declaration of every module.
    Everything,
    /// All instances of one block in one module instance, and what they need. The address's own
    /// key is ignored. If there is no such block, the host does not hear of it.
    Resource(Address),
    /// As `Resource`, but of that block only the instance with this key.
    Instance(Address),
}

#[derive(Clone, Debug, Default)]
pub struct Evaluation {
    /// The root module's outputs. Empty unless the goal is [`Goal::Everything`].
    pub outputs: BTreeMap<String, Output>,
    /// The provider blocks that the goal needed.
    pub providers: Vec<Provider>,
    /// Each once, in source order. The host's are among them.
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Debug)]
pub struct Output {
    /// Marked if the output is sensitive.
    pub value: Value,
    pub sensitive: bool,
    pub span: Span,
}

/// An evaluated `provider` block.
#[derive(Clone, Debug)]
pub struct Provider {
    /// Such as `google`, `google.host` or `module.x.google`.
    pub key: Arc<str>,
    /// Such as `google`.
    pub name: Arc<str>,
    /// Without `alias`.
    pub body: Arc<Body>,
    pub span: Span,
}
