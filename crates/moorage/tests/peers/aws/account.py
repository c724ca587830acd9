"""Prints what an account holds, as JSON.

Given a Cluster's spec as JSON, it first makes the zone, key pair and buckets that the spec names.
"""

import json
import sys
from functools import cache

import boto3

client = cache(boto3.client)

# A service, a call, and the way to the ids in its reply.
LISTINGS = {
    "vpcs": ("ec2", "describe_vpcs", "Vpcs[].[VpcId, Tags]"),
    "subnets": ("ec2", "describe_subnets", "Subnets[].[SubnetId, Tags]"),
    "options": ("ec2", "describe_dhcp_options", "DhcpOptions[].DhcpOptionsId"),
    "gateways": ("ec2", "describe_internet_gateways", "InternetGateways[].InternetGatewayId"),
    "nats": ("ec2", "describe_nat_gateways", "NatGateways[?State != 'deleted'].NatGatewayId"),
    "tables": ("ec2", "describe_route_tables", "RouteTables[].RouteTableId"),
    "firewalls": ("ec2", "describe_security_groups", "SecurityGroups[].[GroupId, IpPermissions]"),
    # moto gives each instance an untagged root volume of 8 GiB, and loses track of it when the
    # launch template has a root volume of its own.
    "volumes": ("ec2", "describe_volumes", "Volumes[?Tags || Size != `8`].VolumeId"),
    "templates": ("ec2", "describe_launch_templates", "LaunchTemplates[].LaunchTemplateName"),
    "instances": (
        "ec2",
        "describe_instances",
        "Reservations[].Instances[] | [?State.Name != 'terminated'].InstanceId",
    ),
    "groups": (
        "autoscaling",
        "describe_auto_scaling_groups",
        "AutoScalingGroups[].AutoScalingGroupName",
    ),
    "balancers": ("elbv2", "describe_load_balancers", "LoadBalancers[].LoadBalancerName"),
    "targets": ("elbv2", "describe_target_groups", "TargetGroups[].TargetGroupName"),
    "roles": ("iam", "list_roles", "Roles[].RoleName"),
    "profiles": ("iam", "list_instance_profiles", "InstanceProfiles[].InstanceProfileName"),
    "queues": ("sqs", "list_queues", "QueueUrls"),
    "rules": ("events", "list_rules", "Rules[].Name"),
    "zones": ("route53", "list_hosted_zones", "HostedZones[].Id"),
    "buckets": ("s3", "list_buckets", "Buckets[].Name"),
}


def prepare(spec):
    client("route53").create_hosted_zone(Name=spec["dnsZone"], CallerReference="shared")
    client("ec2").create_key_pair(KeyName=spec["sshKeyName"])
    place = {"LocationConstraint": client("s3").meta.region_name}
    for url in spec["configBase"], spec["serviceAccountIssuerDiscovery"]["discoveryStore"]:
        client("s3").create_bucket(Bucket=url.split("/")[2], CreateBucketConfiguration=place)


def listed(service, call, path, **arguments):
    found = client(service).get_paginator(call).paginate(**arguments).search(path)
    return sorted(filter(None, found), key=str)


def inventory():
    held = {kind: listed(*listing) for kind, listing in LISTINGS.items()}
    held["records"] = [
        listed("route53", "list_resource_record_sets", "ResourceRecordSets", HostedZoneId=zone)
        for zone in held["zones"]
    ]
    held["objects"] = [
        listed("s3", "list_objects_v2", "Contents[].Key", Bucket=name) for name in held["buckets"]
    ]
    held["addresses"] = client("ec2").describe_addresses()["Addresses"]
    held["keys"] = [key["KeyName"] for key in client("ec2").describe_key_pairs()["KeyPairs"]]
    providers = client("iam").list_open_id_connect_providers()
    held["providers"] = providers["OpenIDConnectProviderList"]
    return held


if len(sys.argv) > 1:
    prepare(json.loads(sys.argv[1]))
json.dump(inventory(), sys.stdout)
