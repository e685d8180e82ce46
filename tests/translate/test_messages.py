"""The checks on a translated message."""

import json

import pytest

from offhand.translate import catalogues, languages, messages
from offhand.translate.catalogues.catalogue import Pair

ICU = "{n, plural, one {# file} other {# files of {owner}}}"
FILES = {"file_one": "One file", "file_other": "{{count}} files"}


def refused(source, answers, code="pl"):
    catalogue = catalogues.read(Pair("a.json", json.dumps(source), language=languages.parse(code)))
    return messages.judge(catalogue, list(catalogue.messages.values()), answers)[1]


GOOD_AND_BAD = [
    ("pl", "Hi %(name)s, %(n)d", "%(n)d, cześć %(name)s", "Cześć %(imię)s, %(n)d"),
    ("pl", "%s of %s", "%2$s z %1$s", "%s z"),
    ("de", "%d files in %s", "In %2$s: %1$d Dateien", "In %s: %d Dateien"),
    ("de", "%d of %@", "%1$d von %2$@", "%1$d von %@"),
    ("de", "%lld items", "%lld Teile", "%d Teile"),
    ("de", "%d%% done", "%d %% fertig", "%d % fertig"),
    ("pl", "%{count} new", "%{count} nowe", "%{liczba} nowe"),
    ("pl", "Hi {{name}}", "Cześć {{ name }}", "Cześć {name}"),
    ("pl", "Hi {0}, {1:N2}", "{1:N2}, cześć {0}", "Cześć {0}, {2:N2}"),
    ("pl", "Hi {name}", "Cześć {name}", "Cześć {name}}"),
    ("pl", "Hi", "Cześć", "Cześć {name}"),
    ("pl", "Hi ${name}", "Cześć ${name}", "Cześć {name}"),
    ("pl", "Hi %name%", "Cześć %name%", "Cześć %imie%"),
    ("pl", "Hi $USER$", "Cześć $USER$", "Cześć $UZYTKOWNIK$"),
    ("pl", "The :attribute is bad", "Pole :attribute jest złe", "Pole :atrybut jest złe"),
    ("pl", "Open %1", "Otwórz %1", "Otwórz"),
    ("pl", "See $t(help)", "Zobacz $t(help)", "Zobacz $t(pomoc)"),
    ("pl", "See @:help.title", "Zobacz @:help.title", "Zobacz @:pomoc.tytul"),
    ("pl", 'Go <a href="/x">up</a>', 'Idź <a href="/x">wyżej</a>', 'Idź <a href="/y">wyżej</a>'),
    ("pl", "Go <0>up</0>", "Idź <0>wyżej</0>", "Idź </0>wyżej<0>"),
    ("pl", "100% sure <b>now</b>", "100%ige <b>teraz</b>", "100% pewne teraz"),
    ("de", "%B %d", "%e. %B", "%B"),
    ("fr", "%H:%M", "%Hh %Mmin", "%Hh"),
    ("de", "From 36 to 220 (default 220)", "36 bis 220 (sonst 220)", "36 bis 220 (sonst 280)"),
    ("de", "Wait 30 days", "Warte 30 Tage", "Warte 60 Tage"),
    ("ja", ICU, "{owner} の {n} 件", "{owner} の件"),
    ("ja", ICU, "{n, plural, other {{owner} の #}}", "{n, plural, other {{owner} の #}"),
    ("de", ICU, "{n, plural, one {eine} other {# von {owner}}}", "{n, plural, eins {eine} other {# von {owner}}}"),
    (
        "ru",
        "{n} files",
        "{n, plural, one {# файл} few {# файла} many {# файлов} other {# файла}}",
        "{n, plural, one {# файл} other {# файлов}}",
    ),
    ("de", "{k, select, a {A} other {B}}", "{k, select, a {X} other {Y}}", "{k, select, b {X} other {Y}}"),
    ("ru", "%d file|%d files", "%d файл|%d файла|%d файлов", "%s файл|%s файла|%s файлов"),
    ("de", "<b>a</b> to <b>b</b> of <b>c</b>", "<b>a</b> bis <b>b</b> von <b>c</b>", "<b>a bis <b>b</b> von <b>c</b>"),
    ("de", "more ${all ? 'or equal' : ''}", "mehr ${all ? 'oder gleich' : ''}", "mehr ${alle ? 'oder gleich' : ''}"),
    ("de", "Save", "Speichern", "Here is the translation: Speichern"),
    ("de", "Save", "Speichern", "Hier ist die Übersetzung: Speichern"),
    ("de", "Done. You can now close it.", "Fertig. Jetzt kann es zu.", "Fertig. You can now close it."),
    ("de", "Save all files", "Alles speichern", "Alles speichern " * 5),
    ("zh-Hant", "Copy the proxy command", "複製終端代理指令至剪貼簿", "プロキシコマンドをコピー"),
    ("de", "Save", "Speichern", "保存"),
    ("ru", "Save", "Сохранить", "Speichern"),
    ("ru", "Save", "Сохранить", "Сох保存"),
    ("ar", "Save", "حفظ", "Сохранить"),
    ("de", "Save your changes first", "Erst speichern", "Save your changes first."),
    (
        "de",
        "Save",
        "Speichern",
        "Speichern. This is the German word for saving a file, which I chose for you with care.",
    ),
    (
        "de",
        "Deleting your account removes all of your files, and it cannot be undone.",
        "Das löscht alle Dateien für immer.",
        "Löschen",
    ),
]


@pytest.mark.parametrize(("code", "source", "good"), [row[:3] for row in GOOD_AND_BAD], ids=range(len(GOOD_AND_BAD)))
def test_a_sound_answer_passes(code, source, good):
    assert refused({"k": source}, {"k": good}, code) == {}


@pytest.mark.parametrize(("code", "source", "good", "bad"), GOOD_AND_BAD, ids=range(len(GOOD_AND_BAD)))
def test_a_damaged_answer_is_refused(code, source, good, bad):
    assert list(refused({"k": source}, {"k": bad}, code)) == ["k"]


def test_another_language_in_the_same_script_is_refused():
    source = {"k": "Your changes could not be saved, please try again later."}
    french = "Vos modifications n'ont pas pu être enregistrées, veuillez réessayer plus tard."
    assert "French" in refused(source, {"k": french}, "de")["k"]


def test_names_addresses_and_ok_may_stay():
    same = {"a": "OK", "b": "GitHub", "c": "Google Play Store", "d": "https://example.com/a", "e": "Spotify"}
    assert refused(same | {"f": "Save"}, same | {"f": "Speichern"}, "de") == {}


def test_a_third_left_in_english_is_refused():
    source = {"a": "Save changes", "b": "Open file", "c": "Close window"}
    assert list(refused(source, {"a": "Speichern", "b": "Open file", "c": "Schließen"}, "de")) == ["b"]


def test_the_source_again_is_no_translation():
    source = {"a": "Save", "b": "Cancel"}
    assert list(refused(source, source, "de")) == ["a", "b"]


RUSSIAN = {"one": "{{count}} файл", "few": "{{count}} файла", "many": "{{count}} файлов", "other": "{{count}} файла"}


@pytest.mark.parametrize(
    ("code", "forms", "passes"),
    [
        ("ru", RUSSIAN, True),
        ("ru", {form: RUSSIAN[form] for form in ("one", "few", "many")}, True),
        ("ru", {"one": RUSSIAN["one"], "other": RUSSIAN["many"]}, False),
        ("ru", RUSSIAN | {"one": "Один файл"}, False),
        ("de", {"one": "Eine Datei", "other": "{{count}} Dateien"}, True),
        ("de", {"one": "Eine Datei", "other": "Dateien"}, False),
        ("fr", {"one": "Un fichier", "other": "{{count}} fichiers"}, True),
        ("ja", {"other": "{{count}} 件"}, True),
    ],
)
def test_a_plural_has_its_languages_forms(code, forms, passes):
    assert (refused(FILES, {"file": forms}, code) == {}) == passes


@pytest.mark.parametrize(
    ("source", "target", "codes"),
    [
        ("en.json", "pt-BR.json", ("en", "pt-BR")),
        ("res/values/s.xml", "res/values-pt-rBR/s.xml", ("", "pt-BR")),
        ("res/values/s.xml", "res/values-b+sr+Latn/s.xml", ("", "sr-Latn")),
        ("Base.lproj/a.strings", "zh-Hans.lproj/a.strings", ("", "zh-Hans")),
        ("my_en.arb", "my_de.arb", ("en", "de")),
        ("R.resx", "R.ja-JP.resx", ("", "ja-JP")),
        ("en/LC_MESSAGES/d.po", "sr@latin/LC_MESSAGES/d.po", ("en", "sr@latin")),
        ("docs/a.md", "docs/ar/a.md", ("", "ar")),
        ("src/a.md", "doc/a.md", None),
        ("en/a.json", "de/b.json", None),
    ],
)
def test_paths_name_their_languages(source, target, codes):
    both = languages.between(source, target)
    assert (both and tuple(language.code for language in both)) == codes


@pytest.mark.parametrize(
    ("task", "codes"),
    [
        ("Translate it from French into Brazilian Portuguese and German", ["pt-BR", "de"]),
        ("Translate to de, ja and ru.", ["de", "ja", "ru"]),
        ("Translate this, and polish the wording as it is to be read", []),
    ],
)
def test_a_task_names_its_languages(task, codes):
    assert [language.code for language in languages.named_in(task)] == codes


def test_a_name_with_decomposed_accents_may_stay():
    name = "Ze\u0301lie Be\u0301ranger"
    assert refused({"a": name}, {"a": name}) == {}
