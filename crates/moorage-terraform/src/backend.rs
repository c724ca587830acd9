//! Where the files say that state is kept.

use std::{path::Path, sync::LazyLock};

use moorage_core::{Field, Fields, Problem, Schema, Type};

use crate::{Findings, binding::bind, names, place, shape::Shape};

/// Our state goes in a folder of this name, beside Terraform's objects and never among them.
const PREFIX: &str = "moorage";
const FOLDER: &str = ".moorage";
const STATE_FILE: &str = "terraform.tfstate";

#[derive(Clone, Debug, PartialEq)]
pub enum Backend {
    /// Relative to the files.
    Folder(std::path::PathBuf),
    /// `credentials` has the settings that the block shares with a provider block.
    Gcs { url: String, credentials: Fields },
}

/// Where Terraform keeps its own state for one workspace.
#[derive(Clone, Debug, PartialEq)]
pub enum TerraformState {
    /// Relative to the files.
    File(std::path::PathBuf),
    /// The object `name`, directly under `url`.
    Gcs { url: String, name: String, credentials: Fields },
}

impl TerraformState {
    /// `None` for a backend that moorage does not read.
    pub fn of(block: Option<&moorage_hcl::Backend>, workspace: &str) -> Option<Self> {
        Some(match Backend::of(block).ok()? {
            Backend::Gcs { url, credentials } => {
                let url = url.strip_suffix(PREFIX)?.trim_end_matches('/').to_owned();
                Self::Gcs { url, name: format!("{workspace}.tfstate"), credentials }
            }
            Backend::Folder(_) if workspace == "default" => {
                let path = block.and_then(|block| block.body.attribute("path")?.value.as_str());
                Self::File(path.filter(|path| !path.is_empty()).unwrap_or(STATE_FILE).into())
            }
            Backend::Folder(_) => {
                Self::File(["terraform.tfstate.d", workspace, STATE_FILE].iter().collect())
            }
        })
    }
}

static GCS: LazyLock<Schema> = LazyLock::new(|| {
    let text = |name| Field::new(name, Type::Text);
    Schema::new(vec![
        text("bucket"),
        text("prefix"),
        text("credentials").secret(),
        text("access_token").secret(),
        text("impersonate_service_account"),
        Field::new("impersonate_service_account_delegates", Type::texts()),
    ])
});

static LOCAL: LazyLock<Schema> =
    LazyLock::new(|| Schema::new(vec![Field::new("path", Type::Text)]));

impl Backend {
    pub fn of(block: Option<&moorage_hcl::Backend>) -> Result<Self, Vec<Problem>> {
        let Some(block) = block else { return Ok(Self::Folder(FOLDER.into())) };
        let header = place(&block.span);
        let schema: &'static Schema = match block.kind.as_str() {
            "gcs" => &GCS,
            "local" => &LOCAL,
            other => {
                return Err(Problem::new(format!(
                    "moorage does not support the `{other}` backend"
                ))
                .hint("say where its state goes with --state: a folder, gs://… or s3://…")
                .at(&header)
                .into());
            }
        };
        let (shape, mut findings) = (Shape::of(schema), Findings::default());
        names::check_evaluated(&shape, &block.body, "the backend block", &mut findings);
        let mut fields = bind(&shape, &block.body, &block.span, &mut findings).fields;
        if !findings.errors.is_empty() {
            return Err(findings.errors);
        }
        if block.kind == "local" {
            // Terraform states in one folder differ by file name, and so must ours.
            let path = Path::new(fields.text("path").unwrap_or_default());
            let mut folder = path.parent().unwrap_or(Path::new("")).join(FOLDER);
            folder.extend(path.file_name().filter(|name| *name != STATE_FILE));
            return Ok(Self::Folder(folder));
        }
        let Some(bucket) = fields.text("bucket").filter(|bucket| !bucket.is_empty()) else {
            return Err(Problem::new("the `gcs` backend names no bucket")
                .hint("write `bucket` in the block, or give --state gs://BUCKET/PREFIX")
                .at(&header)
                .into());
        };
        let prefix = fields.text("prefix").unwrap_or_default().split('/').filter(|s| !s.is_empty());
        let path: Vec<_> = [bucket].into_iter().chain(prefix).chain([PREFIX]).collect();
        let url = format!("gs://{}", path.join("/"));
        fields.retain(|name, _| !["bucket", "prefix"].contains(&name.as_str()));
        Ok(Self::Gcs { url, credentials: fields })
    }
}
