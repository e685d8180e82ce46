"""A child process that searches files in any encoding. It reads its order as JSON, and prints the hits as JSON."""

import json
import re
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from offhand.core.errors import DelegateError
from offhand.project.text import decode_leniently, read_bytes


def hits(pattern: str, root: Path, names: list[str]) -> Iterator[tuple[str, int]]:
    """Yield the file's name and the line's number for each match. A pattern that does not compile is plain text."""
    flags = re.IGNORECASE if pattern.islower() else re.NOFLAG
    try:
        wanted = re.compile(pattern, flags)
    except re.error:
        wanted = re.compile(re.escape(pattern), flags)
    for name in names:
        try:
            lines = decode_leniently(read_bytes(root / name, name), name).split("\n")
        except (DelegateError, OSError):
            continue
        for number, line in enumerate(lines, 1):
            if wanted.search(line):
                yield name, number


if __name__ == "__main__":
    order = json.load(sys.stdin)
    found = hits(order["pattern"], Path(order["root"]), order["names"])
    json.dump(list(islice(found, order["most"])), sys.stdout)
