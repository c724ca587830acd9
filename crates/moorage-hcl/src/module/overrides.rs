//! Merges the blocks of override files into those of the other files.

use std::collections::{HashMap, HashSet};

use hcl_edit::structure::{Block, Structure};

use super::folder::Parsed;
use crate::Diagnostic;
use crate::diagnostic::Report;
use crate::syntax::{self, Source};

/// A merged block holds parts of several files, so all are parsed again as one text, in which
/// an offset says which file it is in.
pub fn merge(
    primary: &[Parsed],
    overriding: &[Parsed],
    report: &mut Report,
) -> Result<Parsed, Diagnostic> {
    let mut source = Source::default();
    primary.iter().chain(overriding).for_each(|file| source.append(&file.source));
    let mut all = syntax::parse_body(&source)?.into_blocks();
    let count = primary.iter().map(|file| file.blocks.len()).sum();
    let mut merger = Merger { source: &source, blocks: Vec::new(), positions: HashMap::new() };
    all.by_ref().take(count).for_each(|block| merger.add(block));
    for block in all {
        report.accept(merger.apply(block));
    }
    Ok(Parsed { blocks: merger.blocks, source })
}

struct Merger<'a> {
    source: &'a Source,
    blocks: Vec<Block>,
    /// The blocks with each header, and the one that holds each local value.
    positions: HashMap<String, Vec<usize>>,
}

impl Merger<'_> {
    fn add(&mut self, block: Block) {
        let locals = block.body.attributes().filter(|_| block.has_ident("locals"));
        for name in
            locals.map(|local| format!("local.{}", local.key.as_str())).chain([identity(&block)])
        {
            self.positions.entry(name).or_default().push(self.blocks.len());
        }
        self.blocks.push(block);
    }

    fn apply(&mut self, block: Block) -> Result<(), Diagnostic> {
        let (name, span) = (identity(&block), self.source.header(&block));
        let missing = |name: &str| {
            Diagnostic::error(format!("there is no `{name}` to override"))
                .with_hint("declare it in a file that is not an override file")
        };
        match (block.ident.as_str(), self.positions.get(&name)) {
            (keyword @ ("moved" | "removed" | "import" | "check"), _) => {
                let message = format!("an override file cannot hold `{keyword}` blocks");
                return Err(Diagnostic::error(message).at(&span));
            }
            ("locals", _) if block.labels.is_empty() && block.body.blocks().next().is_none() => {
                for local in block.body.into_attributes() {
                    let name = format!("local.{}", local.key.as_str());
                    let positions = (self.positions.get(&name))
                        .ok_or_else(|| missing(&name).at(&self.source.span_of(&local.key)))?;
                    let body = &mut self.blocks[positions[0]].body;
                    body.remove_attribute(&local.key);
                    body.push(local);
                }
            }
            ("terraform", positions) => {
                for &position in positions.into_iter().flatten() {
                    give_way(&mut self.blocks[position], &block);
                }
                self.add(block);
            }
            ("resource" | "data" | "module" | "variable" | "output" | "provider", Some(found)) => {
                self.check_overridable(&block)?;
                merge_block(&mut self.blocks[found[0]], block);
            }
            // A provider with no alias exists without a block.
            ("provider", None) if !block.body.has_attribute("alias") => self.add(block),
            ("resource" | "data" | "module" | "variable" | "output" | "provider", None) => {
                return Err(missing(&name).at(&span));
            }
            // The module's reader says what is wrong with it.
            _ => self.add(block),
        }
        Ok(())
    }

    fn check_overridable(&self, block: &Block) -> Result<(), Diagnostic> {
        let lifecycle = block.body.get_blocks("lifecycle").flat_map(|nested| &nested.body);
        let fixed = block.body.iter().chain(lifecycle).find(|structure| match structure {
            Structure::Attribute(attribute) => attribute.has_key("depends_on"),
            Structure::Block(nested) => {
                matches!(nested.ident.as_str(), "validation" | "precondition" | "postcondition")
            }
        });
        fixed.map_or(Ok(()), |structure| {
            let error = Diagnostic::error(format!("`{}` cannot be overridden", field(structure)));
            Err(error.at(&self.source.span_of(structure)))
        })
    }
}

/// Such as `resource.a.b` or `provider.google.host`.
fn identity(block: &Block) -> String {
    let alias = block.body.get_attribute("alias").filter(|_| block.has_ident("provider"));
    let labels = block.labels.iter().map(|label| label.as_str());
    let parts = [block.ident.as_str()].into_iter().chain(labels);
    Vec::from_iter(parts.chain(alias.and_then(|alias| alias.value.as_str()))).join(".")
}

/// The name that a structure sets. For a `dynamic` block, that of the blocks it makes.
fn field(structure: &Structure) -> &str {
    match structure {
        Structure::Attribute(attribute) => &attribute.key,
        Structure::Block(block) => match block.labels.first() {
            Some(made) if block.has_ident("dynamic") => made.as_str(),
            _ => &block.ident,
        },
    }
}

/// Each field replaces all of its name, except that `lifecycle` is merged field by field.
fn merge_block(base: &mut Block, mut overriding: Block) {
    if let Some(lifecycle) = base.body.get_blocks_mut("lifecycle").next() {
        for settings in overriding.body.remove_blocks("lifecycle") {
            merge_block(lifecycle, settings);
        }
    }
    remove_fields(base, &overriding.body.iter().map(field).collect());
    base.body.extend(overriding.body);
}

/// Takes from one `terraform` block what a later one sets. Providers are required one by one.
fn give_way(base: &mut Block, overriding: &Block) {
    let required = overriding.body.get_blocks("required_providers").flat_map(|block| &block.body);
    let required = required.map(field).collect();
    base.body
        .get_blocks_mut("required_providers")
        .for_each(|block| remove_fields(block, &required));
    let mut names: HashSet<_> = overriding.body.iter().map(field).collect();
    names.remove("required_providers");
    if names.contains("backend") {
        names.insert("cloud");
    }
    remove_fields(base, &names);
}

fn remove_fields(block: &mut Block, names: &HashSet<&str>) {
    let structures = std::mem::take(&mut block.body).into_iter();
    block.body = structures.filter(|structure| !names.contains(field(structure))).collect();
}
