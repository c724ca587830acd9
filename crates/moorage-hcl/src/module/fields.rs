//! Reads the fields of a block whose schema the language fixes.

use hcl_edit::expr::Expression;
use hcl_edit::structure::{Attribute, Block, Structure};

use crate::expression::constant;
use crate::syntax::Lowering;
use crate::value::{Type, convert};
use crate::{Diagnostic, Span, Value};

pub fn unsupported(name: &str, span: &Span) -> Diagnostic {
    Diagnostic::error(format!("`{name}` is not supported")).at(span)
}

/// The labels of a block, which must be as many as `roles`, and valid names.
pub fn labels<'b, const N: usize>(
    block: &'b Block,
    roles: [&str; N],
    span: &Span,
) -> Result<[&'b str; N], Diagnostic> {
    let labels: Vec<_> = block.labels.iter().map(|label| label.as_str()).collect();
    if let Some(invalid) = labels.iter().find(|label| !is_name(label)) {
        return Err(Diagnostic::error(format!("{invalid:?} is not a valid name"))
            .at(span)
            .with_hint("start with a letter or `_`, and go on with letters, digits, `_` and `-`"));
    }
    labels.try_into().map_err(|_| {
        let keyword = block.ident.as_str();
        let usage: String = roles.iter().map(|role| format!(" \"{role}\"")).collect();
        Diagnostic::error(format!("this `{keyword}` block has the wrong number of labels"))
            .at(span)
            .with_hint(format!("write {keyword}{usage} {{"))
    })
}

pub fn is_name(text: &str) -> bool {
    hcl_edit::Ident::try_new(text).is_ok()
}

/// The names that a block may hold.
pub struct Schema {
    pub attributes: &'static [&'static str],
    pub blocks: &'static [&'static str],
    /// Names that Terraform knows, and that are refused here.
    pub unsupported: &'static [&'static str],
}

impl Schema {
    /// Reports everything in `block` that is not in the schema.
    pub fn check(&self, block: &Block, lowering: &mut Lowering) {
        for (name, span) in self.check_open(block, lowering) {
            let error =
                Diagnostic::error(format!("`{}` has no field `{name}`", block.ident.as_str()));
            let known = self.attributes.iter().chain(self.blocks).copied();
            lowering.report.push(error.at(&span).suggesting(name, known));
        }
    }

    /// Reports misuse of the schema's names, and returns the other names.
    pub fn check_open<'b>(
        &self,
        block: &'b Block,
        lowering: &mut Lowering,
    ) -> Vec<(&'b str, Span)> {
        let mut others = Vec::new();
        for structure in &block.body {
            let (name, span, misplaced, usage) = match structure {
                Structure::Attribute(attribute) => (
                    attribute.key.as_str(),
                    lowering.span(&attribute.key),
                    self.blocks,
                    "a block: write it without `=`",
                ),
                Structure::Block(nested) => (
                    nested.ident.as_str(),
                    lowering.source.header(nested),
                    self.attributes,
                    "an argument: write it with `=`",
                ),
            };
            if self.unsupported.contains(&name) {
                lowering.report.push(unsupported(name, &span));
            } else if misplaced.contains(&name) {
                lowering.report.push(Diagnostic::error(format!("`{name}` is {usage}")).at(&span));
            } else if !self.holds(name) {
                others.push((name, span));
            }
        }
        others
    }

    pub fn holds(&self, name: &str) -> bool {
        [self.attributes, self.blocks, self.unsupported].iter().any(|names| names.contains(&name))
    }
}

/// Reports the argument if it is missing.
pub fn required<'b>(
    block: &'b Block,
    name: &str,
    lowering: &mut Lowering,
) -> Option<&'b Attribute> {
    let missing = || {
        let error =
            Diagnostic::error(format!("this `{}` block needs `{name}`", block.ident.as_str()));
        error.at(&lowering.source.header(block))
    };
    let found = block.body.get_attribute(name).ok_or_else(missing);
    lowering.report.accept(found)
}

/// Reports any block of this name after the first.
pub fn single<'b>(block: &'b Block, name: &'b str, lowering: &mut Lowering) -> Option<&'b Block> {
    for extra in block.body.get_blocks(name).skip(1) {
        let error = Diagnostic::error(format!("only one `{name}` block is allowed here"));
        lowering.report.push(error.at(&lowering.source.header(extra)));
    }
    block.body.get_blocks(name).next()
}

pub fn literal(expression: &Expression, lowering: &mut Lowering) -> Option<Value> {
    let value = constant(&lowering.closed(expression)?);
    lowering.report.accept(value)
}

fn typed(attribute: &Attribute, to: &Type, lowering: &mut Lowering) -> Option<Value> {
    let value = convert(&literal(&attribute.value, lowering)?, to)
        .and_then(
            |value| if value.is_null() { Err("it must not be null".into()) } else { Ok(value) },
        )
        .map_err(|cause| {
            Diagnostic::error(format!("invalid `{}`: {cause}", attribute.key.as_str()))
                .at(&lowering.span(attribute))
        });
    lowering.report.accept(value)
}

pub fn text(attribute: &Attribute, lowering: &mut Lowering) -> Option<String> {
    typed(attribute, &Type::String, lowering)?.as_str().map(str::to_owned)
}

pub fn optional_text(block: &Block, name: &str, lowering: &mut Lowering) -> Option<String> {
    text(block.body.get_attribute(name)?, lowering)
}

pub fn flag(block: &Block, name: &str, lowering: &mut Lowering) -> Option<bool> {
    typed(block.body.get_attribute(name)?, &Type::Bool, lowering)?.as_bool()
}

/// The entries of an argument that must be written as `[…]`.
pub fn entries<'b>(block: &'b Block, name: &str, lowering: &mut Lowering) -> Vec<&'b Expression> {
    let Some(attribute) = block.body.get_attribute(name) else { return Vec::new() };
    let items = attribute.value.as_array().ok_or_else(|| {
        Diagnostic::error(format!("`{name}` must be a list written out in brackets"))
            .at(&lowering.span(attribute))
    });
    lowering.report.accept(items).into_iter().flatten().collect()
}
