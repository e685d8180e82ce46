"""The built-in worker's tools for listing, searching and reading."""

import os

import pytest
from support.product import git, write
from support.provider import use
from support.research import research, use_tools

from offhand.workers import search

pytestmark = pytest.mark.usefixtures("sources")
OFF_LIMITS = [".env", "k.pem", "link.txt", "../private.txt", "up/private.txt", "out/a", ".git/config"]


def test_a_search_gives_the_path_the_number_and_the_line(provider):
    assert use_tools(provider, ("search", {"pattern": "def total"})) == ["src/cart.py:4: def total(items):"]


def test_a_long_file_is_cut_and_says_how_to_go_on(provider):
    [text] = use_tools(provider, ("read_file", {"path": "src/big.py"}))
    assert "pass start=" in text
    assert len(text) < 15_000


def test_a_long_search_is_cut_and_says_how_to_go_on(provider):
    git("config", "grep.patternType", "fixed")
    assert use_tools(provider, ("search", {"pattern": "x = 1"}))[0].endswith("pass skip=50]")


def test_a_search_finds_files_that_git_tracks_despite_an_ignore_rule(provider):
    write({".gitignore": "lib/", "lib/kept.py": "needle"})
    git("add", "-f", "lib/kept.py")
    assert use_tools(provider, ("search", {"pattern": "needle"})) == ["lib/kept.py:1: needle"]


def test_a_pathological_pattern_cannot_hang_the_server(provider, monkeypatch):
    monkeypatch.setattr(search, "SEARCH_SECONDS", 1)
    write({"a.txt": ("a" * 5000 + "!\n") * 200})
    [found] = use_tools(provider, ("search", {"pattern": r"^(a+)+\1\1b$"}))
    assert found in ("No match.", "Error: The search took too long or failed. Use a simpler pattern.")


def test_a_pattern_is_never_taken_for_an_option(provider):
    assert use_tools(provider, ("search", {"pattern": "--help("})) == ["No match."]


@pytest.fixture
def secrets(tmp_path):
    """The word hunter2 in every place that is off limits, and inside a token in c.py."""
    token = "ghp_" + "hunter2x" * 5
    write({".env": "A=hunter2", "k.pem": "hunter2", ".gitignore": "out/", "out/a": "hunter2", "c.py": f"T = '{token}'"})
    write({"private.txt": "hunter2"}, tmp_path)
    os.symlink(".env", "link.txt")
    os.symlink(tmp_path, "up")
    git("add", "-f", ".env")


@pytest.mark.parametrize("path", OFF_LIMITS)
def test_a_secret_file_cannot_be_read(provider, secrets, path):
    assert use_tools(provider, ("read_file", {"path": path}))[0].startswith("Error")


@pytest.mark.parametrize("path", [".", "*", *OFF_LIMITS])
def test_a_secret_cannot_be_found_by_searching(provider, secrets, path):
    [found] = use_tools(provider, ("search", {"pattern": "hun.er", "path": path}))
    assert found == "No match." or found.startswith("Error")


def test_a_token_in_a_file_is_masked(provider, secrets):
    assert "hunter2" not in use_tools(provider, ("read_file", {"path": "c.py"}))[0]


def test_a_citation_shows_no_secret(provider, secrets):
    assert "hunter2" not in research(provider, ".env:1 and link.txt:1 and c.py:1")


def test_a_line_with_a_secret_is_found_by_its_other_words(provider, secrets):
    assert use_tools(provider, ("search", {"pattern": "nothing|T ="}))[0].startswith("c.py:1: T = 'OFFHAND_MASK")


@pytest.mark.parametrize("pattern", ["ghp_h", "ghp_x", "'(OFFHAND|g)", "nothing|'ghp"])
def test_a_secret_cannot_be_guessed_from_the_hits(provider, secrets, pattern):
    assert use_tools(provider, ("search", {"pattern": pattern})) == ["No match."]


MENU = "Das Menü für heute\r\nSüße Crème brûlée für die Gäste, größere Portionen auf Anfrage\r\n"


@pytest.mark.parametrize("tracked", [True, False])
@pytest.mark.parametrize("pattern", ["Portionen", "größere"])
@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_the_only_hit_is_found_in_any_encoding(provider, encoding, pattern, tracked):
    write({"menu.txt": MENU.encode(encoding)})
    git("add", "menu.txt" if tracked else "src")
    [hit] = use_tools(provider, ("search", {"pattern": pattern}))
    assert hit.startswith("menu.txt:2: S")
    assert hit.endswith("Portionen auf Anfrage")


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_a_file_is_read_in_any_encoding(provider, encoding):
    write({"menu.txt": MENU.encode(encoding)})
    assert use_tools(provider, ("read_file", {"path": "menu.txt", "end": 1}))[0].startswith("1: Das Men")


def test_a_files_outline_has_its_members_and_their_lines(provider):
    write({"web/cart.ts": "export class Cart {\n  total() {\n    return 1;\n  }\n}\n"})
    [outline] = use_tools(provider, ("outline", {"path": "web/cart.ts"}))
    assert outline == "web/cart.ts (5 lines)\n  1-5 Cart\n    2-4 total"


def test_a_folders_outline_has_the_top_of_each_file(provider):
    assert "src/cart.py (6 lines)\n  4-6 total" in use_tools(provider, ("outline", {"path": "src"}))[0]


@pytest.mark.parametrize("files", [0, 201], ids=["few files", "many files"])
@pytest.mark.parametrize("tracked", [True, False])
@pytest.mark.parametrize("where", [{"path": "*.{ts,tsx}"}, {"path": "web/**/*.ts*"}, {"path": "web", "glob": "?.ts*"}])
def test_a_search_takes_a_glob(provider, where, tracked, files):
    write({"web/a.ts": "needle", "web/ui/b.tsx": "needle", "web/c.js": "needle"})
    write({f"web/{number}/e.ts": "" for number in range(files)})
    git("add", "web" if tracked else "src")
    assert use_tools(provider, ("search", {"pattern": "needle", **where})) == [
        "web/a.ts:1: needle\nweb/ui/b.tsx:1: needle"
    ]


def test_a_glob_reaches_every_depth_below_the_working_folder(provider, monkeypatch):
    write({"src/deep/er.py": "", "other.py": ""})
    monkeypatch.chdir("src")
    assert use_tools(provider, ("list_files", {"path": "*.py"})) == ["big.py\ncart.py\ndeep/er.py"]


def test_a_name_that_looks_like_a_glob_is_a_name_first(provider):
    write({"app/{slug}/[id].tsx": "needle"})
    [found] = use_tools(provider, ("search", {"pattern": "needle", "path": "app/{slug}"}))
    assert found == "app/{slug}/[id].tsx:1: needle"


@pytest.mark.parametrize("tool", ["search", "list_files", "outline"])
def test_a_missing_folder_is_named(provider, tool):
    arguments = {"path": "lib"} | ({"pattern": "total"} if tool == "search" else {})
    assert use_tools(provider, (tool, arguments))[0].startswith("Error: lib names no file or folder")


def test_plain_greps_way_to_say_or_works(provider):
    [found] = use_tools(provider, ("search", {"pattern": r"def total\|import math"}))
    assert found.endswith("src/cart.py:1: import math\nsrc/cart.py:4: def total(items):")


def test_an_escaped_bar_is_a_bar_where_there_is_one(provider):
    write({"a.sh": "ls|wc\nls\n"})
    searches = [("search", {"pattern": pattern}) for pattern in (r"ls\|wc", r"ls \|\| wc")]
    assert use_tools(provider, *searches) == ["a.sh:1: ls|wc", "No match."]


@pytest.fixture
def dependency():
    write({".gitignore": "node_modules/", "node_modules/dep/index.js": "const needle = 1\n"})


def test_a_dependency_is_searched_only_when_named(provider, dependency):
    searches = [("search", {"pattern": "needle", "path": path}) for path in (".", "*.js", "node_modules/dep")]
    unnamed, by_glob, named = use_tools(provider, *searches)
    assert "needle" not in unnamed + by_glob
    assert named == "node_modules/dep/index.js:1: const needle = 1"


def test_a_dependency_that_was_read_can_be_cited(provider, dependency):
    answer = "node_modules/dep/index.js:1 `const needle = 1`"
    assert research(provider, use(("read_file", {"path": "node_modules/dep/index.js"})), answer).startswith(answer)
    assert len(provider.requests) == 2


def test_paths_keep_dependencies_and_the_projects_notes_out(provider, dependency):
    write({"AGENTS.md": "Totals are in cents."})
    [result] = use_tools(provider, ("read_file", {"path": "node_modules/dep/index.js"}), paths=["src"])
    assert result.startswith("Error")
    assert "cents" not in provider.requests[0].text


def test_research_gets_the_projects_notes(provider):
    write({"CLAUDE.md": "Totals are in cents."})
    research(provider, "Not found")
    assert "Totals are in cents." in provider.requests[0].text


def test_reading_a_folder_lists_it(provider):
    assert use_tools(provider, ("read_file", {"path": "src"})) == ["src/big.py\nsrc/cart.py"]
