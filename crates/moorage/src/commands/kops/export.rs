//! `moorage export kubeconfig`.

use std::{env, path::PathBuf};

use jiff::Timestamp;
use moorage_core::{Json, Problem};
use moorage_kube::{Login, has_user, kubeconfig_path, kubeconfig_paths};
use serde_json::json;

use super::cluster_name;
use crate::{
    Result,
    admin::{Api, Reachable},
    arguments::{
        Global,
        export::{Entry, Export},
    },
    deployment::Deployment,
    manifests::Clusters,
    render::Console,
};

pub async fn run(
    Export::Kubeconfig(arguments): Export,
    global: &Global,
    console: &Console,
) -> Result<()> {
    let named = arguments.name.cluster.as_deref();
    if arguments.all && (named.is_some() || global.cluster_name.is_some()) {
        return Err(Problem::new("--all and a cluster's name are both given").into());
    }
    if arguments.all && arguments.api_server.is_some() {
        return Err(Problem::new("--api-server is one cluster's, and cannot go with --all").into());
    }
    let exporter = Exporter::new(&arguments.entry, arguments.api_server.as_deref(), global)?;
    let clusters = Clusters::open(global).await?;
    let chosen = match arguments.all {
        true => clusters.all().await?,
        false => vec![clusters.get(&cluster_name(named, global)?).await?],
    };
    let mut contexts = Vec::new();
    for stored in &chosen {
        match exporter.export(&stored.deployment, &stored.name, console).await? {
            Ok(context) => contexts.push(context),
            Err(why) if arguments.all => console.warn(&[why]),
            Err(why) => return Err(why.into()),
        }
    }
    if contexts.is_empty() {
        let message = format!("no cluster in {} has an API", clusters.venue.store);
        return Err(Problem::new(message).into());
    }
    console.document(json!({
        "format_version": 1,
        "kubeconfig": exporter.path.to_string_lossy(),
        "contexts": contexts,
    }));
    Ok(())
}

pub struct Exporter<'a> {
    entry: &'a Entry,
    api_server: Option<&'a str>,
    path: PathBuf,
}

impl<'a> Exporter<'a> {
    /// Refuses what it can before anything is changed.
    pub fn new(entry: &'a Entry, api_server: Option<&'a str>, global: &Global) -> Result<Self> {
        let variable = |name: &str| env::var_os(name);
        let (path, all) = match &global.kubeconfig {
            Some(path) => (path.clone(), vec![path.clone()]),
            None => (kubeconfig_path(&variable)?, kubeconfig_paths(&variable)),
        };
        if let Some(user) = &entry.user
            && !has_user(&all, user)?
        {
            let problem = Problem::new(format!("{} has no user {user:?}", path.display()));
            return Err(problem.hint("`kubectl config set-credentials` adds one").into());
        }
        Ok(Self { entry, api_server, path })
    }

    /// Returns what it wrote, less any secret.
    pub async fn export(
        &self,
        deployment: &Deployment,
        cluster: &str,
        console: &Console,
    ) -> Result<Reachable<Json>> {
        let api = match Api::find(deployment, cluster, self.api_server).await? {
            Ok(api) if self.entry.internal && self.api_server.is_none() => api.internal(),
            Ok(api) => api,
            Err(why) => return Ok(Err(why)),
        };
        let context = api.context(match (self.entry.lifetime(), &self.entry.user) {
            (Some(lifetime), _) => api.login(&administrator(), lifetime)?,
            (None, Some(user)) => Login::User(user.clone()),
            (None, None) => Login::Unchanged,
        });
        context.merge_into(&self.path)?;

        console.warn(&Vec::from_iter(api.unserved().cloned()));
        console.say(&format!("{cluster} is now the current context in {}.\n", self.path.display()));
        let expiry = match &context.login {
            Login::Certificate { certificate, .. } => end_of(certificate),
            Login::Unchanged => {
                let problem = Problem::new("no credentials were exported");
                console.warn(&[problem.hint("--admin makes some, and --user names yours")]);
                None
            }
            Login::Token(_) => {
                let problem = Problem::new("the sandbox's token was exported, and never expires");
                console.warn(&[problem.hint("with the state in a bucket, it takes certificates")]);
                None
            }
            Login::User(_) => None,
        };
        if let Some(expiry) = expiry {
            console.say(&format!("Its certificate is an administrator's until {expiry}.\n"));
        }
        Ok(Ok(json!({"context": cluster, "server": context.server, "expires": expiry})))
    }
}

/// The name that the API's audit log will show.
fn administrator() -> String {
    let mut names = ["USER", "LOGNAME", "USERNAME"].into_iter().filter_map(|it| env::var(it).ok());
    names.find(|name| !name.is_empty()).map_or("kubecfg".into(), |name| format!("kubecfg-{name}"))
}

fn end_of(certificate: &str) -> Option<Timestamp> {
    let end = moorage_pki::expiry(certificate).ok()?.duration_since(std::time::UNIX_EPOCH).ok()?;
    Timestamp::from_second(end.as_secs().try_into().ok()?).ok()
}
