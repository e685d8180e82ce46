"""A translation keeps its source's placeholders, tags and ICU choices."""

import re
from collections import Counter

from offhand.core.wording import some
from offhand.formats import placeholders
from offhand.formats.languages import CATEGORIES, Language
from offhand.formats.placeholders import Choice, Marks

_NUMBERED = re.compile(r"%\d+\$")
_GENDERS = {"male", "female", "other", "masculine", "feminine", "neuter"}
_DIRECTION = re.compile(r"""<(div|span|p|bdi) dir=["']\w+["']>(.*?)</\1>""", re.S)  # Arabic may well need it.


class Refused(ValueError):
    """Says what is wrong with one message, to the model and in the receipt."""


def check_marks(
    source: str, text: str, language: Language, markdown: bool = False, optional: frozenset[str] = frozenset()
) -> None:
    """Raises Refused for a placeholder or a tag that is lost, changed or invented."""
    if not markdown and placeholders.is_date_pattern(source):
        _require_same(placeholders.date_fields(source) - {"weekday"}, placeholders.date_fields(text), invented=False)
        _require_same(set(re.findall("[{}<>]", source)), set(re.findall("[{}<>]", text)))
        return
    try:
        old = placeholders.marks_of(source, markdown)
    except ValueError:  # Not ICU after all, so all that can be asked is that its braces stay.
        _require_same(set(re.findall(r"\{\s*\w+\s*[,}]", source)), set(re.findall(r"\{\s*\w+\s*[,}]", text)))
        return
    new = placeholders.marks_of(text if " dir=" in source else _DIRECTION.sub(r"\2", text), markdown)
    variables = {f"{{{choice.name}}}" for choice in old.choices}
    _require_same(old.arguments - optional, new.arguments - optional - (variables - old.named))
    _check_choices(old, new, language)
    has_variants = old.choices or new.choices or "|" in source
    if has_variants:
        _require_same(set(old.counted), set(new.counted))
    else:
        _require_same(_numbered(old.counted), _numbered(new.counted))
    _require_same(set(placeholders.literals(source)), {mark for mark in placeholders.literals(source) if mark in text})
    if old.tags_nest and not new.tags_nest:
        raise Refused("its tags do not nest")
    if new.mixes_numbering and not old.mixes_numbering:
        raise Refused("it numbers only some of its % placeholders")
    if old.arguments and re.search(r"%[^{]", source) and "%" in new.wording and "%" not in old.wording:
        raise Refused("a percent sign must be written %%")
    for mark in ("{", "}"):
        if new.wording.count(mark) != old.wording.count(mark):
            raise Refused(f"it has a stray or a missing {mark}")
    if ("|" in source) != ("|" in text) and " | " in source and not markdown:
        raise Refused("its variants must be parted by |")
    if markdown and text.count("**") % 2 != source.count("**") % 2:
        raise Refused("a ** is not closed")
    if markdown and text.count("[") - text.count("]") != source.count("[") - source.count("]"):
        raise Refused("a link lacks a bracket")


def require_every_argument(source: str, text: str) -> None:
    """Python's `%` raises for an unnamed argument that is left over."""
    kept = placeholders.marks_of(text).positional
    lost = [mark for place, mark in placeholders.marks_of(source).positional.items() if place not in kept]
    if lost and not placeholders.is_date_pattern(source):
        raise Refused(f"it lost {lost[0]}, which this program needs even in a form for one number")


def require_unnumbered(source: str, text: str) -> None:
    if _NUMBERED.search(text) and not _NUMBERED.search(source):
        raise Refused("this program cannot number its % placeholders, so they must keep their order")


def require_no_gap(source: str, text: str) -> None:
    """C's printf finds an argument only by the types of all those before it."""
    kept = placeholders.marks_of(text).positional
    for place, mark in placeholders.marks_of(source).positional.items():
        if place not in kept and place < max(kept, default=0):
            raise Refused(f"it lost {mark} (argument {place}), without which the later ones cannot be found")


def _numbered(counted: Counter[str]) -> set[str]:
    """A line break may move, come or go. Of any other tag there must be as many."""
    marks = (mark for mark in counted if not mark.startswith("<br"))
    return {f"{mark} no. {nth + 1}" if nth else mark for mark in marks for nth in range(counted[mark])}


def _require_same(old: frozenset[str] | set[str], new: frozenset[str] | set[str], invented: bool = True) -> None:
    faults = []
    if old - new:
        faults.append(f"lost {some(sorted(old - new), 4)}")
    if invented and new - old:
        faults.append(f"gained {some(sorted(new - old), 4)}")
    if faults:
        raise Refused("it " + " and ".join(faults))


def _check_choices(old: Marks, new: Marks, language: Language) -> None:
    """A language may need a plural where the source has none, or none where it has one."""
    known = {choice.name: choice for choice in old.choices}
    for choice in new.choices:
        if choice.name not in known and f"{{{choice.name}}}" not in old.named:
            raise Refused(f"it gained {{{choice.name}}}")
        if choice.type == "select":
            _require_same(set(known.get(choice.name, choice).branches), set(choice.branches))
        else:
            _check_plural(choice, known.get(choice.name), language)
    for choice in old.choices:
        if any(kept.name == choice.name for kept in new.choices):
            continue
        if choice.type == "select" and not choice.branches.keys() <= _GENDERS:
            raise Refused(f"it lost the select on {{{choice.name}}}")
        if choice.type == "plural" and len(language.categories()) != 1:
            raise Refused(f"it lost the plural on {{{choice.name}}}")


def _check_plural(choice: Choice, original: Choice | None, language: Language) -> None:
    unknown = [key for key in choice.branches if key not in CATEGORIES and not re.fullmatch(r"=\d+", key)]
    if unknown:
        raise Refused(f"`{unknown[0]}` is no plural form")
    originals = original.branches.keys() if original else {"one"}
    has_forms = not {"one", "=1"}.isdisjoint(originals)
    needed = language.categories() if choice.type == "plural" and has_forms else ("other",)
    exact = {language.category_of(int(key[1:])) for key in choice.branches if key.startswith("=")}
    # Flutter takes `=1` for `one`, and a source that has only that is written for such a framework.
    given = choice.branches.keys() | (set(filter(language.names_its_number, exact)) if "one" in originals else exact)
    # Where a form is absent ICU uses `other`, which in Russian can stand for `many`.
    absent = [form for form in needed if form not in given and (form != "many" or len(needed) > 4)]
    if absent:
        raise Refused(f"its plural needs the forms {', '.join(needed)}")
    number = f"{{{choice.name}}}"
    if original and number in original.branches.get("other", "") and choice.type == "plural":
        for form in filter(CATEGORIES.__contains__, choice.branches):
            if number not in choice.branches[form] and not language.names_its_number(form):
                raise Refused(f"its form `{form}` lost the number")
