//! What a store takes from its environment.

use std::process::Command;

use moorage_testbed::RefusingProxy;

use crate::backend::{Backend, on_backends};
use crate::other_process::{OtherProcess, SANDBOX};

on_backends!([gcs, s3]:
    the_sandbox_is_reached_with_no_proxy_and_no_search_for_credentials,
    missing_credentials_are_an_error_that_says_what_to_set,
);

on_backends!([s3]: aws_settings_come_from_the_environment_or_the_profile);

/// A process with no credentials, whose requests beyond 127.0.0.1 all end at `dead_end`.
fn confined(backend: &Backend, dead_end: &RefusingProxy) -> Command {
    let mut command = OtherProcess::command(backend);
    command.env("HOME", backend.scratch()).env("GCE_METADATA_HOST", dead_end.address().to_string());
    command.env("AWS_EC2_METADATA_DISABLED", "true").env("NO_PROXY", "127.0.0.1");
    command.env("HTTP_PROXY", dead_end.url()).env("HTTPS_PROXY", dead_end.url());
    command
}

async fn the_sandbox_is_reached_with_no_proxy_and_no_search_for_credentials(backend: Backend) {
    let dead_end = RefusingProxy::start().unwrap();
    let mut command = confined(&backend, &dead_end);
    command.env_remove("NO_PROXY").env("AWS_ENDPOINT_URL", dead_end.url());

    assert_eq!(OtherProcess::start(command).outcome().await, "locked");
    assert_eq!(dead_end.refused(), [""; 0]);
}

async fn missing_credentials_are_an_error_that_says_what_to_set(backend: Backend) {
    let dead_end = RefusingProxy::start().unwrap();
    let mut command = confined(&backend, &dead_end);
    command.env_remove(SANDBOX);

    let outcome = OtherProcess::start(command).outcome().await;

    let is_gcs = backend.location().to_string().starts_with("gs:");
    let variable = if is_gcs { "GOOGLE_APPLICATION_CREDENTIALS" } else { "AWS_PROFILE" };
    assert!(outcome.starts_with("no usable") && outcome.contains(variable), "{outcome}");
    assert!(outcome.len() < 300, "{outcome}");
}

async fn aws_settings_come_from_the_environment_or_the_profile(backend: Backend) {
    let dead_end = RefusingProxy::start().unwrap();
    let (url, wrong_url) = (backend.url(), dead_end.url());
    let config = backend.scratch().join("config");
    let profile = "[profile team]\naws_access_key_id = a\naws_secret_access_key = b";
    std::fs::write(&config, format!("{profile}\nregion = eu-west-1\nendpoint_url = {url}\n"))
        .unwrap();
    let from_profile = [("AWS_CONFIG_FILE", config.to_str().unwrap()), ("AWS_PROFILE", "team")];
    let from_environment = [
        ("AWS_ACCESS_KEY_ID", "a"),
        ("AWS_SECRET_ACCESS_KEY", "b"),
        ("AWS_ENDPOINT_URL", &wrong_url),
        ("AWS_ENDPOINT_URL_S3", &url),
    ];

    for settings in [&from_profile[..], &from_environment] {
        let mut command = confined(&backend, &dead_end);
        command.env_remove(SANDBOX).envs(settings.iter().copied());

        assert_eq!(OtherProcess::start(command).outcome().await, "locked");

        assert!(backend.open().await.force_unlock().await.unwrap().is_some());
    }
    assert_eq!(dead_end.refused(), [""; 0]);
}
