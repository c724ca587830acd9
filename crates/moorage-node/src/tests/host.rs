use moorage_blueprint::{Api, Hook, Kubelet};
use serde_json::json;

use super::{Fake, order};
use crate::{
    install::install,
    phases::{address, files, hooks, kernel, os, packages},
    system::THIS_BOOT,
};

#[test]
fn only_debian_and_ubuntu_under_systemd_are_taken() {
    let fake = Fake::new();
    fake.put("/etc/os-release", "ID=debian\n");
    assert_eq!(os::check(&fake).unwrap_err().message, "this machine was not booted by systemd");
    fake.make_folder("/run/systemd/system").unwrap();
    os::check(&fake).unwrap();
    fake.put("/etc/os-release", "VERSION_ID=\"24.04\"\r\nID=\"ubuntu\"\r\n");
    os::check(&fake).unwrap();
    fake.put("/etc/os-release", "ID_LIKE=debian\nID=\"amzn\"\n");
    let message = os::check(&fake).unwrap_err().message;
    assert_eq!(message, "this machine runs amzn, and not Debian or Ubuntu");
}

#[test]
fn installing_passes_on_only_what_leads_to_the_cloud() {
    let fake = Fake::new();
    let variables = [("https_proxy", "http://a:\"$b@proxy"), ("AWS_SECRET_ACCESS_KEY", "hunter2")];
    let variables = variables.map(|(name, value)| (name.to_owned(), value.to_owned()));
    install(&fake, &order("s3://bucket/a b", "00"), variables).unwrap();

    assert_eq!(
        fake.get("/etc/moorage/environment"),
        "MOORAGE_SANDBOX=\"http://127.0.0.1:1\"\nhttps_proxy=\"http://a:\\\"\\$b@proxy\"\n"
    );
    assert_eq!(fake.mode("/etc/moorage/environment"), 0o600);
    let command = "ExecStart=/opt/moorage/bin/moorage node boot \"--store=s3://bucket/a b\" \
                   --blueprint=machines/uid/blueprint.json --sha256=00\n";
    assert!(fake.get("/etc/systemd/system/moorage-node.service").contains(command));
    let enable = "systemctl enable --now --no-block moorage-node.service moorage-renew.timer";
    assert_eq!(fake.calls(), ["systemctl daemon-reload", enable]);
}

#[test]
fn the_apis_name_replaces_only_our_own_lines() {
    let fake = Fake::new();
    fake.put("/etc/hosts", "127.0.0.1 localhost\n10.0.0.9 api.internal.x # moorage\n::1 other");
    let addresses = vec![[10, 0, 0, 1].into(), [10, 0, 0, 2].into()];
    files::name_api(&fake, &Api { name: "api.internal.x".into(), port: 443, addresses }).unwrap();
    assert_eq!(
        fake.get("/etc/hosts"),
        "127.0.0.1 localhost\n::1 other\n\
         10.0.0.1 api.internal.x # moorage\n10.0.0.2 api.internal.x # moorage\n"
    );
}

#[test]
fn apt_is_run_only_for_what_is_missing() {
    let fake = Fake::new();
    fake.acts("dpkg-query", r#"[ "$4" != absent ] && printf 'installed 1.0'"#);
    packages::install(&fake, &["there".into(), "pinned=1.0".into()]).unwrap();
    assert!(fake.calls().iter().all(|call| call.starts_with("dpkg-query")));

    packages::install(&fake, &["there".into(), "absent".into(), "pinned=2.0".into()]).unwrap();
    let last = fake.calls().pop().unwrap();
    assert!(last.starts_with("apt-get") && last.ends_with(" -- absent pinned=2.0"), "{last}");
}

#[test]
fn swap_goes_off_unless_the_kubelet_allows_it() {
    let fake = Fake::new();
    fake.put("/proc/swaps", "Filename Type\n/swap.img file\n");
    let calls = |configuration| {
        kernel::stop_swapping(&fake, &Kubelet { configuration, flags: [].into() }).unwrap();
        fake.calls()
    };
    assert_eq!(calls(json!({})), ["swapoff --all"]);
    assert_eq!(calls(json!({"failSwapOn": false})), [""; 0]);
}

#[test]
fn a_module_that_cannot_be_loaded_stops_the_boot_and_an_unknown_sysctl_does_not() {
    let fake = Fake::new();
    fake.put("/proc/modules", "");
    for program in ["modprobe", "sysctl"] {
        fake.acts(program, "echo 'not found' >&2; exit 1");
    }
    let message = kernel::load_modules(&fake, &["overlay".into()]).unwrap_err().message;
    assert_eq!(message, "`modprobe -- overlay` ended with exit status: 1: not found");
    kernel::set(&fake, &[("net.gone".into(), "1".into())].into()).unwrap();
    assert_eq!(fake.get("/etc/sysctl.d/99-zz-moorage.conf"), "net.gone = 1\n");
}

#[test]
fn a_hook_starts_once_in_each_boot() {
    let fake = Fake::new();
    let hook =
        |name: &str, unit: Option<&str>| Hook { name: name.into(), unit: unit.map(Into::into) };
    let all = [hook("a.service", Some("A")), hook("b.timer", None), hook("c@.service", Some("C"))];
    let calls = || {
        hooks::write(&fake, &all).and_then(|()| hooks::start(&fake, &all)).unwrap();
        fake.calls()
    };
    let first =
        ["systemctl restart --no-block -- a.service", "systemctl stop --no-block -- b.timer"];
    assert_eq!(calls(), first);
    assert_eq!(calls(), [""; 0]);
    std::fs::remove_dir_all(fake.path(THIS_BOOT)).unwrap();
    assert_eq!(calls(), first);
    let masked = fake.path("/etc/systemd/system/b.timer").read_link().unwrap();
    assert_eq!(masked.to_str(), Some("/dev/null"));
}

#[test]
fn what_is_sent_from_the_fixed_address_leaves_by_its_own_link() {
    let fake = Fake::new();
    let routes = json!([
        {"dst": "default", "gateway": "10.0.32.1", "dev": "ens5"},
        {"dst": "10.0.0.0/8", "dev": "vxlan"},
        {"dst": "10.0.32.0/19", "dev": "ens5"},
    ]);
    let script = format!(
        "[ $1 != -json ] || echo '{routes}'\n\
         [ $2 != rule ] || {{ echo 'RTNETLINK answers: File exists' >&2; exit 2; }}"
    );
    fake.acts("ip", &script);
    address::route(&fake, "ens6", [10, 0, 32, 7].into()).unwrap();
    assert_eq!(
        fake.calls()[1..],
        [
            "ip -4 link set dev ens6 up",
            "ip -4 address replace 10.0.32.7/32 dev ens6",
            "ip -4 route replace default via 10.0.32.1 dev ens6 onlink table 3988",
            "ip -4 route replace 10.0.32.0/19 dev ens6 table 3988",
            "ip -4 rule add priority 3001 from 10.0.32.7 to 10.0.32.0/19 table 3988",
            "ip -4 rule add priority 3002 from 10.0.32.7 table main suppress_prefixlength 0",
            "ip -4 rule add priority 3003 from 10.0.32.7 table 3988",
        ]
    );
}
