"""What release 0.2.0 stored still opens whole. That release wrote every file under version-2/."""

import os
import subprocess
from pathlib import Path

import pytest
from support.clients import claude_server, claude_settings, files_in, install_program
from support.hooks import event, output_of
from support.product import SERVER, call, commit_all, offhand, savings, write
from support.releases import restore_clients, restore_state
from support.shop import edit, worker

from offhand.core import config
from offhand.project import consent
from offhand.setup import client_checks, registration

CHORE = "55d98c7d"
LANDED = "9af4deac"
BLOCKED = "61ae7a80"
FAILED = "f23715c3"
TEST_TAX = """\
import unittest

from tax import rate


class Tax(unittest.TestCase):
    def test_rate(self):
        self.assertEqual(rate(), 7)
"""
PROJECT_AS_LEFT = {
    "note.txt": "Hello there, all of you\n",
    "colour.txt": "blue\n",
    "lint.txt": "a TODO\nb TODO\n",
    "tax.py": "def rate():\n    return 7\n",
    "test_tax.py": TEST_TAX,
}


@pytest.fixture(autouse=True)
def released_install(project):
    restore_state("version-2")
    write(PROJECT_AS_LEFT)
    for name in PROJECT_AS_LEFT:
        Path(name).chmod(0o644)
    commit_all(project)


@pytest.fixture
def clients(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.defpath}")
    for name in ("claude", "codex"):
        install_program(tmp_path / "bin", name)
    restore_clients("version-2")


def test_the_settings_open():
    settings = config.load()
    assert (settings.timeout, settings.max_rounds, settings.answer_explore) == (30, 1, False)
    assert settings.chain == ["deepseek", "flash"]
    assert (settings.base_url, settings.api_key) == ("http://127.0.0.1:33327", "made-up-key")
    assert settings.prices == {"flash": config.Rates(1, 1, 2)}
    assert settings.workers == {"mine": {"command": ["my-agent"]}}


def test_consent_opens(project):
    assert consent.grants() == {project: consent.Grant(hosted=True, run=True)}


def test_the_ledger_opens():
    figures = savings()
    assert (figures["calls"], figures["failed"], figures["skipped_lines"]) == (5, 2, 0)  # And five probes.
    assert figures["spent_usd"] == 0.00048


def test_the_ledger_keeps_the_amounts_that_it_recorded():
    assert savings()["net_saved_usd"] == pytest.approx(0.0304408 - 0.051208 - 0.00048)


def test_a_chore_can_be_undone():
    assert offhand("undo", CHORE).returncode == 0
    assert Path("note.txt").read_text() == "Helo there, all of you\n"


def test_a_landed_job_can_be_undone():
    assert offhand("undo", LANDED).returncode == 0
    assert Path("colour.txt").read_text() == "red\n"


@pytest.mark.parametrize(("job", "status"), [(LANDED, "OK"), (BLOCKED, "BLOCKED"), (FAILED, "FAIL")])
def test_each_job_is_listed_with_its_verdict(job, status):
    listed = next(line for line in offhand("jobs").stdout.splitlines() if line.startswith(job))
    assert status in listed


def test_a_landed_job_repeats_its_verdict():
    assert call("implement", job=LANDED).text.startswith("OK, landed uncommitted: colour.txt +1 -1\n")


def test_a_landed_job_knows_that_its_file_has_changed_since():
    write({"colour.txt": "green\n"})
    assert call("implement", job=LANDED).text.startswith("OK unverified")


def test_a_blocked_job_still_shows_what_it_asks():
    assert "self.assertEqual(rate(), 9)" in call("implement", job=BLOCKED).text


def test_a_kept_patch_can_be_read():
    assert "+    return 9" in offhand("diff", BLOCKED).stdout


@pytest.mark.usefixtures("shop")
def test_a_blocked_job_can_be_accepted():
    assert call("implement", job=BLOCKED, accept=True).text.startswith("OK")
    assert Path("tax.py").read_text() == "def rate():\n    return 9\n"
    assert Path("test_tax.py").read_text() == TEST_TAX.replace("7", "9")


@pytest.mark.usefixtures("shop")
def test_a_failed_job_goes_on_from_its_patch(provider):
    provider.play(worker(edit("lint.txt", "b TODO", "b done")))
    assert call("implement", job=FAILED, task="Finish b.").text.startswith("OK")
    assert Path("lint.txt").read_text() == "a done\nb done\n"


@pytest.mark.usefixtures("shop")
def test_a_follow_up_knows_what_the_failed_job_had_learnt(provider):
    provider.play(worker(edit("lint.txt", "b TODO", "b done")))
    call("implement", job=FAILED, task="Finish b.")
    assert "b is hard to fix." in provider.requests[0].text


def test_the_registered_server_is_still_there(home, clients):
    server = claude_server(home)
    assert [server["command"], *server["args"]] == SERVER


def test_the_command_on_the_path_still_runs(home, clients):
    assert subprocess.run(["sh", home / ".local/bin/offhand", "jobs"], capture_output=True).returncode == 0


def test_the_reminder_still_speaks_before_setup_is_run_again(home, clients):
    [group] = claude_settings(home)["hooks"]["UserPromptSubmit"]
    assert "delegate" in output_of(group["hooks"][0]["command"], event(), shell=True)


def test_the_doctor_finds_the_installed_reminders_sound(clients):
    sound = {diagnosis.check for diagnosis in client_checks.diagnose() if diagnosis.ok}
    assert {"Claude Code reminder", "Codex reminder"} <= sound


def test_setup_upgrades_the_clients_and_doubles_no_hook(home, clients):
    for name in ("claude", "codex"):
        registration.install(name, SERVER, guards=False)
    assert [check for check in client_checks.diagnose() if not check.ok] == []
    assert len(claude_settings(home)["hooks"]["UserPromptSubmit"]) == 1


def test_uninstall_clears_the_clients_files(home, clients):
    registration.uninstall()
    assert [name for name in files_in(home) if name.startswith((".claude", ".codex"))] == []


def test_setup_removes_the_explore_hook_and_adds_the_mod(home, clients):
    assert "run.py explore" in str(claude_settings(home)).replace("'", "")
    registration.install("claude", SERVER, guards=False)
    assert "explore" not in str(claude_settings(home)).replace(str(home), "")
    assert (home / ".claude/skills/offhand/hooks/mod.js").exists()
