use serde_json::json;

use super::{Aws, Xml};

const ZONE: &str = "arn:aws:route53:::hostedzone";

fn send(aws: &Aws, method: &str, path: &str, body: String) -> Xml {
    let request = aws.signed(method, &format!("2013-04-01/{path}"), "us-east-1/route53");
    let response = request.body(body).send().unwrap();
    Xml { status: response.status().as_u16(), body: response.text().unwrap() }
}

fn get(aws: &Aws, path: &str) -> Xml {
    send(aws, "GET", path, String::new())
}

fn element(name: &str, content: &str) -> String {
    format!("<{name}>{content}</{name}>")
}

/// Each change is an action, a name, a type and a value, between spaces.
fn change(aws: &Aws, changes: &[&str]) -> Xml {
    let change = |line: &&str| {
        let [action, name, kind, value] = line.split(' ').collect::<Vec<_>>()[..] else { panic!() };
        let values =
            element("ResourceRecords", &element("ResourceRecord", &element("Value", value)));
        let record = element("Name", name) + &element("Type", kind) + "<TTL>60</TTL>" + &values;
        element("Change", &(element("Action", action) + &element("ResourceRecordSet", &record)))
    };
    let batch = element(
        "ChangeBatch",
        &element("Changes", &changes.iter().map(change).collect::<String>()),
    );
    send(aws, "POST", "hostedzone/Z1/rrset/", element("ChangeResourceRecordSetsRequest", &batch))
}

fn with_zone(aws: Aws) -> Aws {
    aws.plant(&format!("{ZONE}/Z1"), json!({ "Name": "example.com" }));
    aws
}

#[test]
fn a_batch_with_one_bad_change_changes_nothing() {
    let aws = with_zone(Aws::start());
    let before = aws.resources();
    change(&aws, &["CREATE api.example.com A 10.0.0.1"]).ok();
    let with_record = aws.resources();
    for bad in [
        "CREATE API.example.com. A 10.0.0.2",
        "DELETE api.example.com A 10.0.0.2",
        "DELETE other.example.com A 10.0.0.1",
        "CREATE api.example.com CNAME elsewhere",
        "CREATE example.com CNAME elsewhere",
        "CREATE notexample.com A 10.0.0.1",
        "CREATE a.example.com A ::1",
        "CREATE a.example.com TXT unquoted",
    ] {
        change(&aws, &["CREATE new.example.com A 10.0.0.9", bad]).refused("InvalidChangeBatch");
    }
    assert_eq!(aws.resources(), with_record);
    send(&aws, "DELETE", "hostedzone/Z1", String::new()).refused("HostedZoneNotEmpty");

    change(&aws, &["UPSERT api.example.com A 10.0.0.2", "DELETE api.example.com. A 10.0.0.2"]).ok();
    assert_eq!(aws.resources(), before);
}

#[test]
fn records_are_listed_by_their_labels_in_reverse_from_where_a_name_would_be() {
    let aws = with_zone(Aws::start());
    let names = ["b", "z.a", "*", "a"].map(|it| format!("CREATE {it}.example.com A 10.0.0.1"));
    change(&aws, &names.each_ref().map(String::as_str)).ok();

    let all = get(&aws, "hostedzone/Z1/rrset");
    let names: Vec<_> = all.all("Name").iter().map(|it| it.replace("example.com.", "")).collect();
    assert_eq!(names, ["", "", "\\052.", "a.", "z.a.", "b."]);
    let page = get(&aws, "hostedzone/Z1/rrset?name=a.example.com&type=TXT&maxitems=1");
    assert_eq!(
        [page.all("Name"), page.all("NextRecordName")],
        [["z.a.example.com."], ["b.example.com."]]
    );
}

#[test]
fn zones_may_share_a_name_and_a_listing_by_name_goes_on_past_it() {
    let aws = with_zone(Aws::start());
    aws.plant(&format!("{ZONE}/Z2"), json!({ "Name": "example.com.au" }));
    aws.plant(&format!("{ZONE}/Z3"), json!({ "Name": "a.example.com" }));
    aws.plant(
        &format!("{ZONE}/Z4"),
        json!({ "Name": "example.com", "VPCs": [{ "VPCId": "vpc-1" }] }),
    );

    let listed = get(&aws, "hostedzonesbyname?dnsname=example.com");
    assert_eq!(listed.all("Id"), ["/hostedzone/Z1", "/hostedzone/Z4", "/hostedzone/Z3"]);
    assert_eq!(listed.all("PrivateZone"), ["false", "true", "false"]);
    assert_eq!(get(&aws, "hostedzone?maxitems=2&marker=Z2").all("NextMarker"), ["Z4"]);
    assert_eq!(get(&aws, "hostedzone/Z9").refused("NoSuchHostedZone").status, 404);
}

#[test]
fn a_private_zone_keeps_at_least_one_vpc() {
    let aws = with_zone(Aws::start().with_network());
    aws.plant(&format!("{ZONE}/Z2"), json!({ "Name": "corp", "VPCs": [{ "VPCId": "vpc-old" }] }));
    let link = |verb: &str, root: &str, zone: &str, vpc: &str| {
        let vpc = element("VPC", &(element("VPCRegion", "us-test-1") + &element("VPCId", vpc)));
        send(&aws, "POST", &format!("hostedzone/{zone}/{verb}"), element(root, &vpc))
    };
    let join = |zone, vpc| link("associatevpc", "AssociateVPCWithHostedZoneRequest", zone, vpc);
    let leave = |vpc| link("disassociatevpc", "DisassociateVPCFromHostedZoneRequest", "Z2", vpc);

    join("Z1", "vpc-1").refused("PublicZoneVPCAssociation");
    join("Z2", "vpc-none").refused("InvalidVPCId");
    leave("vpc-1").refused("VPCAssociationNotFound");
    join("Z2", "vpc-1").ok();
    join("Z2", "vpc-1").refused("ConflictingDomainExists");
    leave("vpc-old").ok();
    leave("vpc-1").refused("LastVPCAssociation");
}

#[test]
fn a_change_is_pending_for_as_long_as_an_operation_takes() {
    for (aws, status) in [(Aws::start(), "INSYNC"), (Aws::slow(), "PENDING")] {
        let aws = with_zone(aws);
        let id = change(&aws, &["CREATE a.example.com A 10.0.0.1"]).first("Id");
        assert_eq!(get(&aws, &id[1..]).all("Status"), [status]);
    }
}
