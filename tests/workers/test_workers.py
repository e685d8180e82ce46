"""Command-line workers, played by small scripts."""

import asyncio
import json
import os
import re
import sys
from dataclasses import fields
from datetime import UTC, datetime

import pytest
import tomlkit
from support.product import REPOSITORY, configure, eventually, git, write
from support.workers import PRESETS, SECRET, Runner, define, script

from offhand.core import config
from offhand.core.errors import DelegateError
from offhand.core.storage import state_dir
from offhand.workers.program_output import QUOTA_COOLDOWN, seconds_to_reset
from offhand.workers.program_run import quota_error
from offhand.workers.programs import Program, hosted_programs, programs


@pytest.fixture
def runner():
    return Runner()


@pytest.mark.parametrize(
    ("table", "key"),
    [
        ({"comand": ["a"]}, "comand"),
        ({"vendor": "x"}, "command"),
        ({"command": "a --print"}, "command"),
        ({"command": []}, "command"),
        ({"command": ["./in-the-project.sh"]}, "command"),
        ({"command": ["a", "--key={key}"]}, "command"),
        ({"command": ["a"], "billing": "free"}, "billing"),
        ({"command": ["a"], "key": SECRET}, "key"),
        ({"command": ["a"], "key": "ANTHROPIC_API_KEY"}, "key"),
        ({"command": ["a"], "key_file": "~/key"}, "key"),
        ({"command": ["a"], "key": "K", "key_file": "key.txt"}, "key_file"),
        ({"command": ["a"], "env": {"A": 1, "B": SECRET}}, "env"),
        ({"command": ["a"], "hide": [".."]}, "hide"),
        ({"command": ["a"], "quota": ["("]}, "quota"),
        ({"command": ["a"], "quota": ["spent|"]}, "quota"),
        ({"like": "mine"}, "like"),
        ({"like": "claude-ollama", "pro": "big:cloud"}, "billing"),
    ],
)
def test_a_bad_table_is_refused_by_worker_and_key(table, key):
    with pytest.raises(DelegateError, match=rf"`{key}` of \[workers.mine\]") as caught:
        programs(config.Settings(workers={"mine": table}))
    assert SECRET not in str(caught.value)


def test_each_preset_is_a_table_that_a_user_could_write():
    tables = tomlkit.parse((REPOSITORY / "offhand/workers/presets.toml").read_text()).unwrap()
    define({"prices": tables["prices"]}, **{f"my-{name}": table for name, table in tables["workers"].items()})
    known = programs(config.load())
    assert all(known[f"my-{name}"].command == preset.command for name, preset in PRESETS.items())
    assert not PRESETS.keys() & set(config.ALIASES)


def test_a_table_changes_single_keys_and_variables_of_a_preset():
    define(**{"claude-zai": {"flash": "other", "env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:1"}}})
    changed, preset = programs(config.load())["claude-zai"], PRESETS["claude-zai"]
    assert (changed.model("flash"), changed.model("pro")) == ("other", preset.pro)
    assert changed.env == preset.env | {"ANTHROPIC_BASE_URL": "http://127.0.0.1:1"}


def test_the_docs_name_every_key_and_preset_and_their_examples_load():
    page = (REPOSITORY / "docs/workers.md").read_text()
    assert [name for name in [*PRESETS, *(each.name for each in fields(Program)[1:])] if f"`{name}`" not in page] == []
    examples = re.findall(r"```toml\n(.*?)```", page, re.S)
    assert examples
    for example in examples:
        configure(example)
        settings = config.load()
        assert set(settings.chain + settings.reviewers) <= {*programs(settings), *config.ALIASES}


def test_consent_names_hosted_programs_only():
    define(mine={"command": ["a"]})
    labels = hosted_programs(config.load(), ["codex", "claude-ollama", "deepseek", "mine"])
    assert labels == {"OpenAI (through codex)", "mine's provider"}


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


def test_a_worker_gets_its_one_key_and_no_other(runner, monkeypatch):
    for name in ("MY_KEY", "ANTHROPIC_API_KEY", "DELEGATE_API_KEY", "GITHUB_TOKEN"):
        monkeypatch.setenv(name, f"{SECRET}-{name}")
    define(mine=script("json.dump(dict(os.environ), open('env', 'w'))", key="MY_KEY", env={"MODE": "x"}))
    runner.run()
    env = json.loads((runner.folder / "env").read_text())
    assert [name for name, value in env.items() if SECRET in value] == ["MY_KEY"]
    assert (env["MODE"], env["PWD"]) == ("x", str(runner.folder))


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


@pytest.mark.parametrize("text", [f"{SECRET}\n", f'OTHER = "x"\nMY_KEY = "{SECRET}"\n'], ids=["alone", "toml"])
def test_a_key_may_come_from_a_file_and_is_never_repeated(runner, home, text):
    write({"key": text}, home)
    code = "open('got', 'w').write(os.environ['TOKEN']); sys.exit('401: refused ' + os.environ['TOKEN'])"
    define(mine=script(code, key="MY_KEY", key_file="~/key", env={"TOKEN": "{key}"}))
    error = runner.failure()
    assert (runner.folder / "got").read_text() == SECRET
    assert str(error) == "login failed (check MY_KEY): 401: refused [key]"
    assert error.cooldown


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


@pytest.mark.parametrize(
    ("message", "rests"),
    [
        ("HTTP 429", True),
        ("You’ve hit your usage limit.", True),
        ("status 402: Insufficient Balance", True),
        ("the tank is dry", True),
        ('File "a.py", line 429, in f', False),
        ("at run (main.js:429:7), id 14290", False),
    ],
)
def test_a_failed_run_rests_only_for_quota(runner, message, rests):
    define(mine=script(f"sys.exit({message!r})", quota=["tank is (dry|empty)"]))
    error = runner.failure()
    assert message in str(error)
    assert error.cooldown == QUOTA_COOLDOWN * rests


def test_a_429_in_the_files_that_a_failed_run_read_is_no_quota_error(runner):
    code = "print(json.dumps({'read': 'Error 429: too many requests'})); sys.exit('out of memory')"
    define(mine=script(code, answer=["text"]))
    assert runner.failure().cooldown == 0


def test_talk_about_limits_is_an_answer(runner):
    said = "The client already backs off on HTTP 429 Too Many Requests, and the rate limit is configurable."
    define(mine=script(f"print({said!r})"))
    assert runner.run() == said
    assert quota_error(programs(config.load())["mine"], said) is None
    assert quota_error(PRESETS["claude"], "It already prints 'Error 429: rate limit exceeded'.") is None


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_limit_message_with_exit_0_still_means_a_cooldown(runner, stream):
    define(mine=script(f"print('v1.0'); print('Usage limit reached. Try again in 2h 30m.', file=sys.{stream})"))
    assert quota_error(programs(config.load())["mine"], runner.run()).cooldown == 9000


@pytest.mark.parametrize(
    ("message", "seconds"),
    [
        ("try again in 1 day, 2 hours and 5 minutes.", 93_900),
        ("Your quota will reset after 1h2m3s.", 3723),
        ("Retry-After: 90 seconds", 90),
        ("limit reached|1798722000", 3600),
        ("resets at 2026-12-31T15:00:00+01:00", 7200),
        ("resets 3pm (Europe/Berlin)", 7259),
        ("resets 11:30am (UTC)", 84_659),
        ("resets Jan 1 at 12am (UTC)", 43_259),
        ("resets at 2020-01-01 00:00", QUOTA_COOLDOWN),
        ("resets 3pm (No/Where)", QUOTA_COOLDOWN),
        ("try again at 77:99", QUOTA_COOLDOWN),
        ("try again in 500ms", QUOTA_COOLDOWN),
    ],
)
def test_a_stated_reset_time_is_read(message, seconds):
    assert seconds_to_reset(message, now=datetime(2026, 12, 31, 12, tzinfo=UTC).timestamp()) == seconds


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
    assert (usage.billing, usage.in_tok, usage.cached_tok, usage.out_tok) == (billing, 4_000_000, 1_000_000, 1_000_000)
    assert (usage.usd, usage.unpriced) == (pytest.approx(usd or 0), usd is None)
    assert runner.call.spent == usage.usd * spent


def test_hidden_files_return_only_when_the_last_program_has_ended(runner):
    write({".tool/settings": "the project's", "../.tool": ""}, runner.folder)
    slow = """open('started', 'w')
while not os.path.exists('go'): time.sleep(0.01)
print(os.path.exists('.tool') or os.path.exists('../.tool'))"""
    define(mine=script(f"{slow}; open('.tool', 'w')", hide=[".tool"]), quick=script("", hide=[".tool"]))

    async def overlap():
        quick, last = asyncio.create_task(runner.start("quick")), asyncio.create_task(runner.start())
        await quick
        await asyncio.to_thread(eventually, (runner.folder / "started").exists)
        (runner.folder / "go").touch()
        return await last

    assert asyncio.run(overlap()) == "False"
    assert (runner.folder / ".tool/settings").read_text() == "the project's"
    assert not os.listdir(state_dir() / "running")
