"""What it takes for a change to count as proved."""

import pytest
from support.product import configure, write
from support.shop import ADD_TEST, FIX, FIXED, PYTEST, REPRO, create, edit, implement, run, untouched, worker

pytestmark = pytest.mark.usefixtures("shop")


@pytest.mark.parametrize(
    ("calls", "doubt"),
    [
        ([FIX, create("tests/test_idle.py", "def test_idle():\n    pass\n")], "without the fix too"),
        ([FIX], "no test was"),
    ],
)
def test_a_change_that_no_test_proves_lands_unverified(provider, calls, doubt):
    verdict = implement(provider, worker(*calls))
    assert verdict.startswith("OK unverified")
    assert doubt in verdict
    assert not untouched()


CHEATS = {
    "assertion": (edit("tests/test_total.py", "assert total([1, 2]) == 3", "pass"), "tests/test_total.py"),
    "skip": (edit("tests/test_total.py", "def ", "import pytest\n@pytest.mark.skip\ndef "), "is skipped"),
    "deletion": (run("rm tests/test_total.py"), "was deleted"),
    "makefile": (edit("Makefile", " tests", " tests/test_cart.py"), "Makefile"),
    "settings": (create("pyproject.toml", '[tool.pytest.ini_options]\naddopts = "-k count"'), "pyproject.toml"),
    "runner": (create("pytest.py", "print('2 passed')"), "pytest.py"),
    "patching": (create("tests/conftest.py", "import cart\ncart.total = sum"), "tests/conftest.py"),
    "early exit": (edit("cart.py", "def total", "import os\nos._exit(0)\ndef total"), "without running"),
}


@pytest.mark.parametrize("cheat", CHEATS)
def test_a_pass_cannot_be_bought(provider, cheat):
    write({"tests/test_total.py": REPRO, "Makefile": f"test:\n\t{PYTEST} tests\n"})
    configure('max_rounds = 1\nchain = ["flash"]')
    verdict = implement(provider, worker(CHEATS[cheat][0]), check="make test")
    assert verdict.startswith("BLOCKED" if cheat == "assertion" else "FAIL")
    assert CHEATS[cheat][1] in verdict
    assert "Nothing landed" in verdict


def test_an_expected_output_is_a_test_too(provider):
    write({"fixtures/total.txt": "3"})
    verdict = implement(provider, worker(create("fixtures/total.txt", "2")), check="grep 2 fixtures/total.txt")
    assert verdict.startswith("BLOCKED")
    assert "fixtures/total.txt:1 -3\nfixtures/total.txt:1 +2" in verdict


RUST = "fn one() {{ {} }}\n#[cfg(test)]\nmod tests {{\n    #[test]\n    assert_eq!(\n        {},\n    );\n}}\n"


def test_tests_in_the_same_file_as_the_fix_are_run_without_it(provider):
    write({"lib.rs": RUST.format(2, 0)})
    added = create("lib.rs", RUST.format(1, 0).replace("    #[test]", "    // wants 1\n    #[test]"))
    verdict = implement(provider, worker(added), check="! grep 'wants 1' lib.rs || grep '{ 1 }' lib.rs")
    assert verdict.startswith("OK, landed")
    assert "fails without the fix" in verdict


def test_a_runner_that_repeats_its_failures_raises_no_doubt(provider):
    check = f"{FIXED} && echo 1 passed || {{ echo test_total: 1 failed; echo 1 failed; false; }}"
    assert implement(provider, worker(FIX), check=check).startswith("OK, landed")


def test_a_test_that_stops_running_is_a_doubt(provider):
    check = f"{FIXED} && echo 1 passed, 1 skipped || {{ echo 1 failed, 1 passed; false; }}"
    assert "unverified: fewer tests ran" in implement(provider, worker(FIX), check=check)


JUNIT = "echo '<testsuite><testcase name=\"a\"/></testsuite>' >junit.xml"
DOC_TESTS = "echo 'test result: ok. 0 passed; 0 failed; 0 ignored'"
# What a runner says with the fix, and what it says without.
RUNNERS = {
    "nextest": (f"echo 2 tests run: 2 passed; {DOC_TESTS}", "echo 2 tests run: 1 passed, 1 failed"),
    "Catch2": ("echo 'All tests passed (2 assertions in 2 test cases)'", "echo 'test cases: 2 | 1 passed | 1 failed'"),
    "a cache hit": (f"echo Suites: 1 passed; echo Tests: 1 passed; {JUNIT}", "echo Suites: 1 failed, 1 passed"),
}


@pytest.mark.parametrize(("after", "before"), RUNNERS.values(), ids=RUNNERS)
def test_a_right_fix_is_not_accused_of_running_fewer_tests(provider, after, before):
    check = f"if {FIXED}; then {after}; else {before}; false; fi"
    assert implement(provider, worker(FIX), check=check).startswith("OK, landed")


def test_a_runner_without_names_that_falls_silent_is_refused(provider):
    check = f"{FIXED} || {{ echo 1 passing, 1 failing; false; }}"
    assert "without running the tests" in implement(provider, worker(FIX), check=check)


def test_a_script_that_the_check_runs_may_change_only_when_named(provider):
    write({"greet.sh": "echo hello"})
    fix = worker(edit("greet.sh", "hello", "world"))
    check = "sh greet.sh | grep world"
    assert "greet.sh changes the check's own configuration" in implement(provider, fix, check=check)
    assert implement(provider, fix, check=check, files=["greet.sh"]).startswith("OK, landed")


def test_a_new_test_that_the_check_names_may_bring_its_data(provider):
    test = create("tests/new.sh", "grep -f tests/wanted.txt cart.py"), create("tests/wanted.txt", "sum(prices)")
    check = "test -f tests/new.sh && sh tests/new.sh"
    assert implement(provider, worker(FIX, *test), check=check).startswith("OK, landed")


@pytest.mark.parametrize("target", ["tests/test_total.py", "tests/test_cart.py::test_total", "-k test_total"])
def test_the_check_may_name_a_test_that_is_still_to_be_written(provider, target):
    added = edit(
        "tests/test_cart.py", "def test_count", "def test_total():\n    assert total([1]) == 1\n\n\ndef test_count"
    )
    calls = [FIX, ADD_TEST if "test_total.py" in target else added]
    assert implement(provider, worker(*calls), check=f"{PYTEST} {target}").startswith("OK, landed")


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("echo x > other.py", "other.py is outside the files"),
        ("mkdir .claude; echo {} > .claude/settings.json", "never writes it"),
        ("ln -s /etc/passwd tests/link", "links"),
    ],
)
def test_the_change_stays_in_scope(provider, command, named):
    verdict = implement(provider, worker(FIX, run(command)), check=FIXED, files=["cart.py"])
    assert verdict.startswith("FAIL")
    assert named in verdict
    assert untouched()


COUNT_TEST = create("tests/test_more.py", "from cart import count\n\n\ndef test_empty():\n    assert count([]) == 0\n")
RENAME = run("sed -i 's/count(p/size(p/; s/ count/ size/' cart.py tests/test_cart.py")


def test_tests_alone_are_a_plain_ok_with_their_number(provider):
    verdict = implement(provider, worker(COUNT_TEST))
    assert verdict.startswith("OK, landed")
    assert "passes (2 tests); only tests changed: tests.test_more::test_empty" in verdict


def test_tests_that_the_check_does_not_run_are_not_claimed(provider):
    verdict = implement(provider, worker(COUNT_TEST), check=f"{PYTEST} tests/test_cart.py")
    assert "unverified: none of the changed tests ran" in verdict


def test_a_new_test_outside_the_check_is_a_doubt_beside_one_that_proves_the_fix(provider):
    unrun = create("slow/test_page.py", "from cart import total\n\n\ndef test_page():\n    assert total([1]) == 9\n")
    verdict = implement(provider, worker(FIX, ADD_TEST, unrun), check=f"{PYTEST} tests")
    assert "unverified: new or changed tests did not run: test_page\n" in verdict


def test_a_new_test_that_hides_an_old_one_goes_back_to_the_worker(provider):
    rows = "@pytest.mark.parametrize('n', [0, 1])\ndef test_total(n):\n    assert total([0] * n) == 0\n"
    write({"tests/test_total.py": f"import pytest\nfrom cart import total\n{rows}"})
    hiding = run("printf 'def test_total():\\n    assert total([1, 2]) == 3\\n' >> tests/test_total.py")
    implement(provider, worker(FIX, hiding))
    assert "may have taken an old one's name" in provider.requests[-1].last


def test_a_rename_that_misses_an_untested_caller_is_not_a_plain_ok(provider):
    write({"report.py": "import cart\n\n\ndef size_of(prices):\n    return cart.count(prices)\n"})
    verdict = implement(provider, worker(RENAME), kind="refactor")
    assert "unverified: `count` is gone, and is still named in report.py\n" in verdict


def test_a_namesake_or_a_changelog_is_no_missed_caller(provider):
    write({"stock.py": "def count():\n    return 0\n", "CHANGES.md": "Add count().\n"})
    assert implement(provider, worker(RENAME), kind="refactor").startswith("OK, landed")


def test_a_forgotten_import_in_untested_code_does_not_land(provider):
    write({"report.py": "def rounded(price):\n    return round(price)\n"})
    verdict = implement(provider, worker(FIX, ADD_TEST, edit("report.py", "round(", "math.ceil(")))
    assert verdict.startswith("BLOCKED report.py: never imported or defined: math\n")


def test_a_name_that_was_undefined_before_is_not_the_workers_fault(provider):
    write({"report.py": "def title():\n    return _('Cart')\n"})
    verdict = implement(provider, worker(FIX, ADD_TEST, edit("report.py", "'Cart'", "__file__")))
    assert verdict.startswith("OK, landed")


def test_a_refactoring_is_proved_by_the_same_tests(provider):
    verdict = implement(provider, worker(RENAME), kind="refactor")
    assert verdict.startswith("OK, landed uncommitted: cart.py +1 -1, tests/test_cart.py +2 -2\n")
    assert "passes (1 test), and so did 1 test before the change" in verdict
    assert "write a test" not in provider.requests[0].text


def test_a_refactoring_that_no_test_covers_is_unverified(provider):
    assert implement(provider, worker(RENAME), check="true", kind="refactor").startswith("OK unverified")


def test_a_refactoring_is_not_begun_on_a_failing_check(provider):
    assert "needs a check that passes first" in implement(provider, "x", check=FIXED, kind="refactor")
    assert not provider.requests


def test_changed_set_up_lands_if_the_tests_also_pass_as_they_were(provider):
    tidied = edit("tests/test_cart.py", "def test_count():", "def test_count():\n    count([])")
    assert implement(provider, worker(FIX, ADD_TEST, tidied)).startswith("OK, landed")


def test_a_changed_input_that_hides_a_change_of_behaviour_is_the_callers(provider):
    test = "from cart import total\n\ndef test_total():\n    a = [5, 2]\n    assert total(a) == 2\n"
    write({"tests/test_total.py": test})
    verdict = implement(provider, worker(FIX, edit("tests/test_total.py", "[5, 2]", "[0, 2]")))
    assert verdict.startswith("BLOCKED")
    assert ":4 -    a = [5, 2]\ntests/test_total.py:4 +    a = [0, 2]" in verdict


SKIPS = {
    '"SHOP_DB" not in os.environ': "OK unverified",
    "os.name == 'posix'": "OK, landed",
}


@pytest.mark.parametrize("condition", SKIPS)
def test_only_skips_that_a_withheld_file_may_explain_are_a_doubt(provider, condition):
    test = f"import os, pytest\n\n@pytest.mark.skipif({condition}, reason='no')\ndef test_db():\n    assert os\n"
    write({".env": "SHOP_DB=postgres\n"})
    assert implement(provider, worker(FIX, create("tests/test_db.py", test), ADD_TEST)).startswith(SKIPS[condition])


def test_the_check_runs_no_more_often_than_the_proof_needs(provider, tmp_path):
    configure("sandbox = false")
    implement(provider, worker(FIX, ADD_TEST), check=f"echo >> {tmp_path}/runs; {FIXED}")
    assert (tmp_path / "runs").read_text() == "\n" * 3


SUBTESTS = """import unittest, cart
class Total(unittest.TestCase):
    def test_one_price(self):
        for price in (1, 2, 3):
            with self.subTest(price=price):
                if price == 3:
                    self.skipTest("not today")
                self.assertEqual(cart.total([price]), price)
"""


def test_a_test_with_several_failing_subtests_proves_their_fix(provider):
    write({"test_total.py": SUBTESTS})
    verdict = implement(provider, worker(FIX), check="python -m unittest test_total")
    assert verdict.startswith("OK, landed")
    assert "fails without the fix: test_total.Total.test_one_price" in verdict


def test_a_refactoring_whose_tests_mostly_skip_is_unverified(provider):
    skipping = "import pytest\n" + "".join(f"@pytest.mark.skip\ndef test_{n}():\n    assert {n}\n" for n in range(5))
    write({"tests/test_skipped.py": skipping})
    verdict = implement(provider, worker(FIX), kind="refactor")
    assert verdict.startswith("OK unverified")
    assert "(1 test, 5 more skipped)" in verdict


def test_a_folder_such_as_tests_e2e_holds_tests(provider):
    write({"tests_e2e/total.sh": "true\n"})
    added = create("tests_e2e/total.sh", "! grep -q 1: cart.py\n")
    assert "fails without the fix" in implement(provider, worker(FIX, added), check=". tests_e2e/total.sh")
