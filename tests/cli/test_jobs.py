"""`offhand implement`, `offhand jobs` and `offhand diff`."""

from types import SimpleNamespace

import pytest
from support.product import git, offhand
from support.sharing import shared_run
from support.shop import FIX, FIXED, edit, job_in, worker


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
    assert f"--job {job_in(session.blocked.stdout)} and --accept" in session.blocked.stdout
