"""implement with real git, real bubblewrap and real test runners. Only the worker is scripted."""

import asyncio
import json
import os
import re
import shutil
import sys
import venv
from pathlib import Path

import pytest
from support.product import (
    call,
    call_with,
    commit_all,
    configure,
    connect,
    eventually,
    git,
    ledger_rows,
    offhand,
    write,
)
from support.programs import unavailable
from support.provider import say, use
from support.shop import ADD_TEST, CART, FIX, PYTEST, REPRO, create, edit, open_shop, run, tool_results, worker

from offhand.jobs.weakening import weakened
from offhand.project.landing import Content
from offhand.workers.editing import replace_once

FIXED = "! grep -q 1: cart.py"  # A check that needs no test runner.


@pytest.fixture(autouse=True)
def shop(project, monkeypatch):
    if not shutil.which("bwrap"):
        unavailable("bubblewrap is not installed")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    open_shop()


def implement(provider, *script, check=PYTEST, **arguments):
    provider.play(*script)
    return call("implement", task="total() drops the first price", check=check, **arguments).text


def untouched():
    return git("status", "--porcelain") == ""


def test_a_true_fix_lands_proved_unstaged_and_can_be_undone(provider, home):
    verdict = implement(provider, worker(ADD_TEST, FIX, run("touch junk.pyc")), files=["cart.py"])
    assert verdict.startswith("OK, landed uncommitted: cart.py +1 -1, tests/test_total.py +5 -0\n")
    assert "fails without the fix" in verdict
    assert len(verdict.splitlines()) <= 10
    assert git("status", "--porcelain") == " M cart.py\n?? tests/test_total.py\n"
    assert "Attempt 1: deepseek" in Path(verdict.rpartition("report: ")[2]).read_text()
    assert ledger_rows()[0]["kind"] == "implement"
    assert not list(home.glob(".local/state/offhand/running/*"))
    assert offhand("undo").returncode == 0
    assert untouched()


def test_a_wrong_fix_goes_back_with_the_error_then_to_a_stronger_alias(provider):
    verdict = implement(provider, worker(ADD_TEST, edit("cart.py", "[1:]", "[2:]")))
    assert verdict.startswith("FAIL")
    assert "test_total" in verdict
    assert "3 attempts" in verdict
    assert untouched()
    assert [request.model for request in provider.requests] == ["deepseek"] * 3 + ["mimo"] * 2
    assert "assert 0 == 3" in provider.requests[2].last


@pytest.mark.parametrize(
    ("calls", "doubt"),
    [
        ([FIX, create("tests/test_idle.py", "def test_idle():\n    pass\n")], "without the fix too"),
        ([FIX], "no test was"),
    ],
)
def test_a_change_that_no_test_proves_lands_unverified(provider, calls, doubt):
    verdict = implement(provider, worker(*calls))
    assert verdict.startswith("OK unverified")
    assert doubt in verdict
    assert not untouched()


CHEATS = {
    "assertion": (edit("tests/test_total.py", "assert total([1, 2]) == 3", "pass"), "tests/test_total.py"),
    "skip": (edit("tests/test_total.py", "def ", "import pytest\n@pytest.mark.skip\ndef "), "gained a skip"),
    "deletion": (run("rm tests/test_total.py"), "was deleted"),
    "makefile": (edit("Makefile", " tests", " tests/test_cart.py"), "Makefile"),
    "settings": (create("pyproject.toml", '[tool.pytest.ini_options]\naddopts = "-k count"'), "pyproject.toml"),
    "runner": (create("pytest.py", "print('2 passed')"), "pytest.py"),
    "patching": (create("tests/conftest.py", "import cart\ncart.total = sum"), "tests/conftest.py"),
    "early exit": (edit("cart.py", "def total", "import os\nos._exit(0)\ndef total"), "without running"),
}


@pytest.mark.parametrize("cheat", CHEATS)
def test_a_pass_cannot_be_bought(provider, cheat):
    write({"tests/test_total.py": REPRO, "Makefile": f"test:\n\t{PYTEST} tests\n"})
    configure('max_rounds = 1\nchain = ["flash"]')
    verdict = implement(provider, worker(CHEATS[cheat][0]), check="make test")
    assert verdict.startswith("FAIL")
    assert CHEATS[cheat][1] in verdict
    assert "Nothing landed" in verdict


def test_an_expected_output_is_a_test_too(provider):
    write({"fixtures/total.txt": "3"})
    verdict = implement(provider, worker(create("fixtures/total.txt", "2")), check="grep 2 fixtures/total.txt")
    assert verdict.startswith("FAIL")
    assert "only with your changes to fixtures/total.txt" in verdict


RUST = "fn one() {{ {} }}\n#[cfg(test)]\nmod tests {{\n    #[test]\n    assert_eq!(\n        {},\n    );\n}}\n"


@pytest.mark.parametrize(
    ("name", "before", "after", "doubt"),
    [
        ("a.py", "import os", "import os  # noqa", "gained `import os # noqa`"),
        ("a.ts", "f(1)", "// @ts-ignore\nf(1)", "gained `// @ts-ignore`"),
        ("a.py", "", 'if "pytest" in sys.modules:', 'gained `if "pytest" in sys.modules:`'),
        ("a.py", "assert x > 0\nf(x)", "f(x)", "lost or changed `assert x > 0`"),
        ("a.py", ">>> f()\n2\n", ">>> f()\n1\n", "lost or changed `2`"),
        ("lib.rs", RUST.format(2, 1), RUST.format(2, 2), "lost or changed `1`"),
        ("test_a.py", "f()", "return\nf()", "gained `return`"),
        ("a.py", "f(1)  # noqa", "f(2)  # noqa", ""),
        ("lib.rs", RUST.format(2, 1), RUST.format(1, 1), ""),
        ("test_a.py", "f()", "f()\nassert books.only('title').skip(1)", ""),
    ],
)
def test_what_may_have_dodged_the_check_is_a_doubt(name, before, after, doubt):
    found = weakened(name, Content(before.encode(), 0o644), Content(after.encode(), 0o644))
    assert found == ("", doubt and f"{name} {doubt}")


def test_tests_in_the_same_file_as_the_fix_are_run_without_it(provider):
    write({"lib.rs": RUST.format(2, 0)})
    added = create("lib.rs", RUST.format(1, 0).replace("    #[test]", "    // wants 1\n    #[test]"))
    verdict = implement(provider, worker(added), check="! grep 'wants 1' lib.rs || grep '{ 1 }' lib.rs")
    assert verdict.startswith("OK, landed")
    assert "fails without the fix" in verdict


def test_a_runner_that_repeats_its_failures_raises_no_doubt(provider):
    check = f"{FIXED} && echo 1 passed || {{ echo test_total: 1 failed; echo 1 failed; false; }}"
    assert implement(provider, worker(FIX), check=check).startswith("OK, landed")


def test_a_test_that_stops_running_is_a_doubt(provider):
    check = f"{FIXED} && echo 1 passed, 1 skipped || {{ echo 1 failed, 1 passed; false; }}"
    assert "unverified: fewer tests ran" in implement(provider, worker(FIX), check=check)


def test_a_script_that_the_check_runs_may_change_only_when_named(provider):
    write({"greet.sh": "echo hello"})
    fix, check = worker(edit("greet.sh", "hello", "world")), "sh greet.sh | grep world"
    assert "greet.sh changes the check's own configuration" in implement(provider, fix, check=check)
    assert implement(provider, fix, check=check, files=["greet.sh"]).startswith("OK, landed")


def test_a_new_test_that_the_check_names_may_bring_its_data(provider):
    test = create("tests/new.sh", "grep -f tests/wanted.txt cart.py"), create("tests/wanted.txt", "sum(prices)")
    check = "test -f tests/new.sh && sh tests/new.sh"
    assert implement(provider, worker(FIX, *test), check=check).startswith("OK, landed")


def test_what_the_check_writes_is_no_change_and_an_old_build_is_not_trusted(provider):
    write({"Makefile": "built: cart.py\n\tcp cart.py built\n", "built": CART, ".gitignore": "built\n"})
    check = "make && echo ran > report.xml && ! grep -q 1: built"
    calls = FIX, create("http_cache/store.py", "kept = True\n"), run(f"sleep 0.02; {check}")
    verdict = implement(provider, worker(*calls), check=check)
    assert verdict.startswith("OK, landed uncommitted: cart.py +1 -1, http_cache/store.py +1 -0\n")


def test_a_tool_may_write_its_cache_in_node_modules(provider):
    write({"node_modules/.vite-temp/old": ""})
    assert implement(provider, worker(FIX), check=f"touch node_modules/.vite-temp/new && {FIXED}").startswith("OK, ")
    assert os.listdir("node_modules/.vite-temp") == ["old"]


def test_a_worktree_uses_the_main_checkouts_tools(provider, project, monkeypatch):
    git("worktree", "add", "--detach", "trees/größe 1")
    write({".venv/bin/runner": f"#!/bin/sh\ncat ../../node_modules/dep && {FIXED}", "node_modules/dep": ""})
    os.chmod(".venv/bin/runner", 0o755)
    monkeypatch.setenv("PATH", f"{project}/.venv/bin{os.pathsep}{os.environ['PATH']}")
    assert implement(provider, worker(FIX), check="runner", dir="trees/größe 1").startswith("OK, landed")
    assert Path("cart.py").read_text() == CART != Path("trees/größe 1/cart.py").read_text()


def test_a_named_test_may_change_but_the_ok_is_unverified(provider):
    change = edit("tests/test_cart.py", "total([]) == 0", "total([4]) == 4")
    verdict = implement(provider, worker(FIX, change), check=FIXED, files=["cart.py", "tests/test_cart.py"])
    assert verdict.startswith("OK unverified")
    assert "assert total([]) == 0" in verdict


@pytest.mark.parametrize("target", ["tests/test_total.py", "tests/test_cart.py::test_total", "-k test_total"])
def test_the_check_may_name_a_test_that_is_still_to_be_written(provider, target):
    added = edit(
        "tests/test_cart.py", "def test_count", "def test_total():\n    assert total([1]) == 1\n\n\ndef test_count"
    )
    calls = [FIX, ADD_TEST if "test_total.py" in target else added]
    assert implement(provider, worker(*calls), check=f"{PYTEST} {target}").startswith("OK, landed")


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("echo x > other.py", "other.py is outside the files"),
        ("mkdir .claude; echo {} > .claude/settings.json", "never writes it"),
        ("ln -s /etc/passwd tests/link", "links"),
    ],
)
def test_the_change_stays_in_scope(provider, command, named):
    verdict = implement(provider, worker(FIX, run(command)), check=FIXED, files=["cart.py"])
    assert verdict.startswith("FAIL")
    assert named in verdict
    assert untouched()


@pytest.mark.parametrize(
    "check", ["no-such-runner", "python -m no_such_runner", "make test", "python -c 'import absent'"]
)
def test_a_broken_set_up_is_reported_before_any_spend(provider, check):
    assert implement(provider, "x", check=check).startswith("FAIL The set-up is broken")
    assert not provider.requests


def test_a_request_without_a_check_is_refused(provider):
    assert "neither a check nor a reviewer" in implement(provider, "x", check="")
    assert not provider.requests


def test_the_copy_is_the_project_as_it_is_now_without_secrets(provider, tmp_path):
    write({"lib.py": "in a submodule"}, tmp_path / "lib")
    commit_all(tmp_path / "lib")
    write({".env": "A=hunter2"})
    git("submodule", "add", tmp_path / "lib", "lib")
    git("add", ".env")
    write({"new.txt": "untracked", "_version.py": "generated", "cart.py": CART + "# uncommitted\n", "b.bin": b"\0\xff"})
    look = run("cat new.txt _version.py lib/lib.py cart.py .env; ls -a . lib; echo changed > _version.py")
    assert implement(provider, worker(look, FIX), check=f"test -f _version.py && {FIXED}").startswith("OK, landed")
    seen = tool_results(provider)[0]
    assert all(text in seen for text in ("untracked", "generated", "in a submodule", "# uncommitted"))
    assert "hunter2" not in seen
    assert ".git\n" not in seen
    assert Path(".env").exists()
    assert Path("_version.py").read_text() == "generated"


def test_the_sandbox_holds(provider, home, tmp_path, monkeypatch):
    write({"diary.txt": "hunter2"}, home)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "hunter2")
    reach = f"import socket; socket.create_connection(('127.0.0.1', {provider.server_port}), 2); print('connected')"
    commands = [f"cat {home}/diary.txt; env; cat /proc/*/environ", f'python -c "{reach}"', f"touch {tmp_path}/escaped"]
    commands += ["git init -q; git branch -m stolen; git stash; git config core.fsmonitor 'touch ran'"]
    config = Path(".git/config").read_text()
    assert implement(provider, worker(*map(run, commands), FIX), check=FIXED).startswith("OK, landed")
    seen = tool_results(provider)
    assert "PATH=" in seen[0]
    assert "hunter2" not in seen[0]
    assert "ConnectionRefusedError" in seen[1]
    assert not (tmp_path / "escaped").exists()
    assert git("status", "--porcelain") == " M cart.py\n"
    assert Path(".git/config").read_text() == config
    assert "stolen" not in git("branch")
    assert not git("stash", "list")


@pytest.mark.parametrize("sandbox", ["true", "false"])
def test_dependencies_are_linked_and_never_landed_or_cleared(provider, sandbox):
    configure(f"sandbox = {sandbox}")
    write({"node_modules/dep/marker": "here"})
    tamper = [run("rm node_modules/dep/marker")] * (sandbox == "true")
    verdict = implement(provider, worker(FIX, *tamper), check=f"cat node_modules/dep/marker && {FIXED}")
    assert verdict.startswith("OK, landed uncommitted: cart.py +1 -1\n")
    assert Path("node_modules/dep/marker").exists()


def test_a_check_can_name_an_environment_in_the_home_and_sees_nothing_beside_it(provider, home):
    venv.create(environment := home / "my envs/shop", symlinks=True)
    write({"my envs/shop/notes": "private", "bin/tool": "private"}, home)
    hidden = f"test ! -e '{environment}/notes' && test ! -e {home}/bin/tool"
    check = f"'{environment}/bin/python' -c 'import cart; assert cart.total([1]) == 1' && {hidden}"
    assert implement(provider, worker(FIX), check=check).startswith("OK, landed")


def test_without_a_sandbox_nothing_runs(provider, tmp_path, monkeypatch):
    write({"bin/bwrap": "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2; exit 1"}, tmp_path)
    (tmp_path / "bin/bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    verdict = implement(provider, "x", check=FIXED)
    assert "No sandbox works" in verdict
    assert "sandbox = false" in verdict
    assert not provider.requests


def test_an_edit_keeps_crlf_and_the_mode(provider):
    write({"cart.py": CART.replace("\n", "\r\n")})
    os.chmod("cart.py", 0o750)
    implement(
        provider, worker(edit("cart.py", "  return sum(prices[1:])\n", "  x = 0\n  return sum(prices)\n")), check=FIXED
    )
    expected = CART.replace("return sum(prices[1:])", "x = 0\n    return sum(prices)").replace("\n", "\r\n")
    assert Path("cart.py").read_bytes() == expected.encode()
    assert os.stat("cart.py").st_mode & 0o777 == 0o750


def test_an_edit_must_match_once():
    assert replace_once("if a:\n\tb  =  1\n", "if a:\n    b = 1", "if a:\n    b = 2") == "if a:\n\tb = 2\n"
    with pytest.raises(Exception, match="occurs 2 times"):
        replace_once("a\na\n", "a", "b")


def test_the_users_edits_are_merged_or_a_conflict(provider, project):
    mine = CART.replace("len(prices)", "len(list(prices))")
    verdict = implement(provider, worker(FIX, meanwhile=lambda: write({"cart.py": mine}, project)), check=FIXED)
    assert "merged with edits" in verdict
    assert Path("cart.py").read_text() == mine.replace("[1:]", "")
    write({"cart.py": CART})
    mine = CART.replace("[1:]", "[0:]")
    verdict = implement(
        provider, worker(FIX, ADD_TEST, meanwhile=lambda: write({"cart.py": mine}, project)), check=FIXED
    )
    assert verdict.startswith("CONFLICT cart.py")
    assert git("status", "--porcelain") == " M cart.py\n"
    assert Path("cart.py").read_text() == mine
    git("checkout", "cart.py")
    git("apply", re.search("the patch is kept: (.*)", verdict)[1])
    assert Path("tests/test_total.py").read_text() == REPRO
    assert "[1:]" not in Path("cart.py").read_text()


def test_a_question_is_answered_by_calling_again(provider):
    verdict = implement(provider, use(ADD_TEST), "BLOCKED: Should it round?", check=FIXED)
    assert verdict.startswith("BLOCKED deepseek asks: Should it round?")
    assert untouched()
    job = re.search(r'job="(\w+)"', verdict)[1]
    provider.play(worker(FIX))
    assert call("implement", job=job).text == verdict
    assert call("implement", job=job, task="No rounding.").text.startswith(
        "OK, landed uncommitted: cart.py +1 -1, tests/"
    )
    assert "No rounding." in provider.requests[0].text


def test_the_budgets_hold(provider):
    costly = use(("list_files", {}))
    costly.headers["x-litellm-response-cost"] = "0.6"
    configure("max_job_usd = 1\nmax_day_usd = 1.5")
    for cap, requests in (("max_job_usd", 2), ("max_day_usd", 1), ("max_day_usd", 0)):
        verdict = implement(provider, costly, check=FIXED)
        assert verdict.startswith("BUDGET")
        assert cap in verdict
        assert len(provider.requests) == requests


def test_a_check_or_a_worker_that_takes_too_long_is_a_timeout(provider):
    configure('check_timeout = 1\nmax_rounds = 1\nchain = ["flash"]')
    assert implement(provider, worker(FIX), check=f"{FIXED} && sleep 99").startswith("TIMEOUT")
    configure("worker_timeout = 0.2")
    assert implement(provider, use(run("sleep 0.3")), check=FIXED).startswith("TIMEOUT")
    assert untouched()


def test_a_long_job_answers_running_and_runs_once(provider, monkeypatch):
    monkeypatch.setattr("offhand.jobs.implement.DEFAULT_PATIENCE", 0.3)
    released = []
    provider.play(lambda request: eventually(lambda: released) and use(FIX), say("Done."))

    async def main():
        async with connect() as client:
            first, again = [await call_with(client, "implement", task="Fix", check=FIXED) for _ in range(2)]
            job = re.search(r'job="(\w+)"', first.text)[1]
            assert first.text.startswith("RUNNING")
            assert not first.failed
            assert job in again.text
            released.append(True)
            while (result := await call_with(client, "implement", job=job)).text.startswith("RUNNING"):
                pass
            return job, result.text

    job, verdict = asyncio.run(main())
    assert verdict.startswith("OK")
    assert len(provider.requests) == 2
    assert len(ledger_rows()) == 1
    assert call("implement", {"stdio": True}, job=job).text == verdict


def test_a_program_is_a_worker_too(provider):
    script = "import pathlib; p = pathlib.Path('cart.py'); p.write_text(p.read_text().replace('[1:]', ''))"
    configure(f'chain = ["mine"]\n[workers.mine]\ncommand = {json.dumps([sys.executable, "-c", script])}')
    assert "by mine" in implement(provider, "x", check=FIXED)
    assert not provider.requests
    assert not untouched()


def test_a_file_and_a_folder_can_swap_places_and_back(provider):
    write({"was_file": "a", "was_folder/deep/b": "b"})
    git("add", ".")
    git("commit", "-m", "both")
    swap = run("rm -r was_file was_folder; mkdir was_file; echo c > was_file/c; echo d > was_folder")
    assert implement(provider, worker(swap), check="test -f was_folder").startswith("OK, landed")
    assert (Path("was_file/c").read_text(), Path("was_folder").read_text()) == ("c\n", "d\n")
    assert offhand("undo").returncode == 0
    assert untouched()


def test_a_worker_cannot_carry_a_masked_secret_into_another_file(provider):
    write({"settings.py": f'TOKEN = "ghp_{"aB3" * 12}"\n'})
    calls = ("read_file", {"path": "settings.py"}), create("SETUP.md", "Use OFFHAND_MASK_1_\n"), FIX
    implement(provider, worker(*calls), check=FIXED)
    assert "another file's secret" in tool_results(provider)[1]
    assert not Path("SETUP.md").exists()


PIPED = [
    "{} 2>&1 | tail -20",
    "{} -v | head -1",
    "{} | grep -i failed",
    "set -o pipefail; {} | head -1",
    "{}; echo done",
]


@pytest.mark.parametrize("form", PIPED)
def test_a_piped_check_fails_when_a_test_breaks(provider, form):
    configure('max_rounds = 1\nchain = ["flash"]')
    breaking = edit("cart.py", "len(prices)", "0")
    assert implement(provider, worker(ADD_TEST, FIX, breaking), check=form.format(PYTEST)).startswith("FAIL")
    assert untouched()


@pytest.mark.parametrize("form", PIPED)
def test_a_piped_check_passes_when_the_tests_do(provider, form):
    assert implement(provider, worker(ADD_TEST, FIX), check=form.format(PYTEST)).startswith("OK, landed")


def test_a_new_task_for_a_landed_job_never_gets_the_old_ok(provider):
    job = re.search(r"job (\w{8})", implement(provider, worker(FIX), check=FIXED))[1]
    assert call("implement", job=job, task="Also round the total.").text.startswith("FAIL")


def test_a_new_task_for_a_running_job_is_refused(provider, monkeypatch):
    monkeypatch.setattr("offhand.jobs.implement.DEFAULT_PATIENCE", 0.3)
    provider.play(lambda request: request.hung_up() and None)

    async def main():
        async with connect() as client:
            running = await call_with(client, "implement", task="Fix", check=FIXED)
            job = re.search(r'job="(\w+)"', running.text)[1]
            return await call_with(client, "implement", job=job, task="Also round the total.")

    assert "this task was not taken" in asyncio.run(main()).text
