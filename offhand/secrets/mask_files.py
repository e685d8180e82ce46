"""What kind of file a text is, which decides what counts as a secret in it."""

import os
import re
from enum import Enum, auto
from functools import lru_cache

from offhand.secrets.mask_rules import FILES, compiled
from offhand.secrets.mask_values import is_random, is_reference, is_sentence

SAMPLE_CHARS = 20_000
_VALUE = re.compile(r"""(?:["\w] ?[:=][ \t]*+(?![\[{])|<\w[^<>\n]{0,200}>(?=[^<\s]))["']?(<%|[^"'<\n]+)""")
# An Android layout, a WPF window, a JSON schema, or a Kubernetes object that only points to a secret.
_DESCRIPTION = re.compile(
    r'xmlns:android=|/winfx/\d+/xaml|"\$schema": ?"https?://json-schema\.org/|^kind: (?:External|Sealed)Secret', re.M
)
_TEMPLATE = re.compile(r"\{\{-? ?\.Values\.")  # Helm's. Masks cover what it states outright.


class FileKind(Enum):
    SECRET = auto()  # Every value is one.
    MESSAGES = auto()  # A locale, where "password" labels the word for it.
    CODE = auto()
    SETTINGS = auto()
    TEXT = auto()  # Prose, logs and commands' output, which may quote any of the others.


def is_named(kind: str, name: str) -> bool:
    return bool(compiled(FILES[kind]).search(_original(name)))


@lru_cache(maxsize=8)  # One name is asked about several times in a row.
def _original(name: str) -> str:
    """Return the name in lower case, without what marks it as a backup."""
    return compiled(FILES["backup"]).sub("", name.lower())


def is_secret_file(name: str, path: str) -> bool:
    """Judged by its name in the project, and where that leaves a doubt, by the content at `path`."""
    if is_named("secret", name):
        return True
    if not _is_doubtful(name) or not os.path.isfile(path):
        return False
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return _holds_secrets(name, file.read(SAMPLE_CHARS))
    except OSError:
        return True


def is_secret_settings(name: str) -> bool:
    """Return whether a secret file is one of settings, and lies in no folder of keys."""
    return is_named("secret_settings", name) and not is_named("secret", os.path.dirname(name))


def _is_doubtful(name: str) -> bool:
    return is_named("doubtful", name) and not is_named("code", name) and not is_named("prose", name)


def kind_of(name: str, text: str) -> FileKind:
    sample = text[:SAMPLE_CHARS]
    if is_named("secret", name) or (_is_doubtful(name) and _holds_secrets(name, sample)):
        return FileKind.SECRET
    if is_named("messages", name):
        return FileKind.MESSAGES
    if is_named("code", name):
        return FileKind.CODE
    if is_named("settings", name):
        return FileKind.MESSAGES if _is_mostly_sentences(_VALUE.findall(text, 0, 1000)) else FileKind.SETTINGS
    return FileKind.TEXT


def _holds_secrets(name: str, sample: str) -> bool:
    """A file with a doubtful name does, unless its content shows it to be something else."""
    if not sample.strip() or _DESCRIPTION.search(sample):
        return False
    if not is_named("settings", name):
        return True
    values = [value.strip() for value in _VALUE.findall(sample)]
    literals = [value for value in values if not is_reference(value)]
    if any(map(is_random, literals)):
        return True
    if is_named("messages", name) or _TEMPLATE.search(sample):
        return False
    if not values:
        return True
    return bool(literals) and not _is_mostly_sentences(literals)


def _is_mostly_sentences(values: list[str]) -> bool:
    sentences = [value for value in values if is_sentence(value) and not value[0].islower()]
    return len(sentences) * 2 > len(values)
