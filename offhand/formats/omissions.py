"""Which parts of a file are missing from its new version, as opposed to renamed, reworded, moved or merged.

Old and new parts are paired in passes, the surest first. Each sees only what the earlier ones left over:

1. the same name and text: untouched, or moved;
2. the same name: changed;
3. the same words: renamed, or respaced;
4. mostly the same words: renamed and changed;
5. no partner, but its words turn up in other parts: merged or split;
6. nothing in common but the place: reworded. A declaration or a key is never taken for that.

An old part that is left over is missing.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import islice

from offhand.formats.format import Part, Unit
from offhand.formats.likeness import likeness, words

_NAMED = (Unit.DECLARATION, Unit.KEY)  # Another one in its place is not the same thing reworded.
_FLOWING = (Unit.PASSAGE, Unit.LINE, Unit.STATEMENT)  # These may be merged or split.
_NEARBY = 30  # How far a renamed part is looked for, which keeps the search linear.
# Shares of words that two parts have in common. `port: 80` and `listen: 80` have half.
_ALIKE_IN_PLACE = 0.5
_ALIKE_ELSEWHERE = 0.75  # Any two short functions share half of their words, so a moved one needs more.
_SURELY_ALIKE = 0.8  # The search stops here.
_LOST_IN_MERGING = 0.3  # Joining two passages may cost a few words.
_LONG_BODY = 8  # Lines. One this long is not simplified to under a quarter by accident.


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
        self._old_anchors = _anchors_above(len(old), self._partner)
        self._new_anchors = _anchors_above(len(new), {at: at for at in self._partner.values()})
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

    def _pair_equal(self, identity: Callable[[Part], Hashable]) -> None:
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for at in self._fresh:
            waiting[self._new[at].unit, identity(self._new[at])].append(at)
        for at in self._gone:
            equals = waiting.get((self._old[at].unit, identity(self._old[at])))
            if equals:
                self._partner[at] = self._closest_in_length(at, equals)
                equals.remove(self._partner[at])
        self._forget_paired()

    def _closest_in_length(self, old_at: int, namesakes: Iterable[int]) -> int:
        """Return the namesake whose body is nearest in length, so that no overload or stub is taken for another."""
        length = self._old[old_at].body_lines or 0
        return min(islice(namesakes, _NEARBY), key=lambda at: abs((self._new[at].body_lines or 0) - length))

    def _pair_alike(self) -> None:
        taken: set[int] = set()
        cursor = 0  # A position in `_fresh`, just after the last match.
        for at in self._gone:
            nearby = range(max(cursor - _NEARBY, 0), min(cursor + _NEARBY, len(self._fresh)))
            position = self._most_alike(at, (position for position in nearby if position not in taken))
            if position is not None:
                self._partner[at] = self._fresh[position]
                taken.add(position)
                cursor = position + 1
        self._forget_paired()

    def _most_alike(self, old_at: int, positions: Iterable[int]) -> int | None:
        best = None
        best_score = 0.0
        for position in positions:
            score = self._score(old_at, self._fresh[position])
            if score >= _SURELY_ALIKE:
                return position
            if score > best_score:
                best = position
                best_score = score
        return best

    def _score(self, old_at: int, new_at: int) -> float:
        """Return how alike two parts are, or 0 if too little for one to be the other."""
        if self._old[old_at].unit is not self._new[new_at].unit:
            return 0
        score = likeness(self._old_words[old_at], self._new_words[new_at])
        in_place = self._old_anchors[old_at] == self._new_anchors[new_at]
        least = _ALIKE_IN_PLACE if in_place else _ALIKE_ELSEWHERE
        return score if score >= least else 0

    def _set_aside_reflowed(self) -> None:
        """Pass over the parts whose words turn up in others, since those were merged or split."""
        before = Counter(word for at in self._old_words for word in self._old_words[at].elements())
        after = Counter(word for at in self._new_words for word in self._new_words[at].elements())
        lost = before - after
        gained = after - before
        self._gone = [at for at in self._gone if not _reflowed(self._old[at], self._old_words[at], lost)]
        self._fresh = [at for at in self._fresh if not _reflowed(self._new[at], self._new_words[at], gained)]

    def _pair_by_place(self) -> None:
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for at in self._fresh:
            waiting[self._new[at].unit, self._new_anchors[at]].append(at)
        for at in self._gone:
            part = self._old[at]
            in_its_place = waiting.get((part.unit, self._old_anchors[at]))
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


def _anchors_above(count: int, shared: dict[int, int]) -> list[int]:
    """Return for each part the last one above it that both versions have, which marks its place."""
    anchors = []
    anchor = -1
    for at in range(count):
        anchors.append(anchor)
        anchor = shared.get(at, anchor)
    return anchors


def _reflowed(part: Part, own_words: Counter[str], unmatched: Counter[str]) -> bool:
    return part.unit in _FLOWING and (own_words & unmatched).total() < _LOST_IN_MERGING * own_words.total()


def _lost_its_body(old: Part, new: Part) -> bool:
    if not old.body_lines or new.body_lines is None:
        return False
    return new.body_lines == 0 or (old.body_lines >= _LONG_BODY and new.body_lines < old.body_lines / 4)
