"""Check each path:line in an answer against the files, and put the real source line beside it."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from offhand.core.errors import DelegateError
from offhand.core.wording import brief
from offhand.workers.reading import Reader

_CITATION = re.compile(
    r"(?<![^\s(\[\"'*,;`])`?(?P<path>[^\s`'\"*,;:<>]{1,300})(?::L?|#L|`?,? \(?lines? )(?P<line>\d{1,9})"
    r"(?:[-–]L?(?P<end>\d{1,9}))?(?::\d+)?(?!\w)`?"
)
_QUOTE = re.compile(r"(`+)(.+?)\1")
_LOOKS_LIKE_A_FILE = re.compile(r"(?!//).*(/\w|\.(?!(com|org|net|io|dev|local)$)[a-zA-Z]\w*$)")
NEARBY = 5


@dataclass
class Checked:
    lines: list[str] = field(default_factory=list)
    cited: list[set[str]] = field(default_factory=list)  # For each line, the files of its good citations.
    findings: list[str] = field(default_factory=list)


class Checker:
    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        self.by_ending: dict[str, list[str]] = defaultdict(list)
        for name in reader.names:
            self.by_ending[name.rpartition("/")[2].rpartition(" ")[2]].append(name)

    def check(self, answer: str) -> Checked:
        checked = Checked()
        for line in filter(str.strip, answer.split("\n")[:200]):
            if not line.lstrip().startswith("```"):
                checked.cited.append(set())
                checked.lines.append(self._line(line[:600].rstrip(), checked))
        return checked

    def _file(self, line: str, found: re.Match[str]) -> tuple[str | None, int]:
        """The file that is meant, and where its name starts. A wrong folder is forgiven if only one file fits."""
        written = found["path"].lstrip("([").removeprefix("./")
        alike = self.by_ending.get(written.rpartition("/")[2], [])
        start, through = found.start() + len(found["path"]) - len(found["path"].lstrip("([")), line[: found.end("path")]
        for name in sorted(alike, key=len, reverse=True):
            if " " in name and through.endswith(shown := self.reader.show(name)):
                start = len(through) - len(shown)
                return name, start - line[:start].endswith("`")
        exact = [name for name in alike if written in (self.reader.show(name), f"{self.reader.project.root}/{name}")]
        fitting = exact or [name for name in alike if f"/{name}".endswith(f"/{written}")] or alike
        return fitting[0] if len(fitting) == 1 else None, start

    def _line(self, line: str, checked: Checked) -> str:
        located = [(found, *self._file(line, found)) for found in _CITATION.finditer(line)]
        citations = [it for it in located if it[1] or _LOOKS_LIKE_A_FILE.match(it[0]["path"])]
        plain = line
        for found, _, start in citations:
            plain = plain[:start] + " " * (found.end() - start) + plain[found.end() :]
        beside = defaultdict(list)
        for quote in _QUOTE.finditer(plain) if citations else ():
            distances = [min(abs(quote.start() - it.end()), abs(start - quote.end()) + 4) for it, _, start in citations]
            beside[distances.index(min(distances))].append(quote)
        for index, (found, name, start) in reversed(list(enumerate(citations))):
            touching = (it for it in beside[index] if it.start() >= found.end())
            own = next((it for it in touching if not re.search(r"\w", plain[found.end() : it.start()])), None)
            try:
                quotes = [line[slice(*it.span(2))] for it in beside[index]]
                text = self._verified(name, found, quotes, line[slice(*own.span(2))] if own else "")
            except DelegateError as fault:
                checked.findings.append(f"{found['path']}:{found['line']}: {fault}")
                line = f"{line[: found.end()]} (unverified){line[found.end() :]}"
            else:
                checked.cited[-1].add(str(name))
                replaced = own and not re.search(r"[(\[*]", plain[found.end() : own.start()])
                line = line[:start] + text + line[own.end() if own and replaced else found.end() :]
        return line

    def _verified(self, name: str | None, found: re.Match[str], quotes: list[str], own: str) -> str:
        """`own` is the quote that stands right after the citation, and so claims to be that very line."""
        if not name:
            raise DelegateError("there is no such file")
        lines = self.reader.lines(name)
        first, last = int(found["line"]), int(found["end"] or found["line"])
        squeezed = ["".join(line.split()) for line in lines]
        places = {quote: _places(quote, squeezed) for quote in quotes if quote.rpartition("/")[2] not in self.by_ending}
        if missing := [quote for quote, at in places.items() if not at]:
            raise DelegateError(f"`{brief(missing[0], 60)}` is not in that file")
        candidates = places.get(own) or [number for at in places.values() for number in at]
        nearest = min(candidates, key=lambda number: (not first <= number <= last, abs(number - first)), default=first)
        exists = 1 <= first <= len(lines)
        near = first <= nearest <= last or abs(nearest - first) <= NEARBY
        if candidates and (near or (len(candidates) == 1 and (own or not exists))):
            first = nearest
        elif not exists or own in places:
            raise DelegateError("the quote is not on that line" if exists else f"the file has {len(lines)} lines")
        elif not candidates and not f"{self.reader.project.root}/{name}".endswith(found["path"].lstrip("([./")):
            raise DelegateError("there is no such file")  # Only a quote can show that a namesake was meant.
        source = brief(lines[first - 1], 140)
        ticks = "``" if "`" in source else "`"
        return f"{self.reader.show(name)}:{first} " + (f"{ticks}{source}{ticks}" if source else "(a blank line)")


def _places(quote: str, squeezed: list[str]) -> list[int]:
    """The lines that hold a quote, spacing aside. `Cart.total()` names a thing rather than quoting it."""
    parts = [part for part in re.split(r"\.\.\.|…", "".join(quote.split())) if part]
    places = [number for number, line in enumerate(squeezed, 1) if all(part in line for part in parts)]
    if not places and re.fullmatch(r"[\w.]+(\(\))?", quote):
        *owners, member = quote.removesuffix("()").split(".")
        if member and all(any(owner in line for line in squeezed) for owner in owners):
            return [number for number, line in enumerate(squeezed, 1) if member in line]
    return places
