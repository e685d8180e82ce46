"""Which files a chore writes, and from which source."""

from pathlib import Path

import pytest
from support.product import call, write

from offhand.project import consent

pytestmark = pytest.mark.usefixtures("project")


def test_two_jobs_with_one_target_are_refused(provider):
    write({"a/x.md": "a", "b/x.md": "b"})
    assert "Two jobs" in call("delegate", task="Do", files=["*/x.md"], out=["out/{name}"]).text
    assert not provider.requests


def test_a_folder_as_the_target_gets_a_suggestion(provider):
    write({"a/x.md": "a", "b/x.md": "b"})
    assert "Did you mean out/{name}?" in call("delegate", task="Do", files=["*/x.md"], out=["out/"]).text
    assert not provider.requests


@pytest.mark.parametrize(
    ("files", "out"),
    [(["README.md", "GLOSSARY.md"], "README.de.md"), (["LIESMICH.md", "GLOSSARY.md"], "LIESMICH.md")],
)
def test_a_glossary_is_never_taken_for_the_source(provider, files, out):
    write({files[0]: "# Hello there\n", files[1]: "- cart: Korb\n- `sum`: Summe\n"})
    provider.play("# Hallo\n")
    call("delegate", task="Translate into German", files=files, out=[out])
    assert Path(out).read_text("utf-8") == "# Hallo\n"


def test_a_file_that_offhand_created_is_overwritten_unread(provider):
    provider.play("first", "second")
    assert not call("delegate", task="Write", out=["a.txt"]).failed
    assert not call("delegate", task="Write", out=["a.txt"]).failed


def test_a_file_that_the_user_changed_since_is_not_overwritten_unread(provider):
    provider.play("first", "second")
    assert not call("delegate", task="Write", out=["a.txt"]).failed
    write({"a.txt": "first\nand mine\n"})
    assert "Add it to `files`" in call("delegate", task="Write", out=["a.txt"]).text


def test_a_file_that_offhand_only_edited_is_not_its_own(provider):
    write({"CHANGELOG.md": "# Changes\n\n- A frist release.\n"})
    provider.play("# Changes\n\n- A first release.\n", "# Something else\n")
    call("delegate", task="Fix typos", files=["CHANGELOG.md"], out=["CHANGELOG.md"])
    assert "Add it to `files`" in call("delegate", task="Write a changelog", out=["CHANGELOG.md"]).text
    assert Path("CHANGELOG.md").read_text("utf-8") == "# Changes\n\n- A first release.\n"


def test_tests_are_not_written_for_tests(provider):
    write({"src/a.ts": "export const a = 1;\n", "src/b.ts": "export const b = 2;\n", "src/b.test.ts": "b;\n"})
    provider.play(lambda request: "b;\nb;\n")
    call("delegate", task="Write tests", files=["src/*.ts"], out=["{dir}/{stem}.test.ts"])
    assert sorted(path.name for path in Path("src").iterdir()) == ["a.test.ts", "a.ts", "b.test.ts", "b.ts"]


def test_context_is_shown_to_every_job_and_never_rewritten(provider):
    write({"a.md": "One\n", "b.md": "Two\n", "STYLE.md": "Be brief.\n"})
    provider.play("NO CHANGES")
    call("delegate", task="Apply the style", files=["*.md"], context=["STYLE.md"], out=["{path}"])
    assert ["Be brief." in request.text for request in provider.requests] == [True, True]


def test_context_cannot_be_an_output(provider):
    write({"STYLE.md": "Be brief.\n"})
    assert "never rewritten" in call("delegate", task="Do", context=["STYLE.md"], out=["STYLE.md"]).text


@pytest.mark.parametrize("entry", ["app/[id]/*.tsx", "app/**/[id]/*.tsx", "app/[id]", "{cwd}/app/[id]/*.tsx"])
def test_brackets_in_a_path_match(provider, entry):
    write({"app/[id]/page.tsx": "const wanted = 1;\n"})
    call("delegate", task="Read", files=[entry.replace("{cwd}", str(Path.cwd()))])
    assert "wanted" in provider.requests[0].text


def test_a_glob_matches_in_a_project_whose_own_path_has_brackets(provider, tmp_path, monkeypatch):
    root = tmp_path / "[old] shop"
    write({"src/a.ts": "const wanted = 1;\n"}, root)
    consent.record(root, consent.Grant(hosted=True, run=False))
    monkeypatch.chdir(root)
    call("delegate", task="Read", files=[f"{root}/src/*.ts", "src/*.ts"])
    assert "wanted" in provider.requests[0].text


def test_a_read_only_file_is_not_replaced(provider):
    write({"a.txt": "old\n"})
    Path("a.txt").chmod(0o444)
    assert "read-only" in call("delegate", task="Edit", files=["a.txt"], out=["a.txt"]).text
    assert not provider.requests


@pytest.mark.parametrize("name", ["dump.txt", "de.json"])
def test_a_huge_existing_output_is_refused_unread(provider, name):
    write({"en.json": '{"a": "Hello"}'})
    with open(name, "wb") as sparse:
        sparse.truncate(5 * 10**9)
    assert "over the limit" in call("delegate", task="Translate", files=["en.json"], out=[name]).text


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [({"kind": "fix", "out": ["a.txt"]}, "translate, annotate, edit"), ({"kind": "edit"}, "needs `out`")],
)
def test_a_kind_that_cannot_be_meant_is_an_error(provider, arguments, advice):
    write({"a.txt": "a\n"})
    assert advice in call("delegate", task="Do", files=["a.txt"], **arguments).text
