//! `moorage check`, a gate for Terraform's plans. It only reads.

use std::{io::Read, path::Path};

use jiff::Timestamp;
use moorage_audit::Finding;
use moorage_check::{Fault, Plan, Report};
use moorage_core::Problem;
use serde_json::json;

use crate::{
    Exit, Result,
    arguments::{
        Global,
        check::{Check, Format},
    },
    deployment::{Deployment, Venue},
    home::{Root, Section},
    interrupt,
    render::{self, Console},
};

pub async fn run(arguments: Check, global: &Global, console: &Console) -> Result<Exit> {
    console.document(json!({"format_version": 1, "findings": []}));
    if global.json && arguments.format == Format::Sarif {
        return Err(Problem::new("give either --json or --format sarif").into());
    }
    let file = arguments.plan.display().to_string();
    let bytes = read(&arguments.plan)
        .map_err(|error| Problem::new(format!("cannot read {file}: {error}")))?;
    let plan = Plan::parse(&file, &bytes)?;

    let mut report = Report::default();
    if !arguments.offline {
        // There is no state. The store is only where a sandbox in this process has its data.
        let venue = Venue::open(global, Root::beside(global, Path::new("."))?).await?;
        let clouds = Deployment::at(&venue, Section::Workspace("default".into())).clouds().await?;
        let settings = moorage_gcp::settings_from_environment(&|name| std::env::var(name).ok());
        let check = moorage_check::in_the_cloud(&plan, &clouds.google, &settings);
        report =
            interrupt::watch()?.run_until_cancelled(check).await.ok_or_else(interrupt::problem)?;
    }
    report.faults.splice(..0, moorage_check::replacements(&plan));
    console.warn(&report.warnings);

    let unchecked = Problem::new("the plan is not fully checked")
        .hint("--offline checks only what needs no cloud");
    let errors =
        report.errors.iter().cloned().chain((!report.errors.is_empty()).then_some(unchecked));
    let errors: Vec<_> = errors.collect();
    if !report.faults.is_empty() {
        console.warn(&errors);
    }
    print(&report, arguments.format, &file, console);
    // Findings stand whatever else is unknown, but no gate may pass on what was not seen.
    match (&report.faults[..], &errors[..]) {
        ([], []) => Ok(Exit::Done),
        ([], _) => Err(errors),
        _ => Ok(Exit::ChangesPending),
    }
}

fn read(path: &Path) -> std::io::Result<Vec<u8>> {
    if path != Path::new("-") {
        return std::fs::read(path);
    }
    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes).map(|_| bytes)
}

fn print(report: &Report, format: Format, file: &str, console: &Console) {
    let now = Timestamp::now();
    let describe = |Fault { address, finding, .. }: &Fault| {
        let mut json = finding.to_json(now);
        json["address"] = address.as_str().into();
        json
    };
    let document = json!({
        "format_version": 1,
        "findings": Vec::from_iter(report.faults.iter().map(describe)),
        "warnings": render::json::problems(&console.warnings()),
    });
    let findings: Vec<_> = report.faults.iter().map(|fault| fault.finding.clone()).collect();
    console.say(&match (format, findings.len()) {
        (Format::Json, _) => format!("{document:#}\n"),
        (Format::Sarif, _) => format!("{:#}\n", moorage_check::sarif(report, file)),
        (Format::Text, 0) if report.errors.is_empty() => "No findings.\n".to_owned(),
        (Format::Text, 0) => String::new(),
        (Format::Text, 1) => format!("{}\n1 finding.\n", Finding::table(&findings, now)),
        (Format::Text, count) => format!("{}\n{count} findings.\n", Finding::table(&findings, now)),
    });
    console.document(document);
}
