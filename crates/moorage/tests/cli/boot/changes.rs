//! What does and does not give a group a new template.

use std::{
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    sync::{Arc, Mutex},
    thread,
};

use super::lab::{Cloud, Lab, MANIFEST};
use crate::harness::build;

#[test]
fn addons_sizes_other_groups_and_a_newer_moorage_change_no_template() {
    for provider in [Cloud::Aws, Cloud::Gce] {
        let lab = Lab::on(provider);
        lab.update();
        let before = lab.templates();
        lab.set("metricsServer: {enabled: true, insecure: true}");
        lab.set("certManager: {enabled: true}");
        lab.set("clusterAutoscaler: {enabled: true}");
        lab.write(MANIFEST, lab.read(MANIFEST).replace("{enabled: false}", "{enabled: true}"));
        lab.change("minSize: 1, maxSize: 1, role: Node", "minSize: 2, maxSize: 3, role: Node");
        lab.add_group("spare", "Node");
        lab.write("newer", build("newer"));
        lab.command("apply --yes --node-build newer").succeeds().never_says("an update");
        let mut after = lab.templates();
        assert_eq!(lab.boot("spare").build, lab.boot("nodes").build);
        after.remove("spare");
        assert_eq!(after, before);

        lab.prepare("delete ig spare --name lab.k8s.local --yes").run().succeeds();
        // Nor is the build at hand so much as opened.
        let plan = "plan --name lab.k8s.local --detailed-exitcode --node-build missing";
        lab.prepare(plan).run().succeeds();
        assert!(!lab.keys_in("machines").iter().any(|key| key.contains("spare")));
    }
}

#[test]
fn a_blueprint_stays_while_a_machine_may_read_it_and_the_plan_names_what_changed() {
    for provider in [Cloud::Aws, Cloud::Gce] {
        let lab = Lab::on(provider);
        lab.change("role: Node", "role: Node, sysctlParameters: [vm.swappiness=77701]");
        lab.update();
        let (control, first) = (lab.templates().remove("control"), lab.boot("nodes").blueprint);
        let edit = |from, to| {
            lab.change(from, to);
            (lab.update().never_says("7770"), lab.boot("nodes").blueprint)
        };
        let (run, second) = edit("77701", "77702");
        run.says("host.sysctls");
        let (_, third) = edit("77702", "77703");
        lab.plan_nothing().says("machines of nodes booted with other settings: host.sysctls");
        let (_, fourth) = edit("77703", "77704");
        let stored = [&first, &second, &third, &fourth].map(|key| lab.object(key).is_some());
        assert_eq!(stored, [true, false, true, true]);

        assert_eq!(edit("77704", "77701").1, first);
        lab.plan_nothing();
        assert_eq!(lab.templates().remove("control"), control);
    }
}

#[test]
fn workers_get_a_minor_version_only_once_the_control_plane_runs_it() {
    for provider in [Cloud::Aws, Cloud::Gce] {
        let lab = Lab::on(provider);
        let versions =
            || ["control", "nodes"].map(|it| lab.blueprint(it).kubernetes_version.to_string());
        lab.update();
        lab.change("1.34.3", "1.35.7");
        lab.update().says("while the control plane runs 1.34.3");
        assert_eq!(versions(), ["1.35.7", "1.34.3"]);
        lab.change("1.35.7", "1.36.0");
        lab.command("apply --yes")
            .refuses()
            .says("one minor version at a time")
            .says("cluster.yaml:5");

        lab.change("1.36.0", "1.35.7");
        match provider {
            Cloud::Aws => {
                let line = "rolling-update cluster lab.k8s.local --yes --validate-count 1";
                lab.prepare(&format!("{line} --control-plane-interval 0s")).run().succeeds();
            }
            // A managed group repairs a machine from the template that it had.
            Cloud::Gce => {
                let member = r#"group["control"].member"#;
                let line = format!("apply --yes -replace={member} --allow-replace {member}");
                lab.command(&line).succeeds().says("while the control plane runs 1.34.3");
            }
        }
        lab.update().never_says("while the control plane runs");
        assert_eq!(versions(), ["1.35.7"; 2]);
        // The blueprint of 1.34 is still stored, and is not taken for one that a machine runs.
        lab.change("1.35.7", "1.36.0");
        lab.update();
        assert_eq!(versions(), ["1.36.0", "1.35.7"]);
    }
}

#[test]
fn user_data_too_large_for_ec2_is_compressed_or_else_refused_with_its_line() {
    let lab = Lab::on(Cloud::Aws);
    let filler = "echo again; ".repeat(2000);
    let part = format!("{{name: z.sh, type: text/x-shellscript, content: '{filler}'}}");
    lab.change("role: Node", &format!("role: Node, additionalUserData: [{part}]"));
    lab.update();
    lab.plan_nothing();
    assert!(lab.script("nodes").unwrap().starts_with('\u{1f}'));

    let next = |state: &u64| Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1));
    let noise = std::iter::successors(Some(1), next).take(4000).map(|n| format!("{:x}", n >> 24));
    lab.change(&filler, &noise.collect::<String>());
    lab.command("apply --yes").refuses().says("and EC2 takes 16384").says("cluster.yaml:22");
}

#[test]
fn a_checksum_is_read_from_the_mirror_once() {
    let mirror = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, published) = (mirror.local_addr().unwrap(), Arc::new(Mutex::new("a".repeat(64))));
    let served = published.clone();
    thread::spawn(move || {
        for mut stream in mirror.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            lines.take_while(|line| !line.is_empty()).for_each(drop);
            let head = "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 64";
            write!(stream, "{head}\r\n\r\n{}", served.lock().unwrap()).unwrap();
        }
    });
    let lab = Lab::on(Cloud::Gce);
    lab.set(&format!("assets: {{fileRepository: 'http://{address}'}}"));
    lab.update();
    *published.lock().unwrap() = "b".repeat(64);
    lab.add_group("spare", "Node");
    lab.update();
    for download in
        ["control", "nodes", "spare"].into_iter().flat_map(|it| lab.blueprint(it).downloads)
    {
        assert_eq!(download.sha256, Some("a".repeat(64)), "{}", download.url);
    }
}
