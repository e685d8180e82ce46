"""The built-in worker's tools for changing the private copy."""

import os
import re
from pathlib import Path

import pytest
from support.product import commit_all, configure, git, write
from support.provider import use
from support.sharing import shared_run
from support.shop import CART, FIX, FIXED, PYTEST, create, edit, implement, report_of, run, told, tool_results, worker

from offhand.project.edits import replace_once


def test_an_edit_keeps_crlf_and_the_mode(provider, shop):
    write({"cart.py": CART.replace("\n", "\r\n")})
    os.chmod("cart.py", 0o750)
    implement(
        provider, worker(edit("cart.py", "  return sum(prices[1:])\n", "  x = 0\n  return sum(prices)\n")), check=FIXED
    )
    expected = CART.replace("return sum(prices[1:])", "x = 0\n    return sum(prices)").replace("\n", "\r\n")
    assert Path("cart.py").read_bytes() == expected.encode()
    assert os.stat("cart.py").st_mode & 0o777 == 0o750


def test_an_edit_with_a_line_number_is_told_so(provider, shop):
    implement(provider, worker(edit("cart.py", "2:     return sum(prices[1:])", "    return sum(prices)")), check=FIXED)
    assert "without the line numbers" in tool_results(provider)[0]


def test_content_that_is_an_object_is_told_so(provider, shop):
    implement(provider, worker(("write_file", {"path": "a.json", "content": {"a": 1}})), check=FIXED)
    assert "`content` must be a string, and was dict" in tool_results(provider)[0]


def test_an_edit_forgives_other_white_space():
    assert replace_once("if a:\n\tb  =  1\n", "if a:\n    b = 1", "if a:\n    b = 2") == "if a:\n\tb = 2\n"


def test_an_edit_must_match_once():
    with pytest.raises(Exception, match="occurs 2 times"):
        replace_once("a\na\n", "a", "b")


def test_an_edit_typed_with_spaces_gets_the_files_tabs(provider, shop):
    write({"cart.py": CART.replace("    ", "\t")})
    typed = edit("cart.py", "    return len(prices)", "    if prices:\n        return len(prices)\n    return 0")
    told(provider, typed)
    assert Path("cart.py").read_text().endswith("\tif prices:\n\t\treturn len(prices)\n\treturn 0\n")


def test_an_edit_that_is_not_found_is_shown_the_nearest_lines(provider, shop):
    [result] = told(provider, edit("cart.py", "def count(items):\n    return len(items)", "x"))
    assert result.endswith("line numbers:\n4: \n5: def count(prices):\n6:     return len(prices)\n7: ")


@pytest.mark.parametrize("old", ["(prices):\n    return", "(prices):"])
def test_an_edit_that_is_found_twice_is_given_the_line_numbers(provider, shop, old):
    assert "occurs 2 times, at lines 1, 5." in told(provider, edit("cart.py", old, "x"))[0]


def test_the_names_of_other_harnesses_are_taken_as_meant(provider, shop):
    results = told(
        provider,
        ("Edit", {"file_path": "cart.py", "old_string": "def ", "new_string": "def  ", "replace_all": True}),
        ("edit", {"filePath": "cart.py", "oldString": "def  c", "newString": "def c", "replaceAll": "false"}),
        ("read_file", {"file_path": "cart.py", "offset": 5, "limit": 1}),
        ("grep", {"pattern": "def  ", "include": "*.py", "output_mode": "content", "-n": True}),
        ("Glob", {"pattern": "**/test_*.py"}),
        ("bash", {"command": "echo hello", "description": "Greet", "timeout": 120000}),
        ("git", {"command": "log --format=%s"}),
    )
    assert results == [
        *("Replaced 2 times.", "Done.", "5: def count(prices):", "cart.py:1: def  total(prices):"),
        *("tests/test_cart.py", "exit 0\nhello", "shop"),
    ]


@pytest.mark.parametrize("timeout", [1, 1000])
def test_a_timeout_in_seconds_or_milliseconds_ends_a_command(provider, shop, timeout):
    assert told(provider, ("run", {"command": "echo so far; sleep 20", "timeout": timeout})) == ["timed out\nso far"]


def test_an_argument_that_would_change_the_meaning_is_refused(provider, shop):
    [result] = told(provider, ("write_file", {"path": "a.txt", "content": "more", "append": True}))
    assert result.startswith("Error: got an unexpected keyword argument 'append'. It takes (path")


def test_every_tool_sees_what_a_command_made_or_moved(provider, shop):
    results = told(
        provider,
        run("mkdir lib; mv tests/test_cart.py tests/test_moved.py; echo 'def made(): pass' > lib/new.py"),
        ("list_files", {}),
        ("read_file", {"path": "lib/new.py"}),
        ("search", {"pattern": "def (made|test_count)"}),
        ("outline", {"path": "lib"}),
        ("read_file", {"path": "test_moved.py"}),
    )
    assert results[1:] == [
        ".gitignore\ncart.py\nlib/new.py\ntests/test_moved.py",
        "1: def made(): pass",
        "lib/new.py:1: def made(): pass\ntests/test_moved.py:4: def test_count():",
        "lib/new.py (1 lines)\n  1-1 made",
        "Error: test_moved.py is not a file that you can read. Did you mean tests/test_moved.py?",
    ]


def test_what_git_ignores_is_read_and_searched_only_when_named(provider, shop):
    searches = [("search", {"pattern": "BUILT", "path": path}) for path in (".", "_version.py")]
    results = told(provider, run("echo BUILT = 1 > _version.py"), *searches, ("read_file", {"path": "_version.py"}))
    assert results[1:] == ["No match.", "_version.py:1: BUILT = 1", "1: BUILT = 1"]


def test_a_tracked_file_under_an_ignore_rule_is_found_in_a_large_copy(provider, shop):
    write({f"many/{number}.txt": "" for number in range(201)} | {"_version.py": "needle = 1\n"})
    git("add", "-f", "_version.py")
    assert told(provider, ("search", {"pattern": "needle"})) == ["_version.py:1: needle = 1"]


@shared_run
def git_in_a_job(provider, shop, project):
    write({"notes.txt": "old\n"})
    commit_all(project, "second")
    write({"notes.txt": "the user's edit\n"})
    asked = ["diff", "git diff HEAD --stat -- cart.py", "status --short", "diff HEAD~1 HEAD", "diff HEAD~1", "log -1"]
    changes = edit("cart.py", "len(prices)", "len(list(prices))"), create("tax.py", "")
    results = told(provider, *changes, *(("git", {"args": arguments}) for arguments in asked))
    return dict(zip(asked, results[2:], strict=True))


def test_git_diff_shows_the_workers_changes_and_not_the_users(git_in_a_job):
    assert "+    return len(list(prices))" in git_in_a_job["diff"]
    assert "notes.txt" not in git_in_a_job["diff"]
    assert "cart.py | 2 +-" in git_in_a_job["git diff HEAD --stat -- cart.py"]


def test_git_status_shows_the_copy(git_in_a_job):
    assert git_in_a_job["status --short"] == "exit 0\n M cart.py\n?? tax.py"


def test_commits_are_the_users(git_in_a_job):
    assert "+old" in git_in_a_job["diff HEAD~1 HEAD"]
    assert "second" in git_in_a_job["log -1"]


def test_a_diff_that_would_show_the_users_files_is_refused(git_in_a_job):
    assert git_in_a_job["diff HEAD~1"].startswith("Error: Name two commits")


def test_tools_and_commands_share_the_temporary_folder(provider, shop):
    def model(request):
        tmp = re.search(r"keep scratch files in (.*)\.", request.text)[1]
        return use(
            create(f"{tmp}/try.sh", "echo one\n"),
            edit(f"{tmp}/try.sh", "one", "two"),
            run(f"sh {tmp}/try.sh | tee {tmp}/out"),
            ("read_file", {"path": f"{tmp}/out"}),
            ("search", {"pattern": "two", "path": tmp}),
            FIX,
        )

    verdict = implement(provider, model, "DONE", check=FIXED)
    assert tool_results(provider)[2:4] == ["exit 0\ntwo", "1: two"]
    assert re.fullmatch(r"/.*/out:1: two\n/.*/try.sh:1: echo two", tool_results(provider)[4])
    assert verdict.startswith("OK, landed uncommitted: cart.py +1 -1\n")


def test_the_temporary_folder_lasts_as_long_as_the_conversation(provider, shop):
    implement(provider, use(run("touch $TMPDIR/a")), "DONE", use(run("ls $TMPDIR/a"), FIX), "DONE", check=FIXED)
    assert provider.requests[3].body["messages"][-2]["content"].startswith("exit 0")


def test_a_link_in_the_temporary_folder_leads_nowhere(provider, shop, tmp_path):
    write({"private.txt": "hunter2"}, tmp_path)
    linking = run(f"ln -s {tmp_path}/private.txt /tmp/link; ln -s {tmp_path}/private.txt /tmp/output-1.txt")
    calls = ("read_file", {"path": "/tmp/link"}), ("search", {"pattern": "hunter", "path": "/tmp"})
    results = told(provider, linking, *calls, create("/tmp/link", "x"), run("seq 9999"))
    assert "hunter2" not in "".join(results)
    assert (tmp_path / "private.txt").read_text() == "hunter2"


def test_a_secret_that_a_command_writes_without_its_label_is_masked_when_read(provider, shop):
    write({"app.ini": "password=tulip-garden\n"})
    cutting = run("cut -d= -f2 app.ini | tee /tmp/value > value.txt")
    reads = [("read_file", {"path": path}) for path in ("value.txt", "/tmp/value")]
    results = told(provider, cutting, *reads, ("search", {"pattern": "tulip"}), edit("value.txt", "absent", "x"))
    assert results[1].startswith("1: OFFHAND_MASK")
    assert "tulip" not in "".join(results)


def test_a_link_that_cannot_land_is_pointed_out_at_once(provider, shop):
    configure("max_rounds = 1")
    assert "cannot be landed: alias.py" in told(provider, run("ln -s cart.py alias.py"))[0]


@shared_run
def dependencies(provider, shop, tmp_path):
    write({"node_modules/.pnpm/dep/index.js": "const needle = 1\n", "node_modules/.pnpm/dep/key.pem": "needle"})
    write({"packages/own/index.js": "old\n"})
    write({"private.txt": "needle"}, tmp_path)
    os.symlink(".pnpm/dep", "node_modules/dep")
    os.symlink("../packages/own", "node_modules/own")
    os.symlink(tmp_path / "private.txt", "node_modules/.pnpm/dep/out.js")
    calls = {
        "unnamed": ("search", {"pattern": "needle"}),
        "search": ("search", {"pattern": "needle", "path": "node_modules/dep"}),
        "read": ("read_file", {"path": "node_modules/dep/index.js"}),
        "list": ("list_files", {"path": "node_modules/dep"}),
        "write": create("node_modules/dep/index.js", "x"),
        "edit": edit("packages/own/index.js", "old", "new"),
        "workspace": ("read_file", {"path": "node_modules/own/index.js"}),
        "outside": ("read_file", {"path": "node_modules/dep/out.js"}),
    }
    return dict(zip(calls, told(provider, *calls.values()), strict=True))


def test_a_dependency_is_searched_only_when_named(dependencies):
    assert dependencies["unnamed"] == "No match."
    assert dependencies["search"] == "node_modules/.pnpm/dep/index.js:1: const needle = 1"


def test_a_dependency_can_be_read(dependencies):
    assert dependencies["read"] == "1: const needle = 1"


def test_a_dependency_cannot_be_written(dependencies):
    assert "read-only" in dependencies["write"]


def test_the_path_rules_hold_in_a_dependency(dependencies):
    assert "key.pem" not in dependencies["list"]
    assert "outside the project" in dependencies["outside"]


def test_a_workspaces_link_leads_into_the_copy(dependencies):
    assert dependencies["workspace"] == "1: new"


@pytest.mark.parametrize("noise", ["connecting to the warehouse", "ERROR retrying after an error in request"])
def test_a_failure_amid_noise_is_shown_and_the_rest_can_be_paged(provider, shop, noise):
    lines = [f"{noise} {number} {'.' * 40}" for number in range(400)]
    lines[200:200] = ["--- FAIL: TestTotal", "    cart_test.go:12: got 2, want 3"]
    write({"noise.txt": "\n".join(lines)})

    def page(request):
        path = re.search(r"read_file or search (\S+)\]", request.last)[1]
        return use(("read_file", {"path": path, "start": 150, "end": 150}), FIX)

    implement(provider, use(run("cat noise.txt")), page, "DONE", check=FIXED)
    assert "--- FAIL: TestTotal\n    cart_test.go:12: got 2, want 3" in provider.requests[1].last
    assert len(provider.requests[1].last) < 13_000
    assert provider.requests[2].body["messages"][-2]["content"] == f"150: {lines[149]}"


@pytest.mark.parametrize("running", [("check", ""), run(f"{PYTEST} tests")], ids=["check", "run"])
def test_all_of_36_failures_are_named(provider, shop, running):
    configure('max_rounds = 1\nchain = ["flash"]')
    tests = "".join(f"def test_case_{number}():\n    print('noise\\n' * 80)\n    assert 0\n" for number in range(36))
    implement(provider, use(create("tests/test_many.py", tests), running), "BLOCKED: why?")
    assert len(set(re.findall(r"test_case_\d+", tool_results(provider)[1]))) == 36


@pytest.mark.parametrize("running", [("check", {}), run(f"{FIXED} && date  +%N")], ids=["check", "run"])
def test_the_workers_last_run_of_the_check_is_the_one_that_decides(provider, shop, running):
    verdict = implement(provider, worker(FIX, running), check=f"{FIXED} && date +%N")
    assert verdict.startswith("OK, landed")
    assert tool_results(provider)[1] in report_of(verdict)


def test_a_change_after_the_workers_run_of_the_check_is_checked_again(provider, shop):
    calls = FIX, ("check", {}), edit("cart.py", "sum(prices)", "sum(prices[1:2])")
    assert implement(provider, worker(*calls), check=FIXED).startswith("FAIL")


def test_a_leftover_cannot_make_the_workers_run_of_the_check_pass(provider, shop):
    [_, result] = told(provider, run("touch _version.py"), ("check", {}), check="test -f _version.py")
    assert result == "exit 1"


def test_the_workers_run_of_the_check_has_what_tools_and_commands_wrote_in_turn(provider, shop):
    calls = run("touch one"), create("a/b/two", ""), create("_version.py", ""), ("check", {}), create("a/c/three", "")
    check = "find one a _version.py -type f 2>/dev/null | sort | xargs"
    results = told(provider, *calls, ("check", {}), check=f"echo $({check})")
    assert (results[3], results[5]) == ("exit 0\na/b/two one", "exit 0\na/b/two a/c/three one")


def test_a_check_that_passes_takes_little_of_the_window(provider, shop):
    assert len(told(provider, ("check", {}), check="seq 2000")[0]) < 2500
