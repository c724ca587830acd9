//! `moorage audit`, which only reads, and needs neither files nor a state.

mod addons;
mod site;
pub mod sweep;

use jiff::Timestamp;
use moorage_audit::{Options, audit};
use moorage_core::Problem;
use serde_json::json;

use self::site::{Ground, Site};
use crate::{
    Exit, Result,
    arguments::{Global, audit::Audit},
    interrupt,
    render::Console,
};

pub async fn run(arguments: Audit, global: &Global, console: &Console) -> Result<Exit> {
    console.document(json!({"format_version": 1, "findings": []}));
    let Audit { place, network, manifest, html } = arguments;
    let ground = Ground::given(place).ok_or_else(|| Problem::new("give --project or --region"))?;
    let given = addons::given_manifests(&manifest, global, console)?;
    let source = addons::source_of(&manifest);
    let site = Site::open(ground, global).await?;
    let read = async {
        let mut inventory = site.inventory().await?;
        let insides =
            addons::look_inside(&site, given, &source, &mut inventory, global, console).await?;
        Result::Ok((inventory, insides))
    };
    let stop = interrupt::watch()?;
    let (inventory, insides) =
        stop.run_until_cancelled(read).await.ok_or_else(interrupt::problem)??;

    let options = Options { networks: network, insides, flags: flags_to_repeat(global) };
    let report = audit(&inventory, &options, Timestamp::now())?;
    drop(inventory);
    if let Some(path) = html {
        std::fs::write(&path, report.to_html())
            .map_err(|error| Problem::new(format!("cannot write {}: {error}", path.display())))?;
        console.inform(&format!("wrote {}", path.display()));
    }
    if global.json {
        console.document(report.to_json());
        console.add_to_document("warnings", crate::render::json::problems(&console.warnings()));
    } else {
        console.say(&report.to_text());
    }
    Ok(if report.findings.is_empty() { Exit::Done } else { Exit::ChangesPending })
}

/// A command that was suggested for a sandbox must never reach the real cloud.
fn flags_to_repeat(global: &Global) -> Vec<String> {
    let sandbox = global.sandbox.iter().map(|url| match url {
        Some(url) => format!("--sandbox={url}"),
        None => "--sandbox".to_owned(),
    });
    let kubeconfig =
        global.kubeconfig.iter().map(|path| format!("--kubeconfig={}", path.display()));
    sandbox
        .chain(global.state.iter().map(|url| format!("--state={url}")))
        .chain(kubeconfig)
        .collect()
}
