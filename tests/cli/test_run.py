"""`offhand run`: its exit code, and the command that hears of its events."""

import json

import pytest
from support.plans import PLAN, builder, define_shell_workers, run_plan


@pytest.fixture(autouse=True)
def scripted_worker(provider, project):
    provider.play(builder)


def test_a_plan_that_passes_exits_0_and_lists_its_files():
    verdict = run_plan()
    assert verdict["status"] == "OK"
    assert verdict["exit_code"] == 0
    assert verdict["files"] == ["a.txt", "b.txt"]


def test_a_malformed_plan_is_refused_before_any_spend(provider):
    assert "line 6: `Second` has neither" in run_plan(plan=PLAN.rpartition("done-when")[0])["text"]
    assert not provider.requests


def test_an_empty_plan_exits_1_before_any_spend(provider):
    assert run_plan(plan="")["exit_code"] == 1
    assert not provider.requests


def test_an_unknown_worker_exits_1_before_any_spend(provider):
    assert run_plan("--chain", "nobody")["exit_code"] == 1
    assert not provider.requests


def test_a_hook_hears_of_each_event_in_order(tmp_path):
    define_shell_workers(judge="""echo '{"verdict": "ok", "findings": []}'""")
    run_plan("--verify", "judge", "--on-event", f"cat >> {tmp_path}/events; exit 1")
    events = [json.loads(line)["event"] for line in (tmp_path / "events").read_text().splitlines()]
    assert events == ["run_start", "attempt", "verify", "attempt", "verify", "run_end"]


@pytest.mark.parametrize("hook", ["exit 1", "grep -q run_start && sleep 999"], ids=["fails", "hangs"])
def test_a_broken_hook_never_stops_a_run(hook):
    assert run_plan("--on-event", hook)["status"] == "OK"
