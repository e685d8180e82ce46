"""Find the lines that match a pattern. Each search is a child process, so that no pattern can hang the server."""

import asyncio
import codecs
import json
import os
import sys
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from offhand.core import executables, process
from offhand.core.errors import DelegateError
from offhand.project.git import git

SEARCH_SECONDS = 10
MOST_LOOSE_FILES = 200  # With more untracked files than this, walking the folders beats naming them.
MOST_NAMED_CHARS = 25_000  # Windows takes a command of 32,767 at most.
MOST_DECODED_HITS = 5000
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
# Outside the index git reads no repository's configuration, which in a private copy a worker may have written.
_WITHOUT_INDEX = [f"--git-dir={os.devnull}", "grep", "--no-index"]
_IN_INDEX = ["grep", "--recurse-submodules", "--no-full-name"]


class Hit(NamedTuple):
    name: str
    line: int


class Searcher:
    """Searches files with git grep, and decodes those in UTF-16, or all where there is no git."""

    def __init__(self, root: Path, tracked: Collection[str], is_copy: bool) -> None:
        self.root = root
        self.tracked = tracked  # What git's index lists, which is searched without walking the folders.
        # A copy holds little that is ignored, and some of that is tracked.
        self._walking = _WITHOUT_INDEX if is_copy else [*_WITHOUT_INDEX, "--exclude-standard"]
        self._utf16_files: asyncio.Future[list[str]] | None = None

    def prepare(self, in_view: set[str]) -> asyncio.Future[list[str]]:
        """Start finding the UTF-16 files, which git takes for binary. It can be done while the model thinks."""
        if not self._utf16_files:
            self._utf16_files = asyncio.ensure_future(self._find_utf16_files(in_view))
        return self._utf16_files

    async def find(self, pattern: str, top: str, names: list[str], in_view: set[str]) -> tuple[list[Hit], bool]:
        """Return the hits in `names`, the files under the folder or glob `top`, and whether some were left out."""
        below = set(names)
        if not executables.has_git() or not below <= in_view:
            hits = await self._find_decoded(pattern, names)
            return hits, len(hits) == MOST_DECODED_HITS
        utf16_files = self.prepare(in_view)
        outputs = []
        for command in self._commands(top, below):
            outputs.append(await self._grep_lines(command, pattern, "utf-8"))
            if not pattern.isascii() and max(pattern) <= "\xff":  # Its letters have other bytes in an older file.
                outputs.append(await self._grep_lines(command, pattern, "latin-1"))
        hits = [hit for output in outputs for hit in _hits(output)]
        hits += await self._find_decoded(pattern, [name for name in await utf16_files if name in below])
        wanted = [hit for hit in dict.fromkeys(hits) if hit.name in below]
        return wanted, any(process.CUT in output for output in outputs)

    def _commands(self, top: str, names: Collection[str]) -> list[tuple[list[str], list[str]]]:
        """Return the options and the paths of each run of git grep that a search of these files needs."""
        if not executables.has_git():
            return []
        paths = [f":(literal){top}"]
        if not (self.root / top).exists():  # Then it is a glob, which git would read in its own way.
            extension = top.rpartition(".")[2]
            paths = [f"*.{extension}" if extension.isalnum() else "*"]
        loose = [name for name in names if name not in self.tracked]
        commands = [(_IN_INDEX, paths)] if len(loose) < len(names) else []
        if len(loose) > MOST_LOOSE_FILES or sum(map(len, loose)) > MOST_NAMED_CHARS:
            commands.append((self._walking, paths))
        elif loose:
            commands.append((_WITHOUT_INDEX, [f":(literal){name}" for name in loose]))
        return commands

    async def _grep_lines(self, command: tuple[list[str], list[str]], pattern: str, encoding: str) -> bytes:
        """Return git grep's output, in the first dialect that takes the pattern."""
        grep, paths = command
        options = [*grep, "-Inz", "--no-column"]
        if pattern.islower():
            options.append("-i")
        locale = "C.UTF-8" if encoding == "utf-8" else "C"
        for dialect in ("-P", "-E", "-F"):  # Not every git has Perl patterns, and `total(` is meant as plain text.
            done = await self._git([*options, dialect], paths, pattern.encode(encoding), locale)
            if done.code in (0, 1):
                return done.stdout
            if done.code is None:
                break
        raise _too_slow()

    async def _find_utf16_files(self, names: set[str]) -> list[str]:
        candidates = []
        for grep, paths in self._commands(".", names):
            done = await self._git([*grep, "-lzaF"], paths, b"\n".join(_UTF16_MARKS), locale="C")
            candidates += os.fsdecode(done.stdout).split("\0")
        return [name for name in candidates if name in names and _starts_as_utf16(self.root / name)]

    async def _git(self, options: list[str], paths: list[str], patterns: bytes, locale: str) -> process.Finished:
        words = [*options, "-f", "-", "--", *paths]
        variables = {"LC_ALL": locale}
        return await git(
            *words, cwd=self.root, stdin=patterns, timeout=SEARCH_SECONDS, keep=4_000_000, variables=variables
        )

    async def _find_decoded(self, pattern: str, names: Sequence[str]) -> list[Hit]:
        """Search these files in a child process that decodes each first."""
        if not names:
            return []
        order = {"pattern": pattern, "root": str(self.root), "names": names, "most": MOST_DECODED_HITS}
        command = [sys.executable, "-m", "offhand.workers.decoded_search"]
        done = await process.run(command, Path(__file__).parents[2], SEARCH_SECONDS, stdin=json.dumps(order).encode())
        if done.code != 0:
            raise _too_slow()
        return [Hit(*hit) for hit in json.loads(done.stdout)]


def _hits(output: bytes) -> list[Hit]:
    start, _, _ = output.partition(process.CUT)
    rows = [line.split(b"\0", 2) for line in start.split(b"\n")]
    whole_rows = [row for row in rows if len(row) == 3]
    return [Hit(os.fsdecode(name), int(number)) for name, number, _ in whole_rows if number.isdigit()]


def _starts_as_utf16(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(2) in _UTF16_MARKS
    except OSError:
        return False


def _too_slow() -> DelegateError:
    return DelegateError("The search took too long or failed. Use a simpler pattern.")
