//! What bears a kOps cluster's name in its tags, or has a name that ends with it.
//!
//! This only says where to look. Whose each resource is gets decided by whoever asked.

use std::sync::LazyLock;

use async_trait::async_trait;
use futures::{future::try_join_all, try_join};
use moorage_core::{DataSource, Fields, Invalid, Json, KindName, ResourceId, Schema};
use moorage_engine::{CloudError, Freshness};
use serde_json::json;

use crate::{
    arn::Arn,
    autoscaling,
    client::{ApiError, Client, Reply, Request, Service},
    ec2::{
        self,
        collection::{self, Collection},
    },
    elb,
    kind::LookUp,
    rows::{output, text},
    tags::{self, Tags},
};

pub(crate) const LOOK_UPS: &[&dyn LookUp] = &[&Tagged];

const IN_EC2: [(&str, &Collection); 12] = [
    ("vpc", &collection::VPCS),
    ("vpc_dhcp_options", &collection::DHCP_OPTIONS),
    ("subnet", &collection::SUBNETS),
    ("internet_gateway", &collection::INTERNET_GATEWAYS),
    ("egress_only_internet_gateway", &collection::EGRESS_ONLY_GATEWAYS),
    ("eip", &collection::ADDRESSES),
    ("nat_gateway", &collection::NAT_GATEWAYS),
    ("route_table", &collection::ROUTE_TABLES),
    ("security_group", &collection::SECURITY_GROUPS),
    ("key_pair", &collection::KEY_PAIRS),
    ("volume", &collection::VOLUMES),
    ("launch_template", &collection::LAUNCH_TEMPLATES),
];

/// Where an item of any listing has a name of its own.
const NAMES: [&str; 5] =
    ["groupName", "keyName", "launchTemplateName", "AutoScalingGroupName", "RoleName"];

/// The most load balancers or target groups whose tags one call gives.
const BATCH: usize = 20;

struct Tagged;

impl DataSource for Tagged {
    fn kind(&self) -> KindName {
        KindName::new("aws.kops.tagged")
    }

    /// Each result is a JSON list: `resources` of `{kind, id, name, tags}`; `rules`, those of every
    /// security group, of `{id, group, peer_group, description, tags}`; and `addresses`, those of
    /// the cluster's machines.
    fn schema(&self) -> &Schema {
        static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
            let results = ["resources", "rules", "addresses"].map(output);
            Schema::new([text("cluster").required()].into_iter().chain(results).collect())
        });
        &SCHEMA
    }

    fn complete(&self, _fields: &mut Fields, _settings: &Fields) -> Vec<Invalid> {
        Vec::new()
    }
}

#[async_trait]
impl LookUp for Tagged {
    async fn look_up(&self, client: &Client, arguments: &Fields) -> Result<Fields, CloudError> {
        let cluster = arguments.text("cluster").unwrap_or_default();
        let search = Search { client, place: client.place().await?, cluster };
        let (in_ec2, groups, balancers, targets, roles, providers, rules, addresses) = try_join!(
            try_join_all(IN_EC2.map(|(kind, collection)| search.in_ec2(kind, collection))),
            search.groups(),
            search.in_elb("load_balancer", &elb::LOAD_BALANCERS),
            search.in_elb("target_group", &elb::TARGET_GROUPS),
            search.roles(),
            search.providers(),
            search.rules(),
            search.addresses(),
        )?;
        let resources = [in_ec2.concat(), groups, balancers, targets, roles, providers].concat();
        let results = [("resources", resources), ("rules", rules), ("addresses", addresses)];
        Ok(results
            .map(|(path, all)| (path, Json::from(all).to_string().into()))
            .into_iter()
            .collect())
    }
}

struct Search<'a> {
    client: &'a Client,
    place: Arn<'a>,
    cluster: &'a str,
}

impl Search<'_> {
    async fn list(&self, request: Request, path: &str) -> Result<Vec<Json>, ApiError> {
        Ok(self.client.list(&request, path, Freshness::Fresh).await?.to_vec())
    }

    fn is_tagged(&self, tags: &Tags) -> bool {
        tags.contains_key(&format!("kubernetes.io/cluster/{}", self.cluster))
            || tags.get("KubernetesCluster").is_some_and(|name| name == self.cluster)
    }

    fn entry(&self, kind: &str, id: &str, item: &Json) -> Option<Json> {
        let tags = tags_of(item);
        let own_name = NAMES.iter().find_map(|path| item.text(path));
        let name = own_name.or(tags.get("Name").map(String::as_str)).unwrap_or_default();
        (self.is_tagged(&tags) || name.contains(self.cluster))
            .then(|| json!({"kind": format!("aws.{kind}"), "id": id, "name": name, "tags": tags}))
    }

    async fn in_ec2(&self, kind: &str, collection: &Collection) -> Result<Vec<Json>, ApiError> {
        let items = collection.list(self.client, Vec::new(), Freshness::Fresh).await?;
        let entry = |item: &Json| {
            let id = match (kind, item.text(collection.id)?) {
                ("key_pair", name) => {
                    Arn { service: "ec2", ..self.place.beside(&format!("key-pair/{name}")) }.id()
                }
                (_, id) => ec2::arn(self.place, id)?,
            };
            self.entry(&format!("ec2.{kind}"), id.as_str(), item)
        };
        Ok(items.iter().filter_map(entry).collect())
    }

    async fn groups(&self) -> Result<Vec<Json>, ApiError> {
        let groups = self.list(autoscaling::listing(), "AutoScalingGroups").await?;
        let entry =
            |it: &Json| self.entry("autoscaling.group", it.text("AutoScalingGroupARN")?, it);
        Ok(groups.iter().filter_map(entry).collect())
    }

    async fn in_elb(&self, kind: &str, sort: &elb::Sort) -> Result<Vec<Json>, ApiError> {
        let items = self.list(sort.listing(), sort.items).await?;
        let arns: Vec<_> = items.iter().filter_map(|item| item.text(sort.arn)).collect();
        let batches = arns.chunks(BATCH).map(|arns| {
            let request =
                Request::new(Service::ElbV2, "DescribeTags", json!({"ResourceArns": arns}));
            self.list(request, "TagDescriptions")
        });
        let entry = |it: &Json| self.entry(&format!("elb.{kind}"), it.text("ResourceArn")?, it);
        Ok(try_join_all(batches).await?.iter().flatten().filter_map(entry).collect())
    }

    /// Credentials may be limited to the cluster's own roles, which can still be read by name.
    async fn roles(&self) -> Result<Vec<Json>, ApiError> {
        let all = json!({"Filter": ["Role"], "MaxItems": 1000});
        let request = Request::new(Service::Iam, "GetAccountAuthorizationDetails", all);
        let roles = match self.list(request, "RoleDetailList").await {
            Err(error) if error.has_code("AccessDenied") => Vec::new(),
            roles => roles?,
        };
        Ok(roles.iter().filter_map(|it| self.entry("iam.role", it.text("Arn")?, it)).collect())
    }

    async fn providers(&self) -> Result<Vec<Json>, ApiError> {
        let request = Request::new(Service::Iam, "ListOpenIDConnectProviders", json!({}));
        let providers = self.list(request, "OpenIDConnectProviderList").await?;
        let entry = async |arn: &str| {
            let subject = json!({"OpenIDConnectProviderArn": arn});
            let request = Request::new(Service::Iam, "GetOpenIDConnectProvider", subject);
            let provider = crate::client::found(self.client.send(&request).await)?;
            Ok::<_, ApiError>(
                provider.and_then(|it| self.entry("iam.openid_connect_provider", arn, &it)),
            )
        };
        let mut entries = Vec::new();
        for provider in &providers {
            entries.extend(entry(provider.required("Arn")?).await?);
        }
        Ok(entries)
    }

    async fn rules(&self) -> Result<Vec<Json>, ApiError> {
        let rules =
            collection::SECURITY_GROUP_RULES.list(self.client, Vec::new(), Freshness::Fresh);
        let rules = rules.await?;
        let entry = |rule: &Json| {
            Some(json!({
                "id": self.rule_id(rule)?,
                "group": rule.text("groupId")?,
                "peer_group": rule.text("referencedGroupInfo.groupId"),
                "description": rule.text("description"),
                "tags": tags_of(rule),
            }))
        };
        Ok(rules.iter().filter_map(entry).collect())
    }

    fn rule_id(&self, rule: &Json) -> Option<ResourceId> {
        crate::leftovers::id_of_rule(rule, self.place)
    }

    async fn addresses(&self) -> Result<Vec<Json>, ApiError> {
        let filter =
            json!({"Filter": [{"Name": "tag:KubernetesCluster", "Value": [self.cluster]}]});
        let request = Request::new(Service::Ec2, "DescribeInstances", filter);
        let reservations = self.list(request, "reservationSet").await?;
        let machines = reservations.iter().flat_map(|found| found.items("instancesSet"));
        let paths = ["privateIpAddress", "ipAddress", "ipv6Address"];
        let addresses = machines.flat_map(|machine| paths.map(|path| machine.text(path)));
        Ok(addresses.flatten().map(Json::from).collect())
    }
}

fn tags_of(item: &Json) -> Tags {
    ["tagSet", "Tags"].iter().flat_map(|path| tags::decode(item.items(path))).collect()
}
