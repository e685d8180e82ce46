"""Running a plan's steps, each down the chain of workers."""

import pytest
from support.plans import FIRST_STEP, PLAN, builder, define_shell_workers, run_plan
from support.product import call, git, offhand, write


@pytest.fixture(autouse=True)
def scripted_worker(provider, project):
    provider.play(builder)


def test_implement_takes_a_plan_from_the_clients_folder(home):
    write({".claude/plans/p.md": PLAN}, home)
    assert call("implement", task="~/.claude/plans/p.md").text.startswith("OK, landed uncommitted: a.txt +1 -0, b.txt")


def test_implement_takes_no_plan_from_elsewhere_in_the_home(home):
    write({"diary.md": PLAN}, home)
    assert "outside every allowed project" in call("implement", task=str(home / "diary.md")).text


def test_steps_that_passed_land_and_the_rest_are_listed():
    plan = PLAN.replace("test -f b.txt", "false") + "## Third\ndo: More\ndone-when: `true`"
    verdict = run_plan("--max-rounds", "1", plan=plan)
    assert verdict["status"] == "PARTIAL"
    assert verdict["exit_code"] == 2
    assert "not done: Second, Third" in verdict["text"]
    assert git("status", "--porcelain") == "?? a.txt\n"


def test_a_later_step_that_undoes_an_earlier_one_is_noticed():
    verdict = run_plan(plan=PLAN.replace("`test -f a.txt`", "`test -f a.txt -a ! -f b.txt`"))
    assert verdict["unverified"]
    assert "`First` no longer passes" in verdict["text"]


@pytest.mark.parametrize(
    ("script", "rests"),
    [("touch litter; echo 'usage limit reached'; exit 1", True), ("true", False), ("touch litter; sleep 99", True)],
    ids=["out of quota", "does nothing", "hangs"],
)
def test_a_worker_that_cannot_work_is_followed_by_the_next_on_a_clean_copy(script, rests):
    define_shell_workers("worker_timeout = 3", first=script)
    verdict = run_plan("--chain", "first,flash", plan=FIRST_STEP)
    assert verdict["files"] == ["a.txt"]
    assert "by flash (after first)" in verdict["text"]
    assert ("first" in offhand("cooldown").stdout) == rests


def test_a_chain_whose_last_program_hangs_is_a_timeout():
    define_shell_workers("worker_timeout = 0.3", slow="sleep 99")
    assert run_plan("--chain", "slow")["status"] == "TIMEOUT"
