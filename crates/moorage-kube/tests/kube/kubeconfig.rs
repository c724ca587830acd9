use std::{fs, path::Path};

use moorage_core::Json;
use moorage_kube::{Entry, User, kubeconfig_path, merge_kubeconfig};
use serde_json::json;

fn entry() -> Entry {
    Entry {
        name: "lab".into(),
        server: "https://192.0.2.1".into(),
        certificate_authority: Some("Q0E=".repeat(100)),
        user: User::Token("hunter2".into()),
    }
}

fn parse(path: &Path) -> Json {
    serde_saphyr::from_str(&fs::read_to_string(path).unwrap()).unwrap()
}

fn merged_into(text: &str) -> Json {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    merge_kubeconfig(file.path(), &entry()).unwrap();
    parse(file.path())
}

#[test]
fn a_file_with_nothing_in_it_gets_a_whole_config() {
    let expected = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "lab",
        "clusters": [{"name": "lab", "cluster": {
            "server": "https://192.0.2.1",
            "certificate-authority-data": entry().certificate_authority,
        }}],
        "users": [{"name": "lab", "user": {"token": "hunter2"}}],
        "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "lab"}}],
    });
    for text in ["", "\u{feff}\r\n", "# nothing\n", "---\n", "clusters: null\r\nusers: []\r\n"] {
        assert_eq!(merged_into(text), expected, "{text:?}");
    }
}

#[test]
fn other_entries_and_unknown_fields_keep_their_meaning() {
    let texts = ["1.30", "yes", "n", "null", "0123", "", " a ", "a: b #c", "x\n\ny\n", "1e3", "~"];
    let before = json!({
        "current-context": "prod",
        "future": {"texts": texts, "long": "word ".repeat(50), "n": 1, "none": null, "empty": {}},
        "clusters": [{"name": "prod", "cluster": {"certificate-authority": "relative/ca.pem"}}],
    });
    let after = merged_into(&before.to_string());
    assert_eq!(after["future"], before["future"]);
    assert_eq!(after["clusters"][0], before["clusters"][0]);
    assert_eq!(after["current-context"], "lab");
}

#[test]
fn a_namesake_loses_its_credentials_and_keeps_the_rest() {
    let before = json!({
        "clusters": [{"name": "lab", "cluster": {"insecure-skip-tls-verify": true, "proxy-url": "p"}}],
        "users": [{"name": "lab", "user": {"auth-provider": {"name": "gcp"}}}],
        "contexts": [{"name": "lab", "context": {"cluster": "old", "namespace": "web"}}],
    });
    let mut expected = merged_into("");
    expected["clusters"][0]["cluster"]["proxy-url"] = "p".into();
    expected["contexts"][0]["context"]["namespace"] = "web".into();
    assert_eq!(merged_into(&before.to_string()), expected);
}

#[test]
fn a_file_that_is_no_kubeconfig_is_left_alone_and_not_quoted() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("config");
    let texts = ["token: [hunter2", "- hunter2", "users: hunter2", "kind: Pod", "a: 1\n---\nb: 2"];
    for bytes in texts.map(str::as_bytes).into_iter().chain([&b"\xff\xfe"[..]]) {
        fs::write(&path, bytes).unwrap();
        let message = merge_kubeconfig(&path, &entry()).unwrap_err().message;
        assert!(message.contains("config: it") && !message.contains("hunter2"), "{message}");
        assert_eq!(fs::read(&path).unwrap(), bytes);
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }
}

#[cfg(unix)]
#[test]
fn a_link_stays_a_link_and_its_file_is_the_owners_alone() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let (link, file) = (folder.path().join("config"), folder.path().join("dotfiles/kube"));
    symlink("dotfiles/kube", &link).unwrap();
    merge_kubeconfig(&link, &entry()).unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o644)).unwrap();
    merge_kubeconfig(&link, &entry()).unwrap();

    assert!(link.is_symlink());
    assert_eq!(parse(&file), merged_into(""));
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn the_path_is_the_one_that_kubectl_writes_to() {
    let folder = tempfile::tempdir().unwrap();
    let [a, b, c] = ["a", "b", "c"].map(|name| folder.path().join(name));
    let path = |listed: &[&Path]| {
        kubeconfig_path(&|name| match name {
            "KUBECONFIG" => std::env::join_paths(listed).ok(),
            _ => Some(folder.path().into()),
        })
    };
    assert_eq!(path(&[]).unwrap(), folder.path().join(".kube/config"));
    assert_eq!(path(&[&a, &b, &c, Path::new("")]).unwrap(), c);
    fs::write(&b, "").unwrap();
    assert_eq!(path(&[&a, &b, &c]).unwrap(), b);
    assert!(kubeconfig_path(&|_| None).is_err());
}

#[test]
fn a_token_stays_out_of_debug_output() {
    assert!(!format!("{:?}", entry()).contains("hunter2"));
}
