"""Which source text each existing translation was made from: by offhand's own record, and by git's history."""

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from offhand.core.errors import DelegateError
from offhand.core.loose_json import dig, parse_json
from offhand.core.programs import has_git
from offhand.core.shelf import Shelf
from offhand.formats import catalogues
from offhand.formats.catalogues.catalogue import Origins, Pair
from offhand.project.checkouts import checkout_of
from offhand.project.git import git
from offhand.project.text import decode_leniently

_RECORDS = Shelf("translations", keep_days=730)


def recorded(target: Path, pair: Pair) -> dict[str, str]:
    known = dig(parse_json(_RECORDS.get(_key(target, pair)) or b""), "origins")
    return known if isinstance(known, dict) else {}


def record(target: Path, pair: Pair, keep: int) -> None:
    """Earlier translations are kept too, since an undo or another branch may bring them back."""
    latest = dict(list(pair.origins.known.items())[-keep:])
    _RECORDS.put(_key(target, pair), json.dumps({"v": 1, "origins": latest}).encode())


async def as_committed(source: Path, target: Path) -> tuple[str, str] | None:
    """Both files as they were in the last commit that changed the target."""
    top = checkout_of(target.parent)
    if not (top / ".git").exists() or not source.is_relative_to(top) or not has_git():
        return None
    names = [path.relative_to(top).as_posix() for path in (source, target)]
    log = await git("--literal-pathspecs", "rev-list", "-1", "HEAD", "--", names[1], cwd=top)
    commit = log.stdout.decode().strip()
    texts = []
    for name in names if commit else []:
        blob = await git("cat-file", "blob", f"{commit}:{name}", cwd=top)
        with suppress(DelegateError):
            texts.append(decode_leniently(blob.stdout, name))
    return (texts[0], texts[1]) if len(texts) == 2 and all(texts) else None


def origins_then(pair: Pair, source: str, target: str) -> dict[str, str]:
    if source == pair.source:
        return {}
    origins = Origins()
    with suppress(DelegateError):  # What was committed need not parse.
        origins.add_all(catalogues.read(replace(pair, source=source, target=target, origins=Origins())).origins())
    return origins.known


def _key(target: Path, pair: Pair) -> str:
    return f"{target} {pair.language.code}"
