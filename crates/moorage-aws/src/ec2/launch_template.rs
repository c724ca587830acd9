//! Launch templates. A version cannot change, so each update is a new version, written whole from
//! what is declared, which then becomes the default.

use async_trait::async_trait;
use moorage_core::{
    Call, Difference, Field, Fields, Json, Order, Reference, STAMP_KEY, Tie, Type, Uid, Value, Wire,
};
use moorage_engine::{Create, Freshness};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::{
    collection::{Collection, LAUNCH_TEMPLATES},
    ids::{self, id_row},
    interface::security_groups,
    naming::Naming,
    resource::{Change, Look, Table},
    user_data, volume,
    wire::{self, call},
};
use crate::{
    arn::Arn,
    client::{ApiError, Reply, Request, found},
    rows::{self, flag, number, text},
    tags,
};

const NEW_VERSION: Call = Call("CreateLaunchTemplateVersion");
const PROMOTE: Call = Call("ModifyLaunchTemplate");
const IS_DEFAULT: &str = "update_default_version";
const SWITCH: Type = Type::Enum(&["enabled", "disabled"]);

pub(super) struct LaunchTemplate;

#[async_trait]
impl Table for LaunchTemplate {
    const KIND: &'static str = "aws.ec2.launch_template";
    const COLLECTION: &'static Collection = &LAUNCH_TEMPLATES;
    const CREATE: &'static str = "CreateLaunchTemplate";
    const DELETE: &'static str = "DeleteLaunchTemplate";
    const TAKES_TOKEN: bool = true;
    const NAMING: Naming = Naming::InRegion;

    fn rows() -> Vec<Field> {
        let of_version =
            |row: Field| row.under("", "launchTemplateData").in_place(NEW_VERSION).exact();
        let only_true =
            |value: &Value| (*value != true.into()).then(|| "is always true".to_owned());
        let mut rows = vec![
            text("name").api("launchTemplateName").required(),
            flag(IS_DEFAULT).by_kind().default(true).check(only_true).in_place(PROMOTE),
            number("latest_version").api("versionNumber").computed(),
            rows::output("version_description"),
        ];
        rows.extend(version_rows().into_iter().map(of_version));
        rows
    }

    fn references(fields: &Fields) -> Vec<Reference> {
        let interfaces = fields.list("network_interfaces").iter().filter_map(Value::as_map);
        let named = interfaces
            .flat_map(|interface| {
                ["security_groups", "network_interface_id", "subnet_id"]
                    .map(|path| interface.get(path))
            })
            .flatten()
            .flat_map(Value::texts)
            .filter_map(|id| ids::arn_in(fields, id));
        let key = fields.text("key_name").map(|name| format!("key-pair/{name}"));
        let key = key.and_then(|key| Arn::regional(fields, "ec2", &key).map(Arn::id));
        named.chain(key).map(|id| Reference { id, tie: Tie::Uses }).collect()
    }

    fn update_warnings(updates: &[Difference]) -> Vec<String> {
        let is_new_version = updates.iter().any(|d| d.path != "tags" && d.path != IS_DEFAULT);
        let warning = "applies to new instances; those that are running keep their settings";
        is_new_version.then(|| warning.to_owned()).into_iter().collect()
    }

    async fn fields(look: &Look<'_>) -> Result<Option<Fields>, ApiError> {
        let Some(version) = latest_version(look).await? else { return Ok(None) };
        let is_default = version.flag("defaultVersion") == Some(true);
        let mut fields = rows::decode(look.schema, &version).with(IS_DEFAULT, is_default);
        // The template's own tags are a field of their own.
        if let Some(Value::List(specifications)) = fields.get_mut("tag_specifications") {
            let of_template = Some(Self::COLLECTION.resource_type);
            specifications
                .retain(|s| s.as_map().and_then(|s| s.text("resource_type")) != of_template);
        }
        Ok(Some(fields))
    }

    fn complete_create(request: Request, create: &Create<'_>) -> Request {
        request.with("VersionDescription", signature(create.owner))
    }

    async fn update(change: &Change<'_>) -> Result<(), ApiError> {
        let is_edited = !change.by(NEW_VERSION).is_empty();
        if !is_edited && change.by(PROMOTE).is_empty() {
            return Ok(());
        }
        // Someone else's version may hold settings that no row would show.
        let live = &change.update.live.fields;
        let is_ours = live.text("version_description") == Some(&signature(change.update.owner));
        let number = match live.int("latest_version") {
            Some(latest) if is_ours && !is_edited => latest,
            _ => add_version(change).await?,
        };
        let parameters = json!({"LaunchTemplateId": change.id, "SetDefaultVersion": number});
        change.client.write(&call(PROMOTE.0, parameters).idempotent()).await
    }
}

fn signature(owner: &Uid) -> String {
    format!("{STAMP_KEY}={owner}")
}

async fn add_version(change: &Change<'_>) -> Result<i64, ApiError> {
    let data = wire::parameters(change.schema, change.update.fields)["LaunchTemplateData"].take();
    // A run that repeats a killed run's change repeats its token, and so adds no second version.
    let base = change.update.live.fields.int("latest_version");
    let token = hex::encode(Sha256::digest(json!([change.id, base, data]).to_string()));
    let parameters = json!({
        "LaunchTemplateId": change.id,
        "LaunchTemplateData": data,
        "VersionDescription": signature(change.update.owner),
        "ClientToken": token,
    });
    let reply = change.client.send(&call(NEW_VERSION.0, parameters).idempotent()).await?;
    let number = reply.number("launchTemplateVersion.versionNumber");
    number.ok_or_else(|| ApiError::malformed("has no `versionNumber`"))
}

async fn latest_version(look: &Look<'_>) -> Result<Option<Json>, ApiError> {
    let list = async |request: Request| {
        let versions = look.client.list(&request, "launchTemplateVersionSet", look.freshness).await;
        let is_of_it = |version: &&Json| version.text("launchTemplateId") == Some(look.id);
        Ok::<_, ApiError>(found(versions)?.and_then(|all| all.iter().find(is_of_it).cloned()))
    };
    let latest = json!({"LaunchTemplateVersion": ["$Latest"]});
    let request = call("DescribeLaunchTemplateVersions", latest);
    // With no template named, the reply has the latest version of every one.
    if look.freshness == Freshness::Survey
        && let Some(version) = list(request.clone().with("MaxResults", 200)).await?
    {
        return Ok(Some(version));
    }
    list(request.with("LaunchTemplateId", look.id)).await
}

fn version_rows() -> Vec<Field> {
    let choice = |path, choices| Field::new(path, Type::Enum(choices));
    vec![
        id_row!("image_id", "ami"),
        text("instance_type"),
        text("key_name"),
        flag("ebs_optimized"),
        text("iam_instance_profile.name"),
        text("iam_instance_profile.arn"),
        Field::new("metadata_options.http_endpoint", SWITCH),
        Field::new("metadata_options.http_protocol_ipv6", SWITCH),
        Field::new("metadata_options.instance_metadata_tags", SWITCH),
        choice("metadata_options.http_tokens", &["optional", "required"]),
        number("metadata_options.http_put_response_hop_limit"),
        flag("monitoring.enabled"),
        choice("credit_specification.cpu_credits", &["standard", "unlimited"]),
        choice("instance_market_options.market_type", &["spot", "capacity-block"]),
        text("instance_market_options.spot_options.max_price").canonical(price),
        number("instance_market_options.spot_options.block_duration_minutes"),
        choice(
            "instance_market_options.spot_options.spot_instance_type",
            &["one-time", "persistent"],
        ),
        choice(
            "instance_market_options.spot_options.instance_interruption_behavior",
            &["hibernate", "stop", "terminate"],
        ),
        choice("placement.tenancy", &["default", "dedicated", "host"]),
        text("placement.availability_zone"),
        text("placement.group_name"),
        choice("private_dns_name_options.hostname_type", &["ip-name", "resource-name"]),
        flag("private_dns_name_options.enable_resource_name_dns_a_record"),
        flag("private_dns_name_options.enable_resource_name_dns_aaaa_record")
            .api("privateDnsNameOptions.enableResourceNameDnsAAAARecord"),
        user_data::row(),
        blocks("network_interfaces", "networkInterfaceSet", interface_rows()),
        blocks("block_device_mappings", "blockDeviceMappingSet", device_rows()),
        blocks("tag_specifications", "tagSpecificationSet", vec![text("resource_type"), tag_row()]),
    ]
}

/// A block is met only by one that says no more than it does: `false` is not "unset".
fn blocks(path: &str, api: &str, rows: Vec<Field>) -> Field {
    let whole = |row: Field| match row.ty {
        Type::Bool | Type::Int => row.resets_to(""),
        _ => row.resets(),
    };
    Field::new(path, Type::blocks(Order::Unordered, rows.into_iter().map(whole).collect())).api(api)
}

fn interface_rows() -> Vec<Field> {
    vec![
        number("device_index").required(),
        flag("associate_public_ip_address"),
        flag("delete_on_termination"),
        number("ipv6_address_count"),
        security_groups().wire(Wire::Custom {
            encode: Value::to_json,
            // The one list of EC2's whose items are not called `item`.
            decode: |json| Some(json.texts("groupId", "").into()),
        }),
        text("network_interface_id"),
        text("subnet_id"),
    ]
}

fn device_rows() -> Vec<Field> {
    vec![
        text("device_name").required(),
        text("virtual_name"),
        flag("ebs.delete_on_termination"),
        flag("ebs.encrypted"),
        text("ebs.kms_key_id"),
        number("ebs.iops"),
        number("ebs.throughput"),
        number("ebs.volume_size"),
        Field::new("ebs.volume_type", volume::TYPES),
    ]
}

fn tag_row() -> Field {
    Field::new("tags", Type::Map).api("tagSet").wire(Wire::Custom {
        encode: |value| tags::encode(&tags::of(Some(value))),
        decode: |json| Some(tags::to_value(tags::decode(json.items("")))),
    })
}

/// `0.1` reads back as `0.100000`.
fn price(value: &Value) -> Value {
    let number = value.as_text().and_then(|text| text.parse::<f64>().ok());
    number.map_or_else(|| value.clone(), Value::Float)
}
