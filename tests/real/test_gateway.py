"""A team shares one real LiteLLM over TLS."""

import ipaddress
import os
import socket
import subprocess
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from support.litellm import PROVIDER_KEY, share_litellm
from support.product import REPOSITORY, eventually, offhand, savings, write
from support.provider import Provider
from support.sharing import shared_run

from offhand.core.process import child_environment
from offhand.setup import environments, providers, trial

MEMBERS = """
from litellm.proxy._types import UserAPIKeyAuth

async def check(request, api_key):
    member = {"sk-key-of-ann": "ann", "sk-key-of-bob": "bob"}[api_key]
    if request.method == "POST":
        print(member, file=open("seen", "a"), flush=True)
    return UserAPIKeyAuth(api_key=api_key, user_id=member)
"""


def write_certificate():
    key = ec.generate_private_key(ec.SECP256R1())
    now = datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=gateway")
    day = timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    certificate = builder.add_extension(address, critical=False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    write({"cert.pem": certificate.public_bytes(pem), "key.pem": private})


@pytest.fixture
def gateway():
    """LiteLLM's own command behind TLS. `custom_auth` stands in for virtual keys, which need PostgreSQL."""
    share_litellm()
    write_certificate()
    port = trial.free_port()
    with Provider() as provider:
        models = providers.hosted_deployments({"DEEPSEEK_API_KEY": "yes", "DEEPSEEK_API_BASE": provider.url})
        general = {"custom_auth": "members.check"}
        write({"members.py": MEMBERS, "gateway.yaml": providers.litellm_config(models, general_settings=general)})
        env = child_environment() | {"DEEPSEEK_API_KEY": PROVIDER_KEY, "LITELLM_MODE": "PRODUCTION"}
        env |= {"LITELLM_MASTER_KEY": f"sk-{os.urandom(24).hex()}", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
        command = [environments.litellm_python(), "-c", "import litellm; litellm.run_server()"]
        command += ["--config", "gateway.yaml", "--host", "127.0.0.1", "--port", str(port)]
        command += ["--ssl_certfile_path", "cert.pem", "--ssl_keyfile_path", "key.pem"]
        with subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL) as litellm:

            def listening():
                assert litellm.poll() is None
                with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
                    return True

            try:
                eventually(listening, 180)
                yield f"https://127.0.0.1:{port}"
            finally:
                litellm.kill()


@shared_run
def team(gateway, tmp_path):
    """Two members join and do a chore each, after two attempts to join that should fail."""

    def as_member(name, *arguments, **variables):
        env = child_environment() | {"HOME": str(tmp_path / name), "PYTHONPATH": str(REPOSITORY)}
        return offhand(*arguments, env=env | {"SSL_CERT_FILE": os.path.abspath("cert.pem")} | variables)

    def join(name, **variables):
        given = {"DELEGATE_BASE_URL": gateway, "DELEGATE_API_KEY": f"sk-key-of-{name}"}
        return as_member(name, "setup", "--client", "none", **given, **variables)

    seen = SimpleNamespace(answers=[])
    seen.untrusting = join("ann", SSL_CERT_FILE=os.devnull)
    seen.outsider = join("eve")
    for name in ("ann", "bob"):
        assert join(name).returncode == 0
        seen.answers.append(as_member(name, "delegate", "Say ok").stdout)
    seen.callers = Path("seen").read_text().split()
    seen.savings = savings(*(tmp_path / name / ".local/state/offhand/usage.jsonl" for name in ("ann", "bob")))
    return seen


def test_a_certificate_that_is_not_trusted_fails_setup(team):
    assert team.untrusting.returncode == 1
    assert "CERTIFICATE_VERIFY_FAILED" in team.untrusting.stdout


def test_a_key_that_the_gateway_does_not_know_fails_setup(team):
    assert team.outsider.returncode == 1


def test_each_member_is_served_under_their_own_key(team):
    assert all(answer.startswith("ok\n") for answer in team.answers)
    assert team.callers == ["ann"] * 6 + ["bob"] * 6


def test_the_members_ledgers_are_summed(team):
    assert team.savings["calls"] == 2
