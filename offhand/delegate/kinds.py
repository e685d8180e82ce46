"""The kinds of chore, and what a task's words suggest: a missing kind, and how a large file may be split.

The words reach no check. What is not recognised is an edit, whose changes the receipt shows.
"""

import re
from enum import StrEnum

from offhand.core.errors import DelegateError


class Kind(StrEnum):
    TRANSLATE = "translate"
    ANNOTATE = "annotate"
    EDIT = "edit"


_OPENING = r"^\W*(?:(?:please|also|only|just|now|then)\s+)*"
_FORBIDDING = re.compile(
    r"\b(do not|don['’]t|never|without|no|keep|leave|preserve|(change|touch|alter) nothing)\b[^.;\n]*?"
    r"(?=[.;\n]|, (?!or )|$)"
)
_CLAUSE_END = re.compile(r"[.;:]\s|[,\n]|\b(?:and|then|plus|but)\b")
_CHANGING_VERBS = """add fix refactor rename remove delete drop implement replace convert optimi[sz]e extract move
    handle sort split migrate port simplify change set bump update upgrade raise lower increase reduce switch turn
    inline wrap export import return throw log validate cache paginate merge create summari[sz]e shorten
    rewrite correct enable disable clean tidy logging validation error.handling (unit.)?tests
    make(?!.(them|it|sure|each))"""
_CHANGE = re.compile(rf"{_OPENING}({'|'.join(_CHANGING_VERBS.split())})\b|\binstead\b")
_ADDING = r"((add|write|insert|generate|improve|update|fix|complete|fill in|put)\s+([\w/+#'-]+\s+){0,4}?)?"
_ABOUT_CODE = r"(?=\s*$|[\s.]*[(.]|\s+(to|for|on|in|of|that|which|where|wherever|above|throughout|\w+ing|with|so|as)\b)"
_ANNOTATING = re.compile(
    rf"{_OPENING}({_ADDING}(doc ?strings?|(js|ts|java|k|php|rust|go|r)doc(s| comments?| blocks?)?|doc ?blocks?"
    rf"|doc comments?|documentation|(licen[sc]e|copyright) headers?){_ABOUT_CODE}|document\b"
    # "Add comments to the blog posts" asks for a feature.
    rf"|(?=add|write|insert|improve|put){_ADDING}comments?{_ABOUT_CODE}(?! \w+ the (?!code|file|function|method))"
    r"|comment (?!out)|(re-?)?(format|indent)( (it|this|the|all))?( code| files?)?(\W*$| (to \d+|with|like|using))"
    r")|^[^，。]*(文档字符串|[加写]\w{0,4}注释)"
)
_HINTS = re.compile(rf"{_OPENING}({_ADDING}type[ -]?(hint|annotation)s?{_ABOUT_CODE}|annotate\b.*\btypes)|类型注解")
_TRANSLATE = re.compile(
    rf"{_OPENING}(translate|locali[sz]e|übersetze?n?|tradu[ciz]\w*|перев[её]д\w*|(in)?to \w+\W*$)(?!\w)|翻[译譯訳]|번역"
)
_ABOUT_TRANSLATION = re.compile(r"translat|missing|locali[sz]|locale|\bsync|\bnew (keys|strings|messages)|up to date")
_REWORDING = re.compile(
    r"proofread|spelling|typo|grammar|reword|rephrase|copy-?edit|\b(more|less) (in)?formal|\b(rename|remove|delete|sort"
    r"|replace|shorten|review|improve|correct|summari[sz]e)\b"
)
_PIECEMEAL = re.compile(
    rf"proofread|spelling|typo|grammar|reword|rephrase|\btone\b|copy-?edit|{_OPENING}(rename|replace)\b"
)


def stated(kind: str) -> Kind | None:
    """Return the kind that the caller named, if any."""
    if kind and kind not in tuple(Kind):
        raise DelegateError(f"`kind` must be one of {', '.join(Kind)}, or be left out.")
    return Kind(kind) if kind else None


class TaskWords:
    def __init__(self, text: str) -> None:
        self.text = text
        self._asked = _FORBIDDING.sub("", text[:4000].lower())
        self._clauses = [clause.strip() for clause in _CLAUSE_END.split(self._asked) if clause.strip()]

    @property
    def says_translate(self) -> bool:
        return any(map(_TRANSLATE.search, self._clauses)) and not _CHANGE.search(self._clauses[0])

    @property
    def is_about_translation(self) -> bool:
        return self.says_translate or bool(_ABOUT_TRANSLATION.search(self._asked))

    def fills_in_a_translation(self, target_is_listed: bool) -> bool:
        """Whether it asks to translate, given that the target is named as the source's translation."""
        if self.says_translate:
            return True
        if _REWORDING.search(self._asked):
            return False
        return self.is_about_translation or not (target_is_listed or any(map(_CHANGE.search, self._clauses)))

    def only_annotates(self, has_hints: bool) -> bool:
        """Whether it asks for comments, docstrings, layout or, in a language that has them, hints, and for no more."""
        others = [clause for clause in self._clauses if not _ANNOTATING.search(clause)]
        if has_hints:
            others = [clause for clause in others if not _HINTS.search(clause)]
        if not self._clauses or self._clauses[0] in others:
            return False
        return not any(_CHANGE.search(clause) or _HINTS.search(clause) for clause in others)

    @property
    def is_piecemeal(self) -> bool:
        """Whether it can be done to each passage alone, as proofreading and renaming can."""
        return bool(_PIECEMEAL.search(self._asked))
