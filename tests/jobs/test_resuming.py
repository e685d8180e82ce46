"""Calling `implement` again with a job's id."""

import asyncio
import re
from types import SimpleNamespace

import pytest
from support.product import call, call_with, connect, eventually, ledger_rows
from support.provider import say, use
from support.shop import ADD_TEST, FIX, FIXED, implement, untouched, worker

pytestmark = pytest.mark.usefixtures("shop")


def job_in(verdict):
    return re.search(r'job="(\w+)"', verdict)[1]


@pytest.fixture
def blocked(provider):
    verdict = implement(provider, use(ADD_TEST), "BLOCKED: Should it round?", check=FIXED)
    provider.play(worker(FIX))
    return verdict


def test_a_workers_question_comes_back_and_nothing_lands(blocked):
    assert blocked.startswith("BLOCKED deepseek asks: Should it round?")
    assert untouched()


def test_a_call_without_an_answer_gets_the_question_again(blocked):
    assert call("implement", job=job_in(blocked)).text == blocked


def test_an_answer_continues_the_work_so_far(provider, blocked):
    verdict = call("implement", job=job_in(blocked), task="No rounding.").text
    assert verdict.startswith("OK, landed uncommitted: cart.py +1 -1, tests/")
    assert "No rounding." in provider.requests[0].text


@pytest.fixture
def long_job(provider, monkeypatch):
    """A job that is asked for twice while its model is busy, and then waited for."""
    monkeypatch.setattr("offhand.jobs.implement.DEFAULT_PATIENCE", 0.3)
    released = []
    provider.play(lambda request: eventually(lambda: released) and use(FIX), say("Done."))

    async def main():
        async with connect() as client:
            first = await call_with(client, "implement", task="Fix", check=FIXED)
            again = await call_with(client, "implement", task="Fix", check=FIXED)
            job = job_in(first.text)
            released.append(True)
            last = again
            while last.text.startswith("RUNNING"):
                last = await call_with(client, "implement", job=job)
            return SimpleNamespace(id=job, first=first, again=again, verdict=last.text)

    return asyncio.run(main())


def test_a_long_job_answers_running_and_later_its_verdict(long_job):
    assert long_job.first.text.startswith("RUNNING")
    assert not long_job.first.failed
    assert long_job.verdict.startswith("OK")


def test_a_job_that_is_asked_for_twice_runs_once(provider, long_job):
    assert long_job.id in long_job.again.text
    assert len(provider.requests) == 2
    assert len(ledger_rows()) == 1


def test_another_server_gives_the_same_verdict(long_job):
    assert call("implement", {"stdio": True}, job=long_job.id).text == long_job.verdict


def test_a_new_task_for_a_landed_job_never_gets_the_old_ok(provider):
    job = re.search(r"job (\w{8})", implement(provider, worker(FIX), check=FIXED))[1]
    assert call("implement", job=job, task="Also round the total.").text.startswith("FAIL")


def test_a_new_task_for_a_running_job_is_refused(provider, monkeypatch):
    monkeypatch.setattr("offhand.jobs.implement.DEFAULT_PATIENCE", 0.3)
    provider.play(lambda request: request.hung_up() and None)

    async def main():
        async with connect() as client:
            running = await call_with(client, "implement", task="Fix", check=FIXED)
            return await call_with(client, "implement", job=job_in(running.text), task="Also round the total.")

    assert "this task was not taken" in asyncio.run(main()).text
