"""`offhand allow`."""

import json
import os
from pathlib import Path

import pytest
from support.product import call, offhand, write

from offhand.implement.preflight import usual_check
from offhand.project import consent


@pytest.fixture(autouse=True)
def a_file(provider):
    write({"a.txt": "text"})


def allow(*arguments, answer="y"):
    keyboard, terminal = os.openpty()
    os.write(keyboard, f"{answer}\n".encode())
    try:
        return offhand("allow", *arguments, stdin=terminal)
    finally:
        os.close(keyboard)
        os.close(terminal)


def read():
    return call("delegate", task="Read", files=["a.txt"])


def test_allow_needs_a_terminal():
    assert "needs a terminal" in offhand("allow", stdin=None, input="y\n").stderr
    assert not consent.grants()


def test_no_answer_is_a_no():
    assert allow(answer="").returncode == 1
    assert not consent.grants()


def test_the_question_says_what_is_allowed():
    question = allow().stdout
    assert "this machine" in question
    assert "without a further prompt" in question


def test_a_yes_allows_reading_but_not_running():
    allow()
    assert not read().failed
    assert call("implement", task="Fix", check="true").text.startswith("CONSENT")


def test_consent_can_be_revoked():
    assert allow().returncode == 0
    offhand("allow", "--revoke")
    assert read().text.startswith("CONSENT")


def test_consent_for_local_models_is_asked_again_once_a_hosted_one_appears(provider):
    allow()
    assert not read().failed
    provider.deployments = [{"model_name": "kimi", "litellm_params": {"model": "moonshot/k"}}]
    assert "only while every model was local" in read().text
    assert "moonshot" in allow().stdout
    assert not read().failed


def granted():
    return consent.grants()[Path.cwd()]


def test_grants_add_to_earlier_ones():
    allow("--run", "--check", "pytest -q", "--port", "5432", "--env", "DB")
    allow("--run", "--port", "6379", "--port", "5432", "--show", "a.txt")
    allow()
    options = f"--run --check 'pytest -q' --port 5432 --port 6379 --env DB --show {Path.cwd() / 'a.txt'}"
    assert offhand("allow", "--list").stdout == f"{Path.cwd()}: local models {options}\n"


def test_a_no_adds_nothing():
    allow("--run")
    allow("--run", "--port", "5432", answer="n")
    assert granted() == consent.Grant(run=True)


@pytest.mark.parametrize(
    ("options", "warning"),
    [
        (["--port", "5432"], "can change or erase what a service there holds, and `offhand undo` cannot restore"),
        (["--port", "5432"], "safer to start the service inside the check"),
        (["--env", "DB"], "with their real values: DB"),
        (["--show", "a.txt"], "as they really are, with any secrets"),
        (["--conversations"], "all that the agent has read, in any folder"),
        (["--conversations"], "masked by pattern"),
    ],
)
def test_the_question_says_what_each_grant_opens(options, warning):
    assert warning in allow(*options).stdout


def test_conversations_are_never_assumed():
    allow("--run")
    assert not consent.covers(Path.cwd(), conversations=True)


def test_conversations_do_not_allow_running():
    allow("--conversations")
    assert granted() == consent.Grant(conversations=True)


def test_a_hosted_model_does_not_inherit_what_was_granted_to_local_ones(provider):
    allow("--run", "--conversations", "--env", "DB")
    provider.deployments = [{"model_name": "kimi", "litellm_params": {"model": "moonshot/k"}}]
    assert "real values: DB" in allow("--run").stdout
    assert granted() == consent.Grant(hosted=True, run=True, env=["DB"])


@pytest.mark.parametrize(
    ("named", "left"),
    [
        (["--run"], {"conversations": True}),
        (["--port", "1", "--conversations"], {"run": True, "ports": [2]}),
    ],
)
def test_revoking_takes_back_what_is_named(named, left):
    consent.record(Path.cwd(), consent.Grant(run=True, conversations=True, ports=[1, 2]))
    offhand("allow", "--revoke", *named)
    assert granted() == consent.Grant(**left)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--port", "70000"], "from 1 to 65535"),
        (["--env", "DB=postgres"], "name alone"),
        (["--show", "absent"], "not a file or a folder"),
        (["--show", "~"], "would show all of"),
        (["--show", "."], "would show all of"),
    ],
)
def test_a_grant_that_makes_no_sense_is_refused(options, cause):
    assert cause in allow("--run", *options).stderr
    assert not consent.grants()


def test_a_check_that_is_named_in_a_subfolder_runs_there(project):
    write({"web/a.txt": ""})
    allow("web", "--check", "npm test")
    assert usual_check(project / "web") == "npm test"
    assert usual_check(project) == "cd web && npm test"


@pytest.mark.parametrize("grant", [{"ports": ["5432; id"]}, {"env": "DB"}, {"show": [1]}, {"check": ["pytest"]}])
def test_a_record_with_a_value_of_the_wrong_type_is_called_damaged(grant):
    write({consent.consent_file(): json.dumps({"v": 2, "projects": {os.getcwd(): grant}})})
    assert "is damaged" in offhand("allow", "--list").stderr
