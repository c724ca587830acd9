//! `moorage edit`.

use moorage_core::Problem;
use moorage_manifest::Kind;

use super::{cluster_name, put};
use crate::{
    Result,
    arguments::{Global, kops},
    manifests::{self, Clusters, Edit, Key, Stored},
    render::Console,
};

pub async fn run(command: kops::Edit, global: &Global, console: &Console) -> Result<()> {
    let (name, key, settings) = match command {
        kops::Edit::Cluster { name, settings } => {
            let name = cluster_name(name.cluster.as_deref(), global)?;
            (name.clone(), Key::new(Kind::Cluster, &name), settings)
        }
        kops::Edit::Instancegroup { group, settings } => {
            (cluster_name(None, global)?, Key::new(Kind::InstanceGroup, &group), settings)
        }
    };
    let stored = Clusters::open(global).await?.get(&name).await?;
    let document = stored.document(&key)?;

    if settings.set.is_empty() && settings.unset.is_empty() {
        let editor = Edit::editor(console).ok_or_else(|| {
            Problem::new("there is no terminal to edit on")
                .hint("give --set or --unset, or name an editor in KOPS_EDITOR or EDITOR")
        })?;
        return store(Edit::run(&editor, &document.text)?, &key, stored, console).await;
    }
    let mut wanted = document.to_json();
    manifests::change_fields(key.kind, &mut wanted, &settings)?;
    let file = key.file(&manifests::rewrite(document, &wanted, console));
    put::store(vec![put::check(stored, vec![file], console).await?], console).await
}

/// Stores what the editor left of the object `key`, or keeps it in a file.
pub async fn store(edit: Edit, key: &Key, stored: Stored, console: &Console) -> Result<()> {
    let files = vec![edit.file.clone()];
    let attempt = async {
        manifests::quote_from(&files, console);
        let documents = manifests::by_key(&files)?;
        if let Some((other, document)) = documents.iter().find(|(other, _)| *other != key) {
            return Err(Problem::new(format!("this is {other}, and the edit is of {key}"))
                .hint("an edit cannot rename an object, or add another")
                .at(&document.place)
                .into());
        }
        if documents.is_empty() {
            console.inform("The edit is empty, so it is cancelled.");
        }
        put::store(vec![put::check(stored, files.clone(), console).await?], console).await
    };
    attempt.await.map_err(|errors| edit.keep(errors))
}
