//! Failures on demand.

use std::num::NonZeroU64;

use http::{Method, StatusCode};
use regex::Regex;
use serde::Deserialize;

use crate::exchange::Request;
use crate::google;

#[derive(Clone, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    /// Not done, and answered with this status.
    Status(ErrorStatus),
    /// Done, and the connection is cut.
    LoseReply,
    /// Done, and never answered.
    Hang,
    /// Answered as done, but not done.
    Ignore,
    /// Done as if the body had lacked the field at this dotted path.
    DropField(String),
    /// Listed as if this zone or region did not answer.
    Unreachable(String),
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(try_from = "u16")]
pub struct ErrorStatus(StatusCode);

impl TryFrom<u16> for ErrorStatus {
    type Error = String;

    fn try_from(code: u16) -> Result<Self, String> {
        match StatusCode::from_u16(code) {
            Ok(status) if status.is_client_error() || status.is_server_error() => Ok(Self(status)),
            _ => Err(format!("the status must be between 400 and 599, not {code}")),
        }
    }
}

impl From<ErrorStatus> for StatusCode {
    fn from(status: ErrorStatus) -> Self {
        status.0
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Order {
    method: Option<String>,
    path: Option<String>,
    mutating: Option<bool>,
    nth: Option<NonZeroU64>,
    times: Option<NonZeroU64>,
    effect: Effect,
}

struct Fault {
    method: Option<Method>,
    path: Option<Regex>,
    mutating: Option<bool>,
    to_spare: u64,
    to_strike: u64,
    effect: Effect,
}

impl Fault {
    fn matches(&self, request: &Request, action: Option<&str>, mutating: bool) -> bool {
        let mut names = action.into_iter().chain([request.uri().path()]);
        self.method.as_ref().is_none_or(|method| method == request.method())
            && self.path.as_ref().is_none_or(|path| names.any(|name| path.is_match(name)))
            && self.mutating.is_none_or(|wanted| wanted == mutating)
    }

    /// Counts one matching request, and tells whether it is struck.
    fn count(&mut self) -> bool {
        if self.to_spare > 0 {
            self.to_spare -= 1;
            return false;
        }
        self.to_strike -= 1;
        true
    }
}

#[derive(Default)]
pub struct Faults(Vec<Fault>);

impl Faults {
    pub fn add(&mut self, order: &[u8]) -> Result<(), String> {
        let order: Order =
            serde_json::from_slice(order).map_err(|error| format!("not a fault: {error}"))?;
        if let Effect::Unreachable(place) = &order.effect
            && !google::is_place(place)
        {
            return Err(format!("`unreachable`: `{place}` is neither a zone nor a region"));
        }
        let method = order.method.map(|name| name.to_ascii_uppercase().parse::<Method>());
        let path = order.path.as_deref().map(Regex::new);
        let default_times = if order.nth.is_some() { 1 } else { u64::MAX };
        self.0.push(Fault {
            method: method.transpose().map_err(|error| format!("`method`: {error}"))?,
            path: path.transpose().map_err(|error| format!("`path`: {error}"))?,
            mutating: order.mutating,
            to_spare: order.nth.map_or(0, |nth| nth.get() - 1),
            to_strike: order.times.map_or(default_times, NonZeroU64::get),
            effect: order.effect,
        });
        Ok(())
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Every matching fault counts the request. Of those that are due, the oldest takes effect.
    ///
    /// A fault's `path` is also sought in `action`, which is an AWS call's `service:Action`.
    pub fn strike(
        &mut self,
        request: &Request,
        action: Option<&str>,
        mutating: bool,
    ) -> Option<Effect> {
        let mut effect = None;
        for fault in &mut self.0 {
            if fault.matches(request, action, mutating) && fault.count() {
                effect.get_or_insert_with(|| fault.effect.clone());
            }
        }
        self.0.retain(|fault| fault.to_strike > 0);
        effect
    }
}
