//! Finds a hosted zone: by its id, by its name, or as the nearest one above a DNS name.

use std::sync::LazyLock;

use async_trait::async_trait;
use futures::future::try_join_all;
use http::Method;
use moorage_core::{DataSource, Field, Fields, Invalid, Json, KindName, Schema, Type};
use moorage_engine::{CloudError, Fate, Freshness};

use super::{ZONE, call, plain_name};
use crate::{
    arn::last_segment,
    client::{ApiError, Client, Reply, found},
    kind::LookUp,
    rows::{flag, text},
};

const PRIVATE: &str = "private_zone";
const WAYS_TO_ASK: [&str; 3] = [ZONE, "name", "containing"];

pub(super) struct Zone;

impl DataSource for Zone {
    fn kind(&self) -> KindName {
        KindName::new("aws.route53.zone")
    }

    fn schema(&self) -> &Schema {
        static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
            let others = [
                flag(PRIVATE),
                // Chooses among private zones of one name.
                text("vpc_id"),
                Field::new("vpc_ids", Type::text_set()).computed(),
            ];
            Schema::new(WAYS_TO_ASK.map(text).into_iter().chain(others).collect())
        });
        &SCHEMA
    }

    fn complete(&self, fields: &mut Fields, _settings: &Fields) -> Vec<Invalid> {
        let given = WAYS_TO_ASK.iter().filter(|path| fields.contains_key(**path)).count();
        let fault = || Invalid::new(ZONE, "or `name` or `containing` is required, and only one");
        Vec::from_iter((given != 1).then(fault))
    }
}

#[async_trait]
impl LookUp for Zone {
    async fn look_up(&self, client: &Client, arguments: &Fields) -> Result<Fields, CloudError> {
        let ids = match arguments.text(ZONE) {
            Some(id) => vec![last_segment(id).to_owned()],
            None => {
                let request = call("ListHostedZones", Method::GET, &[]);
                let zones = client.list(&request, "HostedZones.HostedZone", Freshness::Survey);
                nearest(&zones.await?, arguments)
            }
        };
        let zones = try_join_all(ids.iter().map(|id| get(client, id, Freshness::Survey))).await?;
        let mut zones: Vec<_> = zones.into_iter().flatten().collect();
        zones.retain(|zone| is_of_wanted_sort(&zone["HostedZone"], arguments));
        let vpc = arguments.text("vpc_id");
        let serves_vpc = |zone: &Json| vpc.is_some_and(|vpc| vpcs_of(zone).contains(&vpc));
        if zones.iter().any(serves_vpc) {
            zones.retain(serves_vpc);
        }
        let [zone] = &zones[..] else { return Err(none_or_several(&zones, arguments)) };
        Ok(Fields::new()
            .with(ZONE, last_segment(zone.required("HostedZone.Id")?))
            .with("name", plain_name(zone.required("HostedZone.Name")?))
            .with(PRIVATE, is_private(&zone["HostedZone"]))
            .with("vpc_ids", vpcs_of(zone)))
    }
}

pub(super) async fn get(
    client: &Client,
    id: &str,
    freshness: Freshness,
) -> Result<Option<Json>, ApiError> {
    let reply = client.read(&call("GetHostedZone", Method::GET, &[id]), freshness).await;
    Ok(found(reply)?.as_deref().cloned())
}

pub(super) fn vpcs_of(zone: &Json) -> Vec<&str> {
    zone.texts("VPCs.VPC", "VPCId")
}

fn is_private(zone: &Json) -> bool {
    zone.flag("Config.PrivateZone").unwrap_or(false)
}

fn is_of_wanted_sort(zone: &Json, arguments: &Fields) -> bool {
    arguments.bool(PRIVATE).is_none_or(|private| private == is_private(zone))
}

/// The ids of the zones with the longest name that fits.
fn nearest(zones: &[Json], arguments: &Fields) -> Vec<String> {
    let [exactly, inside] = ["name", "containing"].map(|path| arguments.text(path).map(plain_name));
    let fits = |zone: &str| match &inside {
        Some(name) => name == zone || name.ends_with(&format!(".{zone}")),
        None => exactly.as_deref() == Some(zone),
    };
    let fitting: Vec<_> = (zones.iter().filter(|zone| is_of_wanted_sort(zone, arguments)))
        .filter_map(|zone| Some((plain_name(zone.text("Name")?), zone.text("Id")?)))
        .filter(|(name, _)| fits(name))
        .collect();
    let longest = fitting.iter().map(|(name, _)| name.len()).max();
    let nearest = fitting.iter().filter(|(name, _)| Some(name.len()) == longest);
    nearest.map(|(_, id)| last_segment(id).to_owned()).collect()
}

fn none_or_several(zones: &[Json], arguments: &Fields) -> CloudError {
    let sort = match arguments.bool(PRIVATE) {
        Some(true) => "private hosted zone",
        Some(false) => "public hosted zone",
        None => "hosted zone",
    };
    let asked = WAYS_TO_ASK.iter().find_map(|path| arguments.text(path)).unwrap_or_default();
    if zones.is_empty() {
        return CloudError::new(Fate::Refused, format!("this account has no {sort} for {asked}"))
            .hint("create the zone first, or name another");
    }
    let ids = zones.iter().filter_map(|zone| zone.text("HostedZone.Id")).map(last_segment);
    let ids = ids.collect::<Vec<_>>().join(", ");
    CloudError::new(Fate::Refused, format!("more than one {sort} fits {asked}: {ids}"))
        .hint("name the zone by its id")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_longest_zone_above_a_name_wins_and_a_mere_suffix_is_none() {
        let zone = |id: &str, name: &str, private: &str| json!({"Id": format!("/hostedzone/{id}"), "Name": name, "Config": {"PrivateZone": private}});
        let zones = [
            zone("TOP", "example.com.", "false"),
            zone("INNER", "staging.example.com.", "false"),
            zone("SUFFIX", "pi.staging.example.com.", "false"),
            zone("HIDDEN", "example.com.", "true"),
        ];
        let above = |name: &str| Fields::new().with("containing", name);
        assert_eq!(nearest(&zones, &above("API.staging.example.com")), ["INNER"]);
        assert_eq!(nearest(&zones, &above("staging.example.com").with(PRIVATE, true)), ["HIDDEN"]);
        assert_eq!(nearest(&zones, &above("example.com.au")), [""; 0]);
        assert_eq!(nearest(&zones, &Fields::new().with("name", "example.com.")), ["TOP", "HIDDEN"]);
    }
}
