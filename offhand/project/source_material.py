"""What an answer may rest on: the files that its model could read, and all else that it was shown."""

import bisect
import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property

from offhand.core.errors import DelegateError

_ELLIPSIS = re.compile(r"\.\.\.|…")
_NAME_OF_A_THING = re.compile(r"\w+((\.|::|#)\w+)*(\(\))?")
_LONGEST_GAP = 400  # In characters, for what an ellipsis leaves out.


class SearchableText:
    """A text in which quotations are found whatever their spacing, line breaks and letter case."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = lines
        squeezed_lines = [squeezed(line) for line in lines]
        self._text = "".join(squeezed_lines)
        self._line_ends = list(itertools.accumulate(map(len, squeezed_lines)))

    def places(self, quotation: str) -> list[int]:
        """Return the numbers of the lines on which a quotation starts."""
        return [bisect.bisect(self._line_ends, offset) + 1 for offset in self._offsets(quotation)]

    def holds(self, quotation: str) -> bool:
        return next(self._offsets(quotation), None) is not None

    def _offsets(self, quotation: str) -> Iterator[int]:
        """Yield where a quotation starts in the squeezed text. An ellipsis matches a gap, and `a.b` matches `b`."""
        parts = [part for part in _ELLIPSIS.split(squeezed(quotation)) if part]
        if not parts:
            return
        if is_name_of_a_thing(quotation) and parts[0] not in self._text:
            *owners, member = re.findall(r"\w+", parts[0])
            if not all(owner in self._text for owner in owners):
                return
            parts = [member]
        pattern = f".{{0,{_LONGEST_GAP}}}?".join(map(re.escape, parts[:4]))
        for found in re.finditer(pattern, self._text):
            yield found.start()


class SourceMaterial:
    """The files and texts that an answer is checked against.

    `read` gives the lines of one of `names`. `shown` is every other text that the model was given.
    With `search_all` it was given every file. Otherwise only the files that its answer names are searched.
    """

    def __init__(
        self,
        names: Collection[str],
        read: Callable[[str], Sequence[str]],
        shown: Sequence[str],
        search_all: bool = False,
    ) -> None:
        self._always_searched = names if search_all else ()
        self.names = names
        self._read = read
        self._shown_lines = [line for text in shown for line in text.split("\n")]
        self._files: dict[str, SearchableText] = {}
        self._by_last_word = defaultdict(list)
        for name in names:
            self._by_last_word[_last_word(name)].append(name)

    def file(self, name: str) -> SearchableText:
        if name not in self._files:
            self._files[name] = SearchableText(self._read(name))
        return self._files[name]

    def known_start(self, text: str) -> int | None:
        """Return where a real file's name starts, in a text that ends with one."""
        last_word = _last_word(text)
        namesakes = self._by_last_word.get(last_word)
        if not namesakes:
            return None
        tails = [tail for name in namesakes for tail in (name, name.rpartition("/")[2]) if text.endswith(tail)]
        return len(text) - max(map(len, tails), default=len(last_word))

    def files_meant_by(self, path: str) -> list[str]:
        """Return the files that a path may stand for. It may lack its first folders, or be absolute."""
        path = path.replace("\\", "/").removeprefix("./")
        namesakes = self._by_last_word.get(_last_word(path), [])
        if path in namesakes:
            return [path]
        if path.startswith("/"):
            fitting = [name for name in namesakes if path.endswith(f"/{name.replace('../', '')}")]
            return sorted(fitting, key=len)[-1:]
        return [name for name in namesakes if name.endswith(f"/{path}")]

    def holds(self, quotation: str, likely: Collection[str] = ()) -> bool:
        """Return whether a quotation is in what was shown, in a file already opened, or in a `likely` one."""
        if self._shown.holds(quotation):
            return True
        for name in dict.fromkeys([*self._files, *likely, *self._always_searched]):
            try:
                if self.file(name).holds(quotation):
                    return True
            except DelegateError:  # It is binary, or a link to a secret.
                continue
        return False

    def has_folder(self, path: str) -> bool:
        folder = f"/{path.removeprefix('./').strip('/')}/"
        return any(folder in f"/{name}" for name in self.names)

    def gives_place(self, path: str, line: int) -> bool:
        """Return whether the evidence itself gives this place, as a traceback in a log does."""
        place = re.compile(rf"{re.escape(path)}\W{{1,8}}(line )?{line}\b")
        texts = [self._shown, *map(self.file, self._always_searched)]
        return any(path in text and place.search(text) for passage in texts for text in passage.lines)

    @cached_property
    def _shown(self) -> SearchableText:
        return SearchableText(self._shown_lines)


def is_name_of_a_thing(quotation: str) -> bool:
    """Return whether a quotation is a name, such as `Cart.total()`, which need not stand there letter for letter."""
    return bool(_NAME_OF_A_THING.fullmatch(quotation))


def squeezed(text: str) -> str:
    return "".join(text.split()).lower()


def _last_word(path: str) -> str:
    return re.split(r"""[/\\\s`'"(\[*]""", path[-300:])[-1]
