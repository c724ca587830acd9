//! `moorage node`, as far as it goes without touching the machine.

use crate::harness::Site;

#[test]
fn an_order_must_be_whole_and_well_formed() {
    let site = Site::empty();
    site.run("node boot --store s3://bucket").refuses().says("--blueprint <KEY>");
    site.run("node --store s3://bucket --blueprint key --sha256 abc")
        .refuses()
        .says("a SHA-256 is 64 hex digits");
}

#[test]
fn a_members_file_that_is_missing_or_damaged_is_named() {
    let site = Site::empty();
    site.run("node etcd member.json").refuses().says("cannot read member.json: No such file");
    site.write("member.json", "{\n");
    site.run("node etcd member.json").refuses().says("cannot read member.json: EOF");
}

#[test]
fn a_machine_cannot_run_a_sandbox_of_its_own() {
    let run = Site::empty().run("node etcd member.json --sandbox");
    run.refuses().says("a machine cannot run a sandbox of its own");
}
