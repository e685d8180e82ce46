"""The mod in the real Claude Code, headless and in a terminal. The premium and the cheap models are scripted."""

import json
import re
import signal
import subprocess
import time
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from support.product import SERVER, configure, eventually, offhand
from support.programs import client_env, run
from support.provider import use
from support.screen import Screen
from support.sharing import shared_run
from support.shop import FIX, FIXED, untouched, worker
from support.vendor_api import Call, Fail, Say, Usage, VendorAPI

from offhand.project import consent
from offhand.setup import client_checks, registration

TASK = "total() drops the first price"
CONSTRAINT = "Never use tabs."
NOTE = "offhand: this note stands for the conversation"
CITED = "It is in cart.py:1 `def total(`."
READ = Call("Read", {"file_path": "cart.py"})
OWN_SUMMARY = Say("<summary>Claude's own summary.</summary>")


class LongConversation(VendorAPI):
    """Reports a context of 141,000 tokens, until a note has taken its place."""

    def usage(self, request, reply):
        return Usage(20_000 if NOTE in request.text else 141_000, 10_000, 50)


class Claude:
    def __init__(self, api, env):
        self.api = api
        self.env = env

    def ask(self, prompt, *script, flags=()):
        self.api.script = list(script)
        self.api.turns = []
        done = run(["claude", "-p", prompt, *flags], self.env, Path.cwd())
        return done.stdout + done.stderr

    def subscribe(self):
        del self.env["ANTHROPIC_API_KEY"]
        self.env["CLAUDE_CODE_OAUTH_TOKEN"] = "made-up-token"


@pytest.fixture
def claude(shop, provider, home, monkeypatch):
    with LongConversation() as api:
        env = client_env("claude", api, home) | {"DELEGATE_BASE_URL": provider.url}
        monkeypatch.setenv("PATH", env["PATH"])
        registration.install("claude", SERVER, guards=False)
        grant()
        yield Claude(api, env)


def grant(**more):
    consent.record(Path.cwd(), consent.Grant(hosted=True, run=True, check=FIXED, **more))


def at_the_limit():
    reset = str(int(time.time()) + 7200)
    limits = {"status": "rejected", "reset": reset, "representative-claim": "five_hour"}
    limits |= {"5h-status": "rejected", "5h-utilization": "1.0", "5h-reset": reset}
    headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in limits.items()}
    return Fail(429, "The limit is reached.", headers | {"x-should-retry": "false"})


def hang(request):
    request.hung_up(60)


def explore(number):
    return Call("Agent", {"subagent_type": "Explore", "description": f"Find {number}", "prompt": f"Total {number}?"})


def test_the_mod_calls_no_model_and_reads_no_credential(claude, home):
    report = run(["claude", "plugin", "validate", "--json", str(home / ".claude/skills/offhand")], claude.env, home)
    (uses,) = [module["uses"] for part in json.loads(report.stdout)["contents"] for module in part["modules"]]
    assert uses["calls"] == [
        *("clock.after", "clock.sleep", "command.register", "command.run", "env.set", "mcp.connect"),
        *("process.hookEnv", "process.spawn", "session.cwd", "session.id", "session.info", "session.messages"),
        *("session.root", "session.usage", "tool.check", "ui.log", "ui.status"),
    ]
    assert uses["env"] == {"reads": [], "writes": ["CLAUDE_CODE_AUTO_COMPACT_WINDOW"]}


def doctors_word():
    return next(check for check in client_checks.diagnose() if check.check == "Claude Code /off")


def test_the_doctor_sees_whether_the_mod_loads(claude, home):
    assert doctors_word().detail == "the mod loads"
    settings = home / ".claude/settings.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"disableAllHooks": True}))
    assert not doctors_word().ok


@shared_run
def in_a_terminal(claude, provider):
    """Three Explores, a compaction, and then the limit, at which `/off` is interrupted and later carries on."""
    seen = SimpleNamespace()
    api = claude.api
    grant(conversations=True)
    claude.subscribe()
    with Screen(claude.env) as screen:
        provider.play(CITED)
        api.script = [[explore(1), explore(2), explore(3)], Say("Explored.")]
        screen.enter(CONSTRAINT)
        seen.explored = screen.wait_for("Explored.")

        provider.play("The cheap summary.")
        screen.enter("/compact")
        seen.compacted = screen.wait_for("Compacted")
        seen.premium_requests = len(api.turns)

        api.script = [at_the_limit()]
        screen.enter("Mend the total.")
        seen.limited = screen.wait_for("still works")
        seen.after_compaction = api.turns[-1]
        refused = len(api.requests)

        provider.play("A note.", use(FIX), hang)
        screen.enter(f"/off {TASK}")
        seen.working = screen.wait_for("turn 2")
        screen.press("Escape")
        seen.interrupted = screen.wait_for("STOPPED")
        seen.jobs = eventually(lambda: "running" not in (listed := offhand("jobs").stdout) and listed)
        seen.untouched = untouched()

        provider.play("A note.", worker(FIX))
        screen.enter("/off")
        seen.carried_on = screen.wait_for("To take it back")
        seen.cart = Path("cart.py").read_text()
        seen.requests_by_off = api.requests[refused:]
    return seen


def test_three_explores_show_as_done_by_offhand(in_a_terminal):
    assert "3 Explore agents finished" in in_a_terminal.explored
    assert in_a_terminal.explored.count("offhand: a cheap model answered Explore") == 3
    assert "error" not in in_a_terminal.explored


def test_neither_explore_nor_compaction_makes_a_premium_request(in_a_terminal):
    assert in_a_terminal.premium_requests == 2


def test_a_compaction_shows_one_line_and_not_its_note(in_a_terminal):
    assert re.search(r"offhand: 141k → \d\dk tokens, no quota used", in_a_terminal.compacted)
    assert "The cheap summary." not in in_a_terminal.compacted


def test_a_constraint_from_the_first_prompt_reaches_the_request_after_a_compaction(in_a_terminal):
    assert CONSTRAINT in in_a_terminal.after_compaction.text
    assert "Explored." not in in_a_terminal.after_compaction.text


def test_at_the_limit_one_line_says_until_when(in_a_terminal):
    assert len(re.findall(r"offhand: Claude is at its limit until \w+ \d\d:\d\d", in_a_terminal.limited)) == 1


def test_off_shows_progress(in_a_terminal):
    assert "offhand: deepseek: turn 2" in in_a_terminal.working


def test_an_interrupted_off_lands_nothing_and_names_the_job_that_keeps_its_patch(in_a_terminal):
    assert in_a_terminal.untouched
    assert "STOPPED, patch kept" in in_a_terminal.jobs
    assert f"/off {in_a_terminal.jobs[:8]}" in in_a_terminal.interrupted


def test_off_alone_lands_the_last_request_while_the_api_refuses_everything(in_a_terminal):
    assert "Carry on with this request: Mend the total." in in_a_terminal.carried_on
    assert "sum(prices)" in in_a_terminal.cart
    assert in_a_terminal.requests_by_off == []


@shared_run
def headless(claude, provider):
    """Without the grant for conversations: a turn, `/off` in plan mode and at the limit, a turn and a compaction."""
    seen = SimpleNamespace()
    claude.ask(CONSTRAINT)
    provider.play(lambda request: worker(FIX)(request) if "edit_file" in str(request.body["tools"]) else CITED)
    seen.planning = claude.ask(f"/off {TASK}", flags=["--continue", "--permission-mode", "plan"])
    seen.landed = claude.ask(f"/off {TASK}", at_the_limit(), flags=["--continue"])
    seen.requests_by_off = claude.api.turns
    claude.ask("/compact", OWN_SUMMARY, flags=["--continue"])
    seen.compaction = claude.api.turns[0]
    seen.sent = "".join(request.text for request in provider.requests)
    return seen


def test_in_plan_mode_off_only_reads(headless):
    assert "It could only read. To let it change files, leave plan mode." in headless.planning


def test_headless_off_lands_a_fix_with_no_premium_request(headless):
    assert "OK, landed uncommitted: cart.py" in headless.landed
    assert headless.requests_by_off == []


def test_the_agent_later_sees_the_task_and_its_receipt(headless):
    assert f"offhand: /off {TASK}" in headless.compaction.text
    assert "landed uncommitted: cart.py" in headless.compaction.text


def test_with_no_grant_no_conversation_reaches_the_endpoint(headless):
    assert CONSTRAINT in headless.compaction.text
    assert CONSTRAINT not in headless.sent


@shared_run
def interrupted(claude, provider):
    """A headless `/off` gets Ctrl-C after its first edit."""
    provider.play(use(FIX), hang)
    with subprocess.Popen(["claude", "-p", f"/off {TASK}"], env=claude.env, stdin=subprocess.DEVNULL) as client:
        eventually(lambda: len(provider.requests) == 2)
        (variables,) = [child.environ() for child in psutil.Process(client.pid).children() if "mod" in child.cmdline()]
        client.send_signal(signal.SIGINT)
    jobs = eventually(lambda: "running" not in (listed := offhand("jobs").stdout) and listed)
    return SimpleNamespace(variables=variables, jobs=jobs, untouched=untouched())


def test_a_headless_off_that_is_interrupted_lands_nothing(interrupted):
    assert "STOPPED, patch kept" in interrupted.jobs
    assert interrupted.untouched


def test_the_mods_python_does_not_get_the_clients_key(interrupted):
    assert interrupted.variables["ANTHROPIC_API_KEY"] == ""


@shared_run
def past_the_threshold(claude, provider):
    """A turn passes `compact_at_tokens`. Then the cheap endpoint goes down, and the person compacts."""
    seen = SimpleNamespace()
    grant(conversations=True)
    configure("compact_at_tokens = 100000\n")
    provider.play("The cheap summary.")
    claude.ask(CONSTRAINT, READ, lambda _: time.sleep(2) or READ, READ, Say("Done."))
    seen.turns = claude.api.turns
    provider.shutdown()
    provider.server_close()
    claude.ask("/compact", OWN_SUMMARY, flags=["--continue"])
    claude.ask("Go on.", flags=["--continue"])
    seen.later = claude.api.turns[-1]
    return seen


def test_the_threshold_compacts_in_mid_turn_with_no_premium_request(past_the_threshold):
    assert len(past_the_threshold.turns) == 4
    assert "The cheap summary." in past_the_threshold.turns[-1].text
    assert CONSTRAINT in past_the_threshold.turns[-1].text


def test_with_the_endpoint_down_the_client_writes_its_own_summary(past_the_threshold):
    assert "Claude's own summary." in past_the_threshold.later.text


def test_a_conversation_that_has_lain_idle_is_compacted_unasked(claude, provider, home):
    grant(conversations=True)
    configure("compact_when_idle = true\n")
    claude.ask(CONSTRAINT)
    (transcript,) = home.glob(".claude/projects/*/*.jsonl")
    transcript.write_text(re.sub(r'("timestamp":")\d{4}', r"\g<1>2025", transcript.read_text()))
    with Screen(claude.env, "--resume", transcript.stem) as screen:
        screen.wait_for("tokens, no quota used")
    assert len(claude.api.turns) == 1


@pytest.mark.parametrize("obstacle", ["mcp__offhand__research", "Agent", "server off"])
def test_explore_sends_nothing_past_an_ask_rule_or_with_the_server_off(claude, provider, home, obstacle):
    flags = ["--settings", json.dumps({"permissions": {"ask": [obstacle]}})]
    if obstacle == "server off":  # As /mcp stores it.
        state = json.loads((home / ".claude.json").read_text())
        state["projects"] = {str(Path.cwd()): {"disabledMcpServers": ["offhand"]}}
        (home / ".claude.json").write_text(json.dumps(state))
        flags = []
    provider.play(CITED)
    claude.ask("Look.", Call("Agent", explore(1).args | {"run_in_background": False}), Say("Found."), flags=flags)
    assert len(claude.api.turns) > 1
    assert provider.requests == []


def work_in_a_worktree(claude, provider, *flags):
    provider.play(worker(FIX))
    arguments = {"description": "Fix", "prompt": "Fix", "isolation": "worktree", "run_in_background": False}
    script = [Call("Agent", arguments), Call("implement", {"task": TASK})]
    claude.ask("Fix it.", *script, flags=["--allowedTools", "mcp__offhand", *flags])
    assert "sum(prices[1:])" in Path("cart.py").read_text()
    return claude.api.turns[2].text


def test_a_subagents_job_lands_in_its_own_worktree(claude, provider):
    work_in_a_worktree(claude, provider)
    (cart,) = Path.cwd().glob(".claude/worktrees/*/cart.py")
    assert "sum(prices)" in cart.read_text()


def test_without_the_mod_that_job_is_refused_and_the_reminder_still_comes(claude, provider, home):
    (home / ".claude/skills/offhand/hooks/mod.js").unlink()
    shown = work_in_a_worktree(claude, provider)
    assert "offhand cannot tell who is calling" in shown
    assert "offhand: give" in shown
