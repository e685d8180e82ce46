"""The checks on a written file, and the seams at which a long one is split."""

import json
import random

import pytest
import yaml

from offhand.chores import seams
from offhand.chores.formats import syntax_error
from offhand.chores.gate import Gate, intent_of
from offhand.chores.unwrap import unwrap
from offhand.core.errors import Rejected

PAGE = "# Title\n\n```sh\nmake\n```\n"


@pytest.mark.parametrize(
    ("kind", "reply", "file"),
    [
        ("python", "Here is the file:\n\n```python\nx = 1\n```\n\nI renamed it.\n- and more", "x = 1\n"),
        ("json", 'Sure! Here is the translated JSON:\n{"a": 1}\n\nLet me know if you need more.', '{"a": 1}\n'),
        ("yaml", "Voici le fichier :\n~~~yaml\na: 1\n~~~", "a: 1\n"),
        ("markdown", f"```markdown\n{PAGE}```", PAGE),
        ("markdown", f"Here's the page:\n\n````\n{PAGE}````\nEnjoy!", PAGE),
        ("", '<file path="a.js">\nlet a;\n</file>', "let a;\n"),
    ],
)
def test_wrappers_and_chatter_go(kind, reply, file):
    assert unwrap(reply, kind) == file


@pytest.mark.parametrize(
    ("kind", "file"),
    [
        ("markdown", PAGE),
        ("markdown", "```sh\nmake\n```\n\nThen:\n\n```sh\nmake test\n```\n"),
        ("markdown", "Install it with:\n\n```\npip install x\n```\n"),
        ("markdown", "```\none\n```\n\nand\n\n```\ntwo\n```\n"),
        ("python", '"""Use it so:\n\n```\nrun()\n```\n"""\nx = 1\n'),
        ("", "const help = `\n```\nrun\n```\n`;\n"),
        ("prose", "Dear Sam,\n\nthe parcel left.\n\nLet me know when it arrives.\n"),
    ],
)
def test_the_files_own_content_stays_whole(kind, file):
    assert unwrap(file, kind) == file


@pytest.mark.parametrize("reply", ["```js\nlet a;", "```js\nlet a;\n```\nUse it so:\n```js\na();\n```"])
def test_a_reply_that_is_not_one_file_is_rejected(reply):
    with pytest.raises(Rejected):
        unwrap(reply, "")


@pytest.mark.parametrize(
    ("kind", "text"),
    [("python", "def f(:"), ("json", '{"a": NaN}'), ("toml", "a ="), ("yaml", "a: [1"), ("xml", "<a><b></a>")]
    + [("po", 'msgid "a"\nmsgstr "b')],
)
def test_a_file_must_parse(kind, text):
    assert "not valid" in Gate.of(kind, "", "", False).findings(text)[0]


@pytest.mark.parametrize(
    "line", ["// ... existing code ...", "# (other functions remain the same)", "<!-- rest of the file -->", "    ..."]
)
def test_elision_is_caught_in_its_usual_forms(line):
    assert "left out" in Gate.of("", "a\n" * 99, "", False).findings(f"a\n{line}\n")[0]


def translated(source, result, kind="json"):
    texts = [json.dumps(it) if isinstance(it, dict) else it for it in (source, result)]
    return " ".join(Gate.of(kind, texts[0], "translate", False).findings(texts[1]))


ICU = "{n, plural, one {file} other {# files of {owner}}}"


@pytest.mark.parametrize(
    ("source", "good", "bad"),
    [
        ("Hi %(name)s, %(n)d", "%(n)d, cześć %(name)s", "Cześć %(imię)s, %(n)d"),
        ("%s of %s", "%2$s z %1$s", "%s z"),
        ("%{count} new", "%{count} nowe", "%{liczba} nowe"),
        ("Hi {{name}}", "Cześć {{ name }}", "Cześć {name}"),
        ('Go <a href="/x">up</a>', 'Idź <a href="/x">wyżej</a>', 'Idź <a href="/y">wyżej</a>'),
        ("100% sure <b>now</b>", "50%ige <b>teraz</b>", "100% pewne teraz"),
        (
            ICU,
            "{n, plural, one {plik} few {# pliki} other {# plików {owner}}}",
            "{n, plural, one {a} inne {{owner} b}}",
        ),
        (ICU, "{n, plural, other {{owner} の #}}", "{n, plural, one {plik} other {# plików {owner}}"),
    ],
)
def test_placeholders_are_kept(source, good, bad):
    assert translated({"k": source}, {"k": good}) == ""
    assert translated({"k": source}, {"k": bad}).startswith("k: ")


def test_a_language_may_have_other_plural_forms():
    source = {"file_one": "One file", "file_other": "{{count}} files"}
    forms = {f"file_{form}": "{{count}} plików" for form in ("one", "few", "many", "other")}
    assert translated(source, forms) == ""
    assert "unknown keys" in translated(source, forms | {"dog_few": "psy"})
    rails = "{}:\n  file:\n    one: {}\n    other: '%{{count}} {}'\n"
    assert (
        translated(
            rails.format("en", "a file", "files"), rails.format("pl", "plik", "x") + "    few: y '%{count}'", "yaml"
        )
        == ""
    )
    po = 'msgid "%d file"\nmsgid_plural "%d files"\nmsgstr[0] "{}"\nmsgstr[1] "{}"\n'
    assert translated(po.format("", ""), po.format("plik", "%d pliki") + 'msgstr[2] "%d plików"\n', "po") == ""
    assert "lost %d" in translated(po.format("", ""), po.format("plik", "pliki"), "po")


@pytest.mark.parametrize(
    ("kind", "source"), [("json", '{"a": "Good day"}'), ("markdown", "Good day\n"), ("po", 'msgid "Day"\nmsgstr ""\n')]
)
def test_the_source_again_is_no_translation(kind, source):
    assert "not translated" in translated(source, source, kind)


@pytest.mark.parametrize(
    "change", [("`x`", "`y`"), ("(/a)", "(/b)"), ("make", "mach"), ("## Dwa\n", ""), ("title", "tytuł")]
)
def test_a_page_keeps_its_code_links_and_structure(change):
    page = "---\ntitle: {}\n---\n{} `x` [{}](/a)\n\n## {}\n\n```\nmake\n```\n"
    source, result = page.format("One", "Use", "here", "Two"), page.format("Raz", "Użyj", "tu", "Dwa")
    assert translated(source, result, "markdown") == ""
    assert translated(source, result.replace(*change), "markdown")


@pytest.mark.parametrize(
    ("task", "intent"),
    [
        ("Add Google-style docstrings and type hints. Do not change or rename anything.", "docstrings"),
        ("Reformat to 100 columns", "cosmetic"),
        ("Add docstrings and fix the off-by-one in parse()", ""),
        ("Fix the date format in the header", ""),
        ("Add a comment field to the Post model", ""),
        ("Translate into Polish, keep the placeholders", "translate"),
        ("Fix typos, but do not translate", "passages"),
        ("Sort all keys", "whole"),
    ],
)
def test_the_task_decides_which_checks_apply(task, intent):
    assert intent_of(task) == intent


CODE = "import os\n\n@dataclass\nclass A:\n    n = 1\n\ndef f(x, y=2):\n    z = x\n    return os.sep * z\n"


@pytest.mark.parametrize(
    ("old", "new", "accepted"),
    [
        ("    z = x", '    """Doc."""\n    # Why.\n    z: int = (\n        x\n    )', True),
        ("def f(x, y=2):", "from pathlib import Path\ndef f(x: Path, y: int = 2) -> str:", True),
        ("import os", "from __future__ import annotations\nimport os", True),
        ("    z = x", '    """Doc."""\n    print(x)\n    z = x', False),
        ("y=2", "y=3", False),
        ("def f(x,", "def f(x: List[int],", False),
        ("import os", "import os, antigravity", False),
        ("n = 1", "n: int = 1", False),
    ],
)
def test_a_cosmetic_change_leaves_behaviour_as_it_was(old, new, accepted):
    assert (Gate.of("python", CODE, "cosmetic", True).findings(CODE.replace(old, new)) == []) == accepted


def tree(chance, depth=0):
    if depth > 3 or (depth and chance.random() < 0.5):
        return chance.choice(["", 'a "b" {c}, ]', "zwei\nZeilen ü\n\n", "# no: comment", 1.50, None, True, [], {}])
    values = [tree(chance, depth + 1) for _ in range(chance.randrange(1, 7))]
    return values if chance.random() < 0.3 else {f"k {n}:": value for n, value in enumerate(values)}


@pytest.mark.parametrize("seed", range(60))
def test_split_then_join_is_the_identity(seed):
    chance = random.Random(seed)
    blocks = ["# H", "text\nmore", "```\na\n\n# b\n```", "- a\n\n  b", "    code", "> q", "", "| a |\n|---|\n| b |"]
    statements = ["x = 1; y = 2", "# note", "@d\ndef f():\n\n    return '''\n\nq'''", "class A: pass", ""]
    texts = {
        "json": json.dumps(tree(chance), indent=chance.choice([None, 1, "\t"]), ensure_ascii=seed % 2),
        "yaml": "# top\n" + yaml.safe_dump(tree(chance), explicit_start=seed % 2),
        "markdown": "\n\n".join(chance.choices(blocks, k=30)),
        "python": "\n".join(chance.choices(statements, k=30)),
        "": "".join(chance.choices(["a", "\n", " "], k=300)),
    }
    for kind, text in texts.items():
        pieces = seams.split(kind, text, chance.choice([1, 40, 200]))
        assert seams.join(kind, text, pieces, [piece.of(text) for piece in pieces]) == text
        assert [syntax_error(kind, piece.of(text)) for piece in pieces] == [None] * len(pieces)
        assert "".join(seams.parts_of(text, 17)) == text


def test_a_docstring_chore_must_add_one():
    gate = Gate.of("python", CODE, "docstrings", True)
    assert "no docstring was added" in gate.findings(CODE.replace("\n\n", "\n"))[0]
    assert gate.findings(CODE.replace("    z = x", '    """Doc."""\n    z = x')) == []


def test_a_link_by_reference_is_kept_even_in_a_piece_without_its_other_half():
    assert "lost the link [a]" in translated("See [this][a].\n", "Siehe [dies][b].\n", "markdown")
    assert "lost the link" in translated("Hello\n\n[a]: /x\n", "Guten Tag\n\n[a]: /y\n", "markdown")
