"""Which tools a client is shown, and which arguments they take."""

import asyncio
import json
import subprocess

import pytest
from support.product import MODES, SERVER, call, connect, offhand
from support.wire import send

from offhand.project import consent


def tools(**options):
    async def listing():
        async with connect(**options) as client:
            return (await client.list_tools()).tools

    return {tool.name: tool for tool in asyncio.run(listing())}


def wire_size(listed):
    dumped = [tool.model_dump(by_alias=True, exclude_none=True) for tool in listed.values()]
    return len(json.dumps({"tools": dumped}, separators=(",", ":")))


def test_tools_are_listed_as_consent_grows(tmp_path):
    assert list(tools()) == ["delegate", "savings"]
    consent.give(tmp_path, [])
    assert list(tools()) == ["delegate", "savings", "research"]
    consent.give(tmp_path, [], run=True)
    assert len(tools()) == 4


def test_the_list_is_small_before_any_consent():
    assert wire_size(tools()) <= 1600


def test_the_whole_list_is_small(project):
    assert wire_size(tools()) <= 3000


def test_research_is_marked_as_read_only_and_implement_is_not(project):
    listed = tools()
    assert listed["research"].annotations.read_only_hint
    assert not listed["implement"].annotations


@pytest.mark.parametrize("name", ["delegate", "research"])
def test_the_everyday_tools_are_always_loaded(project, name):
    assert tools()[name].meta == {"anthropic/alwaysLoad": True}


def test_delegate_shows_only_its_own_arguments(project):
    assert list(tools()["delegate"].input_schema["properties"]) == [
        "task",
        "files",
        "out",
        "context",
        "kind",
        "model",
        "max_tokens",
    ]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("tool", "arguments", "advice"),
    [
        ("delegate", {"task": "Add types", "out": ["a.ts"], "check": "tsc"}, "`check` belongs to `implement`"),
        ("delegate", {"task": "Write", "outputs": ["a.ts"]}, "takes: task, files, out"),
        ("delegate", {"task": "Write", "folder": "/"}, "no argument `folder`"),
        ("implement", {"task": "Fix", "check": "true", "out": ["a.ts"]}, "`out` belongs to `delegate`"),
        ("savings", {"days": 7}, "no argument `days`"),
    ],
)
def test_an_unknown_argument_is_an_error_that_names_it(provider, project, mode, tool, arguments, advice):
    result = call(tool, {"mode": mode}, **arguments)
    assert result.failed
    assert advice in result.text
    assert not provider.requests


@pytest.mark.parametrize(
    ("arguments", "fault"),
    [
        ({"task": "Summarise", "files": "a.log"}, "`files`: Input should be a valid list."),
        ({"files": ["a.log"]}, "`task`: Field required."),
    ],
)
def test_an_argument_that_is_missing_or_of_the_wrong_type_is_named(provider, project, arguments, fault):
    result = call("delegate", **arguments)
    assert result.failed
    assert result.text.splitlines() == ["FAIL `delegate` cannot take these arguments, so nothing was done.", fault]
    assert not provider.requests


def test_a_worker_is_shown_no_tools(provider, monkeypatch):
    monkeypatch.setenv("OFFHAND_WORKER", "1")
    assert not tools()


def test_a_worker_cannot_use_the_command_either(provider, monkeypatch):
    monkeypatch.setenv("OFFHAND_WORKER", "1")
    assert offhand("delegate", "hello").returncode == 1
    assert not provider.requests


def test_the_handshake_says_that_the_tool_list_can_change():
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    with subprocess.Popen(SERVER, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        send(server, id=0, method="initialize", params=hello)
        reply = json.loads(server.stdout.readline())
    assert reply["result"]["capabilities"]["tools"]["listChanged"]
