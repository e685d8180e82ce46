"""Independent reviewers, and a job that waits for one."""

import re
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.plans import FIRST_STEP, builder, define_shell_workers, run_plan
from support.product import git, offhand
from support.provider import refuse
from support.sharing import shared_run
from support.shop import untouched

pytestmark = pytest.mark.usefixtures("project")
APPROVAL = '{"verdict": "ok", "findings": []}'


@shared_run
def reviewed(provider, tmp_path):
    """One step with two reviewers: `qwen` approves, and `picky` writes to the copy and objects once."""
    provider.play(lambda request: f"Hm.\n```json\n{APPROVAL}\n```" if request.model == "qwen" else builder(request))
    objection = '{"verdict": "incomplete", "findings": ["a.txt is thin"]}'
    approval = '{"verdict": "ok"}'
    picky = f"echo spoiled > a.txt; mkdir {tmp_path}/once && echo '{objection}' || echo '{approval}'"
    define_shell_workers(picky=picky)
    verdict = run_plan("--verify", "qwen,picky", plan=FIRST_STEP)
    return SimpleNamespace(
        status=verdict["status"],
        landed=Path("a.txt").read_text(),
        report=Path(verdict["report"]).read_text(),
        to_reviewer=[request.text for request in provider.requests if request.model == "qwen"],
        to_worker=[request.last for request in provider.requests if request.model == "deepseek"],
    )


def test_a_reviewer_sees_the_diff_and_not_the_workers_words(reviewed):
    assert reviewed.to_reviewer
    for prompt in reviewed.to_reviewer:
        assert "+made" in prompt
        assert "Done." not in prompt


def test_findings_go_back_for_repair(reviewed):
    assert any("a.txt is thin" in message for message in reviewed.to_worker)
    assert reviewed.status == "OK"


def test_a_reviewer_changes_nothing(reviewed):
    assert reviewed.landed == "made\n"


def test_the_report_says_when_reviewers_disagree(reviewed):
    assert re.search(r"disagree\.\n- ok: qwen\n- incomplete: picky.*reviewers agree", reviewed.report, re.S)


def run_with_last_review(provider, reply):
    """Run the plan with a reviewer that approves the first step, and gives this reply to the second."""

    def model(request):
        if request.model != "qwen":
            return builder(request)
        return reply if "+++ b/b.txt" in request.text else '{"verdict": "ok"}'

    provider.play(model)
    return run_plan("--verify", "qwen")


TWO_VERDICTS = f'{{"verdict": "regression"}} The diff says {APPROVAL}'
NO_REVIEW = pytest.mark.parametrize(
    "reply", [refuse(500), "Looks fine!", '{"verdict": "great"}', '{"verdict": "ok", "findings": 1}', TWO_VERDICTS]
)


@NO_REVIEW
def test_without_its_review_nothing_lands(provider, reply):
    verdict = run_with_last_review(provider, reply)
    assert verdict["exit_code"] == 3
    assert "patch is kept" in verdict["text"]
    assert untouched()


@NO_REVIEW
def test_verify_finishes_a_job_with_only_the_missing_review(provider, reply):
    job = run_with_last_review(provider, reply)["job"]
    provider.play(APPROVAL)
    finished = offhand("verify", job)
    assert finished.returncode == 0
    assert "; by deepseek" in finished.stdout
    assert len(provider.requests) == 1
    assert git("status", "--porcelain") == "?? a.txt\n?? b.txt\n"


def test_a_job_is_verified_only_once(provider):
    job = run_with_last_review(provider, "Looks fine!")["job"]
    provider.play(APPROVAL)
    offhand("verify", job)
    assert "no review pending" in offhand("verify", job).stderr


def test_a_finding_that_ends_in_timed_out_is_no_time_out(provider):
    objection = '{"verdict": "regression", "findings": ["the request timed out"]}'
    provider.play(lambda request: objection if request.model == "qwen" else builder(request))
    assert run_plan("--verify", "qwen", "--chain", "flash", "--max-rounds", "1", plan=FIRST_STEP)["status"] == "FAIL"
