//! `create`, `replace` and `get`.

use insta::assert_snapshot;

use super::{NAME, SPARE_GROUP, SSH_KEY, STORED, kops, stored};
use crate::harness::Site;

#[test]
fn create_names_what_it_stored_and_get_shows_it() {
    let site = Site::manifest("gce");
    site.write("key.pub", format!("{SSH_KEY}\r\n"));
    let lines = ["create -f cluster.yaml", "create sshpublickey -i key.pub", "get", "get clusters"];
    let runs = lines.map(|line| kops(&site, line).succeeds());
    assert!(runs.iter().all(|run| run.requests.is_empty()));
    assert_snapshot!(runs.map(|run| run.to_string()).join("\n\n"));
    kops(&site, "create sshpublickey -i key.pub").succeeds().says("No changes");
    kops(&site, "delete sshpublickey").succeeds();
    kops(&site, "get ssh").fails();
}

#[test]
fn other_habits_from_kops_work_or_are_named() {
    let site = stored();
    for line in ["-v 2 get ig -oyaml", "get ig --v=2", "get ig -v2"] {
        kops(&site, line).succeeds().says("workers").says("-v has no effect");
    }
    kops(&site, "get secrets").fails().says("`get secrets` is not supported");
    site.run("version").succeeds().says(env!("CARGO_PKG_VERSION"));
}

#[test]
fn a_private_key_is_refused_without_being_shown() {
    let site = stored();
    site.write("key", "-----BEGIN OPENSSH PRIVATE KEY----- hunter2");
    kops(&site, "create sshpublickey -i key").fails().says("ends in .pub").never_says("hunter2");
}

#[test]
fn the_users_text_comes_back_as_it_was_written() {
    let site = stored();
    assert_eq!(kops(&site, "get all -oyaml").succeeds().stdout, site.read("cluster.yaml"));
}

#[test]
fn whatever_get_prints_is_taken_by_replace() {
    let site = stored();
    site.write("other.txt", site.read("cluster.yaml").replace(NAME, "other.k8s.local"));
    site.write("key.pub", SSH_KEY);
    site.write(
        "spare.txt",
        SPARE_GROUP.replace("  labels:\n    kops.k8s.io/cluster: harbour.k8s.local\n", ""),
    );
    site.run("create -f other.txt").succeeds();
    kops(&site, "create -f spare.txt").succeeds();
    kops(&site, "create sshpublickey -i key.pub").succeeds();
    kops(&site, "edit cluster --set spec.kubernetesVersion=1.30").succeeds();
    let listings = ["clusters".to_owned()]
        .into_iter()
        .chain(["all", "ig spare", "ssh"].map(|what| format!("{what} --name {NAME}")));
    for listing in listings {
        for format in ["yaml", "json"] {
            let printed = site.run(&format!("get {listing} -o {format}")).succeeds().stdout;
            site.moorage("replace -f -").stdin(&printed).run().succeeds();
        }
    }
    assert_eq!(kops(&site, "get cluster --json").json()["spec"]["kubernetesVersion"], "1.30");
}

#[test]
fn replace_never_removes_a_group_and_creates_one_only_by_force() {
    let site = stored();
    assert_snapshot!(site.run("replace -f spare.txt").fails());
    site.run("replace --force -f spare.txt").succeeds().says("Created instancegroup/spare");
    site.edit_in("cluster.yaml", "maxSize: 4", "maxSize: 5");
    let stored = &site.run("replace -f cluster.yaml --json").succeeds().json()["stored"];
    assert_eq!((&stored[0]["name"], &stored[0]["action"]), (&"workers".into(), &"replace".into()));
    kops(&site, "get ig spare").succeeds();
}

#[test]
fn one_bad_object_keeps_all_of_them_out_of_the_store() {
    let site = stored();
    let before = site.read(STORED);
    site.write("other.txt", site.read("cluster.yaml").replace(NAME, "a.k8s.local"));
    site.edit_in("spare.txt", "[main]", "[mian]");
    assert_snapshot!(site.run("create -f other.txt -f spare.txt").fails());
    site.run("create -f cluster.yaml").fails().says("cluster/harbour.k8s.local already exists");
    assert_eq!(site.read(STORED), before);
    site.run("get cluster a.k8s.local").fails();
}

#[test]
fn a_cluster_can_be_stored_a_piece_at_a_time() {
    let site = Site::manifest("gce");
    let text = site.read("cluster.yaml");
    let [cluster, control, workers] = text.split("---\n").collect::<Vec<_>>()[..] else { panic!() };
    let create = |text| site.moorage("create -f -").stdin(text).run();
    create(workers).fails().says("cluster harbour.k8s.local not found");
    create(cluster).succeeds().says("cannot be updated yet");
    kops(&site, "update cluster --yes").refuses();
    create(workers).succeeds();
    create(control).succeeds().never_says("cannot be updated yet");
    kops(&site, "update cluster").succeeds();
}

#[test]
fn the_cluster_is_named_by_a_word_or_flag_before_the_environment() {
    let site = stored();
    let run = |line: &str| site.moorage(line).env("KOPS_CLUSTER_NAME", "other.k8s.local").run();
    run(&format!("get all {NAME}")).succeeds();
    run(&format!("--name {NAME} get ig")).succeeds();
    run("get ig").fails().says("cluster other.k8s.local not found");
    run(&format!("delete cluster {NAME} --name b.k8s.local -y")).fails().says("two clusters");
    kops(&site, "delete cluster --name= -y").fails().says("name is empty");
    site.run("update cluster").fails().says("no cluster is named");
    site.run("get all harbor.k8s.local").fails().says("did you mean harbour.k8s.local?");
    site.run("get all ../..").fails().says("not found");
}

#[test]
fn manifests_of_format_1_open() {
    let site = Site::copy_of("tests/samples/manifests-v1");
    assert_snapshot!(site.run(&format!("get all {NAME} --state .")).succeeds());
}

#[test]
fn newer_or_corrupt_manifests_are_refused_and_not_overwritten() {
    let site = stored();
    for (text, complaint) in [(r#"{"format_version": 2}"#, "newer moorage"), ("", "is corrupt")] {
        site.write(STORED, text);
        for line in ["get clusters", "replace --force -f cluster.yaml", "apply --yes"] {
            site.run(line).refuses().says(complaint);
        }
        assert_eq!(site.read(STORED), text);
    }
}
