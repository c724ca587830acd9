use serde_json::json;

use super::Aws;
use crate::client::Client;

#[test]
fn a_vpc_comes_and_goes_with_its_default_group_table_and_acl() {
    let aws = Aws::start();
    let vpc = aws.ec2("CreateVpc CidrBlock=10.0.0.7/16").first("vpcId");
    assert_eq!(aws.resources().len(), 4);
    assert_eq!(aws.ec2("DescribeRouteTables").all("destinationCidrBlock"), ["10.0.0.0/16"]);
    let default = aws.ec2("DescribeSecurityGroups").first("groupId");
    aws.ec2(&format!("DeleteSecurityGroup GroupId={default}")).refused("CannotDelete");

    let delete = format!("DeleteVpc VpcId={vpc}");
    for (thing, extra, id) in [
        ("Subnet", "CidrBlock=10.0.0.0/24", "subnetId"),
        ("RouteTable", "", "routeTableId"),
        ("SecurityGroup", "GroupName=n GroupDescription=d", "groupId"),
        ("EgressOnlyInternetGateway", "", "egressOnlyInternetGatewayId"),
    ] {
        let made = aws.ec2(&format!("Create{thing} VpcId={vpc} {extra}")).first(id);
        aws.ec2(&delete).refused("DependencyViolation");
        aws.ec2(&format!("Delete{thing} {}{}={made}", id[..1].to_uppercase(), &id[1..])).ok();
    }
    aws.ec2(&delete).ok();
    assert!(aws.resources().is_empty());
}

#[test]
fn attributes_change_one_at_a_time() {
    let aws = Aws::start().with_network();
    let read =
        || aws.ec2("DescribeVpcAttribute VpcId=vpc-1 Attribute=enableDnsHostnames").first("value");
    let modify = "ModifyVpcAttribute VpcId=vpc-1 EnableDnsHostnames.Value=true";
    aws.ec2(&format!("{modify} EnableDnsSupport.Value=true"))
        .refused("InvalidParameterCombination");
    assert_eq!(read(), "false");
    aws.ec2(modify).ok();
    assert_eq!(read(), "true");
    aws.ec2("ModifySubnetAttribute SubnetId=subnet-a AssignIpv6AddressOnCreation.Value=true")
        .refused("InvalidParameterValue");
}

#[test]
fn a_subnet_lies_within_its_vpc_and_outside_the_others() {
    let aws = Aws::start().with_network();
    let create = |range: &str| aws.ec2(&format!("CreateSubnet VpcId=vpc-1 CidrBlock={range}"));
    create("10.0.0.0/23").refused("InvalidSubnet.Conflict");
    create("10.0.2.0/29").refused("InvalidSubnet.Range");
    create("10.1.0.0/24").refused("InvalidSubnet.Range");
    create("10.0.2.0/24 AvailabilityZone=us-test-2a").refused("InvalidParameterValue");

    let extend =
        |range: &str| aws.ec2(&format!("AssociateVpcCidrBlock VpcId=vpc-1 CidrBlock={range}"));
    extend("10.0.8.0/24").refused("CidrConflict");
    extend("172.16.0.0/16").refused("InvalidVpc.Range");
    let association = extend("10.1.0.0/16").first("associationId");
    create("10.1.0.0/24").ok();
    aws.ec2(&format!("DisassociateVpcCidrBlock AssociationId={association}"))
        .refused("InvalidCidrBlock.InUse");
}

#[test]
fn an_ipv6_native_subnet_takes_a_part_of_the_range_that_amazon_gives() {
    let aws = Aws::start().with_network();
    let asked = aws.ec2("AssociateVpcCidrBlock VpcId=vpc-1 AmazonProvidedIpv6CidrBlock=true");
    assert_eq!([asked.first("ipv6CidrBlock"), asked.first("state")], ["", "associating"]);
    let part = aws.ec2("DescribeVpcs").first("ipv6CidrBlock").replace("/56", "/64");
    let create = format!("CreateSubnet VpcId=vpc-1 Ipv6Native=true Ipv6CidrBlock={part}");
    aws.ec2(&format!("{create} CidrBlock=10.0.5.0/24")).refused("InvalidParameterCombination");
    let subnet = aws.ec2(&create);
    assert_eq!(subnet.first("hostnameType"), "resource-name");
    let interface =
        aws.ec2(&format!("CreateNetworkInterface SubnetId={}", subnet.first("subnetId")));
    assert_eq!(interface.first("ipv6Address"), part.replace("/64", "4"));
    assert_eq!(interface.all("privateIpAddress"), [""; 0]);
}

/// Returns the gateway's id, and its address's.
fn nat_gateway(aws: &Aws) -> (String, String) {
    let address = aws.ec2("AllocateAddress Domain=vpc").first("allocationId");
    let gateway = aws.ec2(&format!("CreateNatGateway SubnetId=subnet-a AllocationId={address}"));
    assert_eq!(gateway.first("state"), "pending");
    (gateway.first("natGatewayId"), address)
}

#[test]
fn a_nat_gateway_holds_its_address_subnet_and_gateway_while_it_is_deleted() {
    let aws = Aws(Client::slow()).with_network();
    let (gateway, address) = nat_gateway(&aws);
    aws.ec2(&format!("DeleteNatGateway NatGatewayId={gateway}")).ok();
    assert_eq!(aws.ec2("DescribeNatGateways").all("state"), ["deleting"]);
    aws.ec2(&format!("ReleaseAddress AllocationId={address}")).refused("AuthFailure");
    aws.ec2("DeleteSubnet SubnetId=subnet-a").refused("DependencyViolation");
    aws.ec2("DetachInternetGateway InternetGatewayId=igw-1 VpcId=vpc-1")
        .refused("DependencyViolation");
    let interface = aws.ec2("DescribeNetworkInterfaces").first("networkInterfaceId");
    aws.ec2(&format!("DeleteNetworkInterface NetworkInterfaceId={interface}"))
        .refused("InvalidNetworkInterface.InUse");
}

#[test]
fn a_deleted_nat_gateway_is_still_listed_and_its_routes_lead_nowhere() {
    let aws = Aws::start().with_network();
    let before = aws.resources();
    let (gateway, address) = nat_gateway(&aws);
    let table = aws.ec2("CreateRouteTable VpcId=vpc-1").first("routeTableId");
    let route =
        format!("RouteTableId={table} DestinationCidrBlock=0.0.0.0/0 NatGatewayId={gateway}");
    aws.ec2(&format!("CreateRoute {route}")).ok();
    assert_eq!(aws.ec2("DescribeRouteTables").all("state"), ["active", "active"]);

    aws.ec2(&format!("DeleteNatGateway NatGatewayId={gateway}")).ok();
    assert_eq!(aws.ec2("DescribeNatGateways").all("state"), ["deleted"]);
    assert_eq!(aws.ec2("DescribeRouteTables").all("state"), ["active", "blackhole"]);
    aws.ec2(&format!("ReplaceRoute {route}")).refused("InvalidNatGatewayID.NotFound");
    aws.ec2(&format!("ReleaseAddress AllocationId={address}")).ok();
    aws.ec2(&format!("DeleteRouteTable RouteTableId={table}")).ok();
    assert_eq!(aws.resources(), before);
}

#[test]
fn a_nat_gateway_fails_in_a_vpc_with_no_internet_gateway() {
    let aws = Aws::start().with_network();
    aws.ec2("DeleteInternetGateway InternetGatewayId=igw-1").refused("DependencyViolation");
    aws.ec2("DetachInternetGateway InternetGatewayId=igw-1 VpcId=vpc-1").ok();
    nat_gateway(&aws);
    let listed = aws.ec2("DescribeNatGateways");
    assert_eq!(
        [listed.first("state"), listed.first("failureCode")],
        ["failed", "Gateway.NotAttached"]
    );
}

#[test]
fn a_destination_has_one_route_and_a_subnet_one_table() {
    let aws = Aws::start().with_network();
    aws.seed("internet-gateway/igw-loose", json!({}));
    ["rtb-1", "rtb-2"]
        .iter()
        .for_each(|id| aws.seed(&format!("route-table/{id}"), json!({ "VpcId": "vpc-1" })));
    let before = aws.resources();
    let route = |verb: &str, target: &str| {
        aws.ec2(&format!("{verb}Route RouteTableId=rtb-1 DestinationCidrBlock=0.0.0.0/0 {target}"))
    };
    route("Create", "GatewayId=igw-loose").refused("InvalidParameterValue");
    route("Create", "GatewayId=igw-1").ok();
    route("Create", "TransitGatewayId=tgw-1").refused("RouteAlreadyExists");
    route("Replace", "TransitGatewayId=tgw-1").ok();
    route("Delete", "").ok();
    route("Delete", "").refused("InvalidRoute.NotFound");

    let associate = |table: &str| {
        aws.ec2(&format!("AssociateRouteTable RouteTableId={table} SubnetId=subnet-a"))
    };
    let first = associate("rtb-1").first("associationId");
    assert_eq!(associate("rtb-1").first("associationId"), first);
    associate("rtb-2").refused("Resource.AlreadyAssociated");
    aws.ec2("DeleteRouteTable RouteTableId=rtb-1").refused("DependencyViolation");
    let moved =
        aws.ec2(&format!("ReplaceRouteTableAssociation RouteTableId=rtb-2 AssociationId={first}"));
    aws.ec2(&format!("DisassociateRouteTable AssociationId={}", moved.first("newAssociationId")))
        .ok();
    assert_eq!(aws.resources(), before);
}

#[test]
fn a_planted_load_balancer_holds_its_subnets_and_groups() {
    let aws = Aws::start().with_network();
    let body =
        json!({ "SecurityGroups": ["sg-1"], "AvailabilityZones": [{ "SubnetId": "subnet-a" }] });
    aws.plant("arn:aws:elasticloadbalancing:us-test-1:123456789012:loadbalancer/net/n/1", body);
    aws.ec2("DeleteSecurityGroup GroupId=sg-1").refused("DependencyViolation");
    aws.ec2("DeleteSubnet SubnetId=subnet-a").refused("DependencyViolation");
    aws.ec2("DeleteSubnet SubnetId=subnet-b").ok();
}
