//! The script that a machine starts with. It holds no secret: what lets it read the store is the
//! machine's own identity.
//!
//! Any change to its text makes every machine of every cluster need an update.

use moorage_blueprint::layout;
use moorage_core::Fields;
use moorage_engine::Realm;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::Shelf;

const BUILD: &str = "build_sha256";
const BLUEPRINT: &str = "blueprint";

/// What a signature of AWS's takes as it is.
const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'/');

/// The service that machines fetch from.
#[derive(Clone)]
pub(crate) enum Origin {
    S3 { host: String, region: String },
    CloudStorage,
}

/// What a machine's script names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Boot {
    /// The SHA-256 of a build of moorage.
    pub build: String,
    /// A key under the cluster's root.
    pub blueprint: String,
}

impl Boot {
    /// From the user data of a machine on AWS, or the `startup-script` of one on GCE.
    pub fn named_in(user_data: &str) -> Option<Self> {
        let value = |name: &str| {
            let start = format!("{name}='");
            let quoted = user_data.lines().find_map(|line| line.strip_prefix(&start))?;
            Some(quoted.strip_suffix('\'')?.replace(r"'\''", "'"))
        };
        Some(Self { build: value(BUILD)?, blueprint: value(BLUEPRINT)? })
    }

    /// Whether it names the blueprint that was applied as `blueprint`.
    pub(super) fn is(&self, blueprint: &Fields) -> bool {
        blueprint.text("sha256") == Some(self.blueprint_digest())
    }

    fn blueprint_digest(&self) -> &str {
        self.blueprint.rsplit('/').next().unwrap_or_default().trim_end_matches(".json")
    }

    pub(super) fn script(&self, shelf: &Shelf, origin: &Origin) -> String {
        let key = layout::build(&shelf.uid, &self.build);
        let path = format!("/{}/{}/{key}", shelf.bucket, shelf.prefix);
        let mut values = vec![
            ("store", quote(&shelf.hosting.root.to_string())),
            (BLUEPRINT, quote(&self.blueprint)),
            ("blueprint_sha256", quote(self.blueprint_digest())),
            (BUILD, quote(&self.build)),
            ("build_path", quote(&utf8_percent_encode(&path, ESCAPED).to_string())),
        ];
        let (variable, usual, host, in_sandbox, fetch) = match origin {
            Origin::S3 { host, region } => {
                values.push(("export AWS_REGION", quote(region)));
                let variable = "AWS_EC2_METADATA_SERVICE_ENDPOINT";
                (variable, "http://169.254.169.254", host.as_str(), "", include_str!("sh/s3.sh"))
            }
            Origin::CloudStorage => (
                "GCE_METADATA_HOST",
                "metadata.google.internal",
                "storage.googleapis.com",
                "/storage/xml",
                include_str!("sh/cloud-storage.sh"),
            ),
        };
        values.extend(match shelf.hosting.realm {
            Realm::Cloud => [
                ("endpoint", quote(&format!("https://{host}"))),
                ("metadata", format!("\"${{{variable}:-{usual}}}\"")),
            ],
            // With either unset the script stops, so it never reaches a real cloud.
            Realm::Sandbox => [
                ("endpoint", format!("\"${{MOORAGE_SANDBOX:?}}{in_sandbox}\"")),
                ("metadata", format!("\"${{{variable}:?}}\"")),
            ],
        });
        let values: String =
            values.iter().map(|(name, value)| format!("{name}={value}\n")).collect();
        let (start, end) = (include_str!("sh/start.sh"), include_str!("sh/end.sh"));
        format!("{start}\n{values}\n{fetch}\n{end}")
    }
}

fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Hosting, depot::sha256};

    fn script(root: &str, origin: &Origin) -> (Boot, String) {
        let (_, path) = root.split_once("//").unwrap();
        let (bucket, prefix) = path.split_once('/').unwrap();
        let shelf = Shelf {
            bucket: bucket.into(),
            prefix: prefix.into(),
            uid: "uid".into(),
            hosting: Hosting { root: root.parse().unwrap(), realm: Realm::Cloud, repins: false },
            version: "1.35.0".parse().unwrap(),
        };
        let boot =
            Boot { build: "b".repeat(64), blueprint: "machines/uid/workers/it's/abc.json".into() };
        let text = boot.script(&shelf, origin);
        (boot, text)
    }

    /// If this fails, the next update of every cluster asks for all its machines to be replaced.
    #[test]
    fn the_scripts_keep_their_text_and_give_back_what_they_name() {
        let s3 =
            Origin::S3 { host: "s3.eu-west-1.amazonaws.com".into(), region: "eu-west-1".into() };
        let scripts = [script("s3://acme/x", &s3), script("gs://acme/x", &Origin::CloudStorage)];
        for (boot, text) in &scripts {
            assert_eq!(Boot::named_in(text).as_ref(), Some(boot));
        }
        assert_eq!(
            scripts.map(|(_, text)| sha256(text.as_bytes())[..16].to_owned()),
            ["64396373676c9582", "331c9e8bfa30a030"]
        );
    }
}
