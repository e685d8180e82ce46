"""Each way to install offhand, from an empty home: a fresh clone, a wheel and uvx."""

import json
import os
import shutil
import socket
import sys
from pathlib import Path

import pytest
from support import programs
from support.litellm import INSTALLER_VARIABLES, PROVIDER_KEY, link_litellm, model_folder, share_litellm
from support.product import commit_all, copy_repository, git
from support.provider import Provider
from support.vendor_api import Call, Say, VendorAPI
from uv import find_uv_bin

from offhand.core.storage import config_dir
from offhand.setup import proxy, trial

UV = find_uv_bin()


@pytest.fixture
def clone(tmp_path):
    """The working tree as it is now, committed in a folder whose name has a space."""
    commit_all(root := copy_repository(tmp_path / "my clone"))
    return root


@pytest.fixture
def shell(tmp_path):
    """The environment of a user who has Python, git and a shell, but neither uv nor an agent."""
    tools = tmp_path / "tools"
    tools.mkdir()
    (tools / "python3").symlink_to(Path(sys.executable).resolve())
    for name in ("bash", "sh", "git", "dirname", "basename", "realpath", "cksum", "grep", "rm", "sed", "uname"):
        if path := shutil.which(name):
            (tools / name).symlink_to(path)
    inherited = {name: value for name, value in os.environ.items() if name not in ("UV", "VIRTUAL_ENV", "PYTHONPATH")}
    return inherited | INSTALLER_VARIABLES | {"PATH": str(tools)}


def succeed(command, env):
    done = programs.run(list(map(str, command)), env, Path.cwd(), timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_setup_sh_without_a_key_prints_a_real_models_answer_and_registers_nothing(clone, shell, home):
    model_folder()  # Skips where the model cannot be had.
    link_litellm()
    (home / ".cursor").mkdir()
    shown = succeed(["bash", clone / "setup.sh", "--local", "none", "--client", "cursor"], shell)
    assert trial.TASK in shown
    assert 'ok   flash: "Thank you' in shown
    assert '"billing":"local"' in shown
    assert shown.splitlines()[-1].startswith("Next: export one of DEEPSEEK_API_KEY")
    assert (clone / ".uv/bin/uv").exists()
    assert not git("status", "--porcelain", cwd=clone)
    assert not config_dir().exists()
    assert not list((home / ".cursor").iterdir())
    with pytest.raises(ConnectionRefusedError):
        port = int(shown.partition("endpoint: http://127.0.0.1:")[2].split()[0])
        socket.create_connection(("127.0.0.1", port))

    assert "passed" in succeed(["bash", clone / "test.sh", "-q", "-k", "test_the_example_is", "-n0"], shell)
    succeed(["bash", clone / "install-hook.sh"], shell)
    assert json.loads((home / ".claude/settings.json").read_text()).keys() == {"hooks"}


def test_after_setup_sh_claude_code_is_reminded_calls_delegate_and_gets_the_result(clone, shell, home):
    share_litellm()
    script = [Call("delegate", {"task": "Name a colour"}), Say("done")]
    with VendorAPI(script) as api, Provider("ready") as provider:
        agent = programs.client_env("claude", api, home)
        env = shell | {name: value for name, value in agent.items() if not name.lower().endswith("_proxy")}
        env |= {"UV": UV, "DEEPSEEK_API_KEY": PROVIDER_KEY, "DEEPSEEK_API_BASE": provider.url}
        try:
            assert "offhand setup --guards" in succeed(["bash", clone / "setup.sh"], env)
            command = home / ".local/bin/offhand"
            assert "ok   Claude Code reminder" in succeed([command, "doctor"], agent)
            succeed([command, "proxy", "stop"], agent)  # As after a reboot. The key was only in setup's shell.
            provider.play("ultramarine")
            assert programs.ask("claude", "Go on", api, home, Path.cwd()).returncode == 0
            succeed([command, "uninstall"], agent)
        finally:
            proxy.stop()
    assert "Never read a file and then delegate it" in json.dumps(api.turns[0].body["messages"])
    assert "mcp__offhand__delegate" in api.turns[0].tools
    assert "ultramarine" in api.turns[1].text
    [request] = provider.requests
    assert request.headers["authorization"] == f"Bearer {PROVIDER_KEY}"
    assert programs.KEY not in str(request.headers)
    assert "offhand" not in json.loads((home / ".claude.json").read_text()).get("mcpServers", {})
    assert not command.exists()


def test_a_wheel_runs_the_main_job_through_the_managed_proxy(clone, shell, tmp_path):
    share_litellm()
    succeed([UV, "build", "--out-dir", tmp_path / "dist", clone], shell)  # By way of the source distribution.
    shutil.rmtree(clone)
    succeed([UV, "tool", "install", *(tmp_path / "dist").glob("*.whl")], shell)
    command = Path.home() / ".local/bin/offhand"
    with Provider("from the wheel") as provider:
        try:
            keys = {"DEEPSEEK_API_KEY": PROVIDER_KEY, "DEEPSEEK_API_BASE": provider.url}
            succeed([command, "setup", "--client", "cursor"], shell | keys)
            assert succeed([command, "delegate", "Say where you are"], shell).startswith("from the wheel")
        finally:
            proxy.stop()
    assert command.is_symlink()  # uv's own, which setup must leave alone.


def test_uvx_sets_up_a_server_that_outlives_its_cache(clone, shell, provider, home, tmp_path):
    env = shell | {"DELEGATE_BASE_URL": provider.url}
    uvx = [UV, "tool", "run", "--from", f"git+{clone.as_uri()}"]
    provider.play("from uvx")
    assert succeed([*uvx, "offhand", "delegate", "Say where you are"], env).startswith("from uvx")
    succeed([*uvx, "offhand", "setup", "--client", "cursor"], env)
    cached = Path(succeed([*uvx, "python", "-c", "import sys; print(sys.prefix)"], env).strip()).resolve()
    assert cached.is_relative_to(Path(shell["UV_CACHE_DIR"]).resolve())
    for folder in (cached, clone):
        shutil.rmtree(folder)

    server = json.loads((home / ".cursor/mcp.json").read_text())["mcpServers"]["offhand"]
    assert all(Path(word).is_relative_to(home) for word in (server["command"], *server["args"]))
    assert "ok   flash: from uvx" in succeed([home / ".local/bin/offhand", "doctor"], shell)
    succeed([home / ".local/bin/offhand", "uninstall"], shell)
    assert not Path(server["command"]).exists()
