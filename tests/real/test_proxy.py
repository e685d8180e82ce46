"""The real LiteLLM proxy: what it serves, how it starts and stops, and what it never sees."""

import asyncio
import datetime
import ipaddress
import json
import os
import shlex
import signal
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest
import yaml
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from support.litellm import PROVIDER_KEY, configure_before, real_proxy, share_litellm, tiny_model
from support.product import REPOSITORY, call, call_with, connect, eventually, ledger_rows, offhand, write
from support.provider import Provider, refuse, say, use

from offhand.core import config
from offhand.core.process import child_environment
from offhand.models import catalogue
from offhand.setup import environments, providers, proxy, stored, trial
from offhand.setup.providers import PROVIDERS

EXAMPLE = yaml.safe_load((REPOSITORY / "litellm.yaml.example").read_text())


@pytest.fixture(scope="module")
def _everything():
    """One proxy: the example as it is, a model without its key, and what each provider's key alone would serve."""
    with Provider() as upstream:

        def configure():
            keys = {each.key: f"key-of-{each.name}" for each in PROVIDERS}
            extra = [
                {"model_name": "keyless", "litellm_params": {"model": "deepseek/x", "api_key": "os.environ/NO_KEY"}},
                providers.free_deployment("local", "openai/llama", upstream.url),
            ]
            for each in PROVIDERS:
                alone = providers.hosted_deployments({each.key: "yes", each.base: upstream.url})
                extra += [it | {"model_name": f"{each.name}-{it['model_name']}"} for it in alone]
            stored.update(stored.keys_file(), keys | {"DEEPSEEK_API_BASE": upstream.url})
            stored.litellm_file().write_text(yaml.safe_dump(EXAMPLE | {"model_list": EXAMPLE["model_list"] + extra}))

        with real_proxy(configure) as variables:
            yield upstream, variables


@pytest.fixture
def upstream(_everything, monkeypatch):
    upstream, variables = _everything
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    upstream.play("ok")
    return upstream


def test_the_example_is_what_setup_writes_for_the_makers_keys():
    deployments = providers.hosted_deployments({each.key: "yes" for each in PROVIDERS})
    assert yaml.safe_load(providers.litellm_config(deployments)) == EXAMPLE


def test_the_example_boots_and_tells_real_models_windows_prices_and_destinations(upstream):
    listed = asyncio.run(catalogue.listed(config.load()))
    assert {alias: set(listed[alias].hosts) for alias in config.ALIASES} == {
        "deepseek": {"deepseek"},
        "flash": {"deepseek"},
        "mimo": {"xiaomi_mimo"},
        "qwen": {"dashscope"},
        "kimi": {"moonshot"},
    }
    assert all(listed[alias].rates.output > 0 for alias in config.ALIASES)
    assert (listed["kimi"].real, listed["kimi"].window) == ("moonshot/kimi-k2.6", 262_144)
    assert listed["OpenRouter-kimi"].window == 262_144
    assert (listed["local"].hosts, listed["local"].rates) == ({catalogue.LOCAL}, config.Rates(0, 0, 0))
    assert "keyless" not in listed


def test_each_key_alone_serves_all_five_aliases(upstream):
    for each in PROVIDERS:
        upstream.play("ok")
        for alias in config.ALIASES:
            assert call("delegate", task="Say ok", model=f"{each.name}-{alias}").text.startswith("ok\n")
        assert {request.headers["authorization"] for request in upstream.requests} == {f"Bearer key-of-{each.name}"}
        expected = {route.model.partition("/")[2] for route in each.routes.values()}
        assert {request.model for request in upstream.requests} == expected


def test_the_ledger_has_the_price_that_the_proxy_reports(upstream):
    upstream.play(say("ok", usage={"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}))
    call("delegate", task="Say ok", model="Moonshot-kimi")
    call("delegate", task="Say ok", model="local")
    paid, local = (row["models"][0] for row in ledger_rows())
    assert (paid["billing"], paid["usd"]) == ("paid", pytest.approx(0.00135))
    assert (local["billing"], local["usd"], local["unpriced"]) == ("local", 0, 0)


def test_a_tool_loop_runs_through_the_proxy_with_its_reasoning_sent_back(upstream, project):
    write({"cart.py": "def total(prices):\n    return sum(prices)\n"})
    upstream.play(use(("search", {"pattern": "total"}), reasoning_content="musing"), "cart.py:1 `def total`")
    assert call("research", question="Where?").text.startswith("cart.py:1 `def total(prices):`")
    asked, answered = upstream.requests[1].body["messages"][2:]
    assert asked["reasoning_content"] == "musing"
    assert answered["content"] == "cart.py:1: def total(prices):"


def test_the_proxy_adds_no_retries_and_hides_no_failure(upstream):
    upstream.play(refuse(500, "it broke"))
    result = call("delegate", task="Say ok", model="deepseek")
    assert result.failed
    assert "it broke" in result.text
    assert len(upstream.requests) == 1
    upstream.play(say("half an ans", finish="insufficient_system_resource"))
    assert call("delegate", task="Say ok", model="deepseek").failed


def test_cancelling_a_call_hangs_up_on_the_provider(upstream):
    hung_up = []
    upstream.play(lambda request: hung_up.append(request.hung_up()))

    async def cancel():
        async with connect(stdio=True) as client:
            waiting = asyncio.create_task(call_with(client, "delegate", task="Say ok", model="deepseek"))
            await asyncio.to_thread(eventually, lambda: upstream.requests)
            waiting.cancel()
            return await asyncio.to_thread(eventually, lambda: hung_up)

    assert asyncio.run(cancel()) == [True]


@pytest.fixture
def managed(tmp_path):
    """This home after setup and a reboot. Each launch of the proxy leaves its environment in `launches`/PID."""
    share_litellm()
    python, launches = environments.litellm_python(), tmp_path / "launches"
    real = python.parent.resolve() / "python"
    python.parents[1].unlink()
    write({python: f'#!/bin/sh\nenv > {shlex.quote(str(launches))}/$$\nexec {shlex.quote(str(real))} "$@"\n'})
    python.chmod(0o755)
    launches.mkdir()
    with Provider() as provider:
        configure_before(provider)
        stored.ensure_master_key()
        provider.launches = launches
        yield provider
    proxy.stop()


AUDIT = """
import json, os, sys
log = open(os.environ["AUDIT_LOG"], "a", buffering=1)
def note(event, args):
    if event == "open":
        log.write(json.dumps({"opened": str(args[0])}) + "\\n")
    elif event == "subprocess.Popen":
        log.write(json.dumps({"command": args[1], "env": dict(os.environ if args[3] is None else args[3])}) + "\\n")
sys.addaudithook(note)
"""


def test_racing_servers_start_one_proxy_and_nothing_sees_the_premium_agents_secrets(
    managed, home, tmp_path, monkeypatch
):
    logins = [home / ".claude/.credentials.json", home / ".codex/auth.json", home / ".claude.json"]
    write(dict.fromkeys(logins, '{"token": "premium-secret"}') | {tmp_path / "audit/sitecustomize.py": AUDIT})
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN", "OPENAI_API_KEY"):
        monkeypatch.setenv(name, "premium-secret")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "audit"))
    monkeypatch.setenv("AUDIT_LOG", str(tmp_path / "audit/log"))

    async def race():
        async with connect(stdio=True) as one, connect(stdio=True) as two, connect(stdio=True) as three:
            return await asyncio.gather(*(call_with(it, "delegate", task="Say ok") for it in (one, two, three, one)))

    assert [result.text.split()[0] for result in asyncio.run(race())] == ["ok"] * 4
    [launch] = managed.launches.iterdir()
    assert f"HOME={home}" in launch.read_text()
    assert "premium-secret" not in launch.read_text()
    events = [json.loads(line) for line in (tmp_path / "audit/log").read_text().splitlines()]
    opened = {Path(event["opened"]) for event in events if "opened" in event}
    assert config.master_key_file() in opened
    assert not opened & {stored.keys_file(), *logins}
    children = [event["env"] for event in events if "env" in event]
    assert children
    assert "premium-secret" not in str(children)
    assert sum("proxy" in event.get("command", ()) for event in events) == 3  # Two calls to one server share a start.
    assert {request.headers["authorization"] for request in managed.requests} == {f"Bearer {PROVIDER_KEY}"}
    assert "premium-secret" not in str([(request.headers, request.body) for request in managed.requests])
    assert not any(key in proxy.log_file().read_text() for key in (PROVIDER_KEY, config.master_key_file().read_text()))

    assert offhand("proxy", "status").returncode == 0  # It has outlived the servers that started it.
    os.kill(int(launch.name), signal.SIGKILL)
    eventually(lambda: not proxy.running())
    assert offhand("proxy", "status").returncode == 1
    assert offhand("proxy", "stop").stdout == "The proxy was not running.\n"


def test_the_proxy_stops_when_idle_but_not_under_a_request(managed):
    stored.update(config.config_file(), {"proxy_idle_minutes": 0.05})
    proxy.folder().mkdir(parents=True)
    (proxy.folder() / "lease").write_text("left by a crash")

    def outlast_the_idle_time(_):
        time.sleep(4)
        return "still there" if proxy.serving(config.load()) else "gone"

    managed.play(outlast_the_idle_time)
    assert call("delegate", task="Wait").text.startswith("still there")
    eventually(lambda: not proxy.running())


def test_a_broken_litellm_file_is_named(managed):
    stored.litellm_file().write_text("model_list: [")
    result = call("delegate", task="Say ok")
    assert result.failed
    assert f'{stored.litellm_file()}", line 1' in result.text


def test_a_stranger_on_the_port_gets_neither_key_nor_prompt(managed, monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_KEY", "another-made-up-key")
    with Provider() as stranger:
        stored.update(config.config_file(), {"proxy_port": stranger.server_port})
        messages = [call("delegate", task="private words").text]
        messages += [offhand(*command).stderr for command in (["proxy", "start"], ["setup", "--client", "none"])]
        messages += [offhand("doctor").stdout]
        assert offhand("proxy", "stop").returncode == 0
    assert all(f"Port {stranger.server_port} is held by something other" in message for message in messages)
    assert stored.keys()["DEEPSEEK_API_KEY"] == PROVIDER_KEY  # The failed setup took back the key that it was given.
    assert stranger.gets
    assert config.master_key_file().read_text() not in str(stranger.gets)
    assert not stranger.requests
    assert not list(managed.launches.iterdir())


def test_a_tiny_real_models_bad_work_is_never_written(project):
    files = {
        "en.json": '{"hi": "Hello {name}", "bye": "Bye"}\n',
        "maths.py": "def area(w, h):\n    return w * h - 17\n\n\ndef half(x):\n    return x // 2 + 41\n",
    }
    write(files)
    with tiny_model():
        translated = call("delegate", task="Translate to German", files=["en.json"], out=["de.json"])
        documented = call("delegate", task="Add docstrings", files=["maths.py"], out=["{path}"])
    assert translated.failed
    assert "de.json: rejected" in translated.text
    assert documented.failed
    assert "maths.py: rejected" in documented.text
    assert {path.name: path.read_text() for path in project.iterdir() if path.is_file()} == files
    assert all(row["models"][0]["out_tok"] and row["models"][0]["billing"] == "local" for row in ledger_rows())


MEMBERS = """
from litellm.proxy._types import UserAPIKeyAuth

async def check(request, api_key):
    member = {"sk-key-of-ann": "ann", "sk-key-of-bob": "bob"}[api_key]
    if request.method == "POST":
        print(member, file=open("seen", "a"), flush=True)
    return UserAPIKeyAuth(api_key=api_key, user_id=member)
"""


def write_certificate():
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name = x509.Name.from_rfc4514_string("CN=gateway")
    day = datetime.timedelta(days=1)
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


def test_a_team_shares_a_gateway_over_tls_and_sums_its_ledgers(gateway, tmp_path):
    def as_member(name, *arguments, **variables):
        env = child_environment() | {"HOME": str(tmp_path / name), "PYTHONPATH": str(REPOSITORY)}
        return offhand(*arguments, env=env | {"SSL_CERT_FILE": os.path.abspath("cert.pem")} | variables)

    def join(name, **variables):
        given = {"DELEGATE_BASE_URL": gateway, "DELEGATE_API_KEY": f"sk-key-of-{name}"}
        return as_member(name, "setup", "--client", "none", **given, **variables)

    untrusting = join("ann", SSL_CERT_FILE=os.devnull)
    assert untrusting.returncode == 1
    assert "CERTIFICATE_VERIFY_FAILED" in untrusting.stdout
    assert join("eve").returncode == 1  # The gateway knows no such key.
    for name in ("ann", "bob"):
        assert join(name).returncode == 0
        assert as_member(name, "delegate", "Say ok").stdout.startswith("ok\n")
    assert Path("seen").read_text().split() == ["ann"] * 6 + ["bob"] * 6
    ledgers = [tmp_path / name / ".local/state/offhand/usage.jsonl" for name in ("ann", "bob")]
    assert json.loads(offhand("savings", "--json", *ledgers).stdout)["calls"] == 12
