"""A piped check exits as the command that it runs does."""

import subprocess

import pytest
from support.product import configure
from support.shop import ADD_TEST, FIX, PYTEST, edit, implement, untouched, worker

from offhand.implement.check.pipes import with_true_status

# It prints far more than a pipe holds, so a filter that hangs up would kill it.
RUNNER = "run_tests() {{ seq 100000 && echo résumé && return {}; }}; "


def passes(check):
    return subprocess.run(["bash", "-c", with_true_status(check)], capture_output=True, timeout=30).returncode == 0


@pytest.mark.parametrize("status", [0, 1])
@pytest.mark.parametrize(
    "check",
    [
        "run_tests 2>&1 | tail -20",
        "run_tests |& head -n 1",
        "run_tests | grep FAILED",
        "run_tests | grep -Ei 'fail|error'",
        "run_tests | grep -v 1 | sort | head -3",
        "run_tests | grep -q 1",
        "run_tests | tee log | head -1 && grep résumé log",
        "run_tests | head -1 > first && test $(wc -l < first) = 1",
        "mkdir ü && cd ü && run_tests 2>&1 | tail -1 && test -d ../ü",
        "(cd . && run_tests 2>&1 | head -1) && true | tail",
        "set -euo pipefail\nrun_tests |\n  head -1 # Enough.",
        "yes | run_tests | tail",
        "run_tests <<END | head -1\ninput\nEND",
    ],
)
def test_a_filter_neither_hides_a_failure_nor_makes_one(check, status):
    assert passes(RUNNER.format(status) + check) == (status == 0)


@pytest.mark.parametrize(
    ("check", "expected"),
    [
        ("echo hello | grep hello", True),
        ("echo hello | grep world", False),
        ("echo hello > out; cat out | grep error", False),
        ("echo tests | grep -q passed", False),
        ("echo 3 | awk '{ exit $1 > 2 }'", False),
        ("! sh -c 'echo FAILED; exit 1' 2>&1 | grep FAILED", False),
        ("printf 'b\\na\\n' | sort -c", False),
        ("echo bad | sed '/bad/q1'", False),
        ("echo build/test | grep hello", False),
        ("echo fine | grep 'error: no such user'", False),
        ("make() { true; }; make greet | grep hello", False),
        ("! echo fine | grep FAILED", True),
        ("grep TODO /dev/null | wc -l | grep -x 0", True),
        ("first=$(seq 100000 | head -1) && test $first = 1", True),
        ("test 'a | head' = 'a | head' || false", True),
    ],
)
def test_a_pipeline_that_is_itself_the_check_keeps_its_meaning(check, expected):
    assert passes(check) == expected


@pytest.mark.parametrize("status", [0, 1])
@pytest.mark.parametrize("checker", ["tsc --noEmit", "make test", "cargo build"])
def test_a_grep_after_a_known_checker_need_not_match(checker, status):
    stand_in = f"{checker.split()[0]}() {{ return {status}; }}; "
    assert passes(f"{stand_in}{checker} 2>&1 | grep error") == (status == 0)


def test_a_grep_that_had_to_match_says_so():
    done = subprocess.run(["bash", "-c", with_true_status("echo fine | grep error")], capture_output=True, text=True)
    assert "matched nothing" in done.stderr


PIPED = [
    "{} 2>&1 | tail -20",
    "{} -v | head -1",
    "{} | grep -i failed",
    "set -o pipefail; {} | head -1",
    "{}; echo done",
]


@pytest.mark.parametrize("form", PIPED)
def test_a_piped_check_fails_when_a_test_breaks(provider, shop, form):
    configure('max_rounds = 1\nchain = ["flash"]')
    breaking = edit("cart.py", "len(prices)", "0")
    assert implement(provider, worker(ADD_TEST, FIX, breaking), check=form.format(PYTEST)).startswith("FAIL")
    assert untouched()


@pytest.mark.parametrize("form", PIPED)
def test_a_piped_check_passes_when_the_tests_do(provider, shop, form):
    assert implement(provider, worker(ADD_TEST, FIX), check=form.format(PYTEST)).startswith("OK, landed")
