"""A path that is spelled another way leads to the same file, under the same rules."""

import json
import os
from pathlib import Path

import pytest
from support.product import call, offhand, write

from offhand.core import paths
from offhand.project import client_consent, consent

pytestmark = pytest.mark.usefixtures("project")


def read(provider, name):
    provider.play("An answer.")
    return call("delegate", task="Summarise", files=[name])


def test_a_name_is_spelled_as_on_the_disk_only_where_the_disk_ignores_case():
    write({"src/Größe.py": ""})
    given = Path.cwd() / "SRC/GRÖßE.PY"
    expected = Path.cwd() / "src/Größe.py" if given.exists() else given
    assert str(paths.as_on_disk(given)) == str(expected)


def test_offhands_own_folder_is_not_written_in_another_letter_case(provider, home, monkeypatch):
    consent.record(home, consent.Grant(hosted=True))
    monkeypatch.chdir(home)
    assert "secret or private" in call("delegate", task="Write", out=[".CONFIG/OffHand/new.txt"]).text


def test_an_absolute_deny_rule_holds(provider):
    rule = f"Read(/{paths.without_drive_colon(Path.cwd().as_posix())}/notes.txt)"
    write({"notes.txt": "x", ".claude/settings.json": json.dumps({"permissions": {"deny": [rule]}})})
    assert "denied by Claude Code's settings" in read(provider, "notes.txt").text


def test_a_batch_file_can_be_taken_back(provider):
    provider.play("@echo hello")
    call("delegate", task="Write a greeting", out=["hello.bat"])
    assert "removed" in offhand("undo").stdout


def test_a_pipe_gets_utf_8(provider):
    provider.play("größer → 大")
    assert "größer → 大" in offhand("delegate", "Say it").stdout


@pytest.mark.windows
@pytest.mark.parametrize("name", ["nul", "docs/CON.txt", "notes.txt:hidden", ".env.", ".env ", ".env::$DATA"])
def test_a_reserved_name_is_refused(provider, name):
    assert "Windows reserves" in call("delegate", task="Write", out=[name]).text


@pytest.mark.windows
def test_a_device_path_is_refused(provider):
    write({"notes.txt": "x"})
    assert "is a device, or on another machine" in read(provider, f"\\\\?\\{Path.cwd()}\\notes.txt").text


@pytest.mark.windows
@pytest.mark.parametrize("spell", [str.upper, str.lower, lambda name: name.replace("\\", "/")])
def test_a_full_path_is_taken_in_any_case_and_with_either_slash(provider, spell):
    write({"docs/notes.txt": "x"})
    assert not read(provider, spell(os.path.abspath("docs/notes.txt"))).failed


@pytest.mark.windows
def test_a_glob_may_have_backslashes(provider):
    write({"docs/deep/notes.txt": "x"})
    assert not read(provider, "docs\\**\\*.txt").failed


@pytest.mark.windows
@pytest.mark.parametrize("colon", [":", "%3A"])
def test_a_clients_root_may_escape_its_drives_colon(colon):
    drive, _, rest = Path.cwd().as_posix().partition(":")
    assert client_consent.working_folder([f"file:///{drive.lower()}{colon}{rest}"], "", "") == Path.cwd()
