"""A Markdown page as a catalogue: its prose is the messages, and everything else is copied by code."""

import re
from collections.abc import Iterable, Iterator, Mapping
from operator import itemgetter

from offhand import formats
from offhand.core.wording import brief
from offhand.formats.catalogues import anchors
from offhand.formats.catalogues.alignment import Fingerprint, align
from offhand.formats.catalogues.catalogue import Catalogue, Message, Pair, Refused, Text, digest
from offhand.formats.markdown import Block, Setting, Span, blocks, parser

_DEFINITION = re.compile(r"^ {0,3}\[([^\]^\n]+)\]:", re.M)
_SHORT_LINK = re.compile(r"`[^`]*`|(?<!\])\[([^\[\]]+)\](?:\[\]|(?![\[(:]))")
_LOOKS_LIKE_A_LIST = re.compile(r"(?m)^(\d+)(?=[.)] )")


class Page(Catalogue):
    markdown = True

    def __init__(self, pair: Pair) -> None:
        super().__init__(pair)
        if any("\r" in text and "\n" not in text.rstrip() for text in (pair.source, pair.target)):
            raise ValueError("its lines end in CR alone. Save it with LF or CRLF")
        self._dialect = formats.of(pair.name).name
        self._source = blocks(pair.source, self._dialect)
        self._target = blocks(pair.target, self._dialect)
        self._labels = {label.casefold() for label in _DEFINITION.findall(pair.source)}
        self._known_sources = set(pair.origins.known.values())
        self._partners = align(
            self._fingerprints(pair.source, self._source), self._fingerprints(pair.target, self._target)
        )
        self._deleted = self._deleted_in_the_source()
        self._spans: dict[str, Span] = {}
        for at, block in enumerate(self._source):
            self._collect(at, block)

    def escaped(self, message: Message, text: str) -> str:
        span = self._spans[message.id]
        if span.setting is Setting.YAML:
            return text
        if span.setting is Setting.LABEL:
            return re.sub(r'"(.*?)"', r"“\1”", " ".join(text.split())).replace('"', "”")
        if span.setting is Setting.HEADING:
            return " ".join(re.sub(r"^#+ ", "", text).split("\n"))
        if span.setting is Setting.CELL:
            return re.sub(r"(?<!\\)\|", r"\\|", " ".join(text.split("\n")))
        if span.text[0] in "—–" and text.startswith("- "):
            text = span.text[0] + text[1:]
        text = _LOOKS_LIKE_A_LIST.sub(r"\1\\", re.sub(r"\n[ \t]+", "\n", text))
        if "\n\n" in text or _shape(text) != _shape(span.text):
            raise Refused("it must stay one passage, with no heading, list or blank line added")
        return text

    def written(self, answers: Mapping[str, Text]) -> str:
        texts = {self._spans[message_id]: str(answer) for message_id, answer in answers.items()}
        edits = []
        place = self._target[0].start if self._target else 0
        for at, block in enumerate(self._source):
            twin = self._twin(at)
            if twin is None and self._is_wanted(at):
                edits.append(self._insertion(at, place, texts))
            elif twin and self._is_outdated(at) and all(span in texts for span in block.spans):
                edits.append((twin.start, twin.end, self._translated(block, texts)))
            elif twin and len(twin.spans) == len(block.spans):
                spans = zip(block.spans, twin.spans, strict=True)
                edits += [self._edit(own, texts[span]) for span, own in spans if span in texts]
            place = twin.end if twin else place
        if not self._target:
            edits.append((0, len(self.pair.target), "\n"))
        edits += self._removals()
        page = _spliced(self.pair.target, sorted(edits, key=itemgetter(0, 1)))
        return anchors.mended(page, self.pair, self._dialect) if page != self.pair.target else page

    def note_origins(self, answers: Mapping[str, Text], refused: Iterable[str]) -> None:
        texts = {self._spans[message_id]: str(answer) for message_id, answer in answers.items()}
        left = {self._spans[message_id] for message_id in refused}
        for at, block in enumerate(self._source):
            if self._twin(at) is None or any(span in texts for span in block.spans):
                source = _words(self.pair.source, block) if left.isdisjoint(block.spans) else ""
                translated = self._translated(block, texts)
                self.pair.origins.add("", _words(translated, block._replace(start=0, end=len(translated))), source)

    def reads_back(self, written: Catalogue, answers: Mapping[str, Text]) -> bool:
        assert isinstance(written, Page)
        if not self._target:
            return [block.shape for block in written._target] == [block.shape for block in self._source]
        return all(at in written._partners for at, block in enumerate(self._source) if block.spans)

    def origins(self) -> Iterator[tuple[str, Text, Text]]:
        for at, block in enumerate(self._source):
            twin = self._twin(at)
            if twin and not self._is_outdated(at):
                yield "", _words(self.pair.target, twin), _words(self.pair.source, block)

    def removed(self) -> list[str]:
        return self._quoted(self._deleted)

    def unmatched(self) -> list[str]:
        return self._quoted(self._without_a_partner() - self._deleted)

    def _quoted(self, places: set[int]) -> list[str]:
        chosen = [self._target[at] for at in sorted(places)]
        texts = [_words(self.pair.target, block) for block in chosen if block.spans or block.shape == "code"]
        return [f"“{brief(text, 40)}”" for text in texts]

    def _without_a_partner(self) -> set[int]:
        return set(range(len(self._target))) - set(self._partners.values())

    def _deleted_in_the_source(self) -> set[int]:
        """The places of the blocks that were made from one which the source no longer has."""
        present = {digest(_words(self.pair.source, block)) for block in self._source}
        origins = {at: self._origin_of(self._target[at]) for at in self._without_a_partner()}
        known = {at for at, origin in origins.items() if origin}
        deleted = {at for at in known if origins[at] not in present}
        for run in _runs(known):  # A `</div>` goes with what it held, though the source has others.
            if not deleted.isdisjoint(run):
                deleted.update(at for at in run if self._target[at].shape == "markup")
        return deleted

    def _origin_of(self, block: Block) -> str | None:
        return self.pair.origins.source_of("", _words(self.pair.target, block))

    def _removals(self) -> Iterator[tuple[int, int, str]]:
        """Of the gaps above and below, the wider stays, so that a list does not join its neighbour."""
        for run in _runs(self._deleted):
            start = self._target[run[0]].start
            end = self._target[run[-1]].end
            is_last = run[-1] == len(self._target) - 1
            above = self._target[run[0] - 1].end if run[0] else start
            below = end if is_last else self._target[run[-1] + 1].start
            keeps_the_gap_above = not is_last and (not run[0] or start - above > below - end)
            yield (start, below, "") if keeps_the_gap_above else (above, end, "")

    def _twin(self, at: int) -> Block | None:
        return self._target[self._partners[at]] if at in self._partners else None

    def _is_outdated(self, at: int) -> bool:
        twin = self._twin(at)
        source = _words(self.pair.source, self._source[at])
        return twin is not None and self.pair.origins.is_outdated("", _words(self.pair.target, twin), source)

    def _is_wanted(self, at: int) -> bool:
        """Markup that a translator left out stays out, unless the history or new prose beside it shows it is new."""
        block = self._source[at]
        if not self._target or block.spans:
            return True
        if self.pair.origins.known:
            return digest(_words(self.pair.source, block)) not in self._known_sources
        neighbours = [near for near in (at - 1, at + 1) if 0 <= near < len(self._source)]
        return block.shape == "code" or any(near not in self._partners for near in neighbours)

    def _fingerprints(self, page: str, its_blocks: list[Block]) -> list[Fingerprint]:
        found = []
        line = 1
        counted = 0
        for at, block in enumerate(its_blocks):
            line += page.count("\n", counted, block.start)
            counted = block.start
            origin = self._origin_of(block) if its_blocks is self._target else None
            is_markup = block.shape == "markup" and not block.spans
            found.append(
                Fingerprint(at, line, block.shape, is_markup, origin or digest(_words(page, block)), bool(origin))
            )
        return found

    def _collect(self, at: int, block: Block) -> None:
        twin = self._twin(at)
        outdated = self._is_outdated(at)
        currents: list[str | None] = [None] * len(block.spans)
        if twin and len(twin.spans) == len(block.spans):
            currents = [span.text for span in twin.spans]
        elif twin and not outdated:
            return  # The translator laid it out differently.
        for span, current in zip(block.spans, currents, strict=True):
            message_id = str(len(self._spans) + 1)
            self._spans[message_id] = span
            source = self._with_full_links(span.text)
            self.messages[message_id] = Message(message_id, source, current, outdated=outdated)

    def _with_full_links(self, text: str) -> str:
        """`[guide]` is both the link's text and its label. Only the text may be translated."""

        def in_full(link: re.Match[str]) -> str:
            is_defined = link[1] and link[1].casefold() in self._labels
            return f"[{link[1]}][{link[1]}]" if is_defined else link[0]

        return _SHORT_LINK.sub(in_full, text) if self._labels else text

    def _insertion(self, at: int, place: int, texts: Mapping[Span, str]) -> tuple[int, int, str]:
        text = self._translated(self._source[at], texts)
        is_above_all = self._target and place == self._target[0].start
        return place, place, text + self._gap_above(at + 1) if is_above_all else self._gap_above(at) + text

    def _gap_above(self, at: int) -> str:
        if at == len(self._source):
            return "\n\n"
        start = self._source[at - 1].end if at else 0
        return self.pair.source[start : self._source[at].start]

    def _translated(self, block: Block, texts: Mapping[Span, str]) -> str:
        edits = [self._edit(span, texts[span]) for span in block.spans if span in texts]
        shifted = [(start - block.start, end - block.start, text) for start, end, text in edits]
        raw = _spliced(self.pair.source[block.start : block.end], shifted)
        if re.fullmatch("front matter (lang|language|locale)", block.shape) and self.pair.language.code:
            return f"{raw.partition(':')[0]}: {_yaml_scalar(self.pair.language.code)}"
        return raw

    def _edit(self, span: Span, text: str) -> tuple[int, int, str]:
        if span.setting is Setting.YAML:
            return span.start, span.end, _yaml_scalar(text)
        return span.start, span.end, text.replace("\n", "\n" + span.margin)


def _runs(places: set[int]) -> list[list[int]]:
    runs: list[list[int]] = []
    for at in sorted(places):
        if at - 1 not in places:
            runs.append([])
        runs[-1].append(at)
    return runs


def _yaml_scalar(text: str) -> str:
    from offhand.formats.catalogues.yaml_syntax import scalar

    return scalar(text, like='"' if "," in text else "")


def _words(page: str, block: Block) -> str:
    """A block's text, apart from how it is wrapped and which headings its links lead to."""
    raw = page[block.start : block.end]
    return " ".join(re.sub(r'\(#[^)]*\)|<a id="[^"]*"></a>', "", raw).split()) if block.spans else raw


def _shape(passage: str) -> list[str]:
    if "\n" not in passage and passage[:1].isalpha():
        return ["paragraph_open", "inline", "paragraph_close"]
    return [token.type for token in parser(html=False).parse(passage)]


def _spliced(text: str, edits: list[tuple[int, int, str]]) -> str:
    pieces = []
    at = 0
    for start, end, new in edits:
        pieces += [text[at:start], new]
        at = end
    return "".join(pieces) + text[at:]
