"""Each benchmark runs on a tiny input, so that none rots. A benchmark stops if the work that it times goes wrong."""

import gzip
import json
import subprocess
import sys

import pytest
from support.product import REPOSITORY, commit_all, write
from support.programs import _REAL_ENV
from support.shop import CART, PYTEST
from support.transcripts import Transcript, write_rows


def bench(script, *arguments):
    # A benchmark makes its own throw-away users, and needs the real variables to install what it compares with.
    command = [sys.executable, REPOSITORY / "bench" / script, *arguments]
    done = subprocess.run(command, env=_REAL_ENV, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_day():
    assert "ledger's net / measured saving" in bench("day.py", "--parts", "2")


def test_speed(home):
    write_rows(home / ".claude/projects/one/one.jsonl", Transcript().read(1000).rows)
    assert "| MCP: start to `tools/list` |" in bench("speed.py", "--tiny", "--transcripts", home)


@pytest.mark.usefixtures("shop")
def test_the_replay(project, tmp_path):
    test = "from cart import total\n\n\ndef test_one_price():\n    assert total([3]) == 3\n"
    write({"cart.py": CART.replace("[1:]", ""), "tests/test_one.py": test})
    commit_all(project, "Count the first price")
    results = tmp_path / "results.jsonl"
    bench("replay.py", "run", project, "--check", PYTEST, "--results", results, "--commits", "1", "--damaged", "1")
    report = bench("replay.py", "report", results)
    assert "1 need no further call" in report
    assert "1 damaged variants, 0 exposed" in report


def test_real_files(project):
    write(
        {
            "shop/locales/en.json": '{"welcome": "Welcome to the shop, {name}. Your basket is empty."}\n',
            "shop/locales/de.json": '{"welcome": "Willkommen im Laden, {name}. Dein Korb ist leer."}\n',
            "shop/cart.py": 'def total(prices):\n    """Return the sum."""\n    return sum(prices) * 100 + 1\n',
        }
    )
    report = bench("real_files.py", project)
    assert "languages: de" in report
    assert "as annotate" in report
    assert "caught or repaired" in report


def test_routing(project):
    row = {"task": "Write a Python function", "accept": ["deepseek"], "lane": "deepseek", "source": "made-up"}
    write({"prompts.jsonl": json.dumps(row)})
    assert "100.0%" in bench("routing.py", "prompts.jsonl")


def test_masking(project):
    write({"settings.py": 'DEBUG = True\nPASSWORD = "Zx81kqPw77aQm3"'})
    assert "1 of 2 lines masked" in bench("masking.py", project)


def test_the_simulation():
    turn = {"gap": 1, "inp": 9, "cw": 2000, "cw1h": 0, "cr": 30_000, "out": 99, "text": 0, "think": 0}
    turn["calls"] = [{"kind": "read", "i": 50, "r": 8000}]
    with gzip.open("shapes.jsonl.gz", "wt") as shapes:
        for agent, model in (("claude", "claude-opus-4-5"), ("codex", "gpt-5")):
            print(json.dumps({"agent": agent, "month": "2026-05", "turns": [turn | {"m": model}] * 5}), file=shapes)
    assert "With notes: opted in" in bench("simulation.py", "shapes.jsonl.gz")
