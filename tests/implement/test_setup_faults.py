"""A check that cannot work in the sandbox is named as such, with the fix, before any spend."""

import pytest
from support.product import write
from support.shop import FIX, FIXED, PYTEST, create, implement, worker

pytestmark = pytest.mark.usefixtures("shop")


@pytest.mark.parametrize(
    ("check", "fix"),
    [
        ("no-such-runner", "give its full path"),
        ("python -m no_such_runner", "Install the project's dependencies"),
        ("python -c 'import absent'", "Install the project's dependencies"),
        ("make test", "Mend the command"),
        ("cat .env", "a secret file that the copy lacks"),
    ],
)
def test_a_broken_set_up_is_named_with_its_fix(provider, check, fix):
    write({".env": "A=1"})
    verdict = implement(provider, "x", check=check)
    assert verdict.startswith("FAIL The set-up is broken")
    assert fix in verdict
    assert not provider.requests


def test_a_test_that_needs_the_network_is_named(provider):
    write({"tests/test_rates.py": "def test_rates():\n    raise OSError(101, 'Network is unreachable')\n"})
    verdict = implement(provider, worker(FIX), check=PYTEST)
    assert "test_rates needs the network" in verdict
    assert "1 attempt," in verdict


def test_a_declared_dependency_that_is_missing_costs_nothing(provider):
    write({"requirements.txt": "absent>=1\n", "tests/test_it.py": "import absent\n"})
    assert "Install the project's dependencies" in implement(provider, "x", check=PYTEST)
    assert not provider.requests


def test_a_module_that_a_test_lacks_may_be_the_workers_to_write(provider):
    write({"tests/test_it.py": "import tax\ndef test_it():\n    assert tax.RATE\n"})
    assert implement(provider, worker(create("tax.py", "RATE = 1\n")), check=PYTEST).startswith("OK, landed")


def test_a_compilers_syntax_error_is_the_workers_to_mend(provider):
    check = f"{FIXED} || {{ echo './cart.go:3:1: syntax error: unexpected name'; false; }}"
    assert implement(provider, worker(FIX), check=check).startswith("OK, landed")


def test_a_failing_test_may_say_what_a_broken_set_up_would(provider):
    test = "import cart\ndef test_it():\n    assert cart.total([1]), 'price: not found'\n"
    write({"tests/test_it.py": test})
    assert implement(provider, worker(FIX), check=f"{PYTEST} tests/test_it.py").startswith("OK, landed")


def test_a_dependency_that_the_worker_declares_ends_the_job_after_one_attempt(provider):
    calls = create("requirements.txt", "absent\n"), create("tests/test_it.py", "import absent\n")
    verdict = implement(provider, worker(*calls), check=PYTEST)
    assert "needs the new dependency `absent`" in verdict
    assert "1 attempt," in verdict


def test_a_failed_import_is_named(provider):
    verdict = implement(provider, worker(create("tests/test_it.py", "import absent\n")), check=PYTEST)
    assert "No module named 'absent'" in verdict


def test_a_file_that_the_check_writes_outside_files_is_said_to_be_the_checks(provider):
    write({"api.txt": ""})
    verdict = implement(provider, worker(FIX), check=f"{FIXED} && echo fixed > api.txt", files=["cart.py"])
    assert "api.txt is outside the files that may change (cart.py); the check itself wrote api.txt" in verdict
