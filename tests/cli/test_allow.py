"""`offhand allow`."""

import os

import pytest
from support.product import call, offhand, write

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
