"""Draw what `offhand usage` prints for the transcripts under a home folder, as docs/usage.svg."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from html import escape
from pathlib import Path

from rig import REPOSITORY

from offhand.reports.usage_text import BAR, HEIGHTS, WIDTH

COLUMN = 8.4  # Pixels, as are the rest.
LINE = 19
MARGIN = 20
STYLE = "text{font:14px ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace;fill:#e6eaf0;white-space:pre}"
GLYPHS = BAR + HEIGHTS[1:]
# A bar, one day's block, or words with single spaces between them.
PIECE = re.compile(rf"{BAR}+|[{GLYPHS}]|[^\s{GLYPHS}]+(?: [^\s{GLYPHS}]+)*")


def printed(home):
    with tempfile.TemporaryDirectory() as state:
        env = {"HOME": str(home), "XDG_STATE_HOME": state, "PATH": os.environ["PATH"], "PYTHONIOENCODING": "utf-8"}
        return subprocess.check_output([sys.executable, "-m", "offhand", "usage"], env=env, encoding="utf-8")


def drawn(piece, baseline):
    """Blocks become rectangles and words are held to their columns, since a reader's font may be any width."""
    text = piece.group()
    x = MARGIN + piece.start() * COLUMN
    width = len(text) * COLUMN
    if text[0] not in GLYPHS:
        return f'<text x="{x:.1f}" y="{baseline}" textLength="{width:.1f}">{escape(text)}</text>'
    height = 10 if text[0] == BAR else 2 * HEIGHTS.index(text)
    return f'<rect x="{x:.1f}" y="{baseline - height}" width="{width - 1:.1f}" height="{height}" fill="#6ea3ea"/>'


def picture(lines):
    width = round(WIDTH * COLUMN + 2 * MARGIN)
    height = len(lines) * LINE + 2 * MARGIN
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}">',
        f"<style>{STYLE}</style>",
        '<rect width="100%" height="100%" rx="8" fill="#12161c"/>',
    ]
    for number, line in enumerate(lines):
        baseline = MARGIN + 14 + number * LINE
        parts += [drawn(piece, baseline) for piece in PIECE.finditer(line)]
    return "\n".join([*parts, "</svg>\n"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path, help="holds .claude or .codex")
    parser.add_argument("label", help="what the transcripts are; it is shown beside the command")
    arguments = parser.parse_args()
    lines = [f"$ offhand usage  # {arguments.label}", *printed(arguments.home.resolve()).splitlines()]
    (REPOSITORY / "docs/usage.svg").write_text(picture(lines), encoding="utf-8")
