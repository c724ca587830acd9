use http::{Response, StatusCode};
use regex::Regex;

use super::*;

const S3_SIGNATURE: &str =
    "AWS4-HMAC-SHA256 Credential=KEY/20260101/eu-west-1/s3/aws4_request, Signature=0";

struct Client {
    service: Service,
    buckets: Buckets,
    writes: Writes,
}

impl Client {
    fn new(service: Service) -> Self {
        Self { service, buckets: Buckets::default(), writes: Writes::Keep }
    }

    /// `line` is a method and a path within one bucket.
    fn send(&mut self, line: &str, headers: &[(&str, &str)], body: &str) -> Response<String> {
        let (method, path) = line.split_once(' ').unwrap();
        let (root, authorization) = match self.service {
            Service::Gcs => ("/storage/xml", "Bearer any"),
            Service::S3 => ("", S3_SIGNATURE),
        };
        let mut request = http::Request::builder().method(method).uri(format!("{root}/acme{path}"));
        for (name, value) in [("authorization", authorization)].iter().chain(headers) {
            request = request.header(*name, *value);
        }
        let request = request.body(body.to_owned().into()).unwrap();
        let reply = serve(&mut self.buckets, Service::of(&request).unwrap(), &request, self.writes);
        reply.response.map(|body| String::from_utf8(body.into()).unwrap())
    }

    /// The status, and the error's code if there is one.
    fn outcome(&mut self, line: &str, headers: &[(&str, &str)]) -> String {
        let response = self.send(line, headers, "");
        [vec![response.status().as_str().into()], elements(response.body(), "Code")]
            .concat()
            .join(" ")
    }
}

fn elements(xml: &str, path: &str) -> Vec<String> {
    let pattern = Regex::new(&format!("<(?:{path})>([^<]*)")).unwrap();
    pattern.captures_iter(xml).map(|found| found[1].into()).collect()
}

fn header(response: &Response<String>, name: &str) -> String {
    response.headers()[name].to_str().unwrap().into()
}

#[test]
fn gcs_compares_generations_which_change_even_if_the_content_does_not() {
    let mut gcs = Client::new(Service::Gcs);
    let at = |generation| [("x-goog-if-generation-match", generation)];
    assert_eq!(gcs.outcome("PUT /a", &at("7")), "412 PreconditionFailed");
    let first = header(&gcs.send("PUT /a", &at("0"), ""), "x-goog-generation");

    assert_eq!(gcs.outcome("PUT /a", &at("0")), "412 PreconditionFailed");
    assert_eq!(gcs.outcome("PUT /a", &at("soon")), "400 InvalidArgument");
    assert_eq!(gcs.outcome("PUT /a", &at(&first)), "200");
    assert_eq!(gcs.outcome("PUT /a", &at(&first)), "412 PreconditionFailed");
    assert_eq!(gcs.outcome("DELETE /a", &at(&first)), "412 PreconditionFailed");
    assert_eq!(gcs.outcome("DELETE /a", &[]), "204");
    assert_eq!(gcs.outcome("DELETE /a", &[]), "404 NoSuchKey");
}

#[test]
fn s3_compares_etags_which_depend_on_the_content_alone() {
    let mut s3 = Client::new(Service::S3);
    let of_nothing = [("if-match", "\"d41d8cd98f00b204e9800998ecf8427e\"")];
    assert_eq!(s3.outcome("PUT /a", &of_nothing), "404 NoSuchKey");
    assert_eq!(s3.outcome("PUT /a", &[("if-none-match", "*")]), "200");
    assert_eq!(s3.outcome("PUT /a", &[("if-none-match", "*")]), "412 PreconditionFailed");
    assert_eq!(s3.outcome("PUT /a", &of_nothing), "200");
    assert_eq!(s3.outcome("GET /a", &[("if-none-match", of_nothing[0].1)]), "304");
    assert_eq!(s3.send("PUT /a", &of_nothing, "changed").status(), StatusCode::OK);
    assert_eq!(s3.outcome("PUT /a", &of_nothing), "412 PreconditionFailed");
    assert_eq!(s3.outcome("DELETE /a", &[]), "204");
    assert_eq!(s3.outcome("DELETE /a", &[]), "204");
}

#[test]
fn an_object_comes_back_with_its_headers_from_its_own_store_only() {
    let mut client = Client::new(Service::S3);
    let sent = [("content-type", "text/plain"), ("x-amz-meta-team", "payments")];
    client.send("PUT /a%2Fb+c", &sent, "hello");
    client.buckets = serde_json::from_value(serde_json::json!(client.buckets)).unwrap();

    assert_eq!(client.send("GET /a/b%2Bc", &[], "").body(), "hello");
    let head = client.send("HEAD /a/b+c", &[], "");
    for (name, value) in [("content-length", "5")].iter().chain(&sent) {
        assert_eq!(header(&head, name), *value);
    }
    client.service = Service::Gcs;
    assert_eq!(client.outcome("GET /a/b+c", &[]), "404 NoSuchKey");
}

#[test]
fn pages_of_any_size_add_up_to_the_listing() {
    let versions = [
        ("list-type=2", "NextContinuationToken", "continuation-token"),
        ("", "NextMarker", "marker"),
    ];
    for service in [Service::Gcs, Service::S3] {
        let mut client = Client::new(service);
        for key in ["a", "p/1", "p/2/x", "p/2/y", "p/3", "p/4/x", "q"] {
            client.send(&format!("PUT /{key}"), &[], "");
        }
        for ((version, next, resume), size) in
            versions.iter().flat_map(|v| [1, 2, 3].map(|n| (v, n)))
        {
            let first = format!("GET ?{version}&prefix=p/&delimiter=/&max-keys={size}");
            let (mut line, mut names) = (Some(first.clone()), Vec::new());
            while let Some(request) = line {
                let page = client.send(&request, &[], "").into_body();
                let listed = elements(&page, "Key|CommonPrefixes><Prefix");
                assert!((1..=size).contains(&listed.len()), "{page}");
                names.extend(listed);
                line = elements(&page, next).pop().map(|token| format!("{first}&{resume}={token}"));
            }
            names.sort();
            assert_eq!(names, ["p/1", "p/2/", "p/3", "p/4/"]);
        }
    }
}

#[test]
fn a_listing_escapes_names() {
    let mut s3 = Client::new(Service::S3);
    s3.send("PUT /a%3C%26%20b", &[], "");

    assert_eq!(elements(s3.send("GET /", &[], "").body(), "Key"), ["a&lt;&amp; b"]);
    assert_eq!(elements(s3.send("GET ?encoding-type=url", &[], "").body(), "Key"), ["a%3C%26%20b"]);
}

#[test]
fn what_is_wrong_or_not_implemented_is_refused_and_writes_nothing() {
    let mut s3 = Client::new(Service::S3);
    assert_eq!(s3.outcome("PUT /a?retention", &[]), "501 NotImplemented");
    assert_eq!(s3.outcome("POST /a?uploads", &[]), "501 NotImplemented");
    assert_eq!(s3.outcome("PUT /a", &[("x-amz-copy-source", "/acme/b")]), "501 NotImplemented");
    assert_eq!(s3.outcome("PUT /a", &[("content-md5", "AAAA")]), "400 BadDigest");
    assert_eq!(s3.outcome("GET ?max-keys=-1", &[]), "400 InvalidArgument");
    assert_eq!(s3.outcome("GET ?list-type=2&continuation-token=!", &[]), "400 InvalidArgument");
    assert_eq!(s3.outcome("GET /a", &[]), "404 NoSuchKey");
}

#[test]
fn an_ignored_write_is_acknowledged_and_not_kept() {
    let mut gcs = Client { writes: Writes::Discard, ..Client::new(Service::Gcs) };
    assert_eq!(gcs.outcome("PUT /a", &[]), "200");
    assert_eq!(gcs.outcome("GET /a", &[]), "404 NoSuchKey");
}

#[test]
fn other_aws_services_are_not_storage_and_gcs_needs_a_token() {
    let to_ec2 = http::Request::get("/").header("authorization", S3_SIGNATURE.replace("s3", "ec2"));
    assert!(Service::of(&to_ec2.body("".into()).unwrap()).is_none());

    let anonymous = http::Request::get("/storage/xml/acme/a").body("".into()).unwrap();
    let reply = serve(&mut Buckets::default(), Service::Gcs, &anonymous, Writes::Keep);
    assert_eq!(reply.response.status(), StatusCode::FORBIDDEN);
}

const IN_IRELAND: &str = "<CreateBucketConfiguration>\
    <LocationConstraint>eu-west-1</LocationConstraint></CreateBucketConfiguration>";
const OPEN_POLICY: &str = r#"{"Statement": {"Effect": "Allow", "Principal": {"AWS": ["*"]}}}"#;

#[test]
fn a_bucket_is_made_in_its_region_and_deleted_only_when_empty() {
    let mut s3 = Client::new(Service::S3);
    assert_eq!(s3.outcome("PUT ", &[]), "400 IllegalLocationConstraintException");
    assert_eq!(s3.send("PUT ", &[], IN_IRELAND).status(), StatusCode::OK);
    assert_eq!(s3.send("PUT ", &[], IN_IRELAND).status(), StatusCode::CONFLICT);
    assert_eq!(header(&s3.send("HEAD ", &[], ""), "x-amz-bucket-region"), "eu-west-1");
    assert!(s3.send("GET ?location", &[], "").body().ends_with(">eu-west-1</LocationConstraint>"));

    s3.send("PUT /a", &[], "");
    assert_eq!(s3.outcome("DELETE ", &[]), "409 BucketNotEmpty");
    s3.send("DELETE /a", &[], "");
    assert_eq!(s3.outcome("DELETE ", &[]), "204");
    assert_eq!(s3.outcome("PUT /a", &[]), "404 NoSuchBucket");
}

#[test]
fn a_new_bucket_publishes_nothing_until_its_guards_are_lifted() {
    let mut s3 = Client::new(Service::S3);
    let public = [("x-amz-acl", "public-read")];
    s3.send("PUT ", &[], IN_IRELAND);
    assert_eq!(s3.outcome("PUT /a", &public), "400 AccessControlListNotSupported");
    s3.send("DELETE ?ownershipControls", &[], "");
    assert_eq!(s3.outcome("PUT /a", &public), "403 AccessDenied");
    assert_eq!(s3.send("PUT ?policy", &[], OPEN_POLICY).status(), StatusCode::FORBIDDEN);
    assert_eq!(s3.outcome("GET ?policyStatus", &[]), "404 NoSuchBucketPolicy");

    s3.send("DELETE ?publicAccessBlock", &[], "");
    s3.send("PUT /a", &public, "");
    s3.send("PUT ?policy", &[], OPEN_POLICY);
    assert_eq!(elements(s3.send("GET /a?acl", &[], "").body(), "Permission")[1], "READ");
    assert_eq!(elements(s3.send("GET ?policyStatus", &[], "").body(), "IsPublic"), ["true"]);
}

#[test]
fn an_object_loses_its_tags_when_it_is_written_again() {
    let mut s3 = Client::new(Service::S3);
    assert_eq!(s3.outcome("PUT /a", &[("x-amz-tagging", "a=1&a=2")]), "400 InvalidTag");
    s3.send("PUT /a", &[("x-amz-tagging", "k8s.io%2Frole=a+b")], "");
    let tags = |s3: &mut Client| elements(s3.send("GET /a?tagging", &[], "").body(), "Key|Value");
    assert_eq!(tags(&mut s3), ["k8s.io/role", "a b"]);
    assert_eq!(s3.send("PUT /a?tagging", &[], "<Tagging>").status(), StatusCode::BAD_REQUEST);

    s3.send("PUT /a", &[], "");
    assert_eq!(tags(&mut s3), [""; 0]);
}

#[test]
fn only_a_bucket_that_was_asked_for_is_listed_and_never_with_its_content() {
    let mut s3 = Client::new(Service::S3);
    s3.send("PUT /a/b", &[("x-amz-meta-team", "payments")], "secret");
    assert_eq!(s3.buckets.inventory().len(), 0);

    s3.buckets.plant("arn:aws:s3:::acme", serde_json::json!({})).unwrap();
    let listed = s3.buckets.inventory();
    assert_eq!(listed[1]["id"], "arn:aws:s3:::acme/a/b");
    assert!(!listed[1].to_string().contains("secret"));

    s3.buckets.plant("arn:aws:s3:::acme/a/b", listed[1]["body"].clone()).unwrap();
    assert_eq!(s3.buckets.inventory(), listed);
}
