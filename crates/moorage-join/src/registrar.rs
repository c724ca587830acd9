//! Decides who is a node: by the cloud's word and the roster, and never by the machine's own.

use jiff::Timestamp;
use moorage_aws::Aws;
use moorage_blueprint::{Admitted, CloudGroup, Roster};
use moorage_engine::CloudError;
use moorage_gcp::Google;
use moorage_pki::Leaf;
use url::Url;

use crate::credentials::Node;
use crate::error::Refusal;
use crate::protocol::{Answer, Binding, Petition, Proof};
use crate::tls::Session;
use crate::{Cloud, Error, Service, aws, gce};

pub struct Registrar {
    pub service: Service,
    http: reqwest::Client,
    witness: Witness,
}

/// The cloud that the service itself runs in.
enum Witness {
    Aws { api: Aws, sts: Url },
    Gce(Google),
}

/// Who made a proof.
struct Applicant {
    account: String,
    name: String,
    zone: String,
    mark: String,
}

/// A machine that the cloud lists in one of the roster's groups.
pub struct Member {
    pub group: Admitted,
    node: Node,
    /// What its own proofs bear, and another's under its name do not: on AWS the id of its role,
    /// and on GCE its number.
    mark: Option<String>,
}

impl Registrar {
    pub async fn new(service: Service) -> Result<Self, Error> {
        let machine = &service.machine;
        let url = machine.endpoints.sandbox.as_ref().map(Url::to_string);
        let witness = match machine.cloud {
            Cloud::Aws => {
                use moorage_aws::Target;
                let api = Aws::new(url.map_or(Target::Cloud, |url| Target::Sandbox { url }));
                Witness::Aws { api, sts: aws::request(machine, &machine.metadata().await?).await? }
            }
            Cloud::Gce => {
                use moorage_gcp::Target;
                Witness::Gce(Google::new(url.map_or(Target::Cloud, |url| Target::Sandbox { url })))
            }
        };
        Ok(Self { http: machine.endpoints.cloud_client()?, witness, service })
    }

    pub async fn admit(
        &self,
        Petition { wish, proof, .. }: &Petition,
        session: &Session,
        now: Timestamp,
    ) -> Result<Answer, Refusal> {
        let binding = Binding::new(&self.service.cluster_uid, session, wish);
        let Applicant { account, name, zone, mark } = self.identify(proof, &binding, now).await?;
        if account != self.service.machine.account {
            return Err(Refusal::OtherAccount);
        }
        if name != wish.node {
            return Err(Refusal::OtherName { own: name, wanted: wish.node.clone() });
        }
        let member = self.member(&name, &zone).await?;
        if member.mark != Some(mark) {
            return Err(Refusal::Impostor(name));
        }
        Ok(Answer::Admitted {
            client: self.sign(&wish.client_request, member.node.client())?,
            serving: self.sign(&wish.serving_request, member.node.server())?,
        })
    }

    async fn identify(
        &self,
        proof: &Proof,
        binding: &Binding,
        now: Timestamp,
    ) -> Result<Applicant, Refusal> {
        let own = &self.service.machine;
        match (&self.witness, proof) {
            (Witness::Aws { sts, .. }, Proof::Aws(signature)) => {
                let aws::Caller { account, role_id, session } =
                    aws::verify(&self.http, (sts, &own.region), signature, binding, now).await?;
                Ok(Applicant { account, name: session, zone: String::new(), mark: role_id })
            }
            (Witness::Gce(_), Proof::Gce(token)) => {
                let gce::Instance { project_id, zone, instance_name, instance_id } =
                    gce::verify(&self.http, &own.endpoints, token, binding, now).await?;
                Ok(Applicant { account: project_id, name: instance_name, zone, mark: instance_id })
            }
            _ => Err(Refusal::BadProof),
        }
    }

    /// Only GCE needs the `zone` to find a machine.
    pub async fn member(&self, name: &str, zone: &str) -> Result<Member, Refusal> {
        let (own, roster) = (&self.service.machine, self.roster().await?);
        let groups = roster.groups.iter().flat_map(|group| &group.cloud_groups);
        let is_near = |group: &&CloudGroup| group.zone.as_ref().is_none_or(|it| it == zone);
        let groups: Vec<_> = groups.filter(is_near).map(|group| group.name.as_str()).collect();
        let unable = |error: CloudError| Refusal::Unable(error.message);
        let node = |addresses, dns_name| Node { name: name.to_owned(), addresses, dns_name };
        let found = match &self.witness {
            Witness::Aws { api, .. } => {
                let found = api.affiliation(&own.region, name, &groups).await.map_err(unable)?;
                found.map(|it| (it.group, node(it.addresses, it.dns_name), it.role_id))
            }
            Witness::Gce(api) => {
                let found = api.affiliation(&own.account, zone, name, &groups).await;
                found.map_err(unable)?.map(|it| (it.group, node(it.addresses, None), Some(it.id)))
            }
        };
        let member = found.and_then(|(cloud_group, node, mark)| {
            let is_it = |it: &CloudGroup| it.name == cloud_group && is_near(&it);
            let group = roster.groups.iter().find(|group| group.cloud_groups.iter().any(is_it))?;
            Some(Member { group: group.clone(), node, mark })
        });
        member.ok_or_else(|| Refusal::Outsider(name.to_owned()))
    }

    /// Read each time, so that a group counts from when it is made until it is removed.
    async fn roster(&self) -> Result<Roster, Refusal> {
        let store = &self.service.roster;
        let json = store.object("roster.json").await.map_err(Refusal::unable)?;
        let json = json.ok_or_else(|| Refusal::Unable(format!("{store} has no roster")))?;
        let roster = Roster::from_json(&json).map_err(Refusal::unable)?;
        if roster.cluster.uid != self.service.cluster_uid {
            return Err(Refusal::Unable(format!("the roster in {store} is another cluster's")));
        }
        Ok(roster)
    }

    fn sign(&self, request: &str, leaf: Leaf) -> Result<String, Refusal> {
        self.service.authority.sign_request(request, leaf).map_err(|error| match error {
            moorage_pki::Error::BadRequest => Refusal::Malformed,
            error => Refusal::unable(error),
        })
    }
}
