"""Both generations of Elastic Load Balancing, and Route 53."""

from network import ec2, network
from witness import REGION, client, refused, tags

elb, elbv2, route53 = client("elb"), client("elbv2"), client("route53")


def classic(subnets, group):
    listener = {"Protocol": "TCP", "LoadBalancerPort": 80, "InstancePort": 30080}
    host = elb.create_load_balancer(
        LoadBalancerName="web", Listeners=[listener], Subnets=subnets, SecurityGroups=[group]
    )["DNSName"]
    assert elb.describe_load_balancers()["LoadBalancerDescriptions"][0]["DNSName"] == host
    elb.add_tags(LoadBalancerNames=["web"], Tags=tags(a="1", b="2"))
    elb.remove_tags(LoadBalancerNames=["web"], Tags=[{"Key": "a"}])
    assert elb.describe_tags(LoadBalancerNames=["web"])["TagDescriptions"][0]["Tags"] == tags(b="2")
    elb.delete_load_balancer(LoadBalancerName="web")


def balancers(vpc, subnets, group):
    [made] = elbv2.create_load_balancer(
        Name="api", Type="network", Subnets=subnets[:1], SecurityGroups=[group], Tags=tags(a="1")
    )["LoadBalancers"]
    arn = made["LoadBalancerArn"]
    elbv2.get_waiter("load_balancer_available").wait(LoadBalancerArns=[arn])
    assert len(elbv2.set_subnets(LoadBalancerArn=arn, Subnets=subnets)["AvailabilityZones"]) == 2
    elbv2.set_security_groups(LoadBalancerArn=arn, SecurityGroups=[group])
    elbv2.set_ip_address_type(LoadBalancerArn=arn, IpAddressType="ipv4")
    across = {"Key": "load_balancing.cross_zone.enabled", "Value": "true"}
    elbv2.modify_load_balancer_attributes(LoadBalancerArn=arn, Attributes=[across])
    assert across in elbv2.describe_load_balancer_attributes(LoadBalancerArn=arn)["Attributes"]
    elbv2.add_tags(ResourceArns=[arn], Tags=tags(b="2"))
    elbv2.remove_tags(ResourceArns=[arn], TagKeys=["a"])
    assert elbv2.describe_tags(ResourceArns=[arn])["TagDescriptions"][0]["Tags"] == tags(b="2")
    assert len(ec2.describe_network_interfaces()["NetworkInterfaces"]) == 2

    listeners(vpc, arn)
    records(made)
    elbv2.delete_load_balancer(LoadBalancerArn=arn)
    with refused("LoadBalancerNotFound"):
        elbv2.describe_load_balancers(Names=["api"])


def listeners(vpc, balancer):
    made = elbv2.create_target_group(Name="a", Protocol="TCP", Port=443, VpcId=vpc, TargetType="ip")
    group = {"TargetGroupArn": made["TargetGroups"][0]["TargetGroupArn"]}
    elbv2.modify_target_group(**group, HealthCheckProtocol="HTTPS", HealthCheckPath="/healthz")
    delay = {"Key": "deregistration_delay.timeout_seconds", "Value": "30"}
    elbv2.modify_target_group_attributes(**group, Attributes=[delay])
    assert delay in elbv2.describe_target_group_attributes(**group)["Attributes"]

    forward = [{"Type": "forward", **group}]
    listener = elbv2.create_listener(
        LoadBalancerArn=balancer, Protocol="TCP", Port=443, DefaultActions=forward
    )["Listeners"][0]["ListenerArn"]
    certificate = {"CertificateArn": f"arn:aws:acm:{REGION}:123456789012:certificate/1"}
    elbv2.modify_listener(ListenerArn=listener, Protocol="TLS", Certificates=[certificate])
    [found] = elbv2.describe_listeners(LoadBalancerArn=balancer)["Listeners"]
    assert found["Certificates"] == [certificate]
    assert elbv2.describe_target_groups()["TargetGroups"][0]["LoadBalancerArns"] == [balancer]

    elbv2.register_targets(**group, Targets=[{"Id": "10.0.0.9"}])
    [target] = elbv2.describe_target_health(**group)["TargetHealthDescriptions"]
    assert target["Target"] == {"Id": "10.0.0.9", "Port": 443}
    elbv2.deregister_targets(**group, Targets=[target["Target"]])
    with refused("ResourceInUse"):
        elbv2.delete_target_group(**group)
    elbv2.delete_listener(ListenerArn=listener)
    elbv2.delete_target_group(**group)


def records(balancer):
    zone = route53.create_hosted_zone(Name="example.com", CallerReference="1")["HostedZone"]["Id"]
    alias = {
        "HostedZoneId": balancer["CanonicalHostedZoneId"],
        "DNSName": balancer["DNSName"] + ".",
        "EvaluateTargetHealth": False,
    }
    wanted = [
        {"Name": "api.example.com.", "Type": "A", "AliasTarget": alias},
        {
            "Name": "z.example.com.",
            "Type": "TXT",
            "TTL": 9,
            "ResourceRecords": [{"Value": '"<&>"'}],
        },
    ]

    def change(action):
        batch = {"Changes": [{"Action": action, "ResourceRecordSet": it} for it in wanted]}
        return route53.change_resource_record_sets(HostedZoneId=zone, ChangeBatch=batch)

    route53.get_waiter("resource_record_sets_changed").wait(Id=change("CREATE")["ChangeInfo"]["Id"])
    with refused("InvalidChangeBatch"):
        change("CREATE")
    pages = route53.get_paginator("list_resource_record_sets")
    listed = pages.paginate(HostedZoneId=zone, PaginationConfig={"PageSize": 1})
    assert listed.build_full_result()["ResourceRecordSets"][2:] == wanted
    assert route53.get_hosted_zone(Id=zone)["HostedZone"]["ResourceRecordSetCount"] == 4
    change("DELETE")
    route53.delete_hosted_zone(Id=zone)


def private_zones(vpc):
    other = ec2.create_vpc(CidrBlock="10.1.0.0/16")["Vpc"]["VpcId"]
    first, second = ({"VPCRegion": REGION, "VPCId": it} for it in (vpc, other))
    zone = route53.create_hosted_zone(Name="corp", CallerReference="2", VPC=first)["HostedZone"]
    route53.associate_vpc_with_hosted_zone(HostedZoneId=zone["Id"], VPC=second)
    route53.disassociate_vpc_from_hosted_zone(HostedZoneId=zone["Id"], VPC=first)
    assert route53.get_hosted_zone(Id=zone["Id"])["VPCs"] == [second]
    assert route53.list_hosted_zones()["HostedZones"] == [zone]
    assert route53.list_hosted_zones_by_name(DNSName="corp")["HostedZones"] == [zone]
    [summary] = route53.list_hosted_zones_by_vpc(**second)["HostedZoneSummaries"]

    subject = {"ResourceType": "hostedzone", "ResourceId": summary["HostedZoneId"]}
    route53.change_tags_for_resource(**subject, AddTags=tags(a="1"))
    assert route53.list_tags_for_resource(**subject)["ResourceTagSet"]["Tags"] == tags(a="1")
    route53.delete_hosted_zone(Id=zone["Id"])
    ec2.delete_vpc(VpcId=other)


with network() as (vpc, subnets, group):
    classic(subnets, group)
    balancers(vpc, subnets, group)
    private_zones(vpc)
