//! Naming the API method that a logged request called.

use std::{fs, sync::LazyLock};

use serde::Deserialize;

use super::{in_workspace, sets::Cloud};

/// The bucket with the issuer's documents. Every other holds state.
pub const ISSUER_BUCKET: &str = "issuer";

/// A method of Google's, `compute.networks.insert`, or an action of AWS's, `ec2:CreateVpc`. One on
/// the state's bucket in S3 is `state:GetObject`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Call(String);

#[derive(Debug, Deserialize)]
pub struct Logged {
    pub method: String,
    pub path: String,
    pub query: String,
    pub action: Option<String>,
    pub mutating: bool,
}

/// One that the sandbox serves, and so one of the discovery documents'.
pub struct GoogleMethod {
    pub call: Call,
    api: String,
    http_method: String,
    /// After the API's version. A `*` stands for one segment.
    pub path: String,
}

pub static GOOGLE_METHODS: LazyLock<Vec<GoogleMethod>> = LazyLock::new(|| {
    let schemas = fs::read_dir(in_workspace("crates/moorage-sandbox/src/google/schema")).unwrap();
    let mut methods = Vec::new();
    for file in schemas.map(|entry| entry.unwrap().path()) {
        let name = file.file_name().unwrap().to_str().unwrap();
        if let Some(api) = name.strip_suffix(".schema") {
            let text = fs::read_to_string(&file).unwrap();
            methods.extend(text.lines().filter_map(|line| GoogleMethod::parse(api, line)));
        }
    }
    methods
});

impl GoogleMethod {
    fn parse(api: &str, line: &str) -> Option<Self> {
        let mut words = line.strip_prefix("method ")?.split(' ');
        let id = words.next()?.split('@').next()?;
        let below_project = id.strip_prefix("projects.").filter(|rest| rest.contains('.'));
        let id = below_project.unwrap_or(id).trim_start_matches("locations.");
        Some(Self {
            call: Call(format!("{api}.{id}")),
            api: api.to_owned(),
            http_method: words.next()?.to_owned(),
            path: words.next()?.to_owned(),
        })
    }

    fn serves(&self, api: &str, http_method: &str, path: &str) -> bool {
        if self.api != api || self.http_method != http_method {
            return false;
        }
        let [(ours, our_verb), (theirs, their_verb)] =
            [self.path.as_str(), path].map(|path| path.rsplit_once(':').unwrap_or((path, "")));
        let mut theirs = theirs.split('/');
        our_verb == their_verb
            && ours.split('/').all(|ours| theirs.next().is_some_and(|it| ours == "*" || ours == it))
            && theirs.next().is_none()
    }
}

impl Call {
    pub fn new(name: &str) -> Self {
        Self(name.to_owned())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn cloud(&self) -> Cloud {
        if self.0.contains(':') { Cloud::Aws } else { Cloud::Google }
    }

    /// `insert`, or `CreateVpc`.
    pub fn verb(&self) -> &str {
        self.0.rsplit(['.', ':']).next().unwrap()
    }

    pub fn is_read(&self) -> bool {
        let reading = ["aggregatedList", "get", "list", "wait", "Describe", "Get", "Head", "List"];
        reading.iter().any(|start| self.verb().starts_with(start))
    }

    pub fn is_to_state(&self) -> bool {
        self.0.starts_with("state:") || self.0.starts_with("storage.")
    }
}

impl Logged {
    pub fn call(&self) -> Option<Call> {
        if let Some(action) = &self.action {
            return Some(Call::new(action));
        }
        let mut segments = self.path.splitn(4, '/').skip(1);
        let [first, second, rest] = [(); 3].map(|()| segments.next().unwrap_or_default());
        if (first, second) == ("storage", "xml") {
            self.on_gcs(rest.contains('/'))
        } else if GOOGLE_METHODS.iter().any(|method| method.api == first) {
            let method = GOOGLE_METHODS.iter().find(|it| it.serves(first, &self.method, rest));
            method.map(|method| method.call.clone())
        } else {
            self.on_s3(first, !second.is_empty())
        }
    }

    fn on_gcs(&self, is_object: bool) -> Option<Call> {
        let method = match (self.method.as_str(), is_object) {
            ("GET", false) if self.is_listing() => "list",
            (_, true) if !self.query.is_empty() => return None,
            ("GET" | "HEAD", true) => "get",
            ("PUT", true) => "insert",
            ("DELETE", true) => "delete",
            _ => return None,
        };
        Some(Call(format!("storage.objects.{method}")))
    }

    fn on_s3(&self, bucket: &str, is_object: bool) -> Option<Call> {
        let action = match (self.method.as_str(), is_object, self.query.trim_end_matches('=')) {
            ("GET", false, _) if self.is_listing() => "ListObjectsV2",
            ("HEAD", false, "") => "HeadBucket",
            ("GET", false, "ownershipControls") => "GetBucketOwnershipControls",
            ("GET", false, "policyStatus") => "GetBucketPolicyStatus",
            ("GET", true, "acl") => "GetObjectAcl",
            ("GET" | "HEAD", true, "") => "GetObject",
            ("PUT", true, "") => "PutObject",
            ("DELETE", true, "") => "DeleteObject",
            _ => return None,
        };
        let service = if bucket == ISSUER_BUCKET { "s3" } else { "state" };
        Some(Call(format!("{service}:{action}")))
    }

    fn is_listing(&self) -> bool {
        self.query.split('&').any(|pair| pair == "list-type=2")
    }
}
