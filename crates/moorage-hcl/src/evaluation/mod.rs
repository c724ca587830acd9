//! Walks the graph of declarations on demand, evaluating each once per module instance.

mod calls;
mod content;
mod dependencies;
mod imports;
mod provisioners;
mod repetition;
mod resources;
mod triggers;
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
    /// The provisioners of one instance, in which `self` is `own`. The host hears of what the
    /// instance needs, but not of the instance. For [`When::Destroy`] it hears of nothing, and the
    /// instance need not be declared any more.
    Provisioners { address: Address, when: When, own: Value },
}

/// When a provisioner runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum When {
    Create,
    Destroy,
}

/// An evaluated `local-exec` provisioner.
#[derive(Clone, Debug)]
pub struct Provisioner {
    /// `command` and `working_dir` are strings, `interpreter` a list of strings, `environment` a
    /// map of strings and `quiet` a bool. Null ones are left out. Any may be unknown or sensitive.
    pub body: Body,
    /// The block's header.
    pub span: Span,
    pub continue_on_failure: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Evaluation {
    /// The root module's outputs. Empty unless the goal is [`Goal::Everything`].
    pub outputs: BTreeMap<String, Output>,
    /// The provider blocks that the goal needed.
    pub providers: Vec<Provider>,
    /// In source order. Empty unless the goal is [`Goal::Provisioners`].
    pub provisioners: Vec<Provisioner>,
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
