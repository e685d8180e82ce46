"""The digest of every conversation on this machine. A transcript is read again only when it has changed."""

import os
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from offhand import __version__
from offhand.reports import cache
from offhand.reports.digest import Digest, digest_of
from offhand.reports.prices import Prices
from offhand.reports.transcripts import claude_code, codex
from offhand.reports.transcripts.conversation import Conversation

_WORTH_A_PROCESS = 40_000_000  # Bytes.


class Source(NamedTuple):
    read: Callable[[Sequence[Path]], Conversation]
    files: Sequence[Path]
    size: int
    stamp: bytes  # It changes with anything that the digest rests on.


class _Kept(Struct, array_like=True):
    stamp: bytes
    digest: Digest


class Digests(NamedTuple):
    present: list[Digest]
    gone: list[Digest]  # Of conversations with offhand whose files were deleted, as Claude Code does after a month.


def load(prices: Prices, parallel: bool = False) -> Digests:
    """`parallel` starts processes, which a server with threads must not do."""
    sources = _sources(prices)
    before = cache.load("digests", dict[bytes, _Kept]) or {}
    kept = {key: before[key] for key, source in sources.items() if key in before and before[key].stamp == source.stamp}
    stale = sorted(sources.keys() - kept.keys(), key=lambda key: -sources[key].size)
    for key, digest in zip(stale, _digests([sources[key] for key in stale], prices, parallel), strict=True):
        kept[key] = _Kept(sources[key].stamp, digest)
    # A fork or a copy repeats requests of another conversation. They are billed to the one that started first.
    billed: set[int] = set()
    for key in sorted(kept, key=lambda key: (kept[key].digest.started, len(kept[key].digest.requests), key)):
        repeats = billed & kept[key].digest.requests
        if repeats != kept[key].digest.repeats:
            kept[key] = _Kept(sources[key].stamp, _digest(sources[key], prices, repeats))
        billed |= kept[key].digest.requests
    gone = {key: entry for key, entry in before.items() if key not in kept and _outlives(entry.digest, billed)}
    if kept | gone != before:
        cache.save("digests", kept | gone)
    return Digests([entry.digest for entry in kept.values()], [entry.digest for entry in gone.values()])


def _outlives(digest: Digest, billed: set[int]) -> bool:
    """One whose requests are billed elsewhere has only moved."""
    return digest.has_offhand and billed.isdisjoint(digest.requests - digest.repeats)


def _sources(prices: Prices) -> dict[bytes, Source]:
    basis = cache.fingerprint((__version__, prices, time.tzname, time.timezone))
    sources = {}
    for agent in (claude_code, codex):
        for files in agent.find():
            files.sort(key=str)
            marks = [_mark(path) for path in files]
            size = sum(size for size, _ in marks)
            key = cache.fingerprint(str(files[0]))
            sources[key] = Source(agent.read, files, size, cache.fingerprint((basis, marks)))
    return sources


def _mark(path: Path) -> tuple[int, int]:
    try:
        info = path.stat()
    except OSError:  # Reading it will fail too, and is counted.
        return 0, 0
    return info.st_size, max(info.st_mtime_ns, info.st_ctime_ns)  # A change of permissions shows in the latter.


def _digest(source: Source, prices: Prices, repeats: Collection[int] = ()) -> Digest:
    return digest_of(source.read(source.files), prices, repeats)


def _digests(sources: Sequence[Source], prices: Prices, parallel: bool) -> list[Digest]:
    processes = min(sum(source.size for source in sources) // _WORTH_A_PROCESS, os.cpu_count() or 1, 8)
    if parallel and processes > 1:
        from concurrent.futures import ProcessPoolExecutor

        # A sandbox may allow no semaphores.
        with suppress(OSError, NotImplementedError), ProcessPoolExecutor(processes) as pool:
            return list(pool.map(_digest, sources, [prices] * len(sources), chunksize=4))
    return [_digest(source, prices) for source in sources]
