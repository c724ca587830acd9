//! The client and the service, against the sandbox on both clouds.

mod bench;
mod labels;

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use reqwest::Method;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use x509_parser::extensions::GeneralName;
use x509_parser::pem::parse_x509_pem;

use self::bench::{Bench, OWN, UID, connect, prepare, wish};
use crate::client::{ask, petition};
use crate::error::Refusal;
use crate::protocol::{self, Answer, LONGEST_MESSAGE, Petition, Proof};
use crate::registrar::Registrar;
use crate::tls::Session;
use crate::{Cloud, Cluster, Error, Machine, join};

async fn on_both_clouds(test: impl AsyncFn(Bench)) {
    for cloud in [Cloud::Aws, Cloud::Gce] {
        println!("on {cloud:?}");
        test(Bench::start(cloud).await).await;
    }
}

async fn assert_refused(machine: &Machine, cluster: &Cluster, refusal: Refusal) {
    match join(machine, cluster).await {
        Err(Error::Refused { reason, .. }) => assert_eq!(reason, refusal.to_string()),
        other => panic!("{other:?}"),
    }
}

async fn assert_outsider(machine: &Machine, cluster: &Cluster) {
    assert_refused(machine, cluster, Refusal::Outsider(machine.name.clone())).await;
}

fn refused(refusal: Refusal) -> Answer {
    Answer::Refused(refusal.to_string())
}

/// The subject and the names of a certificate that cannot sign others.
fn holder(pem: &str) -> (String, Vec<String>) {
    let (_, block) = parse_x509_pem(pem.as_bytes()).unwrap();
    let certificate = block.parse_x509().unwrap();
    assert!(!certificate.is_ca());
    let names = certificate.subject_alternative_name().unwrap();
    let names = names.iter().flat_map(|names| &names.value.general_names).map(|name| match name {
        GeneralName::IPAddress([a, b, c, d]) => format!("{a}.{b}.{c}.{d}"),
        GeneralName::DNSName(name) => (*name).to_owned(),
        other => panic!("{other}"),
    });
    (certificate.subject().to_string(), names.collect())
}

#[tokio::test]
async fn a_machine_knows_its_name_and_its_place() {
    let machine = Bench::start(Cloud::Aws).await.machine_in("ab").await;
    assert_eq!(machine.provider_id, "aws:///eu-west-1a/i-6162");
    assert_eq!([machine.name, machine.region, machine.account], ["i-6162", "eu-west-1", OWN]);
    assert_eq!(machine.address.to_string(), "10.0.0.7");

    let machine = Bench::start(Cloud::Gce).await.machine_in("ab").await;
    assert_eq!(machine.provider_id, format!("gce://p{OWN}/europe-west4-a/{}", machine.name));
    assert!(machine.name.starts_with("ab-") && machine.region == "europe-west4", "{machine:?}");
}

#[tokio::test]
async fn a_member_of_a_group_gets_certificates_for_its_own_node_whatever_it_requests() {
    on_both_clouds(async |bench| {
        let (machine, cluster) = (bench.machine_in("nodes").await, bench.cluster().await);
        let (mut stream, petition) = prepare(&machine, &cluster).await;
        let answer = ask(&mut stream, &petition).await.unwrap();
        let Answer::Admitted { client, serving } = answer else { panic!("{answer:?}") };

        let subject = format!("CN=system:node:{}, O=system:nodes", machine.name);
        let mut names = vec![machine.name.clone(), machine.address.to_string()];
        if bench.cloud == Cloud::Aws {
            names.insert(1, "ip-10-0-0-7.eu-west-1.compute.internal".to_owned());
        }
        assert_eq!(holder(&client), (subject.clone(), Vec::new()));
        assert_eq!(holder(&serving), (subject, names));
    })
    .await;
}

#[tokio::test]
async fn a_replay_is_refused_by_the_same_service_and_by_one_that_never_saw_it() {
    on_both_clouds(async |bench| {
        let machine = bench.machine_in("nodes").await;
        let service = bench.service(bench.machine_in("control-plane").await);
        let (first, second) = (bench.serve(service.clone()).await, bench.serve(service).await);
        let (mut stream, petition) = prepare(&machine, &first).await;
        assert!(matches!(ask(&mut stream, &petition).await, Ok(Answer::Admitted { .. })));
        assert!(ask(&mut stream, &petition).await.is_err());
        for cluster in [first, second] {
            let answer = ask(&mut connect(&cluster).await.0, &petition).await.unwrap();
            assert_eq!(answer, refused(Refusal::BadProof));
        }
    })
    .await;
}

#[tokio::test]
async fn a_proof_holds_for_no_other_key_or_cluster() {
    on_both_clouds(async |bench| {
        let (machine, cluster) = (bench.machine_in("nodes").await, bench.cluster().await);
        let swaps: [fn(&mut Petition); 2] = [
            |petition| petition.wish.client_request = wish("").client_request,
            |petition| petition.wish.serving_request = wish("").serving_request,
        ];
        for swap in swaps {
            let (mut stream, mut petition) = prepare(&machine, &cluster).await;
            swap(&mut petition);
            assert_eq!(ask(&mut stream, &petition).await.unwrap(), refused(Refusal::BadProof));
        }
        let other = Cluster { uid: "other".into(), ..cluster };
        assert_refused(&machine, &other, Refusal::BadProof).await;
    })
    .await;
}

#[tokio::test]
async fn a_token_with_the_signature_of_another_is_refused() {
    let bench = Bench::start(Cloud::Gce).await;
    let (machine, cluster) = (bench.machine_in("nodes").await, bench.cluster().await);
    let (_, other) = prepare(&machine, &cluster).await;
    let (mut stream, mut petition) = prepare(&machine, &cluster).await;
    let (Proof::Gce(token), Proof::Gce(other)) = (&mut petition.proof, other.proof) else {
        panic!("no tokens")
    };
    token.replace_range(token.rfind('.').unwrap().., &other[other.rfind('.').unwrap()..]);
    assert_eq!(ask(&mut stream, &petition).await.unwrap(), refused(Refusal::BadProof));
}

#[tokio::test]
async fn a_proof_that_is_old_or_from_the_future_is_refused() {
    on_both_clouds(async |bench| {
        let (machine, session) = (bench.machine_in("nodes").await, Session([7; 32]));
        let registrar = Registrar::new(bench.service(machine.clone())).await.unwrap();
        let petition = petition(&machine, UID, &session, wish(&machine.name)).await.unwrap();
        let after = |minutes| Timestamp::now() + SignedDuration::from_mins(minutes);
        assert!(registrar.admit(&petition, &session, after(0)).await.is_ok());
        for now in [after(6), after(-10)] {
            assert_eq!(registrar.admit(&petition, &session, now).await, Err(Refusal::Expired));
        }
    })
    .await;
}

#[tokio::test]
async fn a_namesake_in_another_account_or_project_is_refused() {
    on_both_clouds(async |bench| {
        bench.machine_in("nodes").await;
        let stranger = bench.machine_at("999999999999", "nodes").await;
        assert_refused(&stranger, &bench.cluster().await, Refusal::OtherAccount).await;
    })
    .await;
}

#[tokio::test]
async fn a_node_cannot_take_the_name_of_another() {
    on_both_clouds(async |bench| {
        bench.admit(UID, &["nodes", "others"]).await;
        let (machine, other) = (bench.machine_in("nodes").await, bench.machine_in("others").await);
        let refusal = Refusal::OtherName { own: machine.name.clone(), wanted: other.name.clone() };
        let disguised = Machine { name: other.name, ..machine };
        assert_refused(&disguised, &bench.cluster().await, refusal).await;
    })
    .await;
}

#[tokio::test]
async fn a_session_of_another_role_that_is_named_after_a_node_is_refused() {
    let bench = Bench::start(Cloud::Aws).await;
    let node = bench.machine_in("nodes").await;
    let impostor = bench.on_aws(OWN, "us-west-2", "nodes", "builders").await;
    let impostor = Machine { region: node.region, ..impostor };
    assert_refused(&impostor, &bench.cluster().await, Refusal::Impostor(node.name)).await;
}

#[tokio::test]
async fn a_bastion_is_refused_and_so_is_a_node_once_its_group_has_left_the_roster() {
    on_both_clouds(async |bench| {
        let (machine, cluster) = (bench.machine_in("nodes").await, bench.cluster().await);
        assert_outsider(&bench.machine_in("bastions").await, &cluster).await;
        join(&machine, &cluster).await.unwrap();
        bench.admit(UID, &[]).await;
        assert_outsider(&machine, &cluster).await;
    })
    .await;
}

#[tokio::test]
async fn a_copy_of_a_node_with_its_tags_and_identity_is_refused() {
    on_both_clouds(async |bench| {
        let (id, mut body) = bench.resource_of(&bench.machine_in("nodes").await).await;
        match bench.cloud {
            // Nobody can write the tags that begin with `aws:`.
            Cloud::Aws => {
                body["Tags"] = json!([{"Key": "kops.k8s.io/instancegroup", "Value": "nodes"}])
            }
            Cloud::Gce => body["id"] = "1".into(),
        }
        bench.plant(&format!("{id}0"), body).await;
        assert_outsider(&bench.discover(&format!("{id}0")).await, &bench.cluster().await).await;
    })
    .await;
}

#[tokio::test]
async fn a_machine_in_the_warm_pool_is_refused() {
    let bench = Bench::start(Cloud::Aws).await;
    let machine = bench.machine_in("nodes").await;
    let (id, mut body) = bench.resource_of(&machine).await;
    body["AutoScaling"] = json!({"PoolState": "Running"});
    bench.plant(&id, body).await;
    assert_outsider(&machine, &bench.cluster().await).await;
}

#[tokio::test]
async fn a_group_of_the_same_name_in_another_zone_is_refused() {
    let bench = Bench::start(Cloud::Gce).await;
    let machine = bench.on_gce(OWN, "europe-west4-b", "nodes").await;
    assert_outsider(&machine, &bench.cluster().await).await;
}

#[tokio::test]
async fn a_service_that_cannot_check_signs_nothing_and_the_next_is_asked() {
    on_both_clouds(async |bench| {
        let (machine, mut cluster) = (bench.machine_in("nodes").await, bench.cluster().await);
        let mut lost = bench.service(machine.clone());
        lost.roster = bench.roster.child("empty");
        cluster.addresses.splice(..0, bench.serve(lost).await.addresses);
        join(&machine, &cluster).await.unwrap();

        let path = "DescribeAutoScalingGroups|listManagedInstances";
        let fault = json!({"path": path, "effect": {"status": 403}});
        bench.call(Method::POST, "_sandbox/faults", fault).await;
        let outcome = join(&machine, &cluster).await;
        assert!(matches!(&outcome, Err(Error::Unanswered(all)) if all.len() == 2), "{outcome:?}");
    })
    .await;
}

#[tokio::test]
async fn no_proof_is_sent_to_a_service_of_another_authority() {
    let bench = Bench::start(Cloud::Aws).await;
    let authority = moorage_pki::Authority::generate("test").unwrap().certificate_pem().to_owned();
    let cluster = Cluster { authority, ..bench.cluster().await };
    let error = join(&bench.machine_in("nodes").await, &cluster).await.unwrap_err();
    assert!(error.to_string().contains("invalid peer certificate"), "{error}");
}

#[tokio::test]
async fn a_request_that_is_malformed_endless_or_newer_is_refused() {
    let bench = Bench::start(Cloud::Aws).await;
    let cluster = bench.cluster().await;
    for (request, refusal) in [
        ("{\"version\": 1}\n".to_owned(), Refusal::Malformed),
        ("{\"version\": 2}\n".to_owned(), Refusal::Version(2)),
        (" ".repeat(LONGEST_MESSAGE as usize), Refusal::Malformed),
    ] {
        let (mut stream, _) = connect(&cluster).await;
        stream.write_all(request.as_bytes()).await.unwrap();
        stream.flush().await.unwrap();
        let answer = protocol::parse(&protocol::receive(&mut stream).await.unwrap());
        assert_eq!(answer, Some(refused(refusal)));
    }
}

#[tokio::test]
async fn a_silent_peer_holds_nobody_up_and_is_cut_off() {
    let bench = Bench::start(Cloud::Aws).await;
    let (machine, cluster) = (bench.machine_in("nodes").await, bench.cluster().await);
    let (mut silent, _) = connect(&cluster).await;
    join(&machine, &cluster).await.unwrap();
    tokio::time::pause();
    tokio::time::advance(Duration::from_mins(1)).await;
    assert!(!matches!(silent.read(&mut [0]).await, Ok(1)));
}
