//! Objects as the store keeps and prints them.

use moorage_manifest::{Document, File, Kind, Manifests, documents};
use serde_json::json;

use crate::sample::{Sample, aws, meaning};

fn split(sample: &Sample) -> Vec<Document> {
    documents(&sample.file()).unwrap().documents
}

#[test]
fn each_object_is_told_by_kind_name_and_cluster() {
    let found = split(&aws());
    let told: Vec<_> =
        found.iter().map(|it| (it.kind, &*it.name, it.cluster.as_deref(), it.place.line)).collect();
    assert_eq!(
        told,
        [
            (Kind::Cluster, "web.example.com", Some("web.example.com"), 5),
            (Kind::InstanceGroup, "control", None, 24),
            (Kind::InstanceGroup, "workers", Some("web.example.com"), 33),
        ]
    );
}

#[test]
fn each_text_is_its_own_part_of_the_file_with_its_comments() {
    let clean = aws().0;
    let messy = format!("\u{feff}---\n{clean}...\n---\n").replace('\n', "\r\n");
    for text in [clean.clone(), messy, clean.trim_end().to_owned()] {
        let texts: Vec<_> = split(&Sample(text)).into_iter().map(|it| it.text).collect();
        assert_eq!(texts.join("---\n"), clean);
    }
}

#[test]
fn objects_read_the_same_from_many_files_in_any_order() {
    let files: Vec<_> =
        split(&aws()).iter().rev().map(|it| File::new(&it.name, it.to_yaml())).collect();
    assert_eq!(meaning(&Manifests::read(&files).unwrap()), meaning(&aws().read()));
}

#[test]
fn scalars_survive_conversion() {
    let cluster = &split(&aws().cluster(
        "kubernetesVersion: 1.30\nisolateMasters: no\nunknown: [1.30, 1.5, 7, 007, true, '7']\n\
         cloudLabels: {a: 7, b: yes, c: '', d: 'null'}\nkubelet: {maxPods: 50}",
    ))[0];
    let spec = &cluster.to_json()["spec"];
    assert_eq!(spec["kubernetesVersion"], "1.30");
    assert_eq!(spec["isolateMasters"], false);
    assert_eq!(spec["unknown"], json!(["1.30", 1.5, 7, "007", true, "7"]));
    assert_eq!(spec["cloudLabels"], json!({"a": "7", "b": "yes", "c": "", "d": "null"}));
    assert_eq!(spec["kubelet"]["maxPods"], 50);
    let yaml = cluster.to_yaml();
    assert!(
        yaml.contains("kubernetesVersion: \"1.30\"\n") && yaml.contains("b: \"yes\"\n"),
        "{yaml}"
    );
    assert_eq!(split(&Sample(yaml))[0].to_json(), cluster.to_json());
}

#[test]
fn yaml_is_printed_as_kops_prints_it() {
    assert_eq!(
        split(&aws())[1].to_yaml(),
        "apiVersion: kops.k8s.io/v1alpha2\nkind: InstanceGroup\nmetadata:\n  name: control\n\
         spec:\n  role: Master\n  subnets:\n  - inner\n"
    );
}

#[test]
fn a_component_s_configuration_is_left_out_with_a_warning() {
    let sample = aws().and("apiVersion: kubescheduler.config.k8s.io/v1\nkind: Scheduling");
    let found = documents(&sample.file()).unwrap();
    assert_eq!((found.documents.len(), found.warnings.len()), (3, 1));
    sample.warns("Scheduling", "`Scheduling` is left out");
}

#[test]
fn a_name_that_could_leave_its_folder_is_refused() {
    for (old, new) in [
        ("name: control", "name: ../control"),
        ("name: control", "name: a/b"),
        ("name: control", "name: \"a\\nb\""),
        ("name: web.example.com", "name: web..com"),
        ("name: web.example.com", "name: Web.example.com"),
        ("name: web.example.com", "name: web"),
        ("cluster: web.example.com", "cluster: ../web.example.com"),
    ] {
        let sample = aws().replace(old, new);
        assert!(documents(&sample.file()).is_err(), "{new}");
        sample.is_refused(new, "cannot be");
    }
}
