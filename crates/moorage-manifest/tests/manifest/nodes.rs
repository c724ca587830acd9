//! The settings that make a machine a node.

use std::time::Duration;

use moorage_manifest::{HookAction, InstanceGroup, Manifests, Role, Share, Target};
use serde_json::{Value, json};

use crate::sample::{Sample, aws};

fn control_plane(manifests: &Manifests) -> &InstanceGroup {
    manifests.groups.iter().find(|group| *group.role == Role::ControlPlane).unwrap()
}

fn kubelet(group: &InstanceGroup, path: &'static str) -> Value {
    group.node.kubelet.get(Target::Configuration(path)).map_or(Value::Null, |it| it.value.clone())
}

fn etcd(lines: &str) -> Sample {
    aws().replace("- name: main\n", &format!("- name: main\n    {lines}\n"))
}

#[test]
fn a_groups_kubelet_wins_and_maps_are_merged_by_key() {
    let manifests = aws()
        .cluster("kubelet: {maxPods: 50, kubeReserved: {cpu: 1, memory: 1Gi}, evictionHard: a<1}")
        .cluster("masterKubelet: {maxPods: 20}")
        .workers("kubelet: {kubeReserved: {cpu: 2}, evictionHard: 'b<2%, c<3'}")
        .read();
    let workers = manifests.group("workers").unwrap();
    assert_eq!(kubelet(workers, "maxPods"), 50);
    assert_eq!(kubelet(workers, "kubeReserved"), json!({"cpu": "2", "memory": "1Gi"}));
    assert_eq!(kubelet(workers, "evictionHard"), json!({"b": "2%", "c": "3"}));
    assert_eq!(kubelet(control_plane(&manifests), "maxPods"), 20);
    assert_eq!(kubelet(control_plane(&manifests), "evictionHard"), json!({"a": "1"}));
}

#[test]
fn labels_and_taints_come_from_the_kubelets_block_too() {
    let node = aws()
        .cluster(
            "kubelet: {nodeLabels: {a: '1', b: '1'}, taints: ['t=1:NoSchedule', 'u:NoExecute']}",
        )
        .workers("nodeLabels: {b: '2'}\ntaints: ['t=2:NoSchedule']")
        .read_workers()
        .node;
    assert_eq!(json!(node.labels), json!({"a": "1", "b": "2"}));
    let taints: Vec<_> = node.taints.iter().map(ToString::to_string).collect();
    assert_eq!(taints, ["t=2:NoSchedule", "u:NoExecute"]);
}

#[test]
fn files_and_hooks_go_to_their_roles_and_a_group_replaces_the_clusters() {
    let manifests = aws()
        .cluster(
            "fileAssets: [{name: a, content: x}, {name: k, content: x, roles: [ControlPlane]}]",
        )
        .cluster("hooks: [{name: tune, manifest: x}, {manifest: y, roles: [Master]}]")
        .workers("fileAssets: [{name: a, content: /w==, isBase64: true, mode: '0755'}]")
        .workers("hooks: [{name: tune.service, disabled: true}]")
        .read();
    let workers = &manifests.group("workers").unwrap().node;
    let [file] = &workers.files[..] else { panic!("{:?}", workers.files) };
    assert_eq!(
        (file.path.as_str(), file.mode, &file.content.0[..]),
        ("/srv/kubernetes/assets/a", 0o755, &[0xff][..])
    );
    assert!(matches!(&workers.hooks[..], [hook] if matches!(hook.action, HookAction::Disable)));
    let node = &control_plane(&manifests).node;
    let hooks: Vec<_> = node.hooks.iter().map(|hook| hook.name.as_str()).collect();
    assert_eq!((node.files.len(), hooks), (2, vec!["tune.service", "kops-hook-1.service"]));
}

#[test]
fn a_value_that_a_machine_could_not_use_is_refused_at_its_line() {
    let cases = [
        ("kubeAPIServer: {eventTTL: 3 days}", "hours, minutes and seconds"),
        ("kubeAPIServer: {auditPolicyFile: policy.yaml}", "starts with `/`"),
        ("kubeAPIServer: {featureGates: {Gate: maybe}}", "`true` or `false`"),
        ("kubeAPIServer: {oidcClientID: \"a\\n--b\"}", "one short line"),
        ("kubeAPIServer: {env: [{name: A, valueFrom: {secretKeyRef: {key: k}}}]}", "static pod"),
        ("kubelet: {evictionHard: memory.available}", "memory.available<100Mi"),
        ("kubelet: {maxPods: -1}", "from 0"),
        ("fileAssets: [{name: ../../x, content: a}]", "has no `..`"),
        ("fileAssets: [{name: a, content: a, mode: rw}]", "octal"),
        ("fileAssets: [{name: a, content: '!', isBase64: true}]", "not base64"),
        ("hooks: [{name: ../a, manifest: b}]", "a systemd unit's name"),
        ("containerd: {registryMirrors: {../a: [b]}}", "no registry"),
        ("containerd: {configAdditions: {'a..b': 1}}", "no path in TOML"),
        ("containerd: {packages: {hashAmd64: abc}}", "SHA-256"),
        ("assets: {fileRepository: 'ftp://mirror'}", "URL"),
        ("packages: [--allow-unauthenticated]", "a Debian package's name"),
        ("sysctlParameters: [\"a=1\\nb=2\"]", "on one line"),
        ("rollingUpdate: {maxSurge: -1}", "a number of machines"),
    ];
    for (line, words) in cases {
        aws().cluster(line).is_refused(line, words);
    }
}

#[test]
fn a_setting_that_falls_short_says_why() {
    let cases = [
        ("encryptionConfig: true", "Secrets are not encrypted"),
        ("kubeAPIServer: {authorizationMode: AlwaysAllow}", "must have `Node` and `RBAC`"),
        ("kubeAPIServer: {anonymousAuth: false, oidcClientID: a}", "probes the API server"),
        ("kubeAPIServer: {securePort: 6443}", "moorage decides it"),
        ("kubeProxy: {enabled: false, proxyMode: ipvs}", "kube-proxy does not run"),
        ("containerd: {configOverride: a, root: /b}", "is the whole configuration"),
        ("assets: {containerProxy: mirror.example.com}", "Kubernetes's own images only"),
    ];
    for (line, words) in cases {
        aws().cluster(line).warns(line, words);
    }
    etcd("manager: {env: [{name: ETCD_DATA_DIR, value: /a}]}").warns("manager", "as a flag");
}

#[test]
fn etcds_retention_is_read_as_etcd_manager_takes_it() {
    let variables = "[{name: ETCD_MANAGER_HOURLY_BACKUPS_RETENTION, value: 2d}, \
                     {name: ETCD_QUOTA_BACKEND_BYTES, value: '9'}]";
    let manifests = etcd(&format!("manager: {{backupRetentionDays: 30, env: {variables}}}")).read();
    let settings = &manifests.cluster.etcd_clusters[0].settings;
    assert_eq!(settings.hourly_retention, Duration::from_hours(48));
    assert_eq!(settings.daily_retention, Duration::from_hours(720));
    assert_eq!(settings.environment.keys().collect::<Vec<_>>(), ["ETCD_QUOTA_BACKEND_BYTES"]);
}

#[test]
fn a_groups_rolling_update_is_over_the_clusters() {
    let sample = aws().cluster("rollingUpdate: {maxSurge: 2, maxUnavailable: 1}");
    let update = sample.workers("rollingUpdate: {maxSurge: 30%}").read_workers().rolling_update;
    assert_eq!(update.max_surge.as_deref(), Some(&Share::Percent(30)));
    assert_eq!(update.max_unavailable.as_deref(), Some(&Share::Machines(1)));
}

#[test]
fn what_may_be_a_secret_is_not_in_debug_output() {
    let manifests = etcd("manager: {env: [{name: ETCD_A, value: hunter2}]}")
        .cluster("fileAssets: [{name: a, content: hunter2}]")
        .cluster("hooks: [{manifest: hunter2}, {execContainer: {image: a, command: [hunter2]}}]")
        .cluster("containerd: {configAdditions: {auth.password: hunter2}}")
        .cluster("kubeAPIServer: {env: [{name: A, value: hunter2}]}")
        .read();
    assert!(!format!("{manifests:?}").contains("hunter2"));
}

#[test]
fn limits_that_let_no_machine_be_replaced_are_a_warning() {
    aws().cluster("rollingUpdate: {maxSurge: 0, maxUnavailable: 0}").warns("maxSurge", "both 0");
}

#[test]
fn a_fault_in_a_setting_of_machines_is_a_warning_in_a_partial_reading() {
    for sample in [
        aws().workers("volumeMounts: [{device: /dev/xvdd, filesystem: ext4, path: data}]"),
        aws().workers("rollingUpdate: {maxSurge: -1}"),
        aws().cluster("kubelet: {shutdownGracePeriod: soon}"),
        aws().cluster("assets: {fileRepository: 'ftp://mirror'}"),
    ] {
        let (files, errors) = ([sample.file()], sample.errors());
        assert_eq!(moorage_manifest::Manifests::read_partial(&files).unwrap().warnings, errors);
        assert_eq!(moorage_manifest::Manifests::faults(&files), errors);
    }
}
