//! An endpoint of a cluster. It passes connections on to the API server, unless there is an outage.

use std::io;
use std::net::SocketAddr;

use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

use super::{TICK, Task};
use crate::outages::Outage;

/// Dropping it closes it, with its connections.
pub struct Door {
    _task: Task,
}

impl Door {
    pub async fn open(address: SocketAddr, server: SocketAddr, outage: Outage) -> io::Result<Self> {
        let listener = TcpListener::bind(address).await?;
        Ok(Self { _task: Task(tokio::spawn(admit(listener, server, outage))) })
    }
}

async fn admit(listener: TcpListener, server: SocketAddr, outage: Outage) {
    let mut connections = JoinSet::new();
    loop {
        let Ok((client, _)) = listener.accept().await else {
            tokio::time::sleep(TICK).await;
            continue;
        };
        let mut outage = outage.clone();
        connections.spawn(async move {
            tokio::select! {
                biased;
                () = outage.wait() => {}
                _ = relay(client, server) => {}
            }
        });
        while connections.try_join_next().is_some() {}
    }
}

async fn relay(mut client: TcpStream, server: SocketAddr) -> io::Result<(u64, u64)> {
    let mut server = TcpStream::connect(server).await?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    tokio::io::copy_bidirectional(&mut client, &mut server).await
}
