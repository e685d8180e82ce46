"""Check data that has masks in it by what will be written, and let no finding quote a secret."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace

from offhand import formats
from offhand.chores.file_job import Result
from offhand.chores.kinds import Task
from offhand.core.errors import Rejected
from offhand.core.finding import Finding
from offhand.formats.format import Nature
from offhand.project.mask import Masks, masks_in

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

    def review(self, check: Callable[[str], Result], new: str, task: Task) -> Result:
        """`new` is masked, and so is all that comes back. Raises Rejected."""
        try:
            result = check(self.put_in(new))
            self._require_real_syntax(new)
            self._require_same_types(new, task)
        except Rejected as rejection:
            findings = [replace(finding, text=self._masked(finding.text)) for finding in rejection.findings]
            raise Rejected(findings) from None
        result.text = self._masked(result.text)
        result.doubts = list(map(self._masked, result.doubts))
        result.remarks = list(map(self._masked, result.remarks))
        return result

    def _masked(self, text: str) -> str:
        return _swapped(text, self._masks)

    def _require_real_syntax(self, new: str) -> None:
        """A parser's own words may quote the secret."""
        if self._secrets and self._format.syntax(_swapped(self._old, self._secrets), _swapped(new, self._secrets)):
            detail = "Keep each mask as it was, with the same quotes or none."
            raise Rejected([Finding(f"not valid {self._format.name} once its secrets are back", detail=detail)])

    def _require_same_types(self, new: str, task: Task) -> None:
        """A model cannot know that a mask is a number, and takes the lack of quotes for a slip."""
        if not self._numbers:
            return
        before = self._types(self._old)
        for (key, mask), value_type in self._types(new).items():
            if before.get((key, mask), value_type) != value_type and not task.names_the_type(value_type):
                detail = f"Keep {mask} as it was, with the same quotes or none."
                raise Rejected([Finding(f"the secret in {key} became a {value_type}", detail=detail)])

    def _types(self, masked: str) -> dict[tuple[str, str], str]:
        parts = self._format.parts(self.put_in(masked))
        return {(part.name, self._masks[part.value]): part.value_type for part in parts if part.value in self._masks}


def _swapped(text: str, replacements: Mapping[str, str]) -> str:
    if not replacements:
        return text
    return re.sub("|".join(replacements), lambda found: replacements[found[0]], text)
