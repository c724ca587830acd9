//! Carries requests from a port on loopback to a sandbox, and its replies back.

use std::{
    net::Ipv4Addr,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use bytes::Bytes;
use http::{Request, Response, StatusCode, header};
use http_body_util::{BodyExt, Full};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use moorage_aws::Aws;
use moorage_engine::Connector;
use moorage_gcp::Google;
use moorage_local::Local;
use moorage_sandbox::Direct;
use tokio::net::TcpListener;

/// A whole run takes some hundreds. A client that sends this many would never stop.
const MOST_REQUESTS: usize = 20_000;

/// A paused clock jumps to the next timer whenever a task waits, even for a socket. With a timer
/// always this near, it does not jump to the timeout of a request that is about to be answered.
const TICK: Duration = Duration::from_millis(50);

/// Is given a request as text, and the sandbox's reply to change.
type Tamper = Box<dyn FnMut(&str, &mut Response<Bytes>) + Send>;

/// It serves until its runtime ends.
pub struct Relay {
    url: String,
    traffic: Arc<Mutex<Traffic>>,
}

struct Traffic {
    sandbox: Arc<Direct>,
    requests: Vec<String>,
    tamper: Tamper,
}

pub struct Clients {
    pub google: Google,
    aws: Aws,
    local: Local,
}

impl Clients {
    pub fn all(&self) -> [&dyn Connector; 3] {
        [&self.google, &self.aws, &self.local]
    }
}

impl Relay {
    pub async fn to(sandbox: &Arc<Direct>) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.expect("a port is free");
        let url = format!("http://{}", listener.local_addr().expect("it is bound"));
        let (sandbox, tamper): (_, Tamper) = (sandbox.clone(), Box::new(|_, _| {}));
        let traffic = Arc::new(Mutex::new(Traffic { sandbox, requests: Vec::new(), tamper }));
        tokio::spawn(serve(listener, traffic.clone()));
        Self { url, traffic }
    }

    pub fn clients(&self) -> Clients {
        Clients {
            google: Google::new(moorage_gcp::Target::Sandbox { url: self.url.clone() }),
            aws: Aws::new(moorage_aws::Target::Sandbox { url: self.url.clone() }),
            local: Local::new("/infra"),
        }
    }

    pub fn tamper(&self, tamper: impl FnMut(&str, &mut Response<Bytes>) + Send + 'static) {
        lock(&self.traffic).tamper = Box::new(tamper);
    }

    /// From now on waiting takes no real time. A request may then time out for no reason, so
    /// nothing may be asked to succeed.
    pub fn hasten(&self) {
        tokio::time::pause();
        tokio::spawn(async {
            loop {
                tokio::time::sleep(TICK).await;
            }
        });
    }

    /// Those since the last call, in order.
    pub fn take_requests(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.traffic).requests)
    }

    pub fn check_requests(&self) -> Result<(), String> {
        match self.take_requests().get(MOST_REQUESTS) {
            Some(request) => Err(format!("after {MOST_REQUESTS} requests it still asks {request}")),
            None => Ok(()),
        }
    }
}

fn lock(traffic: &Mutex<Traffic>) -> MutexGuard<'_, Traffic> {
    traffic.lock().unwrap_or_else(PoisonError::into_inner)
}

async fn serve(listener: TcpListener, traffic: Arc<Mutex<Traffic>>) {
    while let Ok((stream, _)) = listener.accept().await {
        _ = stream.set_nodelay(true);
        let traffic = traffic.clone();
        let service = service_fn(move |request| carry(request, traffic.clone()));
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}

async fn carry(
    request: Request<Incoming>,
    traffic: Arc<Mutex<Traffic>>,
) -> hyper::Result<Response<Full<Bytes>>> {
    let (head, body) = request.into_parts();
    let body = body.collect().await?.to_bytes();
    let action = head.headers.get("x-amz-target").and_then(|it| it.to_str().ok());
    let (action, content) = (action.unwrap_or_default(), String::from_utf8_lossy(&body));
    let text = format!("{} {} {action} {content}", head.method, head.uri);

    let traffic = &mut *lock(&traffic);
    let answer = traffic.sandbox.answer(Request::from_parts(head, body));
    let (mut reply, _) = answer.expect("only an injected fault loses a reply");
    (traffic.tamper)(&text, &mut reply);
    reply.headers_mut().remove(header::CONTENT_LENGTH);
    traffic.requests.push(text);
    if traffic.requests.len() > MOST_REQUESTS {
        *reply.status_mut() = StatusCode::BAD_REQUEST;
    }
    Ok(reply.map(Full::new))
}
