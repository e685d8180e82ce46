"""`offhand implement`, `offhand jobs`, `offhand stop` and `offhand diff`."""

import json
import os
import signal
import subprocess
import sys
from types import SimpleNamespace

import pytest
from support.product import REPOSITORY, eventually, git, offhand
from support.provider import use
from support.sharing import shared_run
from support.shop import FIX, FIXED, edit, job_in, untouched, worker
from support.wire import send, start_call


@shared_run
def session(provider, shop):
    """A job that is blocked by a changed expectation, looked at, accepted and undone."""
    provider.play(worker(FIX, edit("tests/test_cart.py", "total([]) == 0", "total([4]) == 4")))
    blocked = offhand("implement", "Keep the first price", "--check", FIXED, "--files", "cart.py")
    seen = SimpleNamespace(blocked=blocked, listed=offhand("jobs").stdout, would_change=offhand("diff").stdout)
    seen.accepted = offhand("implement", "--job", job_in(blocked.stdout), "--accept")
    seen.changed = offhand("diff", job_in(blocked.stdout)).stdout
    git("apply", "--reverse", "--check", blocked.stdout.partition("the patch is kept: ")[2].partition("\n")[0])
    offhand("undo")
    seen.listed_later = offhand("jobs").stdout
    return seen


def test_a_blocked_job_exits_2(session):
    assert session.blocked.stdout.startswith("BLOCKED")
    assert session.blocked.returncode == 2


def test_an_accepted_job_exits_0(session):
    assert session.accepted.stdout.startswith("OK, landed")
    assert session.accepted.returncode == 0


def test_jobs_lists_each_with_its_standing_and_task(session):
    assert session.listed.startswith(job_in(session.blocked.stdout))
    assert session.listed.endswith("BLOCKED, patch kept   Keep the first price\n")
    assert "undone" in session.listed_later


def test_diff_shows_what_a_job_would_change_and_then_what_it_changed(session):
    assert "+    return sum(prices)\n" in session.would_change
    assert session.changed == session.would_change


@pytest.mark.parametrize("command", ["jobs", "diff"])
def test_a_project_without_jobs_says_so(project, command):
    assert "There are no jobs" in offhand(command).stderr


def test_the_next_step_is_given_as_options(session):
    assert f"--job {job_in(session.blocked.stdout)}` with --accept" in session.blocked.stdout


def test_jobs_lists_a_chore_with_the_files_that_it_wrote(provider, project):
    receipt = offhand("delegate", "Write a note", "--out", "note.txt").stdout
    listed = offhand("jobs").stdout
    assert listed.startswith(job_in(receipt))
    assert listed.endswith("delegate: note.txt\n")


def hang(request):
    request.hung_up()


@shared_run
def stopped(provider, shop):
    """A server's job is stopped from a terminal after its first edit. Then it is followed up."""
    provider.play(use(FIX), hang)
    with start_call("implement", task="Fix it", check=FIXED) as server:
        eventually(lambda: len(provider.requests) == 2)
        seen = SimpleNamespace(stop=offhand("stop"), again=offhand("stop"), untouched=untouched())
        seen.verdict = json.loads(server.stdout.readline())["result"]["content"][0]["text"]
        send(server, id=2, method="ping")
        seen.ping = json.loads(server.stdout.readline())
        server.stdin.close()
    provider.play("DONE")
    seen.followed = offhand("implement", "Finish", "--job", job_in(seen.verdict))
    return seen


def test_stop_ends_a_servers_job_and_gives_its_id(stopped):
    assert stopped.stop.stdout.startswith(job_in(stopped.verdict))
    assert "STOPPED, patch kept" in stopped.stop.stdout


def test_a_stopped_job_lands_nothing(stopped):
    assert stopped.verdict.startswith("STOPPED")
    assert stopped.untouched


def test_the_server_outlives_a_stopped_job(stopped):
    assert stopped.ping["id"] == 2


def test_a_stopped_job_goes_on_from_its_patch(stopped):
    assert "landed uncommitted: cart.py" in stopped.followed.stdout


def test_stop_says_when_nothing_runs(stopped):
    assert stopped.again.stderr == "No job is running in this project.\n"
    assert stopped.again.returncode == 1


def start_implement(task):
    command = [sys.executable, "-m", "offhand", "implement", task, "--check", FIXED]
    return subprocess.Popen(
        command, env=os.environ | {"PYTHONPATH": str(REPOSITORY)}, stdout=subprocess.PIPE, text=True
    )


@shared_run
def two_running(provider, shop):
    """Two jobs run in terminals. One is stopped by its id, and the other by Ctrl-C."""
    provider.play(hang)
    with start_implement("First") as first, start_implement("Second") as second:
        eventually(lambda: len(provider.requests) == 2)
        seen = SimpleNamespace(refusal=offhand("stop").stderr)
        offhand("stop", next(row[:8] for row in seen.refusal.splitlines() if row.endswith("First")))
        seen.first = first.communicate()[0]
        seen.second_ran_on = second.poll() is None
        second.send_signal(signal.SIGINT)
        seen.second = second.communicate()[0]
    seen.exit_code = second.returncode
    seen.listed = offhand("jobs").stdout
    return seen


def test_among_several_jobs_stop_ends_only_the_one_that_is_named(two_running):
    assert two_running.refusal.startswith("Several jobs are running")
    assert two_running.first.startswith("STOPPED")
    assert two_running.second_ran_on


def test_ctrl_c_gives_the_jobs_id_and_exits_130(two_running):
    assert job_in(two_running.second) in two_running.listed
    assert two_running.exit_code == 130


def test_an_interrupted_job_is_not_listed_as_a_failure(two_running):
    assert two_running.listed.count("STOPPED") == 2
