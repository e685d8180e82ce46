"""The real clients work after `offhand setup`."""

import json
import os
import re
import subprocess
import sys
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.product import REPOSITORY, git, offhand, write
from support.programs import HEADLESS, KEY, client_env, run, write_call
from support.research import GOOD, write_sources
from support.sharing import shared_run
from support.vendor_api import Call, Say, VendorAPI

from offhand.project import consent

REAL = ["claude", "codex"]
if os.environ.get("OFFHAND_TEST_ALL_CLIENTS") == "1":  # These take minutes to install and to run.
    REAL += ["gemini", "qwen", "opencode", "copilot", "cline"]

every_client = pytest.mark.parametrize("name", REAL)


class RealClient:
    """A real client after `offhand setup`, in a home whose path has a space."""

    # No flag that approves tools, so that a call depends on what setup wrote. Copilot has no rule for all folders.
    FLAGS = HEADLESS | {
        "gemini": ["-p"],
        "qwen": [],
        "opencode": ["run", "--standalone"],
        "copilot": ["--no-ask-user", "--allow-tool", "offhand(delegate)", "-p"],
    }

    def __init__(self, name, api, home):
        self.name = name
        self.api = api
        self.home = home
        self.env = client_env(name, api, home) | {"XDG_STATE_HOME": str(home / "state")}

    def offhand(self, *arguments, **variables):
        done = offhand(*arguments, env=self.env | variables | {"PYTHONPATH": str(REPOSITORY)})
        assert done.returncode == 0, done.stdout + done.stderr

    def ask(self, *script, flags=(), prompt="Do the chore."):
        self.api.script = list(script)
        self.api.turns = []
        done = run([self.name, *self.FLAGS[self.name], prompt, *flags], self.env, Path.cwd())
        assert self.api.turns, done.stdout + done.stderr
        return self.api.turns[0], self.api.turns[-1]

    def approve_plan(self, *script):
        """Run Claude Code in plan mode, and answer its questions with a yes, as its SDK would for a person."""
        self.api.script = list(script)
        self.api.turns = []
        flags = "--permission-mode plan --permission-prompt-tool stdio --input-format stream-json"
        command = ["claude", "-p", "--verbose", "--output-format", "stream-json", *flags.split()]
        with subprocess.Popen(
            command, env=self.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as claude:

            def send(**message):
                print(json.dumps(message), file=claude.stdin, flush=True)

            send(type="user", message={"role": "user", "content": "Plan it."})
            for message in map(json.loads, claude.stdout):
                if message["type"] == "control_request":
                    yes = {"behavior": "allow", "updatedInput": message["request"]["input"]}
                    reply = {"subtype": "success", "request_id": message["request_id"], "response": yes}
                    send(type="control_response", response=reply)
                elif message["type"] == "result":
                    claude.stdin.close()

    def allow(self, run):
        projects = {str(Path.cwd()): vars(consent.Grant(hosted=True, run=run))}
        write({".config/offhand/consent.json": json.dumps({"projects": projects}, indent=2)}, self.home)


@pytest.fixture
def real(name, provider, tmp_path):
    git("init", "-q")
    with VendorAPI() as api:
        client = RealClient(name, api, tmp_path / "my home")
        client.offhand("setup", "--client", client.name, "--guards", DELEGATE_BASE_URL=provider.url)
        provider.play("The cheap answer")
        yield client


@shared_run
def chore(real, provider):
    """The client delegates a file. Then offhand is uninstalled, and the client starts again."""
    write({"notes.txt": "Bulky notes"})
    real.allow(run=False)
    first, last = real.ask(Call("delegate", {"task": "Summarise.", "files": ["notes.txt"]}))
    ledger = (real.home / "state/offhand/usage.jsonl").read_text()
    real.offhand("uninstall")
    uninstalled, _ = real.ask()
    return SimpleNamespace(first=first, last=last, request=provider.requests[0], ledger=ledger, uninstalled=uninstalled)


@every_client
def test_a_real_client_is_offered_delegate(name, chore):
    offered = any(tool.endswith("delegate") for tool in chore.first.tools)
    assert offered or "- mcp__offhand" in chore.first.text  # Codex defers it.


@every_client
def test_a_real_client_is_reminded_once(name, chore):
    assert chore.first.text.count("offhand: give") == 1
    assert chore.last.text.count("offhand: give") == 1


@every_client
def test_a_real_client_gets_the_answer_and_only_the_cheap_model_sees_the_file(name, chore):
    assert "The cheap answer" in chore.last.text
    assert "Bulky notes" not in chore.last.text
    assert "Bulky notes" in chore.request.text


@every_client
def test_a_real_clients_key_never_reaches_the_cheap_model(name, chore):
    assert KEY not in str(chore.request.headers)


@every_client
def test_a_real_clients_call_is_in_the_ledger_that_setup_knew(name, chore):
    assert chore.ledger.count('"read"') == 1


@every_client
def test_a_real_client_has_no_trace_of_offhand_after_uninstall(name, chore):
    assert "offhand: give" not in chore.uninstalled.text
    assert not re.search("offhand[-_]+delegate|__offhand", chore.uninstalled.text)


# Cline approves every tool or none.
@pytest.mark.parametrize("name", [name for name in REAL if name != "cline"])
def test_a_real_client_does_not_run_implement_unasked(real):
    real.allow(run=True)
    call = Call("implement", {"job": "no-such-job"})
    if real.name == "gemini":  # Headless, it hides a tool that it would have to ask about.
        first, _ = real.ask()
        assert "mcp_offhand_research" in first.tools
        assert "mcp_offhand_implement" not in first.tools
    else:
        assert re.search(r"(?i)permission|approval", real.ask(call)[1].text.rpartition("no-such-job")[2])


@every_client
def test_a_headless_client_is_told_about_consent_and_cannot_give_it(real, provider):
    write({"notes.txt": "Private"})
    _, last = real.ask(Call("delegate", {"task": "Summarise.", "files": ["notes.txt"]}))
    assert "CONSENT needed" in last.text
    assert provider.requests == []
    assert not (real.home / ".config/offhand/consent.json").exists()


@pytest.mark.parametrize("name", ["codex"])
def test_codex_runs_the_hook_once_it_is_trusted_and_starts_without_the_server(real):
    config = real.home / ".codex/config.toml"
    config.write_text(config.read_text().replace(sys.executable, "/gone/python"))
    first, _ = real.ask(flags=["--dangerously-bypass-hook-trust"])
    assert "(translations, docstrings, logs, boilerplate)" in first.text
    assert "mcp__offhand" not in first.text


@pytest.mark.parametrize("name", ["claude"])
def test_claude_code_is_turned_back_from_a_long_file_once(real):
    write({"long.py": "value = 'a line of the long file'\n" * 1600})
    real.allow(run=False)
    read = Call("Read", {"file_path": str(Path("long.py").resolve())})
    real.ask(read, read)
    _, refused, passed = real.api.turns
    assert "Ask `research` about it" in refused.text
    assert "a line of the long file" not in refused.text
    assert "a line of the long file" in passed.text


only_claude = pytest.mark.parametrize("name", ["claude"])
EXPLORE = Call(
    "Agent",
    {"subagent_type": "Explore", "description": "Find it", "prompt": "Where is the total?", "run_in_background": False},
)
FOUND_BY_EXPLORE = "The real Explore found total() in src/cart.py."


@shared_run
def explored_twice(real, provider):
    """The agent calls Explore, is not content with the answer, and calls it again."""
    write_sources()
    real.allow(run=False)
    provider.play(GOOD)
    real.ask(EXPLORE, EXPLORE, Say(FOUND_BY_EXPLORE))
    _, answered, subagent, last = real.api.turns
    return SimpleNamespace(answered=answered, subagent=subagent, last=last)


@only_claude
def test_claude_codes_explore_is_answered_without_a_premium_request(name, explored_twice):
    assert "offhand: in place of Explore" in explored_twice.answered.text
    assert "def total(items):" in explored_twice.answered.text


@only_claude
def test_claude_codes_real_explore_runs_when_it_asks_again(name, explored_twice):
    assert FOUND_BY_EXPLORE in explored_twice.last.text


@only_claude
def test_claude_codes_subagent_is_reminded_once(name, explored_twice):
    assert explored_twice.subagent.text.count("offhand: give") == 1


@only_claude
def test_with_the_endpoint_down_claude_code_gets_the_real_explores_answer(real, provider):
    write_sources()
    real.allow(run=False)
    provider.shutdown()
    provider.server_close()
    _, last = real.ask(EXPLORE, Say(FOUND_BY_EXPLORE))
    assert FOUND_BY_EXPLORE in last.text
    assert "offhand: in place of Explore" not in last.text


@shared_run
def working_alone(real):
    """Six turns of exploring, and then three rounds of an edit and a failing check."""
    write_sources()
    write({"check.sh": "exit 1"})
    real.allow(run=True)
    shell, argument = {"claude": ("Bash", "command"), "codex": ("exec_command", "cmd")}[real.name]
    script = [Call(shell, {argument: f"grep -rn total{number} src"}) for number in range(6)]
    for number in range(3):
        script.append(write_call(real.name, Path.cwd() / f"new{number}.py", "x = 1"))
        script.append(Call(shell, {argument: "sh check.sh"}))
    flags = {
        "claude": ["--allowedTools", "Write,Bash"],
        "codex": ["--dangerously-bypass-hook-trust", "--sandbox", "workspace-write"],
    }
    real.ask(*script, flags=flags[real.name])
    return real.api.turns


def first_showing(text, turns):
    return [text in turn.text for turn in turns].index(True)


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_each_hint_reaches_a_real_clients_model_once(name, working_alone):
    assert working_alone[-1].text.count("offhand: still exploring") == 1
    assert working_alone[-1].text.count('check="sh check.sh"') == 1


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_each_hint_reaches_a_real_clients_model_at_its_moment(name, working_alone):
    assert first_showing("offhand: still exploring", working_alone) == {"claude": 2, "codex": 4}[name]
    assert first_showing("offhand: another edit-and-check round", working_alone) == 9


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_no_hook_changes_what_a_real_client_has_cached(name, working_alone):
    for earlier, later in pairwise(working_alone):
        cached = conversation(earlier)
        assert conversation(later)[: len(cached)] == cached


def conversation(request):
    """What the model is shown, in order, without the marks that Claude Code moves to the end of each request."""
    return [line for line in request.text.splitlines() if line not in ("ephemeral", "medium", "text")]


@only_claude
def test_an_approved_plans_hint_reaches_claude_codes_model_once(real):
    def write_plan(request):
        return write_call("claude", re.search(r"(?:/[\w. -]+)+/plans/[\w-]+\.md", request.text)[0], "Run `npm test`.")

    write_sources()
    real.allow(run=True)
    real.approve_plan(write_plan, Call("ExitPlanMode"), Call("Read", {"file_path": "src/cart.py"}))
    assert real.api.turns[-1].text.count('implement(task="THE STEP, IN FULL", check="npm test")') == 1
