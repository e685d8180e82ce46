"""A file with a secret is judged as it will be written, and the secret reaches neither a model nor a receipt."""

from pathlib import Path

import pytest
from support.chores import edit, edit_block, shown, verdict
from support.product import call, write

pytestmark = pytest.mark.usefixtures("project")
MASK = "OFFHAND_MASK_1_"
PIN = "48151623"
FILES = {
    "s.json": f'{{\n  "password": {PIN},\n  "pool": 5\n}}\n',
    "s.toml": f"password = {PIN}\npool = 5\n",
    "s.yaml": f"password: {PIN}\npool: 5\n",
}


def replacing(old, new):
    return lambda request: shown(request).replace(old, new)


@pytest.mark.parametrize("name", FILES)
def test_a_right_edit_beside_a_numeric_secret_lands(provider, name):
    provider.play(replacing(" 5", " 10"))
    assert verdict(edit(name, FILES[name], "Set pool to 10")) == "OK unverified"
    assert Path(name).read_text("utf-8") == FILES[name].replace(" 5", " 10")


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(("old", "new"), [(MASK, f'"{MASK}"'), (" 5", " [5,")], ids=["quoted", "broken"])
def test_a_retyped_secret_or_broken_syntax_goes_back_with_the_mask(provider, name, old, new):
    provider.play(replacing(old, new))
    result = edit(name, FILES[name], "Tidy up")
    assert result.failed
    assert PIN not in result.text + "".join(request.text for request in provider.requests)


def test_syntax_that_only_the_real_secret_breaks_is_refused(provider):
    provider.play(replacing(f'"{MASK}"', MASK))
    assert "once its secrets are back" in edit("s.json", '{"password": "04815162"}\n', "Tidy up").text


@pytest.mark.parametrize(
    ("task", "line"),
    [("Change the password to 99887766", '  "password": 99887766,\n'), ("Remove the password key", "")],
)
def test_a_secret_is_changed_by_the_edit_block_that_the_retry_asks_for(provider, task, line):
    masked = f'  "password": {MASK},\n'
    provider.play(replacing(masked, line), edit_block(masked + '  "pool": 5', line + '  "pool": 5'))
    result = edit("s.json", FILES["s.json"], task)
    assert "answer with an edit block that has the mask" in provider.requests[1].last
    assert verdict(result) == "OK unverified"
    assert "replaced or removed 1 secret" in result.text
    assert Path("s.json").read_text("utf-8") == f'{{\n{line}  "pool": 5\n}}\n'


def test_the_failure_for_a_dropped_secret_says_what_to_do(provider):
    provider.play(replacing(MASK, "99887766"))
    assert "change it by hand" in edit("s.json", FILES["s.json"], "Change the password to 99887766").text


def convert(provider, task, target="s.yaml"):
    write({"s.json": FILES["s.json"]})
    provider.play("password: TOKEN\npool: 5\n")
    return call("delegate", task=task, files=["s.json"], out=[target])


@pytest.mark.parametrize("target", ["s.yaml", "s.ini"])
def test_a_conversion_that_lacks_a_secret_says_so(provider, target):
    assert "the secrets of s.json are not in it" in convert(provider, "Convert it", target).text


def test_a_conversion_never_copies_a_secret(provider):
    write({"s.json": FILES["s.json"]})
    provider.play(f"password: {MASK}\npool: 5\n")
    assert call("delegate", task="Convert it", files=["s.json"], out=["s.yaml"]).failed


def test_a_shown_line_keeps_its_secret_masked(provider):
    provider.play(replacing("password", "word"))
    receipt = edit("s.toml", FILES["s.toml"]).text
    assert "s.toml:1 +word = " in receipt
    assert PIN not in receipt
