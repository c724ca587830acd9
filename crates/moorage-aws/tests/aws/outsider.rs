//! Requests that bypass the client under test, as somebody else's would.

use crate::bench::{Bench, REGION};

pub struct Outsider<'a>(pub &'a Bench);

impl Outsider<'_> {
    /// `line` is a method and a path. Returns the reply's text.
    pub async fn send(
        &self,
        service: &str,
        line: &str,
        headers: &[(&str, &str)],
        body: impl Into<String>,
    ) -> String {
        let (method, path) = line.split_once(' ').unwrap();
        let region = if matches!(service, "iam" | "route53") { "us-east-1" } else { REGION };
        let signature = format!(
            "AWS4-HMAC-SHA256 Credential=AKIASOMEONEELSE/20250101/{region}/{service}/aws4_request, \
             SignedHeaders=host, Signature=0"
        );
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        let request = http.request(method.parse().unwrap(), format!("{}{path}", self.0.url));
        let request = headers.iter().fold(request, |request, (k, v)| request.header(*k, *v));
        let reply = request.header("authorization", signature).body(body.into()).send().await;
        let reply = reply.unwrap();
        let (status, text) = (reply.status(), reply.text().await.unwrap());
        assert!(status.is_success(), "{line}: {text}");
        text
    }

    /// Makes a hosted zone, which is private if it has a `vpc`, and returns its id.
    pub async fn zone(&self, name: &str, vpc: Option<&str>) -> String {
        let private = vpc.map(|vpc| {
            format!(
                "<VPC><VPCRegion>{REGION}</VPCRegion><VPCId>{vpc}</VPCId></VPC>\
                 <HostedZoneConfig><PrivateZone>true</PrivateZone></HostedZoneConfig>"
            )
        });
        let body = format!(
            r#"<CreateHostedZoneRequest xmlns="https://route53.amazonaws.com/doc/2013-04-01/">
            <Name>{name}</Name><CallerReference>{}</CallerReference>{}</CreateHostedZoneRequest>"#,
            uuid::Uuid::new_v4(),
            private.unwrap_or_default(),
        );
        let xml = [("content-type", "application/xml")];
        let reply = self.send("route53", "POST /2013-04-01/hostedzone", &xml, body).await;
        let (_, rest) = reply.split_once("<Id>/hostedzone/").unwrap();
        rest.split_once('<').unwrap().0.to_owned()
    }

    /// Makes a bucket whose objects may be made public.
    pub async fn bucket(&self, name: &str) {
        let place = format!(
            "<CreateBucketConfiguration><LocationConstraint>{REGION}</LocationConstraint>\
             </CreateBucketConfiguration>"
        );
        let headers = [("x-amz-object-ownership", "ObjectWriter"), ("content-type", "text/xml")];
        self.send("s3", &format!("PUT /{name}"), &headers, place).await;
        self.send("s3", &format!("DELETE /{name}?publicAccessBlock"), &[], "").await;
    }
}
