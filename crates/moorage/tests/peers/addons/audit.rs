//! An audit finds an addon that kOps left running.

use reqwest::Method;
use serde_json::json;

use super::lab::{self, Lab};

const ADDON: &str = "aws-load-balancer-controller";

#[test]
fn an_addon_that_the_manifest_has_off_is_found_with_its_webhook_and_role() {
    let site = lab::site();
    site.write("cluster.yaml", include_str!("../../../../../examples/kops/aws.yaml"));
    let name = lab::name_in(&site);
    let lab = Lab::start(site, &name);
    let (site, kubectl) = (&lab.site, lab.kubectl());
    let metadata = |name: &str, addon: &str| json!({"name": name, "namespace": "kube-system", "labels": {"addon.kops.k8s.io/name": addon, "app.kubernetes.io/managed-by": "kops"}});
    let label = format!("{ADDON}.addons.k8s.io");
    for (name, addon) in [(ADDON, label.as_str()), ("coredns", "coredns.addons.k8s.io")] {
        let pod = json!({"metadata": {"labels": {"app": name}}, "spec": {"containers": [{"name": "main", "image": "none"}]}});
        let spec = json!({"selector": {"matchLabels": {"app": name}}, "template": pod});
        kubectl.create(json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata(name, addon), "spec": spec}));
    }
    let (group, kind) = ("admissionregistration.k8s.io", "MutatingWebhookConfiguration");
    kubectl.create(json!({"apiVersion": format!("{group}/v1"), "kind": kind, "metadata": metadata("balancer", &label)}));
    let [role, _] = [name.as_str(), "other.example.com"].map(|cluster| {
        let id = format!("arn:aws:iam::123456789012:role/balancer.sa.{cluster}");
        let tags = [
            ("KubernetesCluster", cluster),
            ("service-account.kops.k8s.io/name", ADDON),
            ("service-account.kops.k8s.io/namespace", "kube-system"),
        ];
        let tags = tags.map(|(key, value)| json!({"Key": key, "Value": value}));
        site.cloud.put(&id, json!({"Tags": tags}));
        id
    });

    let flags = "--region eu-west-1 --kubeconfig .kube/config --state kops";
    assert_eq!(site.audit(flags).found("unseen"), [format!("{name}/addons")].into());

    let manifest = site.read("cluster.yaml");
    assert!(!manifest.contains("awsLoadBalancerController"));
    site.write(&format!("kops/{name}/config"), manifest.split("\n---").next().unwrap());
    let run = site.audit(flags);
    let objects =
        [format!("apps/Deployment/kube-system/{ADDON}"), format!("{group}/{kind}//balancer")];
    assert_eq!((run.found("addon-off"), run.found("addon-role")), (objects.into(), [role].into()));

    // Helm takes the Deployment over, and runs it with kOps's role.
    let helms = "app.kubernetes.io/managed-by=Helm";
    kubectl.run(&format!("label deployment {ADDON} -n kube-system --overwrite {helms}"));
    kubectl.run(&format!("create serviceaccount {ADDON} -n kube-system"));
    let run = site.audit(&format!("{flags} --manifest cluster.yaml"));
    assert_eq!(run.found("addon-off"), [format!("{group}/{kind}//balancer")].into());
    assert!(run.found("addon-role").is_empty());
    let command = run.findings("addon-off")[0]["command"].as_str().unwrap().to_owned();
    let (adopt, update) = command.split_once(" && ").unwrap();
    assert!(adopt.ends_with(" --yes cluster.yaml") && !update.contains("--yes"), "{command}");

    let on =
        "\nspec:\n  awsLoadBalancerController: {enabled: true}\n  certManager: {enabled: true}\n";
    site.write("on.yaml", manifest.replacen("\nspec:\n", on, 1));
    site.audit(&format!("{flags} --manifest on.yaml")).succeeds();

    lab.set_outage(Method::PUT);
    assert_eq!(site.audit(flags).found("unseen"), [format!("{name}/addons")].into());
}
