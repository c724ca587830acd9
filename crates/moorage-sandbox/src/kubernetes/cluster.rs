//! The life of one cluster's Kubernetes.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use tokio::sync::oneshot;
use tokio::time::sleep;

use super::door::Door;
use super::host::Host;
use super::programs::{Identity, Programs};
use super::sync::{self, Pass};
use crate::authority::Authority;
use crate::document::Document;
use crate::google::container;
use crate::google::controllers::Site;
use crate::simulation::Shared;

const POLL: Duration = Duration::from_millis(100);
/// How often the controllers look again although nothing has changed.
const RESYNC: Duration = Duration::from_secs(5);

pub struct Cluster {
    pub id: String,
    pub unique: String,
    pub authority: Authority,
    pub port: u16,
    /// Whether its creation is waiting for it.
    pub is_new: bool,
    pub host: Arc<Host>,
    pub simulation: Arc<Shared>,
}

struct Serving {
    programs: Programs,
    doors: BTreeMap<SocketAddr, Door>,
    /// The uid of `kube-system`.
    system_uid: String,
}

impl Cluster {
    /// Runs until it is cancelled, unless it cannot start. A program that dies later is restarted.
    pub async fn run(mut self, report: oneshot::Sender<Result<(), String>>) {
        let mut serving = self.start().await;
        let outcome = serving.as_ref().map(drop).map_err(String::clone);
        if self.is_new {
            // If this cannot be saved now, it is with the next change.
            let _ = self.simulation.lock().behind_the_apis(|cloud| {
                cloud.settle_start(&self.id, &self.unique, outcome.clone(), Timestamp::now());
            });
            self.is_new = false;
        }
        let _ = report.send(outcome);
        if serving.is_err() {
            return;
        }
        loop {
            if let Ok(serving) = serving {
                self.serve(serving).await;
            }
            sleep(Duration::from_secs(1)).await;
            serving = self.start().await;
        }
    }

    async fn start(&self) -> Result<Serving, String> {
        let services = self.site("")?.cluster.text("servicesIpv4Cidr").parse::<ipnet::Ipv4Net>();
        let services =
            services.map_or_else(|_| "34.118.224.0/20".to_owned(), |range| range.to_string());
        let (unique, authority) = (&self.unique, &self.authority);
        let identity = Identity { unique, authority, service_range: &services, dns_name: None };
        let mut programs =
            Programs::start(&self.host, &identity).map_err(|error| error.to_string())?;
        let system_uid = programs.become_ready().await?;
        let (mut serving, deadline) =
            (Serving { programs, doors: BTreeMap::new(), system_uid }, Programs::deadline());
        while self.is_new && !sync::furnish(&self.pass(&serving)?).await.unwrap_or(false) {
            serving.programs.pause(deadline).await?;
        }
        self.open_doors(&mut serving).await?;
        Ok(serving)
    }

    /// Returns when a program has died.
    async fn serve(&self, mut serving: Serving) {
        let outage = self.simulation.lock().outages.of(&self.unique);
        let (mut seen, mut synced) = (None, Instant::now());
        while serving.programs.check().is_ok() {
            sleep(POLL).await;
            if outage.is_on() {
                continue;
            }
            // Two numbers tell whether anything has changed, in Kubernetes or in the cloud.
            let Ok(revision) = serving.programs.api.revision().await else { continue };
            let now = Some((revision, self.simulation.lock().world.google.revision()));
            if now == seen && synced.elapsed() < RESYNC {
                continue;
            }
            (seen, synced) = (now, Instant::now());
            // Whatever fails is tried again in the next pass.
            let _ = self.open_doors(&mut serving).await;
            if let Ok(pass) = self.pass(&serving) {
                let _ = pass.run().await;
            }
        }
    }

    fn site(&self, system_uid: &str) -> Result<Site, String> {
        let site = Site::of(&self.simulation.lock().world.google, &self.id, system_uid);
        site.filter(|site| site.unique == self.unique).ok_or_else(|| "the cluster is gone".into())
    }

    fn pass<'a>(&'a self, serving: &'a Serving) -> Result<Pass<'a>, String> {
        let site = self.site(&serving.system_uid)?;
        Ok(Pass { api: &serving.programs.api, simulation: &self.simulation, site })
    }

    /// Listens on those of the cluster's addresses that it has enabled.
    async fn open_doors(&self, serving: &mut Serving) -> Result<(), String> {
        let site = self.site("")?;
        let endpoints = site.cluster.at("controlPlaneEndpointsConfig.ipEndpointsConfig");
        let enabled = ["privateEndpoint", "publicEndpoint"].map(|field| endpoints.text(field));
        for ip in container::addresses(&self.unique) {
            let address = SocketAddr::from((ip, self.port));
            if !enabled.contains(&ip.to_string().as_str()) {
                serving.doors.remove(&address);
            } else if let Entry::Vacant(vacant) = serving.doors.entry(address) {
                let outage = self.simulation.lock().outages.of(&self.unique);
                let door = Door::open(address, serving.programs.address, outage).await;
                vacant
                    .insert(door.map_err(|error| format!("cannot listen on {address}: {error}"))?);
            }
        }
        Ok(())
    }
}
