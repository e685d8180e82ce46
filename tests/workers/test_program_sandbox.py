"""A preset program, played by a shell script, reaches the copy, the network and its own login, and nothing else."""

import os
from pathlib import Path

import pytest
from support.local_servers import Ollama
from support.product import commit_all, write
from support.shop import FIXED, implement, report_of
from support.workers import define

from offhand.secrets.mask import STAND_IN

FIX = "sed -i 's/prices\\[1:\\]/prices/' cart.py"
SETTINGS = 'DEBUG = False\r\nPASSWORD = "marmalade"\r\n'


@pytest.fixture
def agent(shop, tmp_path, monkeypatch):
    """Install a script as Cursor's `agent`, whose preset takes its output as its answer."""

    def install(script):
        write({"programs/agent": f"#!/bin/sh\n{script}\n"}, tmp_path)
        (tmp_path / "programs/agent").chmod(0o755)

    monkeypatch.setenv("PATH", f"{tmp_path / 'programs'}{os.pathsep}{os.environ['PATH']}")
    return install


@pytest.fixture
def printed(agent, runner):
    def run(script, name="cursor"):
        agent(f"({script}) 2>&1; true")
        return runner.run(name)

    return run


def test_it_cannot_read_the_rest_of_the_home(printed, home):
    write({"diary.txt": "private"}, home)
    assert "No such file" in printed("cat ~/diary.txt")


def test_it_cannot_read_the_users_tree(printed, project):
    write({".env": "private"})
    assert "No such file" in printed(f"cat {project}/.env")


def test_what_it_writes_outside_the_copy_is_gone(printed, home, project):
    printed(f"echo x > ~/.bashrc; echo x > {project}/planted")
    assert not (home / ".bashrc").exists()
    assert not (project / "planted").exists()


def test_it_reads_and_renews_its_own_login(printed, home):
    write({".config/cursor/auth.json": "old"}, home)
    assert printed("cat ~/.config/cursor/auth.json; printf new > ~/.config/cursor/auth.json") == "old"
    assert (home / ".config/cursor/auth.json").read_text() == "new"


def test_it_cannot_change_its_own_settings(printed, home):
    write({".cursor/cli-config.json": "mine"}, home)
    printed("echo x > ~/.cursor/cli-config.json")
    assert (home / ".cursor/cli-config.json").read_text() == "mine"


def test_it_cannot_read_another_programs_login(printed, home):
    write({".codex/auth.json": "private"}, home)
    assert "No such file" in printed("cat ~/.codex/auth.json")


def test_it_has_the_network(printed, provider):
    fetch = f"import urllib.request as r; print(r.urlopen('{provider.url}/v1/models').status)"
    assert printed(f'python -c "{fetch}"') == "200"


@pytest.mark.parametrize(
    ("settings", "table"),
    [({}, {"command": ["agent"]}), ({}, {"contained": False}), ({"sandbox": False}, {"flash": "any"})],
    ids=["the user's command", "turned off for it", "turned off for all"],
)
def test_it_runs_as_the_user_where_they_chose_that(printed, home, settings, table):
    write({"diary.txt": "private"}, home)
    define(settings, cursor=table)
    assert printed("cat ~/diary.txt") == "private"


@pytest.fixture
def job(agent, provider):
    def run(script):
        write({"settings.py": SETTINGS})
        agent(f"{FIX}; {script}")
        define({"chain": ["cursor"]})
        return implement(provider, check=FIXED)

    return run


def test_it_sees_a_files_secrets_masked(job):
    job("grep -c marmalade settings.py > count.txt; true")
    assert Path("count.txt").read_text() == "0\n"


def test_a_file_that_it_edits_gets_its_secrets_back(job):
    job("sed -i s/False/True/ settings.py")
    assert Path("settings.py").read_bytes() == SETTINGS.replace("False", "True").encode()


@pytest.mark.parametrize("script", ["cp settings.py example.py", "sed -i s/MASK_1_/MASK_/ settings.py"])
def test_a_mask_that_it_moves_or_mangles_never_lands(job, script):
    assert job(script).startswith("FAIL")
    assert Path("settings.py").read_bytes() == SETTINGS.encode()
    assert not Path("example.py").exists()


def test_a_local_worker_is_not_run_on_a_model_that_ollama_relays(runner, provider):
    Ollama(provider, models=[{"name": "mine:latest", "remote_host": "https://ollama.com"}])
    table = {"like": "claude-ollama", "command": ["true"], "flash": "mine", "env": {"ANTHROPIC_BASE_URL": provider.url}}
    define(mine=table)
    assert "runs at ollama.com" in str(runner.failure())


def test_it_may_replace_its_settings_for_the_run_alone(printed, home):
    write({".cursor/cli-config.json": "mine"}, home)
    assert printed("cd ~/.cursor; printf new > next; mv next cli-config.json; cat cli-config.json") == "new"
    assert (home / ".cursor/cli-config.json").read_text() == "mine"


def test_it_meets_no_repository_whose_objects_would_hold_the_secrets(job):
    search = "find ../.. ~ -name '*.pack'"
    verdict = job(f"git show HEAD:settings.py 2>&1; {search} 2>/dev/null")
    assert "not a git repository" in report_of(verdict)
    assert ".pack" not in report_of(verdict)


def test_it_sees_tracked_secret_settings_with_stand_ins(job):
    write({".env.test": "CURRENCY=EUR\nPASSWORD=quince\n"})
    commit_all(".")
    job(f"sed s/{STAND_IN}/replaced/ .env.test > seen.txt")
    assert Path("seen.txt").read_text() == "CURRENCY=EUR\nPASSWORD=replaced\n"
