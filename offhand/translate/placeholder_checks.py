"""A translation keeps its source's placeholders, tags and ICU choices."""

from collections import Counter
from collections.abc import Set

from offhand.core.wording import some
from offhand.translate import placeholders
from offhand.translate.catalogues.catalogue import Refused
from offhand.translate.languages import CATEGORIES, Language
from offhand.translate.placeholders import Choice, Marks

_GENDERS = {"male", "female", "other", "masculine", "feminine", "neuter"}


def check_marks(source: str, text: str, language: Language, markdown: bool, optional: frozenset[str]) -> None:
    """Raise Refused for a placeholder or a tag that is lost, changed or invented."""
    if not markdown and placeholders.is_date_pattern(source):
        fields = placeholders.date_fields(source)
        _require_same(fields, fields & placeholders.date_fields(text))
        _require_same(set(source) & set("{}<>"), set(text) & set("{}<>"))
        return
    old = placeholders.marks_of(source, markdown)
    new = placeholders.marks_of(text, markdown)
    if old.choices and placeholders.is_icu(new.wording):
        raise Refused("it is not a valid ICU message")
    variables = {f"{{{choice.name}}}" for choice in old.choices}
    _require_same(old.arguments - optional, new.arguments - optional - (variables - old.named))
    _check_choices(old, new, language)
    if old.choices or new.choices or "|" in source:  # Each variant repeats them.
        _require_same(set(old.counted), set(new.counted))
    else:
        _require_same(_numbered(old.counted), _numbered(new.counted))
    literals = set(placeholders.literals(source))
    _require_same(literals, {mark for mark in literals if mark in text})
    if old.tags_nest and not new.tags_nest:
        raise Refused("its tags do not nest")
    if new.mixes_numbering and not old.mixes_numbering:
        raise Refused("it numbers only some of its % placeholders")
    if old.arguments and "%" in source.replace("%{", "") and "%" in new.wording and "%" not in old.wording:
        raise Refused("a percent sign must be written %%")
    for mark in ("{", "}"):
        if new.wording.count(mark) != old.wording.count(mark):
            raise Refused(f"it has a stray or a missing {mark}")
    if " | " in source and "|" not in text and not markdown:
        raise Refused("its variants must be parted by |")
    if markdown and text.count("**") % 2 != source.count("**") % 2:
        raise Refused("a ** is not closed")
    if markdown and text.count("[") - text.count("]") != source.count("[") - source.count("]"):
        raise Refused("a link lacks a bracket")


def _numbered(counted: Counter[str]) -> set[str]:
    """Return each occurrence of each mark, but for line breaks, which may come and go."""
    marks = (mark for mark in counted if not mark.startswith("<br"))
    return {f"{mark} no. {nth + 1}" if nth else mark for mark in marks for nth in range(counted[mark])}


def _require_same(old: Set[str], new: Set[str]) -> None:
    faults = []
    if old - new:
        faults.append(f"lost {some(sorted(old - new), 4)}")
    if new - old:
        faults.append(f"gained {some(sorted(new - old), 4)}")
    if faults:
        raise Refused("it " + " and ".join(faults))


def _check_choices(old: Marks, new: Marks, language: Language) -> None:
    """Raise Refused for an ICU plural or select that is lost, invented or incomplete."""
    # A language may need a plural where the source has none, or none where it has one.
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
    unknown = [key for key in choice.branches if key not in CATEGORIES and not (key[0] == "=" and key[1:].isdecimal())]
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
