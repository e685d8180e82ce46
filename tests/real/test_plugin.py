"""The Claude Code plugin, installed from a local clone."""

import os
import re
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import programs
from support.product import copy_repository, offhand, write
from support.programs import client_env, run
from support.research import GOOD, write_sources
from support.sharing import shared_run
from support.vendor_api import Call, Say, VendorAPI

DELEGATE = "mcp__plugin_offhand_offhand__delegate"
RESEARCH = "mcp__plugin_offhand_offhand__research"
EXPLORE = Call(
    "Agent", {"subagent_type": "Explore", "description": "Find", "prompt": "Total?", "run_in_background": False}
)
SOURCES = ["src/cart.py", "src/big.py", "my docs/read me.md"]


@pytest.fixture
def clone(tmp_path):
    """The repository's files without its caches, which Claude Code would copy too."""
    return copy_repository(tmp_path / "my clone")


def claude(env, *arguments):
    done = run(["claude", *map(str, arguments)], env, Path.cwd())
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_plugin_and_its_marketplace_validate(clone, home):
    with VendorAPI() as api:
        for manifest in ("marketplace.json", "plugin.json"):
            env = client_env("claude", api, home)
            assert "passed" in claude(env, "plugin", "validate", "--strict", clone / ".claude-plugin" / manifest)


@pytest.fixture
def path_without_uv(tmp_path):
    folder = tmp_path / "bin"
    folder.mkdir()
    (folder / "python3").symlink_to(os.path.realpath(sys.executable))
    for name in ("sh", "git"):
        (folder / name).symlink_to(shutil.which(name))
    return os.pathsep.join([str(programs.program("claude")), str(folder)])


@shared_run
def plugin(clone, provider, project, home, path_without_uv):
    """The plugin is installed and set up, and does a chore and some exploring. Then setup adds its own reminder."""
    seen = SimpleNamespace()
    write({"long.py": "value = 1\n" * 6000})
    with VendorAPI() as api:
        env = client_env("claude", api, home) | {"PATH": path_without_uv}
        claude(env, "plugin", "marketplace", "add", clone)
        claude(env, "plugin", "install", "offhand@offhand")

        # The set-up skill's own command, as the model is shown it. It builds the environment, so it needs the registry.
        claude(env, "-p", "/offhand:setup")
        command = re.search(r'python3 ".*" setup --client none', api.turns[0].text)[0]
        terminal = programs.installer_env(home) | {"PATH": path_without_uv, "DELEGATE_BASE_URL": provider.url}
        seen.setup = run(["sh", "-c", command], terminal, project, timeout=600)
        assert seen.setup.returncode == 0, seen.setup.stdout + seen.setup.stderr
        seen.claude_json = (home / ".claude.json").read_text()

        provider.play("The cheap answer")
        api.script = [Call("Read", {"file_path": str(project / "long.py")}), Call("delegate", {"task": "Say it."})]
        api.turns = []
        claude(env, "-p", "Do the chore.", "--allowedTools", DELEGATE)
        seen.first = api.turns[0]
        seen.last = api.turns[-1]

        write_sources()
        provider.play(GOOD)
        api.script = [EXPLORE, EXPLORE, Say("Found."), *(Call("Read", {"file_path": name}) for name in SOURCES)]
        api.turns = []
        claude(env, "-p", "Explore.", "--allowedTools", RESEARCH)
        seen.explored = list(api.turns)

        seen.off = claude(env, "-p", "/off Where is the total?")

        assert offhand("setup", "--hook-only").returncode == 0
        claude(env, "-p", "/offhand:allow")
        seen.allow = api.turns[-1]
    return seen


def test_the_plugin_installs_without_uv_and_keeps_stdout_clean(plugin):
    assert "Successfully installed" in plugin.setup.stderr
    assert "Successfully installed" not in plugin.setup.stdout


def test_the_plugins_setup_registers_no_second_server(plugin):
    assert "mcpServers" not in plugin.claude_json


def test_the_plugin_delegates(plugin):
    assert DELEGATE in plugin.first.tools
    assert "The cheap answer" in plugin.last.text


def test_the_plugin_brings_its_skills(plugin):
    assert "offhand:standby" in plugin.first.text
    assert "offhand:offhand" in plugin.first.text


def test_the_plugin_guards_a_long_file(plugin):
    assert "Ask `research` about it" in plugin.last.text


def test_the_plugins_setup_says_that_explore_is_answered(plugin):
    assert "`answer_explore = false`" in plugin.setup.stdout


def test_the_plugin_answers_explore(plugin):
    assert "def total(items):" in plugin.explored[1].text


def test_the_plugin_has_off(plugin):
    assert "def total(items):" in plugin.off


def test_the_plugin_reminds_a_subagent(plugin):
    assert plugin.explored[2].text.count("offhand: give") == 1


def test_the_plugin_hints_once(plugin):
    assert plugin.explored[-1].text.count("offhand: still exploring") == 1


def test_the_plugin_reminds_once_with_or_without_setups_own_hook(plugin):
    assert plugin.first.text.count("offhand: give") == 1
    assert plugin.allow.text.count("offhand: give") == 1


def test_the_allow_skill_shows_a_command_that_can_be_typed(plugin):
    assert "`offhand allow --run`" in plugin.allow.text
    assert "${CLAUDE_PLUGIN_DATA}" not in plugin.allow.text
