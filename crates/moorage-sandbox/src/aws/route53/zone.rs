//! Hosted zones. Several may have the same name.

use serde_json::{Value, json};

use super::{INVALID, change, cut, limit, name, record, vpc};
use crate::aws::arn::tail;
use crate::aws::call::{Call, random_hex};
use crate::aws::cloud::Cloud;
use crate::aws::error::{ApiError, Result, require};
use crate::aws::tag_rules::{TagRules, remove_keys};
use crate::document::Document;

pub const MAX_PER_PAGE: usize = 100;
const TAGS: TagRules = TagRules { invalid: INVALID, duplicate: INVALID, too_many: INVALID };

pub struct Zone {
    pub arn: String,
    /// With what a planted zone may lack.
    pub body: Value,
}

impl Zone {
    fn new(arn: &str, stored: &Value) -> Self {
        let (id, mut body) = (tail(arn), stored.clone());
        body.set("Id", format!("/hostedzone/{id}"));
        body.set("Name", name::canonical(stored.text("Name")));
        body.fill("CallerReference", id);
        body.fill("Config.PrivateZone", !stored.items("VPCs").is_empty());
        Self { arn: arn.to_owned(), body }
    }

    /// In the order of their ids.
    pub fn all(cloud: &Cloud, call: &Call) -> Vec<Self> {
        cloud.list(&arn(call, "")).map(|(arn, body)| Self::new(arn, body)).collect()
    }

    /// The zone whose id is in a member of the request.
    pub fn find(cloud: &Cloud, call: &Call, member: &str) -> Result<Self> {
        let id = call.input.text(member);
        let arn = arn(call, id);
        cloud.get(&arn).map(|body| Self::new(&arn, body)).ok_or_else(|| {
            let message = format!("No hosted zone found with ID: {id}");
            ApiError::new("NoSuchHostedZone", message).with_status(404)
        })
    }

    pub fn id(&self) -> &str {
        tail(&self.arn)
    }

    pub fn name(&self) -> &str {
        self.body.text("Name")
    }

    pub fn is_private(&self) -> bool {
        self.body.flag("Config.PrivateZone")
    }

    fn describe(&self) -> Value {
        let mut body = self.body.clone();
        body.set("ResourceRecordSetCount", record::all(self).len());
        body
    }

    fn delegation(&self) -> Option<Value> {
        (!self.is_private()).then(|| json!({ "NameServers": record::NAME_SERVERS }))
    }
}

fn arn(call: &Call, id: &str) -> String {
    format!("arn:{}:route53:::hostedzone/{id}", call.region.partition())
}

pub fn create(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let input = &call.input;
    let name = name::canonical(input.text("Name"));
    require(name::is_valid(&name), "InvalidDomainName", format!("{name} is not a valid name"))?;
    let reference = input.at("CallerReference");
    if Zone::all(cloud, call).iter().any(|zone| zone.body.at("CallerReference") == reference) {
        let message = "A hosted zone has already been created with the specified caller reference.";
        return Err(ApiError::new("HostedZoneAlreadyExists", message).with_status(409));
    }
    let is_private = input.has("VPC") || input.flag("HostedZoneConfig.PrivateZone");
    let mut body = json!({ "Name": name, "CallerReference": reference });
    body.set("Config.Comment", input.given("HostedZoneConfig.Comment"));
    if is_private {
        vpc::check_new(cloud, call, &name)?;
        body.push("VPCs", input.at("VPC").clone());
    }
    let zone = Zone::new(&arn(call, &format!("Z{}", random_hex(20).to_uppercase())), &body);
    cloud.put(&zone.arn, zone.body.clone());

    let mut reply = change::submit(cloud, call, None);
    reply.fill_all(&json!({
        "HostedZone": zone.describe(),
        "DelegationSet": zone.delegation(),
        "VPC": input["VPC"],
        "Location": format!("https://route53.amazonaws.com/2013-04-01/hostedzone/{}", zone.id()),
    }));
    Ok(reply)
}

pub fn get(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let zone = Zone::find(cloud, call, "Id")?;
    let (delegation, vpcs) = (zone.delegation(), zone.body.at("VPCs"));
    Ok(json!({ "HostedZone": zone.describe(), "DelegationSet": delegation, "VPCs": vpcs }))
}

pub fn list(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (mut zones, limit) = (Zone::all(cloud, call), limit(call, MAX_PER_PAGE)?);
    zones.retain(|zone| zone.id() >= call.input.text("Marker"));
    zones.retain(|zone| zone.is_private() || !call.input.has("HostedZoneType"));
    let next = cut(&mut zones, limit);
    Ok(json!({
        "HostedZones": zones.iter().map(Zone::describe).collect::<Value>(),
        "Marker": call.input["Marker"],
        "IsTruncated": next.is_some(),
        "NextMarker": next.as_ref().map(Zone::id),
        "MaxItems": limit.to_string(),
    }))
}

/// The name is where the listing starts, not a filter.
pub fn list_by_name(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (mut zones, limit) = (Zone::all(cloud, call), limit(call, MAX_PER_PAGE)?);
    let (name, id) = (call.input.given("DNSName"), call.input.text("HostedZoneId"));
    require(name.is_some() || id.is_empty(), INVALID, "hostedzoneid needs dnsname")?;
    let start = name.map(|name| name::order(&name::canonical(name))).unwrap_or_default();
    zones.retain(|zone| (name::order(zone.name()).as_str(), zone.id()) >= (&start, id));
    zones.sort_by_cached_key(|zone| name::order(zone.name()));
    let next = cut(&mut zones, limit);
    Ok(json!({
        "HostedZones": zones.iter().map(Zone::describe).collect::<Value>(),
        "DNSName": name,
        "HostedZoneId": call.input["HostedZoneId"],
        "IsTruncated": next.is_some(),
        "NextDNSName": next.as_ref().map(Zone::name),
        "NextHostedZoneId": next.as_ref().map(Zone::id),
        "MaxItems": limit.to_string(),
    }))
}

pub fn delete(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let zone = Zone::find(cloud, call, "Id")?;
    let message = "The specified hosted zone contains non-required resource record sets and so \
                   cannot be deleted.";
    let is_empty = record::all(&zone).iter().all(|record| record::is_required(&zone, record));
    require(is_empty, "HostedZoneNotEmpty", message)?;
    cloud.remove(&zone.arn);
    Ok(change::submit(cloud, call, None))
}

pub fn change_tags(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let change = |zone: &mut Value| {
        remove_keys(zone, &call.input.texts("RemoveTagKeys"));
        TAGS.add(zone, call.input.items("AddTags"))
    };
    cloud.edit(&tagged(cloud, call)?.arn, change).transpose()?;
    Ok(Value::Null)
}

pub fn list_tags(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let mut set = call.pick(&["ResourceType", "ResourceId"]);
    set.set("Tags", tagged(cloud, call)?.body.items("Tags"));
    Ok(json!({ "ResourceTagSet": set }))
}

fn tagged(cloud: &Cloud, call: &Call) -> Result<Zone> {
    match call.input.text("ResourceType") {
        "hostedzone" => Zone::find(cloud, call, "ResourceId"),
        _ => Err(ApiError::not_simulated("health checks")),
    }
}
