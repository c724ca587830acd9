//! Released manifests, which are used only if they are the ones that were pinned.

use std::time::Duration;

use moorage_engine::CloudError;
use reqwest::{Client, redirect::Policy};
use sha2::{Digest, Sha256};

use super::{Text, refusal};
use crate::Pinned;

const TIMEOUT: Duration = Duration::from_secs(120);

pub(super) async fn fetch(
    Pinned { url, sha256 }: &Pinned,
    loopback_only: bool,
) -> Result<Text, CloudError> {
    let client = Client::builder().timeout(TIMEOUT);
    let client = if loopback_only { client.no_proxy().redirect(Policy::none()) } else { client };
    let get = async { client.build()?.get(url).send().await?.error_for_status()?.bytes().await };
    let bytes = get.await.map_err(|error| {
        refusal(format!("cannot fetch {url}: {}", error.without_url()))
            .hint("on a machine without a network, pass --chart-dir")
    })?;
    let found = hex::encode(Sha256::digest(&bytes));
    if !found.eq_ignore_ascii_case(sha256) {
        return Err(refusal(format!("{url} has the SHA-256 {found}, and {sha256} is pinned"))
            .hint("it has changed upstream, or on the way; nothing of it was used"));
    }
    let yaml =
        String::from_utf8(bytes.into()).map_err(|_| refusal(format!("{url} is not UTF-8")))?;
    Ok(Text { name: url.clone(), yaml })
}

#[cfg(test)]
mod tests {
    use std::{
        io::{BufRead, BufReader, Write},
        net::TcpListener,
        thread,
    };

    use super::*;

    async fn fetch_from_a_server_of(body: &'static str, pinned: &str) -> Result<Text, CloudError> {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/a.yaml", listener.local_addr().unwrap());
        thread::spawn(move || {
            let (mut stream, _) = listener.accept().unwrap();
            BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
            write!(stream, "HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{body}", body.len())
        });
        fetch(&Pinned { url, sha256: hex::encode(Sha256::digest(pinned)) }, true).await
    }

    #[tokio::test]
    async fn only_the_file_that_was_pinned_is_used() {
        assert_eq!(fetch_from_a_server_of("a: 1", "a: 1").await.unwrap().yaml, "a: 1");
        let error = fetch_from_a_server_of("a: 2", "a: 1").await.err().unwrap();
        assert!(error.message.ends_with("is pinned"), "{}", error.message);
    }
}
