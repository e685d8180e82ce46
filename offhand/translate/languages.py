"""Human languages: their codes in paths and tasks, their scripts and their plural forms. CLDR's data, by Babel."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import PurePath
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from babel import Locale

CATEGORIES = ("zero", "one", "two", "few", "many", "other")
# Most codes of three letters are also ordinary names, such as `bin`, `doc` and `src`.
_LONG_CODES = "ast|ceb|ckb|dsb|fil|gsw|haw|hsb|kab|kok|nds|pcm|sat|szl|tzm|yue|zgh"
_CODE = re.compile(
    rf"(?:b\+)?(?P<base>[a-z]{{2}}|{_LONG_CODES})(?:[-_+](?P<script>(?i:Latn|Cyrl|Arab|Han[st]|Deva)))?"
    r"(?:[-_+]r?(?P<region>[A-Za-z]{2}|\d{3}))?(?:@(?P<variant>\w+))?"
)
_NO_TARGET = re.compile(
    r"\b(from|still in) (the )?\w+|\b(the|remaining|any|all) english\b|\bpolish (the|it|up)\b", re.I
)
_OLD_CODES = {"iw": "he", "in": "id", "ji": "yi", "tl": "fil"}
_SCRIPT_PARTS = {"Jpan": ("Hani", "Hira", "Kana"), "Kore": ("Hang", "Hani"), "Hans": ("Hani",), "Hant": ("Hani",)}
_TWO_SCRIPTS = ("sr", "bs", "uz", "az", "kk")
_NO_PART_OF_A_NAME = {"", "lproj", "Base", "LC_MESSAGES"}


@dataclass(frozen=True)
class Language:
    code: str = ""  # As a file should spell it, such as pt-BR. Empty when the language is unknown.
    base: str = ""
    identifier: str = ""  # Babel's.

    @property
    def name(self) -> str:
        return f"{_locale(self.identifier).get_display_name('en')} ({self.code})" if self.code else ""

    @property
    def forms(self) -> str:
        """Return which numbers each plural form is for, as a translator would be told."""
        counts = _counts(self.identifier or "en")
        samples = []
        for category in self.categories():
            numbers = [str(number) for number, form in enumerate(counts) if form == category]
            samples.append(f"`{category}` is for {', '.join(numbers[:3]) or 'fractions'}.")
        return " ".join(samples)

    def categories(self, ordinal: bool = False) -> tuple[str, ...]:
        """Return the plural forms that a message needs."""
        # Those of the numbers below 200. French has one more, for millions, which hardly any file has.
        return _categories(self.identifier, ordinal) if self.code else ()

    def has_category(self, category: str) -> bool:
        return not self.code or category == "other" or category in _locale(self.identifier).plural_form.tags

    def category_of(self, number: int) -> str:
        return _locale(self.identifier or "en").plural_form(number)

    def counts_with(self, category: str) -> bool:
        return category in _counts(self.identifier or "en")

    def names_its_number(self, category: str) -> bool:
        """Return whether a form stands for so few numbers that it can spell them out, unlike Russian's `one`."""
        return category != "other" and _counts(self.identifier or "en").count(category) <= 2

    def gettext_rule(self) -> str:
        from babel.messages.plurals import get_plural

        return get_plural(self.identifier or "en").plural_forms

    def scripts(self) -> tuple[str, ...]:
        """Return the ISO 15924 codes of the scripts that it is written in."""
        return _scripts(self.identifier) if self.code else ()


UNKNOWN = Language()


@lru_cache(maxsize=4096)
def parse(code: str) -> Language:
    """Return the language of a code such as pt_BR, pt-rBR, zh-hans, b+sr+Latn or sr@latin, or else UNKNOWN."""
    found = _CODE.fullmatch(code)
    if found is None:
        return UNKNOWN
    from babel import localedata

    base = _OLD_CODES.get(found["base"], found["base"])
    region = (found["region"] or "").upper()
    if not localedata.exists(base) or (region and region not in _locale("en").territories):
        return UNKNOWN
    script = (found["script"] or "").title()
    if found["variant"] == "latin":
        script = "Latn"
    elif base == "zh" and region in ("TW", "HK", "MO"):
        script = script or "Hant"
    identifiers = ("_".join(filter(None, parts)) for parts in ((base, script, region), (base, script), (base,)))
    spelled = re.sub(r"-r(?=[A-Z]{2})|\+", "-", code.removeprefix("b+"))
    return Language(spelled, found["base"], next(filter(localedata.exists, identifiers)))


def named_in(task: str) -> list[Language]:
    """Return the languages that a task asks for, by name or by code."""
    text = _NO_TARGET.sub("", task[:2000])
    names = _codes_by_name()
    words = re.findall(r"\w+", text.lower())
    found = [names.get(f"{word} {following}") or names.get(word) for word, following in pairwise([*words, ""])]
    lists = re.findall(r"\b(?:in)?to ((?:[\w-]+(?:, | and |, and ))*[\w-]+)(?=[.:;(]|\s*$)", text)
    found += [code for codes in lists for code in re.findall(r"[\w-]+", codes) if code != "it"]
    found += re.findall(r"\(([\w-]+)\)", text)
    named = [language for language in map(parse, filter(None, found)) if language.code]
    # "Brazilian Portuguese" also names Portuguese, and the closer name is meant.
    narrowed = {language.base for language in named if language.code != language.base}
    return [language for language in dict.fromkeys(named) if language.code not in narrowed]


def in_path(name: str) -> list[Language]:
    return [language for language, _ in _readings(name)]


def outlines(name: str, translated: bool) -> set[tuple[str, ...]]:
    """Return what is left of a path without its language, which a translation shares with its source."""
    found = {outline for _, outline in _readings(name)}
    return found if translated else found | {_outline(_pieces(name))}


def between(source: str, target: str) -> tuple[Language, Language] | None:
    """Return the two languages, if the paths differ in nothing else. The source may name none, as in `values/`."""
    sources = [*_readings(source), (UNKNOWN, _outline(_pieces(source)))]
    for source_language, outline in sources:
        for language, target_outline in _readings(target):
            if outline == target_outline and language != source_language:
                return source_language, language
    return None


def _readings(name: str) -> Iterator[tuple[Language, tuple[str, ...]]]:
    """Yield each language that a path may name, with what is left of the path without it."""
    pieces = _pieces(name)
    for piece in pieces:
        starts = [0, *(at + 1 for at, letter in enumerate(piece) if letter in "-_")]
        for code in (piece[start:] for start in starts):
            if parse(code).code:
                yield parse(code), _outline(_without(code, each) for each in pieces)


def _pieces(name: str) -> list[str]:
    """Return the parts of a path between its slashes and dots, without its suffix."""
    return name.removesuffix(PurePath(name).suffix).replace(".", "/").split("/")


def _without(code: str, piece: str) -> str:
    return piece.removesuffix(code) if f"-{piece}".endswith((f"-{code}", f"_{code}")) else piece


def _outline(pieces: Iterable[str]) -> tuple[str, ...]:
    names = (piece.rstrip("-_") for piece in pieces)
    return tuple(name for name in names if name not in _NO_PART_OF_A_NAME)


@cache
def _locale(identifier: str) -> "Locale":
    from babel import Locale

    return Locale.parse(identifier)


@cache
def _counts(identifier: str) -> list[str]:
    return list(map(_locale(identifier).plural_form, range(200)))


@cache
def _categories(identifier: str, ordinal: bool) -> tuple[str, ...]:
    used = list(map(_locale(identifier).ordinal_form, range(200))) if ordinal else _counts(identifier)
    return tuple(category for category in CATEGORIES if category in used or category == "other")


@cache
def _scripts(identifier: str) -> tuple[str, ...]:
    from babel.core import get_global, parse_locale

    locale = _locale(identifier)
    if locale.language in _TWO_SCRIPTS and not locale.script:
        return ("Latn", "Cyrl")
    likely = get_global("likely_subtags").get(locale.language, "en_Latn")
    script = locale.script or parse_locale(likely)[2] or "Latn"
    return _SCRIPT_PARTS.get(script, (script,))


@cache
def _codes_by_name() -> dict[str, str]:
    names = _locale("en").languages
    codes = {names[code].lower(): code.replace("_", "-") for code in filter(_CODE.fullmatch, names)}
    return codes | {"deutsch": "de", "français": "fr", "español": "es", "farsi": "fa", "mandarin": "zh"}
