"""A Markdown page as a catalogue: its prose is the messages, and everything else is copied by code."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby

from offhand import formats
from offhand.core.wording import brief
from offhand.formats import yaml_tree
from offhand.formats.markdown import Setting, Span, blocks, parser
from offhand.translate.catalogues import anchors
from offhand.translate.catalogues.alignment import Passage, align, shapes
from offhand.translate.catalogues.catalogue import Catalogue, Message, Pair, Refused, Text, digest

_DEFINITION = re.compile(r"^ {0,3}\[([^\]^\n]+)\]:", re.M)
_SHORT_LINK = re.compile(r"`[^`]*`|(?<!\])\[([^\[\]]+)\](?:\[\]|(?![\[(:]))")
_LOOKS_LIKE_A_LIST = re.compile(r"^(\d+)(?=[.)] )", re.M)  # As does "1. Januar".
_ANCHOR_OR_LINK_TO_ONE = re.compile(r'\(#[^)]*\)|<a id="[^"]*"></a>')
_LANGUAGE_KEYS = ("front matter lang", "front matter language", "front matter locale")


class Page(Catalogue):
    markdown = True

    def __init__(self, pair: Pair) -> None:
        super().__init__(pair)
        self._dialect = formats.of(pair.name).name
        self._source = list(self._passages(pair.source, has_history=False))
        self._target = list(self._passages(pair.target, has_history=True))
        self._twins = align(self._source, self._target)
        self._spare = sorted(set(self._target).difference(self._twins.values()))
        self._deleted = self._deleted_in_the_source()
        self._labels = {label.casefold() for label in _DEFINITION.findall(pair.source)}
        self._spans: dict[str, Span] = {}
        for passage in self._source:
            self._collect(passage)

    def escaped(self, message: Message, text: str) -> str:
        span = self._spans[message.id]
        one_line = text.replace("\n", " ")
        if span.setting is Setting.YAML:
            return text
        if span.setting is Setting.LABEL:
            return f" {one_line}".replace(' "', " “").replace('"', "”")[1:]
        if span.setting is Setting.HEADING:
            return one_line.lstrip("# ") if one_line.startswith(("# ", "##")) else one_line
        if span.setting is Setting.CELL:
            return one_line.replace("\\|", "|").replace("|", "\\|")
        if span.text[0] in "—–" and text.startswith("- "):  # Before a quotation's author, it would start a list.
            text = span.text[0] + text[1:]
        text = _LOOKS_LIKE_A_LIST.sub(r"\1\\", "\n".join(map(str.lstrip, text.split("\n"))))
        if "\n\n" in text or _shape(text) != _shape(span.text):
            raise Refused("it must stay one passage, with no heading, list or blank line added")
        return text

    def written(self, answers: Mapping[str, Text]) -> str:
        texts = self._by_span(answers)
        # For each passage of the target, by its place, what is to stand there. -1 is the top of the page.
        places: dict[int, list[Passage]] = {-1: []} | {passage.place: [passage] for passage in self._target}
        place = -1
        known = set(self.pair.origins.known.values())
        for passage in self._source:
            twin = self._twins.get(passage)
            if twin:
                place = twin.place
                gap = twin.gap if place else passage.gap  # The first has none, and may no longer be the first.
                places[place] = [twin._replace(gap=gap, text=self._updated(passage, twin, texts))]
            elif self._is_wanted(passage, known):
                places[place].append(passage._replace(text=self._translated(passage, texts)))
        page = _joined([passage for passages in places.values() for passage in passages], self._deleted)
        above = (self._target or self._source)[0].gap
        below = self.pair.target[self._target[-1].block.end :] if self._target else "\n"
        page = above + page + below
        return anchors.mended(page, self.pair, self._dialect) if page != self.pair.target else page

    def note_origins(self, answers: Mapping[str, Text], refused: Iterable[str]) -> None:
        texts = self._by_span(answers)
        left = {self._spans[message_id] for message_id in refused}
        for passage in self._source:
            if passage not in self._twins or not texts.keys().isdisjoint(passage.block.spans):
                translation = passage._replace(text=self._translated(passage, texts))
                source = _words(passage) if left.isdisjoint(passage.block.spans) else ""
                self.pair.origins.add("", _words(translation), source)

    def reads_back(self, written: Catalogue, answers: Mapping[str, Text]) -> bool:
        assert isinstance(written, Page)
        if not self._target:
            return shapes(written._target) == shapes(self._source)
        return all(passage in written._twins for passage in written._source if passage.block.spans)

    def origins(self) -> Iterator[tuple[str, Text, Text]]:
        for passage, twin in self._twins.items():
            if not _is_outdated(passage, twin):
                yield "", _words(twin), _words(passage)

    def removed(self) -> list[str]:
        return _quoted(passage for passage in self._spare if passage in self._deleted)

    def unmatched(self) -> list[str]:
        return _quoted(passage for passage in self._spare if passage not in self._deleted)

    def _passages(self, page: str, has_history: bool) -> Iterator[Passage]:
        if "\r" in page and "\n" not in page.rstrip():
            raise ValueError("its lines end in CR alone. Save it with LF or CRLF")
        end = 0
        for place, block in enumerate(blocks(page, self._dialect)):
            if block.start < end:
                raise ValueError("its front matter must have each key on a line of its own")
            passage = Passage(place, block, page[end : block.start], page[block.start : block.end])
            origin = self.pair.origins.source_of("", _words(passage)) if has_history else None
            yield passage._replace(origin=origin or digest(_words(passage)), has_history=bool(origin))
            end = block.end

    def _deleted_in_the_source(self) -> set[Passage]:
        """Return the passages of the target that were made from one which the source no longer has."""
        present = {passage.origin for passage in self._source}
        candidates = {passage for passage in self._spare if passage.has_history}
        deleted = {passage for passage in candidates if passage.origin not in present}
        for _, neighbours in groupby(self._target, key=candidates.__contains__):
            run = list(neighbours)
            if not deleted.isdisjoint(run):  # A `</div>` goes with what it held, though the source has others.
                deleted.update(passage for passage in run if passage.block.shape == "markup")
        return deleted

    def _collect(self, passage: Passage) -> None:
        """Add a passage's prose to the messages."""
        twin = self._twins.get(passage)
        outdated = twin is not None and _is_outdated(passage, twin)
        currents: list[str | None] = [None] * len(passage.block.spans)
        if twin and len(twin.block.spans) == len(currents):
            currents = [span.text for span in twin.block.spans]
        elif twin and not outdated:
            return  # The translator laid it out differently.
        for span, current in zip(passage.block.spans, currents, strict=True):
            message_id = str(len(self._spans) + 1)
            self._spans[message_id] = span
            source = _SHORT_LINK.sub(self._in_full, span.text)
            self.messages[message_id] = Message(message_id, source, current, outdated=outdated)

    def _in_full(self, link: re.Match[str]) -> str:
        """Return `[guide]` as `[guide][guide]`, in which the text may be translated and the label stays."""
        is_defined = link[1] and link[1].casefold() in self._labels
        return f"[{link[1]}][{link[1]}]" if is_defined else link[0]

    def _by_span(self, answers: Mapping[str, Text]) -> dict[Span, str]:
        return {self._spans[message_id]: str(answer) for message_id, answer in answers.items()}

    def _is_wanted(self, passage: Passage, known_origins: set[str]) -> bool:
        """Return whether the target is to gain a passage that it lacks."""
        if not self._target or passage.block.spans:
            return True
        # Markup that a translator left out stays out, unless history or new prose beside it shows that it is new.
        if known_origins:
            return passage.origin not in known_origins
        neighbourhood = self._source[max(passage.place - 1, 0) : passage.place + 2]
        return passage.block.shape == "code" or sum(near not in self._twins for near in neighbourhood) > 1

    def _updated(self, passage: Passage, twin: Passage, texts: Mapping[Span, str]) -> str:
        """Return the text of an existing translation, with the answers that there are for it."""
        if _is_outdated(passage, twin) and all(span in texts for span in passage.block.spans):
            return self._translated(passage, texts)
        if len(twin.block.spans) != len(passage.block.spans):
            return twin.text
        return _filled(twin, map(texts.get, passage.block.spans))

    def _translated(self, passage: Passage, texts: Mapping[Span, str]) -> str:
        if passage.block.shape in _LANGUAGE_KEYS and self.pair.language.code:
            return f"{passage.text.partition(':')[0]}: {yaml_tree.scalar(self.pair.language.code)}"
        return _filled(passage, map(texts.get, passage.block.spans))


def _is_outdated(passage: Passage, twin: Passage) -> bool:
    return twin.has_history and twin.origin != passage.origin


def _filled(passage: Passage, answers: Iterable[str | None]) -> str:
    """Return a passage's text with an answer, where there is one, in the place of each of its spans."""
    text = passage.text
    start = passage.block.start
    for span, answer in reversed(list(zip(passage.block.spans, answers, strict=True))):
        if answer is None:
            continue
        if span.setting is Setting.YAML:
            spelled = yaml_tree.scalar(answer, like='"' if "," in answer else "")
        else:
            spelled = answer.replace("\n", "\n" + span.margin)
        text = text[: span.start - start] + spelled + text[span.end - start :]
    return text


def _joined(passages: list[Passage], deleted: set[Passage]) -> str:
    """Return the passages but for the deleted ones, with the gaps between them."""
    pieces: list[str] = []
    gap = ""
    for passage in passages:
        gap = max(gap, passage.gap or "\n\n", key=len)  # The wider stays, so that a list does not join its neighbour.
        if passage not in deleted:
            pieces += [gap, passage.text]
            gap = ""
    return "".join(pieces[1:])


def _quoted(passages: Iterable[Passage]) -> list[str]:
    """Return the start of each passage that a reader would see."""
    seen = [passage for passage in passages if passage.block.spans or passage.block.shape == "code"]
    return [f"“{brief(_words(passage), 40)}”" for passage in seen]


def _words(passage: Passage) -> str:
    """Return a passage's text, apart from how it is wrapped and which headings its links lead to."""
    return " ".join(_ANCHOR_OR_LINK_TO_ONE.sub("", passage.text).split()) if passage.block.spans else passage.text


def _shape(text: str) -> list[str]:
    return [token.type for token in parser(html=False).parse(text)]
