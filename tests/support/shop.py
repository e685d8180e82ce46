"""A tiny project with a bug, and scripted workers for it."""

import re
import shlex
import sys
from pathlib import Path

from offhand.project import consent
from offhand.project.job_folders import job_dir
from support.product import call, git, write
from support.provider import use

PYTEST = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {shlex.quote(sys.executable)} -m pytest -q -p no:cacheprovider"
CART = "def total(prices):\n    return sum(prices[1:])\n\n\ndef count(prices):\n    return len(prices)\n"
TESTS = (
    "from cart import count, total\n\n\ndef test_count():\n    assert count([1, 2]) == 2\n    assert total([]) == 0\n"
)
REPRO = "from cart import total\n\n\ndef test_total():\n    assert total([1, 2]) == 3\n"
FIXED = "! grep -q 1: cart.py"  # A check that needs no test runner.


def edit(path, old, new):
    return "edit_file", {"path": path, "old": old, "new": new}


def create(path, content):
    return "write_file", {"path": path, "content": content}


def run(command):
    return "run", {"command": command}


FIX = edit("cart.py", "prices[1:]", "prices")
ADD_TEST = create("tests/test_total.py", REPRO)


def open_shop():
    write({"cart.py": CART, "tests/test_cart.py": TESTS, ".gitignore": "node_modules/\n_version.py\n"})
    git("add", ".")
    git("commit", "-m", "shop")


def worker(*calls, meanwhile=lambda: None):
    """Makes these tool calls at the start of each conversation, and from then on says that it is done."""

    def model(request):
        if len(request.body["messages"]) == 2:
            return use(*calls)
        meanwhile()
        return "Done."

    return model


def implement(provider, *script, check=PYTEST, **arguments):
    provider.play(*script)
    return call("implement", task="total() drops the first price", check=check, **arguments).text


def job_in(verdict):
    return re.search(r'job(?:="| )(\w{8})\b', verdict)[1]


def untouched():
    return git("status", "--porcelain") == ""


def tool_results(provider):
    return [message["content"] for message in provider.requests[1].body["messages"] if message["role"] == "tool"]


def report_of(verdict):
    return (job_dir(job_in(verdict)) / "report.md").read_text()


def told(provider, *calls, check=FIXED, **arguments):
    """What the worker of a job is told when it makes these tool calls, and then the fix."""
    implement(provider, worker(*calls, FIX), check=check, **arguments)
    return tool_results(provider)[:-1]


def grant(**granted):
    consent.record(Path.cwd(), consent.Grant(hosted=True, run=True, **granted))
