"""Which parts of a file are missing from its new version, as opposed to renamed, reworded, moved or merged."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Sequence

from offhand.formats.format import Part, Unit
from offhand.formats.likeness import likeness, words

_NAMED = (Unit.DECLARATION, Unit.KEY)  # Another one in its place is not the same thing reworded.
_FLOWING = (Unit.PASSAGE, Unit.LINE, Unit.STATEMENT)  # These may be merged or split.
_NEARBY = 30  # How far a renamed part is looked for, which keeps the search linear.


class Comparison:
    def __init__(self, old: Sequence[Part], new: Sequence[Part]) -> None:
        self._old = old
        self._new = new
        self._partner: dict[int, int] = {}  # From a place in `old` to one in `new`.
        self._gone = list(range(len(old)))
        self._fresh = list(range(len(new)))
        self._pair_equal(lambda part: (part.name, part.text))
        self._pair_equal(lambda part: part.name)
        self._old_words = {at: _words_of(old[at]) for at in self._gone}
        self._new_words = {at: _words_of(new[at]) for at in self._fresh}
        self._old_gaps = _gaps(len(old), self._partner)
        self._new_gaps = _gaps(len(new), {at: at for at in self._partner.values()})
        self._pair_equal(lambda part: frozenset(_words_of(part).items()))
        self._pair_alike()
        self._set_aside_reflowed()
        self._pair_by_place()

    @property
    def missing(self) -> list[Part]:
        emptied = [old._replace(unit=Unit.BODY) for old, new in self.changed if _lost_its_body(old, new)]
        return [self._old[at] for at in self._gone] + emptied

    @property
    def added(self) -> list[Part]:
        return [self._new[at] for at in self._fresh]

    @property
    def changed(self) -> list[tuple[Part, Part]]:
        pairs = [(self._old[at], self._new[partner]) for at, partner in sorted(self._partner.items())]
        return [(old, new) for old, new in pairs if (old.name, old.text) != (new.name, new.text)]

    @property
    def is_reordered(self) -> bool:
        places = [self._partner[at] for at in sorted(self._partner)]
        return places != sorted(places)

    def _pair_equal(self, identity: Callable[[Part], Hashable]) -> None:
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for at in self._fresh:
            waiting[self._new[at].unit, identity(self._new[at])].append(at)
        for at in self._gone:
            equals = waiting.get((self._old[at].unit, identity(self._old[at])))
            if equals:
                self._partner[at] = equals.popleft()
        self._forget_paired()

    def _pair_alike(self) -> None:
        taken = set()
        cursor = 0
        for at in self._gone:
            best = 0.0
            for position in range(max(cursor - _NEARBY, 0), min(cursor + _NEARBY, len(self._fresh))):
                score = 0 if position in taken else self._score(at, self._fresh[position])
                if score > best:
                    best = score
                    found = position
                if score >= 0.8:
                    break
            if best:
                self._partner[at] = self._fresh[found]
                taken.add(found)
                cursor = found + 1
        self._forget_paired()

    def _score(self, old_at: int, new_at: int) -> float:
        """How alike two parts are, or 0 if too little for one to be the other. In the same place, less will do."""
        if self._old[old_at].unit is not self._new[new_at].unit:
            return 0
        score = likeness(self._old_words[old_at], self._new_words[new_at])
        in_place = self._old_gaps[old_at] == self._new_gaps[new_at]
        least = 0.5 if in_place else 0.75
        return score if score >= least else 0

    def _set_aside_reflowed(self) -> None:
        """A part whose words turn up in others was merged into them, or split from them."""
        before = Counter(word for at in self._old_words for word in self._old_words[at].elements())
        after = Counter(word for at in self._new_words for word in self._new_words[at].elements())
        lost = before - after
        gained = after - before
        self._gone = [at for at in self._gone if not _reflowed(self._old[at], self._old_words[at], lost)]
        self._fresh = [at for at in self._fresh if not _reflowed(self._new[at], self._new_words[at], gained)]

    def _pair_by_place(self) -> None:
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for at in self._fresh:
            waiting[self._new[at].unit, self._new_gaps[at]].append(at)
        for at in self._gone:
            part = self._old[at]
            in_its_place = waiting.get((part.unit, self._old_gaps[at]))
            if in_its_place and part.unit not in _NAMED:
                self._partner[at] = in_its_place.popleft()
        self._forget_paired()

    def _forget_paired(self) -> None:
        paired = set(self._partner.values())
        self._gone = [at for at in self._gone if at not in self._partner]
        self._fresh = [at for at in self._fresh if at not in paired]


def _words_of(part: Part) -> Counter[str]:
    found = Counter(words(part.text))
    if part.unit is Unit.DECLARATION:
        return found - Counter(words(part.name))
    return found


def _gaps(count: int, anchors: dict[int, int]) -> list[int]:
    """For each part, the last one above it that both versions have."""
    gaps = []
    anchor = -1
    for at in range(count):
        gaps.append(anchor)
        anchor = anchors.get(at, anchor)
    return gaps


def _reflowed(part: Part, own_words: Counter[str], unmatched: Counter[str]) -> bool:
    return part.unit in _FLOWING and (own_words & unmatched).total() <= 0.3 * own_words.total()


def _lost_its_body(old: Part, new: Part) -> bool:
    if not old.body_lines or new.body_lines is None:
        return False
    return new.body_lines == 0 or (old.body_lines >= 8 and new.body_lines < old.body_lines / 4)
