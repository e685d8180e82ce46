"""The digest of every conversation on this machine. A transcript is read again only when it has changed."""

import os
import signal
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from offhand.reports import cache
from offhand.reports.digest import Digest, digest_of
from offhand.reports.prices import Prices
from offhand.reports.transcripts import claude_code, codex
from offhand.reports.transcripts.conversation import LoggedConversation

_WORTH_A_PROCESS = 40_000_000  # Bytes.


class TranscriptFiles(NamedTuple):
    read: Callable[[Sequence[Path]], LoggedConversation]
    files: Sequence[Path]
    size: int
    stamp: bytes  # It changes with anything that the digest rests on.


class _StampedDigest(Struct, array_like=True):
    stamp: bytes
    digest: Digest


class Digests(NamedTuple):
    present: list[Digest]
    gone: list[Digest]  # Of conversations with offhand whose files were deleted, as Claude Code does after a month.


def load(prices: Prices, parallel: bool = False) -> Digests:
    """Return every conversation's digest. `parallel` starts processes, which a server with threads must not do."""
    sources = _sources(prices)
    before = cache.load("digests", dict[bytes, _StampedDigest]) or {}
    kept = {}
    stale = []
    for key, source in sources.items():
        if key in before and before[key].stamp == source.stamp:
            kept[key] = before[key]
        else:
            stale.append(key)
    stale.sort(key=lambda key: -sources[key].size)  # So that no process is left with a large file at the end.
    fresh = _digests([sources[key] for key in stale], prices, parallel)
    for key, digest in zip(stale, fresh, strict=True):
        kept[key] = _StampedDigest(sources[key].stamp, digest)
    billed = _bill_each_request_once(kept, sources, prices)
    deleted = before.keys() - kept.keys()
    gone = {key: before[key] for key in deleted if _is_worth_keeping(before[key].digest, billed)}
    if kept | gone != before:
        cache.save("digests", kept | gone)
    return Digests([kept[key].digest for key in sources], [gone[key].digest for key in sorted(gone)])


def _bill_each_request_once(
    kept: dict[bytes, _StampedDigest], sources: dict[bytes, TranscriptFiles], prices: Prices
) -> set[int]:
    """Leave each request that forks or copies repeat to the oldest conversation, and return all requests."""

    def seniority(key: bytes) -> tuple[float, int, bytes]:
        digest = kept[key].digest
        return digest.started, len(digest.requests), key

    billed: set[int] = set()
    for key in sorted(kept, key=seniority):
        digest = kept[key].digest
        repeats = billed & digest.requests
        if repeats != digest.repeats:
            kept[key] = _StampedDigest(sources[key].stamp, _digest(sources[key], prices, repeats))
        billed |= digest.requests
    return billed


def _is_worth_keeping(digest: Digest, billed: set[int]) -> bool:
    """Return whether a conversation used offhand and was deleted, and has not merely moved."""
    return digest.has_offhand and billed.isdisjoint(digest.requests - digest.repeats)


def _sources(prices: Prices) -> dict[bytes, TranscriptFiles]:
    basis = cache.basis(prices)
    sources = {}
    for agent in (claude_code, codex):
        for files in agent.find():
            files.sort(key=str)
            versions = [_size_and_time(path) for path in files]
            size = sum(size for size, _ in versions)
            key = cache.fingerprint(str(files[0]))
            sources[key] = TranscriptFiles(agent.read, files, size, cache.fingerprint((basis, versions)))
    return sources


def _size_and_time(path: Path) -> tuple[int, int]:
    try:
        info = path.stat()
    except OSError:  # Reading it will fail too, and is counted.
        return 0, 0
    return info.st_size, max(info.st_mtime_ns, info.st_ctime_ns)  # A change of permissions shows in the latter.


def _digest(source: TranscriptFiles, prices: Prices, repeats: Collection[int] = ()) -> Digest:
    return digest_of(source.read(source.files), prices, repeats)


def _digests(sources: Sequence[TranscriptFiles], prices: Prices, parallel: bool) -> list[Digest]:
    processes = min(sum(source.size for source in sources) // _WORTH_A_PROCESS, os.cpu_count() or 1, 8)
    if parallel and processes > 1:
        from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

        leave_interrupts_to_us = partial(signal.signal, signal.SIGINT, signal.SIG_IGN)
        with (
            suppress(OSError, NotImplementedError, BrokenExecutor),  # A sandbox may allow no semaphores.
            ProcessPoolExecutor(processes, initializer=leave_interrupts_to_us) as pool,
        ):
            return list(pool.map(partial(_digest, prices=prices), sources, chunksize=4))
    return [_digest(source, prices) for source in sources]
