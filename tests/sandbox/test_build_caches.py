"""Caches are warm in the sandbox, and what a command writes there goes no further."""

import asyncio
import tempfile
from pathlib import Path

import pytest
from support.product import configure, write
from support.workshop import checked, sandbox_for, use_an_old_bubblewrap

from offhand.implement.check.checking import run_check
from offhand.project import consent
from offhand.sandbox.build_caches import MAX_KEPT_BYTES

SOURCES = {"main.go": "", "main.rs": "", "node_modules/jest/package.json": ""}


@pytest.fixture(params=["with overlays where they work", "with copies", "without a sandbox"])
def layers(request, shop, tmp_path, monkeypatch):
    if request.param == "with copies":
        use_an_old_bubblewrap(tmp_path, monkeypatch)
    configure(f"sandbox = {str(request.param != 'without a sandbox').lower()}")


@pytest.fixture(params=["cargo", "node", "gradle"])
def users_cache(request, layers, home, monkeypatch):
    """The user's own folder, and how a command names it."""
    monkeypatch.delenv("GRADLE_USER_HOME", raising=False)
    monkeypatch.delenv("CARGO_TARGET_DIR", raising=False)
    write({"build.gradle": "", "Cargo.toml": "", ".gitignore": "target/\nnode_modules/\n"})
    folder, named = {
        "cargo": (Path("target"), "${CARGO_TARGET_DIR:-target}"),
        "node": (Path("node_modules/.vite"), "node_modules/.vite"),
        "gradle": (home / ".gradle/wrapper/dists", "$GRADLE_USER_HOME/wrapper/dists"),
    }[request.param]
    write({"00/entry": "the user's"}, folder)
    return folder, named


def test_a_worker_reads_the_users_cache_and_writes_neither_that_nor_the_deciding_runs(users_cache):
    folder, cache = users_cache
    read = f"cat {cache}/00/*"
    with sandbox_for(read) as sandbox:
        asyncio.run(run_check(sandbox, f"echo -n ', built' > {cache}/00/more"))
        worker = asyncio.run(sandbox.run(f"{read}; echo x > {cache}/00/entry; echo planted > {cache}/00/more"))
        deciding = asyncio.run(run_check(sandbox, read))
    assert worker.output.startswith("the user's, built")
    assert deciding.output == "the user's, built"
    assert [path.read_text() for path in folder.glob("00/*")] == ["the user's"]


@pytest.fixture(params=["go", "cargo", "jest"])
def shared_cache(request, layers, home, tmp_path, monkeypatch):
    """How a command names a cache that the user's projects share. Theirs holds a file called `foreign`."""
    monkeypatch.delenv("GOCACHE", raising=False)
    monkeypatch.setenv("CARGO_TARGET_DIR", str(home / "target"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    write(SOURCES)
    for folder in (home / ".cache/go-build", home / "target", tmp_path / "jest_0"):
        write({"foreign": ""}, folder)
    return {"go": "$GOCACHE/", "cargo": "$CARGO_TARGET_DIR/", "jest": "$TMPDIR/jest_0/"}[request.param]


def test_a_shared_cache_holds_only_what_this_project_built_before_the_work(shared_cache):
    with sandbox_for("") as sandbox:
        asyncio.run(run_check(sandbox, f"touch {shared_cache}before"))
        assert asyncio.run(sandbox.run(f"ls {shared_cache}; touch {shared_cache}worker")).output == "before\n"
        asyncio.run(run_check(sandbox, f"touch {shared_cache}after"))
    assert checked(f"ls {shared_cache}").output == "before\n"


def test_a_first_run_on_changed_files_keeps_nothing(shop):
    write(SOURCES)
    with sandbox_for("") as sandbox:
        sandbox.copy.reset({"main.go": None})
        assert asyncio.run(run_check(sandbox, "touch $GOCACHE/built")).code == 0
    assert checked("ls $GOCACHE").output == ""


def test_another_project_has_another_cache(shop, tmp_path, monkeypatch):
    write(SOURCES)
    assert checked("touch $GOCACHE/built").code == 0
    write(SOURCES, tmp_path / "other")
    consent.record(tmp_path / "other", consent.Grant(hosted=True, run=True))
    monkeypatch.chdir(tmp_path / "other")
    assert checked("ls $GOCACHE").output == ""


def test_a_cache_past_the_limit_starts_again(shop):
    write(SOURCES)
    assert checked(f"truncate -s {MAX_KEPT_BYTES + 1} $GOCACHE/large").code == 0
    assert checked("ls $GOCACHE").output == ""
