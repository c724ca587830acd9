//! `variable` and `output` blocks, and single named expressions.

use hcl_edit::structure::{Attribute, Block};

use super::fields::{self, Schema};
use super::{Condition, call, constraint, meta};
use crate::syntax::{Expr, Lowering, Reference};
use crate::value::{Type, convert};
use crate::{Diagnostic, Span, Value};

/// A local value, or an argument of a module.
pub struct Formula {
    /// Its name.
    pub span: Span,
    pub value: Expr,
    pub references: Vec<Reference>,
}

impl Formula {
    pub fn read(attribute: &Attribute, lowering: &mut Lowering) -> Self {
        Formula {
            span: lowering.span(&attribute.key),
            value: lowering.expression(&attribute.value),
            references: lowering.take_references(),
        }
    }
}

pub struct Variable {
    pub name: String,
    pub span: Span,
    pub constraint: Type,
    /// Text from `-var` or the environment is the value itself, not an expression.
    pub takes_plain_text: bool,
    pub default: Option<Value>,
    pub nullable: bool,
    pub sensitive: bool,
    pub validations: Vec<Condition>,
    /// Those of the validations.
    pub references: Vec<Reference>,
}

impl Variable {
    pub fn read(name: &str, block: &Block, lowering: &mut Lowering) -> Self {
        const SCHEMA: Schema = Schema {
            attributes: &["type", "default", "description", "nullable", "sensitive"],
            blocks: &["validation"],
            unsupported: &["ephemeral", "deprecated"],
        };
        SCHEMA.check(block, lowering);
        fields::optional_text(block, "description", lowering);
        let span = lowering.source.header(block);
        if call::META.holds(name) {
            let error = Diagnostic::error(format!("a variable cannot be named `{name}`"));
            lowering
                .report
                .push(error.at(&span).with_hint("`module` blocks use that name themselves"));
        }
        let declared =
            block.body.get_attribute("type").map(|of| constraint::read(&of.value, lowering));
        let mut variable = Variable {
            name: name.into(),
            span,
            takes_plain_text: declared.as_ref().is_none_or(Type::is_primitive),
            constraint: declared.unwrap_or(Type::Any),
            default: None,
            nullable: fields::flag(block, "nullable", lowering).unwrap_or(true),
            sensitive: fields::flag(block, "sensitive", lowering).unwrap_or(false),
            validations: Condition::read_all(block, "validation", lowering),
            references: lowering.take_references(),
        };
        if let Some(attribute) = block.body.get_attribute("default") {
            let written =
                fields::literal(&attribute.value, lowering).unwrap_or_else(Value::unknown);
            let default = variable.accept(&written).map_err(|cause| {
                Diagnostic::error(format!("invalid default for variable `{name}`: {cause}"))
                    .at(&lowering.span(attribute))
            });
            variable.default = Some(lowering.report.accept(default).unwrap_or_else(Value::unknown));
        }
        variable
    }

    /// The variable's value when it is given `value`.
    pub fn accept(&self, value: &Value) -> Result<Value, String> {
        if value.is_null() && !self.nullable {
            return self.default.clone().ok_or_else(|| "it must not be null".into());
        }
        convert(&value.clone().marked(self.sensitive), &self.constraint)
    }

    /// The error for a root variable that was given no value.
    pub fn missing(&self) -> Diagnostic {
        let name = &self.name;
        Diagnostic::error(format!("variable `{name}` has no value")).at(&self.span).with_hint(
            format!("set it with -var {name}=VALUE, in a .tfvars file, or as TF_VAR_{name}"),
        )
    }
}

pub struct OutputBlock {
    pub name: String,
    pub span: Span,
    /// `None` only in a module that has errors.
    pub value: Option<Expr>,
    pub sensitive: bool,
    pub preconditions: Vec<Condition>,
    pub references: Vec<Reference>,
    pub depends_on: Vec<Reference>,
}

impl OutputBlock {
    pub fn read(name: &str, block: &Block, lowering: &mut Lowering) -> Self {
        const SCHEMA: Schema = Schema {
            attributes: &["value", "description", "sensitive", "depends_on"],
            blocks: &["precondition"],
            unsupported: &["ephemeral", "deprecated"],
        };
        SCHEMA.check(block, lowering);
        fields::optional_text(block, "description", lowering);
        OutputBlock {
            name: name.into(),
            span: lowering.source.header(block),
            value: fields::required(block, "value", lowering)
                .map(|value| lowering.expression(&value.value)),
            sensitive: fields::flag(block, "sensitive", lowering).unwrap_or(false),
            preconditions: Condition::read_all(block, "precondition", lowering),
            depends_on: meta::depends_on(block, lowering),
            references: lowering.take_references(),
        }
    }
}
