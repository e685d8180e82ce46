"""`offhand delegate` among other commands."""

import pytest
from support.product import git, offhand, write


def test_a_piped_answer_comes_without_the_receipt(provider):
    provider.play("Fix the total")
    done = offhand("delegate", "Write the commit message", "--files", "-", stdin=None, input="+ total")
    assert done.stdout == "Fix the total\n"
    assert done.stderr.startswith("[")


def test_piped_input_that_is_not_read_is_pointed_out(provider):
    done = offhand("delegate", "Write the commit message", stdin=None, input="+ total")
    assert "add `--files -`" in done.stderr


@pytest.mark.usefixtures("shop")
def test_diff_shows_what_a_chore_wrote(provider):
    write({"docs/a.txt": "The old way.\n"})
    provider.play("The new way.\n")
    offhand("delegate", "Change old to new", "--files", "docs/a.txt", "--out", "{path}")
    write({"../chore.patch": offhand("diff").stdout})
    assert git("apply", "--reverse", "--numstat", "../chore.patch") == "1\t1\tdocs/a.txt\n"
