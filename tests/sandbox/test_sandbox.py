"""What a worker's commands can reach, with real bubblewrap."""

import os
import select
import socket
import venv
from pathlib import Path

import pytest
from support.product import configure, git, write
from support.provider import use
from support.shop import CART, FIX, FIXED, implement, run, tool_results, worker
from support.workshop import checked

pytestmark = pytest.mark.usefixtures("shop")


def run_in_a_job(provider, command):
    """What the command printed, in a job that then lands its fix."""
    assert implement(provider, worker(run(command), FIX), check=FIXED).startswith("OK, landed")
    return tool_results(provider)[0]


def test_a_command_sees_neither_the_home_nor_a_key(provider, home, monkeypatch):
    write({"diary.txt": "hunter2"}, home)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "hunter2")
    seen = run_in_a_job(provider, f"cat {home}/diary.txt; env; cat /proc/*/environ")
    assert "PATH=" in seen
    assert "hunter2" not in seen


def test_a_command_has_no_network(provider):
    reach = f"import socket; socket.create_connection(('127.0.0.1', {provider.server_port}), 2); print('connected')"
    assert "ConnectionRefusedError" in run_in_a_job(provider, f'python -c "{reach}"')


def test_a_command_writes_nothing_outside_the_copy(provider, tmp_path):
    run_in_a_job(provider, f"touch {tmp_path}/escaped")
    assert not (tmp_path / "escaped").exists()


def test_a_command_cannot_change_the_users_repository(provider):
    config = Path(".git/config").read_text()
    run_in_a_job(provider, "git init -q; git branch -m stolen; git stash; git config core.fsmonitor 'touch ran'")
    assert git("status", "--porcelain") == " M cart.py\n"
    assert Path(".git/config").read_text() == config
    assert "stolen" not in git("branch")
    assert not git("stash", "list")


def test_a_worktree_uses_the_main_checkouts_tools(provider, project, monkeypatch):
    git("worktree", "add", "--detach", "trees/größe 1")
    write({".venv/bin/runner": f"#!/bin/sh\ncat ../../node_modules/dep && {FIXED}", "node_modules/dep": ""})
    os.chmod(".venv/bin/runner", 0o755)
    monkeypatch.setenv("PATH", f"{project}/.venv/bin{os.pathsep}{os.environ['PATH']}")
    assert implement(provider, worker(FIX), check="runner", dir="trees/größe 1").startswith("OK, landed")
    assert Path("cart.py").read_text() == CART
    assert Path("trees/größe 1/cart.py").read_text() != CART


def test_a_check_can_name_an_environment_in_the_home_and_sees_nothing_beside_it(provider, home):
    environment = home / "my envs/shop"
    venv.create(environment, symlinks=True)
    write({"my envs/shop/notes": "private", "bin/tool": "private"}, home)
    hidden = f"test ! -e '{environment}/notes' && test ! -e {home}/bin/tool"
    check = f"'{environment}/bin/python' -c 'import cart; assert cart.total([1]) == 1' && {hidden}"
    assert implement(provider, worker(FIX), check=check).startswith("OK, landed")


def test_without_a_sandbox_nothing_runs(provider, tmp_path, monkeypatch):
    write({"bin/bwrap": "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2; exit 1"}, tmp_path)
    (tmp_path / "bin/bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    verdict = implement(provider, "x", check=FIXED)
    assert "No sandbox works" in verdict
    assert "sandbox = false" in verdict
    assert not provider.requests


@pytest.mark.parametrize("sandbox", ["true", "false"])
def test_a_temporary_file_lasts_for_the_attempt_and_reaches_no_deciding_run(provider, sandbox):
    configure(f"sandbox = {sandbox}")
    calls = run("echo kept > $TMPDIR/note"), run("cat $TMPDIR/note"), FIX
    verdict = implement(provider, worker(*calls), check=f"test ! -e $TMPDIR/note && touch $TMPDIR/note && {FIXED}")
    assert tool_results(provider)[1] == "exit 0\nkept"
    assert verdict.startswith("OK, landed uncommitted: cart.py +1 -1\n")


def test_the_next_worker_has_an_empty_tmp(provider):
    configure("max_rounds = 1")
    script = use(run("touch /tmp/note")), "DONE", use(run("test -e /tmp/note"), FIX), "DONE"
    assert implement(provider, *script, check=FIXED).startswith("OK, landed")
    assert provider.requests[3].body["messages"][-2]["content"].startswith("exit 1")


def test_a_check_reaches_neither_the_home_nor_the_environment_nor_the_real_repository(home, monkeypatch):
    write({".cache/notes": "hunter2", ".local/share/keyrings/login": "hunter2", ".ssh/config": "hunter2"}, home)
    write({".cache/ms-playwright/browser": "fetched", ".local/share/virtualenvs/shop": "fetched"}, home)
    git("config", "remote.origin.url", "https://me:hunter2@example.invalid/shop")
    monkeypatch.setenv("DATABASE_URL", "hunter2")
    seen = checked("env; grep -Rsh -e fetched -e hunter2 ~ ..").output
    assert "fetched" in seen
    assert "hunter2" not in seen


def test_a_check_does_not_reach_the_users_loopback():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        ran = checked(f'python -c "import socket; socket.create_connection({listener.getsockname()})"')
        assert not select.select([listener], [], [], 0)[0]
    assert "ConnectionRefusedError" in ran.output


def test_a_check_cannot_write_what_tools_have_fetched_or_the_repositorys_objects(home):
    write({".cache/ms-playwright/browser": "fetched"}, home)
    ran = checked("touch ~/.cache/ms-playwright/browser $(cat .git/objects/info/alternates)/pack/new")
    assert ran.output.count("Read-only file system") == 2
