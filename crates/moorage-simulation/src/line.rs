//! One run's way to the sandbox: a loopback port of its own, on which its faults strike.

use std::{cell::RefCell, future::pending, io, net::Ipv4Addr, time::Duration};

use bytes::Bytes;
use futures::{StreamExt, stream::FuturesUnordered};
use http::{Method, Request, Response};
use http_body_util::{BodyExt, Full};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream};
use tokio_util::sync::CancellationToken;

use crate::{
    call::Call,
    stage::Stage,
    tally::Happening,
    weather::{Fault, Weather},
};

pub struct Line<'a> {
    stage: &'a Stage,
    run: &'a str,
    weather: RefCell<Weather>,
    killed: CancellationToken,
    last_shape: RefCell<String>,
}

pub enum End<T> {
    Returned(T),
    /// At the request of this shape.
    Killed(String),
}

impl<'a> Line<'a> {
    pub fn new(stage: &'a Stage, run: &'a str, weather: Weather) -> Self {
        let (killed, last_shape) = Default::default();
        Self { stage, run, weather: weather.into(), killed, last_shape }
    }

    /// Gives `work` the sandbox's URL. A kill drops it where it stands, and from then on nothing
    /// that it spawned is answered.
    pub async fn carry<T>(self, work: impl AsyncFnOnce(String) -> T) -> End<T> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.expect("a port is free");
        let url = format!("http://{}", listener.local_addr().expect("it is bound"));
        self.stage.running.borrow_mut().insert(self.run.to_owned());
        let end = tokio::select! {
            biased;
            () = self.killed.cancelled() => End::Killed(self.last_shape.take()),
            error = self.accept(&listener) => panic!("cannot accept a connection: {error}"),
            value = work(url) => End::Returned(value),
        };
        self.stage.running.borrow_mut().remove(self.run);
        self.stage.dead_ends.borrow_mut().push(listener);
        end
    }

    async fn accept(&self, listener: &TcpListener) -> io::Error {
        let mut connections = FuturesUnordered::new();
        loop {
            tokio::select! {
                biased;
                accepted = listener.accept() => match accepted {
                    Ok((stream, _)) => connections.push(self.converse(stream)),
                    Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
                    Err(error) => return error,
                },
                Some(()) = connections.next() => {}
            }
        }
    }

    async fn converse(&self, stream: TcpStream) {
        self.stage.ticker.note_traffic();
        // Thousands of runs a minute would use up the machine's ports, if closed ones lingered.
        // Failing here or below means that the client has gone.
        let _ = (stream.set_nodelay(true), stream.set_zero_linger());
        let service = service_fn(|request| self.answer(request));
        let _ = http1::Builder::new().serve_connection(TokioIo::new(stream), service).await;
    }

    async fn answer(&self, request: Request<Incoming>) -> io::Result<Response<Full<Bytes>>> {
        let (head, body) = request.into_parts();
        let body = body.collect().await.map_err(io::Error::other)?.to_bytes();
        if self.killed.is_cancelled() {
            return pending().await;
        }
        let request = Request::from_parts(head, body);
        let reply = self.exchange(request).await;
        self.stage.ticker.note_traffic();
        reply.map(|reply| reply.map(Full::new)).ok_or(io::ErrorKind::ConnectionReset.into())
    }

    async fn exchange(&self, request: Request<Bytes>) -> Option<Response<Bytes>> {
        let (stage, call) = (self.stage, Call::of(&request));
        let fault = self.weather.borrow_mut().strike(&call);
        stage.count(Happening::Request);
        fault.into_iter().for_each(|fault| stage.count(happening(fault, &call)));
        if let Some(Fault::Delay(delay)) = fault {
            tokio::time::sleep(delay).await;
        }
        let reply = match fault {
            Some(Fault::Refuse(status)) => stage.refuse(request.clone(), status),
            Some(Fault::LoseRequest | Fault::Outage(_) | Fault::KillBefore) => {
                stage.refuse(request.clone(), 500)
            }
            _ => stage.serve(self.run, &call, request.clone()),
        };
        stage.trace(|| format!("{}: {}", self.run, describe(&request, &call, &reply, fault)));
        match fault {
            Some(Fault::KillBefore | Fault::KillAfter) => {
                self.last_shape.replace(call.shape);
                self.killed.cancel();
                pending().await
            }
            Some(Fault::Withhold) => pending().await,
            Some(Fault::LoseRequest | Fault::LoseReply) => None,
            Some(Fault::Disown) => Some(stage.refuse(request, 500)),
            _ => {
                if let Some(delay) = reply.extensions().get::<Duration>().filter(|it| !it.is_zero())
                {
                    tokio::time::sleep(*delay).await;
                }
                Some(reply)
            }
        }
    }
}

fn happening(fault: Fault, call: &Call) -> Happening {
    let is_state_write = call.is_to_store && call.is_write && !call.is_to_lock;
    match fault {
        Fault::KillBefore | Fault::KillAfter => Happening::Kill,
        Fault::Outage(_) => Happening::Outage,
        Fault::Delay(_) => Happening::Delay,
        Fault::Refuse(_) | Fault::LoseRequest if is_state_write => Happening::FailedStateWrite,
        Fault::Refuse(429) => Happening::Throttling,
        Fault::Refuse(_) => Happening::ServerError,
        Fault::LoseRequest => Happening::LostRequest,
        _ if is_state_write => Happening::LostStateReply,
        Fault::LoseReply | Fault::Withhold | Fault::Disown => Happening::LostReply,
    }
}

fn describe(
    request: &Request<Bytes>,
    call: &Call,
    reply: &Response<Bytes>,
    fault: Option<Fault>,
) -> String {
    let start = |bytes: &Bytes| {
        String::from_utf8_lossy(bytes).chars().filter(|c| *c != '\n').take(400).collect::<String>()
    };
    let mut parts = vec![reply.status().as_u16().to_string(), request.method().to_string()];
    parts.push(request.uri().path().to_owned());
    parts.extend(fault.map(|fault| format!("<{fault:?}>")));
    if request.method() != Method::GET && !call.is_to_store {
        parts.push(start(request.body()));
    }
    if call.is_write && fault.is_none() && reply.status().is_client_error() {
        parts.push(format!("=> {}", start(reply.body())));
    }
    parts.join(" ")
}
