"""The savings page."""

import json
import time
from html.parser import HTMLParser
from pathlib import Path

import pytest
from support.product import offhand, write

from offhand.core.call import Usage


def row(days_ago, kind, avoided, model="flash", billing="paid"):
    usage = Usage(model, billing, requests=2, attempts=4, rejected=1, usd=0.25, seconds=5)
    spent = 0.25 if billing == "paid" else 0
    money = {"avoided_usd": avoided, "overhead_usd": 0.5, "spent_usd": spent}
    rest = {"ok": True, "read_tok": 1, "written_tok": 1, "models": [vars(usage)]}
    return {"v": 1, "ts": time.time() - days_ago * 86400, "kind": kind} | money | rest


class Page(HTMLParser):
    def __init__(self, *rows):
        super().__init__()
        self.tags = []
        self.texts = []
        Path("ledger").write_text("".join(json.dumps(row) + "\n" for row in rows))
        assert offhand("savings", "ledger", "--html", "page.html").returncode == 0
        self.feed(Path("page.html").read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts.append(text)


@pytest.fixture
def page():
    return Page(row(0, "write", 5.75), row(1, "pasted", 0), row(2, "implement", 2.5, "codex", "subscription"))


def test_each_day_is_a_bar_of_gain_or_loss(page):
    assert [attributes["class"] for tag, attributes in page.tags if tag == "rect"] == ["gain", "loss", "gain"]


def test_the_page_shows_the_total_the_models_and_the_billing(page):
    assert {"$6.25 saved", "2.5 s", "25%", "Subscription (at list price, not spent)"} <= set(page.texts)


def test_the_page_has_each_tools_net(page):
    assert page.texts[page.texts.index("delegate") + 1] == "$4.25"


def test_the_page_names_the_kinds_that_lose_money(page):
    assert "These lose money: Chores: pasted input." in page.texts


def test_ledger_text_stays_text_and_nothing_is_fetched():
    hostile = '<script src="x"></script>\ud83d'
    page = Page(row(0, hostile, 0, hostile, "<img src=x>"))
    assert '<script src="x"></script>?' in page.texts
    assert not [tag for tag, attributes in page.tags if tag == "script" or attributes.keys() & {"src", "href"}]


def test_an_empty_ledger_gives_a_page_that_says_so():
    assert "No calls yet" in Page().texts


def test_the_page_replaces_an_earlier_page():
    assert "No calls yet" in Page().texts
    assert "$5.00 saved" in Page(row(0, "write", 5.75)).texts


def test_the_page_replaces_no_other_file():
    write({"ledger": json.dumps(row(0, "write", 5.75)) + "\n"})
    ledger = Path("ledger").read_bytes()
    refused = offhand("savings", "--html", "ledger")
    assert refused.returncode == 1
    assert "not a savings page" in refused.stderr
    assert Path("ledger").read_bytes() == ledger


def test_a_missing_folder_for_the_page_is_named():
    assert "no folder missing" in offhand("savings", "--html", "missing/page.html").stderr
