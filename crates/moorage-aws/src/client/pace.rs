//! How long to wait before asking again, and when to give up.

use std::{collections::HashMap, time::Duration};

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use moorage_engine::Fate;
use url::Url;

use super::{ApiError, Request, access::is_loopback, request::Effect};

/// An outage should be reported, not sat out.
const OUTAGE: Duration = Duration::from_secs(10);
const CROWDING: Duration = Duration::from_secs(180);
/// A write may take this many times the usual lag to reach all of AWS: two minutes.
const SLOWEST_WRITE: u32 = 12;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Patience {
    /// For a read to show what an earlier run made, or may have. Every plan that finds something
    /// gone waits this long.
    pub lag: Duration,
    /// For something that is being deleted to let go of what it uses.
    pub release: Duration,
}

impl Patience {
    /// For a write of this run to show in reads, and in the checks of other writes. It is waited
    /// out only if something is amiss, so it can be long.
    pub(super) fn propagation(self, endpoint: &Url) -> Duration {
        // What answers on this machine has no replicas to wait for.
        if is_loopback(endpoint) { self.lag } else { self.lag * SLOWEST_WRITE }
    }
}

/// Growing pauses, with jitter so that callers who failed together do not return together.
pub(crate) struct Pace(ExponentialBackoff);

impl Pace {
    fn up_to(longest: Duration) -> ExponentialBuilder {
        let delays = ExponentialBuilder::new().with_factor(1.5).with_jitter().without_max_times();
        delays.with_min_delay(Duration::from_millis(25)).with_max_delay(longest)
    }

    /// For polling something that will end by itself.
    pub fn polling() -> Self {
        Self(Self::up_to(Duration::from_secs(1)).build())
    }

    /// For waiting on something that may never happen.
    pub fn within(patience: Duration) -> Self {
        let longest = (patience / 10).clamp(Duration::from_millis(25), Duration::from_secs(5));
        Self(Self::up_to(longest).with_total_delay(Some(patience)).build())
    }

    /// Pauses, or returns false once patience has run out.
    pub async fn pause(&mut self) -> bool {
        let Some(delay) = self.0.next() else { return false };
        tokio::time::sleep(delay).await;
        true
    }
}

/// A sort of failure that may end by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Cause {
    Outage,
    /// Too many requests, or another change of the same resource.
    Crowding,
    /// What the request names may have been made a moment ago.
    Unseen,
    AwaitingIam,
    Held,
}

impl Cause {
    /// `None` if `request` is not to be sent again after `error`.
    fn of(request: &Request, error: &ApiError) -> Option<Self> {
        let is_making = request.effect != Effect::Read && !request.is_removal();
        Some(match error {
            _ if request.effect == Effect::Once && error.fate == Fate::Unknown => return None,
            _ if error.is_throttling() || error.is_busy() => Self::Crowding,
            _ if (request.is_passing)(error) => Self::Held,
            _ if request.is_removal() && error.is_in_use() => Self::Held,
            _ if is_making && error.is_awaiting_iam() => Self::AwaitingIam,
            _ if is_making && error.names_nothing() => Self::Unseen,
            _ if error.is_transient() => Self::Outage,
            _ => return None,
        })
    }
}

/// The time left to one request, for each cause.
pub(super) struct Retries {
    patience: Patience,
    propagation: Duration,
    paces: HashMap<Cause, Pace>,
}

impl Retries {
    pub fn new(patience: Patience, endpoint: &Url) -> Self {
        Self { patience, propagation: patience.propagation(endpoint), paces: HashMap::new() }
    }

    /// Pauses and returns true if `request` should be sent again after `error`.
    pub async fn allow(&mut self, request: &Request, error: &ApiError) -> bool {
        let Some(cause) = Cause::of(request, error) else { return false };
        let limit = match cause {
            Cause::Outage => OUTAGE,
            Cause::Crowding => CROWDING,
            Cause::Unseen => self.propagation,
            Cause::AwaitingIam => self.patience.lag * SLOWEST_WRITE,
            Cause::Held => self.patience.release,
        };
        self.paces.entry(cause).or_insert_with(|| Pace::within(limit)).pause().await
    }
}

#[cfg(test)]
mod tests {
    use http::HeaderMap;
    use moorage_core::Json;

    use super::{Cause::*, *};
    use crate::client::Service;

    #[test]
    fn each_refusal_that_ends_by_itself_is_waited_out_and_no_other() {
        const CREATE: &str = "CreateAutoScalingGroup";
        const END: &str = "TerminateInstanceInAutoScalingGroup";
        let not_ours = "You do not have permission to access the specified resource.";
        for (action, status, code, message, expected) in [
            ("ReleaseAddress", 400, "AuthFailure", not_ours, Some(Held)),
            ("ReleaseAddress", 401, "AuthFailure", "Cannot validate the credentials", None),
            (END, 400, "ScalingActivityInProgress", "", Some(Held)),
            (END, 400, "ValidationError", "Instance Id not found", None),
            ("TerminateInstances", 400, "InvalidInstanceID.NotFound", "", None),
            ("EnterStandby", 500, "ResourceContention", "", Some(Crowding)),
            ("CreateTags", 400, "ConcurrentTagAccess", "", Some(Crowding)),
            ("CreateRole", 409, "ConcurrentModification", "", Some(Crowding)),
            ("PutObject", 409, "ConditionalRequestConflict", "", Some(Crowding)),
            (CREATE, 500, "ServiceLinkedRoleFailure", "", Some(AwaitingIam)),
            (CREATE, 400, "ValidationError", "x has no associated IAM Roles", Some(AwaitingIam)),
            (CREATE, 400, "ValidationError", "The group 'sg-1' does not exist", Some(Unseen)),
            (CREATE, 400, "ValidationError", "Max bound is below min bound", None),
            (CREATE, 500, "InternalFailure", "", None),
            ("PutWarmPool", 400, "ValidationError", "Group name not found", Some(Unseen)),
            ("CreateLoadBalancer", 400, "InvalidSecurityGroup", "", Some(Unseen)),
            ("DescribeLifecycleHooks", 400, "ValidationError", "Group name not found", None),
            ("PutRule", 400, "LimitExceededException", "", None),
        ] {
            let body = format!("<Error><Code>{code}</Code><Message>{message}</Message></Error>");
            let error = ApiError::from_reply(status, &HeaderMap::new(), body.as_bytes());
            let request = Request::new(Service::AutoScaling, action, Json::Null);
            assert_eq!(Cause::of(&request, &error), expected, "{action}: {code} {message}");
        }
    }

    #[test]
    fn a_write_has_two_minutes_to_show_unless_it_went_to_this_machine() {
        let patience = Patience { lag: Duration::from_secs(10), release: Duration::ZERO };
        let seconds = |url| patience.propagation(&Url::parse(url).unwrap()).as_secs();
        assert_eq!(["https://ec2.example", "http://127.0.0.1:1"].map(seconds), [120, 10]);
    }
}
