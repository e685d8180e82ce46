"""Which checks a written file must pass, given what the task asks for."""

import re
from collections import Counter
from dataclasses import dataclass

from offhand.chores import behaviour, translation
from offhand.core.wording import brief, some
from offhand.formats.parsers import STRICT, outline, syntax_error

COSMETIC = ("cosmetic", "docstrings")  # The intents under which behaviour must stay as it was.
_NEGATED = re.compile(r"\b(do not|don['’]t|never|without|no|keep|leave|preserve)\b[^.;\n]*?(?=[.;\n]|, (?!or )|$)")
_TRANSLATE = (
    r"\btranslat(e|ing)\b|\blocali[sz]e\b|übersetz|\btradu[ciz]|翻[译譯訳]|번역|перев[её]д|\b(in)?to (german|french"
    r"|spanish|italian|dutch|polish|russian|arabic|korean|turkish|czech|swedish|portuguese|\w{3,8}[nm]ese)\b"
)
_COSMETIC = (
    r"doc ?strings?|\bcomments\b|\b(a|header|inline) comment\b(?! (field|model|form|box))|type[ -]?(hint|annotation)"
    r"|\bannotat(e|ions)\b|^\W*(please )?((re-?)?format|document|comment(?! out))\b|(code|the) formatting|\bpep ?-?8\b"
    r"|文档字符串|注释|类型注解"
)
_REAL_CHANGE = (
    r"^\W*(also |please )?(add|fix|refactor|rename|remove|delete|implement|replace|convert|optimi[sz]e|extract|move"
    r"|handle|sort|split|migrate|port|simplify|change|logging|validation|error handling|(unit )?tests)\b"
)
_PASSAGE_BY_PASSAGE = r"proofread|spell|typo|grammar|reword|rephrase|rewrite|\btone\b|copy-?edit|\b(each|every|all)\b"
_NEEDS_THE_WHOLE = r"\b(sort|reorder|dedup|duplicat|summar|contents|restructur|merge|count|number|list|extract|index)"
_ELISION = re.compile(
    r"(^|\s#|\s//)\W*(the )?(rest|remainder|remaining|other|existing|previous|same|more|original|everything else)\b"
    r".{0,60}(unchanged|the same|as before|as above|omitted|\bhere\W*$|follows?\W*$|\.\.\.|…)"
    r"|^\W*(rest of (the )?(file|code|class)|(code )?(unchanged|omitted|truncated|snip|same as before)\W*$)"
    r"|(\.\.\.|…)\W{0,3}(the )?(rest|existing|remaining|unchanged)\b|for brevity|其余.{0,8}(不变|省略)",
    re.I,
)
_REFUSAL = re.compile(
    r"((i['’]m |i am )?sorry|i apologi[sz]e|as an ai)?[, ]*(but )?i (can ?not|can['’]t|am unable)", re.I
)


def intent_of(task: str) -> str:
    """translate, one of COSMETIC, passages (each can be done alone), whole, or nothing known."""
    asked = _NEGATED.sub("", task[:4000].lower())
    clauses = re.split(r"[.;\n]\s|,|\b(?:and|then|plus)\b", asked)
    cosmetic = [bool(re.search(_COSMETIC, clause)) for clause in clauses]
    others = any(re.search(_REAL_CHANGE, clause) and not only for clause, only in zip(clauses, cosmetic, strict=True))
    if re.search(_TRANSLATE, asked):
        return "translate"
    if any(cosmetic) and not others:
        return "docstrings" if re.search(r"\b(add|write)\b[^.;\n]{0,40}doc ?string", asked) else "cosmetic"
    if re.search(_NEEDS_THE_WHOLE, asked):
        return "whole"
    return "passages" if re.search(_PASSAGE_BY_PASSAGE, asked) else ""


@dataclass(frozen=True)
class Gate:
    kind: str  # The target's format.
    source: str  # What the result is a new version of; empty for a file written from scratch.
    intent: str
    partial: bool = False
    template: bool = False  # The source does not parse, like a commented tsconfig.json, so the result need not.

    @staticmethod
    def of(kind: str, source: str, intent: str, partial: bool) -> "Gate":
        return Gate(kind, source, intent, partial, bool(source.strip() and syntax_error(kind, source)))

    def checks(self) -> dict[str, bool]:
        """Each check that the task calls for, and whether it can run on this file."""
        comparable = bool(self.source.strip()) and not self.template
        checks = {"complete": True}
        if self.kind not in ("markdown", "prose"):
            checks["syntax"] = self.kind in STRICT and not self.template
        if self.intent == "translate":
            checks["translation"] = comparable and self.kind in translation.FORMATS
        elif self.intent in COSMETIC and self.kind not in ("markdown", "prose"):
            checks["same behaviour"] = comparable and self.kind == "python"
        return checks

    def findings(self, result: str) -> list[str]:
        checks = self.checks()
        if not result.strip() or (_REFUSAL.match(result) and not _REFUSAL.match(self.source)):
            return [f"the reply is not the file: {brief(result, 80) or 'it is empty'}"]
        if elided := self._elisions(result):
            return [f"part of the file is left out (`{brief(elided[0], 80)}`): write every line"]
        if checks.get("syntax") and (error := syntax_error(self.kind, result)):
            return [f"not valid {self.kind}: {brief(error)}"]
        if checks.get("translation"):
            return translation.findings(self.kind, self.source, result, self.partial)
        if checks.get("same behaviour"):
            return behaviour.findings(self.source, result, documenting=self.intent == "docstrings")
        if self._replaces_the_source(result):
            return [f"the reply is not the file (`{brief(result, 80)}`): send all of it, even if nothing changes"]
        return []

    def _replaces_the_source(self, result: str) -> bool:
        """A remark, a refusal or a stub keeps next to nothing of the file that it would overwrite."""
        if len(result) < len(self.source) / 3:
            return True
        words = set(re.findall(r"\w+", self.source.lower()))
        kept = words & set(re.findall(r"\w+", result.lower()))
        return self.intent != "translate" and len(words) > 2 and len(kept) < len(words) / 4

    def _elisions(self, result: str) -> list[str]:
        def suspects(text: str) -> Counter[str]:
            lines = [line.strip() for line in text.split("\n") if len(line) < 200]
            dots = [line for line in lines if re.fullmatch(r"\W{0,5}(\.\.\.|…)\W{0,5}", line)]
            return Counter(filter(_ELISION.search, lines)) + Counter(dots if len(result) < len(self.source) else [])

        # In prose and docstrings such words are ordinary, unless they are set off as a comment or an aside.
        new = suspects(result) - suspects(self.source)
        return [line for line in new if re.search(r"^(#|//|/\*|\{/\*|<!--|--|[(\[])|\.\.\.|…|\s(#|//) ", line)]

    def lost(self, result: str) -> str:
        """Structure that the source had and the result lacks, where no check has already vouched for it."""
        checks = self.checks()
        if checks.get("translation") or checks.get("same behaviour") or not self.source.strip():
            return ""
        kind = "" if self.template else self.kind
        return some([brief(name, 40) for name in Counter(outline(kind, self.source)) - Counter(outline(kind, result))])
