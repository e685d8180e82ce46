"""Hide secrets inside text before it is sent, and put them back before it is written."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from hashlib import sha256
from pathlib import Path

from offhand.core.errors import Rejected
from offhand.core.finding import Finding
from offhand.core.shelf import Shelf
from offhand.secrets import ansi
from offhand.secrets.mask_files import is_named, is_secret_settings
from offhand.secrets.mask_known import KnownValues, telling_values
from offhand.secrets.mask_rules import Span
from offhand.secrets.mask_search import certain_secrets_in, in_secret_settings, secrets_in, unlabelled_in
from offhand.secrets.mask_values import is_distinctive

STAND_IN = "withheld-by-offhand"
MAX_REMEMBERED = 100  # Each costs a pass over every text, and a log may hold thousands of tokens.
_CLEAN = Shelf("clean")  # For each project, the digests of the files in which the last job found no secret.
_MASK = re.compile(r"OFFHAND_MASK_\d+_")
_MASK_LIKE = re.compile(r"OFFHAND_MASK\w*", re.I)
_STRING = re.compile(r""""(?:[^"\\\n]|\\.)*+"|(?<!\w\w)'[^'\n]*+'|`[^`\n]*+`""")
_DEPENDS_ON_QUOTES = re.compile(r"""[\\'"`$#{}]|: |^[!&*@%\[|>]""")


class Masks:
    """One call's secrets. A mask keeps to its line, so line numbers stay true."""

    def __init__(self) -> None:
        self._masks: dict[str, str] = {}
        self._remembered: set[str] = set()  # Secrets that are masked wherever they turn up again.
        self._literal: set[str] = set()  # Text that only looks like a mask, and was in a file already.
        self._known = KnownValues()
        self._learnt: set[str] = set()  # Those of the known ones that are looked for inside words too.
        self._given: set[str] = set()  # The masks of the task's secrets, which may go into any file.

    def hide(self, text: str, name: str = "") -> str:
        """Mask a whole file, given its path in the project, or any other text, such as a diff or a log."""
        return self._hide(text, partial(secrets_in, name=name))

    def hide_task(self, task: str) -> str:
        """Mask the caller's own words. An example in them, such as a URL with a password, is left to be understood."""
        hidden = self._hide(task, certain_secrets_in)
        self._given |= masks_in(hidden)
        return hidden

    def reveal_given(self, text: str, before: str = "") -> str:
        """Put back the task's secrets and no others. What looked like a mask `before` the work stays."""
        given = self._given - masks_in(before)
        secrets = self.secrets() if given else {}
        return _MASK.sub(lambda mask: secrets[mask[0]] if mask[0] in given else mask[0], text)

    def reveal_all(self, text: str) -> str:
        """Put back every secret, for a reader who has seen them all."""
        secrets = self.secrets()
        return _MASK.sub(lambda mask: secrets.get(mask[0], mask[0]), text)

    def learn(self, files: Iterable[tuple[str, str]], project: str) -> None:
        """Note the secrets of a project's files, each a name and a text, for `hide_output`."""
        rules = [path.stat().st_mtime_ns for path in sorted(Path(__file__).parent.glob("mask*"))]
        key = f"{project} {rules}"
        reader = Masks()  # These must leave room for the task's among the secrets that are remembered.
        were_clean = set((_CLEAN.get(key) or b"").decode().split())
        clean = []
        shown = []
        for name, text in files:
            digest = sha256(f"{name}\n{text}".encode(errors="replace")).hexdigest()
            hidden = text if digest in were_clean else reader.hide(text, name)
            if hidden == text:
                clean.append(digest)
            shown += [name, hidden]
        _CLEAN.put(key, " ".join(clean).encode())
        self._known = telling_values(list(reader._masks), "\n".join(shown))
        self._learnt = reader._remembered

    def hide_output(self, text: str, name: str = "") -> str:
        """Mask what a command printed or may have written to a file, which may be a value without its label."""
        return self._hide(text, lambda plain: [*secrets_in(plain, name), *self._known.spans(plain)], self._learnt)

    def _hide(self, text: str, find: Callable[[str], list[Span]], more: Iterable[str] = ()) -> str:
        spans = ansi.found_beneath(text, find)
        for start, end in spans:
            if len(self._remembered) < MAX_REMEMBERED and is_distinctive(text[start:end]):
                self._remembered.add(text[start:end])
        for secret in self._remembered.union(more):
            spans += _occurrences(text, secret)
        if "offhand_mask" in text.lower():
            self._literal.update(_MASK_LIKE.findall(text))
            spans += [found.span() for found in _MASK.finditer(text)]
        return replaced(text, spans, self._mask_of)

    def _mask_of(self, secret: str) -> str:
        return self._masks.setdefault(secret, f"OFFHAND_MASK_{len(self._masks) + 1}_")

    def secrets(self) -> dict[str, str]:
        """By mask. They are for checks whose words reach nobody."""
        return {mask: secret for secret, mask in self._masks.items()}

    def reveal(self, text: str, origin: str, required: str = "") -> str:
        """Put back the task's secrets and those of `origin`, the masked text of the file being written. No others.

        Those that `required` holds too must all have survived.
        """
        own = set(_MASK.findall(origin))
        secrets = self.secrets()
        used = set(_MASK.findall(text))
        if foreign := sorted(used & secrets.keys() - own - self._given):
            raise Rejected([Finding(f"{foreign[0]} is another file's secret: write a placeholder such as TOKEN")])
        lost = sorted(own.intersection(_MASK.findall(required)) - used)
        revealed = _MASK.sub(lambda mask: secrets.get(mask[0], mask[0]), text)
        mangled = sorted(set(_MASK_LIKE.findall(revealed)) - self._literal)
        if mangled:
            raise Rejected([Finding(f"{mangled[0]} stands for a secret: copy each such mask exactly, in its place")])
        if lost:
            raise Rejected([_lost(lost[0])])
        for mask, _ in sorted(_quoting(text) - _quoting(origin)):
            if mask in own and _DEPENDS_ON_QUOTES.search(secrets.get(mask, "")):
                raise Rejected([Finding(f"other quotes would change what {mask} stands for: keep them as they were")])
        return revealed


def masks_in(text: str) -> set[str]:
    return set(_MASK.findall(text))


def without_secrets(data: bytes, name: str) -> bytes:
    """Return an ignored or secret file as a private copy gets it. Settings load, but no command can print a secret."""
    text = data.decode(errors="surrogateescape")
    if is_secret_settings(name):
        spans = list(in_secret_settings(text, name))
    elif is_named("personal", name):
        spans = [*secrets_in(text, name), *unlabelled_in(text)]
    else:
        return data
    # Settings are often refused where a key is too short.
    return replaced(text, spans, lambda secret: STAND_IN.ljust(len(secret), "x")).encode(errors="surrogateescape")


def _lost(mask: str) -> Finding:
    text = "the answer drops a secret. If that is meant, ask again and say “use an edit block”, or change it by hand"
    detail = (
        f"{mask} stands for it. If the task changes or removes it, answer with an edit block that has the mask among "
        "its old lines, and not with the whole file. Otherwise copy the mask exactly, in its place."
    )
    return Finding(text, detail=detail)


def _occurrences(text: str, secret: str) -> Iterator[Span]:
    start = text.find(secret)
    while start >= 0:
        yield start, start + len(secret)
        start = text.find(secret, start + len(secret))


def replaced(text: str, spans: Iterable[Span], replacement: Callable[[str], str]) -> str:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    parts = []
    done = 0
    for start, end in merged:
        parts += [text[done:start], replacement(text[start:end])]
        done = end
    return "".join(parts) + text[done:]


def _quoting(text: str) -> set[tuple[str, str]]:
    """Each mask, with each kind of quote that it stands in."""
    found = set()
    for line in text.split("\n"):
        if "OFFHAND_MASK" in line:
            found |= {(mask, string[0]) for string in _STRING.findall(line) for mask in _MASK.findall(string)}
            found |= {(mask, "") for mask in _MASK.findall(_STRING.sub("", line))}
    return found
