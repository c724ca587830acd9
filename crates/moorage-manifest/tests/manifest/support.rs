//! Every field is acted on or named, and `docs/manifests.md` says which.
//! `UPDATE_DOCS=1` rewrites that page.

use std::{env, fs, path::Path};

use moorage_manifest::{File, Kind, Manifests, Shape, documents, support_page};
use serde_json::{Value, json};

use crate::sample::{Sample, aws, gce, meaning};

#[test]
fn the_support_page_is_up_to_date() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/manifests.md");
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, support_page()).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap().lines().eq(support_page().lines()),
        "docs/manifests.md is out of date: run this test with UPDATE_DOCS=1"
    );
}

#[test]
fn the_fields_of_a_block_share_one_warning_at_its_line() {
    aws().cluster("docker:\n  mtu: 50\n  ipMasq: false").warns(
        "docker:",
        "`docker` (`mtu` and `ipMasq`) has no effect: Kubernetes no longer runs on Docker",
    );
    aws().cluster("kubelet:\n  maxPods: 50\n  nvidiaGPUs: 1\n  apiServers: a").warns(
        "kubelet:",
        "`kubelet` (`apiServers` and `nvidiaGPUs`) has no effect: Kubernetes no longer has it",
    );
}

#[test]
fn a_warning_says_what_will_not_happen() {
    let handler = "nodeTerminationHandler:\n  enabled: true";
    aws().cluster("networking: {kindnet: {}}").warns("kindnet", "shapes cloud resources only");
    gce().cluster(handler).warns("enabled", "no effect on GCE: it is for another cloud");
    aws().cluster("kubeDNS: {cacheMaxSize: 5}").warns("kubeDNS", "does not pass it on");
    aws().cluster("channel: alpha").warns("channel", "no channel is read");
}

#[test]
fn an_unknown_field_is_named_with_the_likely_one() {
    aws().workers("machinetype: m5.large").warns("machinetype", "did you mean `machineType`?");
    aws()
        .workers("httpTokens: optional")
        .warns("httpTokens", "`instanceMetadata` has such a field");
    aws().cluster("frobnicate: {a: b}").warns("frobnicate", "not a field of `spec`");
}

#[test]
fn what_asks_for_nothing_draws_no_word() {
    let lines = "iam: {legacy: false}\nclusterAutoscaler: {enabled: false}\nhooks: []\n\
                 topology: {bastion: {loadBalancer: {type: Public}}}\n\
                 egressProxy: {}\nkubelet:\nchannel: ''";
    for sample in [aws(), gce()] {
        assert_eq!(sample.cluster(lines).read().warnings, []);
    }
}

#[test]
fn a_setting_for_the_other_cloud_never_reaches_the_model() {
    let foreign = gce().workers("maxPrice: '1'\nwarmPool: {minSize: 1}").cluster("sshKeyName: k");
    assert_eq!(meaning(&foreign.read()), meaning(&gce().read()));
}

#[test]
fn secrets_are_neither_shown_nor_pointed_at() {
    let script = "additionalUserData: [{name: a, type: text/cloud-config, content: hunter2}]";
    let sample = aws().cluster("cloudConfig:\n  vSpherePassword: hunter2").workers(script);
    sample.warns("cloudConfig:", "`vSpherePassword`");
    assert!(!format!("{:?}", sample.read()).contains("hunter2"));
}

/// Settings without which others of their blocks would be moot, or could not be read.
fn furnished() -> [Sample; 2] {
    let shared = |sample: Sample| {
        let files = "fileAssets: [{name: a, content: b}]\nhooks: [{manifest: a, execContainer: {image: b}}]";
        sample
            .cluster(files)
            .workers(&files.replace("name: a", "name: c"))
            .cluster("kubeAPIServer: {env: [{name: A}]}")
            .replace("- name: main\n", "- name: main\n    manager: {env: [{name: ETCD_A}]}\n")
            .workers("volumeMounts: [{device: /d, path: /p, filesystem: xfs}]")
            .cluster("certManager: {enabled: true}\naddons: [{name: a, chart: b}]")
            .workers("additionalUserData: [{name: a, type: text/cloud-config, content: b}]")
            .workers("volumes: [{device: d, size: 9}]")
    };
    let on_aws = aws()
        .replace("type: Public", "accessLog: {bucket: logs}")
        .cluster("serviceAccountIssuerDiscovery: {discoveryStore: 's3://oidc'}");
    [shared(on_aws), shared(gce())]
}

/// Each field that holds no others, as the steps to it. `0` steps into a list.
fn leaves(
    shape: &'static Shape,
    path: Vec<&'static str>,
) -> Vec<(Vec<&'static str>, &'static Shape)> {
    let under = |step| [&path[..], &[step]].concat();
    match shape {
        _ if shape.fields().is_empty() => vec![(path, shape)],
        Shape::List(item) => leaves(item, under("0")),
        _ => shape.fields().iter().flat_map(|(name, shape)| leaves(shape, under(name))).collect(),
    }
}

fn probes(shape: &Shape) -> Vec<Value> {
    match shape {
        Shape::Bool => vec![json!(true), json!(false)],
        Shape::Int => vec![json!(-7)],
        Shape::Block(_) => vec![json!({})],
        Shape::List(item) => probes(item).into_iter().map(|it| json!([it])).collect(),
        Shape::Map(item) => probes(item).into_iter().map(|it| json!({ "probe": it })).collect(),
        _ => vec![json!(" probe\n")],
    }
}

fn put(object: &mut Value, path: &[&str], value: Value) {
    let slot = path.iter().fold(object, |slot, step| match *step {
        "0" if slot.is_array() => &mut slot[0],
        "0" => {
            *slot = json!([{}]);
            &mut slot[0]
        }
        name => &mut slot[name],
    });
    *slot = value;
}

fn read(objects: &[Value]) -> Result<Manifests, Vec<moorage_core::Problem>> {
    Manifests::read_partial(
        &objects.iter().map(|it| File::new("f", it.to_string())).collect::<Vec<_>>(),
    )
}

#[test]
fn no_field_is_accepted_and_ignored() {
    let mut ignored = Vec::new();
    for sample in furnished() {
        let found = documents(&sample.file()).unwrap().documents;
        let objects = [0, 2, 1].map(|index| found[index].to_json());
        let before = meaning(&read(&objects).unwrap());

        for (index, kind) in [Kind::Cluster, Kind::InstanceGroup].into_iter().enumerate() {
            for (path, shape) in leaves(Shape::of(kind).field("spec").unwrap(), vec!["spec"]) {
                let names_it = |message: &str| {
                    message.contains(path[1])
                        && message.contains(&format!("{}`", path[path.len() - 1]))
                };
                let has_effect = probes(shape).into_iter().any(|probe| {
                    let mut objects = objects.clone();
                    put(&mut objects[index], &path, probe);
                    match read(&objects) {
                        Ok(after) => {
                            after.warnings.iter().any(|warning| names_it(&warning.message))
                                || meaning(&after) != before
                        }
                        Err(errors) => errors.iter().any(|error| {
                            let refusals = ["is not supported", "cannot be used"];
                            names_it(&error.message)
                                || refusals.iter().any(|words| error.message.contains(words))
                        }),
                    }
                });
                // These can only be empty, and ask for what happens without them.
                if !has_effect && !matches!(path[1..], ["api", "dns"] | ["authorization", "rbac"]) {
                    ignored.push(format!(
                        "{} {kind} {}",
                        objects[0]["spec"]["cloudProvider"],
                        path.join(".")
                    ));
                }
            }
        }
    }
    assert!(ignored.is_empty(), "{ignored:#?}");
}
