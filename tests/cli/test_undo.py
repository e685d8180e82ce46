"""`offhand undo`."""

import json
import os
from pathlib import Path

import pytest
from support.product import call, offhand, write

pytestmark = pytest.mark.usefixtures("provider", "project")


@pytest.fixture
def undone():
    """An undo of a job that wrote four files, one of which the user has changed since."""
    write({"a.txt": "a\n", "b.txt": "b\n"})
    call("delegate", task="Edit", files=["*.txt"], out=["{path}", "new/{name}"])
    write({"b.txt": "mine\n"})
    return offhand("undo")


def test_undo_restores_what_a_job_changed_and_removes_what_it_made(undone):
    assert Path("a.txt").read_text() == "a\n"
    assert not Path("new").exists()


def test_undo_refuses_a_changed_file(undone):
    assert undone.returncode == 1
    assert "b.txt changed" in undone.stdout
    assert Path("b.txt").read_text() == "mine\n"


def test_a_path_is_no_job_id():
    assert "not a job id" in offhand("undo", "../..").stderr


def test_undo_gets_past_a_job_that_was_refused_or_put_back_by_hand(project):
    write({"b.txt": "b\n"})
    call("delegate", task="Write", out=["a.txt"])
    call("delegate", task="Edit", files=["b.txt"], out=["b.txt", "c.txt"])
    write({"b.txt": "mine\n"})
    os.remove("c.txt")
    earlier = offhand("undo").stdout.rpartition("offhand undo ")[2].strip()
    assert offhand("undo", earlier).stdout.startswith(f"removed {project / 'a.txt'}\n")
    write({"b.txt": "b\n"})
    assert offhand("undo").returncode == 0
    assert "Nothing to undo" in offhand("undo").stderr


def test_an_undo_record_of_format_one_still_opens(home):
    write({"a.txt": "new"})
    mode = os.stat("a.txt").st_mode & 0o777
    stored = {"v": 1, "changes": [[os.path.abspath("a.txt"), ["b2xk", mode], ["bmV3", mode]]], "new_folders": []}
    write({".local/state/offhand/jobs/0123abcd/undo-1.json": json.dumps(stored)}, home)
    assert offhand("undo").returncode == 0
    assert Path("a.txt").read_text() == "old"
