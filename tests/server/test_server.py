"""The server as a real MCP client meets it: both eras, consent, roots, progress and cancellation."""

import asyncio
import json
import os
import pty

import pytest
from mcp import types
from support.product import call, call_with, connect, eventually, git, offhand, write
from support.wire import ENDINGS, start_call

from offhand.project import consent

ERAS = pytest.mark.parametrize("mode", ["auto", "legacy"])


def tools(**options):
    async def listing():
        async with connect(**options) as client:
            return (await client.list_tools()).tools

    return {tool.name: tool for tool in asyncio.run(listing())}


def wire_size(listed):
    dumped = [tool.model_dump(by_alias=True, exclude_none=True) for tool in listed.values()]
    return len(json.dumps({"tools": dumped}, separators=(",", ":")))


@ERAS
def test_a_call_goes_through_on_stdio_with_progress(provider, mode):
    progress = []
    provider.play(lambda request: eventually(lambda: progress) and "done")

    async def note(count, total, message):
        progress.append(message)

    async def main():
        async with connect(stdio=True, mode=mode) as client:
            return await client.call_tool("delegate", {"task": "hello"}, progress_callback=note)

    result = asyncio.run(main())
    assert result.content[0].text.startswith("done")
    assert result.structured_content is None
    assert progress[0] == "flash is working"


def test_tools_are_listed_as_consent_grows_and_stay_small(tmp_path):
    assert list(tools()) == ["delegate", "savings"]
    assert wire_size(tools()) <= 1600
    consent.give(tmp_path, [])
    assert list(tools()) == ["delegate", "savings", "research"]
    consent.give(tmp_path, [], run=True)
    listed = tools()
    assert len(listed) == 4
    assert wire_size(listed) <= 3000
    assert listed["research"].annotations.read_only_hint
    assert not listed["implement"].annotations
    assert all(listed[name].meta == {"anthropic/alwaysLoad": True} for name in ("delegate", "research"))
    assert list(listed["delegate"].input_schema["properties"]) == ["task", "files", "out", "model", "max_tokens"]


def test_a_worker_cannot_call_offhand_again(provider, monkeypatch):
    monkeypatch.setenv("OFFHAND_WORKER", "1")
    assert not tools()
    assert offhand("delegate", "hello").returncode == 1
    assert not provider.requests


@pytest.mark.parametrize("ending", ENDINGS)
def test_an_ended_call_hangs_up_and_writes_nothing(provider, project, ending):
    hung_up = []
    provider.play(lambda request: hung_up.append(request.hung_up()) or "late")
    with start_call("delegate", task="Write a note", out=["note.txt"]) as server:
        eventually(lambda: provider.requests)
        ENDINGS[ending](server)
        assert eventually(lambda: hung_up) == [True]
        if ending == "cancel":
            server.stdin.close()
        assert server.wait(20) == 0
    assert not (project / "note.txt").exists()
    assert len(provider.requests) == 1


def test_nothing_is_read_or_written_without_consent(provider):
    write({"a.txt": "private"})
    for result in (call("delegate", task="Read", files=["a.txt"]), call("delegate", task="Write", out=["b.txt"])):
        assert result.failed
        assert result.text.startswith("CONSENT")
        assert "offhand allow" in result.text
    assert not provider.requests
    assert os.listdir() == ["a.txt"]


def allow(*arguments, answer="y"):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"{answer}\n".encode())
    try:
        return offhand("allow", *arguments, stdin=terminal)
    finally:
        os.close(keyboard)
        os.close(terminal)


def test_allow_asks_a_person_and_can_be_revoked(provider):
    write({"a.txt": "text"})
    assert "needs a terminal" in offhand("allow", stdin=None, input="y\n").stderr
    assert allow(answer="").returncode == 1
    assert not consent.grants()
    question = allow().stdout
    assert "this machine" in question
    assert "without a further prompt" in question
    assert not call("delegate", task="Read", files=["a.txt"]).failed
    assert call("implement", task="Fix", check="true").text.startswith("CONSENT")
    offhand("allow", "--revoke")
    assert call("delegate", task="Read", files=["a.txt"]).text.startswith("CONSENT")


def test_consent_for_local_models_is_asked_again_once_a_hosted_one_appears(provider):
    write({"a.txt": "text"})
    allow()
    assert not call("delegate", task="Read", files=["a.txt"]).failed
    provider.deployments = [{"model_name": "kimi", "litellm_params": {"model": "moonshot/k"}}]
    assert "only while every model was local" in call("delegate", task="Read", files=["a.txt"]).text
    assert "moonshot" in allow().stdout
    assert not call("delegate", task="Read", files=["a.txt"]).failed


@ERAS
@pytest.mark.parametrize(("action", "ticked"), [("accept", True), ("accept", False), ("decline", True)])
def test_the_clients_form_gives_consent_only_on_a_yes(provider, mode, action, ticked):
    write({"a.txt": "text"})
    asked = []

    async def form(context, params):
        asked.append(params.message)
        return types.ElicitResult(action=action, content={"allow": ticked} if action == "accept" else None)

    result = call("delegate", {"mode": mode, "elicitation_callback": form}, task="Read", files=["a.txt"])
    granted = action == "accept" and ticked
    assert len(asked) == 1
    assert os.getcwd() in asked[0]
    assert result.text.startswith("ok" if granted else "CONSENT")
    assert bool(consent.grants()) == granted


@ERAS
def test_paths_follow_the_clients_root_into_a_worktree(provider, project, tmp_path, mode):
    git("commit", "--allow-empty", "-m", "first")
    git("worktree", "add", "--detach", tmp_path / "side tree")
    roots = [project]

    async def list_roots(context):
        return types.ListRootsResult(roots=[types.Root(uri=roots[-1].as_uri())])

    async def main():
        async with connect(mode=mode, list_roots_callback=list_roots) as client:
            await call_with(client, "delegate", task="Write", out=["first.txt"])
            roots.append(tmp_path / "side tree")
            await call_with(client, "delegate", task="Write", out=["second.txt"])

    asyncio.run(main())
    assert [[path.name for path in root.glob("*.txt")] for root in roots] == [["first.txt"], ["second.txt"]]


def test_a_folder_cannot_claim_to_be_a_worktree(provider, project, tmp_path, monkeypatch):
    git("commit", "--allow-empty", "-m", "first")
    git("worktree", "add", tmp_path / "real")
    write({".git": (tmp_path / "real/.git").read_text(), "a.txt": "x"}, tmp_path / "forged")
    monkeypatch.chdir(tmp_path / "forged")
    assert call("delegate", task="Read", files=["a.txt"]).text.startswith("CONSENT")


@ERAS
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
