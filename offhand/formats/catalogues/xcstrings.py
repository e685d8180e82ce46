"""Xcode's string catalog, which holds every language in one file."""

import copy
import json
from collections.abc import Iterator, Mapping
from typing import Any

from offhand.core.loose_json import dig, parse_json
from offhand.formats.catalogues.catalogue import Catalogue, Message, Pair, Text
from offhand.formats.catalogues.json_syntax import JsonSyntax
from offhand.formats.catalogues.tree import Node

Route = tuple[str, ...]  # The keys from a localization down to a message.
_STRUCTURE = ("variations", "substitutions", "plural", "device")


class StringCatalog(Catalogue):
    bilingual = True
    multilingual = True

    def __init__(self, pair: Pair) -> None:
        super().__init__(pair)
        self._text = pair.target or pair.source
        self._strings = dig(json.loads(self._text), "strings")
        if not isinstance(self._strings, dict):
            raise ValueError("it has no `strings`")
        self._source_code = dig(parse_json(self._text), "sourceLanguage")
        self._places: dict[str, tuple[str, Route]] = {}
        for key, entry in self._strings.items():
            if key.strip() and dig(entry, "shouldTranslate") is not False:
                self._collect(key, entry)

    @staticmethod
    def stated_languages(text: str) -> list[str]:
        data = parse_json(text)
        entries = (dig(data, "strings") or {}).values()
        codes = {code for entry in entries for code in dig(entry, "localizations") or {}}
        return sorted(codes - {dig(data, "sourceLanguage")})

    def written(self, answers: Mapping[str, Text]) -> str:
        by_key: dict[str, dict[Route, Text]] = {}
        for message_id, answer in answers.items():
            key, route = self._places[message_id]
            by_key.setdefault(key, {})[route] = answer
        root = JsonSyntax().read(self._text)
        entries = {node.key: node for node in _child(root, "strings").children}
        code = self.pair.language.code
        for key, texts in by_key.items():
            localization = self._localization(key, texts)
            if dig(self._strings[key], "localizations"):
                _put(_child(entries[key], "localizations"), code, localization)
            else:
                _put(_child(root, "strings"), key, self._strings[key] | {"localizations": {code: localization}})
        return root.printed()

    def _source(self, key: str) -> Any:
        return dig(self._strings[key], "localizations", self._source_code) or _unit(key)

    def _collect(self, key: str, entry: Any) -> None:
        target = dig(entry, "localizations", self.pair.language.code)
        for route, source in _messages(self._source(key), ()):
            twin = dig(target, *route)
            if twin is None and target or twin and "stringUnit" not in twin and isinstance(source, str):
                continue  # The translators gave it other variations than the source has.
            units = [twin] if isinstance(source, str) else list((twin or {}).values())
            outdated = any(dig(unit, "stringUnit", "state") in ("new", "needs_review") for unit in units)
            current = _value(twin) if isinstance(source, str) else _forms(twin)
            forms = () if isinstance(source, str) else self.pair.language.categories()
            name = ".".join([key, *(step for step in route if step not in _STRUCTURE)])
            message = Message(name, source, current or None, forms, outdated, dig(entry, "comment") or "")
            self._places[self._add(message)] = (key, route)

    def _localization(self, key: str, texts: dict[Route, Text]) -> Any:
        localization = dig(self._strings[key], "localizations", self.pair.language.code)
        if not localization:
            localization = copy.deepcopy(self._source(key))
            for route, source in _messages(localization, ()):
                if route not in texts:
                    _set(localization, route, source, "new")
                elif not isinstance(source, str):
                    dig(localization, *route).clear()
        for route, text in texts.items():
            _set(localization, route, text, "translated")
        return localization


def _unit(text: str, state: str = "translated") -> dict[str, Any]:
    return {"stringUnit": {"state": state, "value": text}}


def _value(holder: Any) -> str:
    return str(dig(holder, "stringUnit", "value") or "")


def _forms(plural: Any) -> dict[str, str]:
    return {category: _value(form) for category, form in (plural or {}).items() if _value(form)}


def _messages(holder: Any, route: Route) -> Iterator[tuple[Route, Text]]:
    if route[-1:] == ("plural",) and "other" in _forms(holder):
        yield route, _forms(holder)
        return
    if _value(holder).strip():
        yield route, _value(holder)
    for step, inner in list(holder.items()):
        if step != "stringUnit" and isinstance(inner, dict):
            yield from _messages(inner, (*route, step))


def _set(localization: Any, route: Route, text: Text, state: str) -> None:
    holder = dig(localization, *route)
    if isinstance(text, str):
        holder.update(_unit(text, state))
    else:
        holder.update({category: _unit(form, state) for category, form in text.items()})


def _child(parent: Node, key: str) -> Node:
    return next(child for child in parent.children if child.key == key)


def _put(parent: Node, key: str, value: Any) -> None:
    """Set one member, in Xcode's layout and in its place by name."""
    spelled = json.dumps(value, indent=2, separators=(",", " : "), sort_keys=True, ensure_ascii=False)
    spelled = spelled.replace("\n", parent.spacing or "\n")
    for child in parent.children:
        if child.key == key:
            child.head = child.head[: child.head.rindex("{")]
            child.value = spelled
            child.children = []
            child.foot = ""
            return
    place = sum(child.key < key for child in parent.children)
    parent.insert(place, Node(key, 0, 0, f"{json.dumps(key)} : ", spelled))
