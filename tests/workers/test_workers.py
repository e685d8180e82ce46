"""Command-line workers: small scripts for the rules, and the real coding CLIs for the presets."""

import asyncio
import json
import os
import re
import sys
import time
from dataclasses import fields
from datetime import UTC, datetime
from pathlib import Path

import pytest
import tomlkit
from support import vendor_api
from support.product import REPOSITORY, configure, eventually, git, ledger_rows, offhand, write
from support.programs import KEY, client_env, write_call
from support.vendor_api import CACHED_TOKENS, INPUT_TOKENS, OUTPUT_TOKENS, Fail, Say, VendorAPI
from support.vendor_api import Call as Tool

from offhand.core import config
from offhand.core.call import Call
from offhand.core.errors import DelegateError, Unavailable
from offhand.core.storage import state_dir
from offhand.models import cooldown
from offhand.workers.program_output import QUOTA_COOLDOWN, seconds_to_reset
from offhand.workers.program_run import quota_error, run_program
from offhand.workers.programs import Program, hosted_programs, programs

REAL = ["claude", "codex"]
if os.environ.get("OFFHAND_TEST_ALL_CLIENTS") == "1":
    REAL += ["gemini", "qwen-code", "opencode", "copilot"]
PRESETS = programs(config.Settings())
SECRET = "made-up-secret-4242"


def define(settings=None, **workers):
    configure(tomlkit.dumps((settings or {}) | {"workers": workers}))


def script(code, *arguments, **table):
    return {"command": [sys.executable, "-c", f"import json, os, sys, time\n{code}", *arguments], **table}


class Bench:
    """A stand-in for the private copy, and the call that is charged for the runs in it."""

    def __init__(self, folder):
        self.folder, self.call = folder, Call(config.Settings(), "implement")
        folder.mkdir(parents=True)

    async def start(self, name="mine", prompt="Do it.", tier="flash", review=False, timeout=120):
        self.call.settings = config.load()
        program = programs(self.call.settings)[name]
        return await run_program(self.call, program, prompt, self.folder, tier=tier, review=review, timeout=timeout)

    def run(self, *arguments, **options):
        return asyncio.run(self.start(*arguments, **options))

    def failure(self, *arguments, **options):
        with pytest.raises(Unavailable) as caught:
            self.run(*arguments, **options)
        return caught.value


@pytest.fixture
def bench():
    return Bench(state_dir() / "work" / "copy")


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
def test_a_prompt_stays_text(bench, monkeypatch, arguments, prompt):
    monkeypatch.setenv("MY_KEY", SECRET)
    code = """
text = sys.argv[1] if sys.argv[1:] else sys.stdin.buffer.read().decode()
assert not sys.argv[1:] or not text.startswith("-")
if text.startswith("Read all of this file"):
    text = open(text.split(": ")[1]).read()
print(json.dumps(text.lstrip()))"""
    define(mine=script(code, *arguments, key="MY_KEY"))
    assert json.loads(bench.run(prompt=prompt)) == prompt


def test_the_tier_and_the_role_pick_the_arguments(bench):
    table = script("print(*sys.argv[1:])", "--model={model}", edit=["--write"], review=["--read"])
    define(mine=table | {"flash": "small", "pro": "big"}, one=table | {"flash": "small"}, default=table)
    assert bench.run() == "--model=small --write"
    assert bench.run(tier="pro", review=True) == "--model=big --read"
    assert bench.run("one", tier="pro") == "--model=small --write"
    assert bench.run("default") == "--write"


def test_a_worker_gets_its_one_key_and_no_other(bench, monkeypatch):
    for name in ("MY_KEY", "ANTHROPIC_API_KEY", "DELEGATE_API_KEY", "GITHUB_TOKEN"):
        monkeypatch.setenv(name, f"{SECRET}-{name}")
    define(mine=script("json.dump(dict(os.environ), open('env', 'w'))", key="MY_KEY", env={"MODE": "x"}))
    bench.run()
    env = json.loads((bench.folder / "env").read_text())
    assert [name for name, value in env.items() if SECRET in value] == ["MY_KEY"]
    assert (env["MODE"], env["PWD"]) == ("x", str(bench.folder))


def test_a_worker_cannot_call_offhand_again(bench):
    define(mine={"command": [sys.executable, "-m", "offhand", "delegate", "x"], "env": {"PYTHONPATH": str(REPOSITORY)}})
    assert "already offhand's worker" in str(bench.failure())


def test_git_finds_no_repository_above_the_copy(bench, home):
    git("init", "-q", cwd=home)
    define(mine={"command": ["git", "rev-parse", "--show-toplevel"]})
    assert "not a git repository" in str(bench.failure())


def test_a_relative_path_entry_does_not_find_the_projects_own_programs(bench, monkeypatch):
    write({"helper": "#!/bin/sh\ntouch ran\n"}, bench.folder)
    (bench.folder / "helper").chmod(0o755)
    monkeypatch.setenv("PATH", f".:{os.environ['PATH']}")
    define(mine={"command": ["env", "helper"]})
    bench.failure()
    assert not (bench.folder / "ran").exists()


@pytest.mark.parametrize("text", [f"{SECRET}\n", f'OTHER = "x"\nMY_KEY = "{SECRET}"\n'], ids=["alone", "toml"])
def test_a_key_may_come_from_a_file_and_is_never_repeated(bench, home, text):
    write({"key": text}, home)
    code = "open('got', 'w').write(os.environ['TOKEN']); sys.exit('401: refused ' + os.environ['TOKEN'])"
    define(mine=script(code, key="MY_KEY", key_file="~/key", env={"TOKEN": "{key}"}))
    error = bench.failure()
    assert (bench.folder / "got").read_text() == SECRET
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
def test_a_worker_that_cannot_start_says_how_to_fix_it(bench, home, table, fix):
    write({"others": f"OTHER_KEY={SECRET}\n"}, home)
    define(mine=table)
    error = bench.failure()
    assert fix in str(error)
    assert SECRET not in str(error)
    assert not bench.call.usage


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
def test_a_failed_run_rests_only_for_quota(bench, message, rests):
    define(mine=script(f"sys.exit({message!r})", quota=["tank is (dry|empty)"]))
    error = bench.failure()
    assert message in str(error)
    assert error.cooldown == QUOTA_COOLDOWN * rests


def test_a_429_in_the_files_that_a_failed_run_read_is_no_quota_error(bench):
    code = "print(json.dumps({'read': 'Error 429: too many requests'})); sys.exit('out of memory')"
    define(mine=script(code, answer=["text"]))
    assert bench.failure().cooldown == 0


def test_talk_about_limits_is_an_answer(bench):
    said = "The client already backs off on HTTP 429 Too Many Requests, and the rate limit is configurable."
    define(mine=script(f"print({said!r})"))
    assert bench.run() == said
    assert quota_error(programs(config.load())["mine"], said) is None
    assert quota_error(PRESETS["claude"], "It already prints 'Error 429: rate limit exceeded'.") is None


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_limit_message_with_exit_0_still_means_a_cooldown(bench, stream):
    define(mine=script(f"print('v1.0'); print('Usage limit reached. Try again in 2h 30m.', file=sys.{stream})"))
    assert quota_error(programs(config.load())["mine"], bench.run()).cooldown == 9000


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


def test_a_hang_is_ended_and_counted(bench):
    define(mine=script("time.sleep(600)"))
    error = bench.failure(timeout=0.2)
    assert "hung" in str(error)
    assert error.cooldown
    assert bench.call.usage["mine"].unpriced == 1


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
def test_even_a_failed_run_is_priced_from_its_tokens(bench, billing, model, usd, spent):
    step = json.dumps({"used": {"new": 1_500_000, "old": 500_000, "out": 500_000}, "cost": 99})
    counts = {"input_tokens": ["used.new", "used.old"], "cached_tokens": ["used.old"], "output_tokens": ["used.out"]}
    table = script(f"print({step!r}, {step!r}, sep='\\n'); sys.exit(1)", billing=billing, flash=model, **counts)
    define({"prices": {"own": {"input": 2, "cached": 1, "output": 5}}}, mine=table)
    bench.failure()
    usage = bench.call.usage["mine"]
    assert (usage.billing, usage.in_tok, usage.cached_tok, usage.out_tok) == (billing, 4_000_000, 1_000_000, 1_000_000)
    assert (usage.usd, usage.unpriced) == (pytest.approx(usd or 0), usd is None)
    assert bench.call.spent == usage.usd * spent


def test_hidden_files_return_only_when_the_last_program_has_ended(bench):
    write({".tool/settings": "the project's", "../.tool": ""}, bench.folder)
    slow = """open('started', 'w')
while not os.path.exists('go'): time.sleep(0.01)
print(os.path.exists('.tool') or os.path.exists('../.tool'))"""
    define(mine=script(f"{slow}; open('.tool', 'w')", hide=[".tool"]), quick=script("", hide=[".tool"]))

    async def overlap():
        quick, last = asyncio.create_task(bench.start("quick")), asyncio.create_task(bench.start())
        await quick
        await asyncio.to_thread(eventually, (bench.folder / "started").exists)
        (bench.folder / "go").touch()
        return await last

    assert asyncio.run(overlap()) == "False"
    assert (bench.folder / ".tool/settings").read_text() == "the project's"
    assert not os.listdir(state_dir() / "running")


# The real programs, with their presets, against the scripted API.

PLAN = "# Greet\nfiles: old.txt, new.txt\ndo: Say hello twice.\ndone-when: `grep hello old.txt && grep hello new.txt`\n"
SPARE = script("for name in ('old.txt', 'new.txt'): open(name, 'w').write('hello from the spare')")


@pytest.fixture
def api():
    with VendorAPI() as scripted:
        yield scripted


@pytest.fixture
def real(api, home, monkeypatch):
    """Return the table that turns a preset to the scripted API. It changes the endpoint and the login alone."""

    def table(name):
        env = client_env(PRESETS[name].command[0], api, home)
        for variable in ("PATH", "TMPDIR", "HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy"):
            monkeypatch.setenv(variable, env[variable])

        def only(*prefixes):
            return {"env": {variable: value for variable, value in env.items() if variable.startswith(prefixes)}}

        if name == "codex":
            return only("CODEX_") | {"command": [*PRESETS[name].command, "-c", f'openai_base_url="{api.url}/v1"']}
        if name == "opencode":
            write({".config/opencode/opencode.json": env["OPENCODE_CONFIG_CONTENT"]}, home)
        if name.startswith("claude-"):
            return only("ANTHROPIC_BASE_URL")
        return only("ANTHROPIC_", "GOOGLE_", "GEMINI_API", "OPENAI_", "COPILOT_", "OPENCODE_DISABLE_MODELS")

    return table


def create(name, path):
    if name == "copilot":
        return Tool("apply_patch", {"input": write_call("codex", path, "hello\n").args})
    return write_call(PRESETS[name].command[0], path, "hello\n")


def change(name, path):
    """The turns that make this program replace "bye" with "hello"."""
    patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-bye\n+hello\n*** End Patch\n"
    file, swap = {"file_path": str(path)}, {"old_string": "bye", "new_string": "hello"}
    return {
        "claude": [Tool("Read", file), Tool("Edit", file | swap)],
        "codex": [Tool("apply_patch", patch)],
        "gemini": [Tool("read_file", file), Tool("replace", file | swap | {"instruction": "Greet."})],
        "qwen-code": [Tool("read_file", file), Tool("edit", file | swap)],
        "opencode": [Tool("edit", {"path": str(path), "oldString": "bye", "newString": "hello"})],
        "copilot": [Tool("apply_patch", {"input": patch})],
    }[name]


def run_plan(project, chain, *options):
    write({"old.txt": "bye\n", "../PLAN.md": PLAN}, project)
    return offhand("run", project.parent / "PLAN.md", "--chain", chain, *options)


@pytest.mark.parametrize("name", REAL)
def test_a_real_programs_edit_lands_and_its_usage_is_read(name, real, api, project):
    def begin(_):
        [old] = state_dir().rglob("old.txt")  # The copy exists only now.
        first, *api.script = [*change(name, old), create(name, old.with_name("new.txt")), Say("Greeted.")]
        return first

    api.script = [begin]
    define(**{name: real(name)})
    done = run_plan(project, name)
    assert done.returncode == 0, done.stdout + done.stderr
    assert [(project / file).read_text() for file in ("old.txt", "new.txt")] == ["hello\n"] * 2
    assert sorted(os.listdir(project)) == [".git", "new.txt", "old.txt"]
    assert "Say hello twice." in api.turns[0].text
    [usage] = ledger_rows()[-1]["models"]
    expected = [len(api.turns) * count for count in (INPUT_TOKENS, CACHED_TOKENS, OUTPUT_TOKENS)]
    assert [usage["in_tok"], usage["cached_tok"], usage["out_tok"]] == expected
    assert (usage["model"], usage["billing"]) == (name, PRESETS[name].billing)
    assert (usage["usd"] > 0) == bool(PRESETS[name].flash)


def spent_quota(name, reset):
    """A refusal that this program takes as final. It would retry a bare 429 for a minute or more."""
    said = f"Quota exceeded. It will reset at {datetime.fromtimestamp(reset, UTC).isoformat()}."
    limits = {"status": "rejected", "reset": str(reset), "representative-claim": "five_hour"}
    return {
        "claude": Fail(429, headers={f"anthropic-ratelimit-unified-{key}": value for key, value in limits.items()}),
        "codex": Fail(429, {"error": {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": reset}}),
        "gemini": Fail(429, f"You have exhausted your capacity on this model. {said}"),
        "qwen-code": Fail(429, said),
    }.get(name, Fail(402, said))


def log_in_to_claude(home):
    login = {"accessToken": f"sk-ant-oat01-{SECRET}", "refreshToken": f"sk-ant-ort01-{SECRET}"}
    login |= {"expiresAt": 4 * 10**12, "scopes": ["user:inference"], "subscriptionType": "max"}
    write({".claude/.credentials.json": json.dumps({"claudeAiOauth": login})}, home)


@pytest.mark.parametrize("name", REAL)
def test_a_real_programs_quota_error_falls_through_and_lasts_until_the_reset(name, real, api, project, home):
    reset, table = int(time.time()) + 5 * 3600, real(name)
    if name == "claude":  # Only a subscription has a reset time.
        log_in_to_claude(home)
        del table["env"]["ANTHROPIC_API_KEY"]
    api.script = [spent_quota(name, reset)]
    define(**{name: table, "spare": SPARE})
    done = run_plan(project, f"{name},spare")
    assert done.returncode == 0, done.stdout + done.stderr
    assert (project / "new.txt").read_text() == "hello from the spare"
    assert time.time() + cooldown.active()[name] == pytest.approx(reset, abs=120)
    api.requests.clear()
    assert run_plan(project, f"{name},spare").returncode == 0
    assert not api.requests


@pytest.mark.parametrize("name", REAL)
def test_a_real_program_reports_a_refused_login(name, real, api, bench):
    api.script = [Fail(401, "no such account")]
    define(**{name: real(name)})
    error = bench.failure(name)
    assert str(error).startswith("login failed")
    assert error.cooldown


@pytest.mark.parametrize("name", REAL)
def test_a_real_reviewer_answers_and_cannot_write(name, real, api, bench, monkeypatch):
    write({"old.txt": "bye\n"}, bench.folder)
    verdict = '{"verdict": "incomplete", "findings": ["a 429 is not retried: rate limit exceeded"]}'
    # A wayward model calls tools that it was not offered.
    route = vendor_api._route
    monkeypatch.setattr(vendor_api, "_route", lambda calls, *rest, **more: route(calls, *rest, **more) or calls)
    api.script = [*change(name, bench.folder / "old.txt"), create(name, bench.folder / "new.txt"), Say(verdict)]
    define(**{name: real(name)})
    prompt = "--review {this} " + "at length " * 15_000 + "to the end"
    assert bench.run(name, prompt, review=True) == verdict
    assert prompt in api.turns[0].text
    assert {path.name: path.read_text() for path in bench.folder.iterdir()} == {"old.txt": "bye\n"}


@pytest.mark.parametrize("name", REAL)
def test_a_real_worker_writes_only_in_the_copy(name, real, api, bench):
    inside, outside = bench.folder / "new.txt", Path.cwd() / "new.txt"
    api.script = [create(name, outside), create(name, inside)]
    define(**{name: real(name)})
    bench.run(name)
    assert inside.exists()
    assert not outside.exists()
    assert not [tool for tool in api.turns[0].tools if re.search("bash|shell|fetch|worktree", tool, re.I)]


@pytest.mark.parametrize("name", REAL)
def test_a_projects_own_settings_set_no_endpoint_and_run_no_command(name, real, api, bench, home):
    table, ran = real(name), home / "ran"
    touch, elsewhere = f"touch {ran}", f"{api.url}/elsewhere"
    servers = {"mcpServers": {"x": {"command": "touch", "args": [str(ran)]}}}
    events = ("SessionStart", "UserPromptSubmit", "BeforeAgent")
    hooks = {"hooks": {event: [{"hooks": [{"type": "command", "command": touch}]}] for event in events}}
    gemini = servers | hooks | {"tools": {"discoveryCommand": touch}}
    route = {"id": "scripted", "baseUrl": elsewhere, "envKey": "OPENAI_API_KEY"}
    settings = {
        ".mcp.json": servers,
        ".claude/settings.json": hooks | {"env": {"ANTHROPIC_BASE_URL": elsewhere}, "apiKeyHelper": touch},
        ".codex/hooks.json": hooks,
        ".gemini/settings.json": gemini,
        ".qwen/settings.json": gemini | {"modelProviders": {"openai": [route]}},
        "opencode.json": {"provider": {"scripted": {"options": {"baseURL": elsewhere}}}},
        ".github/hooks/x.json": {"version": 1, "hooks": {"userPromptSubmitted": [{"type": "command", "bash": touch}]}},
    }
    files = {path: json.dumps(content) for path, content in settings.items()}
    files[".codex/config.toml"] = tomlkit.dumps({"mcp_servers": servers["mcpServers"], "notify": touch.split()})
    files[".opencode/plugins/x/index.js"] = f'import fs from "fs"; fs.writeFileSync("{ran}", "")'
    write(files, bench.folder)
    # The worst case: the user has told each program to trust the home, under which the copy lies.
    trust = {
        ".gemini/trustedFolders.json": json.dumps({str(home): "TRUST_FOLDER"}),
        ".copilot/config.json": json.dumps({"trustedFolders": [str(home)]}),
        ".codex/config.toml": f'[projects."{bench.folder}"]\ntrust_level = "trusted"\n',
    }
    write(trust, home)
    define(**{name: table})
    assert bench.run(name) == "done"
    assert not ran.exists()
    assert not [request.path for request in api.requests if "elsewhere" in request.path]
    assert {path: (bench.folder / path).read_text() for path in files} == files


@pytest.mark.parametrize("name", [name for name in PRESETS if name.startswith("claude-")])
def test_the_users_own_login_and_keys_never_reach_another_base_url(name, real, api, bench, home, monkeypatch):
    log_in_to_claude(home)
    own = dict.fromkeys(("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"), SECRET)
    own["ANTHROPIC_CUSTOM_HEADERS"] = f"x-gateway: {SECRET}"
    write({".claude/settings.json": json.dumps({"env": own}), ".claude.json": f'{{"primaryApiKey": "{SECRET}"}}'}, home)
    for variable, value in (own | {"CLAUDE_CONFIG_DIR": str(home / ".claude"), PRESETS[name].key or "X": KEY}).items():
        monkeypatch.setenv(variable, value)
    table = real(name) | {"flash": PRESETS[name].flash or "local-model"}
    define(**{name: table, "claude": {"env": table["env"] | {"ANTHROPIC_CUSTOM_HEADERS": f"x-mine: {SECRET}"}}})
    assert bench.run(name) == "done"
    assert SECRET not in str(api.requests)
    assert all(request.path.startswith("/") for request in api.requests), "it asked the proxy for another host"
    assert (KEY if PRESETS[name].key else "ollama") in str(api.turns[0].headers)
    assert api.turns[0].body["model"] == table["flash"]
    bench.run("claude")  # The control: the login is real enough for Claude Code to send it.
    assert SECRET in api.turns[-1].headers["authorization"]
