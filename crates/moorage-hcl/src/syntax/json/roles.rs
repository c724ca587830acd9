//! What each property means, which JSON alone does not say.

use std::collections::HashSet;

use super::document::{Node, Property};

/// The kind of block that a property is in.
#[derive(Clone, Copy, PartialEq)]
pub enum Within {
    File,
    Resource,
    Provider,
    /// A block that a provider gives meaning to.
    Content,
    Dynamic,
    Lifecycle,
    Provisioner,
    Variable,
    Output,
    Module,
    Check,
    /// `moved`, `removed` or `import`.
    Statement,
    Terraform,
    /// One with nothing but expressions.
    Expressions,
    /// One with nothing but literal values.
    Literals,
}

#[derive(Clone, Copy)]
pub enum Role {
    /// Blocks with so many labels.
    Blocks(usize, Within),
    Attribute(Strings),
}

/// How the strings in a value are read.
#[derive(Clone, Copy, PartialEq)]
pub enum Strings {
    Templates,
    Literal,
    /// As native syntax: a type, an address or a keyword.
    Code,
}

pub fn role(within: Within, name: &str) -> Role {
    use Role::{Attribute, Blocks};
    use Within::*;
    match (within, name) {
        (File, "resource" | "ephemeral" | "action") | (File | Check, "data") => Blocks(2, Resource),
        (File, "provider") => Blocks(1, Provider),
        (File, "variable") => Blocks(1, Variable),
        (File, "output") => Blocks(1, Output),
        (File, "module") => Blocks(1, Module),
        (File, "check") => Blocks(1, Check),
        (File, "moved" | "removed" | "import") => Blocks(0, Statement),
        (File, "terraform") => Blocks(0, Terraform),
        (Resource | Provider | Content, "dynamic") => Blocks(1, Dynamic),
        (Dynamic, "content") => Blocks(0, Content),
        (Resource | Statement, "lifecycle") => Blocks(0, Lifecycle),
        (Resource | Statement, "provisioner") => Blocks(1, Provisioner),
        (Terraform, "backend" | "provider_meta") => Blocks(1, Literals),
        (Terraform, "required_providers") => Blocks(0, Literals),
        (File, _)
        | (Variable, "validation")
        | (Check, "assert")
        | (Lifecycle | Output, "precondition" | "postcondition") => Blocks(0, Expressions),
        (Resource | Output | Module, "depends_on")
        | (Resource | Statement, "provider")
        | (Module, "providers")
        | (Dynamic, "iterator")
        | (Lifecycle, "ignore_changes" | "replace_triggered_by")
        | (Provisioner, "when" | "on_failure")
        | (Statement, "from" | "to")
        | (Variable, "type") => Attribute(Strings::Code),
        (Variable | Terraform | Literals, _)
        | (Output, "description")
        | (Module, "source" | "version") => Attribute(Strings::Literal),
        _ => Attribute(Strings::Templates),
    }
}

/// The properties of a provider's block that can only be nested blocks: those that are repeated,
/// that a `dynamic` block makes too, or that hold such a property. The rest are left to the host.
pub fn evident_blocks(body: &Node) -> HashSet<&str> {
    let (mut seen, mut blocks) = (HashSet::new(), HashSet::new());
    for Property { name, value, .. } in body.properties() {
        if name == "dynamic" && value.properties().any(|made| is_dynamic(&made.value)) {
            blocks.extend(value.properties().map(|made| made.name.as_str()));
        } else if value.items().iter().any(Node::is_object)
            && name != "//"
            && (!seen.insert(name)
                || value.items().iter().any(|item| !evident_blocks(item).is_empty()))
        {
            blocks.insert(name.as_str());
        }
    }
    blocks
}

fn is_dynamic(body: &Node) -> bool {
    ["for_each", "content"].iter().all(|name| body.properties().any(|field| field.name == *name))
}
