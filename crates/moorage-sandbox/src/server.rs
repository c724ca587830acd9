//! Connections. They are served by hyper directly, since a fault must be able to cut one.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::{Response, StatusCode};
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

use crate::exchange::{Delivery, Reply, Request};
use crate::log::Receipt;
use crate::metadata::Machine;
use crate::simulation::Shared;

const MAX_BODY_BYTES: usize = 1 << 30;

#[derive(Debug, thiserror::Error)]
#[error("the connection was cut without an answer")]
struct Cut;

/// Serves the APIs, and each metadata service that is opened, until it is cancelled. That also
/// ends every connection.
pub async fn serve(listener: TcpListener, simulation: Arc<Shared>) {
    let mut opened = simulation.lock().metadata.subscribe();
    let mut services = JoinSet::new();
    let metadata = async {
        while let Some((listener, machine)) = opened.recv().await {
            if let Ok(listener) = TcpListener::from_std(listener) {
                services.spawn(accept(listener, Some(machine), Arc::clone(&simulation)));
            }
        }
    };
    tokio::join!(accept(listener, None, Arc::clone(&simulation)), metadata);
}

async fn accept(listener: TcpListener, machine: Option<Machine>, simulation: Arc<Shared>) {
    let mut connections = JoinSet::new();
    loop {
        match listener.accept().await {
            Ok((stream, _)) => {
                connections.spawn(converse(stream, machine.clone(), Arc::clone(&simulation)));
            }
            // Out of descriptors, most likely: wait for a connection to end.
            Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
        }
        while connections.try_join_next().is_some() {}
    }
}

async fn converse(stream: TcpStream, machine: Option<Machine>, simulation: Arc<Shared>) {
    // Failing here or below means that the client has gone, and there is nobody to tell.
    let _ = stream.set_nodelay(true);
    let service = service_fn(|mut request: http::Request<Incoming>| {
        if let Some(machine) = &machine {
            request.extensions_mut().insert(machine.clone());
        }
        answer(request, Arc::clone(&simulation))
    });
    let _ = http1::Builder::new().serve_connection(TokioIo::new(stream), service).await;
}

async fn answer(
    request: http::Request<Incoming>,
    simulation: Arc<Shared>,
) -> Result<Response<Full<Bytes>>, Cut> {
    let (head, body) = request.into_parts();
    let delivery = match Limited::new(body, MAX_BODY_BYTES).collect().await {
        Ok(body) => {
            let request = Request::from_parts(head, body.to_bytes());
            tokio::task::spawn_blocking(move || simulation.lock().handle(request))
                .await
                .map_err(|_| Cut)?
        }
        Err(error) if error.is::<LengthLimitError>() => Delivery::Send(Reply::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            "text/plain",
            "The request is too large.\n",
        )),
        Err(_) => Delivery::Lose,
    };
    match delivery {
        Delivery::Send(reply) => {
            if !reply.delay.is_zero() {
                tokio::time::sleep(reply.delay).await;
            }
            if let Some(receipt) = reply.response.extensions().get::<Receipt>() {
                receipt.sign();
            }
            Ok(reply.response.map(Full::new))
        }
        Delivery::Lose => Err(Cut),
        Delivery::Withhold => std::future::pending().await,
    }
}
