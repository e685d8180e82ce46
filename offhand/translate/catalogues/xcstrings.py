"""Xcode's string catalog, which holds every language in one file."""

import copy
import json
from collections.abc import Iterator, Mapping
from typing import Any

from offhand.core.loose_json import dig, parse_json
from offhand.formats import json_tree
from offhand.translate.catalogues.catalogue import Catalogue, Message, Pair, Text

Route = tuple[str, ...]  # The keys from a localization down to a message.
_STRUCTURE = ("variations", "substitutions", "plural", "device")


class StringCatalog(Catalogue):
    bilingual = True
    multilingual = True

    def __init__(self, pair: Pair) -> None:
        super().__init__(pair)
        self._text = pair.target or pair.source
        self._content = json.loads(self._text)
        self._strings = dig(self._content, "strings")
        if not isinstance(self._strings, dict):
            raise ValueError("it has no `strings`")
        self._places: dict[str, tuple[str, Route]] = {}
        for key, entry in self._strings.items():
            if key.strip() and dig(entry, "shouldTranslate") is not False:
                self._collect(key, entry)

    @staticmethod
    def stated_languages(text: str) -> list[str]:
        content = parse_json(text)
        entries = (dig(content, "strings") or {}).values()
        codes = {code for entry in entries for code in dig(entry, "localizations") or {}}
        return sorted(codes - {dig(content, "sourceLanguage")})

    def written(self, answers: Mapping[str, Text]) -> str:
        for message_id, answer in answers.items():
            key, route = self._places[message_id]
            _set(dig(self._localization(key), *route), answer, "translated")
        return json_tree.rewrite(self._text, self._content, colon=" : ")

    def _source(self, key: str) -> Any:
        return dig(self._strings[key], "localizations", self._content.get("sourceLanguage")) or _unit(key, "new")

    def _collect(self, key: str, entry: Any) -> None:
        target = dig(entry, "localizations", self.pair.language.code)
        for route, source in _messages(self._source(key), ()):
            twin = dig(target, *route)
            is_plural = isinstance(source, dict)
            if target and (twin is None or not (is_plural or "stringUnit" in twin)):
                continue  # The translators gave it other variations than the source has.
            units = twin.values() if twin and is_plural else [twin]
            outdated = any(dig(unit, "stringUnit", "state") in ("new", "needs_review") for unit in units)
            current = _forms(twin) if is_plural else _value(twin)
            forms = self.pair.language.categories() if is_plural else ()
            name = ".".join([key, *(step for step in route if step not in _STRUCTURE)])
            message = Message(name, source, current or None, forms, outdated, dig(entry, "comment") or "")
            self._places[self._add(message)] = (key, route)

    def _localization(self, key: str) -> Any:
        """Return a string's entry for the target language. A new one starts as a copy of the source's."""
        code = self.pair.language.code
        localizations = self._strings[key].get("localizations", {})
        if not localizations.get(code):
            localizations[code] = copy.deepcopy(self._source(key))
            for route, source in _messages(localizations[code], ()):
                _set(dig(localizations[code], *route), source, "new")
            self._strings[key]["localizations"] = dict(sorted(localizations.items()))
        return localizations[code]


def _unit(text: str, state: str) -> dict[str, Any]:
    return {"stringUnit": {"state": state, "value": text}}


def _value(holder: Any) -> str:
    return str(dig(holder, "stringUnit", "value") or "")


def _forms(plural: Any) -> dict[str, str]:
    return {category: _value(form) for category, form in (plural or {}).items() if _value(form)}


def _messages(holder: Any, route: Route) -> Iterator[tuple[Route, Text]]:
    """Yield each text or plural in a localization, with the way to it."""
    if route[-1:] == ("plural",) and "other" in _forms(holder):
        yield route, _forms(holder)
        return
    if _value(holder).strip():
        yield route, _value(holder)
    for step, inner in list(holder.items()):
        if step != "stringUnit" and isinstance(inner, dict):
            yield from _messages(inner, (*route, step))


def _set(holder: Any, text: Text, state: str) -> None:
    if isinstance(text, str):
        holder.update(_unit(text, state))
    else:
        holder.clear()
        holder.update({category: _unit(text[category], state) for category in sorted(text)})
