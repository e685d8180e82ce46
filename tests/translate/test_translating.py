"""A translation, from the call to the file: what is sent, and what lands."""

import json
from pathlib import Path

import pytest
from support.chores import ENGLISH, asked, german, translate, translator, verdict
from support.product import call, commit_all, offhand, write
from support.provider import refuse

from offhand.core.call import tokens

pytestmark = pytest.mark.usefixtures("project")
GERMAN = {"hello": "Servus", "sum": "Du schuldest {total}", "bye": "Tschüss"}
LARGE = {f"key{n}": f"Hello there {{name}}, {n}" for n in range(1200)}


def save(**locales):
    write({f"{code}.json": json.dumps(texts, indent=2, ensure_ascii=False) + "\n" for code, texts in locales.items()})


def load(code):
    return json.loads(Path(f"{code}.json").read_text("utf-8"))


def test_three_new_strings_are_all_that_is_sent_and_all_that_changes(provider):
    reviewed = {key: text.replace("Hello there", "Servus") for key, text in LARGE.items()}
    save(en=ENGLISH | LARGE, de=reviewed, nl=reviewed)
    before = Path("de.json").read_text("utf-8")
    provider.play(german)
    assert translate("en.json", "de.json", "nl.json").text.startswith("OK wrote 2 files, 6 messages, +6 -0")
    assert [asked(request) for request in provider.requests] == [ENGLISH, ENGLISH]
    assert tokens(provider.requests[0].text) < 1500
    assert Path("de.json").read_text("utf-8").endswith(before[1:])


def test_existing_translations_go_along_for_their_terms(provider):
    save(en={"cart": "Your basket", "empty": "Empty the basket"}, de={"cart": "Dein Korb"})
    provider.play('{"empty": "Korb leeren"}')
    translate("en.json", "de.json")
    assert "Dein Korb" in provider.requests[0].text


@pytest.mark.parametrize(("host", "wanted"), [("api.example.com", "json_object"), ("127.0.0.1:1", "json_schema")])
def test_json_is_asked_for_by_response_format(provider, host, wanted):
    save(en=ENGLISH)
    provider.deployments = [
        {"model_name": "flash", "litellm_params": {"model": "openai/m", "api_base": f"http://{host}"}}
    ]
    provider.play(german)
    translate("en.json", "de.json")
    assert provider.requests[0].body["response_format"]["type"] == wanted


def test_an_endpoint_that_refuses_response_format_is_asked_without_it(provider):
    save(en=ENGLISH)
    provider.play(refuse(400, "response_format is not supported"), german)
    assert not translate("en.json", "de.json").failed


def test_empty_and_english_ones_are_filled_and_the_targets_own_key_stays(provider):
    save(
        en=ENGLISH | {"ok": "OK"},
        de={"own": "Eigen", "hello": "", "sum": "Offen {total}", "bye": ENGLISH["bye"], "ok": "OK"},
    )
    provider.play(german)
    translate("en.json", "de.json")
    assert list(asked(provider.requests[0])) == ["hello", "bye"]
    assert load("de") == {"own": "Eigen", "hello": "Hallo", "sum": "Offen {total}", "bye": "Bis dann", "ok": "OK"}


def test_a_receipt_with_nothing_to_do_points_to_edit(provider):
    save(en=ENGLISH, de=GERMAN)
    receipt = translate("en.json", "de.json").text
    assert receipt.startswith("OK nothing to change")
    assert 'kind="edit"' in receipt
    assert not provider.requests


@pytest.mark.parametrize(
    "remember", [lambda: commit_all("."), lambda: translate("en.json", "de.json")], ids=["git", "own"]
)
def test_a_changed_source_text_is_translated_anew(provider, remember):
    save(en=ENGLISH, de=GERMAN)
    remember()
    save(en=ENGLISH | {"hello": "Hello there!"})
    provider.play(german)
    translate("en.json", "de.json")
    assert load("de") == GERMAN | {"hello": "Hallo!"}


def test_a_source_change_that_was_committed_since_is_seen_once(provider):
    save(en=ENGLISH, de=GERMAN)
    commit_all(".")
    save(en=ENGLISH | {"hello": "Hello there!"})
    commit_all(".")
    provider.play('{"hello": "Servus"}')
    translate("en.json", "de.json")
    translate("en.json", "de.json", task="Translate what is missing")
    assert len(provider.requests) == 1


@pytest.mark.parametrize("apart", [True, False], ids=["a later commit", "the same commit"])
def test_a_commit_to_another_key_leaves_a_message_outdated(provider, apart):
    save(en=ENGLISH, de=GERMAN)
    commit_all(".")
    save(en=ENGLISH | {"hello": "Hello there!"})
    if apart:
        commit_all(".")
    save(de=GERMAN | {"bye": "Ciao"})
    commit_all(".")
    provider.play(german)
    translate("en.json", "de.json")
    assert load("de") == GERMAN | {"hello": "Hallo!", "bye": "Ciao"}


def test_a_translation_that_a_later_commit_updated_stays(provider):
    for english, reviewed in [("Hi", "Servus"), ("Good morning", "Servus"), ("Good morning", "Moin")]:
        save(en={"hello": english}, de={"hello": reviewed})
        commit_all(".")
    translate("en.json", "de.json")
    assert not provider.requests


def test_a_translation_that_somebody_updated_with_its_source_stays(provider):
    save(en=ENGLISH, de=GERMAN)
    commit_all(".")
    save(en=ENGLISH | {"hello": "Good morning"}, de=GERMAN | {"hello": "Moin"})
    translate("en.json", "de.json")
    assert not provider.requests


def test_an_undone_update_is_needed_again(provider):
    save(en=ENGLISH, de=GERMAN)
    translate("en.json", "de.json")
    save(en=ENGLISH | {"hello": "Hello there!"})
    provider.play(german)
    translate("en.json", "de.json")
    offhand("undo")
    translate("en.json", "de.json")
    assert load("de")["hello"] == "Hallo!"


@pytest.fixture
def one_bad_string(provider):
    save(en=LARGE | {"odd": "Goodbye for now, {name}"})
    provider.play(translator({"Hello there": "Hallo", "Goodbye for now, {name}": "Bis dann"}))
    return translate("en.json", "de.json")


def test_one_bad_string_is_named_and_the_rest_land(one_bad_string):
    assert verdict(one_bad_string) == "PARTIAL"
    assert "odd: it lost {name}" in one_bad_string.text
    assert list(load("de")) == list(LARGE)


def test_only_the_bad_string_is_asked_for_again(provider, one_bad_string):
    retries = [request for request in provider.requests if "refused" in request.text]
    assert [(request.model, list(asked(request))) for request in retries] == [("flash", ["odd"]), ("mimo", ["odd"])]


@pytest.mark.parametrize(
    "reply",
    [
        'Here it is:\n```json\n{"menu.open": "Öffnen", "menu.close": "Schließen"}\n```',
        '{"menu": {"open": "Öffnen", "close": "Schließen"}}',
        '{"menu.open": "Öffnen",\n"menu.close": "Schließen",\n}',
        "en:\n  menu:\n    open: Öffnen\n    close: Schließen\n",
    ],
    ids=["chatter", "nested", "broken", "whole file"],
)
def test_an_answer_in_another_shape_is_understood(provider, reply):
    write({"en.yml": "en:\n  menu:\n    open: Open\n    close: Close\n"})
    provider.play(reply)
    translate("en.yml", "de.yml")
    assert Path("de.yml").read_text("utf-8") == "de:\n  menu:\n    open: Öffnen\n    close: Schließen\n"


@pytest.mark.parametrize(
    "task", ["Fill in the missing translations", "Create the German locale with all keys", "Deutsch"]
)
@pytest.mark.parametrize(
    ("source", "target", "text"),
    [
        ("app_en.arb", "app_de.arb", '{"hello": "Hello there"}'),
        (
            "values/strings.xml",
            "values-de/strings.xml",
            '<resources><string name="hello">Hello there</string></resources>',
        ),
        ("m.properties", "m_de.properties", "hello=Hello there\n"),
        ("en.lproj/A.strings", "de.lproj/A.strings", '"hello" = "Hello there";\n'),
        ("locales/en/auth.json", "locales/de/auth.json", '{"hello": "Hello there"}'),
    ],
    ids=["arb", "android", "java", "apple", "folders"],
)
def test_each_ecosystems_names_are_seen_as_source_and_target(provider, source, target, text, task):
    write({source: text})
    provider.play(german)
    assert verdict(translate(source, target, task=task)) == "OK"
    assert "German" in provider.requests[0].text
    assert Path(target).read_text("utf-8").strip() == text.replace("Hello there", "Hallo").strip()


def test_all_locales_can_be_named_by_one_glob(provider):
    save(en=ENGLISH, de={"hello": "Servus"}, nl={"hello": "Hoi"})
    provider.play(german)
    receipt = call("delegate", task="Translate what is missing", files=["*.json"], out=["{path}"]).text
    assert receipt.startswith("OK wrote 2 files, 4 messages")


def test_a_string_catalog_gets_each_language_that_the_task_names(provider):
    write({"L.xcstrings": json.dumps({"sourceLanguage": "en", "strings": {"Hello there": {}}}, indent=2)})
    provider.play(german)
    translate("L.xcstrings", "L.xcstrings", task="Translate into German and Dutch")
    assert list(json.loads(Path("L.xcstrings").read_text("utf-8"))["strings"]["Hello there"]["localizations"]) == [
        "de",
        "nl",
    ]


def test_a_po_file_is_filled_in_place(provider):
    write({"x.po": 'msgid ""\nmsgstr "Language: de\\n"\n\nmsgid "Hello there"\nmsgstr ""\n'})
    provider.play(german)
    assert verdict(translate("x.po", "x.po", task="Fill in the missing ones")) == "OK"
    assert 'msgstr "Hallo"' in Path("x.po").read_text("utf-8")


@pytest.mark.parametrize(
    ("source", "target", "text", "reply"),
    [("a.json", "b.json", '{"a": "Day"}', '{"a": "Tag"}'), ("en.html", "de.html", "<p>Day</p>\n", "<p>Tag</p>\n")],
    ids=["unknown language", "unknown format"],
)
def test_what_cannot_be_checked_as_a_translation_is_unverified(provider, source, target, text, reply):
    write({source: text})
    provider.play(reply)
    assert verdict(translate(source, target)) == "OK unverified"


def test_a_target_that_does_not_parse_is_left_alone(provider):
    write({"en.json": json.dumps(ENGLISH), "de.json": '{"hello": "Servus"'})
    assert translate("en.json", "de.json").failed
    assert not provider.requests


def test_a_name_that_only_looks_like_a_locale_is_no_translation(provider):
    write({"data.json": '[{"name": "Ann"}]'})
    provider.play('[{"id": 1, "name": "Ann"}]')
    call("delegate", task="Add an id to each", files=["data.json"], out=["data_id.json"])
    assert "Indonesian" not in provider.requests[0].text


def test_a_remark_is_not_taken_for_a_short_page(provider):
    write({"en.md": "Hello there\n"})
    provider.play("Okay, done.")
    assert translate("en.md", "de.md").failed


def test_a_file_with_no_source_keeps_what_is_plainly_translated(provider):
    save(de={"hello": "Hello there", "long": "Das ist ein ganz normaler deutscher Satz mit vielen Wörtern."})
    provider.play(german)
    assert verdict(translate("de.json", "de.json", task="Translate the remaining English strings")) == "OK"
    assert list(asked(provider.requests[0])) == ["hello"]


def test_the_prompt_says_that_every_form_keeps_an_unnamed_count(provider):
    write({"m.pot": '#, python-format\nmsgid "%d file"\nmsgid_plural "%d files"\nmsgstr[0] ""\nmsgstr[1] ""\n'})
    provider.play('{"%d file": {"one": "%d Datei", "other": "%d Dateien"}}')
    translate("m.pot", "de.po")
    assert "Every form keeps each unnamed placeholder" in provider.requests[0].text


@pytest.mark.parametrize(
    "badge",
    [
        "[![{}](https://example.invalid/b.svg)](https://example.invalid/ci)",
        "[![{}][image]][link]",
        "![{}](https://example.invalid/badge.svg)",
        '<a href="/ci"><img alt="{}" src="https://example.invalid/badge.svg"></a>',
    ],
    ids=["linked", "reference", "bare", "html"],
)
def test_a_block_of_badges_may_stay_as_it_is(provider, badge):
    badges = "\n".join(map(badge.format, ["Build Status", "npm version", "code style"]))
    write({"a.md": f"{badges}\n\nHello there\n"})
    provider.play(german)
    assert verdict(translate("a.md", "a.de.md")) == "OK"
    assert "up to date" in translate("a.md", "a.de.md").text


def test_a_sentence_beside_a_badge_must_still_be_translated(provider):
    write({"a.md": "[![Build Status](/b.svg)](/ci) shows how the tests went\n"})
    provider.play(german)
    assert translate("a.md", "a.de.md").failed


def test_a_passage_that_the_source_has_deleted_is_removed_and_named(provider):
    write({"a.md": "# Hello there\n\nGoodbye for now\n", "a.de.md": "# Hallo\n\nBis dann\n"})
    commit_all(".")
    write({"a.md": "# Hello there\n"})
    assert "removed what the source has deleted: “Bis dann”" in translate("a.md", "a.de.md").text
    assert Path("a.de.md").read_text("utf-8") == "# Hallo\n"


def test_a_spare_passage_with_no_history_is_named_and_not_called_up_to_date(provider):
    write({"a.md": "# Hello there\n\n    run\n", "a.de.md": "# Hallo\n\n    run\n\nBis dann\n"})
    receipt = translate("a.md", "a.de.md").text
    assert "kept what the source does not have: “Bis dann”" in receipt
    assert "up to date" not in receipt


def test_a_page_that_is_out_of_step_and_has_no_history_is_left_alone(provider):
    write({"a.md": "# Hello there\n\nGoodbye for now\n", "a.de.md": "# Servus\n"})
    assert "from line 1 (the source's 1) it is ambiguous" in translate("a.md", "a.de.md").text
    assert Path("a.de.md").read_text("utf-8") == "# Servus\n"


def test_a_page_that_was_in_step_some_commits_ago_gains_its_new_passage(provider):
    write({"a.md": "# Hello there\n\n- One\n", "a.de.md": "# Servus\n\n- Eins\n"})
    commit_all(".")
    write({"a.md": "# Hello there\n\nGoodbye for now\n\n- One\n", "a.de.md": "# Servus\n\n- Eins\n\n<!-- Mine -->\n"})
    commit_all(".")
    provider.play(german)
    translate("a.md", "a.de.md")
    assert Path("a.de.md").read_text("utf-8") == "# Servus\n\nBis dann\n\n- Eins\n\n<!-- Mine -->\n"


def test_a_page_whose_lines_end_in_cr_is_not_taken_for_one_line(provider):
    Path("en.md").write_bytes(b"# Hello there\r\r```\rrun\r```\r")
    assert "end in CR alone" in translate("en.md", "de.md").text


def test_a_source_that_does_not_parse_is_named_as_the_cause(provider):
    write({"en.json": "```json\n{}\n```\n"})
    assert "its source cannot be read" in translate("en.json", "de.json").text


def test_json_whose_lines_end_in_cr_is_translated(provider):
    Path("en.json").write_bytes(b'{\r"a": "Hello there"\r}\r')
    provider.play(german)
    assert verdict(translate("en.json", "de.json")) == "OK"


def test_a_batch_that_is_mostly_in_another_language_is_refused(provider):
    labels = """Accueil Paramètres Profil Déconnexion Connexion Rechercher Annuler Enregistrer Supprimer Modifier Fermer
        Ouvrir Suivant Précédent Aide Compte Panier Commandes Adresse Paiement Livraison Facture Télécharger Partager
        Imprimer Envoyer Répondre Archiver Notifications Sécurité Langue Thème Version Options Documents Images Messages
        Contacts Services Total Description Date Format Position Configuration Installation Application"""
    french = labels.split()
    save(en={f"key{n}": "Open" for n in range(len(french))})
    provider.play(json.dumps({f"key{n}": word for n, word in enumerate(french)}))
    assert "it is in French, not in German" in translate("en.json", "de.json").text
    assert not Path("de.json").exists()


@pytest.mark.parametrize(
    ("answer", "checked"),
    [("Speichern ging nicht", "script"), ("Deine Änderungen konnten leider nicht gespeichert werden.", "language")],
)
def test_the_language_counts_as_checked_only_where_it_was_recognised(provider, answer, checked):
    save(en={"a": "Your changes could not be saved"})
    provider.play(json.dumps({"a": answer}))
    receipt = translate("en.json", "de.json")
    assert verdict(receipt) == "OK"
    assert f"placeholders, {checked}" in receipt.text


@pytest.mark.parametrize("existing", [None, b"a=Caf\xe9\n", b"a=Bistro\n"], ids=["new", "latin-1", "ascii"])
def test_a_latin_1_properties_file_stays_one(provider, existing):
    Path("m.properties").write_bytes(b"a=Caf\xe9\nb=Hello there\n")
    if existing:
        Path("m_de.properties").write_bytes(existing)
    provider.play(translator({"Hello there": "Grüß dich – 😀"}))
    assert verdict(translate("m.properties", "m_de.properties")) == "OK"
    first_line = existing or b"a=Caf\xe9\n"
    assert Path("m_de.properties").read_bytes() == first_line + b"b=Gr\xfc\xdf dich \\u2013 \\ud83d\\ude00\n"


def test_placeholders_in_the_task_excuse_no_edit_that_loses_one(provider):
    save(de={"sum": "Du schuldest {total}"})
    provider.play('{\n  "sum": "Sie schulden etwas"\n}')
    assert "it lost {total}" in translate("de.json", "de.json", task="More formal; keep {total}", kind="edit").text
    assert load("de") == {"sum": "Du schuldest {total}"}
