"""Replacing and removing files, where links, permissions and other programs are in the way."""

import os
import threading
from pathlib import Path

import pytest
from support.product import write

from offhand.core import storage


def test_removing_a_tree_spares_what_a_link_in_it_leads_to():
    write({"tree/own": "", "theirs/kept": ""})
    storage.link_folder(Path("tree/link"), Path("theirs").resolve())
    storage.remove(Path("tree"))
    assert [path.as_posix() for path in sorted(Path().rglob("*"))] == ["theirs", "theirs/kept"]


def test_a_read_only_file_goes_with_its_tree():
    write({"tree/locked": ""})
    os.chmod("tree/locked", 0o400)
    storage.remove(Path("tree"))
    assert not os.listdir()


def test_a_file_that_is_held_open_for_a_moment_is_replaced():
    write({"held": "old"})
    with open("held", "rb") as held:
        threading.Timer(0.2, held.close).start()
        storage.replace_file(Path("held"), b"new")
    assert Path("held").read_text() == "new"


@pytest.mark.windows
def test_a_file_that_stays_open_is_named_and_left_as_it_was():
    write({"held": "old"})
    with open("held", "rb"), pytest.raises(PermissionError, match="Another program holds it open.*'held'"):
        storage.replace_file(Path("held"), b"new")
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"held": "old"}
