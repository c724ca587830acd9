//! The runner, against the real tools.

use anyhow::Result;
use moorage_testbed::{
    Answer, DISCOVERY_DOCUMENTS, GOOGLE_PROVIDER_VERSION, Moto, OPENTOFU_VERSION, Python, Tofu,
    copy_case, discovery_document,
};

#[test]
fn the_pinned_provider_installs_without_a_request() -> Result<()> {
    let case = copy_case("5-no-rebuild")?;
    let tofu = Tofu::new(&case)?;
    tofu.init()?;

    let versions = tofu.run(&["version"])?;
    assert!(versions.contains(&format!("OpenTofu v{OPENTOFU_VERSION}")), "{versions}");
    assert!(versions.contains(&format!("google v{GOOGLE_PROVIDER_VERSION}")), "{versions}");
    assert_eq!(tofu.refused(), [""; 0]);
    Ok(())
}

#[test]
fn the_console_tells_values_from_errors() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let tofu = Tofu::new(&folder)?;

    assert_eq!(tofu.console(r#"upper("a")"#)?, Answer::Value(r#""A""#.into()));
    let answer = tofu.console("nonesuch(1)")?;
    assert!(matches!(&answer, Answer::Error(text) if text.contains("nonesuch")), "{answer:?}");
    Ok(())
}

#[test]
fn boto3_reaches_moto_and_nothing_else() -> Result<()> {
    let moto = Moto::start()?;
    let python = Python::new()?.with_endpoint(moto.url());

    let script = "import boto3; print(boto3.client('sts').get_caller_identity()['Account'])";
    assert_eq!(python.run(script)?, "123456789012\n");
    assert_eq!(python.refused(), [""; 0]);
    assert!(python.botocore_data()?.join("ec2").is_dir());
    Ok(())
}

#[test]
fn each_discovery_document_describes_the_api_that_it_is_named_for() -> Result<()> {
    for name in DISCOVERY_DOCUMENTS {
        assert_eq!(discovery_document(name)?["id"], name.replace('.', ":"));
    }
    Ok(())
}
