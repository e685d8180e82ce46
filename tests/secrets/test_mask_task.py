"""A secret in the task itself reaches no worker, and comes back in the answer and in the files that are written."""

from pathlib import Path

import pytest
from support.chores import shown
from support.plans import run_plan
from support.product import call, configure, write
from support.research import GOOD
from support.shop import create, edit, job_in, run, worker
from support.workers import define

TOKEN = "ghp_" + "aB3" * 12
MASK = "OFFHAND_MASK_1_"
KEY_BODY = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7"
KEY = f"-----BEGIN PRIVATE KEY-----\n{KEY_BODY}\nabc123==\n-----END PRIVATE KEY-----"
GENERATED = "q8Zr2LmX0vT7bNc4Yw1KdJ6h"
TASK = f"Put the token {TOKEN} into a.txt"
CHECK = f"grep -q {TOKEN} a.txt"


def sent(provider):
    assert provider.requests
    return "".join(str(request.body) for request in provider.requests)


@pytest.mark.parametrize(
    ("text", "secret"), [(TOKEN, TOKEN), (KEY, KEY_BODY), (KEY, "abc123"), (f"AWS_SECRET_KEY={GENERATED}", GENERATED)]
)
def test_a_pasted_secret_is_masked_and_comes_back_in_the_answer(provider, text, secret):
    provider.play(lambda request: request.last)
    assert text in call("delegate", task=f"Explain:\n{text}\n").text
    assert secret not in sent(provider)


@pytest.mark.parametrize("example", ["postgres://u:p@ss@h is parsed wrongly", "Set password: hunter22", MASK])
def test_an_example_is_sent_as_it_is(provider, example):
    provider.play(lambda request: request.last)
    assert call("delegate", task=example).text.startswith(example)
    assert provider.requests[0].last == example


def test_an_answer_about_files_gets_the_tasks_secret_and_not_a_files(provider, project):
    write({"app.yml": "password: marmalade\n"})
    provider.play(lambda request: request.last)
    answer = call("delegate", task=f"Is {TOKEN} in it?", files=["app.yml"]).text
    assert TOKEN in answer
    assert "marmalade" not in answer
    assert TOKEN not in sent(provider)


@pytest.mark.parametrize("task", [TASK, f"Store this token: {TOKEN}.", f"Store it (token={TOKEN})!"])
def test_a_new_file_gets_the_secret(provider, project, task):
    provider.play(f"{MASK}\n")
    call("delegate", task=task, out=["a.txt"])
    assert Path("a.txt").read_text() == f"{TOKEN}\n"
    assert TOKEN not in sent(provider)


def test_a_hash_may_go_between_any_quotes(provider, project):
    hashed = "$2b$12$" + GENERATED * 2
    provider.play(f'{{"hash": "{MASK}"}}\n')
    call("delegate", task=f"Store {hashed} as hash", out=["a.json"])
    assert Path("a.json").read_text() == f'{{"hash": "{hashed}"}}\n'


def test_an_edited_file_gets_the_secret_and_keeps_its_own(provider, project):
    write({"app.yml": "password: marmalade\ntoken: null\n"})
    provider.play(lambda request: shown(request).replace("null", MASK))
    call("delegate", task=f"Set token to {TOKEN}", files=["app.yml"], out=["app.yml"])
    assert Path("app.yml").read_text() == f"password: marmalade\ntoken: {TOKEN}\n"
    assert TOKEN not in sent(provider)


def test_the_same_task_with_another_secret_is_done_anew(provider, project):
    write({"a.txt": "Tokens:\n"})
    provider.play(lambda request: f"{shown(request).strip()}\n{MASK}\n")
    for token in (TOKEN, TOKEN.replace("3", "4")):
        call("delegate", task=f"Add {token}", files=["a.txt"], out=["a.txt"])
    assert Path("a.txt").read_text().split() == ["Tokens:", TOKEN, TOKEN.replace("3", "4")]


def test_a_translation_does_not_send_it(provider, project):
    write({"en.md": "Use the token to sign in.\n"})
    provider.play('{"1": "Melde dich mit dem Token an."}')
    call("delegate", task=f"Translate into German. Our token is {TOKEN}", files=["en.md"], out=["de.md"])
    assert TOKEN not in sent(provider)


def test_research_masks_it_and_puts_it_back(provider, sources):
    provider.play(f"{GOOD} It does not use {MASK}.")
    assert f"It does not use {TOKEN}." in call("research", question=f"Who uses {TOKEN}?").text
    assert TOKEN not in sent(provider)


@pytest.mark.parametrize("tool_call", [create("a.txt", f"{MASK}\n"), run(f"echo {MASK} > a.txt")], ids=["write", "run"])
def test_a_job_lands_it_and_neither_worker_nor_reviewer_sees_it(provider, shop, tool_call):
    configure('reviewers = ["qwen"]')
    provider.play(lambda request: '{"verdict": "ok"}' if request.model == "qwen" else worker(tool_call)(request))
    assert "approved by qwen" in call("implement", task=TASK, check=CHECK).text
    assert Path("a.txt").read_text() == f"{TOKEN}\n"
    assert TOKEN not in sent(provider)


def test_a_mask_that_a_file_held_before_stays_as_it_is(provider, shop):
    write({"notes.txt": f"A mask looks like {MASK}.\nold\n"})
    provider.play(worker(edit("notes.txt", "old", "new")))
    call("implement", task=f"Renew the notes. Our token is {TOKEN}", check="grep -q new notes.txt")
    assert Path("notes.txt").read_text() == f"A mask looks like {MASK}.\nnew\n"


def test_an_answer_to_a_workers_question_may_be_a_secret(provider, shop):
    provider.play("BLOCKED: Which token?")
    job = job_in(call("implement", task="Put the token into a.txt", check="test -f a.txt").text)
    provider.play(worker(create("a.txt", f"{MASK}\n")))
    call("implement", job=job, task=TOKEN)
    assert Path("a.txt").read_text() == f"{TOKEN}\n"
    assert TOKEN not in sent(provider)


def test_a_plan_lands_it(provider, shop):
    provider.play(worker(create("a.txt", f"{MASK}\n")))
    run_plan(plan=f"## First\nfiles: a.txt\ndo: {TASK}\ndone-when: `{CHECK}`\n")
    assert Path("a.txt").read_text() == f"{TOKEN}\n"
    assert TOKEN not in sent(provider)


def test_a_program_is_given_the_mask_and_its_file_the_secret(provider, shop, tmp_path):
    program = f"cat > {tmp_path}/prompt; echo {MASK} > a.txt"
    define({"chain": ["mine"]}, mine={"command": ["sh", "-c", program]})
    call("implement", task=TASK, check=CHECK)
    assert Path("a.txt").read_text() == f"{TOKEN}\n"
    assert f"Put the token {MASK} into" in (tmp_path / "prompt").read_text()
