"""A catalogue of keys, in any syntax: which messages it has, and how answers are grafted onto the target's tree."""

import re
from collections.abc import Mapping
from dataclasses import replace
from operator import itemgetter

from offhand.formats.tree import Node
from offhand.translate.catalogues.catalogue import Catalogue, Message, Pair, Text
from offhand.translate.languages import CATEGORIES

_FORM = re.compile(rf"(.+[_.]|)({'|'.join(CATEGORIES)})")
_INDENT = re.compile(r"\n([ \t]*)(?=[^\n]|\Z)")


class KeyedCatalogue(Catalogue):
    def __init__(self, pair: Pair) -> None:
        super().__init__(pair)
        self.source = self.parse_source(pair.source)
        self.target = self.parse(pair.target) if pair.target.strip() else None
        self._leaves: dict[str, Node] = {}
        self._plurals: dict[str, tuple[Node, str]] = {}  # The parent of each one's forms, and their keys' prefix.
        self._collect(self.body(self.source), self.body(self.target) if self.target else None, "")

    def parse(self, text: str) -> Node:
        raise NotImplementedError

    def parse_source(self, text: str) -> Node:
        return self.parse(text)

    def fill(self, node: Node, text: str, source: Node) -> None:
        """Make `text` the value of `node`, which translates `source`."""
        raise NotImplementedError

    def body(self, root: Node) -> Node:
        """Return the node that holds the messages."""
        return root

    def finish(self, root: Node) -> None:
        """Set the fields that name the file's language."""

    def pair_children(self, source: Node, target: Node, path: str) -> None:
        """Give each child of `target` the key of the child of `source` that it translates."""

    def source_text(self, node: Node) -> str | None:
        return node.text

    def source_leaf(self, message: Message) -> Node:
        """Return a message's node in the source or, for a plural, that of its general form."""
        if message.id in self._leaves:
            return self._leaves[message.id]
        parent, prefix = self._plurals[message.id]
        return next(child for child in parent.children if child.key == f"{prefix}other")

    def written(self, answers: Mapping[str, Text]) -> str:
        for message_id, answer in answers.items():
            if isinstance(answer, str):
                self._leaves[message_id].answer = answer
            else:
                _set_forms(*self._plurals[message_id], answer)
        root = self.target
        if root is None:
            root = self.source
            self._complete(root)
        else:
            self._graft(self.body(self.source), self.body(root))
        self.finish(root)
        return root.printed()

    def _collect(self, source: Node, target: Node | None, path: str) -> None:
        """Add the messages below a node of the source, with what the target has for each."""
        if target and not target.children and not target.is_empty and target.text != "":
            return  # The translators gave this key another shape, as for a language with no plurals.
        if target:
            self.pair_children(source, target, path)
        existing = {child.key: child for child in target.children} if target else {}
        plurals = _plurals_in(source)
        in_plurals = {node.key: prefix for prefix, forms in plurals.items() for node in forms.values()}
        for node in {child.key: child for child in source.children}.values():
            if node.key in in_plurals:
                prefix = in_plurals[node.key]
                if node is plurals[prefix]["other"]:
                    message = self._plural(joined(path, prefix[:-1]), prefix, plurals[prefix], existing)
                    self._plurals[self._add(message)] = (source, prefix)
            elif node.children:
                self._collect(node, existing.get(node.key), joined(path, node.key))
            elif not node.source_only:
                self._collect_leaf(node, existing.get(node.key), joined(path, node.key))

    def _collect_leaf(self, node: Node, twin: Node | None, message_id: str) -> None:
        text = self.source_text(node)
        if not text or text.isspace() or (twin and twin.text is None and not twin.is_empty):
            return
        current = twin.text if twin and twin.text and twin.text.strip() else None
        outdated = twin is not None and (twin.outdated or twin.original != node.original)
        self._leaves[self._add(Message(message_id, text, current, (), outdated, node.note))] = node

    def _plural(self, message_id: str, prefix: str, forms: dict[str, Node], existing: dict[str, Node]) -> Message:
        source = {category: node.text or "" for category, node in forms.items()}
        twins = {category: existing.get(prefix + category) for category in CATEGORIES}
        current = {category: twin.text for category, twin in twins.items() if twin and twin.text}
        needed = self.pair.language.categories(ordinal=prefix.endswith("ordinal_")) or tuple(source)
        return Message(message_id, source, current or None, needed, note=forms["other"].note)

    def _complete(self, node: Node) -> None:
        """Turn a part of the source into its translation."""
        if node.answer is not None:
            self.fill(node, node.answer, replace(node))
        node.children = [child for child in node.children if node.is_list or self._belongs(child)]
        for child in node.children:
            self._complete(child)

    def _belongs(self, node: Node) -> bool:
        """Return whether a part of the source has a place in its translation."""
        if node.holds_answers or node.is_anchor:
            return True
        # A message with no answer is left out, so that the application falls back and the next call finds it missing.
        return not node.source_only and not any((self.source_text(leaf) or "").strip() for leaf in node.leaves())

    def _graft(self, source: Node, target: Node) -> None:
        """Put the answers that a part of the source holds into the same part of the target."""
        if not source.holds_answers:
            return
        if target.children or target.spacing:
            self._graft_children(source, target)
        elif source.answer is not None and target.text is not None and source.original == target.original:
            if source.answer != target.text or target.outdated:
                self.fill(target, source.answer, source)
        else:
            self._complete(source)
            _reindent(source, _indent(source.lead), _indent(target.lead))
            for name in ("head", "value", "foot", "children", "separator", "ends_with_separator"):
                setattr(target, name, getattr(source, name))

    def _graft_children(self, source: Node, target: Node) -> None:
        # A new message follows the one that it follows in the source. With none before it, it goes below any header.
        messages = (at for at, child in enumerate(target.children) if child.children or child.text is not None)
        place = next(messages, len(target.children))
        places = {child.key: at for at, child in enumerate(target.children)}
        added = []
        for child in source.children:
            if child.key in places:
                self._graft(child, target.children[places[child.key]])
                place = places[child.key] + 1
            elif child.holds_answers or source.is_list:
                child.in_brackets = bool(target.separator)
                self._complete(child)
                _reindent(child, _indent(source.spacing), _indent(target.spacing))
                added.append((place, child))
        for earlier, (place, child) in enumerate(sorted(added, key=itemgetter(0))):
            target.insert(place + earlier, child)


def language_key(root: Node, pair: Pair) -> Node | None:
    """Return the one key at the top, where it names the language, as in Rails."""
    if len(root.children) != 1 or root.children[0].text:
        return None
    code = root.children[0].key.replace("_", "-").partition("-")[0]
    return root.children[0] if code in (pair.language.base, pair.source_language.base or "en") else None


def joined(path: str, key: str) -> str:
    """Return the id of the message that has this key, below this path."""
    name = key.partition("\0")[0]
    return f"{path}.{name}" if path and name else path or name


def _plurals_in(parent: Node) -> dict[str, dict[str, Node]]:
    """Return the groups of keys such as `file_one` and `file_other`, or `one` and `other`, by their prefix."""
    groups: dict[str, dict[str, Node]] = {}
    for child in parent.children:
        form = _FORM.fullmatch(child.key)
        if form and child.text:
            groups.setdefault(form[1], {})[form[2]] = child
    if len(groups.get("", ())) < len(parent.children):
        groups.pop("", None)
    always = parent.key.endswith("\0plurals")
    return {prefix: forms for prefix, forms in groups.items() if "other" in forms and (always or len(forms) > 1)}


def _set_forms(parent: Node, prefix: str, answer: Mapping[str, str]) -> None:
    """Replace the source's forms with the target language's."""
    keys = {prefix + category for category in CATEGORIES}
    places = [at for at, child in enumerate(parent.children) if child.key in keys]
    general = next(parent.children[at] for at in places if parent.children[at].key == f"{prefix}other")
    before, _, after = general.head.rpartition("other")
    forms: list[Node] = []
    for category in filter(answer.__contains__, CATEGORIES):
        form = replace(general, key=prefix + category, head=before + category + after, answer=answer[category])
        form.lead = parent.spacing if forms else parent.children[places[0]].lead
        forms.append(form)
    for at in reversed(places):
        del parent.children[at]
    parent.children[places[0] : places[0]] = forms


def _indent(lead: str) -> str:
    return lead.rpartition("\n")[2] if "\n" in lead else ""


def _reindent(node: Node, old: str, new: str) -> None:
    """Move a part of the source to the target's indentation."""
    if old == new or old.strip() or new.strip():
        return

    def shifted(text: str) -> str:
        return _INDENT.sub(lambda line: "\n" + new + line[1].removeprefix(old), text)

    node.head = shifted(node.head)
    node.foot = shifted(node.foot)
    if node.value.startswith(("|", ">")):  # Values keep theirs, unless they are YAML blocks.
        node.value = shifted(node.value)
    for child in node.children:
        child.lead = shifted(child.lead)
        _reindent(child, old, new)
