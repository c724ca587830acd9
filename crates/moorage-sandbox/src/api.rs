//! Which family of APIs a request is for.

use std::time::Duration;

use http::{Method, StatusCode};
use serde_json::Value;

use crate::document::remove_everywhere;
use crate::exchange::{Reply, Request, Unreachable, Writes};
use crate::faults::Effect;
use crate::simulation::World;
use crate::{aws, google, storage};

pub struct Api<'a> {
    request: &'a Request,
    family: Family<'a>,
}

enum Family<'a> {
    Storage(storage::Service),
    Aws(aws::Signed<'a>),
    Google,
}

impl<'a> Api<'a> {
    pub fn of(request: &'a Request) -> Self {
        let family = storage::Service::of(request)
            .map(Family::Storage)
            .or_else(|| aws::Signed::of(request).map(Family::Aws))
            .unwrap_or(Family::Google);
        Self { request, family }
    }

    /// An AWS call's `service:Action`, since its path does not tell.
    pub fn action(&self) -> Option<String> {
        match &self.family {
            Family::Aws(signed) => signed.name(),
            Family::Storage(_) | Family::Google => None,
        }
    }

    pub fn is_mutating(&self) -> bool {
        let reads = matches!(*self.request.method(), Method::GET | Method::HEAD | Method::OPTIONS);
        match &self.family {
            Family::Storage(_) => !reads,
            Family::Aws(signed) => signed.is_mutating(),
            Family::Google => !reads && !google::only_reads(self.request),
        }
    }

    pub fn logged_body(&self) -> Value {
        let body = self.request.body();
        match &self.family {
            // An object may be a secret.
            Family::Storage(_) => Value::Null,
            Family::Aws(signed) if let Some(parameters) = signed.parameters() => parameters,
            _ if body.is_empty() => Value::Null,
            _ => serde_json::from_slice(body)
                .unwrap_or_else(|_| String::from_utf8_lossy(body).into()),
        }
    }

    /// Answers the request, as altered by the fault that struck it.
    pub fn serve(
        &self,
        world: &mut World,
        effect: Option<&Effect>,
        operation_time: Duration,
    ) -> Reply {
        let writes = if effect == Some(&Effect::Ignore) { Writes::Discard } else { Writes::Keep };
        match &self.family {
            Family::Storage(service) => {
                storage::serve(&mut world.storage, *service, self.request, writes)
            }
            Family::Aws(signed) => {
                let dropped = match effect {
                    Some(Effect::DropField(path)) => Some(path.as_str()),
                    _ => None,
                };
                signed.serve(&mut world.aws, writes, operation_time, dropped)
            }
            Family::Google => {
                let altered = effect.map(|effect| self.altered(effect));
                let request = altered.as_ref().unwrap_or(self.request);
                google::serve(&mut world.google, request, writes, operation_time)
                    .unwrap_or_else(|| google::no_such_method(request))
            }
        }
    }

    fn altered(&self, effect: &Effect) -> Request {
        let mut request = self.request.clone();
        match (effect, self.logged_body()) {
            (Effect::DropField(path), mut body @ Value::Object(_)) => {
                remove_everywhere(&mut body, path);
                *request.body_mut() = body.to_string().into();
            }
            (Effect::Unreachable(place), _) => {
                request.extensions_mut().insert(Unreachable(place.clone()));
            }
            _ => {}
        }
        request
    }

    /// What the API would say when failing with `status`.
    pub fn failure(&self, status: StatusCode) -> Reply {
        match &self.family {
            Family::Storage(_) => storage::failure(status),
            Family::Aws(signed) => signed.failure(status),
            Family::Google => google::failure(self.request, status),
        }
    }
}
