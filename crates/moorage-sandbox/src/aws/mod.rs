//! Amazon Web Services.
//!
//! A request's signature names its [`service`] and region. The service's [`schema`] turns the
//! request into JSON in the shape of the API's reference, and a handler's result back into the
//! service's [`wire`] protocol. Handlers change the [`Cloud`] as they go; a call that fails is
//! rolled back.

mod arn;
mod autoscaling;
mod call;
mod cloud;
mod ec2;
mod elb;
mod elbv2;
mod error;
mod events;
mod iam;
pub mod metadata;
mod page;
mod policy_document;
mod region;
mod route53;
mod schema;
mod service;
mod session;
mod signature;
mod sqs;
mod ssm;
mod sts;
mod tag_rules;
mod tags;
mod wire;

use std::time::Duration;

use http::StatusCode;
use serde_json::Value;

use self::call::Call;
pub use self::cloud::Cloud;
use self::error::{ApiError, Result};
pub use self::region::Region;
use self::schema::Action;
use self::service::Service;
use self::signature::Signature;
pub use self::wire::Element;
use self::wire::Form;
use crate::document::{Document, remove_everywhere};
use crate::exchange::{Reply, Request, Writes};

/// A request that is signed for one of AWS's services.
pub struct Signed<'a> {
    request: &'a Request,
    signature: Signature<'a>,
    form: Form,
    service: Option<&'static Service>,
}

impl<'a> Signed<'a> {
    pub fn of(request: &'a Request) -> Option<Self> {
        let signature = Signature::of(request)?;
        let mut form = Form::of(request);
        if signature.is_presigned {
            form.remove(&signature::PARAMETERS);
        }
        let service = Service::signed(&signature.service, form.get("Version"));
        Some(Self { request, signature, form, service })
    }

    fn action(&self) -> Result<(&'static Service, &'static Action)> {
        let service = self.service.ok_or_else(|| {
            let message = format!("The sandbox has no service `{}`.", self.signature.service);
            ApiError::new("InvalidAction", message)
        })?;
        Ok((service, wire::action(service.schema, self.request, &self.form)?))
    }

    fn region(&self) -> Result<Region> {
        Region::parse(&self.signature.region).ok_or_else(|| {
            let message = format!(
                "Credential should be scoped to a valid region, not '{}'.",
                self.signature.region
            );
            ApiError::new("SignatureDoesNotMatch", message).with_status(403)
        })
    }

    /// `service:Action`, as a policy names it.
    pub fn name(&self) -> Option<String> {
        self.action().ok().map(|(_, action)| format!("{}:{}", self.signature.service, action.name))
    }

    pub fn is_mutating(&self) -> bool {
        self.action().is_ok_and(|(_, action)| action.is_mutating())
    }

    /// The parameters of a request in one of the query protocols.
    pub fn parameters(&self) -> Option<Value> {
        self.form.get("Action").map(|_| self.form.to_json())
    }

    /// Answers the request, as if it had lacked the member at the dotted path `dropped`.
    pub fn serve(
        &self,
        cloud: &mut Cloud,
        writes: Writes,
        operation_time: Duration,
        dropped: Option<&str>,
    ) -> Reply {
        let mut answer = || {
            let (service, action) = self.action()?;
            let (region, now) = (self.region()?, cloud.now());
            let session = self.signature.verify(now)?;
            let mut input = wire::input(service.schema, action, self.request, &self.form)?;
            if let Some(path) = dropped {
                remove_everywhere(&mut input, path);
            }
            let call = Call { action: action.name, input, region, now, operation_time, session };
            let output = run(cloud, service, action, &call, writes)?;
            Ok(wire::reply(service.schema, action, &output))
        };
        answer().unwrap_or_else(|error| self.refuse(&error))
    }

    /// What the service would say when failing with `status`.
    pub fn failure(&self, status: StatusCode) -> Reply {
        self.refuse(&ApiError::for_status(status, self.service))
    }

    fn refuse(&self, error: &ApiError) -> Reply {
        wire::refusal(self.service.unwrap_or(&sts::SERVICE).schema, error)
    }
}

fn run(
    cloud: &mut Cloud,
    service: &Service,
    action: &Action,
    call: &Call,
    writes: Writes,
) -> Result<Value> {
    let before = action.is_mutating().then(|| cloud.clone());
    let mut outcome = service.handler(action.name)?(cloud, call);
    if outcome.is_ok() && call.input.flag("DryRun") {
        let message = "Request would have succeeded, but DryRun flag is set.";
        outcome = Err(ApiError::new("DryRunOperation", message).with_status(412));
    }
    if let Some(before) = before.filter(|_| outcome.is_err() || writes == Writes::Discard) {
        *cloud = before;
    }
    outcome
}
