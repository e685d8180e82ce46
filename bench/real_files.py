"""The checks on real files, both ways: people's own work must pass, and the same work damaged must not.

    python bench/real_files.py FOLDER [translations | comments | citations] [-v]

FOLDER holds a folder for each project, with its locales, pages and source files under their own paths. The people's
translations and comments stand in for a model's answers. `-v` prints each sound answer that is refused, and each
damaged one that would be a plain OK.
"""

import sys
from pathlib import Path

import rig  # noqa: F401  It puts the package on the path.

# isort: split
import real_citations
import real_comments
import real_translations

if __name__ == "__main__":
    arguments = [argument for argument in sys.argv[1:] if argument != "-v"]
    if not arguments:
        sys.exit(__doc__)
    folder = Path(arguments[0]).resolve()
    parts = {"translations": real_translations, "comments": real_comments, "citations": real_citations}
    for part in arguments[1:] or parts:
        parts[part].report(folder, verbose="-v" in sys.argv)
