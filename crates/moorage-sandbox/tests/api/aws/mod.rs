//! AWS, called with raw forms and judged by its XML.

mod consistency;
mod groups;
mod listings;
mod machines;
mod networks;
mod protocol;
mod rules;
mod services;

use std::ops::Deref;

use moorage_sandbox::Options;
use regex::Regex;
use reqwest::blocking::RequestBuilder;
use serde_json::Value;
use url::form_urlencoded::Serializer;

use crate::client::Client;

const EC2: &str = "arn:aws:ec2:us-test-1:123456789012";

pub struct Aws(Client);

pub struct Xml {
    status: u16,
    body: String,
}

impl Xml {
    #[track_caller]
    fn ok(self) -> Self {
        assert_eq!(self.status, 200, "{}", self.body);
        self
    }

    #[track_caller]
    fn refused(self, code: &str) -> Self {
        assert_eq!(self.all("Code"), [code], "{}", self.body);
        self
    }

    /// The texts of the elements with this name.
    fn all(&self, name: &str) -> Vec<&str> {
        let pieces = self.body.split('<');
        pieces.filter_map(|piece| piece.strip_prefix(name)?.strip_prefix('>')).collect()
    }

    #[track_caller]
    fn first(&self, name: &str) -> String {
        let first = self.all(name).into_iter().next();
        first.unwrap_or_else(|| panic!("no {name} in {}", self.body)).to_owned()
    }
}

impl Deref for Aws {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.0
    }
}

impl Aws {
    fn start() -> Self {
        Self(Client::start())
    }

    fn with(options: Options) -> Self {
        Self(Client::with(options))
    }

    /// `line` is an action and its `Name=value` parameters, between spaces.
    fn request(&self, service: &str, region: &str, line: &str) -> RequestBuilder {
        let version = match service {
            "ec2" => "2016-11-15",
            "sts" => "2011-06-15",
            _ => "2011-01-01",
        };
        let line = format!("Version={version} Action={line}");
        let pairs = line.split_whitespace().map(|pair| pair.split_once('=').unwrap());
        let scope = format!("any/20250101/{region}/{service}/aws4_request");
        self.bare("POST", "")
            .header("authorization", format!("AWS4-HMAC-SHA256 Credential={scope}, Signature=0"))
            .header("content-type", "application/x-www-form-urlencoded")
            .body(Serializer::new(String::new()).extend_pairs(pairs).finish())
    }

    fn call(&self, service: &str, region: &str, line: &str) -> Xml {
        let response = self.request(service, region, line).send().unwrap();
        Xml { status: response.status().as_u16(), body: response.text().unwrap() }
    }

    fn ec2(&self, line: &str) -> Xml {
        self.call("ec2", "us-test-1", line)
    }

    fn scaling(&self, line: &str) -> Xml {
        self.call("autoscaling", "us-test-1", line)
    }

    /// Plants a resource of EC2's, given as `type/id`.
    fn seed(&self, resource: &str, body: Value) {
        self.plant(&format!("{EC2}:{resource}"), body);
    }

    /// Plants `vpc-1` with an internet gateway, `subnet-a`, `subnet-b` and `sg-1`.
    fn with_network(self) -> Self {
        let inside = |zone: &str, range: &str| serde_json::json!({ "VpcId": "vpc-1", "AvailabilityZone": zone, "CidrBlock": range });
        let all = serde_json::json!({
            "vpc/vpc-1": { "CidrBlock": "10.0.0.0/16" },
            "internet-gateway/igw-1": { "Attachments": [{ "VpcId": "vpc-1" }] },
            "subnet/subnet-a": inside("us-test-1a", "10.0.0.0/24"),
            "subnet/subnet-b": inside("us-test-1b", "10.0.1.0/24"),
            "security-group/sg-1": { "VpcId": "vpc-1" },
        });
        all.as_object().unwrap().iter().for_each(|(id, body)| self.seed(id, body.clone()));
        self
    }

    fn bodies(&self, kind: &str) -> Vec<Value> {
        let of_kind = self.resources().into_iter().filter(|it| it["kind"] == kind);
        of_kind.map(|mut it| it["body"].take()).collect()
    }
}

fn tagged(noun: &str, key: &str, value: &str) -> String {
    let at = "TagSpecification.1";
    format!("{at}.ResourceType={noun} {at}.Tag.1.Key={key} {at}.Tag.1.Value={value}")
}

fn is_id(prefix: &str, text: &str) -> bool {
    Regex::new(&format!("^{prefix}-[0-9a-f]{{17}}$")).unwrap().is_match(text)
}
