//! One machine on each cloud, with an identity and user data.

use serde_json::json;

use crate::client::Client;

pub const EC2: &str = "arn:aws:ec2:eu-west-1:123456789012:instance/i-0123";
pub const GCE: &str = "projects/p/zones/europe-west4-a/instances/m";

/// Plants [`EC2`] and [`GCE`], and returns the URLs of their metadata services.
pub fn machines(client: &Client) -> [String; 2] {
    let profile = "arn:aws:iam::123456789012:instance-profile/nodes";
    client.plant(profile, json!({ "Roles": [{ "RoleName": "nodes", "RoleId": "AROANODES" }] }));
    let on_aws = json!({
        "IamInstanceProfile": { "Arn": profile },
        "MetadataOptions": { "HttpTokens": "required" },
        "UserData": "aGVsbG8=",
    });
    let on_google = json!({
        "id": "42",
        "metadata": { "items": [{ "key": "startup-script", "value": "hello" }] },
        "serviceAccounts": [{ "email": "nodes@p.iam.gserviceaccount.com" }],
    });
    [(EC2, on_aws), (GCE, on_google)].map(|(id, body)| {
        client.plant(id, body);
        open(client, id)
    })
}

pub fn open(client: &Client, id: &str) -> String {
    client.post("_sandbox/metadata", json!({ "id": id })).ok()["url"].as_str().unwrap().to_owned()
}
