"""The Claude Code plugin, installed from a local clone, and the registry's server.json."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from support import programs
from support.product import REPOSITORY, copy_repository, offhand, write
from support.programs import client_env, run
from support.vendor_api import Call, VendorAPI

from offhand import __version__

DELEGATE = "mcp__plugin_offhand_offhand__delegate"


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


def test_the_plugin_works_without_uv_and_with_setup_reminds_once(clone, provider, project, home, tmp_path):
    (tmp_path / "bin").mkdir()
    for name, target in {"python3": os.path.realpath(sys.executable), "sh": shutil.which("sh")}.items():
        (tmp_path / "bin" / name).symlink_to(target)
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    write({"long.py": "value = 1\n" * 6000})
    with VendorAPI() as api:
        path = os.pathsep.join([str(programs.program("claude")), str(tmp_path / "bin")])
        env = client_env("claude", api, home) | {"PATH": path}
        claude(env, "plugin", "marketplace", "add", clone)
        claude(env, "plugin", "install", "offhand@offhand")

        # The set-up skill's own command, as the model is shown it. It builds the environment, so it needs the registry.
        claude(env, "-p", "/offhand:setup")
        command = re.search(r'python3 ".*" setup --client none', api.turns[0].text)[0]
        terminal = programs.installer_env(home) | {"PATH": path, "DELEGATE_BASE_URL": provider.url}
        done = run(["sh", "-c", command], terminal, project, timeout=600)
        assert done.returncode == 0, done.stdout + done.stderr
        assert "Successfully installed" in done.stderr
        assert "Successfully installed" not in done.stdout
        assert "mcpServers" not in (home / ".claude.json").read_text()

        provider.play("The cheap answer")
        api.script = [Call("Read", {"file_path": str(project / "long.py")}), Call("delegate", {"task": "Say it."})]
        api.turns = []
        claude(env, "-p", "Do the chore.", "--allowedTools", DELEGATE)
        first, last = api.turns[0], api.turns[-1]
        assert DELEGATE in first.tools
        assert first.text.count("offhand: give") == 1
        assert "offhand:standby" in first.text
        assert "offhand:offhand" in first.text
        assert "Ask `research` about it" in last.text
        assert "The cheap answer" in last.text

        assert offhand("setup", "--hook-only").returncode == 0
        claude(env, "-p", "/offhand:allow")
        assert "`offhand allow --run`" in api.turns[-1].text
        assert "${CLAUDE_PLUGIN_DATA}" not in api.turns[-1].text
        assert api.turns[-1].text.count("offhand: give") == 1


def test_the_manifests_carry_the_packages_version_and_fit_the_registry():
    plugin, server = (json.loads((REPOSITORY / it).read_text()) for it in (".claude-plugin/plugin.json", "server.json"))
    assert plugin["version"] == server["version"] == __version__
    assert re.fullmatch(r"io\.github\.[\w-]+/offhand", server["name"])
    assert 0 < len(server["description"]) <= 100
    package = {"registryType": "pypi", "identifier": "offhand", "version": __version__, "transport": {"type": "stdio"}}
    assert server["packages"] == [package]
    assert f"mcp-name: {server['name']} " in (REPOSITORY / "README.md").read_text()
