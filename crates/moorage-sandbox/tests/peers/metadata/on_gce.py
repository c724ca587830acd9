"""Takes the URLs of an instance's metadata server and of the sandbox, and google-auth's folder."""

import base64
import os
import sys

import requests
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPublicNumbers
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

metadata, sandbox, libraries = sys.argv[1:]
# The library reads these when it is imported.
for name in ["GCE_METADATA_HOST", "GCE_METADATA_IP", "GCE_METADATA_ROOT"]:
    os.environ[name] = metadata.removeprefix("http://")
sys.path.append(libraries)

from google.auth import compute_engine, jwt  # noqa: E402
from google.auth.transport.requests import Request  # noqa: E402


def public_key(jwk):
    e, n = (int.from_bytes(base64.urlsafe_b64decode(jwk[part] + "==")) for part in "en")
    return RSAPublicNumbers(e, n).public_key().public_bytes(Encoding.PEM, PublicFormat.PKCS1)


access = compute_engine.Credentials()
access.refresh(Request())
assert access.valid and access.service_account_email == "nodes@p.iam.gserviceaccount.com"

identity = compute_engine.IDTokenCredentials(Request(), "us", use_metadata_identity_endpoint=True)
identity.refresh(Request())
keys = requests.get(f"{sandbox}/oauth2/v3/certs", timeout=60).json()["keys"]
claims = jwt.decode(identity.token, {jwk["kid"]: public_key(jwk) for jwk in keys}, audience="us")
instance = claims["google"]["compute_engine"]
assert (instance["project_id"], instance["instance_name"]) == ("p", "m"), claims
