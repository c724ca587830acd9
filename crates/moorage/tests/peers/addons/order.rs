//! A chart goes in, is upgraded and goes, held up at each point where order matters.

use super::{
    charts::{API_SERVICE, HOOKS, WEBHOOK, WORKLOAD},
    lab::Lab,
    own::{ADD, DEPLOYMENT, WEBHOOKS, jobs, write_chart},
};
use crate::harness::Run;

/// No node is in such a pool, so a pod that asks for it never starts.
const STALL: &str = "--set spec.addons[0].values.pool=none";
const RESUME: &str = "--unset spec.addons[0].values.pool";

pub fn each_part_waits_for_what_it_needs(lab: &Lab) {
    write_chart(lab, &[WORKLOAD, WEBHOOK, HOOKS, API_SERVICE]);
    a_webhook_waits_for_its_workload_and_a_hook_for_the_webhook(lab);
    an_upgrade_whose_pod_never_starts_fails(lab);
    a_dropped_webhook_goes_before_its_secret_though_the_workload_stays(lab);
    an_api_service_goes_before_its_workload(lab);
}

fn update_in_haste(lab: &Lab) -> Run {
    lab.moorage("update cluster --yes").env("MOORAGE_ADDON_TIMEOUT", "1").run()
}

fn a_webhook_waits_for_its_workload_and_a_hook_for_the_webhook(lab: &Lab) {
    lab.edit(&format!("{ADD} {STALL} --set spec.addons[0].values.hookPool=none"));
    update_in_haste(lab).fails().says("apps/Deployment/kube-system/shop is not ready after 1 s");
    assert!(!lab.stands(WEBHOOKS) && jobs(lab).is_empty());

    lab.edit(RESUME);
    let mut running = lab.moorage("update cluster --yes").spawn();
    running.wait_until(|_| !jobs(lab).is_empty());
    assert_eq!(running.kill().code, None);
    assert!(lab.stands(WEBHOOKS));
    update_in_haste(lab).fails().says("it has not completed");

    lab.edit("--unset spec.addons[0].values.hookPool");
    lab.update();
    lab.assert_settled();
}

fn an_upgrade_whose_pod_never_starts_fails(lab: &Lab) {
    lab.edit(STALL);
    update_in_haste(lab).fails();
    lab.kubectl().wait_for(DEPLOYMENT, |it| it["status"]["replicas"] == 2);
    let why = "1 of its earlier pods have yet to be replaced";
    update_in_haste(lab).fails().says(why);
    lab.run("get addons shop").succeeds().says(why);
    lab.edit(RESUME);
    lab.update();
}

fn a_dropped_webhook_goes_before_its_secret_though_the_workload_stays(lab: &Lab) {
    let secret = "secret shop-tls -n kube-system";
    write_chart(lab, &[WORKLOAD, HOOKS, API_SERVICE]);
    lab.hold(WEBHOOKS);
    lab.kill_while_deleting(WEBHOOKS, || assert!(lab.stands(secret)));
    lab.update();
    assert!(!lab.stands(secret));
}

fn an_api_service_goes_before_its_workload(lab: &Lab) {
    let service = "apiservice v1.shop.example.com";
    lab.edit("--unset spec.addons");
    lab.hold(service);
    lab.kill_while_deleting(service, || assert!(lab.stands(DEPLOYMENT)));
    lab.update();
    assert!(!lab.stands(DEPLOYMENT));
}
