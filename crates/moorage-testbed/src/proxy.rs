//! A dead end for requests that are not meant for the sandbox.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, Weak};
use std::thread;
use std::time::Duration;

type Log = Mutex<Vec<String>>;

/// A loopback server that answers 403 to everything, as a proxy or as a host, until dropped.
#[derive(Debug)]
pub struct RefusingProxy {
    address: SocketAddr,
    refused: Arc<Log>,
}

impl RefusingProxy {
    pub fn start() -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let proxy = Self { address: listener.local_addr()?, refused: Arc::default() };
        let log = Arc::downgrade(&proxy.refused);
        thread::spawn(move || serve(&listener, &log));
        Ok(proxy)
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// The first line of each request so far, such as `CONNECT example.com:443 HTTP/1.1`.
    pub fn refused(&self) -> Vec<String> {
        self.refused.lock().expect("nothing panics while logging").clone()
    }
}

impl Drop for RefusingProxy {
    fn drop(&mut self) {
        // The listener wakes, finds the log gone, and ends.
        self.refused = Arc::default();
        let _ = TcpStream::connect(self.address);
    }
}

fn serve(listener: &TcpListener, log: &Weak<Log>) {
    for client in listener.incoming().flatten() {
        if log.strong_count() == 0 {
            return;
        }
        let log = log.clone();
        thread::spawn(move || refuse(&client, &log));
    }
}

fn refuse(mut client: &TcpStream, log: &Weak<Log>) -> io::Result<()> {
    client.set_read_timeout(Some(Duration::from_secs(5)))?;
    let mut request = BufReader::new(client);
    let mut first_line = String::new();
    request.read_line(&mut first_line)?;
    if let Some(log) = log.upgrade() {
        log.lock().expect("nothing panics while logging").push(first_line.trim_end().into());
    }
    client
        .write_all(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")?;
    client.shutdown(std::net::Shutdown::Write)?;
    // Closing with bytes unread would reset the connection, which clients retry.
    io::copy(&mut request, &mut io::sink()).map(drop)
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    #[test]
    fn a_request_is_refused_and_recorded() -> io::Result<()> {
        let proxy = RefusingProxy::start()?;
        let mut client = TcpStream::connect(proxy.address())?;
        client.write_all(b"CONNECT example.invalid:443 HTTP/1.1\r\n\r\n")?;
        let mut reply = String::new();
        client.read_to_string(&mut reply)?;

        assert!(reply.starts_with("HTTP/1.1 403 "), "{reply}");
        assert_eq!(proxy.refused(), ["CONNECT example.invalid:443 HTTP/1.1"]);
        Ok(())
    }
}
