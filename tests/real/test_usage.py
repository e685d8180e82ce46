"""On transcripts that the real Claude Code and Codex write, `offhand usage` agrees with the API and with ccusage."""

import json
import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.metered_api import MeteredAPI
from support.product import REPOSITORY, git, offhand, write
from support.programs import client_env, program, run
from support.sharing import shared_run
from support.vendor_api import Call, Say

from offhand.project import consent

NOTES = "".join(f"The {word} goes with the order.\n" for word in ("invoice", "parcel", "refund")) * 300
CHORE = Call("delegate", {"task": "Write notes", "out": ["notes.txt"]})
both_clients = pytest.mark.parametrize("name", ["claude", "codex"])


def claude_conversation(ask):
    explore = Call(
        "Agent", {"subagent_type": "Explore", "description": "Look", "prompt": "Look", "run_in_background": False}
    )
    ask([Call("Read", {"file_path": "long.txt"}), CHORE, explore, Say("Found."), Say("Done.")], "-p", "Start")
    ask([Say("Resumed.")], "-p", "Go on", "--continue")
    compaction = ask([Say("A summary.")], "-p", "/compact", "--continue")
    ask([Say("Compacted.")], "-p", "And on", "--continue")
    ask([Say("Forked.")], "-p", "Try another way", "--continue", "--fork-session")
    return compaction


def codex_conversation(ask):
    command = ["exec", "-c", 'mcp_servers.offhand.default_tools_approval_mode="approve"']
    ask([Call("exec_command", {"cmd": "cat long.txt"}), CHORE, Say("Done.")], *command, "Start")
    spawn = Call("spawn_agent", {"message": "Look", "task_name": "look"})
    ask([spawn, Call("wait_agent", {"timeout_ms": 10_000})], *command, "resume", "--last", "Go on")
    limit = ["-c", "model_auto_compact_token_limit=500"]
    return ask([Say("A summary."), Say("Done.")], *command, *limit, "resume", "--last", "And on")[:1]


@shared_run
def conversation(name, provider, home):
    """With a chore, a subagent, a resume and a compaction."""
    git("init", "-q")
    write({"long.txt": NOTES})
    consent.record(Path.cwd(), consent.Grant(hosted=True, run=False))
    provider.play(NOTES)
    with MeteredAPI() as api:
        env = client_env(name, api, home) | {"DELEGATE_BASE_URL": provider.url, "PYTHONPATH": str(REPOSITORY)}
        offhand("setup", "--client", name, env=env, check=True)

        def ask(script, *arguments):
            api.script = list(script)
            before = len(api.account)
            done = run([name, *arguments], env, Path.cwd())
            assert done.returncode == 0, done.stdout + done.stderr
            return api.account[before:]

        compaction = claude_conversation(ask) if name == "claude" else codex_conversation(ask)
    path = os.pathsep.join([str(program("ccusage")), env["PATH"]])
    peer = run(["ccusage", "daily", "--json", "--offline"], env | {"PATH": path}, Path.cwd())

    return SimpleNamespace(
        usage=json.loads(offhand("usage", "--json").stdout),
        savings=json.loads(offhand("savings", "--json").stdout),
        ccusage=json.loads(peer.stdout)["totals"],
        logged=[used for used in api.account if used not in compaction],
    )


@both_clients
def test_token_totals_equal_ccusages(name, conversation):
    names = ["inputTokens", "cacheCreationTokens", "cacheReadTokens", "outputTokens"]
    assert list(conversation.usage["tokens"].values()) == [conversation.ccusage[name] for name in names]


@both_clients
def test_token_totals_equal_what_the_api_billed_but_for_the_compaction(name, conversation):
    billed = sum(used.input + used.output for used in conversation.logged)
    assert sum(conversation.usage["tokens"].values()) == billed


@both_clients
def test_the_compaction_is_estimated(name, conversation):
    assert conversation.usage["estimated_unlogged_usd"] > 0


@both_clients
def test_nothing_is_unknown(name, conversation):
    assert [key for key in ("unknown_models", "unknown_rows", "damaged_lines") if conversation.usage[key]] == []


@both_clients
def test_the_read_the_subagent_and_offhand_are_among_the_causes(name, conversation):
    causes = conversation.usage["by_cause"]
    assert min(causes["reads"], causes["subagents"], causes["offhand"]) > 0.005


@both_clients
def test_the_ledger_finds_every_call_that_the_agent_made(name, conversation):
    figures = conversation.savings
    assert figures["measured"]["calls"] == figures["calls"]
    assert figures["measured"]["net_saved_usd"] > 0
