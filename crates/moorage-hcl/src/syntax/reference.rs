//! What the names in an expression stand for.

use std::fmt;

use hcl_edit::expr::Expression;

use super::{Expr, ExprKind, Lowering, Step, StepKind};
use crate::{Diagnostic, Mode, Span};

pub struct Reference {
    pub target: Target,
    pub span: Span,
}

/// Something outside the expression, named as its module would name it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    Variable(String),
    Local(String),
    Resource {
        mode: Mode,
        type_name: String,
        name: String,
    },
    /// `member` is the attribute that follows the name. `member_of_each` is the one that follows
    /// an index or a splat. Which of them names an output depends on whether the call repeats.
    Module {
        name: String,
        member: Option<String>,
        member_of_each: Option<String>,
    },
    Path(String),
    Terraform(String),
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Target::Variable(name) => write!(f, "var.{name}"),
            Target::Local(name) => write!(f, "local.{name}"),
            Target::Resource { mode, type_name, name } => {
                write!(f, "{}{type_name}.{name}", mode.prefix())
            }
            Target::Module { name, .. } => write!(f, "module.{name}"),
            Target::Path(name) => write!(f, "path.{name}"),
            Target::Terraform(name) => write!(f, "terraform.{name}"),
        }
    }
}

fn attribute(steps: &[Step], position: usize) -> Option<String> {
    match &steps.get(position)?.kind {
        StepKind::Attribute(name) => Some(name.clone()),
        _ => None,
    }
}

impl Lowering<'_> {
    /// An entry of `depends_on`.
    pub fn dependency(&mut self, expression: &Expression) -> Option<Reference> {
        let (errors, known) = (self.report.errors(), self.references.len());
        let lowered = self.expression(expression);
        let mut references = self.references.split_off(known);
        let (base, steps) = match &lowered.kind {
            ExprKind::Traversal(base, steps) => (&base.kind, steps.len()),
            other => (other, 0),
        };
        if matches!(base, ExprKind::Reference(_)) && references.len() == 1 && steps <= 2 {
            return references.pop();
        }
        if self.report.errors() == errors {
            let error =
                Diagnostic::error("each entry of `depends_on` must name a resource or a module");
            self.report.push(error.at(&lowered.span).with_hint("write its address without quotes"));
        }
        None
    }

    /// A name, and the steps that follow it.
    pub(super) fn named(
        &mut self,
        root: &str,
        span: &Span,
        mut steps: Vec<Step>,
    ) -> Result<ExprKind, Diagnostic> {
        let base = match self.bound.iter().rposition(|binding| binding.name == root) {
            Some(position) => {
                if let Some(members) = self.bound[position].members
                    && let Some(member) = attribute(&steps, 0)
                    && !members.contains(&member.as_str())
                {
                    return Err(Diagnostic::error(format!("`{root}` has no attribute `{member}`"))
                        .at(&steps[0].span)
                        .with_hint(format!("it has `{}`", members.join("` and `"))));
                }
                Expr { kind: ExprKind::Bound(position), span: span.clone() }
            }
            None => {
                let (target, length) = self.target(root, &steps).map_err(|error| error.at(span))?;
                let span = steps[length - 1].span.clone();
                steps.drain(..length);
                if self.own_name.as_ref() == Some(&target) {
                    return self.named("self", &span, steps);
                }
                self.references.push(Reference { target, span: span.clone() });
                Expr { kind: ExprKind::Reference(self.references.len() - 1), span }
            }
        };
        Ok(if steps.is_empty() { base.kind } else { ExprKind::Traversal(Box::new(base), steps) })
    }

    /// The target, and how many steps its name takes.
    fn target(&self, root: &str, steps: &[Step]) -> Result<(Target, usize), Diagnostic> {
        let unavailable =
            |place: &str| Diagnostic::error(format!("`{root}` can be used only {place}"));
        let undefined = |message: String| {
            let error = Diagnostic::error(message);
            error.suggesting(root, self.bound.iter().map(|binding| binding.name.as_str()))
        };
        let resource = |mode, type_name, name| Target::Resource { mode, type_name, name };
        let target = match (root, attribute(steps, 0), attribute(steps, 1)) {
            _ if !self.may_refer => {
                return Err(undefined(format!("`{root}` cannot be referred to here")));
            }
            ("count", ..) => return Err(unavailable("inside a block that has `count`")),
            ("each", ..) => return Err(unavailable("inside a block that has `for_each`")),
            ("self", ..) => return Err(unavailable("in a postcondition or a provisioner")),
            ("var", Some(name), _) => Target::Variable(name),
            ("local", Some(name), _) => Target::Local(name),
            ("path", Some(name), _) => Target::Path(name),
            ("terraform" | "tofu", Some(name), _) => Target::Terraform(name),
            ("module", Some(name), member) => {
                let member_of_each = attribute(steps, 2).filter(|_| member.is_none());
                Target::Module { name, member, member_of_each }
            }
            ("data", Some(type_name), Some(name)) => {
                return Ok((resource(Mode::Data, type_name, name), 2));
            }
            ("resource", Some(type_name), Some(name)) => {
                return Ok((resource(Mode::Managed, type_name, name), 2));
            }
            ("data" | "resource", ..) => return Err(unavailable("with `.TYPE.NAME` after it")),
            ("var" | "local" | "path" | "terraform" | "module", None, _) => {
                return Err(unavailable("with `.NAME` after it"));
            }
            (_, Some(name), _) => resource(Mode::Managed, root.into(), name),
            (_, None, _) => {
                let mut error = undefined(format!("`{root}` is not defined"));
                error.hint.get_or_insert_with(|| "text must be in double quotes".into());
                return Err(error);
            }
        };
        Ok((target, 1))
    }
}
