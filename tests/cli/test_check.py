"""`offhand check`."""

import os

import pytest
from support.product import git, offhand, write
from support.shop import PYTEST, grant
from support.terminal import on_a_terminal

from offhand.project import consent

pytestmark = pytest.mark.usefixtures("shop")


def check(*command, answer="y"):
    return on_a_terminal(["check", *command], {"[y/N]": answer})


def test_it_needs_a_terminal():
    assert "needs a terminal" in offhand("check", "touch ran", stdin=None, input="y\n").stderr
    assert not os.path.exists("ran")


def test_it_shows_the_projects_check_and_runs_nothing_after_a_no():
    grant(check="touch ran")
    code, screen = check(answer="n")
    assert code == 1
    assert "touch ran" in screen
    assert not os.path.exists("ran")


def test_runs_that_agree_exit_0_and_the_lacking_variables_are_still_named(monkeypatch):
    monkeypatch.setenv("DB", "postgres")
    code, screen = check(PYTEST)
    assert code == 0
    assert "They agree: exit 0, and the same for each test (1)" in screen
    assert "DB" in screen.split()


def test_a_granted_variable_is_no_longer_named(monkeypatch):
    monkeypatch.setenv("DB", "postgres")
    grant(env=["DB"])
    assert "DB" not in check("true")[1].split()


def test_a_test_that_skips_itself_inside_is_a_difference_and_its_port_is_found(service):
    test = """import pytest, store

def test_store():
    try:
        store.ask()
    except OSError:
        pytest.skip()
"""
    write({"tests/test_store.py": test})
    before = consent.grants()
    code, screen = check(PYTEST)
    assert code == 1
    assert "skipped only inside: tests.test_store::test_store" in screen
    assert f"offhand allow --run --port {service.port}\r\n" in screen
    assert service.heard == [b"ping"]
    assert consent.grants() == before


def test_a_difference_comes_with_both_outputs_and_the_secret_files(project):
    write({".env.test": "A=1\n"})
    git("add", ".")
    write({".env": "A=1\n"})
    consent.record(project, None)
    code, screen = check("cat .env")
    assert code == 1
    assert "--- outside: exit 0\r\nA=1" in screen
    assert "--- inside: exit 1\r\ncat: .env" in screen
    assert "secret files: .env, .env.test (it has stand-ins)" in screen


def test_the_port_is_found_where_a_test_passes_without_its_service(service):
    test = """import contextlib, store

def test_store():
    with contextlib.suppress(OSError):
        store.ask()
"""
    write({"tests/test_store.py": test})
    code, screen = check(PYTEST)
    assert code == 0
    assert f"offhand allow --run --port {service.port}\r\n" in screen


def test_a_difference_names_the_ignored_folder_that_was_too_large_to_copy():
    write({".gitignore": "static/\nsmall/\n", "static/bundle.js": "x" * 2_000_000, "small/a.js": "x"})
    assert "The copy lacks these, which git ignores: static. " in check("test -d static")[1]


def test_a_difference_names_the_ignored_settings_that_got_stand_ins():
    write({".gitignore": "configuration.py\n", "configuration.py": "DATABASE = {'PASSWORD': 'Zq8vLm3Xw'}\n"})
    assert "secret files: configuration.py (it has stand-ins)" in check("grep -q Zq8vLm3Xw configuration.py")[1]
