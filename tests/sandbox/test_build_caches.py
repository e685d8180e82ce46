"""Caches are warm in the sandbox, and what a command writes there goes no further."""

import asyncio
from pathlib import Path

import pytest
from support.product import write
from support.workshop import sandbox_for, use_an_old_bubblewrap

from offhand.implement.check.checking import run_check

ENTRY = f"00/{'0' * 64}-d"


@pytest.fixture(params=["with overlays where they work", "with copies"])
def layers(request, shop, tmp_path, monkeypatch):
    if request.param == "with copies":
        use_an_old_bubblewrap(tmp_path, monkeypatch)


@pytest.fixture(params=["go", "cargo", "node"])
def cache(request, layers, home, monkeypatch):
    monkeypatch.delenv("GOCACHE", raising=False)
    write({"main.go": "", "Cargo.toml": "", ".gitignore": "target/\nnode_modules/\n"})
    folders = {"go": home / ".cache/go-build", "cargo": Path("target"), "node": Path("node_modules/.vite")}
    write({ENTRY: "the user's"}, folders[request.param])
    return folders[request.param]


def test_a_worker_reads_the_users_cache_and_writes_neither_that_nor_the_deciding_runs(cache):
    read = f"cat {cache}/00/*"
    with sandbox_for(read) as sandbox:
        asyncio.run(run_check(sandbox, f"echo -n ', built' > {cache}/00/more"))
        worker = asyncio.run(sandbox.run(f"{read}; echo x > {cache}/{ENTRY}; echo planted > {cache}/00/more"))
        deciding = asyncio.run(run_check(sandbox, read))
    assert worker.output.startswith("the user's, built")
    assert deciding.output == "the user's, built"
    assert [path.read_text() for path in cache.glob("00/*")] == ["the user's"]
