"""A Markdown page as a catalogue."""

import random

import pytest

from offhand.core.errors import DelegateError
from offhand.translate import catalogues, languages, messages
from offhand.translate.catalogues.catalogue import Origins, Pair

WORDS = {"Prices": "Preise", "Tea": "Tee", "Cake": "Kuchen", "Milk": "Milch", "See": "Siehe", "Care": "Vorsicht"}


def german(text):
    for word, translation in WORDS.items():
        text = text.replace(word, translation)
    return text


def read(source, target="", name="a.md", code="de", **more):
    return catalogues.read(Pair(name, source, target, languages.parse(code), **more))


def translated(source, target="", **more):
    page = read(source, target, **more)
    needed = [message for message in page.messages.values() if message.outdated or not message.current]
    answers = {message.id: messages.accepted(page, message, german(message.source)) for message in needed}
    return catalogues.write(page, answers)


@pytest.mark.parametrize(
    ("name", "page", "prose"),
    [
        ("a.md", "---\ntitle: Tea\nslug: Tea\n---\n# Cake {#Cake}\n\n```\nTea\n```\n", ["Tea", "Cake"]),
        ("a.md", ":::warning\nTea\n:::\n\n::: tip Care\nMilk\n:::\n", ["Tea", "Care", "Milk"]),
        ("a.md", "> [!NOTE]\n> Tea\n> Milk\n\n- [x] Cake\n\n[a]: /Tea\n", ["Tea\nMilk", "Cake"]),
        ("a.md", "| Tea | 1 |\n|---|---|\n| `Tea` | Cake |\n", ["Tea", "Cake"]),
        (
            "a.md",
            '<p align="center">\n  <img src="Tea.png" alt="Cake">\n  Milk\n</p>\n\n<!-- Tea -->\n',
            ["Cake", "Milk"],
        ),
        ("a.md", '!!! note "Care"\n\n    Tea\n', ["Care", "Tea"]),
        ("a.mdx", 'import Tea from "./Tea";\n\n<Tea\n  title="Cake"\n  n={1}\n>\n    Milk\n</Tea>\n', ["Cake", "Milk"]),
    ],
    ids=range(7),
)
def test_only_prose_is_sent(name, page, prose):
    assert [message.source for message in read(page, name=name).messages.values()] == prose


@pytest.mark.parametrize(
    "answer",
    ["Nimm `y` [hier](/a)", "Nimm `x` [hier](/b)", "Nimm `x` hier", "# Nimm `x` [hier](/a)", "Nimm `x`\n\n[hier](/a)"]
    + ["Nimm **`x` [hier](/a)", "Nimm `x` hier](/a)"],
)
def test_a_passage_keeps_its_code_links_and_shape(answer):
    page = read("Use `x` [here](/a)\n")
    with pytest.raises(messages.Refused):
        messages.accepted(page, page.messages["1"], answer)


def test_a_link_follows_its_translated_heading():
    assert translated("See [it](#prices).\n\n## Prices\n") == "Siehe [it](#preise).\n\n## Preise\n"


def test_a_heading_that_another_page_links_to_keeps_its_old_name():
    assert translated("## Prices\n", linked=frozenset(["prices"])) == '## Preise<a id="prices"></a>\n'


def test_a_short_reference_link_keeps_its_label():
    assert read("See [tea].\n\n[tea]: /t\n").messages["1"].source == "See [tea][tea]."


def test_a_translators_own_markup_stays():
    target = '<div dir="rtl">\n\n# شاي\n\nCake\n\n</div>\n'
    page = read("# Tea\n\nCake\n", target, code="ar")
    assert catalogues.write(page, {"2": "كعك"}) == target.replace("Cake", "كعك")


def test_a_new_section_is_put_in_its_place():
    target = "# Grüntee\n\nEins.\n\n### Torte\n"
    origins = history("# Tea\n\nOne.\n\n### Cake\n", target)
    page = translated("# Tea\n\nOne.\n\n## Milk\n\n```\nrun\n```\n\n### Cake\n", target, origins=origins)
    assert page == "# Grüntee\n\nEins.\n\n## Milch\n\n```\nrun\n```\n\n### Torte\n"


def test_an_ambiguous_page_is_named_as_such():
    with pytest.raises(DelegateError, match="ambiguous"):
        read("Tea.\n\nMilk.\n\nCake.\n", "Eins.\n\nZwei.\n")


def history(source, target):
    origins = Origins()
    origins.add_all(read(source, target).origins())
    return origins


def test_history_settles_which_passage_is_new_and_which_has_changed():
    target = "Eins.\n\nZwei.\n\n```\nold\n```\n"
    origins = history("Tea.\n\nCake.\n\n```\nold\n```\n", target)
    page = translated("Milk.\n\nTea.\n\nCake!\n\n```\nnew\n```\n", target, origins=origins)
    assert page == "Milch.\n\nEins.\n\nKuchen!\n\n```\nnew\n```\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Tea\n\nCake\n\nMilk\n", "Tea\n\nMilk\n"),
        ("Tea\n\nCake\n\nMilk\n", "Milk\n"),
        ("Tea\n\nCake\n\nMilk\n", "Tea\n"),
        ("Tea\n\nCake\n", "# Milk\n\nCake\n"),
        ("Tea\n\n- Cake\n- Milk\n", "Tea\n\n- Milk\n"),
        ("- Cake\n- Milk\n\nTea\n", "- Cake\n\nTea\n"),
        ("Tea\n\n## Cake\n\n```\nrun\n```\n\nMilk\n", "Tea\n\nMilk\n"),
        (":::note\nTea\n:::\n\nSee\n\n:::note\nCake\n:::\n", ":::note\nTea\n:::\n\nSee\n"),
        ("| Tea |\n|---|\n| Cake |\n| Milk |\n", "| Tea |\n|---|\n| Milk |\n"),
    ],
    ids=range(9),
)
def test_what_the_source_has_deleted_goes(before, after):
    assert translated(after, german(before), origins=history(before, german(before))) == german(after)


def test_a_translators_own_passage_stays_when_its_neighbour_goes():
    origins = history("# Tea\n\nCake\n", "# Tee\n\nKuchen\n")
    assert translated("# Tea\n", "# Tee\n\nKuchen\n\nEigenes\n", origins=origins) == "# Tee\n\nEigenes\n"


def test_a_refused_heading_is_needed_again():
    page = read("# Tea\n\nCake\n")
    target = catalogues.write(page, {"2": "Kuchen"}, refused=["1"])
    assert translated("# Tea\n\nCake\n", target, origins=page.pair.origins) == "# Tee\n\nKuchen\n"


BLOCKS = ["# Tea", "Tea\nMilk", "```\na\n\n# b\n```", "- Tea\n\n  Cake", "> Milk\n> Tea", "| Tea |\n|---|\n| Cake |"]
BLOCKS += ["---", "<div>\nMilk\n</div>", ":::note\nCake\n:::", "1. Tea\n   Milk\n2. Cake", "Cake\n===", "<!-- x -->"]


@pytest.mark.parametrize("seed", range(25))
def test_all_but_the_prose_is_kept_to_the_byte(seed):
    source = "\n\n".join(["Tea", *random.Random(seed).choices(BLOCKS, k=12)]) + "\n"
    assert translated(source) == german(source)
    assert translated(source, german(source)) == german(source)


def test_a_new_first_item_joins_its_list():
    assert translated("- Milk\n- Tea\n", "- Tee\n", origins=history("- Tea\n", "- Tee\n")) == "- Milch\n- Tee\n"


def test_front_matter_on_one_line_is_named_as_the_cause():
    with pytest.raises(DelegateError, match="front matter"):
        read("---\n{title: Tea, description: Cake}\n---\n")


def test_a_hyphen_for_a_leading_dash_starts_no_list():
    page = read("— Tea\n")
    assert messages.accepted(page, page.messages["1"], "- Tee") == "— Tee"
