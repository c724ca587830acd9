//! The addons of a cluster that kOps made, on a real API server.

#[allow(dead_code, reason = "the tests in `cli` use the rest")]
#[path = "../../cli/from_kops/aws_layout.rs"]
mod aws_layout;
#[allow(dead_code, reason = "the tests in `cli` use the rest")]
#[path = "../../cli/aws/others.rs"]
mod others;
#[allow(dead_code, reason = "the tests in `cli` use the rest")]
#[path = "../../cli/from_kops/store.rs"]
mod store;

use serde_json::{Value, json};

use self::{
    aws_layout::{Layout, ZONE, manifests},
    store::{Kept, standing, stock},
};
use crate::{addons::lab, harness::Run, kubernetes::kubectl::Kubectl};

/// Long enough that the controller's role has a name that is cut.
const NAME: &str = "checkout.eu.example.com";
const CONTROLLER: &str = "aws-load-balancer-controller";
const CONTROLLER_ADDON: &str = "aws-load-balancer-controller.addons.k8s.io";

fn object(version: &str, kind: &str, name: &str, mut rest: Value) -> Value {
    rest["apiVersion"] = version.into();
    rest["kind"] = kind.into();
    rest["metadata"] = json!({"name": name, "namespace": "kube-system"});
    rest
}

fn workload(name: &str) -> Vec<Value> {
    let pod = json!({
        "metadata": {"labels": {"app": name}},
        "spec": {"serviceAccountName": name, "containers": [{"name": "main", "image": "none"}]},
    });
    let spec = json!({"selector": {"matchLabels": {"app": name}}, "template": pod});
    vec![
        object("v1", "ServiceAccount", name, json!({})),
        object("rbac.authorization.k8s.io/v1", "ClusterRole", name, json!({})),
        object("apps/v1", "Deployment", name, json!({"spec": spec})),
    ]
}

/// Applies an addon as `channels` does, which annotates the namespace if it `succeeds`.
fn install(kubectl: &Kubectl, addon: &str, objects: Vec<Value>, succeeds: bool) {
    let label = |mut object: Value| {
        object["metadata"]["labels"] =
            json!({"addon.kops.k8s.io/name": addon, "app.kubernetes.io/managed-by": "kops"});
        object
    };
    let items: Vec<_> = objects.into_iter().map(label).collect();
    kubectl.create(json!({"apiVersion": "v1", "kind": "List", "items": items}));
    if succeeds {
        kubectl.run(&format!("annotate namespace kube-system addons.k8s.io/{addon}={{}}"));
    }
}

fn controller() -> Vec<Value> {
    let hook = json!({
        "name": "mservice.elbv2.k8s.aws",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "clientConfig": {"service": {"name": CONTROLLER, "namespace": "kube-system"}},
    });
    let certificate = json!({"secretName": "webhook-tls", "issuerRef": {"name": CONTROLLER_ADDON}});
    let (admission, webhooks) = ("admissionregistration.k8s.io/v1", json!({"webhooks": [hook]}));
    let rest = [
        object("v1", "Service", CONTROLLER, json!({"spec": {"ports": [{"port": 443}]}})),
        object(admission, "MutatingWebhookConfiguration", CONTROLLER, webhooks),
        object("cert-manager.io/v1", "Certificate", CONTROLLER, json!({"spec": certificate})),
        definition("elbv2.k8s.aws", "TargetGroupBinding"),
    ];
    [workload(CONTROLLER), rest.into()].concat()
}

fn definition(group: &str, kind: &str) -> Value {
    let schema = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let version = json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}});
    let plural = kind.to_lowercase() + "s";
    let names = json!({"kind": kind, "plural": plural});
    let spec =
        json!({"group": group, "scope": "Namespaced", "names": names, "versions": [version]});
    let name = format!("{plural}.{group}");
    object("apiextensions.k8s.io/v1", "CustomResourceDefinition", &name, json!({"spec": spec}))
}

/// What `channels` and cert-manager make for the controller, with none of its labels.
fn issue_certificates(kubectl: &Kubectl) {
    for kind in ["Certificate", "Issuer"] {
        kubectl.create(definition("cert-manager.io", kind));
    }
    kubectl.run("wait crds --all --for condition=Established --timeout 5m");
    kubectl.create(object("cert-manager.io/v1", "Issuer", CONTROLLER_ADDON, json!({})));
    for secret in ["webhook-tls", &format!("{CONTROLLER_ADDON}-ca")] {
        kubectl.create(object("v1", "Secret", secret, json!({})));
    }
}

/// A Service, and what the cloud controller makes for it. Only its uid ties the two.
fn expose(kubectl: &Kubectl, layout: &Layout) {
    kubectl.run("create service loadbalancer shop --tcp 80");
    let uid = kubectl.get("service shop")["metadata"]["uid"].as_str().unwrap().replace('-', "");
    let name = format!("a{}", &uid[..31]);
    let tags = layout.tags("", &[("kubernetes.io/service-name", "default/shop")]);
    let group = layout.aws.security_group(&format!("k8s-elb-{name}"), &tags[1..3]);
    layout.aws.classic_balancer(&name, &group, &tags[1..]);
}

/// Where in a run's progress the first line about `part` is.
#[track_caller]
fn position(run: &Run, part: &str) -> usize {
    run.stderr.find(part).unwrap_or_else(|| panic!("expected {part:?} in\n{run}"))
}

#[test]
fn an_addon_that_kops_left_running_is_found_and_removed_and_one_that_is_on_can_be_turned_off() {
    let site = lab::site();
    let vpc = json!({"CidrBlock": "10.30.0.0/16"});
    site.cloud.put("arn:aws:ec2:eu-west-1:123456789012:vpc/vpc-0000cafe", vpc);
    let attached = json!({"Attachments": [{"VpcId": "vpc-0000cafe"}]});
    site.cloud.put("arn:aws:ec2:eu-west-1:123456789012:internet-gateway/igw-0000cafe", attached);
    let before = stock(&site);
    let kops = Kept::store(&site, &manifests(NAME, 1, "  networkID: vpc-0000cafe\n"));
    kops.put("addons/bootstrap-channel.yaml", "spec: {addons: [{name: coredns.addons.k8s.io}]}");
    let layout = Layout::plant(&kops);
    let account = [
        ("service-account.kops.k8s.io/name", CONTROLLER),
        ("service-account.kops.k8s.io/namespace", "kube-system"),
    ];
    layout.role("aws-load-balancer-controller.kube-system.sa.checkout.eu.e-0a1b2c", &account);
    let account = [("service-account.kops.k8s.io/name", "cluster-autoscaler"), account[1]];
    layout.role(&format!("cluster-autoscaler.kube-system.sa.{NAME}"), &account);
    let is_left = |part: &str| stock(&site).iter().any(|resource| resource.id.contains(part));

    kops.run("adopt --yes --cloud-only").succeeds();
    kops.run("export kubeconfig --admin").succeeds();
    let kubectl = Kubectl::in_context(&site, NAME);
    issue_certificates(&kubectl);
    install(&kubectl, CONTROLLER_ADDON, controller(), true);
    install(&kubectl, "node-termination-handler.aws", workload("handler"), true);
    install(&kubectl, "coredns.addons.k8s.io", workload("coredns"), true);
    install(&kubectl, "metrics-server.addons.k8s.io", workload("copied"), false);
    // As if Helm had installed it, to run with kOps's role.
    kubectl.create(object("v1", "ServiceAccount", "cluster-autoscaler", json!({})));
    kubectl.run("create ingress web --class alb --default-backend web:80");
    expose(&kubectl, &layout);

    let adopted = kops
        .run("adopt --yes --json")
        .succeeds()
        .writes_nothing()
        .says("the manifests have it off")
        .says("cluster-autoscaler is off, but keeps what it has in the cloud");
    assert_eq!(standing(&adopted, "likely"), ["addons.k8s.io/metrics-server.addons.k8s.io"]);
    kops.run("update cluster --yes").refuses().says("networking.k8s.io/Ingress/default/web");
    kubectl.run("delete ingress web");

    // Out of the cluster's reach, the role stays for as long as its workload does.
    kops.run("update cluster --yes --cloud-only").succeeds().writes_nothing();
    let removed = kops.run("update cluster --yes").succeeds().says("cluster-autoscaler is off");
    assert!(is_left("role/cluster-autoscaler"));
    let order = [
        "MutatingWebhookConfiguration/",
        "Deployment/",
        "ClusterRole/",
        "core/Service/",
        "CustomResourceDefinition/",
        "\"].role",
    ];
    assert!(order.map(|part| position(&removed, part)).is_sorted(), "{removed}");
    let kinds = "certificates,crds,deployments,issuers,mutatingwebhookconfigurations,secrets,serviceaccounts,services";
    let names = || kubectl.run(&format!("get {kinds} -A -o name"));
    assert!(!["aws", "webhook-tls"].iter().any(|name| names().contains(name)), "{}", names());
    assert!(!is_left("role/aws-load"));
    kops.assert_settled();

    kops.change("cluster --set spec.nodeTerminationHandler.enabled=false").succeeds();
    assert!(!names().contains("handler") && !is_left("-nth") && !is_left("ASGLifecycle"));
    assert!(["coredns", "copied"].iter().all(|name| names().contains(name)), "{}", names());
    let annotations = kubectl.get("namespace kube-system")["metadata"]["annotations"].clone();
    assert!(annotations["addons.k8s.io/node-termination-handler.aws"].is_string());
    kops.assert_settled();
    kops.run("validate cluster --wait 5m").succeeds();
    kops.change("cluster --set spec.nodeTerminationHandler.enabled=true")
        .refuses()
        .says("cannot be turned on");

    kops.run("delete cluster --yes").succeeds();
    assert_eq!(Vec::from_iter(stock(&site).into_iter().filter(|it| it.id != ZONE)), before);
}
