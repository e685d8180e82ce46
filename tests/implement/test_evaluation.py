"""`offhand eval` on a project with real commits. Only the worker is scripted."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.product import REPOSITORY, configure, eventually, git, ledger_rows, offhand, savings, write
from support.provider import refuse, use
from support.sharing import shared_run
from support.shop import CART, create, edit, run, untouched
from support.terminal import on_a_terminal

from offhand.models import cooldown
from offhand.project import consent

pytestmark = pytest.mark.usefixtures("history")

CHECK = "for test in tests/*.sh; do sh $test || exit 1; done"
TOTAL_TEST = "grep -q 'sum(prices)' cart.py\n"
TAX_TEST = "grep -q 'RATE = 19' tax.py\n"
FIX_TOTAL = edit("cart.py", "prices[1:]", "prices"), create("tests/total.sh", TOTAL_TEST)
WRONG_TAX = create("tax.py", "RATE = 7\n"), create("tests/tax.sh", "grep -q RATE tax.py\n")


def commit(message, files):
    write(files)
    git("add", ".")
    git("commit", "-m", message)


@pytest.fixture
def history(shop):
    commit("Start testing", {"tests/first.sh": "true\n"})
    commit("Ignore the build", {".gitignore": "node_modules/\ndist/\n"})
    commit("Count the first price", {"cart.py": CART.replace("[1:]", ""), "tests/total.sh": TOTAL_TEST})
    commit("Write the manual", {"README.md": "A shop.\n"})
    commit("Tidy up", {"tidy.py": "A = 1\n", "tests/tidy.sh": "true\n"})
    commit("Add the tax rate", {"tax.py": "RATE = 19\n", "tests/tax.sh": TAX_TEST})
    write({"dist/tax.js": "RATE = 19\n", "node_modules/dep/index.js": "installed\n"})


def model(request):
    """Looks around, and then solves one commit, and passes a weaker test of its own for the other."""
    messages = request.body["messages"]
    if len(messages) > 2:
        return "Done."
    looking = ("git", {"args": "log --oneline"}), run("cat node_modules/dep/index.js; grep -r 'RATE = 19' . -l")
    return use(*looking, *(FIX_TOTAL if "Count the first price" in messages[1]["content"] else WRONG_TAX))


def evaluate(*options):
    return offhand("eval", "--check", CHECK, *options)


@shared_run
def evaluated(provider):
    provider.play(model)
    done = evaluate("--json")
    conversations = [request.body["messages"] for request in provider.requests if len(request.body["messages"]) > 2]
    tax = next(messages for messages in conversations if "Add the tax rate" in messages[1]["content"])
    return SimpleNamespace(
        result=json.loads(done.stdout),
        progress=done.stderr,
        task=tax[1]["content"],
        seen=[message["content"] for message in tax if message["role"] == "tool"],
        untouched=untouched(),
        rows=ledger_rows(),
        savings=savings(),
        jobs=offhand("jobs").stdout,
    )


def test_the_commits_own_tests_judge_what_landed(evaluated):
    rows = {row["subject"]: (row["verdict"][:2], row["solved"]) for row in evaluated.result["rows"]}
    assert rows == {"Add the tax rate": ("OK", False), "Count the first price": ("OK", True)}


def test_the_totals_count_commits_solved_and_skipped(evaluated):
    assert [evaluated.result[key] for key in ("commits", "solved", "skipped", "turns")] == [2, 1, 1, 4]


def test_a_skipped_commit_names_the_tests_that_the_check_may_leave_out(evaluated):
    (why,) = evaluated.result["skipped_commits"].values()
    assert why.endswith("Does it run tests/tidy.sh?")


def test_the_task_quotes_the_tests_and_not_the_source(evaluated):
    assert f"+{TAX_TEST}" in evaluated.task
    assert "+RATE" not in evaluated.task


def test_history_ends_at_the_parent(evaluated):
    assert "Tidy up" in evaluated.seen[0]
    assert "tax rate" not in evaluated.seen[0]


def test_dependencies_are_there_and_build_output_is_not(evaluated):
    assert "installed" in evaluated.seen[1]
    assert "dist" not in evaluated.seen[1]


def test_the_project_and_its_jobs_are_left_alone(evaluated):
    assert evaluated.untouched
    assert not evaluated.jobs


def test_progress_goes_to_standard_error(evaluated):
    assert evaluated.progress


def test_the_ledger_gets_the_spend_and_no_credit(evaluated):
    assert [(row["kind"], row["avoided_usd"], row["overhead_usd"]) for row in evaluated.rows] == [("eval", 0, 0)] * 2
    assert sum(row["spent_usd"] for row in evaluated.rows) == pytest.approx(evaluated.result["cost_usd"], abs=1e-5)


def test_models_are_compared_and_none_is_put_on_cooldown(provider):
    provider.play(lambda request: refuse(402, "Insufficient balance") if request.model == "qwen" else model(request))
    text = evaluate("--model", "flash", "--model", "qwen").stdout
    assert "flash solved 1 of 2 commits" in text
    assert "qwen solved 0 of 2 commits" in text
    assert not cooldown.current()


def test_the_trials_that_ended_before_ctrl_c_are_shown(provider):
    def hang_as_qwen(request):
        if request.model == "qwen":
            request.hung_up(60)
        return model(request)

    provider.play(hang_as_qwen)
    command = [sys.executable, "-m", "offhand", "eval", "--check", CHECK, "--commits", "1", "--model", "flash,qwen"]
    env = os.environ | {"PYTHONPATH": str(REPOSITORY)}
    with subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True) as child:
        eventually(lambda: any(request.model == "qwen" for request in provider.requests))
        child.send_signal(signal.SIGINT)
        text = child.communicate()[0]
    assert "flash solved 0 of 1 commit" in text


def test_the_whole_run_stays_within_one_jobs_budget(provider):
    configure("max_job_usd = 1\nparallel = 1")
    turn = use(("list_files", {}))
    turn.headers["x-litellm-response-cost"] = "0.6"
    provider.play(turn)
    assert [row["verdict"] for row in json.loads(evaluate("--json").stdout)["rows"]] == ["BUDGET"] * 2
    assert len(provider.requests) == 2


def test_it_needs_consent_to_run_commands(provider):
    consent.record(Path.cwd(), consent.Grant(hosted=True))
    assert "offhand allow --run" in evaluate().stderr


def test_a_project_without_such_commits_is_told_so(provider):
    git("reset", "--hard", "HEAD~4")
    assert "changes both source and tests" in evaluate().stderr


def test_on_a_terminal_it_names_the_cap_and_asks_first(provider):
    _, screen = on_a_terminal(["eval", "--check", CHECK], {"[y/N]": "n"})
    assert "max_job_usd" in screen
    assert not provider.requests
