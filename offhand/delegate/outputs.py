"""Fill in `out`: the files to write, each with the inputs that it is made from."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from offhand.core.errors import DelegateError
from offhand.core.wording import some
from offhand.delegate.inputs import STANDARD_INPUT, Inputs
from offhand.project.rules import Project

_FIELD = re.compile(r"\{(path|dir|stem|name)\}")
_FIELDS = "{path}, {dir}, {stem} or {name}"


@dataclass(frozen=True)
class PlannedFile:
    name: str
    path: Path
    given: list[Path]


def plan_outputs(project: Project, inputs: Inputs, out: Sequence[str]) -> list[PlannedFile]:
    _validate(project, inputs, out)
    patterns = list(filter(_FIELD.search, out))
    # `{stem}.test.ts` is not for a.test.ts, which is one of its results.
    originals = [path for path in inputs.files if not any(_is_a_result(path, pattern) for pattern in patterns)]
    made = []
    for pattern in patterns:
        for path in originals or inputs.files:
            name = _filled(project, pattern, path)
            made.append(PlannedFile(name, _located(project, name), [path]))
    plain = {name: _located(project, name) for name in out if name not in patterns}
    # A file that is listed only so that it may be overwritten is no source for the other jobs.
    rewritten = {output.path for output in made if output.given != [output.path]} | set(plain.values())
    shared = [path for path in inputs.files if path not in rewritten]
    outputs = [output for output in made if output.given[0] not in rewritten]
    outputs += [PlannedFile(name, path, shared) for name, path in plain.items()]
    writers = Counter(output.path for output in outputs)
    twice = [project.show(path) for path in writers if writers[path] > 1]
    if twice:
        raise DelegateError(f"Two jobs would write {some(twice)}. Give each its own path, for instance with {{dir}}.")
    kept = [output.name for output in outputs if output.path in inputs.context]
    if kept:
        raise DelegateError(f"{some(kept)} is in `context`, which is never rewritten.")
    if not outputs:
        raise DelegateError("Each file in `files` is another's output, so there is nothing to make them from.")
    return outputs


def _validate(project: Project, inputs: Inputs, out: Sequence[str]) -> None:
    for entry in out:
        if "*" in entry or re.search(r"\{\w*\}", _FIELD.sub("", entry)):
            raise DelegateError(f"{entry}: `out` takes paths, which may use only {_FIELDS}.")
        if entry.endswith("/") or _located(project, entry).is_dir():
            raise DelegateError(f"`out` takes files, not folders. Did you mean {Path(entry, '{name}').as_posix()}?")
        if _FIELD.search(entry) and (not inputs.files or STANDARD_INPUT in inputs.files):
            raise DelegateError(f"An `out` with {_FIELDS} needs `files` that have names.")


def _located(project: Project, name: str) -> Path:
    return Path(os.path.realpath(project.folder / os.path.expanduser(name.replace("\0", "?"))))


def _filled(project: Project, pattern: str, path: Path) -> str:
    shown = PurePosixPath(project.show(path))
    fields = {"path": str(shown), "dir": str(shown.parent), "stem": path.stem, "name": path.name}
    return str(PurePosixPath(_FIELD.sub(lambda field: fields[field[1]], pattern)))


def _is_a_result(path: Path, pattern: str) -> bool:
    """Whether a file is named as the pattern names its results."""
    name = PurePosixPath(pattern).name
    if _FIELD.fullmatch(PurePosixPath(name).stem) or not _FIELD.search(name):
        return False  # It adds nothing to a name by which its results could be told.
    return bool(re.fullmatch(".+".join(map(re.escape, _FIELD.split(name)[::2])), path.name))
