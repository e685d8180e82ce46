"""A file with a secret is judged as it will be written, and the secret reaches neither a model nor a receipt."""

from pathlib import Path

import pytest
from support.chores import edit, shown, verdict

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
def test_a_right_edit_beside_a_numeric_secret_is_a_plain_ok(provider, name):
    provider.play(replacing(" 5", " 10"))
    assert verdict(edit(name, FILES[name], "Set pool to 10")) == "OK"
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
