//! An example cluster, applied to the sandbox, with a machine for each of its two instances.

use std::{
    fmt::Display,
    fs,
    net::Ipv4Addr,
    thread,
    time::{Duration, Instant},
};

use moorage_testbed::{Mirror, Network, kubernetes_bin};
use serde_json::Value;

use super::hardware::{Instance, port_of};
use crate::harness::Site;

/// Only so that a boot which hangs fails its test. One takes a minute on an idle machine.
const PATIENCE: Duration = Duration::from_secs(900);

pub struct Lab {
    pub control: Instance,
    pub worker: Instance,
    pub site: Site,
    network: Network,
    mirror: Mirror,
    cloud: Cloud,
}

struct Cloud {
    store: &'static str,
    router: Ipv4Addr,
    /// More settings for the workers' group.
    workers: &'static str,
    /// Sets the metadata service's variable, and fetches the script as the image's own agent would.
    first_boot: &'static str,
}

const AWS: Cloud = Cloud {
    store: "s3://clusters",
    router: Ipv4Addr::new(10, 30, 32, 1),
    workers: "  volumes: [{device: /dev/xvdd, size: 2, type: gp3}]\n  \
              volumeMounts: [{device: /dev/xvdd, path: /srv, filesystem: ext4}]\n",
    first_boot: r#"
        export AWS_EC2_METADATA_SERVICE_ENDPOINT=http://$metadata
        token=$(curl -fsS -X PUT -H X-aws-ec2-metadata-token-ttl-seconds:600 $metadata/latest/api/token)
        curl -fsS -H "X-aws-ec2-metadata-token: $token" $metadata/latest/user-data -o /run/user-data"#,
};

const GCE: Cloud = Cloud {
    store: "gs://clusters",
    router: Ipv4Addr::new(10, 20, 0, 1),
    workers: "",
    first_boot: "
        export GCE_METADATA_HOST=$metadata
        curl -fsS -H Metadata-Flavor:Google -o /run/user-data \
            $metadata/computeMetadata/v1/instance/attributes/startup-script",
};

impl Lab {
    /// Returns once kubectl sees both nodes ready.
    pub fn boot(example: &str) -> Self {
        let (site, mirror) = (Site::manifest(example), Mirror::start().unwrap());
        let cloud = if example == "aws" { AWS } else { GCE };
        let additions = include_str!("additions.yaml");
        let manifest = (site.read("cluster.yaml"))
            .replace("1.35.7", moorage_testbed::KUBERNETES_VERSION)
            .replace("    cni: {}\n", &format!("    kubenet: {{}}\n{additions}"))
            .replace("minSize: 2", "minSize: 1")
            .replace(", europe-west4-b", "");
        site.write("cluster.yaml", with_mirror(&manifest, &mirror) + cloud.workers);
        let state = format!("--state {}", cloud.store);
        let apply = site.moorage(&format!("apply cluster.yaml --yes --cloud-only {state}"));
        apply.env("MOORAGE_NODE_BUILD", env!("CARGO_BIN_EXE_moorage")).run().succeeds();

        let network = Network::start(&format!("{}/24", cloud.router)).unwrap();
        let start = |group| Instance::start(&site.cloud, group, &network, &site.path(""));
        let (control, worker) = (start("control"), start("workers"));
        let lab = Self { control, worker, site, network, mirror, cloud };
        lab.connect(&lab.worker);
        lab.connect(&lab.control);
        lab.balance_load();
        // The worker goes first, and so must wait for the control plane.
        lab.run_user_data(&lab.worker);
        lab.run_user_data(&lab.control);

        let export = format!("export kubeconfig {} --admin --kubeconfig kubeconfig", lab.cluster());
        lab.site.run(&export).succeeds();
        lab.share("kubeconfig", &lab.site.read("kubeconfig"));
        fs::copy(kubernetes_bin().unwrap().join("kubectl"), lab.network.shared().join("kubectl"))
            .unwrap();
        lab.wait_for_nodes();
        lab
    }

    /// The arguments that name it.
    fn cluster(&self) -> String {
        let manifest = self.site.read("cluster.yaml");
        let name = manifest.lines().find_map(|line| line.strip_prefix("  name: ")).unwrap();
        format!("{name} --state {}", self.cloud.store)
    }

    fn connect(&self, instance: &Instance) {
        let ports = [port_of(self.site.cloud.url()), self.mirror.port()];
        instance.connect(&self.network, self.cloud.router, &ports);
    }

    fn run_user_data(&self, instance: &Instance) {
        instance.run(&format!(
            "export MOORAGE_SANDBOX={}; metadata=127.0.0.1:{}\n{}\n\
             chmod +x /run/user-data; timeout {} /run/user-data",
            self.site.cloud.url(),
            instance.port,
            self.cloud.first_boot,
            PATIENCE.as_secs(),
        ));
    }

    /// Leads the addresses and names of the load balancers to the control plane.
    fn balance_load(&self) {
        let control = &self.control.address;
        for resource in self.site.cloud.resources() {
            if let Some(address) = resource.body["IPAddress"].as_str() {
                self.control.run(&format!("ip address replace {address}/32 dev lo"));
                self.worker.run(&format!("ip route replace {address} via {control}"));
            } else if let Some(name) = resource.body["DNSName"].as_str() {
                self.worker
                    .run(&format!("sed -i -e '1i {control} {name}' -e '/{name}/d' /etc/hosts"));
            }
        }
    }

    pub fn reset_control_plane(&mut self) {
        self.control.machine.reset().unwrap();
        self.connect(&self.control);
        self.forget_neighbours();
    }

    /// The new machine has a new root disk, and the old one's etcd disks.
    pub fn replace_control_plane(&mut self) {
        self.control.machine.switch_off();
        let options =
            "--yes --force --cloudonly --instance-group control --control-plane-interval 0s";
        self.site.run(&format!("rolling-update cluster {} {options}", self.cluster())).succeeds();
        self.control =
            Instance::start(&self.site.cloud, "control", &self.network, &self.site.path(""));
        self.connect(&self.control);
        self.run_user_data(&self.control);
        self.balance_load();
        self.forget_neighbours();
    }

    fn forget_neighbours(&self) {
        self.worker.run("ip neighbour flush all");
    }

    pub fn wait_for_nodes(&self) {
        for instance in [&self.control, &self.worker] {
            self.wait_for("the agent to finish", || {
                instance.machine.run("ls /run/moorage/finished")
            });
            let name = &instance.node_name;
            self.wait_for("a ready node", || {
                self.kubectl(&format!("wait node/{name} --for=condition=Ready"))
            });
        }
    }

    /// The address of the interface that the control plane attaches, on AWS.
    pub fn fixed_address(&self) -> String {
        let resources = self.site.cloud.resources();
        let is_it = |body: &&Value| {
            let attachment = &body["Attachment"];
            attachment["InstanceId"] == *self.control.node_name && attachment["DeviceIndex"] == 1
        };
        let interface = resources.iter().map(|it| &it.body).find(is_it).unwrap();
        interface["PrivateIpAddress"].as_str().unwrap().to_owned()
    }

    /// Puts a file at `/mnt/shared/NAME` on both machines.
    pub fn share(&self, name: &str, text: &str) {
        fs::write(self.network.shared().join(name), with_mirror(text, &self.mirror)).unwrap();
    }

    /// With the exported kubeconfig. It runs on the worker, since we are not on their network.
    pub fn kubectl(&self, line: &str) -> Result<String, String> {
        let options = "--kubeconfig=/mnt/shared/kubeconfig --request-timeout=60s";
        let printed = self.worker.machine.run(&format!("/mnt/shared/kubectl {options} {line}"));
        printed.map(|text| text.trim().to_owned()).map_err(|error| error.to_string())
    }

    #[track_caller]
    pub fn wait_for<T, E: Display>(&self, what: &str, look: impl Fn() -> Result<T, E>) -> T {
        let end = Instant::now() + PATIENCE;
        loop {
            self.control.plug_attachments(&self.site.cloud, &self.network);
            match look() {
                Ok(found) => return found,
                Err(error) => assert!(Instant::now() < end, "gave up waiting for {what}: {error}"),
            }
            thread::sleep(Duration::from_secs(1));
        }
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        let logs = "journalctl --no-pager --no-hostname --unit moorage-node --lines 40; \
                    journalctl --no-pager --no-hostname --lines 60; \
                    tail -n 10 /var/log/pods/*/*/*.log || true";
        for instance in [&self.control, &self.worker].into_iter().filter(|_| thread::panicking()) {
            let logs = instance.machine.run(logs).unwrap_or_else(|error| error.to_string());
            eprintln!("==== {}\n{logs}", instance.node_name);
        }
    }
}

fn with_mirror(text: &str, mirror: &Mirror) -> String {
    text.replace("MIRROR", &format!("127.0.0.1:{}", mirror.port()))
}
