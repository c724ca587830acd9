//! Certificates are checked by rustls. The sample's keys were made by OpenSSL, for these tests.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use moorage_pki::{Authority, Error, Keys, Leaf, PrivateKey, Usage, expiry};
use rcgen::{BasicConstraints, CertificateParams, IsCa, KeyPair};
use rustls::RootCertStore;
use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::ServerCertVerifier;
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, UnixTime};
use rustls::server::WebPkiClientVerifier;
use x509_parser::pem::parse_x509_pem;

const SAMPLE: &str = include_str!("keys-v1.json");
const DAY: Duration = Duration::from_hours(24);

fn sample() -> Keys {
    Keys::from_json(SAMPLE.as_bytes()).unwrap()
}

fn der(pem: &str) -> CertificateDer<'static> {
    CertificateDer::from_pem_slice(pem.as_bytes()).unwrap()
}

fn roots(authority: &Authority) -> Arc<RootCertStore> {
    let mut roots = RootCertStore::empty();
    roots.add(der(authority.certificate_pem())).unwrap();
    roots.into()
}

fn is_client(authority: &Authority, pem: &str) -> bool {
    let builder =
        WebPkiClientVerifier::builder_with_provider(roots(authority), default_provider().into());
    builder.build().unwrap().verify_client_cert(&der(pem), &[], UnixTime::now()).is_ok()
}

fn is_server(authority: &Authority, pem: &str, name: &str) -> bool {
    let builder =
        WebPkiServerVerifier::builder_with_provider(roots(authority), default_provider().into());
    let (verifier, name) = (builder.build().unwrap(), name.try_into().unwrap());
    verifier.verify_server_cert(&der(pem), &[], &name, &[], UnixTime::now()).is_ok()
}

#[test]
fn a_leaf_is_good_for_its_usage_and_names_alone_under_a_new_authority_or_one_in_pkcs1() {
    let (new, old) = (Authority::generate("new").unwrap(), sample().cluster);
    assert!(old.key_pem().starts_with("-----BEGIN RSA PRIVATE KEY-----"));
    for (authority, other) in [(&new, &old), (&old, &new)] {
        for usage in [Usage::Client, Usage::Server, Usage::Peer] {
            let leaf = Leaf::new(usage, "it", DAY).named(["it.example", "10.0.0.1"]);
            let pem = authority.issue(leaf).unwrap().certificate;
            assert_eq!(is_client(authority, &pem), usage != Usage::Server);
            for name in ["it.example", "10.0.0.1"] {
                assert_eq!(is_server(authority, &pem, name), usage != Usage::Client);
            }
            assert!(!is_server(authority, &pem, "other.example") && !is_client(other, &pem));
        }
    }
}

#[test]
fn a_request_gives_its_key_and_nothing_else() {
    let (authority, key) = (Authority::generate("ca").unwrap(), KeyPair::generate().unwrap());
    let mut greedy = CertificateParams::new(["kubernetes".to_owned()]).unwrap();
    greedy.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let request = greedy.serialize_request(&key).unwrap().pem().unwrap();
    let leaf = Leaf::new(Usage::Server, "node", DAY).in_group("nodes");
    let pem = authority.sign_request(&request, leaf).unwrap();

    let (_, block) = parse_x509_pem(pem.as_bytes()).unwrap();
    let certificate = block.parse_x509().unwrap();
    assert_eq!(certificate.subject().to_string(), "CN=node, O=nodes");
    assert_eq!(certificate.public_key().subject_public_key.data, key.public_key_raw());
    assert!(!certificate.is_ca() && certificate.subject_alternative_name().unwrap().is_none());
}

#[test]
fn a_request_that_its_key_did_not_sign_is_refused() {
    let authority = Authority::generate("ca").unwrap();
    let request = PrivateKey::generate().unwrap().request(&"a".repeat(12)).unwrap();
    // In base64, "aaa" becomes "aab".
    let altered = request.replacen("YWFh", "YWFi", 1);
    let sign = |request| authority.sign_request(request, Leaf::new(Usage::Client, "it", DAY));
    assert!(sign(&request).is_ok());
    for unfit in [&altered, "", authority.certificate_pem()] {
        assert!(matches!(sign(unfit), Err(Error::BadRequest)), "{unfit}");
    }
}

#[test]
fn a_leaf_ends_after_its_lifetime_or_with_its_authority() {
    let authority = Authority::generate("ca").unwrap();
    let end = |lifetime| {
        expiry(&authority.issue(Leaf::new(Usage::Client, "it", lifetime)).unwrap().certificate)
    };
    let before = SystemTime::now() - Duration::from_secs(1);
    let in_a_day = end(DAY).unwrap();
    assert!((before..=SystemTime::now()).contains(&(in_a_day - DAY)));
    assert_eq!(end(Duration::MAX).unwrap(), expiry(authority.certificate_pem()).unwrap());
}

#[test]
fn an_authority_is_a_signing_certificate_with_its_own_key() {
    let Keys { cluster, etcd, .. } = sample();
    let leaf = etcd.issue(Leaf::new(Usage::Client, "it", DAY)).unwrap();
    let load = Authority::from_pem;
    assert!(matches!(load(etcd.certificate_pem(), cluster.key_pem()), Err(Error::KeyMismatch)));
    assert!(matches!(load(&leaf.certificate, leaf.key.pem()), Err(Error::NotAnAuthority)));
    assert!(matches!(load("", etcd.key_pem()), Err(Error::BadCertificate)));
    assert!(matches!(load(etcd.certificate_pem(), ""), Err(Error::BadKey)));

    let from_windows = |pem: &str| format!("\u{feff}{}", pem.replace('\n', "\r\n"));
    let [certificate, key] = [cluster.certificate_pem(), cluster.key_pem()].map(from_windows);
    assert_eq!(Authority::from_pem(&certificate, &key).unwrap(), cluster);
}

#[test]
fn keys_are_stored_as_the_sample_is() {
    assert_eq!(sample().to_json(), SAMPLE);
    let new = Keys::generate().unwrap();
    assert_eq!(Keys::from_json(new.to_json().as_bytes()).unwrap(), new);
}

#[test]
fn no_error_or_debug_output_shows_a_key() {
    let failure = |json: String| Keys::from_json(json.as_bytes()).unwrap_err().to_string();
    assert!(failure(SAMPLE.replace(": 1,", ": 2,")).contains("needs a newer moorage"));
    let misplaced = r#"{"format_version": 1, "cluster": "SECRET"}"#.to_owned();
    assert_eq!(failure(misplaced), "the cluster's keys are damaged at line 1, column 41");
    assert!(
        failure(SAMPLE.replace("KEY-----\\nMII", "KEY-----\\nMIJ")).contains("cluster is damaged")
    );
    assert!(!format!("{:?}", sample()).contains("PRIVATE"));
}
