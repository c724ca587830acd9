//! The three places that a store can be, and a way behind its back in each.

use std::fs;
use std::path::Path;
use std::time::Duration;

use moorage_sandbox::{Options, Sandbox};
use moorage_store::{Access, Error, Location, Store};
use reqwest::{Client, Method, RequestBuilder, Response};
use serde_json::Value;
use tempfile::TempDir;

/// Declares the tests `NAME::BACKEND` for each `async fn NAME(Backend)`.
macro_rules! on_backends {
    ([$($backend:ident),+]: $($test:ident),+ $(,)?) => {
        on_backends!(@each [$($backend),+] $($test)+);
    };
    (@each $backends:tt $($test:ident)+) => {
        $(on_backends!(@one $backends $test);)+
    };
    (@one [$($backend:ident),+] $test:ident) => {
        mod $test {
            $(
                #[tokio::test]
                async fn $backend() {
                    super::$test(crate::backend::Backend::$backend().await).await;
                }
            )+
        }
    };
}
pub(crate) use on_backends;

pub struct Backend {
    location: Location,
    scratch: TempDir,
    sandbox: Sandbox,
    http: Client,
}

impl Backend {
    pub async fn folder() -> Self {
        Self::at(|scratch| Location::Folder(scratch.join("store"))).await
    }

    pub async fn gcs() -> Self {
        Self::at(|_| Location::parse("gs://acme/team").unwrap()).await
    }

    pub async fn s3() -> Self {
        Self::at(|_| Location::parse("s3://acme/team").unwrap()).await
    }

    async fn at(location: impl FnOnce(&Path) -> Location) -> Self {
        let scratch = TempDir::new().unwrap();
        let sandbox = Sandbox::start(Options::default()).await.unwrap();
        let http = Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        Self { location: location(scratch.path()), scratch, sandbox, http }
    }

    pub fn location(&self) -> Location {
        self.location.clone()
    }

    pub fn url(&self) -> String {
        self.sandbox.url().into()
    }

    pub fn access(&self) -> Access {
        Access::Sandbox { url: self.url() }
    }

    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    pub async fn open(&self) -> Store {
        Store::open(self.location(), self.access()).await.unwrap()
    }

    pub async fn plant(&self, key: &str, content: &str) {
        if let Location::Folder(root) = &self.location {
            fs::create_dir_all(root.join(key).parent().unwrap()).unwrap();
            return fs::write(root.join(key), content).unwrap();
        }
        send(self.object(Method::PUT, key).body(content.to_owned())).await;
    }

    pub async fn fetch(&self, key: &str) -> String {
        if let Location::Folder(root) = &self.location {
            return fs::read_to_string(root.join(key)).unwrap();
        }
        send(self.object(Method::GET, key)).await.text().await.unwrap()
    }

    pub async fn remove(&self, key: &str) {
        if let Location::Folder(root) = &self.location {
            return fs::remove_file(root.join(key)).unwrap();
        }
        send(self.object(Method::DELETE, key)).await;
    }

    pub async fn inject(&self, fault: Value) {
        send(self.http.post(self.url() + "/_sandbox/faults").json(&fault)).await;
    }

    pub async fn requests(&self) -> Vec<Value> {
        send(self.http.get(self.url() + "/_sandbox/requests")).await.json().await.unwrap()
    }

    /// How many `method` requests so far had `word` in their path.
    pub async fn count(&self, method: &str, word: &str) -> usize {
        let counts = |r: &&Value| r["method"] == method && r["path"].to_string().contains(word);
        self.requests().await.iter().filter(counts).count()
    }

    fn object(&self, method: Method, key: &str) -> RequestBuilder {
        let (root, authorization) = match self.location {
            Location::Gcs(_) => ("/storage/xml", "Bearer any"),
            _ => ("", "AWS4-HMAC-SHA256 Credential=any/20260101/us-east-1/s3/aws4_request"),
        };
        let url = format!("{}{root}/acme/team/{key}", self.url());
        self.http.request(method, url).header("authorization", authorization)
    }
}

async fn send(request: RequestBuilder) -> Response {
    request.send().await.unwrap().error_for_status().unwrap()
}

/// Turns a wait that would never end into a failure.
pub async fn soon<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(Duration::from_secs(60), future).await.expect("still waiting")
}

pub fn text(read: Result<Option<Vec<u8>>, Error>) -> String {
    String::from_utf8(read.unwrap().expect("nothing is stored")).unwrap()
}
