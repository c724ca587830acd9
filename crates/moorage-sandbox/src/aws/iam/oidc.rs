//! OpenID Connect providers. Their URLs are never fetched.

use serde_json::{Value, json};

use super::entity::LONG_AGO;
use super::{already_exists, no_such_entity, tagging, within_quota};
use crate::aws::arn::Arn;
use crate::aws::call::{Call, stable_hex};
use crate::aws::cloud::Cloud;
use crate::aws::error::{ApiError, Result, require};
use crate::document::Document;

const NOUN: &str = "oidc-provider/";
const CLIENTS: &str = "ClientIDList";
const THUMBPRINTS: &str = "ThumbprintList";
const MAX_CLIENTS: usize = 100;

pub fn create(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let url = call.input.text("Url");
    let place = (url.strip_prefix("https://"))
        .filter(|place| !place.contains(['?', '#', ' ']) && url::Url::parse(url).is_ok())
        .ok_or_else(|| ApiError::new("InvalidInput", "Invalid Open ID Connect Provider URL."))?;
    let arn = call.global_arn("iam", &format!("{NOUN}{place}"));
    if cloud.get(&arn).is_some() {
        return Err(already_exists(format!("Provider with url {url} already exists.")));
    }
    within_quota(
        "ClientIdsPerOpenIdConnectProvider",
        call.input.items(CLIENTS).len(),
        MAX_CLIENTS,
    )?;
    let mut provider = json!({ "Url": place, "CreateDate": call.time() });
    provider.set(CLIENTS, call.input.items(CLIENTS));
    // Given none, IAM finds the thumbprint of the server's authority by itself.
    provider.set_items(THUMBPRINTS, thumbprints(call)?);
    provider.fill(THUMBPRINTS, vec![stable_hex(place, 40)]);
    tagging::add(&mut provider, call)?;

    let reply = json!({ "OpenIDConnectProviderArn": arn, "Tags": provider["Tags"] });
    cloud.create(&arn, provider);
    Ok(reply)
}

pub fn find(cloud: &Cloud, call: &Call) -> Result<(String, Value)> {
    let arn = call.input.text("OpenIDConnectProviderArn");
    let place = (Arn::parse(arn).and_then(|arn| arn.resource.strip_prefix(NOUN)))
        .ok_or_else(|| ApiError::new("InvalidInput", format!("ARN {arn} is not valid.")))?;
    let missing = || no_such_entity(format!("OpenIDConnect Provider not found for arn {arn}"));
    let mut provider = cloud.seen(arn).ok_or_else(missing)?.into_owned();
    provider.fill_all(&json!({
        "Url": place, "CreateDate": LONG_AGO, CLIENTS: [], THUMBPRINTS: [], "Tags": [],
    }));
    Ok((arn.to_owned(), provider))
}

pub fn get(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    Ok(find(cloud, call)?.1)
}

pub fn list(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let providers = cloud.list_seen(&call.global_arn("iam", NOUN));
    let arns: Value = providers.map(|(arn, _)| json!({ "Arn": arn })).collect();
    Ok(json!({ "OpenIDConnectProviderList": arns }))
}

pub fn add_client(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let ((arn, provider), client) = (find(cloud, call)?, call.input.at("ClientID"));
    let clients = provider.items(CLIENTS);
    if !clients.contains(client) {
        within_quota("ClientIdsPerOpenIdConnectProvider", clients.len() + 1, MAX_CLIENTS)?;
        cloud.edit(&arn, |provider| provider.push(CLIENTS, client.clone()));
    }
    Ok(Value::Null)
}

pub fn remove_client(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (arn, provider) = find(cloud, call)?;
    let mut clients = provider.items(CLIENTS).to_vec();
    clients.retain(|client| client != call.input.at("ClientID"));
    cloud.edit(&arn, |provider| provider.set(CLIENTS, clients));
    Ok(Value::Null)
}

pub fn set_thumbprints(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let ((arn, _), thumbprints) = (find(cloud, call)?, thumbprints(call)?);
    require(!thumbprints.is_empty(), "InvalidInput", "Thumbprint list must not be empty.")?;
    cloud.edit(&arn, |provider| provider.set(THUMBPRINTS, thumbprints));
    Ok(Value::Null)
}

pub fn delete(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (arn, _) = find(cloud, call)?;
    cloud.remove(&arn);
    Ok(Value::Null)
}

/// In lower case, as IAM keeps them.
fn thumbprints(call: &Call) -> Result<Vec<Value>> {
    let given = call.input.texts(THUMBPRINTS);
    require(given.len() <= 5, "InvalidInput", "Thumbprint list must contain at most 5 entries.")?;
    let message = "A thumbprint must have 40 characters.";
    require(given.iter().all(|it| it.len() == 40), "ValidationError", message)?;
    Ok(given.iter().map(|thumbprint| thumbprint.to_lowercase().into()).collect())
}
