"""Takes the URL of an instance's metadata service."""

import datetime
import sys
from unittest import mock

import boto3
import requests
from botocore.auth import SigV4QueryAuth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from botocore.utils import InstanceMetadataFetcher

ROLE = "arn:aws:sts::123456789012:assumed-role/nodes/i-0123"

# Look-ups are off in the environment. This one has its address spelt out.
config = {"ec2_metadata_service_endpoint": sys.argv[1], "ec2_metadata_v1_disabled": True}
fetcher = InstanceMetadataFetcher(timeout=60, base_url=sys.argv[1], env={}, config=config)
found = fetcher.retrieve_iam_role_credentials()
key, secret, token = found["access_key"], found["secret_key"], found["token"]

sts = boto3.client(
    "sts", aws_access_key_id=key, aws_secret_access_key=secret, aws_session_token=token
)
caller = sts.get_caller_identity()
assert (caller["Arn"], caller["UserId"]) == (ROLE, "AROANODES:i-0123"), caller


def presigned(secret=secret, token=token, minutes_ago=0):
    url = f"{sts.meta.endpoint_url}/?Action=GetCallerIdentity&Version=2011-06-15"
    request = AWSRequest("GET", url, headers={"x-cluster": "one"})
    then = datetime.datetime.now(datetime.UTC) - datetime.timedelta(minutes=minutes_ago)
    with mock.patch("botocore.auth.get_current_datetime", return_value=then):
        SigV4QueryAuth(Credentials(key, secret, token), "sts", "eu-west-1").add_auth(request)
    return request.url


for url, cluster, status, text in [
    (presigned(), "one", 200, ROLE),
    (presigned(), "two", 403, "SignatureDoesNotMatch"),
    (presigned(secret="other"), "one", 403, "SignatureDoesNotMatch"),
    (presigned(token=None), "one", 403, "InvalidClientTokenId"),
    (presigned(minutes_ago=16), "one", 403, "Signature expired"),
]:
    reply = requests.get(url, headers={"x-cluster": cluster}, timeout=60)
    assert reply.status_code == status and text in reply.text, reply.text
