"""Chores by path, from the call to the receipt."""

import json
import math
import re
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.chores import ENGLISH, german, shown, translate
from support.product import call, configure, eventually, ledger_rows, offhand, write
from support.sharing import shared_run

pytestmark = pytest.mark.usefixtures("project")


@pytest.fixture
def five_locales(provider):
    """The lines of the receipt. The model answers only once all five requests are open."""
    write({"en.json": json.dumps(ENGLISH)})
    together = threading.Barrier(5, timeout=20)

    def model(request):
        together.wait()
        return german(request)

    provider.play(model)
    return translate("en.json", *(f"{code}.json" for code in ("de", "fr", "es", "it", "nl"))).text.splitlines()


def test_five_locales_are_written_side_by_side(five_locales):
    assert five_locales[0].startswith("OK wrote 5 files, 15 messages, +5 -0 lines")
    assert json.loads(Path("nl.json").read_text("utf-8"))["sum"] == "Offen: {total}"


def test_five_locales_give_one_short_receipt(five_locales):
    assert len(five_locales) == 3
    assert five_locales[1].startswith("checked: syntax, placeholders")
    assert re.search(r"job \w{8}", five_locales[2])


def test_the_source_of_five_locales_is_credited_once(five_locales):
    assert ledger_rows()[0]["read_tok"] == math.ceil(len(json.dumps(ENGLISH)) / 4)


@shared_run
def forty_files(provider):
    write({f"src/m{n}.py": f"x = {n}\n" for n in range(40)} | {"src/latin.py": b"\xe9"})
    busy = []
    peak = []

    def model(request):
        busy.append(1)
        peak.append(len(busy))
        eventually(lambda: max(peak) >= 3)  # On a slow machine the first would end before the third had begun.
        request.hung_up(0.02)
        busy.pop()
        return "x = (" if "x = 7\n" in request.text else f'"""Doc."""\n{shown(request)}'

    configure("parallel = 3")
    provider.play(model)
    done = offhand("delegate", "Add docstrings", "--files", "src/*.py", "--out", "{path}")
    return SimpleNamespace(done=done, rejected_file=Path("src/m7.py").read_text("utf-8"), most_at_once=max(peak))


def test_each_of_forty_files_succeeds_or_fails_alone(forty_files):
    done = forty_files.done
    assert done.returncode == 2
    assert done.stdout.startswith("PARTIAL wrote 39 of 41 files, +39 -0")
    assert "failed src/m7.py: rejected: not valid python" in done.stdout
    assert len(done.stdout.splitlines()) == 6
    assert forty_files.rejected_file == "x = 7\n"


def test_forty_files_keep_to_the_parallel_limit(forty_files):
    assert forty_files.most_at_once == 3


def test_the_receipt_counts_and_names_only_what_changed(provider):
    write({f"src/m{n}.py": "old = 1\n" if n < 28 else f"n = {n}\n" for n in range(107)})
    provider.play(lambda request: shown(request).replace("old", "new"))
    headline = call("delegate", task="Rename old", files=["src/*.py"], out=["{path}"]).text.splitlines()[0]
    assert "wrote 28 files" in headline
    assert set(re.findall(r"m(\d+)\.py", headline)) == set(map(str, range(28)))


@pytest.mark.parametrize("out", [[], ["{path}"]])
def test_a_secret_file_that_a_glob_leaves_out_makes_it_partial(provider, out):
    write({"conf/a.txt": "a\n", "conf/.env": "KEY=1\n"})
    provider.play("NO CHANGES")
    receipt = call("delegate", task="Check", files=["conf/*"], out=out).text
    assert receipt.startswith("PARTIAL")
    assert "conf/.env" in receipt


def test_standard_input_is_a_file_and_needs_no_project(provider, tmp_path):
    provider.play("Fix the total")
    done = offhand("delegate", "Write the commit message", "--files", "-", stdin=None, input="+x = 2\n", cwd=tmp_path)
    assert done.stdout.startswith("Fix the total")
    assert "+x = 2" in provider.requests[0].text


def test_empty_standard_input_is_an_error(provider):
    assert "empty" in offhand("delegate", "Write the commit message", "--files", "-").stderr


def test_the_cost_cap_stops_a_careless_glob_before_it_is_sent(provider):
    write({f"docs/{n}.md": "Some words.\n\n" * 900 for n in range(300)})
    result = call("delegate", task="Proofread", files=["**/*"], out=["{path}"])
    assert result.text.startswith("BUDGET")
    assert "max_call_usd" in result.text
    assert not provider.requests
