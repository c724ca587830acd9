//! The proof on AWS: a presigned `GetCallerIdentity`, which STS answers with its signer's name.
//!
//! Only the signature travels. The service builds the request itself, for the endpoint that it
//! knows, so a machine can make it send nothing else and nowhere else.

use std::time::{Duration, UNIX_EPOCH};

use aws_credential_types::Credentials;
use aws_sigv4::http_request::{
    SignableBody, SignableRequest, SignatureLocation, SigningSettings, sign,
};
use aws_sigv4::sign::v4::SigningParams;
use jiff::Timestamp;
use reqwest::StatusCode;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::error::Refusal;
use crate::metadata::Metadata;
use crate::protocol::{Binding, check_age};
use crate::{Error, Machine};

const BINDING_HEADER: &str = "x-moorage-binding";
const VALID_SECONDS: u64 = 60;

#[derive(Clone, Serialize, Deserialize)]
pub struct Signature {
    access_key: String,
    session_token: String,
    signed_at: Timestamp,
    signature: String,
}

/// A session of a role. EC2 names each of its own after the instance, but whoever else may assume
/// a role names the session as they like.
pub struct Caller {
    pub account: String,
    pub role_id: String,
    pub session: String,
}

/// The request, unsigned, at the endpoint of this machine's region.
pub async fn request(machine: &Machine, metadata: &Metadata) -> Result<Url, Error> {
    let mut url = match &machine.endpoints.sandbox {
        Some(sandbox) => sandbox.clone(),
        None => {
            let domain = metadata.text("meta-data/services/domain").await?;
            Url::parse(&format!("https://sts.{}.{domain}", machine.region))
                .map_err(|error| Error::failed("name the endpoint of STS", error))?
        }
    };
    url.set_query(Some("Action=GetCallerIdentity&Version=2011-06-15"));
    Ok(url)
}

pub async fn prove(
    machine: &Machine,
    binding: &Binding,
    now: Timestamp,
) -> Result<Signature, Error> {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Role {
        access_key_id: String,
        secret_access_key: String,
        token: String,
    }

    let metadata = machine.metadata().await?;
    let name = metadata.text("meta-data/iam/security-credentials/").await?;
    let role: Role = metadata.json(&format!("meta-data/iam/security-credentials/{name}")).await?;
    let token = Some(role.token.clone());
    let identity =
        Credentials::new(&role.access_key_id, role.secret_access_key, token, None, "instance")
            .into();

    let mut settings = SigningSettings::default();
    settings.signature_location = SignatureLocation::QueryParams;
    settings.expires_in = Some(Duration::from_secs(VALID_SECONDS));
    let time = UNIX_EPOCH + Duration::from_secs(now.as_second().unsigned_abs());
    let parameters = SigningParams::builder().identity(&identity).settings(settings);
    let parameters = parameters.region(&machine.region).name("sts").time(time).build();
    let parameters = parameters.map_err(|error| Error::failed("sign a proof", error))?.into();
    let url = request(machine, &metadata).await?;
    let headers = [(BINDING_HEADER, &*binding.0)].into_iter();
    let signed = SignableRequest::new("GET", url.as_str(), headers, SignableBody::Bytes(&[]))
        .and_then(|request| sign(request, &parameters))
        .map_err(|error| Error::failed("sign a proof", error))?;
    Ok(Signature {
        access_key: role.access_key_id,
        session_token: role.token,
        signed_at: now,
        signature: signed.signature().to_owned(),
    })
}

/// Asks STS who signed `request` with `binding`.
pub async fn verify(
    http: &reqwest::Client,
    (request, region): (&Url, &str),
    proof: &Signature,
    binding: &Binding,
    now: Timestamp,
) -> Result<Caller, Refusal> {
    check_age(proof.signed_at, now)?;
    let day = proof.signed_at.strftime("%Y%m%d");
    let call = http.get(request.clone()).header(BINDING_HEADER, &binding.0).query(&[
        ("X-Amz-Algorithm", "AWS4-HMAC-SHA256"),
        ("X-Amz-Credential", &format!("{}/{day}/{region}/sts/aws4_request", proof.access_key)),
        ("X-Amz-Date", &proof.signed_at.strftime("%Y%m%dT%H%M%SZ").to_string()),
        ("X-Amz-Expires", &VALID_SECONDS.to_string()),
        ("X-Amz-Security-Token", &proof.session_token),
        ("X-Amz-SignedHeaders", &format!("host;{BINDING_HEADER}")),
        ("X-Amz-Signature", &proof.signature),
    ]);
    let reply = call.send().await.map_err(Refusal::unreachable)?;
    if reply.status() == StatusCode::FORBIDDEN {
        return Err(Refusal::BadProof);
    }
    let reply = reply.error_for_status().map_err(Refusal::unreachable)?;
    caller(&reply.text().await.map_err(Refusal::unreachable)?)
}

fn caller(xml: &str) -> Result<Caller, Refusal> {
    #[derive(Deserialize)]
    struct Response {
        #[serde(rename = "GetCallerIdentityResult")]
        identity: Identity,
    }

    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Identity {
        account: String,
        user_id: String,
    }

    let Response { identity } = quick_xml::de::from_str(xml).map_err(Refusal::unable)?;
    let (role_id, session) = identity.user_id.split_once(':').ok_or(Refusal::BadProof)?;
    let is_instance_id = |id: &str| id.bytes().all(|digit| digit.is_ascii_hexdigit());
    if !session.strip_prefix("i-").is_some_and(is_instance_id) {
        return Err(Refusal::BadProof);
    }
    Ok(Caller { account: identity.account, role_id: role_id.into(), session: session.into() })
}
