//! What is asked of a cluster that has booted.

use std::time::Duration;

use moorage_pki::{Issued, Keys, Leaf, Usage};

use super::lab::Lab;

const CLIENT: &str = "/var/lib/kubelet/pki/kubelet-client-current.pem";

/// Runs kubectl until it succeeds with some output.
#[track_caller]
fn ask(lab: &Lab, line: &str) -> String {
    let has_output =
        |text: String| if text.is_empty() { Err("nothing yet".into()) } else { Ok(text) };
    lab.wait_for(line, || lab.kubectl(line).and_then(has_output))
}

pub fn a_pod_runs_behind_a_service(lab: &Lab) {
    for (role, instance) in [("control-plane", &lab.control), ("node", &lab.worker)] {
        let nodes = ask(lab, &format!("get nodes -o name -l node-role.kubernetes.io/{role}"));
        assert_eq!(nodes, format!("node/{}", instance.node_name));
    }
    lab.share("workload.yaml", include_str!("workload.yaml"));
    ask(lab, "apply --validate=false -f /mnt/shared/workload.yaml");
    ask(lab, "wait pod/web --for=condition=Ready");
    assert_eq!(ask(lab, "get pod/web -o jsonpath={.spec.nodeName}"), lab.worker.node_name);
    // The API server fetches this from the kubelet, and checks its serving certificate.
    assert_eq!(ask(lab, "logs web"), "serving");

    let service = ask(lab, "get service/web -o jsonpath={.spec.clusterIP}");
    let fetch = || lab.worker.machine.run(&format!("curl -fsS --max-time 3 http://{service}"));
    assert_eq!(lab.wait_for("kube-proxy", fetch), "hello\n");
    let secrets = lab.wait_for("secrets", || lab.kubectl("get secrets --all-namespaces -o name"));
    assert_eq!(secrets, "", "no bootstrap token exists");
}

pub fn the_fixed_address_has_its_own_link(lab: &Lab) {
    for target in [lab.worker.address.as_str(), "10.30.0.9"] {
        let route = |from: &str| lab.control.run(&format!("ip route get {target} from {from}"));
        assert!(route(&lab.fixed_address()).contains(" dev eth1 "), "{target}");
        assert!(route(&lab.control.address).contains(" dev eth0 "), "{target}");
    }
}

pub fn the_manifests_extras_took_effect(lab: &Lab) {
    for instance in [&lab.control, &lab.worker] {
        assert_eq!(instance.run("cat /run/greeted"), "ahoy");
        assert_eq!(instance.run("sysctl -n net.ipv4.tcp_keepalive_time"), "321");
        lab.wait_for("the hook in a container", || instance.machine.run("ls /run/contained"));
    }
}

pub fn the_workers_volume_holds_its_file_asset(lab: &Lab) {
    assert_eq!(lab.worker.run("findmnt -no TARGET --target /srv/greeting"), "/srv");
}

pub fn running_again_restarts_nothing(lab: &Lab) {
    for instance in [&lab.control, &lab.worker] {
        let starts =
            "journalctl --unit moorage-node --output cat --grep '^(starting|kubeadm|installing)'";
        let before = instance.run(starts);
        instance.run("rm /run/moorage/finished; systemctl restart moorage-node");
        lab.wait_for("the agent", || instance.machine.run("ls /run/moorage/finished"));
        instance.run("journalctl --sync");
        assert_eq!(instance.run(starts), before);
        assert_eq!(instance.run("cat /run/greeted"), "ahoy");
    }
}

fn issue(lab: &Lab, leaf: Leaf) -> Issued {
    let keys = lab.control.run("cat /var/lib/moorage/keys.json");
    Keys::from_json(keys.as_bytes()).unwrap().cluster.issue(leaf).unwrap()
}

pub fn the_kubelet_rotates_its_certificate(lab: &Lab) {
    // Certificates are backdated by an hour, so this one is in the last tenth of its life.
    let user = format!("system:node:{}", lab.worker.node_name);
    let old =
        issue(lab, Leaf::new(Usage::Client, user, Duration::from_mins(6)).in_group("system:nodes"));
    lab.share("old.pem", &format!("{}{}", old.certificate, old.key.pem()));
    lab.worker.run(&format!("cat /mnt/shared/old.pem >{CLIENT}; systemctl restart kubelet"));

    let has_moved = format!("readlink {CLIENT} | grep -v joined");
    lab.wait_for("a rotation", || lab.worker.machine.run(&has_moved));
    let end = |pem: &str| moorage_pki::expiry(pem).unwrap();
    let new = lab.worker.run(&format!("cat {CLIENT}"));
    assert!(end(&new) > end(&old.certificate) + Duration::from_hours(300 * 24));
}

pub fn certificates_near_their_end_are_renewed(lab: &Lab) {
    let old = issue(lab, Leaf::new(Usage::Server, "old", Duration::from_hours(24)));
    lab.share("old.crt", &old.certificate);
    let scheduler = || lab.control.machine.run("pidof kube-scheduler");
    let first = scheduler().unwrap();
    for (instance, path) in [
        (&lab.control, "/etc/kubernetes/pki/apiserver.crt"),
        (&lab.worker, "/var/lib/kubelet/pki/kubelet-serving.crt"),
    ] {
        instance.run(&format!("cp /mnt/shared/old.crt {path}; systemctl start moorage-renew"));
        let is_renewed =
            format!("! cmp /mnt/shared/old.crt {path} && ls {path} /run/moorage/finished");
        lab.wait_for("a renewal", || instance.machine.run(&is_renewed));
    }
    let is_another = || scheduler().ok().filter(|now| *now != first).ok_or("it is the same");
    lab.wait_for("a scheduler that has read its new kubeconfig", is_another);
    assert_eq!(ask(lab, "logs web"), "serving");
}

pub fn no_log_holds_a_key(lab: &Lab) {
    for instance in [&lab.control, &lab.worker] {
        let journal = instance.run("journalctl --output cat");
        assert!(journal.contains("this machine is a node") && !journal.contains("PRIVATE KEY"));
        let holders = "grep -rlI 'PRIVATE KEY' /etc /var/lib/moorage /var/lib/kubelet/pki";
        assert_eq!(instance.run(&format!("{holders} | xargs stat -c %a | sort -u")), "600");
    }
    assert_eq!(
        lab.worker.run("find /etc /opt /var/lib/moorage -name keys.json -o -name ca.key"),
        ""
    );
}

pub fn data_outlives(lab: &mut Lab, mishap: fn(&mut Lab)) {
    let uid = "get service/web -o jsonpath={.metadata.uid}";
    let before = ask(lab, uid);
    mishap(lab);
    lab.wait_for_nodes();
    assert_eq!(ask(lab, uid), before);
    assert_eq!(ask(lab, "logs web"), "serving");
}
