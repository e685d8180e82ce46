"""What release 0.1.0 stored still opens whole. That release wrote every file under version-1/."""

import json
from pathlib import Path

import pytest
from support.product import call, offhand, write
from support.releases import restore_state
from support.shop import worker

from offhand.core import config
from offhand.project import consent

CHORE = "ab049550"
AWAITING_ANSWER = "3eb6d3f0"
AWAITING_REVIEW = "4389818c"


@pytest.fixture(autouse=True)
def released_install(project):
    restore_state("version-1")


def test_the_settings_open():
    settings = config.load()
    assert settings.timeout == 30
    assert settings.chain == ["deepseek", "flash"]
    assert (settings.base_url, settings.api_key) == ("http://127.0.0.1:34843", "made-up-key")
    assert settings.prices == {"flash": config.Rates(1, 1, 2)}
    assert settings.workers == {"mine": {"command": ["my-agent"]}}


def test_consent_opens(project):
    assert consent.grants() == {project: consent.Grant(hosted=True, run=True)}


def test_the_ledger_opens():
    figures = json.loads(offhand("savings", "--json").stdout)
    assert (figures["calls"], figures["failed"], figures["skipped_lines"]) == (10, 3, 0)
    assert figures["spent_usd"] == 0.00024


def test_the_ledger_keeps_the_amounts_that_it_recorded():
    figures = json.loads(offhand("savings", "--json").stdout)
    assert figures["net_saved_usd"] == pytest.approx(0.000168 - 0.003748 - 0.00024)


def test_an_undo_record_takes_its_job_back():
    write({"note.txt": "Hello there, all of you\n"})
    Path("note.txt").chmod(0o644)
    assert offhand("undo", CHORE).returncode == 0
    assert Path("note.txt").read_text() == "Helo there, all of you\n"


def test_a_job_that_awaits_its_review_lands_both_steps(provider):
    provider.play('{"verdict": "ok"}')
    assert offhand("verify", AWAITING_REVIEW).returncode == 0
    assert [Path(name).read_text() for name in ("a.txt", "b.txt")] == ["made\n", "made\n"]


def test_a_job_that_awaits_an_answer_still_shows_its_question():
    assert call("implement", job=AWAITING_ANSWER).text.startswith("BLOCKED deepseek asks: Which colour?")


def test_a_job_that_awaits_an_answer_goes_on_from_its_draft(provider):
    provider.play(worker(("list_files", {})))
    assert call("implement", job=AWAITING_ANSWER, task="Blue.").text.startswith("OK")
    assert Path("c.txt").read_text() == "made\n"


def test_a_kept_patch_can_be_accepted():
    assert call("implement", job=AWAITING_REVIEW, accept=True).text.startswith("OK unverified")
    assert [Path(name).read_text() for name in ("a.txt", "b.txt")] == ["made\n", "made\n"]
