"""The two guards, through the commands that setup registers."""

import os
import shutil
import time

import pytest
from support.clients import claude_settings, install_program
from support.hooks import event, output_of
from support.product import REPOSITORY, SERVER, call, git, write
from support.programs import unavailable
from support.shop import edit, worker

from offhand.core import storage
from offhand.implement.proved import note_proof
from offhand.project import consent
from offhand.setup import registration

LONG = "a line of a very long file\n" * 3000
CHECK = "pytest tests/test_cart.py"


@pytest.fixture
def guard(home, tmp_path, monkeypatch):
    """Ask the guard about a call. It prints nothing unless it turns the call back."""
    install_program(tmp_path / "bin", "claude")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    (tmp_path / "clone").symlink_to(REPOSITORY)
    registration.install("claude", [SERVER[0], str(tmp_path / "clone/server.py")], guards=True)
    groups = claude_settings(home)["hooks"]["PreToolUse"]
    commands = {group["matcher"]: group["hooks"][0]["command"] for group in groups}

    def ask(tool, session="one", cwd=".", **arguments):
        given = event(cwd, session_id=session, tool_name=tool, tool_input=arguments)
        return output_of(commands[tool], given, shell=True)

    return ask


def test_a_whole_read_of_a_long_file_is_turned_back_to_the_tools(project, guard):
    write({"src/long.py": LONG})
    output = guard("Read", file_path=str(project / "src/long.py"), cwd="src")
    assert '"permissionDecision": "deny"' in output
    assert "`research`" in output
    assert "`delegate`" in output


def test_a_long_read_is_turned_back_once_in_each_session(project, guard):
    write({"long.py": LONG})
    assert guard("Read", file_path="long.py")
    assert not guard("Read", file_path="long.py")
    assert guard("Read", file_path="long.py", session="two")


@pytest.mark.parametrize("name", ["short.py", "long.PDF", "../project-2/long.py", "link.py", "missing.py"])
def test_a_read_of_any_other_file_passes(project, guard, tmp_path, name):
    write({"short.py": LONG[:20_000], "long.PDF": LONG, "../project-2/long.py": LONG})
    (project / "link.py").symlink_to(tmp_path / "project-2/long.py")
    assert not guard("Read", file_path=name)


def test_a_ranged_read_passes_and_does_not_count_as_the_once(project, guard):
    write({"long.py": LONG})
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
    faults = {
        "server gone": (tmp_path / "clone").unlink,
        "hook gone": lambda: shutil.rmtree(storage.data_dir()),
        "consent damaged": lambda: consent.consent_file().write_text("{"),
        "no state folder": lambda: monkeypatch.setenv("XDG_STATE_HOME", str(project / "long.py")),
        "worker": lambda: monkeypatch.setenv("OFFHAND_WORKER", "1"),
    }
    write({"long.py": LONG})
    assert guard("Read", file_path="long.py", session="before")
    faults[fault]()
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
        started = moment()
        meanwhile()
        landed = {"src/cart.py": "fixed", "tests/test_cart.py": "new"}
        write(landed)
        moment()
        note_proof(project, CHECK, "j1", list(landed), started)
        moment()

    return land


@pytest.mark.parametrize("command, cwd", [(CHECK, "."), (f"cd .. && {CHECK} 2>&1 | tail -n 20", "src")])
def test_a_rerun_of_a_proved_check_is_turned_back_once(guard, land, command, cwd):
    land()
    assert "job j1" in guard("Bash", command=command, cwd=cwd)
    assert not guard("Bash", command=command, cwd=cwd)


def test_a_change_that_git_ignores_does_not_count(guard, land):
    land()
    write({"build/log": "Git ignores this."})
    assert guard("Bash", command=CHECK)


@pytest.mark.parametrize("command, cwd", [("pytest", "."), (f"{CHECK} && make", "."), (CHECK, "src")])
def test_any_other_command_passes_and_does_not_count_as_the_once(guard, land, command, cwd):
    land()
    assert not guard("Bash", command=command, cwd=cwd)
    assert guard("Bash", command=CHECK)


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


def test_a_rerun_passes_long_after_the_ok(project, guard, monkeypatch):
    started = moment()
    an_hour_ago = started - 3600 * 10**9
    with monkeypatch.context() as patch:
        patch.setattr(time, "time_ns", lambda: an_hour_ago)
        note_proof(project, CHECK, "old", [], started)
    assert not guard("Bash", command=CHECK)
    note_proof(project, CHECK, "new", [], started)
    assert guard("Bash", command=CHECK)


def test_a_real_ok_leaves_the_record_that_the_guard_reads(project, provider, guard):
    if not shutil.which("bwrap"):
        unavailable("bubblewrap is not installed")
    write({"src/price.txt": "old\n", "README.md": ""})
    check = "grep -q new src/price.txt"
    moment()
    provider.play(worker(edit("src/price.txt", "old", "new")))
    assert call("implement", task="Change the price.", check=check).text.startswith("OK")
    assert "Trust the OK" in guard("Bash", command=check)
