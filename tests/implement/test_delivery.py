"""What the user saves while a job runs is never lost."""

import asyncio
import re
from pathlib import Path

import pytest
from support.product import call, call_with, connect, eventually, git, write
from support.provider import use
from support.shop import ADD_TEST, CART, FIX, FIXED, REPRO, create, edit, implement, job_in, worker

pytestmark = pytest.mark.usefixtures("shop")
CONFLICTING = CART.replace("[1:]", "[0:]")


def test_the_users_edits_elsewhere_in_the_file_are_merged(provider, project):
    mine = CART.replace("len(prices)", "len(list(prices))")
    verdict = implement(provider, worker(FIX, meanwhile=lambda: write({"cart.py": mine}, project)), check=FIXED)
    assert "merged with edits" in verdict
    assert Path("cart.py").read_text() == mine.replace("[1:]", "")


@pytest.fixture
def conflict(provider, project):
    """The verdict of a job during which the user changed the very line that it fixes."""
    model = worker(FIX, ADD_TEST, meanwhile=lambda: write({"cart.py": CONFLICTING}, project))
    return implement(provider, model, check=FIXED)


def test_a_conflict_lands_nothing(conflict):
    assert conflict.startswith("CONFLICT cart.py")
    assert git("status", "--porcelain") == " M cart.py\n"
    assert Path("cart.py").read_text() == CONFLICTING


def test_a_conflict_keeps_a_patch_that_applies(conflict):
    git("checkout", "cart.py")
    git("apply", re.search("the patch is kept: (.*)", conflict)[1])
    assert Path("tests/test_total.py").read_text() == REPRO
    assert "[1:]" not in Path("cart.py").read_text()


def test_edits_that_merge_and_then_fail_the_check_are_a_conflict(provider, project):
    mine = CART.replace("len(prices)", "len(prices[1:]) + 1")
    verdict = implement(provider, worker(FIX, meanwhile=lambda: write({"cart.py": mine}, project)), check=FIXED)
    assert verdict.startswith("CONFLICT The project changed in the meantime, and merged the check fails")
    assert Path("cart.py").read_text() == mine


def test_jobs_that_add_to_the_same_files_run_side_by_side_and_each_lands(provider):
    names = ["tax", "tip", "fee"]

    def model(request):
        if len(request.body["messages"]) > 2:
            return "Done."
        eventually(lambda: len(provider.requests) >= len(names))  # So all start from the same files.
        name = re.search(r"Add (\w+)", request.last)[1]
        code = edit("cart.py", "len(prices)\n", f"len(prices)\n\n\ndef {name}():\n    return 1\n")
        test = edit("tests/test_cart.py", "== 0\n", f"== 0\n\n\ndef test_{name}():\n    assert total([]) == 0\n")
        return use(code, test)

    async def main():
        async with connect() as client:
            calls = [call_with(client, "implement", task=f"Add {name}", check=f"grep {name} cart.py") for name in names]
            return [result.text.partition(" ")[0] for result in await asyncio.gather(*calls)]

    provider.play(model)
    assert asyncio.run(main()) == ["OK,"] * 3
    assert Path("tests/test_cart.py").read_text().count("def test_") == 4
    assert Path("cart.py").read_text().count("():\n    return 1\n") == 3


RENAME = edit("cart.py", "def count", "def size")
CALLER = "from cart import count\n"
IMPORTS = "for module in *.py; do python $module || exit 1; done"


def test_a_caller_that_the_user_adds_meanwhile_is_checked_against(provider, project):
    model = worker(RENAME, meanwhile=lambda: write({"report.py": CALLER}, project))
    assert implement(provider, model, check=IMPORTS).startswith("CONFLICT The project changed in the meantime")


def test_of_two_jobs_that_break_together_only_one_lands(provider):
    def model(request):
        if len(request.body["messages"]) > 2:
            return "Done."
        eventually(lambda: len(provider.requests) >= 2)
        return use(RENAME if "Rename" in request.last else create("report.py", CALLER))

    async def main():
        async with connect() as client:
            calls = [call_with(client, "implement", task=task, check=IMPORTS) for task in ("Rename", "Add a caller")]
            return sorted(result.text.partition(" ")[0] for result in await asyncio.gather(*calls))

    provider.play(model)
    assert asyncio.run(main()) == ["CONFLICT", "OK"]


@pytest.fixture
def blocked(provider):
    expectation = edit("tests/test_cart.py", "total([]) == 0", "total([4]) == 4")
    return job_in(implement(provider, worker(FIX, expectation), check="! grep -r 1: *.py"))


def test_accept_checks_again_if_the_project_has_changed(blocked):
    write({"report.py": "rest = prices[1:]\n"})
    assert call("implement", job=blocked, accept=True).text.startswith("CONFLICT")


def test_accept_is_a_plain_ok_if_the_changed_project_passes_too(blocked):
    write({"report.py": CALLER})
    assert call("implement", job=blocked, accept=True).text.startswith("OK, landed")
