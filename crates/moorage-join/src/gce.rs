//! The proof on GCE: an identity token, in which Google names the instance that asked for it.

use jiff::Timestamp;
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::jwk::JwkSet;
use jsonwebtoken::{Algorithm, DecodingKey, Validation};
use serde::Deserialize;

use crate::error::Refusal;
use crate::protocol::{Binding, check_age};
use crate::{Endpoints, Error, Machine};

const ISSUER: &str = "https://accounts.google.com";

/// Only the metadata server adds these claims. Whoever else can act as the instance's service
/// account gets a token without them.
#[derive(Deserialize)]
pub struct Instance {
    pub project_id: String,
    pub zone: String,
    pub instance_name: String,
    pub instance_id: String,
}

#[derive(Deserialize)]
struct Claims {
    iat: i64,
    google: Google,
}

#[derive(Deserialize)]
struct Google {
    compute_engine: Instance,
}

pub async fn prove(machine: &Machine, binding: &Binding) -> Result<String, Error> {
    let query = [("audience", &*binding.0), ("format", "full")];
    machine.metadata().await?.query("instance/service-accounts/default/identity", &query).await
}

pub async fn verify(
    http: &reqwest::Client,
    endpoints: &Endpoints,
    token: &str,
    binding: &Binding,
    now: Timestamp,
) -> Result<Instance, Refusal> {
    let header = jsonwebtoken::decode_header(token).map_err(|_| Refusal::BadProof)?;
    let keys = signing_keys(http, endpoints).await.map_err(Refusal::unreachable)?;
    let key = header.kid.and_then(|id| DecodingKey::from_jwk(keys.find(&id)?).ok());

    let mut rules = Validation::new(Algorithm::RS256);
    rules.set_required_spec_claims(&["aud", "exp", "iss"]);
    rules.set_audience(&[&binding.0]);
    rules.set_issuer(&[ISSUER]);
    let token = jsonwebtoken::decode(token, &key.ok_or(Refusal::BadProof)?, &rules);
    let Claims { iat, google } = match token {
        Ok(token) => token.claims,
        Err(error) if *error.kind() == ErrorKind::ExpiredSignature => return Err(Refusal::Expired),
        Err(_) => return Err(Refusal::BadProof),
    };
    check_age(Timestamp::from_second(iat).map_err(|_| Refusal::BadProof)?, now)?;
    Ok(google.compute_engine)
}

/// Fetched each time: machines join seldom, and Google rotates its keys.
async fn signing_keys(http: &reqwest::Client, endpoints: &Endpoints) -> reqwest::Result<JwkSet> {
    let root = endpoints.sandbox.as_ref().map_or("https://www.googleapis.com", |url| url.as_str());
    let url = format!("{}/oauth2/v3/certs", root.trim_end_matches('/'));
    http.get(url).send().await?.error_for_status()?.json().await
}
