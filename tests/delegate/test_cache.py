"""An answer that was paid for is not paid for again."""

import asyncio
import json
import threading
from pathlib import Path

import pytest
from support.chores import ENGLISH, asked, edit, german, shown, translate
from support.product import call, call_with, connect, eventually, offhand, write

pytestmark = pytest.mark.usefixtures("project")


def read_log(**arguments):
    return call("delegate", **{"task": "What failed?", "files": ["a.log"]} | arguments)


def test_the_same_question_about_the_same_bytes_is_asked_once(provider):
    write({"a.log": "disk full\n"})
    provider.play("The disk.", "Something else.")
    read_log()
    assert read_log().text.startswith("The disk.")
    assert len(provider.requests) == 1


@pytest.mark.parametrize(
    ("text", "arguments"), [("no route\n", {}), ("disk full\n", {"task": "Why?"}), ("disk full\n", {"model": "kimi"})]
)
def test_other_bytes_another_task_or_another_model_is_asked_anew(provider, text, arguments):
    write({"a.log": "disk full\n"})
    read_log()
    write({"a.log": text})
    read_log(**arguments)
    assert len(provider.requests) == 2


def test_an_answer_from_the_cache_says_how_to_get_a_fresh_one(provider):
    write({"a.log": "disk full\n"})
    read_log()
    assert "cached: reword the task for a fresh answer" in read_log().text


@pytest.mark.parametrize(
    ("task", "out", "reply"),
    [("Translate", "de.json", german), ("Describe it", "a.md", "Three texts.\n")],
    ids=["translation", "new file"],
)
def test_a_deleted_output_is_asked_for_again(provider, task, out, reply):
    write({"en.json": json.dumps(ENGLISH)})
    provider.play(reply)
    translate("en.json", out, task=task)
    Path(out).unlink()
    translate("en.json", out, task=task)
    assert len(provider.requests) == 2


def test_an_output_that_is_still_there_is_not_asked_for_again(provider):
    write({"en.json": json.dumps(ENGLISH)})
    provider.play("Three texts.\n")
    translate("en.json", "a.md", task="Describe it")
    translate("en.json", "a.md", task="Describe it")
    assert len(provider.requests) == 1


def test_a_deleted_message_is_asked_for_again(provider):
    write({"en.json": json.dumps(ENGLISH)})
    provider.play(german)
    translate("en.json", "de.json")
    write({"de.json": '{"hello": "Hallo", "bye": "Bis dann"}'})
    translate("en.json", "de.json")
    assert list(asked(provider.requests[-1])) == ["sum"]


@pytest.mark.parametrize(("note", "requests"), [("A greeting", 1), ("Be formal", 2)])
def test_a_translation_that_could_not_land_is_kept_until_its_note_changes(provider, note, requests):
    def save(description):
        write({"a_en.arb": json.dumps({"hello": "Hello there", "@hello": {"description": description}})})

    def while_somebody_saves(request):
        write({"a_de.arb": "{}"})
        return german(request)

    save("A greeting")
    provider.play(while_somebody_saves, german)
    assert translate("a_en.arb", "a_de.arb").failed
    save(note)
    translate("a_en.arb", "a_de.arb")
    assert len(provider.requests) == requests


def test_a_hit_passes_the_checks_again(provider, home):
    provider.play("x = 2\n")
    edit("a.py", "x = 1\n")
    for kept in home.glob(".local/state/offhand/answers/*"):
        kept.write_text(kept.read_text("utf-8").replace("x = 2", "x = ("))
    edit("a.py", "x = 1\n")
    assert Path("a.py").read_text("utf-8") == "x = 2\n"
    assert len(provider.requests) == 2


def test_undoing_an_edit_drops_its_answer(provider):
    provider.play("x = 2\n", "x = 3\n")
    edit("a.py", "x = 1\n")
    offhand("undo")
    edit("a.py", "x = 1\n")
    assert Path("a.py").read_text("utf-8") == "x = 3\n"


def test_undoing_a_translation_drops_its_answers(provider):
    write({"en.json": json.dumps(ENGLISH)})
    provider.play(german)
    translate("en.json", "de.json")
    offhand("undo")
    translate("en.json", "de.json")
    assert len(provider.requests) == 2


def test_a_repeated_edit_keeps_its_doubt(provider):
    provider.play("x = 2\n")
    edit("a.py", "x = 1\n")
    assert edit("a.py", "x = 2\n").text.startswith("OK unverified nothing to change")


def test_a_cancelled_call_resumes(provider):
    write({f"m{n}.py": f"x = {n}\n" for n in range(8)})
    arguments = {"task": "Add a header", "files": ["*.py"], "out": ["{path}"]}
    four = threading.Semaphore(4)

    def with_header(request):
        return f"# Header\n{shown(request)}"

    def edited():
        return sum(path.read_text("utf-8").count("# Header") for path in Path().glob("*.py"))

    async def cancel_after_four():
        async with connect() as client:
            running = asyncio.create_task(call_with(client, "delegate", **arguments))
            await asyncio.to_thread(eventually, lambda: edited() == 4 and len(provider.requests) == 8)
            running.cancel()

    provider.play(lambda request: with_header(request) if four.acquire(False) else request.hung_up() and None)
    asyncio.run(cancel_after_four())
    provider.play(with_header)
    call("delegate", **arguments)
    assert edited() == 8
    assert len(provider.requests) == 4
