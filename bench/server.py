"""The server's own costs, side by side with the peer's, before a scripted model."""

import http.client
import json
import time
from contextlib import closing
from functools import partial
from pathlib import Path

from rig import Server, allow, compare, in_turns, medians, new_user, peer, show, timed

# isort: split
from support.product import SERVER
from support.provider import Provider

ANSWER = "The scripted answer."
TASK = "Summarise this in one line: " + "The meeting moved to Tuesday, and the budget was approved. " * 8
ROWS = 1_000_000


def delegate(server, times=1):
    return timed(server.call, "delegate", ANSWER, times, task=TASK)


def start_up(sides):
    def once(command, env):
        started = time.perf_counter()
        with Server(command, env) as server:
            server.ask("tools/list", {})
            return time.perf_counter() - started

    compare("start to tools/list", in_turns(41, *(partial(once, *side) for side in sides)), "peer", 0.95)


def overhead(provider, servers):
    def bare_request():
        body = json.dumps({"model": "flash", "messages": [{"role": "user", "content": TASK}]}).encode()
        with closing(http.client.HTTPConnection(*provider.server_address)) as connection:
            connection.request("POST", "/v1/chat/completions", body)
            connection.getresponse().read()

    rows = in_turns(501, *(partial(delegate, server) for server in servers), partial(timed, bare_request))
    bare = medians(rows)[-1]
    compare("a call's overhead", [(ours - bare, theirs - bare) for ours, theirs, _ in rows], "peer", 2)


def crowd(provider, servers):
    provider.play(lambda _: time.sleep(1) or ANSWER)
    rows = in_turns(5, *(partial(delegate, server, times) for server in servers for times in (64, 1)))
    compare("64 calls at once, 1 s model", [row[:2] for row in rows], "one", 1.3)
    compare("  the peer", [row[2:] for row in rows], "one", None)
    provider.play(ANSWER)


def tool_bytes(server):
    [listing] = server.ask("tools/list", {})
    return len(json.dumps(listing["tools"], ensure_ascii=False, separators=(",", ":")).encode())


def savings(command, env):
    """Extra peak memory and seconds, over copies of a row that the server wrote itself, spread over a year."""
    with Server(command, env) as server:
        ledger = Path(env["DELEGATE_LOG"])
        row = json.loads(ledger.read_text().splitlines()[0])
        now = int(time.time())
        before = server.peak_mb()
        with ledger.open("w") as file:
            file.writelines(json.dumps(row | {"ts": now - 31 * n}) + "\n" for n in range(ROWS, 0, -1))
        seconds = timed(server.call, "savings", f"{ROWS}|{ROWS:,}")
        ledger.unlink()
        return server.peak_mb() - before, seconds


def main():
    command, variables = peer()
    with Provider(ANSWER) as provider, new_user(provider) as env:
        sides = [
            (SERVER, env | {"DELEGATE_LOG": f"{env['HOME']}/offhand.jsonl"}),
            (command, env | variables | {"DELEGATE_LOG": f"{env['HOME']}/peer.jsonl"}),
        ]
        start_up(sides)
        with Server(*sides[0]) as ours, Server(*sides[1]) as theirs:
            overhead(provider, [ours, theirs])
            crowd(provider, [ours, theirs])
            show("tool list", f"peer {tool_bytes(theirs):,} B", tool_bytes(ours), 1600, "{:,} B")
            allow(env, run=True)
            show("  with research and implement", "", tool_bytes(ours), 3000, "{:,} B")
        extra, seconds = savings(*sides[0])
        peer_extra, peer_seconds = savings(*sides[1])
        show("savings, a million rows: extra memory", f"peer {peer_extra:.0f} MB", extra, 30, "{:.1f} MB")
        show("  its time", f"{seconds:.1f} s; peer {peer_seconds:.1f} s", seconds / peer_seconds)


if __name__ == "__main__":
    main()
