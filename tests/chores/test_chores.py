"""Chores by path, from the call to the receipt."""

import json
import re
import threading
from pathlib import Path

import polib
import pytest
import yaml
from support.product import call, configure, ledger_rows, offhand, write
from support.provider import refuse, say

pytestmark = pytest.mark.usefixtures("project")
MODULE = "".join(f"def f{n}(x):\n    return x + {n}\n\n\n" for n in range(5)).rstrip() + "\n"
ENGLISH = {"hello": "Hello there", "sum": "You owe {total}", "bye": "Goodbye for now"}


def shown(request):
    """The last file in a request's first message."""
    return re.findall(r'<file path="[^"]*">\n(.*?)</file>', request.body["messages"][0]["content"], re.S)[-1]


def german(request):
    return (
        shown(request)
        .replace("Hello there", "Hallo")
        .replace("You owe", "Offen:")
        .replace("Goodbye for now", "Bis dann")
    )


def translate(source, *out):
    return call("delegate", task="Translate into German", files=[source], out=list(out))


def test_five_locales_in_one_call_give_a_short_receipt(provider):
    write({"en.json": json.dumps(ENGLISH)})
    together = threading.Barrier(5, timeout=20)
    provider.play(lambda request: (together.wait(), german(request))[1])
    receipt = translate("en.json", *(f"{code}.json" for code in ("de", "fr", "es", "it", "nl"))).text.splitlines()
    assert receipt[0].startswith("OK wrote 5 files, +5 -0 lines")
    assert len(receipt) == 3
    assert receipt[1] == "checked: complete, syntax, translation"
    assert re.search(r"job \w{8}", receipt[2])
    assert json.loads(Path("nl.json").read_text())["sum"] == "Offen: {total}"
    assert ledger_rows()[0]["read_tok"] == -(-len(json.dumps(ENGLISH)) // 4)


def test_each_of_forty_files_succeeds_or_fails_alone_under_the_limit(provider):
    write({f"src/m{n}.py": f"x = {n}\n" for n in range(40)} | {"src/latin.py": b"\xe9"})
    busy, peak = [], []

    def model(request):
        busy.append(1)
        peak.append(len(busy))
        request.hung_up(0.02)
        busy.pop()
        return "x = (" if "x = 7\n" in request.text else f'"""Doc."""\n{shown(request)}'

    configure("parallel = 3")
    provider.play(model)
    done = offhand("delegate", "Add docstrings", "--files", "src/*.py", "--out", "{path}")
    assert done.returncode == 2
    assert done.stdout.startswith("PARTIAL wrote 39 of 41 files, +39 -0")
    assert "failed src/m7.py: rejected: not valid python" in done.stdout
    assert len(done.stdout.splitlines()) == 5
    assert Path("src/m7.py").read_text() == "x = 7\n"
    assert max(peak) == 3


def test_two_jobs_with_one_target_are_refused(provider):
    write({"a/x.md": "a", "b/x.md": "b"})
    assert "Two jobs" in call("delegate", task="Do", files=["*/x.md"], out=["out/{name}"]).text
    assert "Did you mean out/{name}?" in call("delegate", task="Do", files=["*/x.md"], out=["out/"]).text
    assert not provider.requests


def test_findings_go_back_once_then_to_a_stronger_alias_and_nothing_bad_is_written(provider):
    write({"en.json": json.dumps(ENGLISH)})
    provider.play('{"hello": "Hallo", "sum": "Offen: {summe}"}')
    assert translate("en.json", "de.json").failed
    assert not Path("de.json").exists()
    assert [request.model for request in provider.requests] == ["flash", "flash", "mimo"]
    assert all(word in provider.requests[1].last for word in ("bye", "{total}", "{summe}"))
    provider.play('{"hello": "Hallo"}', german)
    assert not translate("en.json", "de.json").failed
    assert len(provider.requests) == 2


def test_an_elided_file_is_rejected_unless_the_source_had_that_comment(provider):
    write({"a.py": MODULE, "b.py": "def f(): pass\n# ... rest unchanged\n"})
    provider.play("def g0(x):\n    return x\n\n# ... rest unchanged\n")
    assert "left out" in call("delegate", task="Rename f0", files=["a.py"], out=["a.py"]).text
    assert Path("a.py").read_text() == MODULE
    provider.play("def g(): pass\n# ... rest unchanged\n")
    assert not call("delegate", task="Rename f", files=["b.py"], out=["b.py"]).failed


def test_a_cut_off_file_is_never_written(provider):
    provider.play(say("half", "length"))
    assert call("delegate", task="Write", out=["a.txt"]).failed
    assert not Path("a.txt").exists()


def test_the_receipt_states_what_was_lost_and_what_could_not_be_checked(provider):
    write({"a.py": MODULE, "tsconfig.json": '{ // why\n "a": 1 }\n'})
    provider.play(MODULE.replace("def f3(x):\n    return x + 3\n", ""), '{ // why\n "a": 2 }')
    assert "lost from a.py: f3" in call("delegate", task="Tidy up", files=["a.py"], out=["a.py"]).text
    receipt = call("delegate", task="Set a to 2", files=["tsconfig.json"], out=["{path}"]).text
    assert receipt.startswith("OK")
    assert "could not check: syntax (tsconfig.json)" in receipt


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
    provider.play(lambda it: re.sub(r'there (\d+)"\nmsgstr ""', r'there \1"\nmsgstr "Hallo \1"', shown(it)))
    assert not translate("en.po", "de.po").failed
    assert len(provider.requests) > 3
    assert [entry.msgstr for entry in polib.pofile("de.po")] == [f"Hallo {n}" for n in range(900)]
    assert Path("de.po").read_text().count("Language:") == 1


def test_only_a_failed_piece_is_paid_for_again(provider):
    write({"en.json": json.dumps(LARGE, indent=2).replace("Hello there {name}, 399", "Poison", 1)})
    provider.play(lambda request: "{}" if "Poison" in request.text else german(request))
    assert translate("en.json", "de.json").failed
    assert not Path("de.json").exists()
    assert sum("Poison" in request.text for request in provider.requests) == 3
    provider.play(german)
    assert not translate("en.json", "de.json").failed
    assert len(provider.requests) == 1


def test_a_log_beyond_the_window_is_read_whole_in_parts_and_credited_with_a_cap(provider):
    write({"big.log": "".join(f"{n:07} request served in good time\n" for n in range(140_000))})
    provider.play(lambda request: f"lines={request.text.count('served')}")
    result = call("delegate", task="Summarise", files=["big.log"])
    assert "read in 9 parts" in result.text
    assert sum(map(int, re.findall(r"lines=(\d+)", provider.requests[-1].text))) == 140_000
    assert ledger_rows()[0]["read_tok"] == 25_000
    provider.play(lambda request: refuse(400) if "0070000" in request.text else "fine")
    assert call("delegate", task="Summarise", files=["big.log"]).failed


def test_a_window_that_proves_smaller_is_found_by_halving(provider):
    write({"a.log": "a line\n" * 6000})
    provider.play(lambda it: refuse(400, "request exceeds the context size") if len(it.text) > 15_000 else "note")
    assert "read in 5 parts" in call("delegate", task="Summarise", files=["a.log"], model="flash").text


def test_the_cost_cap_stops_a_careless_glob_before_it_is_sent(provider):
    write({f"docs/{n}.md": "Some words.\n\n" * 900 for n in range(300)})
    result = call("delegate", task="Proofread", files=["**/*"], out=["{path}"])
    assert result.text.startswith("BUDGET")
    assert "max_call_usd" in result.text
    assert not provider.requests


def test_an_existing_translation_is_shown_piece_by_piece(provider):
    write({"en.json": json.dumps(LARGE, indent=1), "de.json": json.dumps({"section0": {"key0": "Servus"}})})
    provider.play(german)
    assert not call("delegate", task="Translate", files=["en.json", "de.json"], out=["de.json"]).failed
    assert 0 < sum("Servus" in request.text for request in provider.requests) < len(provider.requests)


@pytest.mark.parametrize(
    ("files", "out"),
    [(["README.md", "GLOSSARY.md"], "README.de.md"), (["LIESMICH.md", "GLOSSARY.md"], "LIESMICH.md")],
)
def test_a_glossary_is_never_taken_for_the_source(provider, files, out):
    write({files[0]: "# Hello there\n", files[1]: "- cart: Korb\n- `sum`: Summe\n"})
    provider.play("# Hallo\n")
    receipt = call("delegate", task="Translate into German", files=files, out=[out]).text
    assert "checked: complete, translation\n" in receipt
    assert Path(out).read_text() == "# Hallo\n"


def test_a_refusal_is_not_written(provider):
    provider.play("I'm sorry, but I can't help with that.")
    assert call("delegate", task="Write a note", out=["a.txt"]).failed
    assert not Path("a.txt").exists()


@pytest.mark.parametrize(
    ("name", "text", "remark"),
    [
        ("page.md", "".join(f"Line {n} of the page.\n" for n in range(120)), "No typos found."),
        ("short.md", "# Shop\n\nWe sell tea.\n", "I looked closely and could find no typos at all."),
        ("app.yaml", "name: shop\nport: 8080\n", "No typos found."),
        ("app.js", "export const total = (a, b) => a + b;\n", "That is not something that I am able to help with."),
    ],
    ids=["page", "short page", "yaml", "javascript"],
)
def test_a_remark_never_replaces_the_file(provider, name, text, remark):
    write({name: text})
    provider.play(remark)
    call("delegate", task="Fix typos", files=[name], out=[name])
    assert Path(name).read_text() == text
