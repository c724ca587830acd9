//! `helm template`. Helm never hears of the cluster, and keeps no release there.

use std::{ffi::OsStr, io, path::Path, process::Stdio};

use moorage_engine::CloudError;
use tokio::{io::AsyncWriteExt, process::Command};

use super::{Options, Text, refusal};
use crate::Recipe;

pub(super) enum Chart<'a> {
    At(&'a Path),
    In { repository: &'a str, chart: &'a str },
}

pub(super) async fn template(
    options: &Options,
    recipe: &Recipe,
    chart: Chart<'_>,
) -> Result<Text, CloudError> {
    let program = options.helm.as_deref().unwrap_or(OsStr::new("helm"));
    let mut helm = Command::new(program);
    // Values go by a pipe, as they may hold secrets. With `=` and `--`, no text becomes a flag.
    helm.args(["template", "--include-crds", "--skip-tests", "--values=-"]);
    helm.arg(format!("--namespace={}", recipe.namespace));
    helm.args(recipe.kubernetes_version.iter().map(|version| format!("--kube-version={version}")));
    let chart = match chart {
        Chart::At(path) => {
            std::path::absolute(path).unwrap_or_else(|_| path.into()).into_os_string()
        }
        Chart::In { repository, chart } => {
            helm.arg(format!("--version={}", recipe.version));
            if repository.starts_with("oci://") {
                format!("{}/{chart}", repository.trim_end_matches('/')).into()
            } else {
                helm.arg(format!("--repo={repository}"));
                chart.into()
            }
        }
    };
    helm.arg("--").arg(&recipe.release).arg(chart);
    // Helm prefers a folder of the chart's name, if there is one where it runs.
    let empty = tempfile::tempdir()
        .map_err(|error| refusal(format!("cannot make a folder for Helm: {error}")))?;
    helm.current_dir(&empty).kill_on_drop(true);
    helm.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());

    let failure = |error: io::Error| {
        match error.kind() {
        io::ErrorKind::NotFound => refusal(format!("its chart needs the program {}, which is not installed", program.display()))
            .hint("install Helm 3.8 or later, set MOORAGE_HELM to its path, or pass --cloud-only to leave addons alone"),
        _ => refusal(format!("cannot run {}: {error}", program.display())),
    }
    };
    let mut child = helm.spawn().map_err(failure)?;
    let (pipe, values) = (
        child.stdin.take(),
        if recipe.values.is_null() { "{}".to_owned() } else { recipe.values.to_string() },
    );
    // If Helm ends before it has read them, its own error says why.
    let feed = async move {
        _ = pipe?.write_all(values.as_bytes()).await;
        Some(())
    };
    let (_, output) = tokio::join!(feed, child.wait_with_output());
    let output = output.map_err(failure)?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        let said: Vec<_> = said
            .lines()
            .filter(|line| !line.is_empty() && !line.starts_with("Use --debug"))
            .collect();
        return Err(refusal(format!(
            "Helm failed ({}): {}",
            output.status,
            said.join(" ").trim_start_matches("Error: ")
        )));
    }
    let yaml =
        String::from_utf8(output.stdout).map_err(|_| refusal("Helm's output is not UTF-8"))?;
    Ok(Text { name: "Helm's output".to_owned(), yaml })
}
