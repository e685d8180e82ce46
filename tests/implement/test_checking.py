"""Which tests ran, by name, from real runners. Those that must be installed are in tests/real/."""

import sys

import pytest
from support.product import write
from support.shop import PYTEST
from support.workshop import checked

pytestmark = pytest.mark.usefixtures("shop")

UNITTEST = """import unittest
class Cart(unittest.TestCase):
    def test_good(self):
        with self.subTest(): pass
    def test_bad(self):
        with self.subTest(): self.assertEqual(1, 2)
    @unittest.skip("later")
    def test_later(self): pass
"""
NODE = """const { test, describe } = require("node:test");
describe("cart", () => {
  test("test_good", () => {});
  test("test_bad", () => require("assert").equal(1, 2));
  test("test_later", { skip: "later" }, () => {});
});
"""
JUNIT = """<testsuite><testcase name="test_good"/><testcase name="test_bad"><failure message="1 != 2"/></testcase>
<testcase name="test_later"><skipped/></testcase></testsuite>"""
CHECKS = {
    "pytest, twice": f"{PYTEST} test_a.py -k bad; {PYTEST} test_a.py -k 'not bad'",
    "unittest, with a path of its own": f"PYTHONPATH=. {sys.executable} -m unittest test_a; echo done",
    "node": "node --test a.test.js | tail -1",
    "a report left behind": "mkdir out; cp junit.txt out/results.xml",
}


@pytest.mark.parametrize("runner", CHECKS)
def test_each_test_is_known_by_name_and_a_failure_is_one_whatever_the_exit_code(runner):
    write({"test_a.py": UNITTEST.replace("with self.subTest(): ", "") if "pytest" in runner else UNITTEST})
    write({"a.test.js": NODE, "junit.txt": JUNIT})
    run = checked(CHECKS[runner])
    outcomes = {test.name.rpartition("test_")[2]: test.status for test in run.tests}
    assert outcomes == {"good": "passed", "bad": "failed", "later": "skipped"}
    assert run.code == 1
    assert "2" in run.account


def test_a_report_that_the_check_did_not_write_is_not_believed():
    write({"results.xml": JUNIT})
    assert checked("true").tests is None


def test_tests_that_a_test_runs_are_not_the_projects():
    inner = "[sys.executable, '-m', 'pytest', 'inner.py']"
    write({"inner.py": "def test_no():\n    assert 0\n"})
    write({"test_a.py": f"import subprocess, sys\ndef test_a():\n    assert subprocess.run({inner}).returncode\n"})
    assert checked(f"{PYTEST} test_a.py").code == 0
