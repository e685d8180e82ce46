"""The copy's throw-away git repository, with real git and bubblewrap."""

import asyncio
import json
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from support.product import configure, git, write
from support.shop import FIX, FIXED, implement, run, tool_results, worker
from support.workshop import checked, sandbox_for

from offhand.core.errors import DelegateError
from offhand.core.storage import state_dir
from offhand.implement.check.checking import run_check

pytestmark = pytest.mark.usefixtures("shop")

EVERY_OBJECT = "git cat-file --batch --batch-all-objects"


@pytest.fixture(params=["true", "false"], ids=["sandboxed", "unsandboxed"])
def either_way(request):
    configure(f"sandbox = {request.param}")


def test_a_check_can_use_git(provider, either_way):
    check = f"git diff --check && git rev-parse --verify HEAD && {FIXED}"
    assert implement(provider, worker(FIX), check=check).startswith("OK, landed uncommitted: cart.py +1 -1\n")


def test_a_worker_sees_its_own_changes_and_not_the_users(provider, either_way):
    write({"tests/test_cart.py": "# uncommitted\n", "new.txt": "untracked", "node_modules/dep/index.js": ""})
    implement(provider, worker(FIX, run("git status --porcelain; git diff --numstat")), check=FIXED)
    assert tool_results(provider)[1] == "exit 0\n M cart.py\n1\t1\tcart.py"


def test_it_has_one_commit_under_the_users_names():
    git("branch", "-m", "feature/größe")
    git("tag", "v1.2")
    git("commit", "--allow-empty", "-m", "later")
    git("update-ref", "refs/remotes/origin/release/next", "HEAD")
    git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/release/next")
    names = "git branch --show-current; git describe --dirty; git rev-parse --abbrev-ref origin/HEAD"
    ran = checked(f"{names}; git rev-list --count --all release/next")
    assert ran.output.split() == ["feature/größe", "v1.2", "origin/release/next", "1"]


def test_without_a_remote_the_default_branch_is_the_usual_one_that_the_user_has():
    git("branch", "-m", "master")
    git("switch", "--detach")
    assert checked("git diff --exit-code master origin/master").code == 0


def test_a_folder_that_is_no_repository_gets_one():
    shutil.rmtree(".git")
    assert checked("git ls-files cart.py").output == "cart.py\n"


def test_it_has_none_of_the_users_history_settings_or_hooks(home):
    write({"old.txt": "hunter2"})
    git("add", "old.txt")
    git("commit", "-m", "hunter2")
    git("rm", "old.txt")
    git("remote", "add", "origin", "https://me:hunter2@example.invalid/shop")
    write({".git/hooks/pre-commit": "hunter2", home / ".gitconfig": "[user]\nname = hunter2\n"})
    ran = checked(f"{EVERY_OBJECT} && git config --list && grep -r . .git")
    assert "def total" in ran.output
    assert "hunter2" not in ran.output


def test_a_file_that_an_earlier_job_could_read_is_not_among_the_objects():
    write({"notes.txt": "hunter2"})
    assert "hunter2" in checked(EVERY_OBJECT).output
    write({".claude/settings.json": json.dumps({"permissions": {"deny": ["Read(./notes.txt)"]}})})
    assert "hunter2" not in checked(EVERY_OBJECT).output


def test_the_store_keeps_the_last_jobs_commit_in_one_pack():
    checked("true")
    write({"cart.py": "# changed\n"})
    commit = checked("git rev-parse HEAD").output.strip()
    [index] = (state_dir() / "objects").glob("*/pack/*.idx")
    assert commit in git("verify-pack", "--verbose", index)


def test_a_damaged_store_fails_one_job_at_most():
    checked("true")
    for pack in (state_dir() / "objects").glob("*/pack/*.pack"):
        size = pack.stat().st_size
        pack.unlink()
        pack.write_bytes(bytes(size))
    with suppress(DelegateError):
        checked("true")
    assert checked("git fsck --no-dangling").code == 0


def test_line_ends_follow_the_projects_attributes():
    write({".gitattributes": "*.bat text eol=crlf\n", "build.bat": b"echo\r\n"})
    assert checked("touch build.bat && git diff --exit-code && git show HEAD:build.bat").output == "echo\n"


def test_what_the_user_ignores_privately_is_ignored():
    write({".git/info/exclude": "notes*\n", "notes [1].txt": ""})
    assert checked("ls notes* && git status --porcelain").output == "notes [1].txt\n"


def test_a_workers_commits_last_for_its_attempt_and_reach_no_deciding_run(either_way):
    count = "git rev-list --count HEAD"
    with sandbox_for(count) as sandbox:
        asyncio.run(sandbox.run("git commit --allow-empty -m mine"))
        assert asyncio.run(sandbox.run(count)).output == "2\n"
        assert asyncio.run(run_check(sandbox, f"{count}; git commit -q --allow-empty -m check")).output == "1\n"
        assert asyncio.run(run_check(sandbox, count)).output == "1\n"
        sandbox.begin_attempt()
        assert asyncio.run(sandbox.run(count)).output == "1\n"


def test_a_worker_that_deletes_the_repository_gets_another(provider):
    implement(provider, worker(run("rm -r .git"), FIX, run("git status --short")), check=FIXED)
    assert tool_results(provider)[2] == "exit 0\n M cart.py"


def test_work_that_the_worker_has_committed_lands_uncommitted(provider):
    verdict = implement(provider, worker(FIX, run("git commit -am fix")), check=FIXED)
    assert verdict.startswith("OK, landed uncommitted: cart.py +1 -1\n")
    assert git("log", "--format=%s") == "shop\n"
    assert not Path(".git/objects/info/alternates").exists()
