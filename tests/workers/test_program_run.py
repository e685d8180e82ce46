"""Running a command-line worker, played by a small script: its arguments, environment and cost."""

import asyncio
import json
import os
import sys

import pytest
from support.product import REPOSITORY, eventually, git, write
from support.workers import SECRET, define, script

from offhand.core.storage import state_dir


@pytest.mark.parametrize("arguments", [[], ["{prompt}"]], ids=["stdin", "argument"])
@pytest.mark.parametrize("prompt", ["--help", "{key} {model} {0} {", "é $(x) 'q'", "long " * 60_000, "a\0b"], ids=len)
def test_a_prompt_stays_text(runner, monkeypatch, arguments, prompt):
    monkeypatch.setenv("MY_KEY", SECRET)
    code = """
text = sys.argv[1] if sys.argv[1:] else sys.stdin.buffer.read().decode()
assert not sys.argv[1:] or not text.startswith("-")
if text.startswith("Read all of this file"):
    text = open(text.split(": ")[1]).read()
print(json.dumps(text.lstrip()))"""
    define(mine=script(code, *arguments, key="MY_KEY"))
    assert json.loads(runner.run(prompt=prompt)) == prompt


def test_the_tier_and_the_role_pick_the_arguments(runner):
    table = script("print(*sys.argv[1:])", "--model={model}", edit=["--write"], review=["--read"])
    define(mine=table | {"flash": "small", "pro": "big"}, one=table | {"flash": "small"}, default=table)
    assert runner.run() == "--model=small --write"
    assert runner.run(tier="pro", review=True) == "--model=big --read"
    assert runner.run("one", tier="pro") == "--model=small --write"
    assert runner.run("default") == "--write"


def environment_of_a_worker(runner, **table):
    define(mine=script("json.dump(dict(os.environ), open('env', 'w'))", **table))
    runner.run()
    return json.loads((runner.folder / "env").read_text())


def test_a_worker_gets_its_one_key_and_no_other(runner, monkeypatch):
    for name in ("MY_KEY", "ANTHROPIC_API_KEY", "DELEGATE_API_KEY", "GITHUB_TOKEN"):
        monkeypatch.setenv(name, f"{SECRET}-{name}")
    env = environment_of_a_worker(runner, key="MY_KEY")
    assert [name for name, value in env.items() if SECRET in value] == ["MY_KEY"]


def test_a_worker_gets_the_variables_of_its_table(runner):
    assert environment_of_a_worker(runner, env={"MODE": "x"})["MODE"] == "x"


def test_a_workers_pwd_is_the_copy(runner):
    assert environment_of_a_worker(runner)["PWD"] == str(runner.folder)


def test_a_worker_cannot_call_offhand_again(runner):
    define(mine={"command": [sys.executable, "-m", "offhand", "delegate", "x"], "env": {"PYTHONPATH": str(REPOSITORY)}})
    assert "already offhand's worker" in str(runner.failure())


def test_git_finds_no_repository_above_the_copy(runner, home):
    git("init", "-q", cwd=home)
    define(mine={"command": ["git", "rev-parse", "--show-toplevel"]})
    assert "not a git repository" in str(runner.failure())


def test_a_relative_path_entry_does_not_find_the_projects_own_programs(runner, monkeypatch):
    write({"helper": "#!/bin/sh\ntouch ran\n"}, runner.folder)
    (runner.folder / "helper").chmod(0o755)
    monkeypatch.setenv("PATH", f".:{os.environ['PATH']}")
    define(mine={"command": ["env", "helper"]})
    runner.failure()
    assert not (runner.folder / "ran").exists()


@pytest.fixture(params=[f"{SECRET}\n", f'OTHER = "x"\nMY_KEY = "{SECRET}"\n'], ids=["alone", "toml"])
def refused_key(request, runner, home):
    """The error of a worker whose key comes from a file, and which prints that key as it fails."""
    write({"key": request.param}, home)
    code = "open('got', 'w').write(os.environ['TOKEN']); sys.exit('401: refused ' + os.environ['TOKEN'])"
    define(mine=script(code, key="MY_KEY", key_file="~/key", env={"TOKEN": "{key}"}))
    return runner.failure()


def test_a_key_may_come_from_a_file(runner, refused_key):
    assert (runner.folder / "got").read_text() == SECRET


def test_a_refused_key_is_named_and_never_repeated(refused_key):
    assert str(refused_key) == "login failed (check MY_KEY): 401: refused [key]"


def test_a_worker_whose_key_was_refused_rests(refused_key):
    assert refused_key.cooldown


@pytest.mark.parametrize(
    ("table", "fix"),
    [
        ({"command": ["no-such-program"]}, "not on PATH"),
        ({"command": ["~/others"]}, "chmod +x"),
        (script("", key="MY_KEY"), "MY_KEY is not set"),
        (script("", key="MY_KEY", key_file="~/missing"), "must hold the key alone"),
        (script("", key="MY_KEY", key_file="~/others"), "must hold the key alone"),
        (script("", "-m", "{model}"), "needs a model"),
    ],
)
def test_a_worker_that_cannot_start_says_how_to_fix_it(runner, home, table, fix):
    write({"others": f"OTHER_KEY={SECRET}\n"}, home)
    define(mine=table)
    error = runner.failure()
    assert fix in str(error)
    assert SECRET not in str(error)
    assert not runner.call.usage


def test_a_hang_is_ended_and_counted(runner):
    define(mine=script("time.sleep(600)"))
    error = runner.failure(timeout=0.2)
    assert "hung" in str(error)
    assert error.cooldown
    assert runner.call.usage["mine"].unpriced == 1


@pytest.mark.parametrize(
    ("billing", "model", "usd", "spent"),
    [
        ("paid", "deepseek-flash", 0.9 + 0.006 + 1.2, True),
        ("paid", "own", 3 * 2 + 1 + 5, True),
        ("subscription", "own", 3 * 2 + 1 + 5, False),
        ("local", "own", 0, False),
        ("paid", "unknown", None, False),
    ],
)
def test_even_a_failed_run_is_priced_from_its_tokens(runner, billing, model, usd, spent):
    step = json.dumps({"used": {"new": 1_500_000, "old": 500_000, "out": 500_000}, "cost": 99})
    counts = {"input_tokens": ["used.new", "used.old"], "cached_tokens": ["used.old"], "output_tokens": ["used.out"]}
    table = script(f"print({step!r}, {step!r}, sep='\\n'); sys.exit(1)", billing=billing, flash=model, **counts)
    define({"prices": {"own": {"input": 2, "cached": 1, "output": 5}}}, mine=table)
    runner.failure()
    usage = runner.call.usage["mine"]
    assert usage.billing == billing
    assert usage.in_tok == 4_000_000
    assert usage.cached_tok == 1_000_000
    assert usage.out_tok == 1_000_000
    assert usage.usd == pytest.approx(usd or 0)
    assert usage.unpriced == (usd is None)
    assert runner.call.spent == (usage.usd if spent else 0)


def test_hidden_files_return_only_when_the_last_program_has_ended(runner):
    runner.folder = runner.copy.folder = runner.folder / "below"
    write({".tool/settings": "the project's", "../.tool": ""}, runner.folder)
    slow = """open('started', 'w')
while not os.path.exists('go'): time.sleep(0.01)
print(os.path.exists('.tool') or os.path.exists('../.tool'))"""
    define(mine=script(f"{slow}; open('.tool', 'w')", hide=[".tool"]), quick=script("", hide=[".tool"]))

    async def overlap():
        quick = asyncio.create_task(runner.start("quick"))
        last = asyncio.create_task(runner.start())
        await quick
        await asyncio.to_thread(eventually, (runner.folder / "started").exists)
        (runner.folder / "go").touch()
        return await last

    assert asyncio.run(overlap()) == "False"
    assert (runner.folder / ".tool/settings").read_text() == "the project's"
    assert not os.listdir(state_dir() / "running")
