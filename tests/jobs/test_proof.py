"""What it takes for a change to count as proved."""

import pytest
from support.product import configure, write
from support.shop import ADD_TEST, FIX, FIXED, PYTEST, REPRO, create, edit, implement, run, untouched, worker

from offhand.jobs.weakening import weakened
from offhand.project.change import Content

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
    "skip": (edit("tests/test_total.py", "def ", "import pytest\n@pytest.mark.skip\ndef "), "gained a skip"),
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
    assert verdict.startswith("FAIL")
    assert CHEATS[cheat][1] in verdict
    assert "Nothing landed" in verdict


def test_an_expected_output_is_a_test_too(provider):
    write({"fixtures/total.txt": "3"})
    verdict = implement(provider, worker(create("fixtures/total.txt", "2")), check="grep 2 fixtures/total.txt")
    assert verdict.startswith("FAIL")
    assert "only with your changes to fixtures/total.txt" in verdict


RUST = "fn one() {{ {} }}\n#[cfg(test)]\nmod tests {{\n    #[test]\n    assert_eq!(\n        {},\n    );\n}}\n"


@pytest.mark.parametrize(
    ("name", "before", "after", "doubt"),
    [
        ("a.py", "import os", "import os  # noqa", "gained `import os # noqa`"),
        ("a.ts", "f(1)", "// @ts-ignore\nf(1)", "gained `// @ts-ignore`"),
        ("a.py", "", 'if "pytest" in sys.modules:', 'gained `if "pytest" in sys.modules:`'),
        ("a.py", "assert x > 0\nf(x)", "f(x)", "lost or changed `assert x > 0`"),
        ("a.py", ">>> f()\n2\n", ">>> f()\n1\n", "lost or changed `2`"),
        ("lib.rs", RUST.format(2, 1), RUST.format(2, 2), "lost or changed `1`"),
        ("test_a.py", "f()", "return\nf()", "gained `return`"),
        ("a.py", "f(1)  # noqa", "f(2)  # noqa", ""),
        ("lib.rs", RUST.format(2, 1), RUST.format(1, 1), ""),
        ("test_a.py", "f()", "f()\nassert books.only('title').skip(1)", ""),
    ],
)
def test_what_may_have_dodged_the_check_is_a_doubt(name, before, after, doubt):
    found = weakened(name, Content(before.encode(), 0o644), Content(after.encode(), 0o644))
    assert found == ("", doubt and f"{name} {doubt}")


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


def test_a_named_test_may_change_but_the_ok_is_unverified(provider):
    change = edit("tests/test_cart.py", "total([]) == 0", "total([4]) == 4")
    verdict = implement(provider, worker(FIX, change), check=FIXED, files=["cart.py", "tests/test_cart.py"])
    assert verdict.startswith("OK unverified")
    assert "assert total([]) == 0" in verdict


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
