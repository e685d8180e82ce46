"""Chores done by the tiny real model, behind the real LiteLLM."""

from support.litellm import tiny_model
from support.product import call, ledger_rows, write


def test_a_tiny_real_models_bad_work_is_never_written(project):
    files = {
        "en.json": '{"hi": "Hello {name}", "bye": "Bye"}\n',
        "maths.py": "def area(w, h):\n    return w * h - 17\n\n\ndef half(x):\n    return x // 2 + 41\n",
    }
    write(files)
    with tiny_model():
        translated = call("delegate", task="Translate to German", files=["en.json"], out=["de.json"])
        documented = call("delegate", task="Add docstrings", files=["maths.py"], out=["{path}"])
    assert translated.failed
    assert documented.failed or documented.text.startswith("OK unverified nothing to change")
    assert {path.name: path.read_text() for path in project.iterdir() if path.is_file()} == files
    assert all(row["models"][0]["out_tok"] and row["models"][0]["billing"] == "local" for row in ledger_rows())
