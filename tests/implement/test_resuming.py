"""Calling `implement` again with a job's id."""

import asyncio
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.product import call, call_with, configure, connect, eventually, git, ledger_rows, offhand, write
from support.provider import say, use
from support.sharing import shared_run
from support.shop import ADD_TEST, CART, FIX, FIXED, create, edit, implement, job_in, run, untouched, worker

pytestmark = pytest.mark.usefixtures("shop")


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
    monkeypatch.setattr("offhand.implement.implement.DEFAULT_PATIENCE", 0.3)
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
    job = job_in(implement(provider, worker(FIX), check=FIXED))
    provider.play("There is nothing to do.")
    assert call("implement", job=job, task="Also round the total.").text.startswith("FAIL")


def test_a_new_task_for_a_running_job_is_refused(provider, monkeypatch):
    monkeypatch.setattr("offhand.implement.implement.DEFAULT_PATIENCE", 0.3)
    provider.play(lambda request: request.hung_up() and None)

    async def main():
        async with connect() as client:
            running = await call_with(client, "implement", task="Fix", check=FIXED)
            return await call_with(client, "implement", job=job_in(running.text), task="Also round the total.")

    assert "this task was not taken" in asyncio.run(main()).text


def test_the_ok_of_an_undone_job_is_not_repeated(provider):
    job = job_in(implement(provider, worker(FIX), check=FIXED))
    offhand("undo")
    assert call("implement", job=job).text == f"FAIL Job {job} landed, and has since been undone."


def test_a_plain_ok_is_not_repeated_once_the_files_have_changed(provider):
    job = job_in(implement(provider, worker(FIX), check=FIXED))
    git("restore", "cart.py")
    assert call("implement", job=job).text.startswith("OK unverified")


def test_a_follow_up_to_a_landed_job_does_the_new_task(provider):
    job = job_in(implement(provider, worker(FIX), check=FIXED))
    provider.play(worker(create("tax.py", "RATE = 1\n")))
    verdict = call("implement", job=job, task="Also add the tax rate.", check="grep RATE tax.py").text
    assert verdict.startswith("OK, landed uncommitted: tax.py +1 -0\n")
    assert "total() drops the first price" in provider.requests[0].text


LINT = "! grep -n TODO notes.py"
HALF = edit("notes.py", "a = 'TODO'", "a = 1")


@pytest.fixture
def half_done(provider):
    """One of two lint errors is really fixed."""
    write({"notes.py": "a = 'TODO'\nb = 'TODO'\n"})
    configure('max_rounds = 1\nchain = ["flash"]')
    return implement(provider, use(run("echo the rule is in $((6 * 7))"), HALF), "b is hard to fix.", check=LINT)


def test_half_a_repair_fails_with_what_is_left_and_the_next_call(half_done):
    assert half_done.startswith("FAIL")
    assert "2:b = 'TODO'" in half_done
    assert f'call implement with job="{job_in(half_done)}" and a hint as task' in half_done


@shared_run
def follow_up(provider, half_done):
    provider.play(worker(edit("notes.py", "b = 'TODO'", "b = 2")))
    verdict = call("implement", job=job_in(half_done), task="Make b two.").text
    return SimpleNamespace(verdict=verdict, prompt=provider.requests[0].text, notes=Path("notes.py").read_text())


def test_a_follow_up_to_a_failure_goes_on_from_its_patch(follow_up):
    assert follow_up.verdict.startswith("OK, landed")
    assert follow_up.notes == "a = 1\nb = 2\n"


@pytest.mark.parametrize("known", ["the rule is in 42", "b is hard to fix.", "2:b = 'TODO'", "Make b two."])
def test_a_follow_up_knows_what_the_worker_had_learnt(follow_up, known):
    assert known in follow_up.prompt


def test_accept_lands_a_failed_patch_and_says_what_is_in_doubt(provider, half_done):
    provider.play("Not asked.")
    verdict = call("implement", job=job_in(half_done), accept=True).text
    assert verdict.startswith("OK unverified, landed uncommitted: notes.py +1 -1\n")
    assert f"unverified: `{LINT}` fails" in verdict
    assert not provider.requests


def test_a_patch_is_accepted_only_once(half_done):
    call("implement", job=job_in(half_done), accept=True)
    assert "nothing to accept" in call("implement", job=job_in(half_done), accept=True).text


def test_accept_never_lands_what_the_rules_forbid(provider):
    configure('max_rounds = 1\nchain = ["flash"]')
    verdict = implement(provider, worker(FIX, run("mkdir .claude; echo {} > .claude/settings.json")), check=FIXED)
    assert "never writes it" in call("implement", job=job_in(verdict), accept=True).text
    assert untouched()


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"accept": True}, "Give it with `job`"),
        ({"job": "0123abcd", "accept": True, "task": "And this"}, "without `task`"),
        ({"job": "0123abcd", "check": "true"}, "also say what to do"),
        ({"task": "Fix", "check": "true", "kind": "translate"}, '`kind` is "refactor"'),
    ],
)
def test_arguments_that_do_not_go_together_are_refused(arguments, error):
    assert error in call("implement", **arguments).text


def test_a_time_out_keeps_the_patch(provider):
    configure("worker_timeout = 0.2")
    verdict = implement(provider, use(FIX, run("sleep 0.3")), check=FIXED)
    assert verdict.startswith("TIMEOUT")
    assert "the check has not been run on it" in call("implement", job=job_in(verdict), accept=True).text


def test_a_later_worker_that_does_nothing_loses_no_patch(provider):
    configure('max_rounds = 1\nchain = ["flash", "mimo"]')
    verdict = implement(provider, use(FIX), "Done.", "I give up.", check="false")
    assert "sum(prices)" in offhand("diff", job_in(verdict)).stdout


def test_a_follow_up_to_a_conflict_is_shown_the_part_that_no_longer_fits(provider, project):
    mine = CART.replace("[1:]", "[0:]")
    verdict = implement(
        provider, worker(FIX, ADD_TEST, meanwhile=lambda: write({"cart.py": mine}, project)), check=FIXED
    )
    provider.play(worker(edit("cart.py", "[0:]", "")))
    verdict = call("implement", job=job_in(verdict), task="Merge it", check="! grep -q :] cart.py").text
    assert verdict.startswith("OK, landed uncommitted: cart.py +1 -1, tests/test_total.py +5 -0\n")
    assert "-    return sum(prices[1:])" in provider.requests[0].text


@pytest.fixture
def two_parts(provider):
    job = job_in(implement(provider, worker(FIX), check=FIXED))
    provider.play(worker(create("tax.py", "RATE = 1\n"), edit("cart.py", "len(prices)", "len([*prices])")))
    call("implement", job=job, task="Add the tax rate.", check="grep RATE tax.py")


def test_undo_takes_back_a_job_with_its_follow_up(two_parts):
    assert offhand("undo").returncode == 0
    assert untouched()


def test_undo_takes_back_nothing_if_a_file_of_the_follow_up_was_edited(two_parts):
    write({"tax.py": "RATE = 2\n"})
    landed = Path("cart.py").read_text()
    assert offhand("undo").returncode == 1
    assert Path("cart.py").read_text() == landed


def test_an_undo_that_is_refused_whole_says_that_no_file_changed(two_parts):
    write({"tax.py": "RATE = 2\n"})
    assert "No file was changed." in offhand("undo").stdout


def test_undo_keeps_an_edit_made_between_a_job_and_its_follow_up(provider):
    job = job_in(implement(provider, worker(FIX), check=FIXED))
    write({"cart.py": "# Mine.\n" + Path("cart.py").read_text()})
    provider.play(worker(edit("cart.py", "len(prices)", "len([*prices])")))
    call("implement", job=job, task="Count any iterable.")
    offhand("undo")
    assert Path("cart.py").read_text().startswith("# Mine.")
