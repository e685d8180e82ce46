"""Each way to install offhand, from an empty home: a fresh clone, a wheel and uvx."""

import json
import os
import shutil
import socket
import sys
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import programs
from support.litellm import INSTALLER_VARIABLES, PROVIDER_KEY, link_litellm, model_folder, share_litellm
from support.product import commit_all, copy_repository, git
from support.provider import Provider
from support.sharing import shared_run
from support.shop import FIX, FIXED, worker
from support.terminal import on_a_terminal
from support.vendor_api import Call, Say, VendorAPI
from uv import find_uv_bin

from offhand.core.storage import config_dir
from offhand.setup import proxy, trial

UV = find_uv_bin()


@pytest.fixture
def clone(tmp_path):
    """The working tree as it is now, committed in a folder whose name has a space."""
    root = copy_repository(tmp_path / "my clone")
    commit_all(root)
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


def listening(port):
    with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


@shared_run
def keyless(clone, shell, home):
    """setup.sh without a key, and then the clone's two other scripts."""
    model_folder()  # Skips where the model cannot be had.
    link_litellm()
    (home / ".cursor").mkdir()
    seen = SimpleNamespace()
    seen.shown = succeed(["bash", clone / "setup.sh", "--local", "none", "--client", "cursor"], shell)
    seen.has_uv = (clone / ".uv/bin/uv").exists()
    seen.clone_status = git("status", "--porcelain", cwd=clone)
    seen.configured = config_dir().exists()
    seen.cursor_files = list((home / ".cursor").iterdir())
    port = seen.shown.partition("endpoint: http://127.0.0.1:")[2].split()[0]
    seen.still_listening = listening(int(port))

    seen.tests = succeed(["bash", clone / "test.sh", "-q", "-k", "test_the_example_is", "-n0"], shell)
    succeed(["bash", clone / "install-hook.sh"], shell)
    seen.claude_settings = json.loads((home / ".claude/settings.json").read_text())
    return seen


def test_setup_sh_without_a_key_prints_a_real_models_answer(keyless):
    assert trial.TASK in keyless.shown
    assert 'ok   flash: "Thank you' in keyless.shown
    assert '"billing":"local"' in keyless.shown


def test_setup_sh_without_a_key_ends_with_the_next_step(keyless):
    assert keyless.shown.splitlines()[-1].startswith("Next: export one of DEEPSEEK_API_KEY")


def test_setup_sh_without_a_key_registers_nothing(keyless):
    assert not keyless.configured
    assert not keyless.cursor_files


def test_setup_sh_without_a_key_leaves_no_server_running(keyless):
    assert not keyless.still_listening


def test_setup_sh_fetches_uv_into_a_clone_that_stays_clean(keyless):
    assert keyless.has_uv
    assert not keyless.clone_status


def test_test_sh_runs_in_a_fresh_clone(keyless):
    assert "passed" in keyless.tests


def test_install_hook_sh_adds_only_the_hook(keyless):
    assert keyless.claude_settings.keys() == {"hooks"}


@shared_run
def with_claude_code(clone, shell, home):
    """setup.sh with a key, a reboot, one chore from Claude Code, and uninstall."""
    share_litellm()
    seen = SimpleNamespace()
    command = home / ".local/bin/offhand"
    script = [Call("delegate", {"task": "Name a colour"}), Say("done")]
    with VendorAPI(script) as api, Provider("ready") as provider:
        agent = programs.client_env("claude", api, home)
        env = shell | {name: value for name, value in agent.items() if not name.lower().endswith("_proxy")}
        env |= {"UV": UV, "DEEPSEEK_API_KEY": PROVIDER_KEY, "DEEPSEEK_API_BASE": provider.url}
        try:
            seen.setup = succeed(["bash", clone / "setup.sh"], env)
            seen.doctor = succeed([command, "doctor"], agent)
            succeed([command, "proxy", "stop"], agent)  # As after a reboot. The key was only in setup's shell.
            provider.play("ultramarine")
            assert programs.ask("claude", "Go on", api, home, Path.cwd()).returncode == 0
            succeed([command, "uninstall"], agent)
        finally:
            proxy.stop()
    seen.turns = api.turns
    seen.requests = provider.requests
    seen.servers_left = json.loads((home / ".claude.json").read_text()).get("mcpServers", {})
    seen.command_left = command.exists()
    return seen


def test_setup_sh_suggests_the_guards(with_claude_code):
    assert "offhand setup --guards" in with_claude_code.setup


def test_after_setup_sh_claude_code_is_reminded(with_claude_code):
    assert "ok   Claude Code reminder" in with_claude_code.doctor
    assert "Never read a file and then delegate it" in json.dumps(with_claude_code.turns[0].body["messages"])


def test_after_setup_sh_claude_code_calls_delegate_and_gets_the_result(with_claude_code):
    assert "mcp__offhand__delegate" in with_claude_code.turns[0].tools
    assert "ultramarine" in with_claude_code.turns[1].text


def test_after_a_reboot_the_provider_gets_its_own_key_and_not_the_agents(with_claude_code):
    [request] = with_claude_code.requests
    assert request.headers["authorization"] == f"Bearer {PROVIDER_KEY}"
    assert programs.KEY not in str(request.headers)


def test_uninstall_removes_the_server_and_the_command(with_claude_code):
    assert "offhand" not in with_claude_code.servers_left
    assert not with_claude_code.command_left


def test_a_wheel_runs_the_main_job_through_the_managed_proxy(clone, shell, tmp_path):
    share_litellm()
    (Path.home() / ".cursor").mkdir()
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


@shared_run
def through_uvx(clone, shell, provider, home):
    """A chore and setup through uvx. Then uv's cache and the clone go, and the installed command is used."""
    env = shell | {"DELEGATE_BASE_URL": provider.url}
    uvx = [UV, "tool", "run", "--from", f"git+{clone.as_uri()}"]
    provider.play("from uvx")
    (home / ".cursor").mkdir()
    seen = SimpleNamespace(home=home)
    seen.answer = succeed([*uvx, "offhand", "delegate", "Say where you are"], env)
    succeed([*uvx, "offhand", "setup", "--client", "cursor"], env)
    cached = Path(succeed([*uvx, "python", "-c", "import sys; print(sys.prefix)"], env).strip()).resolve()
    assert cached.is_relative_to(Path(shell["UV_CACHE_DIR"]).resolve())
    for folder in (cached, clone):
        shutil.rmtree(folder)

    server = json.loads((home / ".cursor/mcp.json").read_text())["mcpServers"]["offhand"]
    seen.server_command = [server["command"], *server["args"]]
    seen.doctor = succeed([home / ".local/bin/offhand", "doctor"], shell)
    succeed([home / ".local/bin/offhand", "uninstall"], shell)
    seen.server_left = Path(server["command"]).exists()
    return seen


def test_uvx_runs_a_chore(through_uvx):
    assert through_uvx.answer.startswith("from uvx")


def test_uvx_sets_up_a_server_that_outlives_its_cache(through_uvx):
    assert all(Path(word).is_relative_to(through_uvx.home) for word in through_uvx.server_command)
    assert "ok   flash: from uvx" in through_uvx.doctor


def test_uninstall_removes_the_server_that_uvx_set_up(through_uvx):
    assert not through_uvx.server_left


@pytest.mark.usefixtures("shop")
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_outside_the_checkout_has_check_implement_and_off(source, clone, shell, provider, home, tmp_path):
    package = f"git+{clone.as_uri()}"
    if source == "wheel":
        succeed([UV, "build", "--wheel", "--out-dir", tmp_path / "dist", clone], shell)
        (package,) = (tmp_path / "dist").glob("*.whl")
    command = home / ".local/bin/offhand"
    with VendorAPI() as api:
        agent = programs.client_env("claude", api, home)
        env = shell | {"PATH": agent["PATH"], "DELEGATE_BASE_URL": provider.url}
        succeed([UV, "tool", "run", "--from", package, "offhand", "setup", "--client", "claude"], env)
        shutil.rmtree(clone)
        assert on_a_terminal(["allow", "--run", "--check", FIXED], {"[y/N]": "y"}, command, env)[0] == 0
        assert "They agree" in on_a_terminal(["check"], {"[y/N]": "y"}, command, env)[1]
        provider.play(worker(FIX))
        assert succeed([command, "implement", "Count the first price"], env).startswith("OK, landed")
        succeed([command, "undo"], env)
        assert "OK, landed" in succeed(["claude", "-p", "/off Count the first price"], agent)
        assert api.turns == []
