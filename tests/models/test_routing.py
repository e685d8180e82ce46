"""The router picks a lane from the instruction, the input files and the size."""

import re

import pytest

from offhand.models.routing import LONG, route


@pytest.mark.parametrize(
    ("task", "alias"),
    [
        ("Rewrite this more simply: fn double(n: u8) -> u8 { n + n }", "deepseek"),
        ("Rewrite my parser in Rust", "deepseek"),
        ("Write a LinkedIn post about our move", "flash"),
        ("Weigh the pros and cons of leasing the van", "mimo"),
        ("Write a function to classify parcels by weight.", "deepseek"),
        ("Delete every empty folder below the build directory", "deepseek"),
        ("写一个函数，合并两个有序列表", "deepseek"),
        ("A crate holds 18 jars and a van holds 40 crates. How many jars fit in three vans?", "mimo"),
        ("Ines arrived before Omar. Omar arrived before Pia. Who came last?", "mimo"),
        ("一箱有24瓶水，喝掉9瓶，还剩多少瓶？", "mimo"),
        ("Translate into Dutch: The lift is out of order.", "flash"),
        ("Put these in alphabetical order: plum, fig, date", "flash"),
        ("给新开的面包店想句宣传语", "qwen"),
        ("Draft a note in Chinese to thank our landlord.", "qwen"),
    ],
)
def test_each_kind_of_task_has_its_lane(task: str, alias: str) -> None:
    assert route(task).alias == alias


@pytest.mark.parametrize(
    "task",
    [
        "Summarise the rules for booking a business class seat",
        "Summarise this talk on Python: it began as a holiday project.",
        "Proofread: The function room holds 80 guests and 12 tables. How many are comming?",
        "Translate to French: Write a program that sorts an array.",
    ],
)
def test_stray_words_do_not_turn_a_chore_into_code_or_maths(task: str) -> None:
    assert route(task).alias == "flash"


def test_japanese_prose_is_not_taken_for_chinese() -> None:
    assert route("京都の紅葉について短い随筆を書いてください。").alias != "qwen"


def test_long_prose_is_a_long_document_whatever_words_it_holds() -> None:
    assert route("The function of a hedge is to shelter the field. " * 12_500) == LONG


def test_task_and_files_count_together_towards_long() -> None:
    task = "Summarise: " + "word " * 50_000
    assert route(task, ["notes.txt"], 100_000).alias == "flash"
    assert route(task, ["notes.txt"], 200_000).alias == "kimi"


@pytest.mark.parametrize(
    ("task", "files", "alias"),
    [
        ("Add docstrings", ["src/cart.py"], "deepseek"),
        ("Make the names clearer", ["notes.md", "web/Cart.TSX"], "deepseek"),
        ("Make the names clearer", ["notes.md"], "flash"),
        ("Translate the strings in this file to Polish", ["locales/en.json"], "flash"),
        ("Translate to German", ["locales/en.ts"], "flash"),
        ("Translate to Spanish", ["docs/python.md"], "flash"),
        ("Summarise the errors", ["build.log"], "flash"),
        ("Shorten each file", ["cart.py.txt"], "flash"),
    ],
)
def test_source_files_lean_to_code_and_other_files_do_not(task: str, files: list[str], alias: str) -> None:
    assert route(task, files, 5_000).alias == alias


@pytest.mark.parametrize("unit", ["", " ", "\n", "a", "1", "(", ". ", "write ", "translate ", "写", "\ud800"])
def test_patterns_see_only_a_bounded_part_of_hostile_input(unit: str, monkeypatch: pytest.MonkeyPatch) -> None:
    # Measuring what the patterns are given, rather than a clock, keeps this steady on a busy machine.
    lengths: list[int] = []

    def measured(real):
        def call(pattern, text, **options):
            lengths.append(len(text))
            assert len(text) <= 1_000
            return real(pattern, text, **options)

        return call

    with monkeypatch.context() as patch:
        for name in ("search", "findall", "split"):
            patch.setattr(re, name, measured(getattr(re, name)))
        route(unit * 39_000, [unit * 39_000])
    assert 0 < sum(lengths) < 10_000
