//! The script that machines start with, run by the system's `sh`, `curl` and `openssl` against the
//! sandbox. Botocore is the witness for its signature, which the sandbox does not check.

#[allow(dead_code, reason = "the tests in `cli` use the rest")]
#[path = "../cli/boot/lab.rs"]
mod lab;

use std::{fs, os::unix::fs::PermissionsExt, path::Path, process::Command};

use moorage_testbed::{RefusingProxy, cut_off, python_binary};
use reqwest::Method;
use serde_json::json;

use self::lab::{Cloud, Lab};
use crate::harness::build;

/// Signs again what `curl` was given, with the machine's own credentials, and compares.
const CHECK_SIGNATURE: &str = r#"
import json
from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

keys = json.load(open("credentials"))
headers = dict(line.split(":", 1) for line in open("headers").read().splitlines())
sent = headers.pop("authorization")
assert headers["x-amz-security-token"] == keys["Token"]
request = AWSRequest("GET", open("url").read(), headers)
request.context["timestamp"] = headers["x-amz-date"]
signer = S3SigV4Auth(Credentials(keys["AccessKeyId"], keys["SecretAccessKey"]), "s3", "eu-west-1")
text = signer.string_to_sign(request, signer.canonical_request(request))
signer._inject_signature_to_request(request, signer.signature(text, request))
assert sent.strip() == request.headers["Authorization"], (sent, request.headers["Authorization"])
"#;

/// Keeps the machine's credentials, and the headers and URL of a download.
const CURL: &str = r#"#!/bin/sh
case " $* " in
  *" @- "*) for url; do :; done; printf %s "$url" >url; tee headers | /usr/bin/curl "$@" ;;
  *security-credentials/??*) /usr/bin/curl "$@" | tee credentials ;;
  *) exec /usr/bin/curl "$@" ;;
esac
"#;

/// What it printed, or else its complaint.
fn run(command: &mut Command) -> Result<String, String> {
    let output = command.output().unwrap();
    let [said, complaint] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    if output.status.success() { Ok(said) } else { Err(complaint) }
}

#[test]
fn the_script_fetches_the_build_as_the_machine_whatever_the_stores_name_holds() {
    let proxy = RefusingProxy::start().unwrap();
    for provider in [Cloud::Aws, Cloud::Gce] {
        let mut lab = Lab::on(provider);
        lab.state += "/it's $(touch oops) \"é\"+";
        lab.update();
        let home = lab.path("");
        for (name, text) in [("bin/curl", CURL), ("bin/sleep", "#!/bin/sh\ntouch paused\n")] {
            lab.write(name, text);
            fs::set_permissions(lab.path(name), fs::Permissions::from_mode(0o755)).unwrap();
        }
        let script = lab.script("nodes").unwrap();
        let script =
            script.replace("/opt/moorage", "./opt").replace("exec \"$program\"", "printf '%s\\n'");
        let sh = || {
            let mut sh = cut_off(Path::new("/usr/bin/timeout"), &home, &proxy);
            sh.args(["60", "sh", "-c", &script]).current_dir(&home);
            sh.env("PATH", format!("{}:/usr/bin:/bin", lab.path("bin").display()));
            sh
        };
        let error = run(&mut sh()).unwrap_err();
        assert!(error.contains("MOORAGE_SANDBOX"), "{error}");

        let machine = json!({"id": lab.machine("nodes").id});
        let metadata = lab.cloud.call(Method::POST, "_sandbox/metadata", Some(machine));
        let metadata = metadata["url"].as_str().unwrap();
        let boot = |mut sh: Command| {
            sh.env("MOORAGE_SANDBOX", lab.cloud.url());
            sh.env("AWS_EC2_METADATA_SERVICE_ENDPOINT", metadata);
            run(sh.env("GCE_METADATA_HOST", metadata.trim_start_matches("http://")))
        };
        lab.cloud.inject(
            json!({"method": "GET", "path": "/builds/", "effect": {"status": 403}, "times": 1}),
        );
        let (printed, key) = (boot(sh()).unwrap(), lab.boot("nodes").blueprint);
        let (root, digest) =
            (format!("{}/_moorage/lab.k8s.local", lab.state), &key[key.len() - 69..][..64]);
        let expected = ["node", "--store", &root, "--blueprint", &key, "--sha256", digest];
        assert_eq!(Vec::from_iter(printed.lines()), expected);
        assert_eq!(fs::read(lab.path("opt/bin/moorage")).unwrap(), build("small"));
        assert_eq!(["paused", "oops"].map(|name| lab.path(name).exists()), [true, false]);

        if provider == Cloud::Aws {
            let mut python = cut_off(&python_binary().unwrap(), &home, &proxy);
            run(python.args(["-c", CHECK_SIGNATURE]).current_dir(&home)).unwrap();
        }
        // A later boot fetches nothing.
        fs::remove_file(lab.path("url")).unwrap();
        assert_eq!((boot(sh()).unwrap(), lab.path("url").exists()), (printed, false));
    }
}
