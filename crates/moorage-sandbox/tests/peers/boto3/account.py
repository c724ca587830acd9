"""IAM, SQS, EventBridge, SSM, STS and S3."""

import json

from witness import REGION, client, refused, tags

iam, sqs, events, s3 = client("iam"), client("sqs"), client("events"), client("s3")


def policy(**statement):
    return json.dumps({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", **statement}]})


TRUST = policy(Principal={"Service": ["ec2.amazonaws.com"]}, Action="sts:AssumeRole")
READ = policy(Action=["s3:GetObject"], Resource="arn:aws:s3:::a b/100%+*")


def roles():
    role, profile = {"RoleName": "nodes"}, {"InstanceProfileName": "nodes"}
    managed = iam.create_policy(PolicyName="read", PolicyDocument=READ)["Policy"]["Arn"]
    iam.create_role(**role, Path="/k8s/", AssumeRolePolicyDocument=TRUST, Tags=tags(a="1"))
    iam.update_role(**role, MaxSessionDuration=7200)
    iam.update_role_description(**role, Description="<nodes> & more")
    iam.update_assume_role_policy(**role, PolicyDocument=TRUST)
    iam.put_role_permissions_boundary(**role, PermissionsBoundary=managed)
    found = iam.get_role(**role)["Role"]
    assert found["Description"] == "<nodes> & more"
    assert found["AssumeRolePolicyDocument"]["Statement"][0]["Effect"] == "Allow"
    assert "Tags" not in iam.list_roles(PathPrefix="/k8s/")["Roles"][0]

    iam.put_role_policy(**role, PolicyName="own", PolicyDocument=READ)
    assert iam.get_role_policy(**role, PolicyName="own")["PolicyDocument"] == json.loads(READ)
    assert iam.list_role_policies(**role)["PolicyNames"] == ["own"]
    iam.attach_role_policy(**role, PolicyArn=managed)
    assert iam.list_attached_role_policies(**role)["AttachedPolicies"][0]["PolicyName"] == "read"
    assert iam.get_policy(PolicyArn=managed)["Policy"]["AttachmentCount"] == 1
    version = iam.get_policy_version(PolicyArn=managed, VersionId="v1")["PolicyVersion"]
    assert version["Document"] == json.loads(READ)
    assert [it["Arn"] for it in iam.list_policies(Scope="Local")["Policies"]] == [managed]

    iam.create_instance_profile(**profile)
    iam.add_role_to_instance_profile(**profile, **role)
    held = iam.get_instance_profile(**profile)["InstanceProfile"]["Roles"]
    assert [it["RoleId"] for it in held] == [found["RoleId"]]
    listed = iam.list_instance_profiles()["InstanceProfiles"]
    assert iam.list_instance_profiles_for_role(**role)["InstanceProfiles"] == listed
    retag("role", role)
    retag("instance_profile", profile)

    pages = iam.get_paginator("get_account_authorization_details")
    details = pages.paginate(PaginationConfig={"PageSize": 1}).build_full_result()
    assert details["RoleDetailList"][0]["RolePolicyList"][0]["PolicyDocument"] == json.loads(READ)
    assert len(details["Policies"]) == 1

    with refused("DeleteConflict"):
        iam.delete_role(**role)
    iam.remove_role_from_instance_profile(**profile, **role)
    iam.delete_instance_profile(**profile)
    iam.detach_role_policy(**role, PolicyArn=managed)
    iam.delete_role_policy(**role, PolicyName="own")
    iam.delete_role_permissions_boundary(**role)
    iam.delete_role(**role)
    iam.delete_policy(PolicyArn=managed)
    with refused("NoSuchEntity"):
        iam.get_role(**role)


def retag(noun, subject):
    getattr(iam, f"tag_{noun}")(**subject, Tags=tags(a="1", b=""))
    getattr(iam, f"untag_{noun}")(**subject, TagKeys=["a"])
    assert getattr(iam, f"list_{noun}_tags")(**subject)["Tags"] == tags(b="")


def providers():
    made = iam.create_open_id_connect_provider(Url="https://id.example.com/a", ClientIDList=["x"])
    provider = {"OpenIDConnectProviderArn": made["OpenIDConnectProviderArn"]}
    iam.add_client_id_to_open_id_connect_provider(**provider, ClientID="y")
    iam.remove_client_id_from_open_id_connect_provider(**provider, ClientID="x")
    iam.update_open_id_connect_provider_thumbprint(**provider, ThumbprintList=["A" * 40])
    retag("open_id_connect_provider", provider)
    found = iam.get_open_id_connect_provider(**provider)
    assert (found["Url"], found["ClientIDList"]) == ("id.example.com/a", ["y"])
    assert len(iam.list_open_id_connect_providers()["OpenIDConnectProviderList"]) == 1
    iam.delete_open_id_connect_provider(**provider)


def queues_and_rules():
    url = sqs.create_queue(QueueName="drain", tags={"a": "1"})["QueueUrl"]
    assert sqs.get_queue_url(QueueName="drain")["QueueUrl"] == url
    assert sqs.list_queues(QueueNamePrefix="dr")["QueueUrls"] == [url]
    sqs.set_queue_attributes(QueueUrl=url, Attributes={"MessageRetentionPeriod": "300"})
    attributes = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["All"])["Attributes"]
    assert attributes["MessageRetentionPeriod"] == "300"
    sqs.tag_queue(QueueUrl=url, Tags={"b": "2"})
    sqs.untag_queue(QueueUrl=url, TagKeys=["a"])
    assert sqs.list_queue_tags(QueueUrl=url)["Tags"] == {"b": "2"}

    pattern = json.dumps({"source": ["aws.ec2"]})
    arn = events.put_rule(Name="spot", EventPattern=pattern, Tags=tags(a="1"))["RuleArn"]
    events.put_targets(Rule="spot", Targets=[{"Id": "1", "Arn": attributes["QueueArn"]}])
    events.disable_rule(Name="spot")
    assert events.describe_rule(Name="spot")["State"] == "DISABLED"
    events.enable_rule(Name="spot")
    assert events.list_rules(NamePrefix="sp")["Rules"][0]["EventPattern"] == pattern
    target = events.list_targets_by_rule(Rule="spot")["Targets"][0]
    assert events.list_rule_names_by_target(TargetArn=target["Arn"])["RuleNames"] == ["spot"]
    events.tag_resource(ResourceARN=arn, Tags=tags(b="2"))
    events.untag_resource(ResourceARN=arn, TagKeys=["a"])
    assert events.list_tags_for_resource(ResourceARN=arn)["Tags"] == tags(b="2")
    events.remove_targets(Rule="spot", Ids=["1"])
    events.delete_rule(Name="spot")
    with refused("ResourceNotFoundException"):
        events.describe_rule(Name="spot")

    sqs.delete_queue(QueueUrl=url)
    try:
        sqs.get_queue_url(QueueName="drain")
        raise AssertionError("the queue is still there")
    except sqs.exceptions.QueueDoesNotExist as error:
        assert error.response["Error"]["Code"] == "AWS.SimpleQueueService.NonExistentQueue"


def parameters():
    ssm, name = client("ssm"), "/aws/service/debian/release/12/latest/arm64"
    image = ssm.get_parameter(Name=name)["Parameter"]["Value"]
    assert client("ec2").describe_images(ImageIds=[image])["Images"][0]["Architecture"] == "arm64"
    assert ssm.get_parameters(Names=[name, "/none"])["InvalidParameters"] == ["/none"]
    assert client("sts").get_caller_identity()["Account"] == "123456789012"


def buckets():
    bucket, key = {"Bucket": "discovery"}, {"Bucket": "discovery", "Key": "a b/.well-known+"}
    s3.create_bucket(**bucket, CreateBucketConfiguration={"LocationConstraint": REGION})
    assert s3.head_bucket(**bucket)["BucketRegion"] == REGION
    assert s3.get_bucket_location(**bucket)["LocationConstraint"] == REGION
    assert [it["Name"] for it in s3.list_buckets()["Buckets"]] == ["discovery"]
    blocks = s3.get_public_access_block(**bucket)["PublicAccessBlockConfiguration"]
    s3.put_public_access_block(
        **bucket, PublicAccessBlockConfiguration=dict.fromkeys(blocks, False)
    )
    controls = {"Rules": [{"ObjectOwnership": "ObjectWriter"}]}
    s3.put_bucket_ownership_controls(**bucket, OwnershipControls=controls)
    assert s3.get_bucket_ownership_controls(**bucket)["OwnershipControls"] == controls
    s3.put_bucket_policy(**bucket, Policy=policy(Principal="*", Action="s3:*", Resource="*"))
    assert json.loads(s3.get_bucket_policy(**bucket)["Policy"])["Statement"]
    assert s3.get_bucket_policy_status(**bucket)["PolicyStatus"]["IsPublic"]
    s3.put_bucket_tagging(**bucket, Tagging={"TagSet": tags(a="1")})
    assert s3.get_bucket_tagging(**bucket)["TagSet"] == tags(a="1")

    s3.put_object(**key, Body=b"{}", ACL="public-read", Metadata={"a": "1"}, Tagging="b=2")
    with refused("PreconditionFailed"):
        s3.put_object(**key, Body=b"", IfNoneMatch="*")
    found = s3.get_object(**key)
    assert (found["Body"].read(), found["Metadata"]) == (b"{}", {"a": "1"})
    assert s3.get_object_tagging(**key)["TagSet"] == tags(b="2")
    assert [it["Grantee"]["Type"] for it in s3.get_object_acl(**key)["Grants"]][1:] == ["Group"]
    assert [it["Key"] for it in s3.list_objects_v2(**bucket)["Contents"]] == [key["Key"]]
    s3.delete_object(**key, IfMatch=found["ETag"])
    s3.delete_bucket(**bucket)
    with refused("404"):
        s3.head_bucket(**bucket)


roles()
providers()
queues_and_rules()
parameters()
buckets()
