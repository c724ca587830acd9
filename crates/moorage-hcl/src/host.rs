//! The seam between the language and whatever knows the resource types.

use std::sync::Arc;

use crate::{Address, Body, Diagnostic, Mode, Span, Value};

/// Gives meaning to resource and data instances.
pub trait Host {
    /// Called once per instance and evaluation, dependencies first. Returns the object that
    /// references to the instance see, which may be or contain unknown values.
    ///
    /// After an error the instance is unknown, and evaluation goes on. An instance is passed here
    /// even if some of its expressions or its preconditions failed, so that all errors are found
    /// at once: act on nothing until the evaluation has ended without errors.
    fn instance(&mut self, instance: &Instance) -> Result<Value, Vec<Diagnostic>>;

    /// Whether the blocks of this type are another tool's to act on. Their instances come with an
    /// empty body, and nothing in them is an error: a `count` that fails is unknown.
    fn leaves(&self, _mode: Mode, _type_name: &str) -> bool {
        false
    }

    /// As [`leaves`](Self::leaves), for the blocks of the provider that the files call `name`.
    fn leaves_provider(&self, _name: &str) -> bool {
        false
    }
}

/// One instance of a `resource` or `data` block.
#[derive(Clone, Debug)]
pub struct Instance {
    /// Also holds the mode and the type's name.
    pub address: Address,
    /// The block's header.
    pub span: Span,
    pub body: Body,
    pub provider: ProviderUse,
    pub lifecycle: Arc<Lifecycle>,
    /// The instances that this one refers to, directly or through locals, variables, module
    /// outputs, `count`, `for_each`, its provider block, `depends_on` and the modules around it.
    ///
    /// As in Terraform, a reference to a block is one to all its instances, and counts even in a
    /// branch that is not taken. What those instances depend on in turn is not repeated here,
    /// except that a block with no instances is replaced by its own dependencies.
    pub depends_on: Arc<[Address]>,
    /// Those that come from a `depends_on` argument of the block or of a module around it.
    pub explicit_depends_on: Arc<[Address]>,
    /// The `count` or `for_each` of the block, or of a module around it, is unknown. This stands
    /// for all its instances, and was evaluated with an unknown `count.index` or `each`.
    pub placeholder: bool,
    /// From the `import` block that names this instance.
    pub import: Option<Import>,
    /// The entries of `replace_triggered_by`. What they name is in `depends_on` too.
    pub triggers: Vec<Trigger>,
    /// What they refer to is in `depends_on`. [`Goal::Provisioners`](crate::Goal) evaluates them.
    pub has_creation_provisioners: bool,
    /// A data source inside a `check` block. The errors that the host returns for it become
    /// warnings.
    pub in_check: bool,
}

/// Says that an instance already exists.
#[derive(Clone, Debug)]
pub struct Import {
    /// A string that is neither empty nor sensitive, or unknown.
    pub id: Value,
    /// The block's header.
    pub span: Span,
}

/// One entry of `replace_triggered_by`.
#[derive(Clone, Debug)]
pub struct Trigger {
    /// The entry within its module and with its keys filled in, such as `random_id.a[0].hex`.
    pub text: String,
    pub span: Span,
    pub target: TriggerTarget,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TriggerTarget {
    /// One instance, or all those of a block.
    Resources(Vec<Address>),
    /// The value of an attribute of one instance. Also unknown if the instance is not known yet.
    Attribute(Value),
}

/// The provider configuration that an instance ends up with.
#[derive(Clone, Debug)]
pub struct ProviderUse {
    /// Such as `google`, `google.host` or `module.x.google`.
    pub key: Arc<str>,
    /// Such as `google`.
    pub name: Arc<str>,
    /// `None` if no block configures the provider.
    pub body: Option<Arc<Body>>,
}

/// The settings of a `lifecycle` block.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lifecycle {
    pub ignore_changes: IgnoreChanges,
    /// Where it is set, if it is true.
    pub prevent_destroy: Option<Span>,
    /// Where it is set, if it is true.
    pub create_before_destroy: Option<Span>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum IgnoreChanges {
    All(Span),
    Paths(Vec<IgnoredPath>),
}

impl Default for IgnoreChanges {
    fn default() -> Self {
        IgnoreChanges::Paths(Vec::new())
    }
}

/// One entry of `ignore_changes`. Its first step is always an attribute.
#[derive(Clone, Debug, PartialEq)]
pub struct IgnoredPath {
    pub steps: Vec<PathStep>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PathStep {
    /// `.name`
    Attribute(String),
    /// `["key"]`
    Key(String),
    /// `[0]`
    Index(usize),
}
