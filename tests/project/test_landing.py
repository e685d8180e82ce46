"""Writing into the project: all or nothing, only over what was read, and with a way back."""

import random
import subprocess
import sys
from pathlib import Path

import pytest
from support.product import REPOSITORY, call, git, offhand, write
from support.shop import implement, run, untouched, worker

from offhand.core.errors import Conflict
from offhand.project import landing
from offhand.project.change import Change, Content


@pytest.mark.parametrize("files", [["a.txt"], []])
def test_the_users_save_wins(provider, project, files):
    write(dict.fromkeys(files, "old\n"))
    provider.play(lambda request: write({"a.txt": "mine\n"}, project) or "the model's")
    assert "CONFLICT" in call("delegate", task="Edit", files=files, out=["a.txt"]).text
    assert Path("a.txt").read_text() == "mine\n"


def test_a_file_and_a_folder_can_swap_places_and_back(provider, shop):
    write({"was_file": "a", "was_folder/deep/b": "b"})
    git("add", ".")
    git("commit", "-m", "both")
    swap = run("rm -r was_file was_folder; mkdir was_file; echo c > was_file/c; echo d > was_folder")
    assert implement(provider, worker(swap), check="test -f was_folder").startswith("OK, landed")
    assert Path("was_file/c").read_text() == "c\n"
    assert Path("was_folder").read_text() == "d\n"
    assert offhand("undo").returncode == 0
    assert untouched()


@pytest.mark.parametrize("seed", range(20))
def test_undo_restores_every_byte(seed):
    chance = random.Random(seed)
    root = Path.cwd()

    def content():
        return chance.choice([None, Content(chance.randbytes(chance.randrange(300)), chance.choice([0o600, 0o755]))])

    def snapshot():
        return {path: landing.content(path) for path in root.rglob("*") if path.is_file()}

    paths = [root / name for name in ("a", "b/c", "b/d/e", "ü f")]
    landing.land("00000000", [Change(path, None, content()) for path in paths])
    before = snapshot()
    landing.land("11111111", [Change(path, before.get(path), content()) for path in paths])
    assert landing.undo("11111111")[1] == []
    assert snapshot() == before


DIE_WHILE_LANDING = """
import os, sys
from pathlib import Path
from offhand.project import landing
from offhand.project.change import Change, Content

renames = []
def die(event, arguments):
    if event == "os.rename":
        renames.append(arguments)
        if len(renames) == int(sys.argv[2]):
            os._exit(9)
sys.addaudithook(die)
paths = [Path(sys.argv[1], name) for name in ("a", "b", "new/c")]
new = Content(b"new", landing.new_file_mode())
landing.land("0123abcd", [Change(path, landing.content(path), new) for path in paths])
"""


@pytest.mark.parametrize("rename", range(1, 7))
def test_half_a_landing_is_rolled_back_at_the_next_start(project, rename):
    write({"a": "old", "b": "old"})
    died = subprocess.run([sys.executable, "-c", DIE_WHILE_LANDING, project, str(rename)], cwd=REPOSITORY)
    assert died.returncode == 9
    offhand()
    files = {
        path.relative_to(project).as_posix(): path.read_text()
        for path in project.rglob("*")
        if ".git" not in path.parts and path.is_file()
    }
    assert files == (dict.fromkeys(["a", "b", "new/c"], "new") if rename == 6 else {"a": "old", "b": "old"})


LAND_SLOWLY = """
import sys, time
from pathlib import Path
from offhand.project import landing
from offhand.project.change import Change, Content

path = Path(sys.argv[1])
def pause(event, arguments):
    if event == "os.rename" and Path(arguments[1]) == path:
        print("about to write", flush=True)
        time.sleep(1)
sys.addaudithook(pause)
landing.land("0123abcd", [Change(path, landing.content(path), Content(b"theirs", 0o644))])
"""


def test_of_two_processes_that_land_one_file_at_once_the_second_finds_the_conflict(project):
    write({"a": "old"})
    ours = Change(project / "a", landing.content(project / "a"), Content(b"ours", 0o644))
    with subprocess.Popen(
        [sys.executable, "-c", LAND_SLOWLY, ours.path], cwd=REPOSITORY, stdout=subprocess.PIPE
    ) as other:
        other.stdout.readline()
        with pytest.raises(Conflict):
            landing.land("11111111", [ours])
    assert Path("a").read_text() == "theirs"


def test_half_a_landing_is_rolled_back_before_a_running_server_lands_more(project):
    write({"a": "old", "b": "old"})
    subprocess.run([sys.executable, "-c", DIE_WHILE_LANDING, project, "3"], cwd=REPOSITORY)
    landing.land("11111111", [Change(project / "other", None, Content(b"", 0o644))])
    assert Path("a").read_text() == "old"
