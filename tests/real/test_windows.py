"""A first day on Windows: uvx, the real LiteLLM, a client from npm, its hooks, each command, and uninstalling."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from mcp import Client, StdioServerParameters
from support.clients import claude_server, claude_settings, install_program
from support.hooks import event
from support.litellm import INSTALLER_VARIABLES, PROVIDER_KEY
from support.platforms import move_home
from support.product import REPOSITORY, call_with, write
from support.provider import Provider, use
from support.sharing import shared_run
from uv import find_uv_bin

from offhand.core import config, executables
from offhand.project import consent
from offhand.setup import hook_commands, proxy, shim, stored, trial

pytestmark = pytest.mark.windows
PATH_WITH_GIT = os.environ["PATH"]


def succeed(command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", timeout=1800, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def user(tmp_path, monkeypatch):
    """Someone with a space in their name, Claude Code from npm, and no git."""
    home = tmp_path / "Zoë Doe"
    home.mkdir()
    move_home(monkeypatch, home)
    install_program(tmp_path / "npm", "claude")
    monkeypatch.setenv("PATH", str(tmp_path / "npm"))
    monkeypatch.setenv("UV_CACHE_DIR", INSTALLER_VARIABLES["UV_CACHE_DIR"])
    stored.update(config.config_file(), {"proxy_port": trial.free_port()})
    yield home
    proxy.stop()


async def as_registered(server, tool, **arguments):
    started = StdioServerParameters(command=server["command"], args=server["args"], env=dict(os.environ))
    async with Client(started) as client:
        return (await call_with(client, tool, **arguments)).text


def reminders(user):
    """What the hook says in Claude Code's shell, and in OpenCode's."""
    prompt = json.dumps(event(hook_event_name="UserPromptSubmit"))
    server = claude_server(user)
    for_bash = claude_settings(user)["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"]
    for_cmd = hook_commands.for_client("opencode", [server["command"], *server["args"]])["reminder"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", PATH_WITH_GIT)
        bash = executables.shell()
    return {"bash": succeed([bash, "-c", for_bash], input=prompt), "cmd": succeed(for_cmd, shell=True, input=prompt)}


@shared_run
def day(user, tmp_path, monkeypatch):
    succeed([find_uv_bin(), "build", "--python", sys.executable, "--wheel", "--out-dir", tmp_path, REPOSITORY])
    [wheel] = tmp_path.glob("*.whl")
    uvx = [find_uv_bin(), "tool", "run", "--python", sys.executable, "--from", wheel, "offhand"]
    offhand = shim.file().with_suffix(".cmd")
    seen = SimpleNamespace()
    with Provider() as provider:
        keys = {"DEEPSEEK_API_KEY": PROVIDER_KEY, "DEEPSEEK_API_BASE": provider.url}
        seen.setup = succeed([*uvx, "setup", "--local", "none"], env=os.environ | keys, input="")
        seen.stop = succeed([offhand, "proxy", "stop"])

        consent.record(Path.cwd(), consent.Grant(hosted=True))
        write({"src/cart.py": "def total():\r\n    return 0\r\n"})
        provider.play("Größe → 大")
        seen.delegate = succeed([offhand, "delegate", "Describe it", "--files", "src\\*.py", "--out", "{stem}.txt"])
        seen.written = Path("cart.txt").read_text(encoding="utf-8")
        seen.proxy_outlived_it = proxy.running()

        provider.play(use(("search", {"pattern": "total"})), "src/cart.py:1 `def total(`")
        seen.research = asyncio.run(as_registered(claude_server(user), "research", question="Where is the total?"))
        provider.play("ok")
        seen.doctor = succeed([offhand, "doctor"])
    seen.reminders = reminders(user)
    seen.undo = succeed([offhand, "undo"])
    seen.savings = json.loads(succeed([offhand, "savings", "--json"]))
    seen.uninstall = succeed([*uvx, "uninstall"])
    seen.programs_left = [path for path in user.rglob("*") if path.suffix in (".exe", ".cmd")]
    return seen


def test_setup_ends_ready(day):
    assert "Ready." in day.setup


def test_the_command_stops_the_proxy(day):
    assert day.stop == "Stopped the proxy.\n"


def test_a_call_starts_the_proxy_and_leaves_it_running(day):
    assert day.proxy_outlived_it


def test_delegate_writes_utf_8(day):
    assert day.written == "Größe → 大\n"


def test_the_registered_server_answers_research(day):
    assert "def total():" in day.research


def test_the_doctor_points_to_wsl_for_implement(day):
    assert "WSL2" in day.doctor


def test_the_registered_hook_speaks_in_git_bash(day):
    assert "offhand:" in day.reminders["bash"]


def test_the_hook_speaks_in_cmd(day):
    assert "offhand:" in day.reminders["cmd"]


def test_undo_takes_the_file_back(day):
    assert "removed" in day.undo


def test_savings_counts_the_calls(day):
    assert day.savings["calls"] >= 2


def test_uninstall_leaves_no_program(day):
    assert not day.programs_left
