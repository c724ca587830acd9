//! The kinds against moto, a server that we did not write.

#[path = "../aws/bench.rs"]
#[expect(dead_code, reason = "moto has none of the sandbox's own routes")]
mod bench;
#[path = "../aws/ec2_cycles.rs"]
mod ec2_cycles;
#[path = "../aws/outsider.rs"]
mod outsider;
#[path = "../aws/service_cycles.rs"]
mod service_cycles;
mod services;

use bench::Bench;
use moorage_testbed::Moto;

#[tokio::test]
async fn every_ec2_kind_lives_its_life_on_moto() {
    let moto = Moto::start().unwrap();
    let bench = Bench::at(moto.url()).await;
    ec2_cycles::of_a_vpc(&bench).await;
    ec2_cycles::of_a_routed_network(&bench).await;
    ec2_cycles::of_security_groups(&bench).await;
    ec2_cycles::of_a_tag(&bench).await;
    ec2_cycles::of_a_members_disk_and_address(&bench).await;
    ec2_cycles::of_a_launch_template(&bench).await;
}
