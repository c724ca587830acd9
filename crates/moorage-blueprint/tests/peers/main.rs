//! What is generated, before Kubernetes's real programs.

#[path = "../blueprint/site.rs"]
mod site;

use std::{collections::BTreeMap, fs};

use moorage_blueprint::{Blueprint, Role, Version};
use moorage_manifest::Manifests;
use moorage_testbed::{KUBERNETES_VERSION, RefusingProxy, cut_off, kubernetes_bin};
use tempfile::TempDir;

/// Runs Kubernetes's programs with no way out.
struct Bench {
    home: TempDir,
    proxy: RefusingProxy,
}

impl Bench {
    fn new() -> Self {
        Self { home: TempDir::new().unwrap(), proxy: RefusingProxy::start().unwrap() }
    }

    /// All that it printed, as the error if it failed.
    fn run(&self, program: &str, arguments: &[&str]) -> Result<String, String> {
        let program = kubernetes_bin().unwrap().join(program);
        let mut command = cut_off(&program, self.home.path(), &self.proxy);
        let output = command.current_dir(&self.home).args(arguments).output().unwrap();
        assert_eq!(self.proxy.refused(), [""; 0]);
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        if output.status.success() { Ok(said) } else { Err(said) }
    }

    /// A field that kubeadm does not know in the kubelet's document is only a warning.
    fn validate(&self, documents: &str) -> Result<(), String> {
        fs::write(self.home.path().join("kubeadm.yaml"), documents).unwrap();
        let said = self.run("kubeadm", &["config", "validate", "--config", "kubeadm.yaml"])?;
        if said.contains("unmarshal") || said.contains("unknown field") {
            Err(said)
        } else {
            Ok(())
        }
    }
}

fn blueprint(manifests: &Manifests, group: &str) -> Blueprint {
    site::blueprint(manifests, group, KUBERNETES_VERSION.parse::<Version>().unwrap())
}

/// A worker runs no kubeadm, so its kubelet's document is put among a member's.
fn documents_by_group(manifests: &Manifests) -> Vec<(String, String)> {
    let groups = manifests.groups.iter().filter(|group| Role::of(group).is_some());
    let blueprints: Vec<_> = groups.map(|group| blueprint(manifests, &group.name)).collect();
    let member = blueprints.iter().find(|it| it.role == Role::ControlPlane).unwrap();
    let documents = |own: &Blueprint| {
        let control_plane = own.control_plane.clone().or(member.control_plane.clone());
        let whole = Blueprint { control_plane, ..own.clone() };
        (own.group.clone(), whole.kubeadm_documents(&site::machine()).unwrap())
    };
    blueprints.iter().map(documents).collect()
}

#[test]
fn kubeadm_accepts_every_group_of_every_example() {
    let corpus = moorage_testbed::shared().unwrap().join("corpus/kops");
    let mut texts = BTreeMap::from([("the sample".to_owned(), site::SAMPLE.to_owned())]);
    let paths = fs::read_dir(corpus).unwrap().map(|entry| entry.unwrap().path());
    for path in paths.filter(|path| path.extension().is_some_and(|it| it == "yaml")) {
        texts.insert(path.display().to_string(), fs::read_to_string(path).unwrap());
    }
    assert!(texts.len() > 50);
    // Many examples differ only in what the cloud is told.
    let mut distinct = BTreeMap::new();
    for (name, text) in texts {
        for (group, documents) in documents_by_group(&site::read(&text)) {
            distinct.insert(documents, format!("{group} of {name}"));
        }
    }
    let bench = Bench::new();
    for (documents, origin) in distinct {
        bench.validate(&documents).unwrap_or_else(|said| panic!("{origin}: {said}"));
    }
}

#[test]
fn kubeadm_would_notice_a_wrong_field() {
    let (_, documents) = documents_by_group(&site::read(site::SAMPLE)).remove(0);
    for field in ["certSANs", "staticPodPath", "maxPerCore"] {
        assert!(Bench::new().validate(&documents.replace(field, "misspelt")).is_err(), "{field}");
    }
}

#[test]
fn each_program_has_every_flag_that_a_manifest_can_give_it() {
    let (page, bench) = (moorage_manifest::support_page(), Bench::new());
    let member = blueprint(&site::read(site::SAMPLE), "control");
    let cluster = &member.control_plane.as_ref().unwrap().kubeadm.cluster;
    let given = |section: &str| -> Vec<String> {
        let flags = cluster[section]["extraArgs"].as_array().unwrap().iter();
        flags.map(|flag| format!("--{}", flag["name"].as_str().unwrap())).collect()
    };
    let programs = [
        ("kube-apiserver", "kubeAPIServer", given("apiServer")),
        ("kube-controller-manager", "kubeControllerManager", given("controllerManager")),
        ("kube-scheduler", "kubeScheduler", given("scheduler")),
        ("kubelet", "kubelet", member.kubelet.arguments(&site::machine())),
    ];
    for (program, block, given) in programs {
        let section = page.split("\n## ").find(|it| it.starts_with(&format!("{block}\n"))).unwrap();
        let listed: Vec<_> = section.split('`').filter(|word| word.starts_with("--")).collect();
        assert!(listed.len() >= 5, "{section}");
        let help = bench.run(program, &["--help"]).unwrap();
        let known: Vec<_> = help.split_whitespace().collect();
        for flag in given.iter().filter_map(|it| it.split('=').next()).chain(listed) {
            assert!(known.contains(&flag), "{program} has no {flag}");
        }
    }
}
