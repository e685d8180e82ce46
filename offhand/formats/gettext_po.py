"""gettext's PO files, read as strictly as gettext reads them."""

import re

import polib


def parse(text: str) -> polib.POFile:
    """Return the file's entries. Raises ValueError."""
    # The library forgives a string that never closes, which gettext does not.
    broken = re.search(r'(?m)^(?:msg|")[^\n]*(?<!["\s])[ \t]*$', text)
    if broken:
        raise ValueError(f"unclosed string: {broken[0]}")
    try:
        return polib.pofile(text + "\n")  # The newline keeps the text from being taken for a path.
    except OSError as error:
        raise ValueError(str(error)) from None
