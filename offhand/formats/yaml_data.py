"""YAML, read as events: tags such as !Ref need no meaning, and an alias is never expanded."""

from collections.abc import Iterator
from typing import Any

import yaml

from offhand.formats.data import Data

LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_RESOLVER = yaml.resolver.Resolver()


class Unquoted(str):
    """A scalar that is not text, such as `1` or `true`, and so differs from the same letters in quotes."""

    def __repr__(self) -> str:
        return str(self)


class Yaml(Data):
    comment_pattern = r"""(?m)(?<!\w)"(?:[^"\\\n]|\\.)*"|(?<!\w)'[^'\n]*'|(?:^|(?<=\s))(#.*)"""

    def parse(self, text: str) -> Any:
        events = yaml.parse(text, LOADER)
        anchors: set[str] = set()
        starts = (event for event in events if isinstance(event, yaml.NodeEvent))
        documents = [_value(event, events, anchors) for event in starts]
        return documents[0] if len(documents) == 1 else documents


def is_text(plain_scalar: str) -> bool:
    tag: str = _RESOLVER.resolve(yaml.ScalarNode, plain_scalar, (True, False))
    return tag.endswith(":str")


def _value(event: Any, events: Iterator[Any], anchors: set[str]) -> Any:
    if isinstance(event, yaml.AliasEvent):
        if event.anchor not in anchors:
            raise ValueError(f"no anchor is named {event.anchor}")
        return Unquoted(f"*{event.anchor}")
    anchors.add(event.anchor)
    if isinstance(event, yaml.ScalarEvent):
        value: Any = event.value if event.style or is_text(event.value) else Unquoted(event.value)
    else:
        value = []
        while not isinstance(inner := next(events), yaml.CollectionEndEvent):
            value.append(_value(inner, events, anchors))
    if isinstance(event, yaml.MappingStartEvent):
        value = _mapping(value)
    marks = " ".join(filter(None, [event.tag, event.anchor and f"&{event.anchor}"]))
    return {marks: value} if marks else value


def _mapping(keys_and_values: list[Any]) -> dict[str, Any]:
    # A key that is repeated stays visible, since most readers silently keep only the last.
    found: dict[str, Any] = {}
    for at in range(0, len(keys_and_values), 2):
        key = str(keys_and_values[at])
        found[f"{key} (again, {at})" if key in found else key] = keys_and_values[at + 1]
    return found
