//! A client of the machine's metadata service.

use reqwest::{Method, RequestBuilder};
use serde::de::DeserializeOwned;
use url::Url;

use crate::endpoints::{build, direct};
use crate::error::with_causes;
use crate::{Cloud, Endpoints, Error};

pub(crate) struct Metadata {
    http: reqwest::Client,
    root: Url,
    /// What shows that a request is the machine's own.
    header: (&'static str, String),
}

impl Metadata {
    /// On AWS this starts a session, which lasts a minute.
    pub async fn open(cloud: Cloud, endpoints: &Endpoints) -> Result<Self, Error> {
        let (http, mut root) = (build(direct())?, endpoints.metadata.clone());
        if cloud == Cloud::Gce {
            root.set_path("/computeMetadata/v1");
            return Ok(Self { http, root, header: ("metadata-flavor", "Google".into()) });
        }
        root.set_path("/latest");
        let asking =
            Self { http, root, header: ("x-aws-ec2-metadata-token-ttl-seconds", "60".into()) };
        let token = send(asking.request(Method::PUT, "api/token"), "api/token").await?;
        Ok(Self { header: ("x-aws-ec2-metadata-token", token), ..asking })
    }

    pub async fn text(&self, path: &str) -> Result<String, Error> {
        self.query(path, &[]).await
    }

    pub async fn query(&self, path: &str, parameters: &[(&str, &str)]) -> Result<String, Error> {
        send(self.request(Method::GET, path).query(parameters), path).await
    }

    pub async fn json<T: DeserializeOwned>(&self, path: &str) -> Result<T, Error> {
        // serde's message may quote credentials.
        serde_json::from_str(&self.text(path).await?).map_err(|_| unexpected(path))
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let (name, value) = &self.header;
        self.http.request(method, format!("{}/{path}", self.root)).header(*name, value)
    }
}

async fn send(request: RequestBuilder, path: &str) -> Result<String, Error> {
    let text = async { request.send().await?.error_for_status()?.text().await };
    text.await.map(|text| text.trim().to_owned()).map_err(|error| Error::Metadata {
        path: path.to_owned(),
        cause: with_causes(&error.without_url()),
    })
}

pub(crate) fn unexpected(path: &str) -> Error {
    Error::Metadata { path: path.to_owned(), cause: "the answer has an unknown form".to_owned() }
}
