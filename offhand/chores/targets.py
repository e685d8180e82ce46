"""Turn `files` and `out` into one job for each file to write."""

import locale
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from offhand.chores.gate import COSMETIC
from offhand.chores.translation import FORMATS, LOCALE
from offhand.core.errors import DelegateError
from offhand.core.wording import some
from offhand.formats.parsers import format_of
from offhand.project.rules import Project

_FIELD = re.compile(r"\{(path|stem|name)\}")


@dataclass(frozen=True)
class Target:
    name: str
    inputs: list[Path]  # All that the model is shown.
    source: Path | None  # The input that the result is a new version of.
    intent: str


def plan_targets(project: Project, inputs: Sequence[Path], out: Sequence[str], intent: str) -> list[Target]:
    def located(name: str) -> Path:
        return Path(os.path.realpath(project.folder / os.path.expanduser(name.replace("\0", "?"))))

    def filled(entry: str, path: Path) -> str:
        fields = {"path": project.show(path), "stem": path.stem, "name": path.name}
        return _FIELD.sub(lambda field: fields[field[1]], entry)

    if odd := [entry for entry in out if "*" in entry or re.search(r"\{\w*\}", _FIELD.sub("", entry))]:
        raise DelegateError(f"{odd[0]}: `out` takes paths, which may use only {{path}}, {{stem}} and {{name}}.")
    if folders := [entry for entry in out if entry.endswith("/") or located(entry).is_dir()]:
        raise DelegateError(f"`out` takes files, not folders. Did you mean {Path(folders[0], '{name}').as_posix()}?")
    each = [(filled(entry, path), path) for entry in out if _FIELD.search(entry) for path in inputs]
    plain = [entry for entry in out if not _FIELD.search(entry)]
    if len(plain) < len(out) and not inputs:
        raise DelegateError("An `out` with {path}, {stem} or {name} needs `files`.")
    # A file that is listed only so that it may be overwritten is no source for the other jobs.
    rewritten = {located(name) for name, path in each if located(name) != path} | set(map(located, plain))
    shared = [path for path in inputs if path not in rewritten]
    jobs = [(name, [path]) for name, path in each if path not in rewritten] + [(name, shared) for name in plain]
    if twice := [project.show(path) for path, n in Counter(located(name) for name, _ in jobs).items() if n > 1]:
        raise DelegateError(f"Two jobs would write {some(twice)}. Give each its own path, for instance with {{path}}.")
    listed = set(inputs)
    return [_target(name, located(name), located(name) in listed, given, intent) for name, given in jobs]


def _target(name: str, path: Path, listed: bool, given: list[Path], intent: str) -> Target:
    kind = format_of(name)
    alike = [it for it in given if it != path and (format_of(it.name) or it.suffix) == (kind or path.suffix)]
    # Of a locale file and its glossary, the source is the one whose path differs from the target's only in language.
    twins = [it for it in alike if _without_language(it) == _without_language(path) or it.suffix == ".pot"]
    if not intent and twins and kind in FORMATS and not listed:
        intent = "translate"
    if listed:  # A lone neighbour may be a mere reference, and must not replace the file.
        sources = twins if intent == "translate" and len(twins) == 1 else [path]
    else:  # Tests for a module are not a version of it.
        tests = re.search(r"(^|[_.])(test|spec)s?[_.]", path.name)
        sources = (twins or alike) if intent == "translate" or (intent in (*COSMETIC, "passages") and not tests) else []
    return Target(
        name, list(dict.fromkeys([*given, *[path] * listed])), sources[0] if len(sources) == 1 else None, intent
    )


def _without_language(path: Path) -> list[str]:
    parts = re.split(r"[/.]", path.with_suffix("").as_posix())
    return [part for part in parts if not (LOCALE.fullmatch(part) and part[:2] in locale.locale_alias)]
