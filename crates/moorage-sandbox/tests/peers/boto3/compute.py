"""EC2 and Auto Scaling."""

import base64

from network import ec2, network
from witness import REGION, client, refused, tags

scaling = client("autoscaling")


def only(items):
    [item] = items
    return item


def where(name, value):
    return {"Filters": [{"Name": name, "Values": [value]}]}


def ranges(vpc, subnet):
    ec2.modify_vpc_attribute(VpcId=vpc, EnableDnsHostnames={"Value": True})
    attribute = ec2.describe_vpc_attribute(VpcId=vpc, Attribute="enableDnsHostnames")
    assert attribute["EnableDnsHostnames"]["Value"]
    added = ec2.associate_vpc_cidr_block(VpcId=vpc, CidrBlock="10.1.0.0/16")["CidrBlockAssociation"]
    found = only(ec2.describe_vpcs()["Vpcs"])
    assert len(found["CidrBlockAssociationSet"]) == 2
    ec2.disassociate_vpc_cidr_block(AssociationId=added["AssociationId"])

    block = only(found["Ipv6CidrBlockAssociationSet"])["Ipv6CidrBlock"].replace("/56", "/64")
    added = ec2.associate_subnet_cidr_block(SubnetId=subnet, Ipv6CidrBlock=block)
    ec2.modify_subnet_attribute(SubnetId=subnet, MapPublicIpOnLaunch={"Value": True})
    assert only(ec2.describe_subnets(SubnetIds=[subnet])["Subnets"])["MapPublicIpOnLaunch"]
    association = added["Ipv6CidrBlockAssociation"]["AssociationId"]
    ec2.disassociate_subnet_cidr_block(AssociationId=association)

    settings = [{"Key": "domain-name", "Values": ["corp"]}]
    options = ec2.create_dhcp_options(DhcpConfigurations=settings)["DhcpOptions"]["DhcpOptionsId"]
    ec2.associate_dhcp_options(VpcId=vpc, DhcpOptionsId=options)
    found = only(ec2.describe_dhcp_options()["DhcpOptions"])
    assert only(found["DhcpConfigurations"])["Values"] == [{"Value": "corp"}]
    ec2.associate_dhcp_options(VpcId=vpc, DhcpOptionsId="default")
    ec2.delete_dhcp_options(DhcpOptionsId=options)

    ec2.create_tags(Resources=[vpc], Tags=tags(a="1", b=""))
    ec2.delete_tags(Resources=[vpc], Tags=[{"Key": "a"}])
    assert only(ec2.describe_tags(**where("resource-id", vpc))["Tags"])["Key"] == "b"
    assert ec2.describe_availability_zones()["AvailabilityZones"][0]["RegionName"] == REGION
    assert only(ec2.describe_network_acls()["NetworkAcls"])["IsDefault"]
    assert ec2.describe_vpc_endpoints()["VpcEndpoints"] == []
    assert ec2.describe_vpc_peering_connections()["VpcPeeringConnections"] == []
    assert ec2.describe_transit_gateways()["TransitGateways"] == []
    with refused("DependencyViolation"):
        ec2.delete_vpc(VpcId=vpc)


def routes(vpc, subnet):
    internet = only(ec2.describe_internet_gateways()["InternetGateways"])["InternetGatewayId"]
    ec2.create_egress_only_internet_gateway(VpcId=vpc)
    egress = only(ec2.describe_egress_only_internet_gateways()["EgressOnlyInternetGateways"])
    address = ec2.allocate_address()["AllocationId"]
    nat = ec2.create_nat_gateway(SubnetId=subnet, AllocationId=address)["NatGateway"][
        "NatGatewayId"
    ]
    ec2.get_waiter("nat_gateway_available").wait(NatGatewayIds=[nat])

    first, second = (ec2.create_route_table(VpcId=vpc)["RouteTable"]["RouteTableId"] for _ in "12")
    route = {"RouteTableId": second, "DestinationCidrBlock": "0.0.0.0/0"}
    ec2.create_route(**route, GatewayId=internet)
    ec2.replace_route(**route, NatGatewayId=nat)
    old = ec2.associate_route_table(RouteTableId=first, SubnetId=subnet)["AssociationId"]
    new = ec2.replace_route_table_association(AssociationId=old, RouteTableId=second)
    table = only(ec2.describe_route_tables(**where("association.subnet-id", subnet))["RouteTables"])
    assert nat in [it.get("NatGatewayId") for it in table["Routes"]]

    ec2.delete_route(**route)
    ec2.disassociate_route_table(AssociationId=new["NewAssociationId"])
    for table in first, second:
        ec2.delete_route_table(RouteTableId=table)
    ec2.delete_nat_gateway(NatGatewayId=nat)
    ec2.get_waiter("nat_gateway_deleted").wait(NatGatewayIds=[nat])
    ec2.release_address(AllocationId=address)
    egress = egress["EgressOnlyInternetGatewayId"]
    ec2.delete_egress_only_internet_gateway(EgressOnlyInternetGatewayId=egress)


def rules(group):
    ssh = {"IpProtocol": "tcp", "FromPort": 22, "ToPort": 22}
    permissions = [{**ssh, "UserIdGroupPairs": [{"GroupId": group}]}]
    made = ec2.authorize_security_group_ingress(GroupId=group, IpPermissions=permissions)
    rule = only(made["SecurityGroupRules"])["SecurityGroupRuleId"]
    ec2.authorize_security_group_egress(GroupId=group, IpPermissions=permissions)
    changed = {**ssh, "ReferencedGroupId": group, "Description": "ssh"}
    update = {"SecurityGroupRuleId": rule, "SecurityGroupRule": changed}
    ec2.modify_security_group_rules(GroupId=group, SecurityGroupRules=[update])
    listed = ec2.describe_security_group_rules(SecurityGroupRuleIds=[rule])["SecurityGroupRules"]
    assert only(listed)["Description"] == "ssh"
    found = only(ec2.describe_security_groups(GroupIds=[group])["SecurityGroups"])
    assert only(found["IpPermissions"])["FromPort"] == 22
    ec2.revoke_security_group_ingress(GroupId=group, SecurityGroupRuleIds=[rule])
    ec2.revoke_security_group_egress(GroupId=group, IpPermissions=permissions)


def templates(group):
    key = b"\0\0\0\x0bssh-ed25519\0\0\0\x20" + bytes(range(32))
    ec2.import_key_pair(KeyName="admin", PublicKeyMaterial=b"ssh-ed25519 " + base64.b64encode(key))
    assert only(ec2.describe_key_pairs()["KeyPairs"])["KeyType"] == "ed25519"
    image = only(ec2.describe_images(Owners=["amazon"], **where("name", "al2023-*"))["Images"])
    assert only(ec2.describe_instance_types(InstanceTypes=["t3.large"])["InstanceTypes"])[
        "VCpuInfo"
    ]

    data = {
        "ImageId": image["ImageId"],
        "InstanceType": "t3.large",
        "KeyName": "admin",
        "MetadataOptions": {"HttpTokens": "required"},
        "NetworkInterfaces": [{"DeviceIndex": 0, "Groups": [group]}],
        "BlockDeviceMappings": [{"DeviceName": "/dev/xvda", "Ebs": {"VolumeSize": 20}}],
        "TagSpecifications": [{"ResourceType": "instance", "Tags": tags(a="1")}],
    }
    named = {"LaunchTemplateName": "nodes"}
    ec2.create_launch_template(**named, LaunchTemplateData={"InstanceType": "t3.micro"})
    ec2.create_launch_template_version(**named, LaunchTemplateData=data)
    ec2.modify_launch_template(**named, DefaultVersion="2")
    ec2.delete_launch_template_versions(**named, Versions=["1"])
    assert only(ec2.describe_launch_templates()["LaunchTemplates"])["LatestVersionNumber"] == 2
    version = only(ec2.describe_launch_template_versions(**named)["LaunchTemplateVersions"])
    assert version["LaunchTemplateData"] == data
    return named, image["ImageId"]


def machines(subnet, image):
    made = ec2.run_instances(ImageId=image, SubnetId=subnet, MinCount=1, MaxCount=1)
    instance = only(made["Instances"])["InstanceId"]
    ec2.get_waiter("instance_running").wait(InstanceIds=[instance])

    made = ec2.create_network_interface(SubnetId=subnet)["NetworkInterface"]
    interface = {"NetworkInterfaceId": made["NetworkInterfaceId"]}
    ec2.modify_network_interface_attribute(**interface, Description={"Value": "second"})
    attached = ec2.attach_network_interface(**interface, InstanceId=instance, DeviceIndex=1)
    address = ec2.allocate_address()["AllocationId"]
    ec2.associate_address(AllocationId=address, **interface)
    found = ec2.describe_network_interfaces(**where("description", "second"))["NetworkInterfaces"]
    assert only(found)["Association"]["AllocationId"] == address
    ec2.disassociate_address(
        AssociationId=only(ec2.describe_addresses()["Addresses"])["AssociationId"]
    )
    ec2.release_address(AllocationId=address)
    ec2.detach_network_interface(AttachmentId=attached["AttachmentId"])
    ec2.delete_network_interface(**interface)

    volume = ec2.create_volume(AvailabilityZone=REGION + "a", Size=20, VolumeType="gp3")["VolumeId"]
    ec2.attach_volume(VolumeId=volume, InstanceId=instance, Device="/dev/sdf")
    ec2.modify_volume(VolumeId=volume, Size=30)
    assert only(ec2.describe_volumes_modifications()["VolumesModifications"])["TargetSize"] == 30
    assert only(ec2.describe_volumes(VolumeIds=[volume])["Volumes"])["State"] == "in-use"
    snapshot = ec2.create_snapshot(VolumeId=volume)["SnapshotId"]
    assert only(ec2.describe_snapshots(OwnerIds=["self"])["Snapshots"])["VolumeId"] == volume
    ec2.delete_snapshot(SnapshotId=snapshot)
    ec2.detach_volume(VolumeId=volume)
    ec2.delete_volume(VolumeId=volume)
    ec2.terminate_instances(InstanceIds=[instance])
    ec2.get_waiter("instance_terminated").wait(InstanceIds=[instance])


def groups(vpc, subnets, template):
    group = {"AutoScalingGroupName": "nodes"}
    scaling.create_auto_scaling_group(
        **group, LaunchTemplate=template, MinSize=0, MaxSize=3, VPCZoneIdentifier=",".join(subnets)
    )
    scaling.update_auto_scaling_group(**group, MaxSize=4)
    scaling.set_desired_capacity(**group, DesiredCapacity=3)
    tag = {"ResourceId": "nodes", "ResourceType": "auto-scaling-group", "Key": "a"}
    scaling.create_or_update_tags(Tags=[{**tag, "Value": "1", "PropagateAtLaunch": True}])
    assert only(scaling.describe_tags()["Tags"])["Value"] == "1"
    scaling.enable_metrics_collection(**group, Granularity="1Minute", Metrics=["GroupMinSize"])
    scaling.suspend_processes(**group, ScalingProcesses=["AZRebalance"])
    hook = {**group, "LifecycleHookName": "drain"}
    scaling.put_lifecycle_hook(**hook, LifecycleTransition="autoscaling:EC2_INSTANCE_TERMINATING")
    assert only(scaling.describe_lifecycle_hooks(**group)["LifecycleHooks"])["HeartbeatTimeout"]
    scaling.put_warm_pool(**group, MinSize=1)
    assert scaling.describe_warm_pool(**group)["WarmPoolConfiguration"]["MinSize"] == 1
    found = only(scaling.describe_auto_scaling_groups()["AutoScalingGroups"])
    assert (found["MaxSize"], len(found["Instances"])) == (4, 3)
    scaling.delete_warm_pool(**group, ForceDelete=True)
    scaling.delete_lifecycle_hook(**hook)
    scaling.resume_processes(**group)
    scaling.disable_metrics_collection(**group)
    scaling.delete_tags(Tags=[tag])
    attachments(vpc, subnets, group)

    members = scaling.describe_auto_scaling_instances()["AutoScalingInstances"]
    first, second, third = (it["InstanceId"] for it in members)
    scaling.set_instance_protection(**group, InstanceIds=[first], ProtectedFromScaleIn=True)
    shrink = {"ShouldDecrementDesiredCapacity": True}
    keep = {"ShouldDecrementDesiredCapacity": False}
    scaling.enter_standby(**group, InstanceIds=[second], **shrink)
    with refused("ValidationError"):
        scaling.enter_standby(**group, InstanceIds=[second], **keep)
    scaling.terminate_instance_in_auto_scaling_group(InstanceId=second, **keep)
    scaling.detach_instances(**group, InstanceIds=[third], **shrink)
    ec2.terminate_instances(InstanceIds=[third])
    with refused("ResourceInUse"):
        scaling.delete_auto_scaling_group(**group)
    scaling.delete_auto_scaling_group(**group, ForceDelete=True)
    assert scaling.describe_auto_scaling_groups()["AutoScalingGroups"] == []


def attachments(vpc, subnets, group):
    elb, elbv2 = client("elb"), client("elbv2")
    listener = {"Protocol": "TCP", "LoadBalancerPort": 80, "InstancePort": 80}
    elb.create_load_balancer(LoadBalancerName="web", Listeners=[listener], Subnets=subnets)
    scaling.attach_load_balancers(**group, LoadBalancerNames=["web"])
    assert only(scaling.describe_load_balancers(**group)["LoadBalancers"])["LoadBalancerName"]
    scaling.detach_load_balancers(**group, LoadBalancerNames=["web"])
    elb.delete_load_balancer(LoadBalancerName="web")

    made = elbv2.create_target_group(Name="web", Protocol="TCP", Port=80, VpcId=vpc)
    arn = only(made["TargetGroups"])["TargetGroupArn"]
    scaling.attach_load_balancer_target_groups(**group, TargetGroupARNs=[arn])
    assert scaling.describe_load_balancer_target_groups(**group)["LoadBalancerTargetGroups"]
    assert len(elbv2.describe_target_health(TargetGroupArn=arn)["TargetHealthDescriptions"]) == 3
    scaling.detach_load_balancer_target_groups(**group, TargetGroupARNs=[arn])
    elbv2.delete_target_group(TargetGroupArn=arn)


with network() as (vpc, subnets, group):
    ranges(vpc, subnets[0])
    routes(vpc, subnets[0])
    rules(group)
    template, image = templates(group)
    machines(subnets[0], image)
    groups(vpc, subnets, template)
    ec2.delete_launch_template(**template)
    ec2.delete_key_pair(KeyName="admin")
