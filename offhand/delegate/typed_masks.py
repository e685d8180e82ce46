"""Check data that has masks in it by what will be written, and let no finding quote a secret."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace

from offhand import formats
from offhand.core.errors import Rejected
from offhand.core.finding import Finding
from offhand.delegate.file_job import Draft
from offhand.formats.format import Nature
from offhand.secrets.mask import Masks, masks_in

_NUMBER = re.compile(r"[-+]?(\d[\d_]*(\.\d+)?([eE][-+]?\d+)?|0[xob][\da-fA-F_]+)")
_FIRST_STAND_IN = 730_519_846_200_000  # No file is likely to hold these numbers.


class StandIns:
    """Where a mask hides a number, the checks see another number, so that the text parses with its true types."""

    def __init__(self, masks: Masks, name: str, old: str) -> None:
        self._format = formats.of(name)
        self._old = old
        own = masks_in(old) if self._format.nature is Nature.DATA else set()
        self._secrets = {mask: secret for mask, secret in masks.secrets().items() if mask in own}
        numeric = [mask for mask, secret in self._secrets.items() if _NUMBER.fullmatch(secret)]
        self._numbers = {mask: str(number) for number, mask in enumerate(numeric, _FIRST_STAND_IN)}
        self._masks = {number: mask for mask, number in self._numbers.items()}

    def put_in(self, masked: str) -> str:
        return _swapped(masked, self._numbers)

    def review(self, check: Callable[[str], Draft], new: str) -> Draft:
        """`new` is masked, and so is all that comes back. Raises Rejected."""
        try:
            draft = check(self.put_in(new))
            self._require_real_syntax(new)
            self._require_same_quotes(new)
        except Rejected as rejection:
            findings = [replace(finding, text=self._masked(finding.text)) for finding in rejection.findings]
            raise Rejected(findings) from None
        draft.text = self._masked(draft.text)
        draft.findings = [replace(finding, text=self._masked(finding.text)) for finding in draft.findings]
        return draft

    def _masked(self, text: str) -> str:
        return _swapped(text, self._masks)

    def _require_real_syntax(self, new: str) -> None:
        """A parser's own words may quote the secret."""
        if self._secrets and self._format.syntax(_swapped(self._old, self._secrets), _swapped(new, self._secrets)):
            detail = "Keep each mask as it was, with the same quotes or none."
            raise Rejected([Finding(f"not valid {self._format.name} once its secrets are back", detail=detail)])

    def _require_same_quotes(self, new: str) -> None:
        # A model cannot know that a mask is a number, and takes the lack of quotes for a slip.
        for mask in self._numbers:
            if _is_quoted(mask, new) != _is_quoted(mask, self._old) and mask in new:
                detail = f"Keep {mask} as it was, with the same quotes or none."
                raise Rejected([Finding("a secret would change between a number and a string", detail=detail)])


def _is_quoted(mask: str, text: str) -> bool:
    return f'"{mask}"' in text or f"'{mask}'" in text


def _swapped(text: str, replacements: Mapping[str, str]) -> str:
    if not replacements:
        return text
    return re.sub("|".join(replacements), lambda found: replacements[found[0]], text)
