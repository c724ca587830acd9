//! AWS's APIs, as controllers and other teams call them.

use url::form_urlencoded::Serializer;

use super::{ACCOUNT, REGION};
use crate::backstage::Backstage;

pub type Pairs<'a> = &'a [(&'a str, &'a str)];

#[derive(Clone, Copy)]
pub enum Api {
    Ec2,
    AutoScaling,
    Elb,
    ElbV2,
}

pub struct Call {
    api: Api,
    form: Vec<(String, String)>,
}

impl Api {
    pub fn call(self, action: &str, parameters: Pairs) -> Call {
        Call { api: self, form: vec![("Action".into(), action.into())] }.with(parameters)
    }
}

impl Call {
    pub fn with(mut self, parameters: Pairs) -> Self {
        self.form
            .extend(parameters.iter().map(|(key, value)| (key.to_string(), value.to_string())));
        self
    }

    /// `sort` is EC2's word for what the call makes.
    pub fn tagging(self, sort: &str, tags: Pairs) -> Self {
        self.with(&[("TagSpecification.1.ResourceType", sort)]).list("TagSpecification.1.Tag", tags)
    }

    pub fn list(mut self, name: &str, tags: Pairs) -> Self {
        for (number, (key, value)) in (1..).zip(tags) {
            self.form.push((format!("{name}.{number}.Key"), key.to_string()));
            self.form.push((format!("{name}.{number}.Value"), value.to_string()));
        }
        self
    }

    /// Returns the reply, once the call's effects can be seen.
    pub async fn send(self, cloud: &Backstage) -> String {
        let (service, version) = match self.api {
            Api::Ec2 => ("ec2", "2016-11-15"),
            Api::AutoScaling => ("autoscaling", "2011-01-01"),
            Api::Elb => ("elasticloadbalancing", "2012-06-01"),
            Api::ElbV2 => ("elasticloadbalancing", "2015-12-01"),
        };
        let signature = format!(
            "AWS4-HMAC-SHA256 Credential=AKIAOTHERS/20250101/{REGION}/{service}/aws4_request, \
             SignedHeaders=host, Signature=0"
        );
        let mut form = Serializer::new(String::new());
        let form = form.extend_pairs(&self.form).append_pair("Version", version).finish();
        let request = http::Request::post("/")
            .header("authorization", signature)
            .header("content-type", "application/x-www-form-urlencoded");
        let reply = cloud.send(request.body(form.into()).expect("the headers are text"));
        let text = String::from_utf8_lossy(reply.body()).into_owned();
        assert!(reply.status().is_success(), "{:?}: {text}", self.form);
        cloud.settle().await;
        text
    }

    /// Returns the text of one element of the reply.
    pub async fn make(self, cloud: &Backstage, element: &str) -> String {
        let reply = self.send(cloud).await;
        let (_, rest) = reply.split_once(&format!("<{element}>")).expect("the reply has the id");
        rest.split('<').next().unwrap_or_default().to_owned()
    }
}

pub fn arn(service: &str, resource: &str) -> String {
    format!("arn:aws:{service}:{REGION}:{ACCOUNT}:{resource}")
}
