//! `moorage create`.

use std::path::Path;

use moorage_core::{Consent, Problem};
use moorage_manifest::Kind;

use super::{
    cluster_name, edit, get,
    put::{self, Verb},
    update,
};
use crate::{
    Result,
    arguments::{
        Global,
        kops::{Create, Creation, DryRun, Format, NewGroup},
        new_cluster::NewCluster,
    },
    draft,
    job::Job,
    manifests::{self, Clusters, Edit, Extent, Key, Set},
    render::Console,
};

pub async fn run(arguments: Create, global: &Global, console: &Console) -> Result<()> {
    match (arguments.what, arguments.filename.as_slice()) {
        (None, paths @ [_, ..]) => {
            put::files(manifests::read_given(paths, console)?, Verb::Create, global, console).await
        }
        (Some(Creation::Cluster(flags)), []) => cluster(&flags, global, console).await,
        (Some(Creation::Instancegroup(flags)), []) => group(&flags, global, console).await,
        (Some(Creation::Sshpublickey { name, ssh_public_key }), []) => {
            let name = cluster_name(name.cluster.as_deref(), global)?;
            key(&name, &ssh_public_key, global, console).await
        }
        _ => Err(Problem::new("give either -f or what to create").into()),
    }
}

/// The format to print in, if this is a dry run.
fn dry_run_format(DryRun { dry_run, output }: &DryRun, global: &Global) -> Result<Option<Format>> {
    match (dry_run, output) {
        (false, None) => Ok(None),
        (true, None) if global.json => Ok(Some(Format::Json)),
        (true, Some(format @ (Format::Yaml | Format::Json))) => Ok(Some(*format)),
        (true, _) => Err(Problem::new("--dry-run needs -o yaml or -o json").into()),
        (false, Some(_)) => Err(Problem::new("-o is for --dry-run").into()),
    }
}

async fn cluster(flags: &NewCluster, global: &Global, console: &Console) -> Result<()> {
    let name = cluster_name(flags.name.cluster.as_deref(), global)?;
    let format = dry_run_format(&flags.dry_run, global)?;
    let set = draft::cluster(&name, flags, global, console).await?;
    if let Some(format) = format {
        console.warn(&set.manifests.warnings);
        return get::print(&name, set.documents.values(), format, false, global, console);
    }

    let stored = Clusters::open(global).await?.read(&name).await?;
    if stored.exists() {
        return Err(put::already_exists(&Key::new(Kind::Cluster, &name)).into());
    }
    let (stored, _) = put::check(stored, set.files.clone(), console).await?.save(console).await?;
    console.say("\n");
    let job = Job::of_cluster(stored, set, update::options(Vec::new(), global), global).await?;
    update::update(job, &Consent::default(), flags.yes.yes, console).await
}

async fn group(flags: &NewGroup, global: &Global, console: &Console) -> Result<()> {
    let format = dry_run_format(&flags.dry_run, global)?;
    let name = cluster_name(None, global)?;
    let stored = Clusters::open(global).await?.get(&name).await?;
    let key = Key::new(Kind::InstanceGroup, &flags.group);
    if stored.has(&key) {
        return Err(put::already_exists(&key).into());
    }
    let cluster = Set::read(stored.files(), Extent::Partial, console)?.manifests.cluster;
    let text = manifests::yaml(&draft::group(&cluster, flags)?);
    if let Some(editor) = Edit::editor(console).filter(|_| flags.edit && format.is_none()) {
        return edit::store(Edit::run(&editor, &text)?, &key, stored, console).await;
    }
    let change = put::check(stored, vec![key.file(&text)], console).await?;
    match format {
        Some(format) => {
            get::print(&name, change.set.documents.get(&key), format, true, global, console)
        }
        None => put::store(vec![change], console).await,
    }
}

async fn key(name: &str, path: &Path, global: &Global, console: &Console) -> Result<()> {
    let public_key = draft::public_key(path)?;
    let stored = Clusters::open(global).await?.get(name).await?;
    let keys = Set::read(stored.files(), Extent::Partial, console)?.manifests.ssh_keys;
    let mut incoming = Vec::new();
    if keys.iter().all(|key| *key.public_key != public_key) {
        let names = ["admin".to_owned()].into_iter().chain((2..).map(|n| format!("admin-{n}")));
        let free = names.into_iter().find(|free| keys.iter().all(|key| *key.name != *free));
        let object = draft::credential(name, &free.unwrap_or_default(), &public_key);
        incoming.push(draft::file(&object));
    }
    put::store(vec![put::check(stored, incoming, console).await?], console).await
}
