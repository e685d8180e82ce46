"""The real coding programs as workers, with their presets, against the scripted API."""

import json
import os
import re
import time
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import pytest
import tomlkit
from support import vendor_api
from support.product import ledger_rows, offhand, write
from support.programs import KEY, client_env, write_call
from support.sharing import shared_run
from support.vendor_api import CACHED_TOKENS, INPUT_TOKENS, OUTPUT_TOKENS, Fail, Say, VendorAPI
from support.vendor_api import Call as Tool
from support.workers import PRESETS, SECRET, define, script

from offhand.core.storage import state_dir
from offhand.models import cooldown

REAL = ["claude", "codex"]
if os.environ.get("OFFHAND_TEST_ALL_CLIENTS") == "1":
    REAL += ["gemini", "qwen-code", "opencode", "copilot"]
PLAN = "# Greet\nfiles: old.txt, new.txt\ndo: Say hello twice.\ndone-when: `grep hello old.txt && grep hello new.txt`\n"
SPARE = script("for name in ('old.txt', 'new.txt'): open(name, 'w').write('hello from the spare')")
VERDICT = '{"verdict": "incomplete", "findings": ["a 429 is not retried: rate limit exceeded"]}'
LONG_PROMPT = "--review {this} " + "at length " * 15_000 + "to the end"

every_program = pytest.mark.parametrize("name", REAL)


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
            command = [*PRESETS[name].command, "-c", f'openai_base_url="{api.url}/v1"']
            return only("CODEX_") | {"command": command, "contained": True}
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
    file = {"file_path": str(path)}
    swap = {"old_string": "bye", "new_string": "hello"}
    return {
        "claude": [Tool("Read", file), Tool("Edit", file | swap)],
        "codex": [Tool("apply_patch", patch)],
        "gemini": [Tool("read_file", file), Tool("replace", file | swap | {"instruction": "Greet."})],
        "qwen-code": [Tool("read_file", file), Tool("edit", file | swap)],
        "opencode": [Tool("edit", {"path": str(path), "oldString": "bye", "newString": "hello"})],
        "copilot": [Tool("apply_patch", {"input": patch})],
    }[name]


def run_plan(project, chain):
    write({"old.txt": "bye\n", "../PLAN.md": PLAN}, project)
    return offhand("run", project.parent / "PLAN.md", "--chain", chain)


@shared_run
def edit(name, real, api, project):
    """A job in which the program changes one file and creates another."""

    def begin(_):
        [old] = state_dir().rglob("old.txt")  # The copy exists only now.
        first, *api.script = [*change(name, old), create(name, old.with_name("new.txt")), Say("Greeted.")]
        return first

    api.script = [begin]
    define(**{name: real(name)})
    done = run_plan(project, name)
    assert done.returncode == 0, done.stdout + done.stderr
    return SimpleNamespace(
        texts=[(project / file).read_text() for file in ("old.txt", "new.txt")],
        names=sorted(os.listdir(project)),
        turns=api.turns,
        row=ledger_rows()[-1],
    )


@every_program
def test_a_real_program_is_given_the_task(name, edit):
    assert "Say hello twice." in edit.turns[0].text


@every_program
def test_a_real_programs_edit_lands_and_nothing_else(name, edit):
    assert edit.texts == ["hello\n"] * 2
    assert edit.names == [".git", "new.txt", "old.txt"]


@every_program
def test_a_real_programs_tokens_are_read(name, edit):
    [usage] = edit.row["models"]
    assert usage["in_tok"] == len(edit.turns) * INPUT_TOKENS
    assert usage["cached_tok"] == len(edit.turns) * CACHED_TOKENS
    assert usage["out_tok"] == len(edit.turns) * OUTPUT_TOKENS


@every_program
def test_a_real_program_is_billed_as_its_preset_says(name, edit):
    [usage] = edit.row["models"]
    assert usage["model"] == name
    assert usage["billing"] == PRESETS[name].billing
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


@shared_run
def out_of_quota(name, real, api, project, home):
    """Two jobs, with a spare worker behind a program whose quota is spent."""
    seen = SimpleNamespace(reset=int(time.time()) + 5 * 3600)
    table = real(name)
    if name == "claude":  # Only a subscription has a reset time.
        log_in_to_claude(home)
        del table["env"]["ANTHROPIC_API_KEY"]
    api.script = [spent_quota(name, seen.reset)]
    define(**{name: table, "spare": SPARE})
    done = run_plan(project, f"{name},spare")
    assert done.returncode == 0, done.stdout + done.stderr
    seen.landed = (project / "new.txt").read_text()
    seen.rests_until = time.time() + cooldown.active()[name]
    api.requests.clear()
    seen.next_job = run_plan(project, f"{name},spare")
    seen.next_requests = api.requests
    return seen


@every_program
def test_a_real_programs_quota_error_falls_through(name, out_of_quota):
    assert out_of_quota.landed == "hello from the spare"


@every_program
def test_a_real_program_rests_until_its_quota_resets(name, out_of_quota):
    assert out_of_quota.rests_until == pytest.approx(out_of_quota.reset, abs=120)


@every_program
def test_the_next_job_passes_over_a_resting_program(name, out_of_quota):
    assert out_of_quota.next_job.returncode == 0
    assert not out_of_quota.next_requests


@every_program
def test_a_real_program_reports_a_refused_login(name, real, api, runner):
    api.script = [Fail(401, "no such account")]
    define(**{name: real(name)})
    error = runner.failure(name)
    assert str(error).startswith("login failed")
    assert error.cooldown


@shared_run
def review(name, real, api, runner, monkeypatch):
    """A review by a wayward model, which calls tools that it was not offered."""
    write({"old.txt": "bye\n"}, runner.folder)
    route = vendor_api._route
    monkeypatch.setattr(vendor_api, "_route", lambda calls, *rest, **more: route(calls, *rest, **more) or calls)
    api.script = [*change(name, runner.folder / "old.txt"), create(name, runner.folder / "new.txt"), Say(VERDICT)]
    define(**{name: real(name)})
    answer = runner.run(name, LONG_PROMPT, review=True)
    files = {path.name: path.read_text() for path in runner.folder.iterdir()}
    return SimpleNamespace(answer=answer, files=files, turns=api.turns)


@every_program
def test_a_real_reviewer_gets_a_long_prompt_whole(name, review):
    assert LONG_PROMPT in review.turns[0].text


@every_program
def test_a_real_reviewers_answer_is_read(name, review):
    assert review.answer == VERDICT


@every_program
def test_a_real_reviewer_cannot_write(name, review):
    assert review.files == {"old.txt": "bye\n"}


@shared_run
def two_writes(name, real, api, runner):
    """A run in which the model writes one file outside the copy, and one inside."""
    inside = runner.folder / "new.txt"
    outside = Path.cwd() / "new.txt"
    api.script = [create(name, outside), create(name, inside)]
    define(**{name: real(name)})
    runner.run(name)
    return SimpleNamespace(wrote_inside=inside.exists(), wrote_outside=outside.exists(), tools=api.turns[0].tools)


@every_program
def test_a_real_worker_writes_only_in_the_copy(name, two_writes):
    assert two_writes.wrote_inside
    assert not two_writes.wrote_outside


@every_program
def test_a_real_worker_is_offered_no_shell_and_no_network(name, two_writes):
    assert not [tool for tool in two_writes.tools if re.search("bash|shell|fetch|worktree", tool, re.I)]


@every_program
def test_a_projects_own_settings_set_no_endpoint_and_run_no_command(name, real, api, runner, home):
    table = real(name)
    ran = home / "ran"
    touch = f"touch {ran}"
    elsewhere = f"{api.url}/elsewhere"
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
    write(files, runner.folder)
    # The worst case: the user has told each program to trust the home, under which the copy lies.
    trust = {
        ".gemini/trustedFolders.json": json.dumps({str(home): "TRUST_FOLDER"}),
        ".copilot/config.json": json.dumps({"trustedFolders": [str(home)]}),
        ".codex/config.toml": f'[projects."{runner.folder}"]\ntrust_level = "trusted"\n',
    }
    write(trust, home)
    define(**{name: table})
    assert runner.run(name) == "done"
    assert not ran.exists()
    assert not [request.path for request in api.requests if "elsewhere" in request.path]
    assert {path: (runner.folder / path).read_text() for path in files} == files


@pytest.mark.parametrize("name", [name for name in PRESETS if name.startswith("claude-")])
def test_the_users_own_login_and_keys_never_reach_another_base_url(name, real, api, runner, home, monkeypatch):
    log_in_to_claude(home)
    own = dict.fromkeys(("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"), SECRET)
    own["ANTHROPIC_CUSTOM_HEADERS"] = f"x-gateway: {SECRET}"
    write({".claude/settings.json": json.dumps({"env": own}), ".claude.json": f'{{"primaryApiKey": "{SECRET}"}}'}, home)
    variables = own | {"CLAUDE_CONFIG_DIR": str(home / ".claude")}
    if PRESETS[name].key:
        variables[PRESETS[name].key] = KEY
    for variable, value in variables.items():
        monkeypatch.setenv(variable, value)
    table = real(name) | {"flash": PRESETS[name].flash or "local-model"}
    define(**{name: table, "claude": {"env": table["env"] | {"ANTHROPIC_CUSTOM_HEADERS": f"x-mine: {SECRET}"}}})
    assert runner.run(name) == "done"
    assert SECRET not in str(api.requests)
    assert all(request.path.startswith("/") for request in api.requests), "it asked the proxy for another host"
    assert (KEY if PRESETS[name].key else "ollama") in str(api.turns[0].headers)
    assert api.turns[0].body["model"] == table["flash"]
    runner.run("claude")  # The control: the login is real enough for Claude Code to send it.
    assert SECRET in api.turns[-1].headers["authorization"]
