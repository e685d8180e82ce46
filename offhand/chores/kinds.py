"""The kinds of chore, and what a task's words suggest when the caller states none.

A guess only adds checks. What is not recognised is an edit, which is judged by what it changed.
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
_DOCS = re.compile(
    rf"{_OPENING}({_ADDING}(doc ?strings?|(js|ts|java|k|php|rust|go|r)doc(s| comments?| blocks?)?|doc ?blocks?"
    rf"|doc comments?|documentation|(licen[sc]e|copyright) headers?){_ABOUT_CODE}|document\b)|^[^，。]*文档字符串"
)
_COMMENTS = re.compile(
    rf"{_OPENING}((?=add|write|insert|improve|put){_ADDING}comments?{_ABOUT_CODE}|comment (?!out)|comments\W*$)"
    r"|^[^，。]*[加写]\w{0,4}注释"
)
_HINTS = re.compile(rf"{_OPENING}({_ADDING}type[ -]?(hint|annotation)s?{_ABOUT_CODE}|annotate\b.*\btypes)|类型注解")
_LAYOUT = re.compile(
    rf"{_OPENING}((re-?)?(format|indent)(\s+(it|this|these|the|every|each|all))?(\s+(code|files?))?"
    r"(\W*$|\s+(to \d+|with|like|using|per|according|consistently))|(fix|tidy)( up)? (the )?(formatting|indentation))"
)
_TRANSLATE = re.compile(
    rf"{_OPENING}(translate|locali[sz]e|übersetze?n?|tradu[ciz]\w*|перев[её]д\w*|(in)?to \w+\W*$)(?!\w)|翻[译譯訳]|번역"
)
_ABOUT_TRANSLATION = re.compile(r"translat|missing|locali[sz]|locale|\bsync|\bnew (keys|strings|messages)|up to date")
_REWORDING = re.compile(
    r"proofread|spelling|typo|grammar|reword|rephrase|copy-?edit|\b(more|less) (in)?formal|\b(rename|remove|delete|sort"
    r"|replace|shorten|review|improve|correct|summari[sz]e)\b"
)
_PASSAGE_BY_PASSAGE = re.compile(r"proofread|spelling|typo|grammar|reword|rephrase|\btone\b|copy-?edit")
_WORD_BY_WORD = re.compile(rf"{_OPENING}(rename|replace)\b")


def stated(kind: str) -> Kind | None:
    if kind and kind not in tuple(Kind):
        raise DelegateError(f"`kind` must be one of {', '.join(Kind)}, or be left out.")
    return Kind(kind) if kind else None


class Task:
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
        """Given that the target is named as the source's translation."""
        if self.says_translate:
            return True
        if _REWORDING.search(self._asked):
            return False
        return self.is_about_translation or not (target_is_listed or any(map(_CHANGE.search, self._clauses)))

    def only_annotates(self, hints_are_harmless: bool) -> bool:
        harmless = [_DOCS, _COMMENTS, _LAYOUT, _HINTS] if hints_are_harmless else [_DOCS, _COMMENTS, _LAYOUT]
        others = [clause for clause in self._clauses if not any(kind.search(clause) for kind in harmless)]
        if len(others) == len(self._clauses) or any(map(_HINTS.search, others)):
            return False
        return self._clauses[0] not in others and not any(map(_CHANGE.search, others))

    @property
    def may_mean_a_feature(self) -> bool:
        """As in "add comments to the blog posts"."""
        return not any(kind.search(clause) for clause in self._clauses for kind in (_DOCS, _HINTS, _LAYOUT))

    @property
    def adds_comments(self) -> bool:
        first = self._clauses[0] if self._clauses else ""
        return bool(re.match(rf"{_OPENING}(add|write)", first) and (_DOCS.search(first) or _COMMENTS.search(first)))

    @property
    def documents_functions(self) -> bool:
        about = r"doc ?strings|(js|ts|java|k|php|rust|go|r)doc|doc ?blocks|doc comments|\b(function|method)s?\b"
        return self.adds_comments and bool(re.search(about, self._clauses[0]))

    @property
    def comments_code(self) -> bool:
        return self.adds_comments and bool(_COMMENTS.search(self._clauses[0]))

    @property
    def has_a_condition(self) -> bool:
        return bool(re.search(r"\b(if|unless|where|wherever|when|except|that|which|whose)\b", self._asked))

    @property
    def is_selective(self) -> bool:
        some = r"\b(only|exported|public|private|complex|tricky|long|non-?\w+|async|class(es)?|types?|interfaces?)\b"
        return self.has_a_condition or bool(re.search(some, self._asked))

    @property
    def adds_docstrings(self) -> bool:
        return bool(re.search(r"\b(add|write)\b[^.;\n]{0,40}doc ?strings", self._asked))

    @property
    def goes_passage_by_passage(self) -> bool:
        return bool(_PASSAGE_BY_PASSAGE.search(self._asked))

    @property
    def corrects(self) -> bool:
        return bool(re.search(r"proofread|spelling|typo|grammar", self._asked))

    def asks_with(self, wanted: set[str]) -> bool:
        """Whether it has these words, other than in what it forbids."""
        return wanted.issubset(re.findall(r"\w+", self._asked))

    @property
    def is_about_types(self) -> bool:
        return bool(re.search(r"hint|\btyp(e|ing)|annotat|类型", self._asked))

    @property
    def is_about_layout(self) -> bool:
        return bool(
            re.search(r"format|indent|layout|spac|\btabs?\b|style|columns|wrap|pep ?8|black|prettier", self._asked)
        )

    @property
    def is_about_case(self) -> bool:
        return bool(re.search(r"case\b|capital", self._asked))

    def names_the_type(self, value_type: str) -> bool:
        spellings = {"string": "string|quot", "number": "number|numeric|integer|float|unquot", "boolean": "bool|unquot"}
        return bool(re.search(rf"\b({spellings.get(value_type, value_type)})(?!\w* of\b)", self._asked))

    @property
    def sorts_lines(self) -> bool:
        return bool(re.search(r"(sort|alphabeti[sz]e) (the |all )?lines( alphabetically)?\W*$", self._asked))

    @property
    def is_about_order(self) -> bool:
        return bool(re.search(r"sort|order|alphabet|\bmove|arrange|\bswap|revers", self._asked))

    @property
    def may_add(self) -> bool:
        """Only a task that plainly corrects what is there is known not to."""
        adds = re.search(r"\b(add|append|insert|write|include|extend)", self._asked)
        return bool(adds) or not (self.goes_passage_by_passage or self.goes_word_by_word or self.is_about_order)

    @property
    def converts(self) -> bool:
        """Into a file that is to hold the same, secrets and all."""
        if re.search(r"placeholder|example|sample|template|redact|dummy|schema|secret", self.text, re.I):
            return False
        formats = "json|ya?ml|toml|xml|csv|ini|properties"
        return bool(re.search(rf"\b(convert|migrate)\b|\b(to|into|as) ({formats})\b", self._asked))

    @property
    def rewords(self) -> bool:
        return bool(re.search(r"reword|rephrase|\btone\b", self._asked))

    @property
    def goes_word_by_word(self) -> bool:
        return bool(_WORD_BY_WORD.search(self._asked))

    @property
    def final_newline(self) -> str | None:
        """What a file is to end with, if the task is about that. A reply cannot show it."""
        about = re.search(
            r"(final|trailing|terminating|missing) new ?line|new ?line at|ends? (with|in)\b.{0,15}new ?line",
            self._asked,
        )
        if about is None:
            return None
        return "" if re.match(rf"{_OPENING}(remove|strip|delete) (the )?(final|trailing) n", self._asked) else "\n"
