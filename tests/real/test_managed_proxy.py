"""The proxy that setup installs: how it starts and stops, and what it never sees."""

import asyncio
import json
import os
import shlex
import signal
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.litellm import PROVIDER_KEY, configure_before, share_litellm
from support.product import call, call_with, connect, eventually, offhand, write
from support.provider import Provider
from support.sharing import shared_run

from offhand.core import config
from offhand.setup import environments, proxy, stored


@pytest.fixture
def managed(tmp_path):
    """This home after setup and a reboot. Each launch of the proxy leaves its environment in `launches`/PID."""
    share_litellm()
    python = environments.litellm_python()
    launches = tmp_path / "launches"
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


async def four_calls_to_three_servers():
    async with connect(stdio=True) as one, connect(stdio=True) as two, connect(stdio=True) as three:
        clients = [one, two, three, one]
        return await asyncio.gather(*(call_with(client, "delegate", task="Say ok") for client in clients))


@shared_run
def race(managed, home, tmp_path, monkeypatch):
    """Audited servers race to start the proxy, with the premium agent's secrets all round them. Then it is killed."""
    logins = [home / ".claude/.credentials.json", home / ".codex/auth.json", home / ".claude.json"]
    write(dict.fromkeys(logins, '{"token": "premium-secret"}') | {tmp_path / "audit/sitecustomize.py": AUDIT})
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN", "OPENAI_API_KEY"):
        monkeypatch.setenv(name, "premium-secret")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "audit"))
    monkeypatch.setenv("AUDIT_LOG", str(tmp_path / "audit/log"))

    seen = SimpleNamespace(home=home, private_files={stored.keys_file(), *logins})
    seen.results = asyncio.run(four_calls_to_three_servers())
    seen.launches = {int(launch.name): launch.read_text() for launch in managed.launches.iterdir()}
    seen.events = [json.loads(line) for line in (tmp_path / "audit/log").read_text().splitlines()]
    seen.requests = managed.requests
    seen.log = proxy.log_file().read_text()
    seen.master_key_file = config.master_key_file()
    seen.master_key = config.master_key_file().read_text()
    seen.status = offhand("proxy", "status")

    [process_id] = seen.launches
    os.kill(process_id, signal.SIGKILL)
    eventually(lambda: not proxy.running())
    seen.status_when_killed = offhand("proxy", "status")
    seen.stop_when_killed = offhand("proxy", "stop")
    return seen


def test_racing_servers_start_one_proxy_and_are_all_answered(race):
    assert [result.text.split()[0] for result in race.results] == ["ok"] * 4
    assert len(race.launches) == 1


def test_two_calls_to_one_server_share_a_start(race):
    assert sum("proxy" in event.get("command", ()) for event in race.events) == 3


def test_the_proxy_gets_none_of_the_premium_agents_secrets(race):
    [environment] = race.launches.values()
    assert f"HOME={race.home}" in environment
    assert "premium-secret" not in environment


def test_a_server_opens_neither_a_login_nor_the_provider_keys(race):
    opened = {Path(event["opened"]) for event in race.events if "opened" in event}
    assert race.master_key_file in opened
    assert not opened & race.private_files


def test_no_child_of_a_server_gets_the_premium_agents_secrets(race):
    children = [event["env"] for event in race.events if "env" in event]
    assert children
    assert "premium-secret" not in str(children)


def test_the_provider_gets_only_its_own_key(race):
    assert {request.headers["authorization"] for request in race.requests} == {f"Bearer {PROVIDER_KEY}"}
    assert "premium-secret" not in str([(request.headers, request.body) for request in race.requests])


def test_the_proxys_log_holds_no_key(race):
    assert PROVIDER_KEY not in race.log
    assert race.master_key not in race.log


def test_the_proxy_outlives_the_servers_that_started_it(race):
    assert race.status.returncode == 0


def test_a_killed_proxy_counts_as_stopped(race):
    assert race.status_when_killed.returncode == 1
    assert race.stop_when_killed.stdout == "The proxy was not running.\n"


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


@shared_run
def port_taken(managed, monkeypatch):
    """Every way to reach or start the proxy is tried while a stranger holds its port."""
    monkeypatch.setenv("DEEPSEEK_API_KEY", "another-made-up-key")
    with Provider() as stranger:
        stored.update(config.config_file(), {"proxy_port": stranger.server_port})
        messages = [call("delegate", task="private words").text]
        messages += [offhand(*command).stderr for command in (["proxy", "start"], ["setup", "--client", "none"])]
        messages += [offhand("doctor").stdout]
        assert offhand("proxy", "stop").returncode == 0
    return SimpleNamespace(
        stranger=stranger,
        messages=messages,
        keys=stored.keys(),
        master_key=config.master_key_file().read_text(),
        launches=list(managed.launches.iterdir()),
    )


def test_a_stranger_on_the_port_is_reported_and_no_proxy_starts(port_taken):
    report = f"Port {port_taken.stranger.server_port} is held by something other"
    assert all(report in message for message in port_taken.messages)
    assert not port_taken.launches


def test_a_stranger_on_the_port_gets_neither_key_nor_prompt(port_taken):
    assert port_taken.stranger.gets
    assert port_taken.master_key not in str(port_taken.stranger.gets)
    assert not port_taken.stranger.requests


def test_a_failed_setup_takes_back_the_key_that_it_was_given(port_taken):
    assert port_taken.keys["DEEPSEEK_API_KEY"] == PROVIDER_KEY
