"""JSON, also as people write it: with comments and trailing commas."""

from typing import Any

from offhand.core.finding import Finding
from offhand.formats import json_tree
from offhand.formats.data import Data


class Json(Data):
    comment_pattern = json_tree.COMMENT.pattern

    def parse(self, text: str) -> Any:
        return json_tree.loads(text)

    def syntax(self, old: str | None, new: str) -> list[Finding]:
        # Whatever reads a file that has no comments may not take them.
        if self.name == "json" and _is_strict(old or "") and not _is_strict(new):
            return [Finding("not valid json: it has a comment or a trailing comma")]
        return super().syntax(old, new)


def _is_strict(text: str) -> bool:
    return json_tree.blanked(text) == text
