//! What the Kubernetes programs ask of the sandbox.

use http::{Method, StatusCode};
use serde_json::json;

use crate::control;
use crate::exchange::{Reply, Request};

pub const TOKEN_REVIEWS: &str = "/_sandbox/token-reviews";

/// Answers a request, if it is one of theirs.
pub fn answer(request: &Request) -> Option<Reply> {
    // The sandbox is their proxy, so that a webhook's or a node's address is never dialled.
    if request.method() == Method::CONNECT {
        return Some(control::refusal(StatusCode::FORBIDDEN, "nothing leaves the sandbox"));
    }
    // As with Google's APIs here, any token is the project's owner.
    let user = json!({ "username": "user@example.com", "groups": ["system:masters"] });
    let review = json!({
        "apiVersion": "authentication.k8s.io/v1",
        "kind": "TokenReview",
        "status": { "authenticated": true, "user": user },
    });
    (request.uri().path() == TOKEN_REVIEWS).then(|| Reply::json(StatusCode::OK, &review))
}
