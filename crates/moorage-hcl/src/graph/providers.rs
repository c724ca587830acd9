//! Which provider configuration each name stands for in each module.

use std::collections::BTreeMap;

use super::{Graph, NodeKind, ProviderLink, SiteId};
use crate::diagnostic::Report;
use crate::module::ProviderName;
use crate::{Diagnostic, Span};

/// For each site, the providers that it configures or is passed.
#[derive(Default)]
pub struct Providers(Vec<BTreeMap<ProviderName, ProviderLink>>);

impl Providers {
    /// Sites must be added in order, each after its caller.
    pub fn add_site(&mut self, graph: &mut Graph, id: SiteId, report: &mut Report) {
        let mut links = self.passed(graph, id, report);
        let module = graph.site(id).module.clone();
        let caller = graph.site(id).caller.as_ref().map(|caller| caller.call.clone());
        let restricted_call =
            (graph.lineage(id).filter_map(|site| Some(site.caller.as_ref()?.call.clone())))
                .find(|call| call.repetition.is_some() || !call.depends_on.is_empty());
        for block in &module.providers {
            // In a called module, an empty block only says that a provider is expected.
            if caller.is_some()
                && block.content.is_empty()
                && (block.name.alias.is_none() || links.contains_key(&block.name))
            {
                continue;
            }
            if let Some(call) = &restricted_call {
                let message = format!(
                    "module `{}` configures a provider at {}, so it cannot have `count`, `for_each` or `depends_on`",
                    call.name, block.span
                );
                report.push(
                    Diagnostic::error(message)
                        .at(&call.span)
                        .with_hint("pass the provider in with `providers`"),
                );
            }
            let node = graph.add(id, NodeKind::Provider(block.clone()));
            graph.sites[id.0].members.push(node);
            let key = format!("{}{}", graph.site(id).prefix, block.name).into();
            let link =
                ProviderLink { key, name: block.name.name.as_str().into(), block: Some(node) };
            if links.insert(block.name.clone(), link).is_some() {
                let message =
                    format!("provider `{}` is both configured here and passed in", block.name);
                report.push(Diagnostic::error(message).at(&block.span));
            }
        }
        if let Some(call) = &caller {
            for alias in &module.settings.configuration_aliases {
                if alias.alias.is_some() && !links.contains_key(alias) {
                    let message = format!(
                        "module `{}` needs provider `{alias}` in its `providers`",
                        call.name
                    );
                    report.push(Diagnostic::error(message).at(&call.span));
                    links.insert(alias.clone(), unconfigured(alias));
                }
            }
        }
        self.0.push(links);
    }

    fn passed(
        &self,
        graph: &Graph,
        id: SiteId,
        report: &mut Report,
    ) -> BTreeMap<ProviderName, ProviderLink> {
        let Some(caller) = &graph.site(id).caller else { return BTreeMap::new() };
        let passed = caller.call.providers.iter();
        passed
            .map(|(inner, (outer, span))| {
                (inner.clone(), self.resolve(graph, caller.site, outer, span, report))
            })
            .collect()
    }

    /// A provider with no alias is inherited from the caller, and needs no block at all.
    pub fn resolve(
        &self,
        graph: &Graph,
        id: SiteId,
        name: &ProviderName,
        span: &Span,
        report: &mut Report,
    ) -> ProviderLink {
        let (site, links) = (graph.site(id), &self.0[id.0]);
        match (links.get(name), &name.alias, &site.caller) {
            (Some(link), ..) => return link.clone(),
            (None, None, Some(caller)) => {
                return self.resolve(graph, caller.site, name, span, report);
            }
            (None, Some(_), _) if !site.module.incomplete && !report.is_full() => {
                let known: Vec<_> = links.keys().map(ProviderName::to_string).collect();
                let error =
                    Diagnostic::error(format!("provider `{name}` is not configured")).at(span);
                report.push(error.suggesting(&name.to_string(), known.iter().map(String::as_str)));
            }
            (None, ..) => {}
        }
        unconfigured(name)
    }
}

fn unconfigured(name: &ProviderName) -> ProviderLink {
    ProviderLink { key: name.to_string().into(), name: name.name.as_str().into(), block: None }
}
