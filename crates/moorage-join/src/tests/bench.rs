//! A sandbox with the machines of one cluster, on either cloud, and its join service.

use moorage_blueprint::{Admitted, CloudGroup, Role, Roster};
use moorage_pki::{Authority, PrivateKey};
use moorage_sandbox::{Options, Sandbox};
use moorage_store::Store;
use reqwest::Method;
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::protocol::{Petition, Wish};
use crate::tls::{self, Session, Stream};
use crate::{Cloud, Cluster, Endpoints, Machine, Service, client, endpoints, serve};

pub const UID: &str = "uid";
pub const OWN: &str = "123456789012";
const ZONE: &str = "europe-west4-a";

pub struct Bench {
    pub cloud: Cloud,
    sandbox: Sandbox,
    pub authority: Authority,
    pub roster: Store,
}

impl Bench {
    /// The roster has the group `nodes`.
    pub async fn start(cloud: Cloud) -> Self {
        let sandbox = Sandbox::start(Options::default()).await.unwrap();
        let authority = Authority::generate("test").unwrap();
        let bench = Self { cloud, sandbox, authority, roster: Store::in_memory() };
        bench.admit(UID, &["nodes"]).await;
        bench
    }

    pub async fn admit(&self, uid: &str, groups: &[&str]) {
        let zone = (self.cloud == Cloud::Gce).then(|| ZONE.to_owned());
        let admitted = |name: &&str| Admitted {
            name: (*name).to_owned(),
            role: Role::Worker,
            cloud_groups: vec![CloudGroup { name: (*name).to_owned(), zone: zone.clone() }],
            labels: [("node-role.kubernetes.io/node".to_owned(), String::new())].into(),
        };
        let cluster = json!({"name": "test", "uid": uid, "cloud": self.cloud, "region": "any"});
        let cluster = serde_json::from_value(cluster).unwrap();
        let roster = Roster {
            cluster,
            groups: groups.iter().map(admitted).collect(),
            etcd_members: Default::default(),
        };
        self.roster.put_object("roster.json", roster.to_json()).await.unwrap();
    }

    pub async fn call(&self, method: Method, path: &str, body: Value) -> Value {
        let http = endpoints::direct().build().unwrap();
        let request = http.request(method, format!("{}/{path}", self.sandbox.url()));
        let reply = request.bearer_auth("any").json(&body).send().await.unwrap();
        let (status, body) = (reply.status(), reply.json().await.unwrap());
        assert!(status.is_success(), "{path}: {body}");
        body
    }

    pub async fn plant(&self, id: &str, body: Value) {
        self.call(Method::PUT, &format!("_sandbox/resources/{id}"), json!({"body": body})).await;
    }

    /// The only machine of a new group.
    pub async fn machine_in(&self, group: &str) -> Machine {
        self.machine_at(OWN, group).await
    }

    pub async fn machine_at(&self, account: &str, group: &str) -> Machine {
        match self.cloud {
            Cloud::Aws => self.on_aws(account, "eu-west-1", group, group).await,
            Cloud::Gce => self.on_gce(account, ZONE, group).await,
        }
    }

    /// The machine's id follows from its group alone.
    pub async fn on_aws(&self, account: &str, region: &str, group: &str, role: &str) -> Machine {
        let profile = format!("arn:aws:iam::{account}:instance-profile/{role}");
        self.plant(&profile, json!({"Roles": [{"RoleName": role}]})).await;
        let scaling = format!("autoScalingGroup:0:autoScalingGroupName/{group}");
        self.plant(&format!("arn:aws:autoscaling:{region}:{account}:{scaling}"), json!({})).await;
        let arn = format!("arn:aws:ec2:{region}:{account}:instance/i-{}", hex::encode(group));
        let instance = json!({
            "PrivateIpAddress": "10.0.0.7",
            "IamInstanceProfile": {"Arn": profile},
            "MetadataOptions": {"HttpTokens": "required"},
            "Tags": [{"Key": "aws:autoscaling:groupName", "Value": group}],
        });
        self.plant(&arn, instance).await;
        self.discover(&arn).await
    }

    pub async fn on_gce(&self, account: &str, zone: &str, group: &str) -> Machine {
        let project = format!("compute/v1/projects/p{account}");
        let image = "projects/debian-cloud/global/images/family/debian-13";
        let name = format!("{group}-{zone}");
        let template = json!({"name": name, "properties": {
            "machineType": "e2-medium",
            "disks": [{"boot": true, "autoDelete": true, "initializeParams": {"sourceImage": image}}],
            "networkInterfaces": [{"network": "global/networks/default"}],
            "serviceAccounts": [{"email": "nodes@example.com"}],
        }});
        self.call(Method::POST, &format!("{project}/global/instanceTemplates"), template).await;
        let managers = format!("{project}/zones/{zone}/instanceGroupManagers");
        let template = format!("global/instanceTemplates/{name}");
        let manager = json!({"name": group, "targetSize": 1, "instanceTemplate": template});
        self.call(Method::POST, &managers, manager).await;
        let list = format!("{managers}/{group}/listManagedInstances");
        let listed = self.call(Method::POST, &list, json!({})).await;
        let link = listed["managedInstances"][0]["instance"].as_str().unwrap();
        self.discover(&link[link.find("projects/").unwrap()..]).await
    }

    pub async fn discover(&self, id: &str) -> Machine {
        let opened = self.call(Method::POST, "_sandbox/metadata", json!({"id": id})).await;
        let endpoints = Endpoints::sandbox(self.sandbox.url(), opened["url"].as_str().unwrap());
        Machine::discover(self.cloud, &endpoints.unwrap()).await.unwrap()
    }

    /// The id and the body that the sandbox has for a machine.
    pub async fn resource_of(&self, machine: &Machine) -> (String, Value) {
        let all = self.call(Method::GET, "_sandbox/resources", Value::Null).await;
        let is_it = |it: &&Value| {
            it["kind"].as_str().unwrap().ends_with(".instance")
                && it["id"].as_str().unwrap().ends_with(&machine.name)
        };
        let found = all.as_array().unwrap().iter().find(is_it).unwrap();
        (found["id"].as_str().unwrap().to_owned(), found["body"].clone())
    }

    pub fn service(&self, machine: Machine) -> Service {
        let (authority, roster) = (self.authority.clone(), self.roster.clone());
        Service { machine, cluster_uid: UID.to_owned(), authority, roster, api: None }
    }

    /// Starts a service, which lasts as long as the test's runtime.
    pub async fn serve(&self, service: Service) -> Cluster {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let addresses = vec![listener.local_addr().unwrap().to_string()];
        tokio::spawn(serve(listener, service));
        Cluster { uid: UID.into(), authority: self.authority.certificate_pem().into(), addresses }
    }

    pub async fn cluster(&self) -> Cluster {
        self.serve(self.service(self.machine_in("control-plane").await)).await
    }
}

pub fn wish(node: &str) -> Wish {
    let request = || PrivateKey::generate().unwrap().request("kubernetes-admin").unwrap();
    Wish { node: node.to_owned(), client_request: request(), serving_request: request() }
}

pub async fn connect(cluster: &Cluster) -> (Stream, Session) {
    let connector = tls::connector(&cluster.authority).unwrap();
    tls::connect(&connector, &cluster.addresses[0]).await.unwrap()
}

/// A connection, and the petition that is good on it.
pub async fn prepare(machine: &Machine, cluster: &Cluster) -> (Stream, Petition) {
    let (stream, session) = connect(cluster).await;
    let petition = client::petition(machine, &cluster.uid, &session, wish(&machine.name));
    (stream, petition.await.unwrap())
}
