"""Each format's structure, escapes, language fields and plural forms are code's to get right."""

# ruff: noqa: E501  A fixture is easiest to compare on one line.
import json
import random
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import javaproperties
import polib
import pytest
import yaml
from support.programs import unavailable

from offhand.translate import catalogues, languages, messages
from offhand.translate.catalogues.catalogue import Pair

RUSSIAN = {"one": "%d файл", "few": "%d файла", "many": "%d файлов", "other": "%d файла"}


def read(name, source, target="", code="de"):
    return catalogues.read(Pair(name, source, target, languages.parse(code)))


def written(name, source, answers, target="", code="de"):
    catalogue = read(name, source, target, code)
    accepted = {key: messages.accepted(catalogue, catalogue.messages[key], text) for key, text in answers.items()}
    return catalogues.write(catalogue, accepted)


def android(*lines):
    return "<resources>\n" + "".join(f"  {line}\n" for line in lines) + "</resources>\n"


def xliff(unit, language=""):
    return f'<xliff version="1.2"><file source-language="en"{language}><body>\n{unit}\n</body></file></xliff>'


@pytest.mark.parametrize(
    ("name", "source", "answers", "expected"),
    [
        (
            "a.yml",
            "en:\n  # Why\n  a: Yes please\n  n: 3\n",
            {"a": "Ja: gern"},
            'de:\n  # Why\n  a: "Ja: gern"\n  n: 3\n',
        ),
        (
            "a.yml",
            "a: |\n  One\n  two\nb: [Sun, Mon]\n",
            {"a": "Eins\nzwei", "b.0": "So, ja"},
            'a: |\n  Eins\n  zwei\nb: ["So, ja", Mon]\n',
        ),
        ("a.json", '{\n  // Why\n  "a": "Day",\n}\n', {"a": "Tag"}, '{\n  "a": "Tag"\n}\n'),
        ("a.json", '{"a": "Day", "b": "Left"}', {"a": "Tag"}, '{"a": "Tag"}'),
        (
            "a.json",
            '{"a": {"message": "Day", "description": "Not night"}}',
            {"a.message": "Tag"},
            '{"a": {"message": "Tag", "description": "Not night"}}',
        ),
        (
            "a.arb",
            '{"@@locale": "en", "a": "Day", "@a": {"description": "Not night"}}',
            {"a": "Tag"},
            '{"@@locale": "de", "a": "Tag", "@a": {"description": "Not night"}}',
        ),
        ("a.properties", "a = Of {0}\nb=Day\n", {"a": "d'{0}", "b": "l'été"}, "a = d''{0}\nb=l'été\n"),
        ("a.properties", "a=Caf\\u00e9s\n", {"a": "Süß"}, "a=S\\u00fc\\u00df\n"),
        ("a.strings", '/* Why */\n"a" = "Day";\n', {"a": 'Ein "Tag"'}, '/* Why */\n"a" = "Ein \\"Tag\\"";\n'),
        (
            "a.xml",
            android('<string name="a">The <b>album</b></string>', '<string name="b" translatable="false">x</string>'),
            {"a": "l'<b>album</b> & co"},
            android('<string name="a">l\\\'<b>album</b> &amp; co</string>'),
        ),
        (
            "a.xml",
            android('<string name="a">&lt;b>Day&lt;/b></string>'),
            {"a": "<b>Tag</b>"},
            android('<string name="a">&lt;b&gt;Tag&lt;/b&gt;</string>'),
        ),
        (
            "a.resx",
            '<root><resheader name="v"/><data name="a"><value>Day</value></data><data name="i" type="Icon"><value>i.ico</value></data></root>',
            {"a": "Tag & Nacht"},
            '<root><resheader name="v"/><data name="a"><value>Tag &amp; Nacht</value></data></root>',
        ),
        (
            "a.xlf",
            xliff('<trans-unit id="a"><source>Hi <x id="N"/></source></trans-unit>'),
            {"a": 'Hallo <x id="N"/>'},
            xliff(
                '<trans-unit id="a"><source>Hi <x id="N"/></source><target>Hallo <x id="N"/></target></trans-unit>',
                ' target-language="de"',
            ),
        ),
        (
            "a.xlf",
            '<xliff srcLang="en"><file><unit id="a"><segment state="initial"><source>Day</source></segment></unit></file></xliff>',
            {"a": "Tag"},
            '<xliff srcLang="en" trgLang="de"><file><unit id="a"><segment state="translated"><source>Day</source><target>Tag</target></segment></unit></file></xliff>',
        ),
        (
            "a.xml",
            android('<item type="string" name="a">Day</item>', '<item type="id" name="a"/>'),
            {"a": "Tag"},
            android('<item type="string" name="a">Tag</item>'),
        ),
        ("a.strings", '"Day";\nNight ;\n', {"Day": "Tag", "Night": "Nacht"}, '"Day" = "Tag";\nNight = "Nacht" ;\n'),
        (
            "a.xlf",
            xliff(
                '<trans-unit id="a"><source>Day</source><seg-source><mrk mtype="seg" mid="1">Day</mrk></seg-source></trans-unit>'
            ),
            {"a": "Tag"},
            xliff(
                '<trans-unit id="a"><source>Day</source><seg-source><mrk mtype="seg" mid="1">Day</mrk></seg-source><target>Tag</target></trans-unit>',
                ' target-language="de"',
            ),
        ),
        (
            "a.xlf",
            xliff(
                '<trans-unit id="a"><source xml:lang="en">Day</source><target xml:lang="en">Day</target></trans-unit>'
            ),
            {"a": "Tag"},
            xliff(
                '<trans-unit id="a"><source xml:lang="en">Day</source><target xml:lang="de">Tag</target></trans-unit>',
                ' target-language="de"',
            ),
        ),
    ],
    ids=range(18),
)
def test_a_new_file_follows_its_source(name, source, answers, expected):
    assert written(name, source, answers) == expected


@pytest.mark.parametrize(
    ("name", "source", "target", "answers", "expected"),
    [
        ("a.yml", "en:\n  a: Day\n", "en:\n  a:\n", {"a": "Tag"}, "de:\n  a: Tag\n"),
        ("a.yml", "en:\n  a: Day\n", "# Mine\nde:\n", {"a": "Tag"}, "# Mine\nde:\n  a: Tag\n"),
        (
            "a.yml",
            "a:\n  b:\n    c: Day\n  d: x\n",
            "a:\n    d: y # Why\n",
            {"a.b.c": "Tag"},
            "a:\n    b:\n      c: Tag\n    d: y # Why\n",
        ),
        (
            "a.json",
            '{"a": "x", "b": "Day"}',
            '{\n\t"a": "y" // Why\n}',
            {"b": "Tag"},
            '{\n\t"a": "y", // Why\n\t"b": "Tag"\n}',
        ),
        ("a.json", '{\n  "a": "Day"\n}\n', "{}\n", {"a": "Tag"}, '{\n  "a": "Tag"\n}\n'),
        ("a.properties", "a=Day\nb=x\n", "b=y", {"a": "Tag"}, "a=Tag\nb=y"),
        (
            "a.xml",
            android('<string name="a">Day</string>'),
            android('<string name="a"/>'),
            {"a": "Tag"},
            android('<string name="a">Tag</string>'),
        ),
        (
            "a.xml",
            android('<string name="a">Day</string>'),
            "<resources>\n</resources>\n",
            {"a": "Tag"},
            '<resources>\n    <string name="a">Tag</string>\n</resources>\n',
        ),
        (
            "a.xml",
            android('<item type="string" name="a">Day</item>'),
            android('<string name="a"></string>'),
            {"a": "Tag"},
            android('<string name="a">Tag</string>'),
        ),
        ("a.strings", '"Day" = "Day";\n', '"Day";\n', {"Day": "Tag"}, '"Day" = "Tag";\n'),
    ],
    ids=range(10),
)
def test_an_answer_takes_its_place_in_an_existing_file(name, source, target, answers, expected):
    assert written(name, source, answers, target) == expected


@pytest.mark.parametrize(("other", "expected"), [("{n, plural, other {#}}", "d''{artist}"), ("Day", "d’{artist}")])
def test_an_apostrophe_cannot_quote_a_placeholder_away(other, expected):
    source = json.dumps({"by": "by {artist}", "other": other})
    assert json.loads(written("a.json", source, {"by": "d'{artist}"}, code="fr")) == {"by": expected}


@pytest.mark.parametrize(
    ("name", "source", "key"),
    [
        ("a.json", '{"file_one": "%d file", "file_other": "%d files"}', "file"),
        ("a.yml", "file:\n  one: '%d file'\n  other: '%d files'\n", "file"),
        ("a.xml", android('<plurals name="file"><item quantity="other">%d files</item></plurals>'), "file"),
    ],
)
def test_russian_gets_the_forms_that_it_needs(name, source, key):
    target = written(name, source, {key: RUSSIAN}, code="ru")
    assert read(name, source, target, "ru").messages[key].current == RUSSIAN


TEMPLATE = """#, fuzzy
msgid ""
msgstr ""
"Language: \\n"
"Content-Type: text/plain; charset=CHARSET\\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\\n"

#, c-format
msgid "%d file"
msgid_plural "%d files"
msgstr[0] ""
msgstr[1] ""

#, c-format
msgid "Open %s\\n"
msgstr ""
"""


def passes_msgfmt(text):
    if not shutil.which("msgfmt"):
        unavailable("gettext is not installed")
    Path("checked.po").write_text(text)
    return subprocess.run(["msgfmt", "--check", "checked.po"], capture_output=True).returncode == 0


@pytest.mark.parametrize(
    ("code", "forms", "single"), [("ru", RUSSIAN, "Открыть %s"), ("ja", {"other": "%d 件"}, "%s を開く")]
)
def test_a_new_po_file_passes_gettexts_own_check(code, forms, single):
    text = written("a.po", TEMPLATE, {"%d file": forms, "Open %s\n": single}, code=code)
    assert passes_msgfmt(text)
    assert polib.pofile(text).metadata["Language"] == code
    assert "fuzzy" not in text


@pytest.mark.parametrize(
    ("code", "forms"), [("ja", {"one": "%d 件", "other": "%d 件"}), ("ru", RUSSIAN | {"one": "файл"})]
)
def test_po_forms_that_gettext_would_refuse_are_refused(code, forms):
    with pytest.raises(messages.Refused):
        written("a.po", TEMPLATE, {"%d file": forms}, code=code)


@pytest.mark.parametrize(
    ("flag", "one", "other", "answer", "passes"),
    [
        ("python", "%d file", "%d files", "eine Datei", False),
        ("python", "a file", "%d files", "eine Datei", False),
        ("python", "a file", "%d files", "%d Datei", True),
        ("python", "%(n)d file", "%(n)d files", "eine Datei", True),
        ("python", "%s: %d file", "%s: %d files", "%2$d Datei: %1$s", False),
        ("python-brace", "{n} file", "{n} files", "eine Datei", True),
        ("ruby", "%d file", "%d files", "eine Datei", False),
        ("lua", "%d file", "%d files", "eine Datei", False),
        ("c", "%d file", "%d files", "eine Datei", True),
        ("c", "%s: %d file", "%s: %d files", "%s: eine Datei", True),
        ("c", "%d file: %s", "%d files: %s", "eine Datei: %2$s", False),
        ("php", "%d file: %s", "%d files: %s", "eine Datei: %2$s", True),
    ],
)
def test_a_form_may_lack_its_count_only_where_gettext_takes_that(flag, one, other, answer, passes):
    entry = f'#, {flag}-format\nmsgid "{one}"\nmsgid_plural "{other}"\nmsgstr[0] ""\nmsgstr[1] ""\n'
    catalogue = read("a.po", TEMPLATE.partition("#, c-format")[0] + entry)
    answers = {one: {"one": answer, "other": other.replace("files", "Dateien")}}
    accepted, _ = messages.judge(catalogue, list(catalogue.messages.values()), answers)
    assert bool(accepted) == passes
    assert passes_msgfmt(catalogue.written(answers)) == passes


def test_of_two_unnumbered_counts_neither_may_go():
    source = json.dumps({"a_one": "%d file in %d folders", "a_other": "%d files in %d folders"})
    with pytest.raises(messages.Refused):
        written("a.json", source, {"a": {"one": "eine Datei in %d Ordnern", "other": "%d Dateien in %d Ordnern"}})


@pytest.mark.parametrize(("language", "stays"), [("de", True), ("en", False)])
def test_a_plural_rule_stays_only_in_a_header_of_the_targets_language(language, stays):
    rule = "nplurals=2; plural=n>1;"
    target = TEMPLATE.replace("nplurals=INTEGER; plural=EXPRESSION;", rule).replace(
        "Language: ", f"Language: {language}"
    )
    assert (rule in written("a.po", TEMPLATE, {"Open %s\n": "Öffne %s"}, target)) == stays


def test_a_fuzzy_entry_is_outdated_and_loses_its_flag():
    target = (
        'msgid ""\nmsgstr "Language: de\\n"\n\n#, fuzzy, c-format\n#| msgid "Old"\nmsgid "Open %s\\n"\nmsgstr "Alt"\n'
    )
    assert read("a.po", TEMPLATE, target).messages["Open %s\n"].outdated
    text = written("a.po", TEMPLATE, {"Open %s\n": "Öffne %s"}, target)
    assert text.endswith('\n\n#, c-format\nmsgid "Open %s\\n"\nmsgstr "Öffne %s\\n"\n')


def test_an_obsolete_entry_gives_way_to_its_revival():
    target = 'msgid ""\nmsgstr "Language: de\\n"\n\n#~ msgid "Open %s\\n"\n#~ msgstr "Alt %s\\n"\n'
    assert passes_msgfmt(written("a.po", TEMPLATE, {"Open %s\n": "Öffne %s"}, target))


def test_a_string_catalog_gains_a_plural_in_xcodes_layout():
    def catalog(**forms_by_code):
        localizations = {}
        for code, forms in forms_by_code.items():
            units = {form: {"stringUnit": {"state": "translated", "value": text}} for form, text in forms.items()}
            localizations[code] = {"variations": {"plural": units}}
        whole = {"sourceLanguage": "en", "strings": {"files": {"localizations": localizations}}}
        return json.dumps(whole, indent=2, separators=(",", " : "), sort_keys=True, ensure_ascii=False)

    english = {"one": "%d file", "other": "%d files"}
    text = written("a.xcstrings", catalog(en=english), {"files": RUSSIAN}, catalog(en=english), "ru")
    assert text == catalog(en=english, ru=RUSSIAN)


def dump_xml(root, tag, texts):
    top = ElementTree.Element(root)
    top.text = "\n  "
    for key, text in texts.items():
        element = ElementTree.SubElement(top, tag, name=key)
        element.tail = "\n  "
        if tag == "data":
            ElementTree.SubElement(element, "value").text = text
        else:
            element.text = text.replace("\\", "\\\\").replace('"', '\\"').replace("'", "\\'").replace("\n", "\\n")
            element.text = element.text.replace("  ", " \\u0020")
    return ElementTree.tostring(top, "unicode")


def dump_po(texts, chance):
    file = polib.POFile(wrapwidth=chance.choice([20, 78]))
    file.metadata = {"Language": "de", "Content-Type": "text/plain; charset=UTF-8"}
    file.extend(polib.POEntry(msgid=key, msgstr=text, tcomment="Why") for key, text in texts.items())
    return str(file)


def dump_xliff(texts, _):
    body = ElementTree.Element("body")
    for key, text in texts.items():
        unit = ElementTree.SubElement(body, "trans-unit", id=key)
        ElementTree.SubElement(unit, "source").text = key
        ElementTree.SubElement(unit, "target").text = text
        unit.tail = "\n"
    return (
        f'<xliff><file source-language="en" target-language="de">{ElementTree.tostring(body, "unicode")}</file></xliff>'
    )


# Other programs' writers, so that the readers are not tested on their own output.
WRITERS = {
    "a.json": lambda texts, chance: json.dumps(
        texts, indent=chance.choice([None, 1, "\t"]), ensure_ascii=chance.random() < 0.5
    ),
    "a.yml": lambda texts, chance: yaml.safe_dump(
        {"de": texts},
        allow_unicode=True,
        width=30,
        default_style=chance.choice([None, "'", '"', "|"]),
        default_flow_style=chance.random() < 0.2,
    ),
    "a.properties": lambda texts, chance: javaproperties.dumps(
        texts, timestamp=False, comments="Why", ensure_ascii=chance.random() < 0.5
    ),
    "a.strings": lambda texts, _: "".join(
        f'/* Why */\n"{key}" = {json.dumps(text, ensure_ascii=False)};\n' for key, text in texts.items()
    ),
    "a.xml": lambda texts, _: dump_xml("resources", "string", texts),
    "a.resx": lambda texts, _: dump_xml("root", "data", texts),
    "a.po": dump_po,
    "a.xlf": dump_xliff,
}
PIECES = [
    "a",
    " b",
    "'",
    '"',
    "\\",
    "\n",
    ": ",
    " #",
    "=",
    "&",
    "< ",
    "é",
    "я",
    "😀",
    "/*",
    "%",
    "{",
    "]]>",
    "@",
    ",",
    "-",
]


def awkward_texts(chance, keys):
    return {key: "x" + "".join(chance.choices(PIECES, k=chance.randrange(8))) + "z" for key in keys}


@pytest.fixture(params=range(8))
def chance(request):
    return random.Random(request.param)


@pytest.mark.parametrize("name", WRITERS)
def test_writing_nothing_keeps_every_byte(name, chance):
    text = WRITERS[name](awkward_texts(chance, "abcdefgh"), chance)
    assert read(name, text, text).written({}) == text


@pytest.mark.parametrize("name", WRITERS)
def test_answers_read_back_and_every_other_byte_stays(name, chance):
    keys = [f"key{n}" for n in range(10)]
    kept = awkward_texts(chance, sorted(chance.sample(keys, 6)))
    answers = awkward_texts(chance, [key for key in keys if key not in kept])
    source = WRITERS[name](dict.fromkeys(keys, "Text"), chance).replace("de:", "en:").replace('"de":', '"en":')
    target = WRITERS[name](kept, chance)
    text = read(name, source, target).written(answers)
    assert {key: message.current for key, message in read(name, source, text).messages.items()} == kept | answers
    remaining = iter(text)
    assert all(character in remaining for character in target)


def test_an_inline_tags_attributes_are_put_back_by_code():
    tag = '<x id="N" equiv-text="{{ user.name }}"/>'
    source = xliff(f'<trans-unit id="a"><source>Hi {tag}</source></trans-unit>')
    assert f"<target>Hallo {tag}</target>" in written("a.xlf", source, {"a": 'Hallo <x id="N"/>'})
