//! The `terraform` block.

use hcl_edit::expr::{Expression, ObjectKey};
use hcl_edit::structure::{Attribute, Block};

use super::ProviderName;
use super::fields::{self, Schema};
use crate::syntax::Lowering;
use crate::{Backend, Body, Diagnostic, RequiredProvider, RequiredVersion, Value};

#[derive(Default)]
pub struct Settings {
    pub backend: Option<Backend>,
    pub required_versions: Vec<RequiredVersion>,
    pub required_providers: Vec<RequiredProvider>,
    /// The aliases that callers must pass in.
    pub configuration_aliases: Vec<ProviderName>,
}

const SCHEMA: Schema = Schema {
    attributes: &["required_version"],
    blocks: &["backend", "provider_meta", "required_providers"],
    unsupported: &["cloud", "encryption", "experiments", "language", "state_store"],
};

impl Settings {
    pub fn read(&mut self, block: &Block, is_root: bool, lowering: &mut Lowering) {
        SCHEMA.check(block, lowering);
        if let Some(attribute) = block.body.get_attribute("required_version")
            && let Some(constraint) = fields::text(attribute, lowering)
        {
            self.required_versions
                .push(RequiredVersion { constraint, span: lowering.span(attribute) });
        }
        for backend in block.body.get_blocks("backend") {
            let outcome = self.read_backend(backend, is_root, lowering);
            lowering.report.accept(outcome);
        }
        // It only tags the user agent of a provider's requests, so it is checked and dropped.
        for tag in block.body.get_blocks("provider_meta") {
            lowering.report.accept(fields::labels(tag, ["PROVIDER"], &lowering.source.header(tag)));
            literal_body(tag, lowering);
        }
        for requirements in block.body.get_blocks("required_providers") {
            for nested in requirements.body.blocks() {
                let error = Diagnostic::error("`required_providers` cannot hold blocks")
                    .with_hint("write NAME = { … }");
                lowering.report.push(error.at(&lowering.source.header(nested)));
            }
            for attribute in requirements.body.attributes() {
                self.read_requirement(attribute, lowering);
            }
        }
    }

    fn read_backend(
        &mut self,
        block: &Block,
        is_root: bool,
        lowering: &mut Lowering,
    ) -> Result<(), Diagnostic> {
        let span = lowering.source.header(block);
        let [kind] = fields::labels(block, ["KIND"], &span)?;
        if !is_root {
            return Err(Diagnostic::error("only the root module can have a `backend`").at(&span));
        }
        if let Some(first) = &self.backend {
            return Err(Diagnostic::error(format!(
                "a `backend` is already declared at {}",
                first.span
            ))
            .at(&span));
        }
        self.backend =
            Some(Backend { kind: kind.into(), body: literal_body(block, lowering), span });
        Ok(())
    }

    fn read_requirement(&mut self, attribute: &Attribute, lowering: &mut Lowering) {
        let (name, span) = (attribute.key.to_string(), lowering.span(attribute));
        let mut required = RequiredProvider { name, source: None, version: None, span };
        let Expression::Object(object) = &attribute.value else {
            required.version = fields::text(attribute, lowering);
            return self.required_providers.push(required);
        };
        for (key, value) in object {
            let (value, span) = (value.expr(), lowering.span(value.expr()));
            let key = match key {
                ObjectKey::Ident(name) => name.as_str(),
                ObjectKey::Expression(key) => key.as_str().unwrap_or_default(),
            };
            match (key, value) {
                ("source", Expression::String(text)) => required.source = Some(text.to_string()),
                ("version", Expression::String(text)) => required.version = Some(text.to_string()),
                ("configuration_aliases", Expression::Array(aliases)) => {
                    let aliases = aliases.iter().map(|alias| ProviderName::read(alias, &span));
                    self.configuration_aliases.extend(aliases.filter_map(|alias| lowering.report.accept(alias)));
                }
                _ => lowering.report.push(
                    Diagnostic::error(format!("invalid `{key}` in a provider requirement"))
                        .at(&span)
                        .with_hint("it takes the strings `source` and `version`, and the list `configuration_aliases`"),
                ),
            }
        }
        self.required_providers.push(required);
    }
}

fn literal_body(block: &Block, lowering: &mut Lowering) -> Body {
    let mut body = Body::default();
    for attribute in block.body.attributes() {
        let value = fields::literal(&attribute.value, lowering).unwrap_or_else(Value::unknown);
        body.attributes.push(crate::Attribute {
            name: attribute.key.to_string(),
            value,
            span: lowering.span(attribute),
        });
    }
    for nested in block.body.blocks() {
        let (name, span) = (nested.ident.to_string(), lowering.source.header(nested));
        lowering.report.accept(fields::labels(nested, [], &span));
        body.blocks.push(crate::Block {
            name,
            body: literal_body(nested, lowering),
            span,
            unknown: false,
        });
    }
    body
}
