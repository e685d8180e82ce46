"""JSON, also as people write it: with comments and trailing commas."""

import json
from typing import Any

from offhand.core.finding import Finding
from offhand.core.wording import brief
from offhand.formats.data import Data


class Json(Data):
    has_types = True
    comment_pattern = r'"(?:[^"\\\n]|\\.)*"|(//.*|/\*[\s\S]*?\*/)'

    def parse(self, text: str) -> Any:
        try:
            return _parse_strictly(text)
        except ValueError as strict_error:
            import json5

            try:
                return json5.loads(text, parse_constant=int)
            except Exception:  # Its errors have no common base, and say less.
                raise strict_error from None

    def syntax(self, old: str | None, new: str) -> list[Finding]:
        """Whatever reads a file that has no comments may not take them."""
        error = _strict_error(new)
        if error and self.name == "json" and not (old and _strict_error(old)):
            return [Finding(f"not valid json: {brief(error, 200)}")]
        return super().syntax(old, new)


def _parse_strictly(text: str) -> Any:
    return json.loads(text, parse_constant=int)  # `int` refuses NaN and Infinity, which are not JSON.


def _strict_error(text: str) -> str | None:
    try:
        _parse_strictly(text)
    except (ValueError, RecursionError) as error:
        return str(error)
    return None
