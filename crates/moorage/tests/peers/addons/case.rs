//! A cluster's whole life. Its load balancer controller is turned off, and all of that goes.

use std::collections::BTreeSet;

use moorage_testbed::Python;
use reqwest::Method;
use serde_json::{Value, json};

use super::{
    lab::{self, Lab},
    machines,
};
use crate::{
    aws::{Manifest, plant_surroundings},
    harness::Request,
};

const ADDON: &str = "aws-load-balancer-controller";
const OWN: &str = "own-aws-load-balancer-controller";
const OFF: &str = "--set spec.awsLoadBalancerController.enabled=false";
const ON: &str = "--set spec.awsLoadBalancerController.enabled=true";
const DEFINITION: &str = "crd targetgroupbindings.elbv2.k8s.aws";

/// What a removal deletes in the cluster, in its order.
const STEPS: [&str; 7] = [
    "mutatingwebhookconfiguration own-aws-load-balancer-controller",
    "deployment own-aws-load-balancer-controller -n kube-system",
    "clusterrole own-aws-load-balancer-controller",
    "certificate own-aws-load-balancer-controller -n kube-system",
    "secret own-aws-load-balancer-controller-tls -n kube-system",
    DEFINITION,
    "configmap moorage-addon-aws-load-balancer-controller -n kube-system",
];

/// One test, because a cluster is slow to start.
#[test]
fn an_addon_that_is_turned_off_goes_whole_and_in_order() {
    let manifest =
        Manifest::cases().into_iter().find(|it| it.spec()["awsLoadBalancerController"].is_object());
    let (manifest, site) = (manifest.unwrap(), lab::site());
    plant_surroundings(&site, &manifest);
    let before = site.cloud.resources();
    let lab = Lab::start_in_bucket(site, manifest.name());

    lab.provide_charts();
    let without_helm = lab.moorage("update cluster --yes").env("MOORAGE_HELM", "helm").run();
    lab::apart_from_the_store(without_helm).refuses().says("needs the program helm");
    lab.update();
    lab.assert_settled();
    a_plan_asks_for_the_rest_while_the_cloud_is_being_read(&lab);
    machines::assert_valid(&lab);
    assert_eq!(status(&lab), json!([true, true, true]));
    a_context_with_no_login_or_an_expired_one_still_leads_there(&lab);

    what_depends_on_it_is_named_and_stops_the_removal(&lab);
    all_of_it_goes_and_nothing_else_changes(&lab);
    machines::assert_nothing_is_rolled(&lab);
    a_deleted_block_removes_it_too_wherever_the_run_is_killed(&lab);
    with_the_api_down_its_role_stays_until_its_workload_is_gone(&lab);
    a_forced_removal_keeps_the_definition_of_what_it_orphans(&lab);
    machines::a_change_is_rolled_out_as_fast_as_a_budget_allows(&lab);
    machines::a_renamed_group_is_drained_into_its_successor(&lab);

    lab.set_outage(Method::PUT);
    lab.moorage("delete cluster --yes").env("MOORAGE_HELM", "none").run().succeeds();
    assert_eq!(lab.site.cloud.resources(), before);
}

fn a_plan_asks_for_the_rest_while_the_cloud_is_being_read(lab: &Lab) {
    lab.site.cloud.inject(json!({"path": "^ec2:DescribeVpcs$", "effect": "hang"}));
    let mut running = lab.moorage("update cluster").spawn();
    let is_a_look_up = |it: &Request| it.body["Action"] == "DescribeInstanceTypes";
    running.wait_until(|run| run.requests().iter().any(is_a_look_up));
    assert_eq!(running.kill().code, None);
    lab.site.cloud.clear_faults();
}

fn a_context_with_no_login_or_an_expired_one_still_leads_there(lab: &Lab) {
    for login in ["", "--admin=1ns"] {
        lab.run(&format!("export kubeconfig {login} --kubeconfig spent")).succeeds();
        lab.run("get addons --kubeconfig spent").succeeds().never_says("health is unknown");
    }
}

/// Whether it is desired, installed and healthy.
fn status(lab: &Lab) -> Value {
    let addons = lab.run("get addons --json").succeeds().json()["addons"].take();
    let addon = addons.as_array().unwrap().iter().find(|addon| addon["name"] == ADDON);
    addon.map_or(Value::Null, |it| {
        json!([it["desired"].is_string(), it["installed"].is_string(), it["healthy"]])
    })
}

/// As boto3 sees it: its role's policies, or null if it has no role.
fn policies(lab: &Lab) -> Value {
    let script = format!(
        "import boto3, json\n\
         iam = boto3.client('iam')\n\
         roles = [r['RoleName'] for r in iam.list_roles()['Roles'] if r['RoleName'].startswith('{ADDON}')]\n\
         print(json.dumps(iam.list_role_policies(RoleName=roles[0])['PolicyNames'] if roles else None))"
    );
    Python::new()
        .unwrap()
        .with_endpoint(lab.site.cloud.url())
        .run(&script)
        .unwrap()
        .parse()
        .unwrap()
}

fn turn_on(lab: &Lab) {
    lab.edit(ON);
    lab.update();
}

fn what_depends_on_it_is_named_and_stops_the_removal(lab: &Lab) {
    let kubectl = lab.kubectl();
    kubectl.run("create ingress shop --class alb --default-backend shop:80");
    kubectl.run("create ingress blog --class nginx --default-backend blog:80");
    kubectl.run("create namespace pay");
    kubectl.create(json!({
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {"name": "till", "namespace": "pay"},
        "spec": {"type": "LoadBalancer", "loadBalancerClass": "service.k8s.aws/nlb", "ports": [{"port": 80}]},
    }));
    let objects = lab.objects();
    lab.edit(OFF);
    let run = lab.run("update cluster --yes").refuses().never_says("blog");
    run.says("networking.k8s.io/Ingress/default/shop")
        .says("core/Service/pay/till")
        .says("--force-remove");
    assert_eq!(lab.objects(), objects);
    kubectl.run("delete ingress shop");
    kubectl.run("delete service till -n pay");
}

fn all_of_it_goes_and_nothing_else_changes(lab: &Lab) {
    assert_eq!(policies(lab).as_array().map(Vec::len), Some(1));
    let owned = lab.run(&format!("get addons {ADDON}")).succeeds();
    owned.says(&format!("owns apps/Deployment/kube-system/{OWN}")).says(&format!(":role/{ADDON}"));
    let (objects, cloud) = (lab.objects(), lab.site.cloud.resources());
    let run = lab.update();
    assert!(
        run.changes().iter().all(|it| it.starts_with(&format!("delete addon[\"{ADDON}\"]"))),
        "{run}"
    );

    let is_its = |name: &str| name.contains(ADDON) || name.contains("elbv2.k8s.aws");
    let others: BTreeSet<_> = objects.into_iter().filter(|(name, _)| !is_its(name)).collect();
    let mut left = lab.objects();
    // Kubernetes drops its own entry for a definition's group a moment later.
    left.retain(|(name, _)| name != "APIService/v1.elbv2.k8s.aws");
    assert_eq!(left, others);
    assert_eq!(policies(lab), Value::Null);
    let others: Vec<_> = cloud.into_iter().filter(|resource| !is_its(&resource.id)).collect();
    assert_eq!(lab.site.cloud.resources(), others);
    assert_eq!(status(lab), Value::Null);
    lab.kubectl().run("create service clusterip after --tcp 80");
    lab.assert_settled().never_says("need an update");
}

/// A finalizer holds each object's deletion, so that the run can be killed at that very step.
fn a_deleted_block_removes_it_too_wherever_the_run_is_killed(lab: &Lab) {
    turn_on(lab);
    STEPS.iter().for_each(|object| lab.hold(object));
    lab.edit("--unset spec.awsLoadBalancerController");

    for (index, step) in STEPS.iter().enumerate() {
        lab.kill_while_deleting(step, || {
            // The certificate and its secret go together.
            let next = STEPS.get(index + 1).filter(|_| !step.starts_with("certificate"));
            assert!(next.is_none_or(|next| lab.stands(next)), "{next:?} went before {step}");
            assert!(has_role(lab), "the role went before {step}");
        });
    }
    for action in ["iam:DeleteRolePolicy", "iam:DeleteRole"] {
        lab.site.cloud.inject(json!({"path": format!("^{action}$"), "effect": "hang"}));
        let mut running = lab.moorage("update cluster --yes").spawn();
        let is_held = |it: &Request| it.body["Action"].as_str() == action.strip_prefix("iam:");
        running.wait_until(|run| run.requests().iter().any(is_held));
        running.kill();
        lab.site.cloud.clear_faults();
    }
    lab.update();
    assert!(!lab.objects().iter().any(|(name, _)| name.contains(ADDON)));
    assert_eq!(policies(lab), Value::Null);
    lab.assert_settled();
}

fn has_role(lab: &Lab) -> bool {
    lab.site.cloud.ids().iter().any(|id| id.contains(&format!(":role/{ADDON}")))
}

fn with_the_api_down_its_role_stays_until_its_workload_is_gone(lab: &Lab) {
    turn_on(lab);
    lab.edit(OFF);
    lab.set_outage(Method::PUT);
    lab.run("update cluster --yes").refuses().says("--cloud-only");
    lab.run("update cluster --yes --cloud-only")
        .succeeds()
        .writes_nothing()
        .says("is not contacted");
    assert!(has_role(lab));
    lab.set_outage(Method::DELETE);
    lab.update();
    assert!(!has_role(lab));
}

fn a_forced_removal_keeps_the_definition_of_what_it_orphans(lab: &Lab) {
    turn_on(lab);
    let kubectl = lab.kubectl();
    kubectl.create(json!({"apiVersion": "elbv2.k8s.aws/v1", "kind": "TargetGroupBinding", "metadata": {"name": "shop"}}));
    let binding = "elbv2.k8s.aws/TargetGroupBinding/default/shop";
    lab.edit(OFF);
    lab.run("update cluster --yes").refuses().says(binding);
    let run = lab.run(&format!("update cluster --yes --json --force-remove {ADDON}")).succeeds();
    let run = run.says(&format!("orphans {binding}"));
    assert!(
        run.json()["kept"][0]["id"]
            .as_str()
            .unwrap()
            .ends_with("targetgroupbindings.elbv2.k8s.aws")
    );
    assert!(!has_role(lab) && kubectl.get(&format!("deployment {OWN} -n kube-system")).is_null());
    assert!(kubectl.get("targetgroupbinding shop").is_object());
    lab.assert_settled();

    turn_on(lab);
    assert_eq!(status(lab), json!([true, true, true]));
    let run = lab.run("edit cluster --set spec.certManager.enabled=false").refuses();
    run.says("`awsLoadBalancerController.enabled` needs cert-manager");
}
