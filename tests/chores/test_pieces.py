"""A file that is too long for one request is written or read in pieces."""

import json
import re
from pathlib import Path

import polib
import pytest
import yaml
from support.chores import german, shown, translate
from support.product import call, write
from support.provider import refuse

pytestmark = pytest.mark.usefixtures("project")
LARGE = {f"section{s}": {f"key{n}": f"Hello there {{name}}, {n}" for n in range(400)} for s in range(14)}
PO = 'msgid ""\nmsgstr ""\n"Language: \\n"\n\n' + "".join(
    f'#: a.py:{n}\nmsgid "Hello there {n}"\nmsgstr ""\n\n' for n in range(900)
)


@pytest.mark.parametrize(
    ("suffix", "source"),
    [
        ("json", json.dumps(LARGE, indent=2) + "\n"),
        ("yml", yaml.safe_dump({"en": dict(list(LARGE.items())[:3])})),
        ("md", "".join(f"## Hello there {n}\n\nHello there.\n\n```sh\nrun\n\n# {n}\n```\n\n" for n in range(600))),
    ],
    ids=["json", "yaml", "markdown"],
)
def test_a_large_file_is_done_in_pieces_and_joined_in_order(provider, suffix, source):
    write({f"en.{suffix}": source})
    provider.play(german)
    result = translate(f"en.{suffix}", f"de.{suffix}")
    assert not result.failed, result.text
    assert Path(f"de.{suffix}").read_text() == source.replace("Hello there", "Hallo").replace("en:\n", "de:\n")
    assert len(provider.requests) > 3
    assert max(len(request.text) for request in provider.requests) < 9000


def test_a_large_po_file_keeps_one_header(provider):
    write({"en.po": PO})
    provider.play(lambda request: re.sub(r'there (\d+)"\nmsgstr ""', r'there \1"\nmsgstr "Hallo \1"', shown(request)))
    assert not translate("en.po", "de.po").failed
    assert len(provider.requests) > 3
    assert [entry.msgstr for entry in polib.pofile("de.po")] == [f"Hallo {n}" for n in range(900)]
    assert Path("de.po").read_text().count("Language:") == 1


@pytest.fixture
def poisoned(provider):
    """The result of a translation in which the model gets one piece wrong every time."""
    write({"en.json": json.dumps(LARGE, indent=2).replace("Hello there {name}, 399", "Poison", 1)})
    provider.play(lambda request: "{}" if "Poison" in request.text else german(request))
    return translate("en.json", "de.json")


def test_one_failed_piece_fails_the_file(provider, poisoned):
    assert poisoned.failed
    assert not Path("de.json").exists()
    assert sum("Poison" in request.text for request in provider.requests) == 3


def test_only_a_failed_piece_is_paid_for_again(provider, poisoned):
    provider.play(german)
    assert not translate("en.json", "de.json").failed
    assert len(provider.requests) == 1


def test_an_existing_translation_is_shown_piece_by_piece(provider):
    write({"en.json": json.dumps(LARGE, indent=1), "de.json": json.dumps({"section0": {"key0": "Servus"}})})
    provider.play(german)
    assert not call("delegate", task="Translate", files=["en.json", "de.json"], out=["de.json"]).failed
    assert 0 < sum("Servus" in request.text for request in provider.requests) < len(provider.requests)


def summarise_a_long_log():
    write({"big.log": "".join(f"{n:07} request served in good time\n" for n in range(140_000))})
    return call("delegate", task="Summarise", files=["big.log"])


def test_a_log_beyond_the_window_is_read_whole_in_parts(provider):
    provider.play(lambda request: f"lines={request.text.count('served')}")
    assert "read in 9 parts" in summarise_a_long_log().text
    assert sum(map(int, re.findall(r"lines=(\d+)", provider.requests[-1].text))) == 140_000


def test_one_unread_part_of_a_log_fails_the_call(provider):
    provider.play(lambda request: refuse(400) if "0070000" in request.text else "fine")
    assert summarise_a_long_log().failed


def test_a_window_that_proves_smaller_is_found_by_halving(provider):
    write({"a.log": "a line\n" * 6000})
    too_long = refuse(400, "request exceeds the context size")
    provider.play(lambda request: too_long if len(request.text) > 15_000 else "note")
    assert "read in 5 parts" in call("delegate", task="Summarise", files=["a.log"], model="flash").text
