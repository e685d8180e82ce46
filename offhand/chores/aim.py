"""Which keys of a file each order means. Where it could mean one of several, it means none for certain."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache
from typing import NamedTuple

from offhand.chores.kinds import Task
from offhand.chores.orders import Order, orders_in
from offhand.formats.format import Part, Unit
from offhand.formats.likeness import words

_MERE_HOLDERS = {"enabled", "value", "text"}  # "Turn the cache on" means `cache.enabled`.


class _Key(NamedTuple):
    part: Part
    own: frozenset[str]  # The words of its own name,
    path: frozenset[str]  # and with those of all that hold it.


class Aim:
    def __init__(self, task: Task, parts: Iterable[Part]) -> None:
        self._task = task
        self._keys = [_key(part) for part in parts if part.unit is Unit.KEY]
        self._group_stems = _stems(word for key in self._keys if key.part.is_group for word in key.own)
        self.orders = orders_in(task.text)
        self._whole_subject = {word for order in self.orders for word in order.subject}

    def orders_for(self, part: Part) -> list[Order]:
        return [order for order, addresses in self._meant.items() if part.address in addresses]

    def names_no_key(self) -> bool:
        return not any(map(self.candidates, self.orders))

    def candidates(self, order: Order) -> list[Part]:
        """The keys that it may mean by their names."""
        return [key.part for rivals in self._rivals(order) for key in rivals]

    @cached_property
    def _meant(self) -> dict[Order, set[tuple[str, ...]]]:
        return {order: {key.part.address for key in self._meant_by(order)} for order in self.orders}

    def _meant_by(self, order: Order) -> list[_Key]:
        contests = self._rivals(order)
        meant = [key for rivals in contests for key in self._chosen(order, rivals)]
        if not contests or self._task.goes_word_by_word:
            meant += [key for key in self._keys if self._is_named_by_its_value(order, key)]
        return meant

    def _is_named_by_its_value(self, order: Order, key: _Key) -> bool:
        value = set(words(key.part.value))
        return not order.subject.isdisjoint(value) and not self._is_elsewhere(order, key, value)

    def _rivals(self, order: Order) -> list[list[_Key]]:
        """Keys by the words that name them. "The cache host" names `cache.host` better than it does `db.host`."""
        by_words = defaultdict(list)
        for key in self._keys:
            if _is_named(key, order) and not self._is_elsewhere(order, key, key.own):
                by_words[_naming(key.path, order.subject)].append(key)
        return [keys for naming, keys in by_words.items() if not any(naming < other for other in by_words)]

    def _is_elsewhere(self, order: Order, key: _Key, own: Iterable[str]) -> bool:
        """Whether each clause that names it also names a group which does not hold it."""
        if _naming(key.path - key.own, order.subject):
            return False
        subjects = [subject for subject in order.subjects if _naming(own, subject)]
        strays = [subject - _naming({*key.path, *own}, subject) for subject in subjects]
        return all(not self._group_stems.isdisjoint(_stems(stray)) for stray in strays)

    def _chosen(self, order: Order, rivals: list[_Key]) -> list[_Key]:
        rivals = _preferring(rivals, lambda key: _stems(key.own) <= _stems(order.subject))
        rivals = _preferring(rivals, lambda key: key.own <= order.subject)  # `type` before `types`.
        is_plural = any(f"{word}s" in order.subject for word in rivals[0].own)
        if order.is_for_all or is_plural:
            return rivals
        by_value = [key for key in rivals if key.part.value and order.subject.issuperset(words(key.part.value))]
        if by_value:
            return by_value
        rivals = _preferring(rivals, lambda key: _stems(key.path) <= _stems(self._whole_subject))
        settings = _preferring(rivals, lambda key: not key.part.is_group and not key.part.name.endswith("[]"))
        places = {key.part.address for key in settings}
        return rivals if len(places) == 1 else []


def _key(part: Part) -> _Key:
    steps = [step for step in part.address if not step.startswith("#")]
    telling = [step for step in steps if step.casefold() not in _MERE_HOLDERS] or steps or [""]
    own = words(telling[-1].rpartition(".")[2])
    return _Key(part, frozenset(own), frozenset(words(" ".join(telling))))


def _is_named(key: _Key, order: Order) -> bool:
    """An order's "timeout" may be `timeout_ms`, but its "pool size" is not `pool_timeout`."""
    if not _naming(key.own, order.subject):
        return False
    if all(_naming([word], order.subject) for word in key.own):
        return True
    known = {*key.path, *words(key.part.value)}
    return any(subject and _naming(known, subject) == subject for subject in order.subjects)


def _naming(names: Iterable[str], subject: set[str]) -> frozenset[str]:
    """The subject's words that stand for any of these, as "debugging" does for `debug` and "maximum" for `max`."""
    stems = _stems(names)
    return frozenset(word for word in subject if not stems.isdisjoint(_shortenings(word)))


def _stems(names: Iterable[str]) -> set[str]:
    return set(map(_stem, names))


@lru_cache(maxsize=4096)
def _stem(word: str) -> str:
    return re.sub(r"(?<=\w{3})(ing|ed|es|s|e)$", "", word)


@lru_cache(maxsize=4096)
def _shortenings(word: str) -> set[str]:
    return {_stem(word), *(word[:end] for end in range(3, min(len(word), 30)))}


def _preferring(keys: list[_Key], is_better: Callable[[_Key], bool]) -> list[_Key]:
    return list(filter(is_better, keys)) or keys
