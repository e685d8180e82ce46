"""XLIFF 1.2 and 2."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import count
from operator import attrgetter

from offhand.formats.tree import Node, leaf
from offhand.translate.catalogues import xml_syntax
from offhand.translate.catalogues.catalogue import Message, Pair
from offhand.translate.catalogues.keyed import KeyedCatalogue, joined
from offhand.translate.catalogues.xml_syntax import Element

_CONTAINERS = ("file", "body", "group", "unit")
_TARGET_LANGUAGE = re.compile(r"""\b(?:target-language|trgLang)=["']([\w-]*)["']""")
_SOURCE_LANGUAGE = re.compile(r"""\b(source-language|srcLang)=["']([\w-]*)["']""")
_UNTRANSLATED = re.compile(r"""\bstate=["'](new|initial|needs-translation|needs-l10n|needs-adaptation)["']""")
_INLINE = re.compile(r"""<(x|g|bx|ex|ph|pc|sc|ec)(?=[^>]*?\sid="([^"]*)")(?:"[^"]*"|[^>"/])*+(/?)>""")
_SOURCE = re.compile(r"([ \t\n]*)<source\b[^>]*>([\s\S]*?)</source>")

# What a unit may share with its translation, the surest first.
_TRAITS: tuple[Callable[[Node], object], ...] = (
    lambda unit: (unit.resname or unit.original, unit.id),
    lambda unit: unit.resname or unit.original,
    attrgetter("original"),
    attrgetter("id"),
)


class XliffCatalogue(KeyedCatalogue):
    bilingual = True

    def __init__(self, pair: Pair) -> None:
        self._code = pair.language.code.replace("_", "-")
        self._displaced: list[str] = []
        super().__init__(pair)

    @staticmethod
    def stated_languages(text: str) -> list[str]:
        return _TARGET_LANGUAGE.findall(text)[:1]

    def parse(self, text: str) -> Node:
        top = xml_syntax.parse(text)
        return xml_syntax.document(text, top, _members(text, top))

    def fill(self, node: Node, text: str, source: Node) -> None:
        spacing, content = _SOURCE.findall(node.head)[0]
        tag = node.value.partition(">")[0].removesuffix("/") or f"{spacing}<target"
        tag = xml_syntax.with_attribute(tag, "state", "translated")
        if self._code:
            tag = xml_syntax.with_attribute(tag, "xml:lang", self._code)
        node.head = _UNTRANSLATED.sub('state="translated"', node.head)
        node.value = f"{tag}>{_with_attributes(xml_syntax.encoded(text, content), content)}</target>"

    def pair_children(self, source: Node, target: Node, path: str) -> None:
        """Pair units by their resname, then by their source text, and by their id only as history allows."""
        # Symfony looks a message up by those two, and each of its languages may number the units in its own way.
        units = [node for node in source.children if node.id]
        spare = [node for node in target.children if node.id]
        taken = {twin.id for twin in spare}
        for twin in spare:
            twin.key += "\0spare"
        for trait in _TRAITS:
            candidates = defaultdict(list)
            for twin in spare:
                candidates[trait(twin)].append(twin)
            units = [unit for unit in units if not self._claim(unit, candidates[trait(unit)], path)]
            spare = [twin for twins in candidates.values() for twin in twins]
        self._displaced += sorted({twin.id for twin in spare} & {unit.id for unit in units})
        for unit in units:
            if unit.id in taken:
                _set_id(unit, next(free for n in count(2) if (free := f"{unit.id}-{n}") not in taken))
            taken.add(unit.id)

    def _claim(self, unit: Node, candidates: list[Node], path: str) -> bool:
        """Take the unit's translation out of the candidates, and return whether there was one."""
        for twin in candidates:
            if self._translates(twin, unit, joined(path, unit.key)):
                candidates.remove(twin)
                twin.key = unit.key
                _set_id(unit, twin.id)
                if _has_a_key_for_its_source(unit, twin):  # The two cannot be compared, so only history can outdate it.
                    for segment, own in zip(unit.leaves(), twin.leaves(), strict=False):
                        own.original = segment.original
                return True
        return False

    def _translates(self, twin: Node, unit: Node, message_id: str) -> bool:
        """Return whether two units that share a trait are the same message."""
        if unit.resname and twin.resname:
            return unit.resname == twin.resname
        has_history = any(self.pair.origins.source_of(message_id, leaf.text or "") for leaf in twin.leaves())
        has_the_same_name = (unit.resname or unit.original) == (twin.resname or twin.original)
        return has_the_same_name or unit.original == twin.original or has_history

    def unmatched(self) -> list[str]:
        return [f"unit {unit_id}, whose id the source has for another text" for unit_id in self._displaced]

    def source_text(self, node: Node) -> str | None:
        # In the source language's own file, <source> may be a mere key and <target> the text.
        if node.text is None:
            return None
        is_own_file = self.pair.source != self.pair.target and self.pair.source_language.base == "en"
        return node.text if node.text and is_own_file else _shown(_SOURCE.findall(node.head)[0][1])

    def escaped(self, message: Message, text: str) -> str:
        xml_syntax.encoded(text, _SOURCE.findall(self.source_leaf(message).head)[0][1])
        return text

    def finish(self, root: Node) -> None:
        for node in (root, *root.children):
            stated = _TARGET_LANGUAGE.search(node.head)
            source = _SOURCE_LANGUAGE.search(node.head)
            is_right = stated and self.target and stated[1].startswith(self.pair.language.base)
            if not source or not self._code or is_right:
                continue
            name = "trgLang" if source[1] == "srcLang" else "target-language"
            if stated:
                node.head = xml_syntax.with_attribute(node.head, name, self._code)
            else:
                node.head = node.head.replace(source[0], f'{source[0]} {name}="{self._code}"')


def _has_a_key_for_its_source(unit: Node, twin: Node) -> bool:
    """Return whether either unit's <source> is the resname of either."""
    return not {unit.original, twin.original}.isdisjoint([unit.resname, twin.resname])


def _set_id(unit: Node, new: str) -> None:
    """Set the id under which a unit of the source is copied into the target."""
    if new != unit.id:
        unit.head = xml_syntax.with_attribute(unit.head, "id", new)
        unit.id = new


def _shown(content: str) -> str:
    """Return a message as the model sees it, with only the id of each inline tag."""
    # The other attributes can be longer than the message, and are put back by code.
    return xml_syntax.decoded(_INLINE.sub(_short, content))


def _short(tag: re.Match[str]) -> str:
    return f'<{tag[1]} id="{tag[2]}"{tag[3]}>'


def _with_attributes(content: str, source: str) -> str:
    in_full = {_short(tag): tag[0] for tag in _INLINE.finditer(source)}
    return _INLINE.sub(lambda tag: in_full.get(_short(tag), tag[0]), content)


def _members(text: str, parent: Element) -> list[Node]:
    members = []
    counts: Counter[str] = Counter()
    for element in parent.children:
        counts[element.tag] += 1
        name = element.attributes.get("resname") or element.attributes.get("id")
        key = name if name and element.tag not in ("file", "segment") else f"\0{element.tag} {counts[element.tag]}"
        source = element.child("source")
        is_wanted = element.attributes.get("translate") != "no"
        if is_wanted and element.tag in _CONTAINERS:
            members.append(xml_syntax.container(text, key, element, _members(text, element)))
        elif is_wanted and source and source.inner(text) and element.tag in ("trans-unit", "segment"):
            members.append(_unit(text, key, element, source))
        else:
            members.append(xml_syntax.opaque(text, key, element))
        if element.tag in ("trans-unit", "unit"):
            _identify(members[-1], element)
    return members


def _identify(unit: Node, element: Element) -> None:
    """Note what a unit may be paired by."""
    unit.id = element.attributes.get("id") or unit.key.lstrip("\0")
    unit.key += f"\0{element.start}"  # Files that people keep by hand repeat ids.
    unit.resname = element.attributes.get("resname") or element.attributes.get("name", "")
    unit.original = " ".join(segment.original or "" for segment in unit.leaves()).strip()


def _unit(text: str, key: str, element: Element, source: Element) -> Node:
    """Return a node whose value is the whole <target> element, or the place for one."""
    target = element.child("target")
    if target and target.start < source.start:
        raise ValueError(f"in the unit {key}, <target> comes before <source>")
    above = element.child("seg-source") or source
    place = (target.start, target.end) if target else (above.end, above.end)
    node = leaf(text, key, (element.start, element.end), place, _shown(target.inner(text)) if target else "")
    node.original = " ".join(_shown(source.inner(text)).split())
    node.outdated = bool(_UNTRANSLATED.search(node.head + node.value))
    note = element.child("note")
    node.note = xml_syntax.decoded(note.inner(text)) if note else ""
    return node
