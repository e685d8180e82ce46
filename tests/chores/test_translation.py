"""The checks on a translation."""

import json

import pytest

from offhand.chores.gate import Gate


def translated(source, result, kind="json"):
    texts = [json.dumps(text) if isinstance(text, dict) else text for text in (source, result)]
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


def test_a_json_catalogue_may_have_other_plural_forms():
    source = {"file_one": "One file", "file_other": "{{count}} files"}
    forms = {f"file_{form}": "{{count}} plików" for form in ("one", "few", "many", "other")}
    assert translated(source, forms) == ""
    assert "unknown keys" in translated(source, forms | {"dog_few": "psy"})


def test_a_rails_catalogue_may_have_other_plural_forms():
    rails = "{}:\n  file:\n    one: {}\n    other: '%{{count}} {}'\n"
    assert (
        translated(
            rails.format("en", "a file", "files"), rails.format("pl", "plik", "x") + "    few: y '%{count}'", "yaml"
        )
        == ""
    )


def test_a_po_catalogue_may_have_other_plural_forms():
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
    source = page.format("One", "Use", "here", "Two")
    result = page.format("Raz", "Użyj", "tu", "Dwa")
    assert translated(source, result, "markdown") == ""
    assert translated(source, result.replace(*change), "markdown")


def test_a_link_by_reference_is_kept_even_in_a_piece_without_its_other_half():
    assert "lost the link [a]" in translated("See [this][a].\n", "Siehe [dies][b].\n", "markdown")
    assert "lost the link" in translated("Hello\n\n[a]: /x\n", "Guten Tag\n\n[a]: /y\n", "markdown")
