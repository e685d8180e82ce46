"""The reminder and the two guards, run as a client runs them."""

import hashlib
import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest
import yaml
from support.product import REPOSITORY, SERVER, call, git, write
from support.programs import unavailable
from support.shop import edit, worker

from offhand.core import storage
from offhand.jobs.plan import read_plan
from offhand.project import client, consent
from offhand.setup import registration

LONG = "a line of a very long file\n" * 3000
CHECK = "pytest tests/test_cart.py"


def remind(*arguments, prompt="Hello", **variables):
    # Without a PATH, anything but a builtin would fail.
    env = os.environ | {"PATH": "/nowhere"} | variables
    command = ["/bin/sh", REPOSITORY / "hooks/delegate-reminder.sh", *arguments]
    done = subprocess.run(command, input=json.dumps({"prompt": prompt}), env=env, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.parametrize("runs", [[], [False], [False, True]])
def test_the_reminder_is_short_and_teaches_just_the_listed_tools(runs):
    consent.record(Path("/revoked"), None)
    for number, run in enumerate(runs):
        consent.record(Path(f"/project {number}"), consent.Grant(hosted=True, run=run))
    text = remind()
    assert len(text) <= 240
    assert "by path" in text
    assert "Never read a file and then delegate it" in text
    taught = [tool for tool in ("delegate", "research", "implement") if f"`{tool}`" in text]
    assert taught == [tool for tool in client.listed_tools() if tool != "savings"]
    assert len(taught) == 1 + len(runs)


def test_the_reminder_finds_consent_where_the_server_does(tmp_path):
    write({"offhand/consent.json": '{"projects":{"/ci":{"hosted":true,"run":true}}}'})
    assert "`implement`" in remind(XDG_CONFIG_HOME=os.getcwd())
    assert "`implement`" not in remind(XDG_CONFIG_HOME=".")


def test_each_client_gets_the_reminder_in_its_own_form():
    text = remind("claude").strip()
    for name, event in (("codex", "UserPromptSubmit"), ("qwen", "UserPromptSubmit"), ("gemini", "BeforeAgent")):
        assert json.loads(remind(name)) == {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}
    assert json.loads(remind("copilot")) == {"additionalContext": text}
    assert json.loads(remind("cursor")) == {"continue": True, "additional_context": text}


def test_the_reminder_is_silent_for_a_worker_and_after_qwens_tool_results():
    assert remind(OFFHAND_WORKER="1") == remind("qwen", prompt="") == ""
    assert remind("qwen", prompt='What does "prompt": "" mean?')


def test_the_plugins_reminder_gives_way_to_the_one_from_setup():
    assert remind("plugin")
    registration.install_reminder(SERVER)
    assert remind("plugin") == ""
    registration.uninstall()
    assert remind("plugin")


@pytest.fixture
def guard(home, tmp_path, monkeypatch):
    """Run the command that setup registers, and return its reason for turning a call back."""
    write({"bin/claude": "#!/bin/sh\n", "server.py": ""}, tmp_path)
    (tmp_path / "bin/claude").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    registration.install("claude", [SERVER[0], str(tmp_path / "server.py")], guards=True)
    groups = json.loads((home / ".claude/settings.json").read_text())["hooks"]["PreToolUse"]
    commands = {group["matcher"]: group["hooks"][0]["command"] for group in groups}

    def ask(tool, session="one", cwd=".", **arguments):
        event = {"session_id": session, "cwd": os.path.abspath(cwd), "tool_name": tool, "tool_input": arguments}
        done = subprocess.run(commands[tool], shell=True, input=json.dumps(event), capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout and json.loads(done.stdout)["hookSpecificOutput"]["permissionDecisionReason"]

    return ask


def test_a_whole_read_of_a_long_file_is_turned_back_once_in_each_session(project, guard):
    write({"src/long.py": LONG})
    path = str(project / "src/long.py")
    assert "`research`" in guard("Read", file_path=path, cwd="src")
    assert not guard("Read", file_path=path)
    assert "`delegate`" in guard("Read", file_path=path, session="two")


def test_other_reads_pass(project, guard, tmp_path):
    write({"long.py": LONG, "short.py": LONG[:20_000], "long.PDF": LONG, "../project-2/long.py": LONG})
    (project / "link.py").symlink_to(tmp_path / "project-2/long.py")
    for name in ("short.py", "long.PDF", "../project-2/long.py", "link.py", "missing.py"):
        assert not guard("Read", file_path=name)
    assert not guard("Read", file_path="long.py", limit=100)
    assert not guard("Read", file_path="long.py", offset=0)
    assert guard("Read", file_path="long.py")


def test_the_read_guard_covers_a_worktree(project, guard, tmp_path):
    write({"long.py": LONG})
    git("add", ".")
    git("commit", "-qm", "first")
    git("worktree", "add", tmp_path / "tree")
    assert guard("Read", file_path=str(tmp_path / "tree/long.py"))


@pytest.mark.parametrize("fault", ["server gone", "hook gone", "consent damaged", "no state folder", "worker"])
def test_everything_passes_when_offhand_cannot_help(project, guard, tmp_path, monkeypatch, fault):
    write({"long.py": LONG})
    assert guard("Read", file_path="long.py", session="before")
    if fault == "server gone":
        (tmp_path / "server.py").unlink()
    elif fault == "hook gone":
        shutil.rmtree(storage.data_dir())
    elif fault == "consent damaged":
        consent.consent_file().write_text("{")
    elif fault == "no state folder":
        monkeypatch.setenv("XDG_STATE_HOME", str(project / "long.py"))
    else:
        monkeypatch.setenv("OFFHAND_WORKER", "1")
    assert not guard("Read", file_path="long.py")


def moment():
    """A time that the file system's coarse clock puts after all earlier writes and before all later ones."""
    time.sleep(0.02)
    now = time.time_ns()
    time.sleep(0.02)
    return now


@pytest.fixture
def land(project):
    """Land a change and leave the record of its OK."""
    write({"src/cart.py": "", "src/tax.py": "", "docs/a.md": "", "docs/b.md": "", ".gitignore": "build/\n"})
    write({"build/log": "", "vendor/lib/code.py": ""})
    git("init", "-q", cwd=project / "vendor/lib")

    def land(meanwhile=lambda: None):
        proof = {"check": CHECK, "folder": str(project), "job": "j1", "started_ns": moment()}
        meanwhile()
        write(landed := {"src/cart.py": "fixed", "tests/test_cart.py": "new"})
        proof |= {"landed_ns": moment(), "landed": list(landed)}
        write({f"proved/{hashlib.sha256(bytes(project)).hexdigest()}": json.dumps(proof)}, storage.state_dir())

    return land


@pytest.mark.parametrize("command, cwd", [(CHECK, "."), (f"cd .. && {CHECK} 2>&1 | tail -n 20", "src")])
def test_a_rerun_of_a_proved_check_is_turned_back_once(guard, land, command, cwd):
    land()
    write({"build/log": "Git ignores this."})
    assert not guard("Bash", command="pytest")
    assert not guard("Bash", command=f"{CHECK} && make")
    assert not guard("Bash", command=CHECK, cwd="src")
    assert "job j1" in guard("Bash", command=command, cwd=cwd)
    assert not guard("Bash", command=command, cwd=cwd)


CHANGES = {
    "edit": lambda: write({"src/tax.py": "edited"}),
    "edit of a landed file": lambda: write({"src/cart.py": "edited"}),
    "edit in a nested repository": lambda: write({"vendor/lib/code.py": "edited"}),
    "new file": lambda: write({"src/new.py": ""}),
    "deletion": lambda: os.unlink("docs/a.md"),
    "deleted folder": lambda: shutil.rmtree("docs"),
    "mode": lambda: os.chmod("src/tax.py", 0o755),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_rerun_passes_after_any_change(guard, land, change):
    land()
    CHANGES[change]()
    assert not guard("Bash", command=CHECK)


def test_a_rerun_passes_after_an_edit_made_during_the_job(guard, land):
    land(meanwhile=CHANGES["edit"])
    assert not guard("Bash", command=CHECK)


def test_a_rerun_passes_long_after_the_ok(guard, land):
    land()
    os.utime(next((storage.state_dir() / "proved").iterdir()), (0, time.time() - 3600))
    assert not guard("Bash", command=CHECK)


def test_a_real_ok_leaves_the_record_that_the_guard_reads(project, provider, guard):
    if not shutil.which("bwrap"):
        unavailable("bubblewrap is not installed")
    write({"src/price.txt": "old\n", "README.md": ""})
    check = "grep -q new src/price.txt"
    moment()
    provider.play(worker(edit("src/price.txt", "old", "new")))
    assert call("implement", task="Change the price.", check=check).text.startswith("OK")
    assert "Trust the OK" in guard("Bash", command=check)


def test_the_skills_example_is_a_valid_plan():
    write({"PLAN.md": (REPOSITORY / "SKILL.md").read_text().split("```markdown\n")[1].split("```")[0]})
    assert [step.check for step in read_plan(Path("PLAN.md"))] == ["pytest tests/test_discounts.py", "pytest tests"]


def test_the_skill_has_valid_front_matter_and_teaches_every_verdict():
    _, front, body = (REPOSITORY / "SKILL.md").read_text().split("---\n", 2)
    assert yaml.safe_load(front)["name"] == "offhand"
    assert len(yaml.safe_load(front)["description"]) <= 1024
    verdicts = "OK PARTIAL FAIL BLOCKED CONFLICT BUDGET TIMEOUT CONSENT RUNNING"
    assert [word for word in verdicts.split() if word not in body] == []
