"""Which source text each existing translation was made from: by offhand's own record, and by git's history."""

import json
import os
from contextlib import suppress
from dataclasses import replace
from io import BytesIO
from pathlib import Path

from offhand.core.errors import DelegateError
from offhand.core.executables import has_git
from offhand.core.loose_json import dig, parse_json
from offhand.core.shelf import Shelf
from offhand.project.checkouts import checkout_of
from offhand.project.git import git
from offhand.project.text import decode_leniently
from offhand.secrets.mask import Masks
from offhand.translate import catalogues
from offhand.translate.catalogues.catalogue import Origins, Pair

# Each version is parsed, so the history that is read has a limit. What is older counts as up to date at that point.
MOST_COMMITS = 100
MOST_BYTES = 1_000_000
_RECORDS = Shelf("translations", keep_days=730)


def recorded(target: Path, pair: Pair) -> dict[str, str]:
    known = dig(parse_json(_RECORDS.get(_key(target, pair)) or b""), "origins")
    return known if isinstance(known, dict) else {}


def record(target: Path, pair: Pair, keep: int) -> None:
    """Store the latest `keep` of the pair's origins."""
    # Those of earlier translations are among them, since an undo or another branch may bring these back.
    latest = dict(list(pair.origins.known.items())[-keep:])
    _RECORDS.put(_key(target, pair), json.dumps({"v": 1, "origins": latest}).encode())


async def versions(source: Path, target: Path, size: int) -> list[tuple[bytes, bytes]]:
    """Return both files as the latest commits to the target left them, the oldest first. `size` is the source's."""
    top = checkout_of(target.parent)
    if not (top / ".git").exists() or not source.is_relative_to(top) or not has_git():
        return []
    names = [path.relative_to(top).as_posix() for path in (source, target)]
    count = min(MOST_COMMITS, 2 + MOST_BYTES // (size + 1))
    log = await git("--literal-pathspecs", "rev-list", "--reverse", f"-{count}", "HEAD", "--", names[1], cwd=top)
    wanted = [f"{commit}:{name}\n" for commit in log.stdout.decode().split() for name in names]
    printed = await git("cat-file", "--batch=%(objectsize)", cwd=top, stdin=os.fsencode("".join(wanted)))
    stream = BytesIO(printed.stdout)
    # A file that a commit lacks has "missing" in the place of its size, and no content.
    blobs = [stream.read(int(header) + 1)[:-1] if header.strip().isdigit() else b"" for header in stream]
    # Whatever was translated from one version of the source is in the last commit that has that version.
    return list(dict(zip(blobs[::2], blobs[1::2], strict=False)).items())


def origins_in(committed: list[tuple[bytes, bytes]], pair: Pair, masks: Masks) -> dict[str, str]:
    """Return, for each translation, the source text that it first stood beside."""
    origins = Origins()
    for version in committed:
        with suppress(DelegateError):  # What was committed need not parse.
            source, target = (masks.hide(decode_leniently(data, pair.name), pair.name) for data in version)
            origins.add_all(catalogues.read(replace(pair, source=source, target=target, origins=origins)).origins())
    return origins.known


def _key(target: Path, pair: Pair) -> str:
    return f"{target} {pair.language.code}"
