//! Node pools whose kubelets answer on port 10255, to anyone, with no authentication.

use moorage_core::inventory::Pool;

use crate::{Command, Finding, Remedy, Rule};

const RULE: Rule =
    Rule { name: "read-only-kubelet-port", title: "Read-only kubelet port open or unset" };

pub(crate) fn findings(pools: &[Pool]) -> impl Iterator<Item = Finding> {
    pools.iter().filter_map(finding)
}

fn finding(pool: &Pool) -> Option<Finding> {
    let state = match pool.read_only_port {
        Some(false) => return None,
        Some(true) => "is true, so the read-only kubelet port is open",
        None => "is unset, so nothing says that the read-only kubelet port is closed",
    };
    let mut evidence = vec![format!("insecureKubeletReadonlyPortEnabled {state}")];
    let [_, project, _, location, _, cluster] =
        pool.cluster.as_str().splitn(6, '/').collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let gcloud =
        |words| Command::new(words).flag("--project", project).flag("--location", location);
    let command = match pool.id.as_str().strip_prefix(&format!("{}/nodePools/", pool.cluster)) {
        Some(name) => {
            evidence.push("the cluster's own setting reaches new pools only".to_owned());
            (gcloud("gcloud container node-pools update").flag("--cluster", cluster))
                .words(["--no-enable-insecure-kubelet-readonly-port"])
                .operand(name)
        }
        None => gcloud("gcloud container clusters update")
            .words(["--no-autoprovisioning-enable-insecure-kubelet-readonly-port"])
            .operand(cluster),
    };
    let advice = "move what reads port 10255 to 10250; then close it, which replaces the nodes";
    let finding = Finding::new(RULE, pool.id.clone(), evidence, Remedy::new(advice, command));
    Some(Finding { cluster: Some(cluster.to_owned()), ..finding.since(pool.created.as_deref()) })
}
