"""What the private copy holds, and what comes back out of it."""

import asyncio
import os
import py_compile
import shlex
import sys
from pathlib import Path

import pytest
from ruff import find_ruff_bin
from support.product import commit_all, configure, git, write
from support.shop import CART, FIX, FIXED, create, implement, run, tool_results, worker
from support.workshop import checked, sandbox_for

from offhand.implement.check.checking import run_check

pytestmark = pytest.mark.usefixtures("shop")


@pytest.fixture
def seen(provider, tmp_path):
    """What a worker saw in the copy of a project that has every kind of file."""
    write({"lib.py": "in a submodule"}, tmp_path / "lib")
    commit_all(tmp_path / "lib")
    write({".env": "PASSWORD=hunter2"})
    git("submodule", "add", tmp_path / "lib", "lib")
    git("add", ".env")
    write({"new.txt": "untracked", "_version.py": "generated", "cart.py": CART + "# uncommitted\n", "b.bin": b"\0\xff"})
    look = run("cat new.txt _version.py lib/lib.py cart.py .env; ls -a . lib; echo changed > _version.py")
    assert implement(provider, worker(look, FIX), check=f"test -f _version.py && {FIXED}").startswith("OK, landed")
    return tool_results(provider)[0]


def test_the_copy_is_the_project_as_it_is_now(seen):
    assert all(text in seen for text in ("untracked", "generated", "in a submodule", "# uncommitted"))


def test_the_copy_has_no_secret(seen):
    assert "hunter2" not in seen


def test_a_secret_that_the_copy_left_out_is_not_deleted(seen):
    assert Path(".env").exists()


def test_a_change_to_an_ignored_file_does_not_land(seen):
    assert Path("_version.py").read_text() == "generated"


def test_what_the_check_writes_is_no_change_and_an_old_build_is_not_trusted(provider):
    write({"Makefile": "built: cart.py\n\tcp cart.py built\n", "built": CART, ".gitignore": "built\n"})
    check = "make && echo ran > report.xml && ! grep -q 1: built"
    calls = FIX, create("http_cache/store.py", "kept = True\n"), run(f"sleep 0.02; {check}")
    verdict = implement(provider, worker(*calls), check=check)
    assert verdict.startswith("OK, landed uncommitted: cart.py +1 -1, http_cache/store.py +1 -0\n")


def test_a_tool_may_write_its_cache_in_node_modules(provider):
    write({"node_modules/.vite-temp/old": ""})
    assert implement(provider, worker(FIX), check=f"touch node_modules/.vite-temp/new && {FIXED}").startswith("OK, ")
    assert os.listdir("node_modules/.vite-temp") == ["old"]


@pytest.mark.parametrize("sandbox", ["true", "false"])
def test_dependencies_are_linked_and_never_landed_or_cleared(provider, sandbox):
    configure(f"sandbox = {sandbox}")
    write({"node_modules/dep/marker": "here"})
    tamper = [run("rm node_modules/dep/marker")] if sandbox == "true" else []
    verdict = implement(provider, worker(FIX, *tamper), check=f"cat node_modules/dep/marker && {FIXED}")
    assert verdict.startswith("OK, landed uncommitted: cart.py +1 -1\n")
    assert Path("node_modules/dep/marker").exists()


def test_ruff_passes_over_ignored_files_in_the_copy(provider):
    ruff = shlex.quote(Path(find_ruff_bin()).as_posix())
    write({"_version.py": "import sys\n", "unused.py": "import os\nx = 1\n"})
    verdict = implement(provider, worker(create("unused.py", "x = 1\n")), check=f"{ruff} check --no-cache --select F .")
    assert verdict.startswith("OK, landed uncommitted: unused.py +0 -1\n")


def test_a_reset_removes_what_was_written_after_the_last_check():
    with sandbox_for("true") as sandbox:
        asyncio.run(run_check(sandbox, "touch by_the_check"))
        asyncio.run(sandbox.run("touch by_the_worker"))
        sandbox.copy.reset({})
        assert not list(sandbox.copy.root.glob("by_*"))


def test_a_change_in_a_folder_that_was_listed_before_is_found(provider, monkeypatch):
    monkeypatch.setattr("offhand.sandbox.private_copy.COARSEST_CLOCK", 0.02)
    write({"lib/deep/old.txt": "a\n", "doc/kept.txt": "a\n"})
    changing = "cp -p lib/deep/old.txt lib/deep/new.txt; touch -r doc lib/deep; echo b >> doc/kept.txt"
    verdict = implement(provider, worker(run("sleep 0.05"), run(changing), FIX), check=FIXED)
    assert "doc/kept.txt +1 -0, lib/deep/new.txt +1 -0" in verdict


def test_the_bytecode_of_settings_with_a_secret_is_not_corrupted():
    write({".gitignore": "__pycache__/\n", "settings.py": 'URL = "postgres://shop:Zq8vLm3Xw@db/shop"\nPORT = 5432\n'})
    py_compile.compile("settings.py")
    assert checked(f"{shlex.quote(sys.executable)} -c 'import settings; print(settings.PORT)'").output == "5432\n"


def test_a_large_ignored_folder_is_copied_only_where_it_holds_a_packages_entry_point():
    write({"ui/package.json": '{"exports": {".": "./dist/index.js"}}', "site/package.json": "{}"})
    write({".gitignore": "dist/\n", **dict.fromkeys(("ui/dist/index.js", "site/dist/index.js"), "x" * 2_000_000)})
    assert checked("echo */dist/*").output == "ui/dist/index.js\n"
