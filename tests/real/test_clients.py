"""The real clients work after `offhand setup`."""

import json
import os
import re
import sys
from pathlib import Path

import pytest
from support.product import REPOSITORY, git, offhand, write
from support.programs import HEADLESS, KEY, client_env, run
from support.vendor_api import Call, VendorAPI

from offhand.project import consent

REAL = ["claude", "codex"]
if os.environ.get("OFFHAND_TEST_ALL_CLIENTS") == "1":  # These take minutes to install and to run.
    REAL += ["gemini", "qwen", "opencode", "copilot", "cline"]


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
        self.name, self.api, self.home = name, api, home
        self.env = client_env(name, api, home) | {"XDG_STATE_HOME": str(home / "state")}

    def offhand(self, *arguments, **variables):
        done = offhand(*arguments, env=self.env | variables | {"PYTHONPATH": str(REPOSITORY)})
        assert done.returncode == 0, done.stdout + done.stderr

    def ask(self, *script, flags=(), prompt="Do the chore."):
        self.api.script, self.api.turns = list(script), []
        done = run([self.name, *self.FLAGS[self.name], prompt, *flags], self.env, Path.cwd())
        assert self.api.turns, done.stdout + done.stderr
        return self.api.turns[0], self.api.turns[-1]

    def allow(self, run):
        projects = {str(Path.cwd()): vars(consent.Grant(hosted=True, run=run))}
        write({".config/offhand/consent.json": json.dumps({"projects": projects}, indent=2)}, self.home)


@pytest.fixture
def real(request, provider, tmp_path):
    git("init", "-q")
    with VendorAPI() as api:
        client = RealClient(request.param, api, tmp_path / "my home")
        client.offhand("setup", "--client", client.name, "--guards", DELEGATE_BASE_URL=provider.url)
        provider.play("The cheap answer")
        yield client


@pytest.mark.parametrize("real", REAL, indirect=True)
def test_a_real_client_is_reminded_and_delegates_after_setup(real, provider):
    write({"notes.txt": "Bulky notes"})
    real.allow(run=False)
    first, last = real.ask(Call("delegate", {"task": "Summarise.", "files": ["notes.txt"]}))
    assert any(tool.endswith("delegate") for tool in first.tools) or "- mcp__offhand" in first.text  # Codex defers it.
    assert first.text.count("offhand: give") == last.text.count("offhand: give") == 1
    assert "The cheap answer" in last.text
    assert "Bulky notes" not in last.text
    assert "Bulky notes" in provider.requests[0].text
    assert KEY not in str(provider.requests[0].headers)
    assert (real.home / "state/offhand/usage.jsonl").read_text().count('"read"') == 1

    real.offhand("uninstall")
    assert "offhand: give" not in (text := real.ask()[0].text)
    assert not re.search("offhand[-_]+delegate|__offhand", text)


# Cline approves every tool or none.
@pytest.mark.parametrize("real", [name for name in REAL if name != "cline"], indirect=True)
def test_a_real_client_does_not_run_implement_unasked(real):
    real.allow(run=True)
    call = Call("implement", {"job": "no-such-job"})
    if real.name == "gemini":  # Headless, it hides a tool that it would have to ask about.
        first, _ = real.ask()
        assert "mcp_offhand_research" in first.tools
        assert "mcp_offhand_implement" not in first.tools
    else:
        assert re.search(r"(?i)permission|approval", real.ask(call)[1].text.rpartition("no-such-job")[2])


@pytest.mark.parametrize("real", REAL, indirect=True)
def test_a_headless_client_is_told_about_consent_and_cannot_give_it(real, provider):
    write({"notes.txt": "Private"})
    _, last = real.ask(Call("delegate", {"task": "Summarise.", "files": ["notes.txt"]}))
    assert "CONSENT needed" in last.text
    assert provider.requests == []
    assert not (real.home / ".config/offhand/consent.json").exists()


@pytest.mark.parametrize("real", ["codex"], indirect=True)
def test_codex_runs_the_hook_once_it_is_trusted_and_starts_without_the_server(real):
    config = real.home / ".codex/config.toml"
    config.write_text(config.read_text().replace(sys.executable, "/gone/python"))
    first, _ = real.ask(flags=["--dangerously-bypass-hook-trust"])
    assert "(translations, docstrings, logs, boilerplate)" in first.text
    assert "mcp__offhand" not in first.text


@pytest.mark.parametrize("real", ["claude"], indirect=True)
def test_claude_code_is_turned_back_from_a_long_file_once(real):
    write({"long.py": "value = 'a line of the long file'\n" * 1600})
    real.allow(run=False)
    read = Call("Read", {"file_path": str(Path("long.py").resolve())})
    real.ask(read, read)
    _, refused, passed = real.api.turns
    assert "Ask `research` about it" in refused.text
    assert "a line of the long file" not in refused.text
    assert "a line of the long file" in passed.text
