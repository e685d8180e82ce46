"""What git would say of a folder, on a machine that has no git."""

import os
from collections.abc import Iterable, Iterator, Sequence
from io import BytesIO
from pathlib import Path

from dulwich.config import StackedConfig
from dulwich.errors import NotGitRepository
from dulwich.ignore import IgnoreFilter, Pattern, read_ignore_patterns
from dulwich.repo import Repo

from offhand.core.errors import DelegateError
from offhand.core.storage import is_link

Rule = tuple[str, Pattern]  # With the folder that it holds in, as a prefix of names.


def hooks_setting(top: Path) -> str:
    try:
        return os.path.expanduser(os.fsdecode(_configuration(top).get("core", "hooksPath")))
    except KeyError:
        return ""


def _configuration(top: Path) -> StackedConfig:
    try:
        with Repo(top) as repository:
            return repository.get_config_stack()
    except NotGitRepository:
        return StackedConfig([])
    except Exception as error:  # The library's errors have no common base.
        raise DelegateError(f"The git settings of {top} cannot be read ({error}). Put git on PATH.") from None


def unignored_files(top: Path, always_ignored: Iterable[str]) -> list[str]:
    rules = _rules("", "\n".join(always_ignored).encode(), top) + _rules("", _read(top / ".git/info/exclude"), top)
    return sorted(_walk(top, "", rules))


def _walk(top: Path, prefix: str, outer_rules: Sequence[Rule]) -> Iterator[str]:
    folder = top / prefix
    rules = _rules(prefix, _read(folder / ".gitignore"), folder) + list(outer_rules)
    try:
        entries = list(os.scandir(folder))
    except OSError:
        return
    for entry in entries:
        name = prefix + entry.name
        is_folder = entry.is_dir() and not is_link(entry.path)
        if entry.name == ".git" or _is_ignored(name, is_folder, rules):
            continue
        if is_folder:
            yield from _walk(top, f"{name}/", rules)
        else:
            yield name


def _read(file: Path) -> bytes:
    return file.read_bytes() if os.path.isfile(file) else b""


def _rules(prefix: str, text: bytes, folder: Path) -> list[Rule]:
    """The strongest first."""
    if not text:
        return []
    ignores_case = os.path.exists(folder / ".GITIGNORE")
    lines = read_ignore_patterns(BytesIO(text.removeprefix(b"\xef\xbb\xbf")))
    return [(prefix, pattern) for pattern in reversed(IgnoreFilter(lines, ignores_case).patterns)]


def _is_ignored(name: str, is_folder: bool, rules: Sequence[Rule]) -> bool:
    encoded = {prefix: os.fsencode(name.removeprefix(prefix)) for prefix in {prefix for prefix, _ in rules}}
    for prefix, pattern in rules:
        if pattern.matches(encoded[prefix], is_folder):
            return pattern.is_exclude
    return False
