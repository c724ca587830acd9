//! The services beyond EC2 and Auto Scaling.

mod balancers;
mod iam;
mod messaging;
mod parameters;
mod zones;

use std::time::Duration;

use moorage_sandbox::Options;
use reqwest::blocking::RequestBuilder;
use serde_json::Value;

use super::{Aws, Xml};

/// Longer than any test.
const AGES: Duration = Duration::from_hours(1);

impl Aws {
    fn lagging() -> Self {
        Self::with(Options::default().with_consistency_lag(AGES))
    }

    fn slow() -> Self {
        Self::with(Options::default().with_operation_time(AGES))
    }

    fn signed(&self, method: &str, path: &str, scope: &str) -> RequestBuilder {
        let credential = format!("Credential=any/20250101/{scope}/aws4_request");
        self.bare(method, path).header("authorization", format!("AWS4-HMAC-SHA256 {credential}"))
    }

    /// A call in the JSON protocol. A refusal has a `__type`.
    fn json(&self, service: &str, target: &str, body: Value) -> Value {
        let request = self.signed("POST", "", &format!("us-test-1/{service}"));
        request
            .header("x-amz-target", target)
            .body(body.to_string())
            .send()
            .unwrap()
            .json()
            .unwrap()
    }
}
