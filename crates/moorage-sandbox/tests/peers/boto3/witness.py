"""boto3 clients that check each raw reply against the service's model.

botocore drops what its model lacks without a word, so the replies are walked here again.
Each call that succeeds is printed as `SERVICE ACTION`.
"""

import json
from contextlib import contextmanager
from xml.etree import ElementTree

import boto3
from botocore.config import Config
from botocore.exceptions import ClientError

REGION = "eu-west-1"
SESSION = boto3.Session(region_name=REGION)
JSON_TYPES = {
    "string": str,
    "blob": str,
    "boolean": bool,
    "integer": int,
    "long": int,
    "timestamp": (int, float),
    "float": (int, float),
    "double": (int, float),
}
# AWS itself sends what its models do not allow for.
EC2_EXTRAS = {"requestId", "return"}
BEYOND_THEIR_ENUMS = {("AttachmentStatus", "available")}
ABSENT_THOUGH_REQUIRED = {"CreateHostedZone.DelegationSet", "ListHostedZones.Marker"}


def client(service):
    made = SESSION.client(service, config=Config(retries={"total_max_attempts": 1}))

    def check(http_response, model, **_):
        if http_response.status_code < 300:
            if not model.has_streaming_output:
                check_reply(http_response.content, model)
            print(service, model.name)

    made.meta.events.register("after-call", check)
    return made


@contextmanager
def refused(code):
    try:
        yield
    except ClientError as error:
        assert error.response["Error"]["Code"] == code, error
    else:
        raise AssertionError(f"expected {code}")


def tags(**pairs):
    return [{"Key": key, "Value": value} for key, value in pairs.items()]


def check_reply(body, operation):
    shape, protocol = operation.output_shape, operation.service_model.resolved_protocol
    if not body:
        return
    if protocol == "json":
        assert shape or json.loads(body) == {}, operation.name
        return shape and check_json(json.loads(body), shape, operation.name)
    if payload := shape and shape.serialization.get("payload"):
        shape = shape.members[payload]
    if shape and shape.type_name != "structure":
        return
    root = ElementTree.fromstring(body)
    children = list(root)
    if protocol == "ec2":
        members = wire_members(shape) if shape else {}
        children = [it for it in children if name(it) not in EC2_EXTRAS - set(members)]
    if protocol == "query":
        wrapper = [shape.serialization["resultWrapper"]] if shape else []
        assert [name(it) for it in children] == [*wrapper, "ResponseMetadata"], operation.name
        children = list(children[0]) if shape else []
    if shape:
        check_members(children, shape, operation.name)
    else:
        assert not children, operation.name


def name(element):
    return element.tag.rpartition("}")[2]


def wire_members(shape):
    in_body = {key: it for key, it in shape.members.items() if "location" not in it.serialization}
    return {it.serialization.get("name", key): (key, it) for key, it in in_body.items()}


def check_members(elements, shape, path):
    members = wire_members(shape)
    for element in elements:
        assert name(element) in members, f"the model has no {path}.{name(element)}"
        key, member = members[name(element)]
        flattened = member.serialization.get("flattened")
        check_xml(element, member.member if flattened else member, f"{path}.{key}")
    present = {name(element) for element in elements}
    for wire, (key, member) in members.items():
        excused = (
            f"{path}.{key}" in ABSENT_THOUGH_REQUIRED or "xmlAttribute" in member.serialization
        )
        assert wire in present or key not in shape.required_members or excused, f"no {path}.{key}"


def check_xml(element, shape, path):
    if shape.type_name == "structure":
        check_members(list(element), shape, path)
    elif shape.type_name == "list":
        for item in element:
            assert name(item) == shape.member.serialization.get("name", "member"), path
            check_xml(item, shape.member, path)
    else:
        assert len(element) == 0, f"{path} is not text"
        assert shape.type_name != "boolean" or element.text in ("true", "false"), path
        check_enum(element.text or "", shape, path)


def check_json(value, shape, path):
    if shape.type_name == "structure":
        assert set(shape.required_members) <= set(value) <= set(shape.members), (path, value)
        for key, member in value.items():
            check_json(member, shape.members[key], f"{path}.{key}")
    elif shape.type_name == "list":
        for item in value:
            check_json(item, shape.member, path)
    elif shape.type_name == "map":
        for key, item in value.items():
            check_enum(key, shape.key, path)
            check_json(item, shape.value, f"{path}.{key}")
    else:
        assert isinstance(value, JSON_TYPES[shape.type_name]), (path, value)
        check_enum(value, shape, path)


def check_enum(value, shape, path):
    allowed = getattr(shape, "enum", None)
    is_excused = (shape.name, value) in BEYOND_THEIR_ENUMS
    assert not allowed or value in allowed or is_excused, f"{path} cannot be {value!r}"
