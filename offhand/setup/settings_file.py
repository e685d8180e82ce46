"""Read and change another program's settings file without damaging it."""

import difflib
import json
import stat
import tomllib
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from offhand.core.errors import DelegateError
from offhand.core.storage import replace_file
from offhand.formats import json_tree

Table = dict[str, Any]
_BOM = "\ufeff"


def read(path: Path) -> str:
    """Return the file's text with its line ends. A missing file is empty."""
    try:
        return path.read_bytes().decode()
    except FileNotFoundError:
        return ""
    except (OSError, UnicodeDecodeError) as error:
        raise DelegateError(f"Cannot read {path} as UTF-8 text: {error}. Mend it, then run this again.") from None


def load(path: Path, comments: bool) -> Table:
    return parse(path, read(path), comments)


def parse(path: Path, text: str, comments: bool) -> Table:
    text = text.removeprefix(_BOM)
    try:
        if path.suffix == ".toml":
            return tomllib.loads(text)
        loads = json_tree.loads if comments else json.loads
        content = loads(text.rstrip() or "{}")
    except ValueError as error:
        raise DelegateError(f"{path} has a syntax error ({_place(error)}). Mend it, then run this again.") from None
    if not isinstance(content, dict):
        raise DelegateError(f"{path} should hold a JSON object. Mend it, then run this again.")
    return content


def _place(error: ValueError) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"line {error.lineno}, column {error.colno}"
    return str(error)


def rewritten(path: Path, text: str, content: Table, comments: bool) -> str:
    """Return the text with this content, changed no more than it must be."""
    old = parse(path, text, comments)
    if old == content:
        return text
    bom = _BOM if text.startswith(_BOM) else ""
    line_end = _line_end(text)
    body = text.removeprefix(bom).replace(line_end, "\n")
    new = _rewrite_toml(body, content) if path.suffix == ".toml" else _rewrite_json(body, old, content)
    if parse(path, new, comments) != content:
        raise DelegateError(f"Cannot edit {path} safely. Make the change by hand: see docs/setup.md.")
    return bom + new.replace("\n", line_end)


def _line_end(text: str) -> str:
    """Return CRLF if every line has it, and else LF."""
    if "\r\n" in text and text.count("\r\n") == text.count("\n"):
        return "\r\n"
    return "\n"


def _rewrite_json(text: str, old: Table, content: Table) -> str:
    if not text:
        return _as_json(content) + "\n"
    if text.strip() in ("", _as_json(old)):  # As most clients write it.
        trailing_space = text.removeprefix(text.rstrip())
        return _as_json(content) + trailing_space
    return json_tree.rewrite(text, content)


def _as_json(content: Table) -> str:
    return json.dumps(content, indent=2, ensure_ascii=False)


def _rewrite_toml(text: str, content: Table) -> str:
    import tomlkit

    def update(table: MutableMapping[str, Any], wanted: Table) -> None:
        for key in table.keys() - wanted.keys():
            del table[key]
        for key, value in wanted.items():
            if isinstance(value, dict) and isinstance(table.get(key), dict):
                update(table[key], value)
            elif table.get(key) != value:
                table[key] = value

    document = tomlkit.parse(text)
    update(document, content)
    return _with_comments_restored(text, document.as_string())


def _with_comments_restored(old: str, new: str) -> str:
    """Return the new text with the comment lines that it has lost."""
    # To tomlkit, a comment above a table belongs to the table before it, and is removed with that one.
    changes = difflib.ndiff(old.splitlines(keepends=True), new.splitlines(keepends=True))
    unchanged_added_or_comment = ("  ", "+ ", "- #")
    kept = "".join(line[2:] for line in changes if line.startswith(unchanged_added_or_comment))
    return kept.rstrip("\n") + "\n"


def backup_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.offhand.bak")


def write(path: Path, text: str) -> None:
    """Replace the file atomically, keeping a link to it and its mode. A file left with nothing in it is removed."""
    target = path.resolve()
    try:
        if text.strip() or path.is_symlink():
            data = text.encode(errors="backslashreplace")  # That is JSON's own form for a lone surrogate.
            replace_file(target, data, _mode_of(target) or 0o600)
        else:
            path.unlink(missing_ok=True)
    except OSError as error:
        raise DelegateError(f"Cannot write {path}: {error.strerror}. Make it writable, then run this again.") from None


def _mode_of(path: Path) -> int | None:
    return stat.S_IMODE(path.stat().st_mode) if path.exists() else None


@contextmanager
def form_kept(path: Path, comments: bool) -> Iterator[None]:
    """Keep a file's link, mode and comments while a client's own command changes its content."""
    before = read(path)
    link = path.readlink() if path.is_symlink() else None
    mode = _mode_of(path)
    try:
        yield
    finally:
        after = read(path)
        if link and not path.is_symlink():
            path.unlink(missing_ok=True)
            path.symlink_to(link)
        if mode is not None:
            path.chmod(mode)
    write(path, rewritten(path, before, parse(path, after, comments), comments))
