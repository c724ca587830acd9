"""A VPC with two public subnets and a security group, for the tours that need one."""

from contextlib import contextmanager

from witness import REGION, client

ec2 = client("ec2")


@contextmanager
def network():
    vpc = ec2.create_vpc(CidrBlock="10.0.0.0/16", AmazonProvidedIpv6CidrBlock=True)["Vpc"]["VpcId"]
    gateway = ec2.create_internet_gateway()["InternetGateway"]["InternetGatewayId"]
    ec2.attach_internet_gateway(VpcId=vpc, InternetGatewayId=gateway)
    subnets = [
        ec2.create_subnet(VpcId=vpc, CidrBlock=cidr, AvailabilityZone=REGION + zone)["Subnet"]
        for zone, cidr in [("a", "10.0.0.0/24"), ("b", "10.0.1.0/24")]
    ]
    group = ec2.create_security_group(VpcId=vpc, GroupName="all", Description="All")["GroupId"]

    yield vpc, [subnet["SubnetId"] for subnet in subnets], group

    ec2.delete_security_group(GroupId=group)
    for subnet in subnets:
        ec2.delete_subnet(SubnetId=subnet["SubnetId"])
    ec2.detach_internet_gateway(VpcId=vpc, InternetGatewayId=gateway)
    ec2.delete_internet_gateway(InternetGatewayId=gateway)
    ec2.delete_vpc(VpcId=vpc)
