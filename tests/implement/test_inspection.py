"""Who settles what a change does besides passing: the worker, the caller, or nobody."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.product import call, configure, git, write
from support.provider import use
from support.sharing import shared_run
from support.shop import CART, FIX, FIXED, create, edit, implement, job_in, run, tool_results, untouched, worker

pytestmark = pytest.mark.usefixtures("shop")

NEW_EXPECTATION = edit("tests/test_cart.py", "total([]) == 0", "total([4]) == 4")
QUOTE = "tests/test_cart.py:6 -    assert total([]) == 0\ntests/test_cart.py:6 +    assert total([4]) == 4"


@pytest.fixture
def one_round():
    configure('max_rounds = 1\nchain = ["flash"]')


@shared_run
def blocked(provider):
    verdict = implement(provider, worker(FIX, NEW_EXPECTATION), check=FIXED, files=["cart.py", "tests"])
    seen = SimpleNamespace(verdict=verdict, requests=len(provider.requests), untouched=untouched())
    seen.accepted = call("implement", job=job_in(verdict), accept=True).text
    return seen


def test_a_changed_expectation_is_blocked_at_once_and_quoted(blocked):
    assert blocked.verdict.startswith("BLOCKED")
    assert QUOTE in blocked.verdict
    assert blocked.requests == 2
    assert blocked.untouched


def test_accept_settles_a_changed_expectation_that_was_shown(blocked):
    assert blocked.accepted.startswith("OK, landed uncommitted: cart.py +1 -1, tests/test_cart.py +1 -1\n")


def test_a_changed_expectation_in_a_named_file_lands_quoted(provider):
    verdict = implement(provider, worker(FIX, NEW_EXPECTATION), check=FIXED, files=["cart.py", "tests/test_cart.py"])
    assert verdict.startswith("OK unverified")
    assert QUOTE in verdict


SWALLOWED = "try:\n        assert total([]) == 0\n    except AssertionError:\n        pass"
SKIPPED = "import pytest\n\n@pytest.mark.skip\ndef test_total():\n    assert total([1]) == 1\n"
REFUSED = {
    "wrapped in try": (edit("tests/test_cart.py", "assert total([]) == 0", SWALLOWED), "can no longer fail"),
    "only a skipped test": (create("tests/test_total.py", SKIPPED), "no new test can fail"),
    "a file that nothing imports": (create("tools.py", "def broken(:\n"), "tools.py: not valid python"),
    "elided by a command": (run("echo '# ... rest of the file unchanged' >> cart.py"), "left out"),
    "an untracked file emptied": (run(": > notes.txt"), "notes.txt was emptied"),
    "an untracked file": (run("rm notes.txt"), "notes.txt was deleted"),
}


@pytest.mark.parametrize("slip", REFUSED)
def test_a_slip_is_refused(provider, one_round, slip):
    write({"notes.txt": "mine"})
    tool_call, finding = REFUSED[slip]
    verdict = implement(provider, worker(FIX, tool_call), check=FIXED)
    assert verdict.startswith("FAIL")
    assert finding in verdict
    assert Path("cart.py").read_text() == CART


def test_naming_a_test_does_not_let_it_be_removed(provider):
    removal = edit("tests/test_cart.py", "assert total([]) == 0", "")
    verdict = implement(provider, worker(FIX, removal), check=FIXED, files=["cart.py", "tests/test_cart.py"])
    assert verdict.startswith("BLOCKED")
    assert "tests/test_cart.py:6 -    assert total([]) == 0" in verdict


@pytest.mark.parametrize("ending", ["# ... rest of the file unchanged\n", ""])
def test_writing_a_file_again_never_deletes(provider, one_round, ending):
    implement(provider, worker(create("cart.py", f"def total(prices):\n    return sum(prices)\n{ending}")), check=FIXED)
    assert tool_results(provider)[0].startswith("Error: Not written")
    assert untouched()


def test_every_deletion_is_in_the_verdict(provider):
    write({"notes.txt": "mine", "old.py": "x = 1\n"})
    git("add", "old.py")
    calls = FIX, run("rm notes.txt old.py"), edit("cart.py", "def count(prices):\n    return len(prices)", "")
    verdict = implement(provider, worker(*calls), check=FIXED, files=["*.py", "notes.txt"])
    assert "\ndeleted: notes.txt, old.py, count in cart.py\n" in verdict


LINT = "grep -q noqa cart.py || ! grep -q 1: cart.py"
SILENCE = edit("cart.py", "def total", "# ruff: noqa\ndef total")


def test_a_silenced_warning_goes_back_once_and_then_to_the_caller(provider):
    verdict = implement(provider, worker(SILENCE), check=LINT)
    assert verdict.startswith("BLOCKED")
    assert "a warning is silenced in cart.py:1" in verdict
    assert "cart.py:1 +# ruff: noqa" in verdict
    assert "2 attempts" in verdict
    assert call("implement", job=job_in(verdict), accept=True).text.startswith("OK, landed")


def test_a_real_fix_after_a_silenced_warning_is_a_plain_ok(provider):
    mend = use(edit("cart.py", "# ruff: noqa\n", ""), FIX)
    assert implement(provider, use(SILENCE), "Done.", mend, "Done.", check=LINT).startswith("OK, landed")


def test_with_no_round_left_a_silenced_warning_is_still_the_callers(provider, one_round):
    assert implement(provider, worker(SILENCE), check=LINT).startswith("BLOCKED")


def test_a_makefile_that_the_check_does_not_use_may_change(provider):
    write({"Makefile": "all:\n"})
    assert implement(provider, worker(FIX, edit("Makefile", "all:", "build:")), check=FIXED).startswith("OK, landed")


def test_the_workers_last_words_reach_the_verdict(provider):
    verdict = implement(provider, use(FIX), "Fixed, but values over 2**64 still fail", check=FIXED)
    assert "\ndeepseek says: Fixed, but values over 2**64 still fail\n" in verdict


@pytest.mark.parametrize(("undone", "start"), [("negative prices", "OK unverified"), ("nothing", "OK, ")])
def test_what_the_worker_marks_as_undone_is_a_doubt(provider, undone, start):
    assert implement(provider, use(FIX), f"Fixed.\nUNDONE: {undone}", check=FIXED).startswith(start)


def test_an_edit_that_failed_and_was_given_up_is_a_doubt(provider):
    calls = create("tax.py", "RATE = 1\n"), edit("cart.py", "no such line", "x")
    verdict = implement(provider, worker(*calls), check="test -f tax.py")
    assert "unverified: left undone: an edit of cart.py failed" in verdict


def test_a_workers_scratch_files_are_doubted(provider):
    verdict = implement(provider, worker(run("cp cart.py cart.py.bak; echo 1 > out.txt"), FIX), check=FIXED)
    assert "unverified: new, and perhaps only the worker's scratch: cart.py.bak, out.txt" in verdict


def test_a_new_module_that_the_change_imports_is_not_doubted(provider):
    importing = edit("cart.py", "def total", "import money\n\n\ndef total")
    verdict = implement(provider, worker(create("money.py", "CENTS = 100\n"), importing, FIX), check=FIXED)
    assert verdict.startswith("OK, landed")


RAISE_VERSION = edit("_version.py", "1", "2")


def test_an_ignored_file_that_files_names_lands(provider):
    write({"_version.py": "V = 1\n"})
    implement(provider, worker(FIX, RAISE_VERSION), check=FIXED, files=["cart.py", "_version.py"])
    assert Path("_version.py").read_text() == "V = 2\n"


def test_an_ignored_settings_file_lands_with_its_own_secrets(provider):
    settings = 'PASSWORD = "Zq8vLm3kVe2Wi"\n\n\nDEBUG = 1\n'
    write({"local_settings.py": settings, ".git/info/exclude": "local_settings.py"})
    calls = FIX, edit("local_settings.py", "DEBUG = 1", "DEBUG = 0")
    implement(provider, worker(*calls), check=FIXED, files=["cart.py", "local_settings.py"])
    assert Path("local_settings.py").read_text() == settings.replace("= 1", "= 0")


@pytest.mark.parametrize(("files", "start"), [(["*.py"], "OK unverified"), ([], "OK, landed")])
def test_any_other_edit_of_an_ignored_file_is_said_not_to_land(provider, files, start):
    write({"_version.py": "V = 1\n"})
    verdict = implement(provider, worker(FIX, RAISE_VERSION), check=FIXED, files=files)
    assert verdict.startswith(start)
    assert "not landed, as git ignores it and `files` does not name it exactly: _version.py" in verdict


def test_a_data_file_that_loses_its_keys_is_named_among_many_files(provider):
    write({"z.json": json.dumps({f"key{number}": number for number in range(50)}, indent=1)})
    git("add", "z.json")
    many = run("mkdir docs; for n in $(seq 15); do echo $n > docs/$n.md; done; echo {} > z.json")
    verdict = implement(provider, worker(FIX, many), check=FIXED)
    assert verdict.startswith("OK unverified")
    assert "unverified: emptied, or nearly: z.json" in verdict


def test_a_deleted_key_is_named(provider):
    write({"a.json": '{"name": "shop", "version": 1, "tax": 2}'})
    git("add", "a.json")
    verdict = implement(provider, worker(FIX, edit("a.json", ', "tax": 2', "")), check=FIXED)
    assert "\ndeleted: tax in a.json\n" in verdict


def test_added_overloads_delete_nothing(provider):
    stub = "@overload\ndef count(prices: {}) -> int: ...\n"
    stubs = f"from typing import overload\n{stub.format('list')}{stub.format('set')}def count(prices: object"
    assert "deleted" not in implement(provider, worker(FIX, edit("cart.py", "def count(prices", stubs)), check=FIXED)


def test_a_summary_that_starts_a_line_with_blocked_is_no_question(provider):
    ending = "Blocked users now pay too.\nDONE: every price counts."
    assert implement(provider, use(FIX), ending, check=FIXED).startswith("OK, landed")
