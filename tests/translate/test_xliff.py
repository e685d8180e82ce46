"""Which unit of an XLIFF translation stands for which unit of its source."""

from pathlib import Path
from xml.etree import ElementTree

import pytest
from support.chores import german, translate, verdict
from support.product import commit_all, write

pytestmark = pytest.mark.usefixtures("project")


def version_1(code, units):
    unit = "<trans-unit {}><source>{}</source><target>{}</target></trans-unit>\n"
    body = "".join(unit.format(*parts) for parts in units)
    return f'<xliff><file source-language="en" target-language="{code}"><body>\n{body}</body></file></xliff>\n'


def version_2(code, units):
    unit = "<unit {}><segment><source>{}</source><target>{}</target></segment></unit>\n"
    body = "".join(unit.format(*parts) for parts in units).replace("resname", "name")
    return f'<xliff version="2.0" srcLang="en" trgLang="{code}"><file>\n{body}</file></xliff>\n'


@pytest.fixture(params=[version_1, version_2])
def save(request, provider):
    provider.play(german)
    return lambda code, *units: write({f"m.{code}.xlf": request.param(code, units)})


def units():
    root = ElementTree.fromstring(Path("m.de.xlf").read_bytes())
    return {(unit.get("id"), unit.findtext(".//target")) for unit in root.iterfind(".//*[@id]")}


def run():
    return translate("m.en.xlf", "m.de.xlf")


def test_units_whose_ids_differ_are_paired_by_their_source_text(save, provider):
    save("en", ('id="1"', "hi", "Hello there"), ('id="2"', "bye", "Goodbye for now"))
    save("de", ('id="1"', "bye", "Tschüss"), ('id="2"', "hi", "Servus"))
    assert run().text.startswith("OK nothing to change")
    assert not provider.requests


def test_a_new_unit_gets_an_id_that_is_free(save):
    save("en", ('id="1"', "hi", "Hello there"), ('id="2"', "bye", "Goodbye for now"))
    save("de", ('id="1"', "bye", "Tschüss"))
    assert verdict(run()) == "OK"
    assert units() == {("1", "Tschüss"), ("1-2", "Hallo")}


def test_a_resname_pairs_units_whose_source_text_has_changed(save):
    save("en", ('id="1" resname="hi"', "Hello there", ""), ('id="2"', "Yes", ""))
    save("de", ('id="2" resname="hi"', "Hi", "Servus"), ('id="1"', "Yes", "Ja"))
    run()
    assert units() == {("2", "Hallo"), ("1", "Ja")}


def test_units_with_other_resnames_are_other_messages(save):
    save("en", ('id="1" resname="a"', "Hello there", ""))
    save("de", ('id="2" resname="b"', "Hello there", "Servus"))
    run()
    assert units() == {("1", "Hallo"), ("2", "Servus")}


def test_an_id_alone_overwrites_nothing_and_is_named(save):
    save("en", ('id="1"', "Hello there", ""))
    save("de", ('id="1"', "Yes", "Ja"))
    assert verdict(run()) == "OK unverified"
    assert units() == {("1", "Ja"), ("1-2", "Hallo")}


def test_an_id_counts_where_history_shows_that_its_text_changed(save):
    save("en", ('id="1"', "Hi", ""))
    save("de", ('id="1"', "Hi", "Servus"))
    commit_all(".")
    save("en", ('id="1"', "Hello there", ""))
    assert verdict(run()) == "OK"
    assert units() == {("1", "Hallo")}


@pytest.mark.parametrize("english", ['id="1"', 'id="1" resname="hi"'])
def test_a_source_that_is_a_mere_key_is_paired_with_that_resname(save, provider, english):
    save("en", (english, "hi", "Hello there"))
    save("de", ('id="1" resname="hi"', "Hello there", "Servus"))
    assert run().text.startswith("OK nothing to change")
    assert not provider.requests
