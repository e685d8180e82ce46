"""A translation keeps its source's keys, placeholders, tags, code and links, and is not the source again."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from offhand.chores.placeholders import placeholders, wording
from offhand.core.wording import brief, some
from offhand.formats.parsers import Keys, leaves, parse

FORMATS = ("json", "yaml", "po", "markdown")
LOCALE = re.compile(r"[a-z]{2}([-_][A-Za-z]{2,4})?")
_PLURAL = re.compile(r"(.*[_.]|)(zero|one|two|few|many)")
Pairs = list[tuple[str, str]]  # Each text of the source, with its translation.


def findings(kind: str, source: str, translated: str, partial: bool) -> list[str]:
    """`partial`: much may rightly stay as it was, as in a file that is completed in place."""
    if kind == "po":
        found, pairs = _po(parse(kind, source), parse(kind, translated))
    elif kind == "markdown":
        found, pairs = _markdown(source, translated)
    else:
        found, pairs = _keyed(leaves(kind, source), leaves(kind, translated))
    worded = [(wording(old), wording(new)) for old, new in pairs]
    letters = sum(len(old) for old, _ in worded)
    untouched = sum(len(old) for old, new in worded if new in (old, ""))
    if letters and (untouched == letters or (untouched > 0.6 * letters and not partial)):
        found.append("the text is not translated: it is the source again")
    return found


def _differences(label: str, required: Counter[str], got: Counter[str], allowed: Counter[str]) -> list[str]:
    lost, added = list(required - got), list(got - allowed)
    faults = [f"lost {some(lost)}"] * bool(lost) + [f"gained {some(added)}"] * bool(added)
    return [f"{label}: {' and '.join(faults)}"] if faults else []


def _keyed(source: dict[Keys, object], result: dict[Keys, object]) -> tuple[list[str], Pairs]:
    old_top, new_top = {path[:1] for path in source}, {path[:1] for path in result}
    if len(old_top) == len(new_top) == 1 and all(
        len(path) > 1 and LOCALE.fullmatch(path[0]) for path in (*source, *result)
    ):
        source, result = ({path[1:]: value for path, value in side.items()} for side in (source, result))  # en: to de:

    def general_form(path: Keys) -> Keys | None:
        """Languages differ in which plural forms they have, but all have `other`."""
        form = _PLURAL.fullmatch(path[-1]) if path else None
        return other if form and (other := (*path[:-1], form[1] + "other")) in source else None

    missing = [".".join(path) for path in source if path not in result and not general_form(path)]
    extra = [".".join(path) for path in result if path not in source and not general_form(path)]
    found = [f"missing keys: {some(missing, 20)}"] * bool(missing) + [f"unknown keys: {some(extra, 20)}"] * bool(extra)
    pairs = []
    for path, new in result.items():
        general, key = general_form(path), ".".join(path)
        old = source.get(path, source.get(general or path, new))
        if not isinstance(old, str) or not isinstance(new, str):
            found += [f"{key}: the value or its type changed"] * (old != new)
        elif old.strip() and not new.strip():
            found.append(f"{key}: the text is gone")
        else:
            required, plural = placeholders(old), placeholders(str(source[general])) if general else Counter[str]()
            # A form for one or two things may spell its number out.
            kept = Counter({mark: n for mark, n in required.items() if not (general and "count" in mark)})
            found += _differences(key, kept, placeholders(new), required | plural)
            pairs.append((old, new))
    return found, pairs


def _forms(entry: Any) -> list[str]:
    return list(entry.msgstr_plural.values()) if entry.msgid_plural else [entry.msgstr]


def _po(source: Any, result: Any) -> tuple[list[str], Pairs]:
    old, new = (
        {(it.msgctxt, it.msgid, it.msgid_plural): it for it in side if not it.obsolete} for side in (source, result)
    )
    missing, extra = ([brief(key[1], 60) for key in a if key not in b] for a, b in ((old, new), (new, old)))
    found = [f"missing msgids: {some(missing, 20)}"] * bool(missing) + [f"unknown msgids: {some(extra)}"] * bool(extra)
    found += ["the header entry is gone"] * bool(source.metadata and not result.metadata)
    stated = re.search(r"nplurals\s*=\s*(\d+)", result.metadata.get("Plural-Forms", ""))
    written = [entry for key, entry in new.items() if key in old and _forms(entry) != _forms(old[key])]
    for entry in written:
        label, forms = brief(entry.msgid, 60), _forms(entry)
        general = placeholders(entry.msgid_plural or entry.msgid)
        if entry.msgid_plural and stated and any(forms) and len(forms) < int(stated[1]):
            found.append(f"{label}: {len(forms)} plural forms, but the header says {stated[1]}")
        if any(forms) or any(_forms(old[entry.msgctxt, entry.msgid, entry.msgid_plural])):
            used = [placeholders(form) for form in forms]
            together = Counter({mark: max(each[mark] for each in used) for each in used for mark in each})
            found += _differences(label, general, together, general | placeholders(entry.msgid))
            found += [f"{label}: a translation is empty"] * (not all(forms))
    empty = [brief(entry.msgid, 40) for entry in new.values() if not any(_forms(entry))]
    if written and len(empty) > len(new) / 5:
        found.append(f"left untranslated: {some(empty, 20)}")
    return found, [(entry.msgid, next(iter(_forms(entry)), "")) for entry in new.values()]


def _markdown(source: str, result: str) -> tuple[list[str], Pairs]:
    (old_marks, old_texts), (new_marks, new_texts) = _page(source), _page(result)
    found = _differences("code, links and structure", old_marks, new_marks, old_marks)
    return found, list(zip(old_texts, new_texts, strict=False))


def _page(text: str) -> tuple[Counter[str], Sequence[str]]:
    """What must survive in a page, and its passages."""
    marks: Counter[str] = Counter()
    if front := re.match(r"---\n(.*?\n)---\n", text, re.S):
        marks.update(f"front matter {key}" for key in re.findall(r"(?m)^[\w-]+:", front[1]))
        text = text[front.end() :]
    # A link by reference, and its definition, which may lie in different pieces of a long page.
    marks.update(f"the link [{label.lower()}]" for label in re.findall(r"\]\[([^\[\]\n]{1,80})\]", text))
    marks.update(f"the link {it.lower()}" for it in re.findall(r"(?m)^ {0,3}(\[[^\]^\n]{1,80}\]: *\S+)", text))
    passages = []
    for block in parse("markdown", text):
        inner: Iterable[Any] = block.children or []
        if block.type in ("fence", "code_block"):
            marks[f"the code block `{brief(block.content, 50)}` ({block.info} #{hash(block.content) % 9973})"] += 1
        elif block.type in ("heading_open", "list_item_open", "tr_open", "paragraph_open"):
            marks[f"a <{block.tag}> block"] += 1
        marks.update(f"`{span.content}`" for span in inner if span.type == "code_inline")
        marks.update(f"the link {url}" for span in inner if (url := span.attrGet("href") or span.attrGet("src")))
        if block.type in ("inline", "html_block"):
            passages.append("".join(it.content for it in inner if it.type in ("text", "html_inline")) or block.content)
            marks.update(placeholders(passages[-1]))
    return marks, passages
