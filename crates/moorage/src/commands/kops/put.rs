//! Puts manifests into the store: `create -f`, `replace -f`, and the last step of the other
//! commands that write one.

use std::collections::BTreeMap;

use moorage_core::Problem;
use moorage_manifest::{Document, File, Kind, Manifests, Role};
use serde_json::json;

use super::named_cluster;
use crate::{
    Result,
    arguments::{Global, kops::Replace},
    manifests::{self, Clusters, Extent, Key, Set, Standing, Stored},
    render::{self, Console},
};

#[derive(Clone, Copy, PartialEq)]
pub enum Verb {
    Create,
    Replace,
    CreateOrReplace,
}

/// What the files hold for one cluster.
#[derive(Default)]
pub struct Batch {
    pub files: Vec<File>,
    pub documents: Vec<Document>,
}

/// A change to one cluster's stored manifests that has passed every check.
pub struct Checked {
    stored: Stored,
    pub set: Set,
}

pub async fn replace(arguments: Replace, global: &Global, console: &Console) -> Result<()> {
    let verb = if arguments.force { Verb::CreateOrReplace } else { Verb::Replace };
    files(manifests::read_given(&arguments.filename, console)?, verb, global, console).await
}

/// Checks every cluster's part before it stores any.
pub async fn files(files: Vec<File>, verb: Verb, global: &Global, console: &Console) -> Result<()> {
    let batches = by_cluster(&files, global, console)?;
    let clusters = Clusters::open(global).await?;
    let mut changes = Vec::new();
    for (name, batch) in batches {
        let stored = clusters.read(&name).await?;
        let brings_cluster = batch.documents.iter().any(|document| document.kind == Kind::Cluster);
        if !stored.exists() && !brings_cluster {
            return Err(clusters.missing(&stored).await.into());
        }
        manifests::quote_from(&files, console);
        check_verb(&stored, &batch.documents, verb)?;
        changes.push(check(stored, batch.files, console).await?);
    }
    store(changes, console).await
}

/// A group with no label goes with the only Cluster beside it, or else with the cluster named.
pub fn by_cluster(
    files: &[File],
    global: &Global,
    console: &Console,
) -> Result<BTreeMap<String, Batch>> {
    manifests::quote_from(files, console);
    let (mut read, mut errors) = (Vec::new(), Vec::new());
    for file in files {
        match moorage_manifest::documents(file) {
            Ok(found) => {
                console.warn(&found.warnings);
                read.push((file, found.documents));
            }
            Err(problems) => errors.extend(problems),
        }
    }
    if !errors.is_empty() {
        return Err(errors);
    }
    let all = read.iter().flat_map(|(_, documents)| documents);
    let usual = match all.filter(|it| it.kind == Kind::Cluster).collect::<Vec<_>>()[..] {
        [only] => Some(only.name.clone()),
        [] => named_cluster(None, global)?,
        _ => None,
    };
    let owner = |document: &Document| {
        document.cluster.clone().or(usual.clone()).ok_or_else(|| {
            Problem::new(format!("{} does not say whose it is", Key::of(document)))
                .hint(format!("give it the label {}", manifests::CLUSTER_LABEL))
                .at(&document.place)
        })
    };

    let mut batches = BTreeMap::<_, Batch>::new();
    for (file, documents) in read {
        let owners = documents.iter().map(owner).collect::<std::result::Result<Vec<_>, _>>()?;
        let is_mixed = owners.iter().any(|owner| *owner != owners[0]);
        for (index, (owner, document)) in owners.into_iter().zip(documents).enumerate() {
            manifests::check_name(&owner, global)?;
            let batch = batches.entry(owner).or_default();
            if is_mixed {
                let name = format!("{} ({})", file.name, Key::of(&document));
                batch.files.push(File::new(name, document.text.as_str()));
            } else if index == 0 {
                batch.files.push(file.clone());
            }
            batch.documents.push(document);
        }
    }
    if batches.is_empty() {
        let hint = "-f takes objects of the kinds Cluster, InstanceGroup and SSHCredential";
        return Err(Problem::new("there is no kOps object in the files").hint(hint).into());
    }
    Ok(batches)
}

pub fn check_verb(stored: &Stored, documents: &[Document], verb: Verb) -> Result<()> {
    let objection = |document: &Document| {
        let key = Key::of(document);
        let problem = match (verb, stored.has(&key)) {
            (Verb::Create, true) => already_exists(&key),
            // As in kOps, a key needs no --force.
            (Verb::Replace, false) if key.kind != Kind::SshCredential => {
                Problem::new(format!("{key} does not exist")).hint("add --force to create it")
            }
            _ => return None,
        };
        Some(problem.at(&document.place))
    };
    let errors: Vec<_> = documents.iter().filter_map(objection).collect();
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

pub fn already_exists(key: &Key) -> Problem {
    Problem::new(format!("{key} already exists"))
        .hint("`moorage edit` or `moorage replace -f` changes it")
}

/// Reads `incoming` together with the stored manifests that it leaves standing.
pub async fn check(stored: Stored, incoming: Vec<File>, console: &Console) -> Result<Checked> {
    manifests::quote_from(&incoming, console);
    let arriving = manifests::by_key(&incoming)?;
    let standing = stored.files_but(|key| !stored.exists() || arriving.contains_key(key));
    let set = Set::read([incoming, standing].concat(), Extent::Partial, console)?;
    let is_of_incoming = |problem: &Problem| {
        let file = problem.place.as_ref().map(|place| &place.file);
        file.is_none() || arriving.values().any(|document| Some(&document.place.file) == file)
    };
    // Only what is already stored is excused, so that it can be mended one object at a time.
    let mut faults = Manifests::faults(&set.files);
    faults.retain(is_of_incoming);
    if !faults.is_empty() {
        return Err(faults);
    }

    // A cluster may be put together piece by piece, and a control plane grows by a group that is
    // stored before its etcd member. But what was whole stays whole under any other change.
    if let Err(gaps) = Manifests::read(&set.files) {
        let must_be_whole = match stored.exists() {
            false => set.manifests.groups.iter().any(|group| *group.role == Role::ControlPlane),
            true => {
                arriving.keys().any(|key| stored.has(key))
                    && Manifests::read(&stored.files()).is_ok()
            }
        };
        if must_be_whole {
            return Err(gaps);
        }
        let unfinished = |gap: &Problem| Problem {
            message: format!("the cluster cannot be updated yet: {}", gap.message),
            ..gap.clone()
        };
        console.warn(gaps.first().map(unfinished).as_slice());
    }
    // A sandbox's run must not touch the manifests of a real cluster, nor the other way about.
    stored.deployment.read_state().await?;

    let mut warnings = [set.manifests.warnings.clone(), stored.surroundings(&set).await].concat();
    warnings.retain(is_of_incoming);
    console.warn(&warnings);
    Ok(Checked { stored, set })
}

impl Checked {
    /// Stores it, and tells the user which objects that changed.
    pub async fn save(mut self, console: &Console) -> Result<(Stored, Vec<moorage_core::Json>)> {
        let stored = &self.stored;
        let changed = self.set.documents.iter().filter_map(|(key, document)| {
            match stored.documents.get(key).filter(|_| stored.exists()) {
                None => Some((key, "create", "Created")),
                Some(old) => (old.text != document.text).then_some((key, "replace", "Replaced")),
            }
        });
        let changed: Vec<_> = changed.collect();
        self.stored.save(&self.set, Standing::Edited).await?;
        let mut entries = Vec::new();
        for (key, action, done) in changed {
            console.say(&format!("{done} {key}.\n"));
            entries.push(render::json::stored(self.set.name(), key, action));
        }
        Ok((self.stored, entries))
    }
}

pub async fn store(changes: Vec<Checked>, console: &Console) -> Result<()> {
    let mut all = Vec::new();
    for change in changes {
        let (Stored { name, .. }, entries) = change.save(console).await?;
        match entries.is_empty() {
            true => console.say(&format!("No changes to the manifests of {name}.\n")),
            false => console.inform(&format!(
                "To see what that changes in the cloud: moorage update cluster {name}"
            )),
        }
        all.extend(entries);
    }
    let warnings = render::json::problems(&console.warnings());
    console.document(json!({"format_version": 1, "stored": all, "warnings": warnings}));
    Ok(())
}
