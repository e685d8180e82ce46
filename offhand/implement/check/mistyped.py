"""Tell a mistyped path from the name of a file that is yet to be written."""

import difflib
import os

from offhand.implement.check.checking import CheckRun
from offhand.implement.proof.test_paths import is_test

LIKENESS = 0.85  # Two letters swapped, or a folder's name cut short.


def missing_test(check: str, before: CheckRun, after: CheckRun, files: set[str], is_a_retry: bool) -> str | None:
    """Return the fault of a check that names a test which is not there, before the work or after an attempt.

    Unless the name is near another, the worker is first given one more try at writing it.
    """
    if after.count or after.gist != before.gist:
        return None
    files_and_folders = {*files, *map(os.path.dirname, files)}
    for word in check.split():
        path = word.strip("'\";()")
        if path not in after.output or not (is_test(path) or "/" in path):
            continue
        # A check may start in any folder, so only the ends of the names are compared.
        name = path.strip("./")
        depth = name.count("/") + 1
        endings = {"/".join(file.split("/")[-depth:]) for file in files_and_folders}
        if name in endings:
            continue
        if meant := difflib.get_close_matches(name, endings, 1, LIKENESS):
            return f"there is no {path}, and the worker wrote none. Is it {meant[0]}?"
        if is_test(path) and is_a_retry:
            return f"there is no {path}, and the worker wrote none. Mend the command."
    return None
