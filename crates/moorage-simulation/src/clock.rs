//! Virtual time that real sockets can keep up with.
//!
//! A paused runtime leaps to its next timer whenever no task is ready, even with a reply on its
//! way. Left alone it would leap to that request's timeout, so a ticker keeps each leap short.

use std::{
    cell::Cell,
    convert::Infallible,
    io::{self, Read, Write},
    net::{Ipv4Addr, TcpListener, TcpStream},
    time::Duration,
};

use tokio::time::{Instant, sleep};

const BUSY_TICK: Duration = Duration::from_millis(10);
const IDLE_TICK: Duration = Duration::from_millis(100);
const BUSY_FOR: Duration = Duration::from_millis(40);

#[derive(Default)]
pub struct Ticker {
    last_traffic: Cell<Option<Instant>>,
}

impl Ticker {
    pub fn note_traffic(&self) {
        self.last_traffic.set(Some(Instant::now()));
    }

    pub async fn tick(&self) -> io::Result<Infallible> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let mut near = TcpStream::connect(listener.local_addr()?)?;
        near.set_nodelay(true)?;
        let (mut far, _) = listener.accept()?;
        loop {
            // A busy kernel delivers late but in order: once this byte is through, so is all that
            // was sent before it. Without this, load on the machine would look like a timeout.
            near.write_all(&[0])?;
            far.read_exact(&mut [0])?;
            let is_busy = self.last_traffic.get().is_some_and(|at| at.elapsed() < BUSY_FOR);
            sleep(if is_busy { BUSY_TICK } else { IDLE_TICK }).await;
        }
    }
}
