//! The way to a kOps cluster's machines, and to their nodes.

use std::{collections::BTreeMap, env, time::Duration};

use moorage_core::{ConnectionName, Fields, Ledger, Problem};
use moorage_engine::{Survey, Template};
use moorage_kops::{Boot, installed_addons};
use moorage_manifest::{Cloud, Manifests};
use moorage_rollout::{Cluster, Evacuation};

use crate::{
    Result,
    admin::{self, Api, Reachable, Route},
    arguments::Global,
    deployment::Deployment,
};

const PATIENCE: &str = "MOORAGE_DRAIN_TIMEOUT";
const USUAL_PATIENCE: Duration = Duration::from_mins(15);

pub struct Fleet<'a> {
    pub deployment: &'a Deployment,
    pub manifests: &'a Manifests,
    pub global: &'a Global,
}

impl Fleet<'_> {
    /// The cluster as the cloud alone shows it. `connections` are those of the manifests.
    pub async fn in_cloud(
        &self,
        ledger: Ledger,
        connections: &BTreeMap<ConnectionName, Fields>,
    ) -> Result<Cluster> {
        let clouds = self.deployment.clouds().await?;
        let (name, connector): (_, &dyn moorage_engine::Connector) =
            match *self.manifests.cluster.cloud {
                Cloud::Aws => (ConnectionName::new("aws"), &clouds.aws),
                Cloud::Gce => (ConnectionName::new("google"), &clouds.google),
            };
        let settings = connections.get(&name).cloned().unwrap_or_default();
        let cloud = connector.connect(&name, &settings).await;
        let cloud = cloud.map_err(|error| error.into_problem(format_args!("cannot use {name}")))?;
        Ok(Cluster::new(self.manifests, ledger, cloud, self.deployment.store.clone()))
    }

    /// With `lifetime`, a new certificate is used whatever the kubeconfig holds.
    pub async fn with_api(
        &self,
        cluster: &Cluster,
        route: &Route,
        lifetime: Option<Duration>,
    ) -> Result<Reachable<Cluster>> {
        let Self { deployment, manifests, global } = *self;
        let name = manifests.cluster.name.as_str();
        let mut settings = match admin::connection(deployment, name, route, global).await? {
            Ok(settings) => settings,
            Err(why) => return Ok(Err(why)),
        };
        if let Some(lifetime) = lifetime {
            let api = Api::find(deployment, name, None).await??;
            settings.extend(api.login("moorage", lifetime)?.settings());
        }
        let api = deployment.clouds().await?.kubernetes.api(&settings);
        let api = api.map_err(|error| error.into_problem("cannot use the cluster's API"))?;
        Ok(Ok(cluster.clone().with_api(api)))
    }

    /// What drains the groups that a plan removes, if it removes any that has nodes.
    pub async fn evacuation(
        &self,
        survey: &Survey<'_>,
        route: &Route,
    ) -> Result<Option<Evacuation>> {
        let Survey { plan, evaluation, .. } = survey;
        if !Evacuation::may_be_needed(plan) {
            return Ok(None);
        }
        let cluster = self.in_cloud(plan.ledger.clone(), &evaluation.connections).await?;
        let reached = self.with_api(&cluster, route, None).await?;
        let cluster = reached.unwrap_or_else(|why| cluster.without_api(why));
        // Until the cloud controller is installed, every node is tainted and runs no workload.
        let applied =
            plan.ledger.records.iter().map(|(address, record)| (address, &record.applied));
        let is_set_up = !installed_addons(applied).is_empty();
        let may_have_work =
            |it: &Template| boots_as_kops_does(it) || (is_set_up && boot_script(it).is_some());
        Ok(Evacuation::prepare(cluster, plan, patience()?, may_have_work).await?)
    }
}

/// The script that starts the node agent, if the template has one.
pub fn boot_script(template: &Template) -> Option<&str> {
    template.scripts.values().map(String::as_str).find(|text| Boot::named_in(text).is_some())
}

/// kOps's own agent is called nodeup.
fn boots_as_kops_does(template: &Template) -> bool {
    template.scripts.values().any(|it| it.contains("nodeup"))
}

fn patience() -> Result<Duration> {
    let Some(text) = env::var(PATIENCE).ok().filter(|seconds| !seconds.is_empty()) else {
        return Ok(USUAL_PATIENCE);
    };
    let seconds: u32 = text.parse().map_err(|_| {
        Problem::new(format!("{PATIENCE} is {text:?}")).hint("give a whole number of seconds")
    })?;
    Ok(Duration::from_secs(seconds.max(1).into()))
}
