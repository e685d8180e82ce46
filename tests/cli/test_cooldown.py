"""`offhand cooldown`."""

import pytest
from support.chores import ask
from support.product import offhand
from support.provider import refuse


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
