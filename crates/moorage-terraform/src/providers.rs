//! The providers that moorage stands in for, and their blocks as the settings of connections.

use std::{collections::BTreeMap, sync::LazyLock};

use moorage_core::{ConnectionName, Declared, Fields, Problem};
use moorage_hcl::{Body, Configuration, Span};

use crate::{Environment, Findings, binding::bind, json, names, place, shape::Shape};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Provider {
    Google,
    GoogleBeta,
    Kubernetes,
    /// All those whose resources exist only in the ledger. They have no settings.
    Local,
}

const NAMES: [(&str, Provider); 8] = [
    ("google", Provider::Google),
    ("google-beta", Provider::GoogleBeta),
    ("kubernetes", Provider::Kubernetes),
    ("external", Provider::Local),
    ("null", Provider::Local),
    ("random", Provider::Local),
    ("terraform", Provider::Local),
    ("time", Provider::Local),
];

/// By the names that the files may call them.
pub(crate) fn by_name(configuration: &Configuration) -> BTreeMap<String, Provider> {
    let renamed = configuration.required_providers().filter_map(|required| {
        let source = required.source.as_deref()?.rsplit('/').next()?;
        let (_, provider) = NAMES.iter().find(|(name, _)| *name == source)?;
        Some((required.name.clone(), *provider))
    });
    NAMES.map(|(name, provider)| (name.to_owned(), provider)).into_iter().chain(renamed).collect()
}

impl Provider {
    pub fn has_types_of(self, other: Self) -> bool {
        self == other || (self, other) == (Self::GoogleBeta, Self::Google)
    }

    pub fn connection(self, key: &str) -> ConnectionName {
        ConnectionName::new(if self == Self::Local { "local" } else { key })
    }

    fn shape(self) -> &'static Shape {
        static GOOGLE: LazyLock<Shape> = LazyLock::new(|| Shape::of(moorage_gcp::settings()));
        static KUBERNETES: LazyLock<Shape> = LazyLock::new(|| Shape::of(moorage_kube::settings()));
        static NONE: LazyLock<Shape> = LazyLock::new(Shape::default);
        match self {
            Self::Google | Self::GoogleBeta => &GOOGLE,
            Self::Kubernetes => &KUBERNETES,
            Self::Local => &NONE,
        }
    }

    /// What is written wins over the environment, and the environment over a default.
    pub fn settings(
        self,
        block: Option<(&Body, &Span)>,
        environment: &Environment,
        findings: &mut Findings,
    ) -> Declared {
        let mut settings = block.map_or_else(Declared::default, |(body, span)| {
            let body = json::with_blocks(self.shape(), body, findings);
            names::check_evaluated(self.shape(), &body, "the provider block", findings);
            bind(self.shape(), &body, span, findings)
        });
        settings.fields.retain(|_, value| value.as_text() != Some(""));
        settings.places.retain(|path, _| settings.fields.contains_key(path));
        let mut environment = match self {
            Self::Google => environment.google.clone(),
            Self::GoogleBeta => environment.google.clone().with("beta", true),
            Self::Kubernetes => environment.kubernetes.clone(),
            Self::Local => Fields::new(),
        };
        // These are two ways to say one thing, so either in the block overrides both.
        let identities = ["credentials", "access_token"];
        if identities.iter().any(|path| settings.places.contains_key(*path)) {
            environment.retain(|path, _| !identities.contains(&path.as_str()));
        }
        environment.retain(|path, _| !settings.places.contains_key(path));
        settings.fields.extend(environment);
        settings
    }
}

/// Constraints on the versions of programs that moorage does not run.
pub(crate) fn name_version_constraints(configuration: &Configuration, findings: &mut Findings) {
    let of_terraform = configuration.required_versions().map(|required| &required.span);
    let providers =
        configuration.required_providers().filter(|required| required.version.is_some());
    let mut lines: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for span in of_terraform.chain(providers.map(|required| &required.span)) {
        lines.entry(&span.file).or_default().push(span);
    }
    for spans in lines.values_mut() {
        spans.sort_by_key(|span| span.line);
        let others: Vec<_> = spans[1..].iter().map(|span| span.line.to_string()).collect();
        let also = if others.is_empty() {
            String::new()
        } else {
            format!(" (also on line {})", others.join(", "))
        };
        let message = format!(
            "this version constraint is not checked{also}: moorage runs neither Terraform nor its providers"
        );
        findings.warn(Problem::new(message).at(&place(spans[0])));
    }
}
