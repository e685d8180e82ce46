"""`offhand cooldown`."""

import pytest
from support.chores import ask
from support.product import offhand
from support.provider import refuse

from offhand.models import cooldown


@pytest.fixture
def flash_is_limited(provider):
    provider.play(refuse(429, Retry_After="600"), "fine")
    ask()


def test_a_cooldown_is_listed_with_the_time_left(flash_is_limited):
    assert offhand("cooldown").stdout == "flash: 10 min\n"


def test_a_cleared_model_is_asked_again(flash_is_limited):
    offhand("cooldown", "flash", "--clear")
    assert ask().text.endswith("[flash: chore]")


def test_a_cooldown_can_be_set_by_hand(provider):
    assert offhand("cooldown", "flash", "--minutes", 5).stdout == "flash: 5 min\n"


def test_an_unknown_name_is_refused(provider):
    assert "Nothing is called flsh" in offhand("cooldown", "flsh", "--minutes", 5).stderr


def test_clearing_an_alias_clears_all_that_holds_its_model_back(provider):
    provider.deployments = [{"model_name": "flash", "litellm_params": {"model": "moonshot/k"}}]
    for name in ("flash", "moonshot/k", "moonshot/*", "groq/other"):
        cooldown.start(name, 600)
    cooldown.record_try("moonshot/k for implement", rejected=True)
    offhand("cooldown", "flash", "--clear")
    assert list(cooldown.current()) == ["groq/other"]
