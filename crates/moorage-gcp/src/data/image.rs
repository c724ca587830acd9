//! A disk image, by its name or as the newest of a family.

use std::sync::LazyLock;

use async_trait::async_trait;
use moorage_core::{Fields, Invalid, KindName, Schema};
use moorage_engine::{CloudError, Freshness};

use crate::{
    client::{Api, Client, Request, required_text},
    kind::{DataSource, LookUp},
    names::{self, identity_row},
    rows::{boolean, output, text},
};

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    Schema::new(vec![
        identity_row("project"),
        text("name").check(names::check_name),
        text("family").check(names::check_name),
        output("id").by_kind(),
        // Whether it can boot a Shielded VM.
        boolean("is_uefi").by_kind().computed(),
    ])
});

pub(super) struct Image;

impl DataSource for Image {
    fn kind(&self) -> KindName {
        KindName::new("gcp.compute.image")
    }

    fn schema(&self) -> &Schema {
        &SCHEMA
    }

    fn complete(&self, arguments: &mut Fields, settings: &Fields) -> Vec<Invalid> {
        let mut problems = Vec::from_iter(names::complete_project(arguments, settings));
        if arguments.contains_key("name") == arguments.contains_key("family") {
            problems.push(Invalid::new("name", "or `family` is required, and not both"));
        }
        problems
    }
}

#[async_trait]
impl LookUp for Image {
    async fn look_up(&self, client: &Client, arguments: &Fields) -> Result<Fields, CloudError> {
        let images = format!("projects/{}/global/images", arguments.text("project").unwrap_or(""));
        let request = Request::get(Api::Compute, &images).abroad();
        let request = match arguments.text("family") {
            Some(family) => request.segment("family").segment(family),
            None => request.segment(arguments.text("name").unwrap_or_default()),
        };
        let image = client.read(request, Freshness::Survey).await?;
        let mut features = image["guestOsFeatures"].as_array().into_iter().flatten();
        Ok(Fields::new()
            .with("id", format!("{images}/{}", required_text(&image, "name")?))
            .with("is_uefi", features.any(|feature| feature["type"] == "UEFI_COMPATIBLE")))
    }
}
