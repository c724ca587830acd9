//! `moorage why`.

use moorage_core::{Nature, ResourceId, Verdict};
use moorage_engine::Explanation;
use serde_json::json;

use crate::{
    Result,
    arguments::{Global, Why},
    input::Subject,
    job::cloud_only_warning,
    manifests::Extent,
    render::Console,
};

pub async fn run(arguments: &Why, global: &Global, console: &Console) -> Result<()> {
    let subject = Subject::find(&arguments.folder, global, console)?;
    let (input, deployment, _) =
        subject.open(&arguments.variables, Extent::Partial, global, console).await?;
    console.warn(global.cloud_only.then(cloud_only_warning).as_slice());
    let (state, clouds) = (deployment.read_state().await?, deployment.clouds().await?);
    let connectors = clouds.connectors();
    let mut by_address =
        state.ledger.records.iter().filter(|(address, _)| address.as_str() == arguments.id);
    let id =
        by_address.next().map_or_else(|| relative(&arguments.id), |(_, record)| record.id.clone());

    let explanation = input.engine(&connectors).explain(&state.ledger, &id, global.cloud_only);
    let Explanation { kind, verdict, address, sighting, warnings, .. } = explanation.await?;
    console.warn(&warnings);
    let consequence = match (&verdict, sighting.as_ref().map(|sighting| sighting.nature)) {
        (Verdict::Derived(_), Some(Nature::Data)) => {
            "a destroy keeps it, unless --delete-data is given"
        }
        (Verdict::Derived(_), _) => "it is deleted with its cluster",
        (Verdict::Owned(_), _) => "it is this deployment's to change and delete",
        (Verdict::Likely(_), _) => "a destroy keeps and lists it, unless --include names it",
        (Verdict::Foreign(_), _) => "moorage never writes to it",
    };
    let mut evidence = Vec::new();
    if let Some(sighting) = &sighting {
        evidence.extend(
            sighting
                .signature
                .iter()
                .map(|signature| format!("signed by a controller {signature}")),
        );
        evidence.extend(sighting.ties.iter().map(|tie| format!("bears {tie}")));
        evidence
            .extend(sighting.vouches_for.iter().map(|identity| format!("vouches for {identity}")));
        evidence.extend(sighting.holds.iter().map(|held| format!("holds {held}")));
    } else {
        evidence.extend(address.iter().map(|address| format!("recorded as {address}")));
    }

    let (name, because) = (verdict.name(), verdict.because());
    let lines: String = evidence.iter().map(|line| format!("    {line}\n")).collect();
    console.say(&format!("{id}\n  {name}: {because}\n{lines}  so {consequence}\n"));
    console.document(json!({
        "format_version": 1,
        "id": id,
        "kind": kind,
        "address": address,
        "verdict": name,
        "because": because,
        "evidence": evidence,
    }));
    Ok(())
}

/// Google's own tools print a resource as its URL.
fn relative(text: &str) -> ResourceId {
    let in_url = text.find("/projects/").filter(|_| text.contains("//"));
    ResourceId::new(in_url.map_or(text, |slash| &text[slash + 1..]))
}
