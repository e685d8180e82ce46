"""What the server asks of an MCP client: its form for consent, and its roots."""

import asyncio
import os

import pytest
from mcp import types
from support.product import MODES, call, call_with, connect, git, write

from offhand.project import consent

pytestmark = pytest.mark.parametrize("mode", MODES)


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
