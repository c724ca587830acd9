//! `export kubeconfig`, and `update cluster` when it is asked to export.

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    time::{Duration, SystemTime},
};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{NAME, kops, stored};
use crate::harness::Site;

const OTHERS: &str = "\
preferences: {colors: true}
clusters: [{name: other, cluster: {server: 'https://other.invalid'}}]
users: [{name: me, user: {token: mine}}]
contexts: [{name: harbour.k8s.local, context: {cluster: other, namespace: shop}}]
";

fn read(site: &Site, file: &str) -> Value {
    serde_saphyr::from_str(&site.read(file)).unwrap()
}

fn decoded(value: &Value) -> String {
    String::from_utf8(BASE64_STANDARD.decode(value.as_str().unwrap()).unwrap()).unwrap()
}

/// Runs `line`, and asserts that the last user in `file` has a certificate that lasts `hours`.
#[track_caller]
fn assert_exports_admin(site: &Site, line: &str, file: &str, hours: u64) {
    let before = SystemTime::now() - Duration::from_secs(1);
    kops(site, line).succeeds().never_says("PRIVATE KEY").says("an administrator's until");
    let config = read(site, file);
    let user = &config["users"].as_array().unwrap().last().unwrap()["user"];
    let end = moorage_pki::expiry(&decoded(&user["client-certificate-data"])).unwrap();
    assert!((before..=SystemTime::now()).contains(&(end - Duration::from_hours(hours))));
    moorage_pki::PrivateKey::from_pem(&decoded(&user["client-key-data"])).unwrap();
    assert_eq!(fs::metadata(site.path(file)).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_cluster_is_merged_into_the_kubeconfig_with_the_login_that_is_asked_for() {
    let site = stored();
    kops(&site, "export kubeconfig --admin").refuses().says("update cluster --yes");
    kops(&site, "update cluster --admin --kubeconfig new").succeeds();
    assert!(!site.path("new").exists());
    assert_exports_admin(&site, "update cluster --yes --admin=2h --kubeconfig new", "new", 2);
    kops(&site, "update cluster --yes").succeeds().never_says("take some minutes to boot");
    assert!(!site.path(".kube").exists());

    site.write(".kube/config", OTHERS);
    let config = || read(&site, ".kube/config");
    let context = || config()["contexts"][0]["context"].take();
    let server = || config()["clusters"][1]["cluster"]["server"].take();
    let before = config();
    kops(&site, "export kubecfg --internal").succeeds().writes_nothing().says("no credentials");
    assert_eq!(context(), json!({"cluster": NAME, "namespace": "shop"}));
    assert_eq!(server(), format!("https://api.internal.{NAME}"));
    kops(&site, "export kubeconfig --user me --api-server 127.0.0.1:6443").succeeds();
    assert_eq!([context()["user"].take(), server()], ["me", "https://127.0.0.1:6443"]);
    assert_exports_admin(&site, "export kubeconfig --admin", ".kube/config", 18);
    assert_eq!([context()["user"].take(), config()["current-context"].take()], [NAME, NAME]);

    let all = site.run("export kubeconfig --all --json").succeeds().json();
    assert_eq!(all["contexts"], json!([{"context": NAME, "server": server(), "expires": null}]));
    assert_eq!(context()["user"], NAME);
    for kept in ["/preferences", "/clusters/0", "/users/0"] {
        assert_eq!(config().pointer(kept), before.pointer(kept));
    }
}

#[test]
fn an_export_that_cannot_be_meant_is_refused_before_anything_changes() {
    let site = stored();
    for (line, why) in [
        ("export kubeconfig --admin=-1h", "such as 18h"),
        ("export kubeconfig --admin=5", "such as 18h"),
        ("export kubeconfig --admin --user me", "cannot be used with"),
        ("export kubeconfig --api-server http://localhost", "https://HOST:PORT"),
        ("export kubeconfig --auth-plugin", "use --admin"),
        ("export kubeconfig --all other", "both given"),
        ("export kubeconfig --all", "no cluster in"),
        ("update cluster --yes --user nobody", "has no user \"nobody\""),
        ("update cluster --yes --use-kubeconfig", "no kubeconfig has a context"),
    ] {
        kops(&site, line).refuses().says(why);
    }
    assert!(!site.path(".kube").exists());
}
