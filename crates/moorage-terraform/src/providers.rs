//! Provider blocks, as the settings of connections.

use std::{collections::BTreeSet, sync::LazyLock};

use moorage_core::{Declared, Fields, Problem};
use moorage_hcl::{Body, Configuration, Span};

use crate::{Findings, binding::bind, names, place, shape::Shape};

static SETTINGS: LazyLock<Shape> = LazyLock::new(|| Shape::of(moorage_gcp::settings()));

/// What the files may call the Google provider.
pub(crate) fn google_names(configuration: &Configuration) -> BTreeSet<String> {
    const NAMES: [&str; 2] = ["google", "google-beta"];
    let renamed = configuration.required_providers().filter(|required| {
        let source = required.source.as_deref().unwrap_or_default();
        source.rsplit('/').next().is_some_and(|name| NAMES.contains(&name))
    });
    renamed.map(|required| required.name.clone()).chain(NAMES.map(String::from)).collect()
}

/// What is written wins over the environment, and the environment over a default.
pub(crate) fn settings(
    block: Option<(&Body, &Span)>,
    environment: &Fields,
    findings: &mut Findings,
) -> Declared {
    let mut settings = block.map_or_else(Declared::default, |(body, span)| {
        names::check_evaluated(&SETTINGS, body, "the provider block", findings);
        bind(&SETTINGS, body, span, findings)
    });
    settings.fields.retain(|_, value| value.as_text() != Some(""));
    settings.places.retain(|path, _| settings.fields.contains_key(path));
    let mut environment = environment.clone();
    // These are two ways to say one thing, so either in the block overrides both.
    let identities = ["credentials", "access_token"];
    if identities.iter().any(|path| settings.places.contains_key(*path)) {
        environment.retain(|path, _| !identities.contains(&path.as_str()));
    }
    settings
        .fields
        .extend(environment.into_iter().filter(|(path, _)| !settings.places.contains_key(path)));
    settings
}

/// Constraints on the versions of programs that moorage does not run.
pub(crate) fn name_version_constraints(configuration: &Configuration, findings: &mut Findings) {
    let of_terraform = configuration.required_versions().map(|required| &required.span);
    let providers =
        configuration.required_providers().filter(|required| required.version.is_some());
    let places: Vec<_> =
        of_terraform.chain(providers.map(|required| &required.span)).map(place).collect();
    if let Some((first, others)) = places.split_first() {
        let others: String =
            others.iter().map(|place| format!(", nor the one at {place}")).collect();
        let message = format!(
            "moorage runs neither Terraform nor its providers, and does not check this version constraint{others}"
        );
        findings.warn(Problem::new(message).at(first));
    }
}
