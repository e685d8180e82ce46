"""A call as a real MCP client meets it: progress, limits and cancellation."""

import asyncio

import pytest
from support.chores import ask
from support.product import MODES, connect, eventually
from support.wire import ENDINGS, start_call


@pytest.mark.parametrize("mode", MODES)
def test_a_call_goes_through_on_stdio_with_progress(provider, mode):
    progress = []
    provider.play(lambda request: eventually(lambda: "flash is working" in progress) and "done")

    async def note(count, total, message):
        progress.append(message)

    async def main():
        async with connect(stdio=True, mode=mode) as client:
            return await client.call_tool("delegate", {"task": "hello"}, progress_callback=note)

    result = asyncio.run(main())
    assert result.content[0].text.startswith("done")
    assert result.structured_content is None
    assert progress[-1] == "flash is working"


def test_input_over_the_limit_is_refused_before_any_request(provider):
    assert "10 MB" in ask(task="x" * 10_000_001).text
    assert not provider.requests
    assert not provider.gets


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
