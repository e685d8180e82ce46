"""A clone that was updated, and whose new libraries are not installed yet."""

import os

import pytest
from support.product import REPOSITORY, offhand, write


@pytest.mark.parametrize(
    ("library", "words"), [("msgspec", ["usage"]), ("wcmatch", ["delegate", "Summarise", "--files", "a.txt"])]
)
def test_a_missing_library_is_named_with_the_fix(tmp_path, library, words):
    write({f"hiding/{library}.py": f"raise ModuleNotFoundError(name={library!r})"}, tmp_path)
    done = offhand(*words, env=os.environ | {"PYTHONPATH": os.pathsep.join([f"{tmp_path}/hiding", str(REPOSITORY)])})
    assert done.stderr == f"offhand needs `{library}`, which is not installed. Run `bash setup.sh` in its clone.\n"
