"""`implement` on Windows, with `sandbox = false` and Git Bash."""

import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.product import configure, offhand, write
from support.sharing import shared_run
from support.shop import CART, FIX, REPRO, create, open_shop, worker

pytestmark = pytest.mark.windows
# With `exec`, since under Wine this bash cannot fork.
CHECK = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 exec '{Path(sys.executable).as_posix()}' -m pytest -q"


@shared_run
def job(provider, project):
    configure("sandbox = false")
    write({"tools/build.bat": "@echo off\r\n"})
    open_shop()
    provider.play(worker(FIX, create("tests\\test_total.py", REPRO)))
    done = offhand("implement", "total() drops the first price", "--check", CHECK, timeout=1200)
    landed = Path("cart.py").read_text()
    offhand("undo")
    return SimpleNamespace(verdict=done.stdout + done.stderr, landed=landed, undone=Path("cart.py").read_text())


def test_a_proved_fix_lands(job):
    assert job.verdict.startswith("OK, landed")
    assert job.landed != CART


def test_the_verdict_names_the_test_that_proves_it(job):
    assert "test_total" in job.verdict


def test_it_can_be_taken_back(job):
    assert job.undone == CART != job.landed
