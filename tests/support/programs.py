"""Install the real coding CLIs and run them against the scripted API."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import tempfile
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NoReturn

import pytest
from filelock import FileLock

from support.vendor_api import Call, Json, VendorAPI

# Tests replace HOME and may scrub the environment, but npm needs the user's own registry, proxy and certificates.
_REAL_ENV = dict(os.environ)
_REAL_HOME = Path.home()

CACHE = Path(_REAL_ENV.get("OFFHAND_TEST_CACHE") or Path(__file__).parents[2] / ".cache").resolve()
PACKAGES = {
    "claude": ["@anthropic-ai/claude-code@2.1.358"],
    "codex": ["@openai/codex@0.177.4"],
    "gemini": ["@google/gemini-cli@0.72.0"],
    "qwen": ["@qwen-code/qwen-code@0.24.4", "node@22.24.0"],  # It needs Node 22, which lands in the same bin folder.
    "opencode": ["@opencode/cli@2.2.5"],
    "copilot": ["@github/copilot@1.0.102"],
    "cline": ["cline@3.0.76"],
    "ccusage": ["ccusage@20.0.24"],  # The peer for token totals. 20.0.26 installs without a Linux binary.
    "tsx": ["tsx@4.20.3"],
    "yarn": ["@yarnpkg/cli-dist@4.9.2"],
    "runners": ["vitest@3.2.4", "vite@6.3.5", "jest@29.7.0", "typescript@5.8.3"],
}
HEADLESS = {  # The prompt comes next.
    "claude": ["-p"],
    "codex": ["exec", "--skip-git-repo-check"],
    "gemini": ["--approval-mode", "yolo", "-p"],
    "qwen": ["--approval-mode", "yolo"],
    "opencode": ["run", "--standalone", "--auto"],
    "copilot": ["--allow-all-tools", "--no-ask-user", "-p"],
    "cline": ["--act", "--auto-approve", "true"],  # Without --act, a plain answer does not end the run.
}
KEY = "made-up-key"


def unavailable(reason: str) -> NoReturn:
    """Skip the test, except in CI, where a skip would hide that nothing was checked."""
    if _REAL_ENV.get("CI") or os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def program(name: str) -> Path:
    """Return the folder to put on PATH for this program, installing it on first use."""
    folder = CACHE / "programs" / "+".join(spec.replace("/", "-").lstrip("@") for spec in PACKAGES[name])
    installed = folder / "installed"
    if not installed.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        (CACHE / ".gitignore").write_text("*\n")
        with FileLock(folder.parent / f"{name}.lock"):
            if not installed.exists():
                _install(name, folder)
                installed.touch()
    return folder / "node_modules" / ".bin"


def _install(name: str, folder: Path) -> None:
    npm = shutil.which("npm", path=_REAL_ENV.get("PATH"))
    if not npm:
        unavailable(f"npm is needed to install {name}")
    shutil.rmtree(folder, ignore_errors=True)  # An interrupted install may have left half a tree.
    (folder / "home").mkdir(parents=True)
    (folder / "package.json").write_text("{}")
    env = {key: value for key, value in _REAL_ENV.items() if not key.startswith("XDG_")}
    # Install scripts start the program, which must not touch the user's real settings.
    env |= {"HOME": str(folder / "home")}
    if "npm_config_userconfig" not in map(str.lower, env):
        env["npm_config_userconfig"] = str(_REAL_HOME / ".npmrc")
    command = [npm, "install", "--cache", str(CACHE / "npm"), "--no-audit", "--no-fund", *PACKAGES[name]]
    try:
        result = run(command, env, folder, timeout=900)
    except subprocess.TimeoutExpired:
        unavailable(f"npm took too long to install {name}")
    if result.returncode:
        unavailable(f"npm could not install {name}: {result.stderr[-1000:]}")


def installer_env(home: Path) -> dict[str, str]:
    """Return an environment in which pip finds the user's own index, proxy and certificates, and nothing else."""
    wanted = ("PIP_", "SSL_CERT_", "REQUESTS_CA_", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
    given = {name: value for name, value in _REAL_ENV.items() if name.upper().startswith(wanted)}
    own = {"PIP_CONFIG_FILE": str(_REAL_HOME / ".config/pip/pip.conf"), "PIP_CACHE_DIR": str(CACHE / "pip")}
    return own | given | {"HOME": str(home)}


def client_env(name: str, api: VendorAPI, home: Path) -> dict[str, str]:
    """Return the program's whole environment, and write what it can only read from files under `home`.

    A file that exists already is left as it is. So call this before registering anything, and keep to one API for
    each home: assign `api.script` between runs.
    """
    variables, files = _settings(api.url)[name]
    (home / "tmp").mkdir(parents=True, exist_ok=True)
    for relative, content in files.items():
        if not (path := home / relative).exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2))
    return {
        "HOME": str(home),
        "PATH": os.pathsep.join([str(program(name)), _REAL_ENV.get("PATH", os.defpath)]),
        "TMPDIR": str(home / "tmp"),
        "LANG": "C.UTF-8",
        "TERM": "dumb",
        "NO_COLOR": "1",
        "DO_NOT_TRACK": "1",
        # The scripted API is also a proxy that forwards nothing, so an attempt to go outside (Cline asks for
        # feature flags even with telemetry off) ends in `api.requests`.
        **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"), api.url),
        **dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1,localhost"),
        **variables,
    }


def _settings(url: str) -> dict[str, tuple[dict[str, str], dict[str, str | Json]]]:
    """For each program, its variables and its files."""
    quiet = {"general": {"enableAutoUpdate": False}, "privacy": {"usageStatisticsEnabled": False}}
    # Qwen's memory agents carry tools, so they would eat the script.
    forgetful = dict.fromkeys(("enableManagedAutoMemory", "enableManagedAutoDream", "enableAutoSkill"), False)
    provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{url}/v1", "apiKey": KEY}}
    opencode = {"model": "scripted/model", "provider": {"scripted": provider | {"models": {"model": {}}}}}
    account = {"provider": "openai-compatible", "apiKey": KEY, "model": "scripted", "baseUrl": f"{url}/v1"}
    entry = {"settings": account, "updatedAt": "2026-01-01T00:00:00.000Z", "tokenSource": "manual"}
    cline = {"version": 1, "lastUsedProvider": "openai-compatible", "providers": {"openai-compatible": entry}}
    codex = (
        f'openai_base_url = "{url}/v1"\ncheck_for_update_on_startup = false\n\n'
        "[analytics]\nenabled = false\n\n[features]\nplugins = false\napps = false\n"
    )
    return {
        "claude": (
            {
                "ANTHROPIC_BASE_URL": url,
                "ANTHROPIC_API_KEY": KEY,
                "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
                "DISABLE_TELEMETRY": "1",
                "DISABLE_AUTOUPDATER": "1",
            },
            {},
        ),
        "codex": ({"CODEX_API_KEY": KEY}, {".codex/config.toml": codex}),
        "gemini": (
            {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": KEY, "GEMINI_CLI_TRUST_WORKSPACE": "true"},
            {".gemini/settings.json": quiet | {"security": {"auth": {"selectedType": "gemini-api-key"}}}},
        ),
        "qwen": (
            {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": KEY, "OPENAI_MODEL": "scripted"},
            {".qwen/settings.json": quiet | {"memory": forgetful}},
        ),
        "opencode": (
            {
                "OPENCODE_CONFIG_CONTENT": json.dumps(opencode),
                "OPENCODE_DISABLE_AUTOUPDATE": "1",
                "OPENCODE_DISABLE_MODELS_FETCH": "1",
            },
            {},
        ),
        "copilot": (
            {
                "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
                "COPILOT_PROVIDER_API_KEY": KEY,
                "COPILOT_MODEL": "scripted",
                "COPILOT_OFFLINE": "true",
                "COPILOT_AUTO_UPDATE": "false",
            },
            {},
        ),
        "cline": (
            # The local back end keeps it from starting a daemon that would outlive the test.
            {"CLINE_SESSION_BACKEND_MODE": "local", "CLINE_NO_AUTO_UPDATE": "1", "CLINE_TELEMETRY_DISABLED": "1"},
            {
                ".cline/data/settings/providers.json": cline,
                ".cline/data/settings/global-settings.json": {"telemetryOptOut": True, "autoUpdateEnabled": False},
            },
        ),
    }


def ask(
    name: str, prompt: str, api: VendorAPI, home: Path, cwd: Path, *flags: str, timeout: float = 120
) -> subprocess.CompletedProcess[str]:
    """Give the program one prompt, headless, with MCP tools permitted (in Claude Code, only by the user's rules)."""
    env = client_env(name, api, home)
    if name == "codex":  # Its only blanket flag also turns the sandbox off, so approve each server by name.
        for server in tomllib.loads((home / ".codex/config.toml").read_text()).get("mcp_servers", {}):
            flags += ("-c", f'mcp_servers.{server}.default_tools_approval_mode="approve"')
    return run([name, *HEADLESS[name], prompt, *flags], env, cwd, timeout)


def write_call(name: str, path: Path | str, text: str) -> Call:
    """Return the call that makes this program create a new file with its own tool. Give an absolute path."""
    lines = "".join(f"+{line}\n" for line in text.splitlines())
    return {
        "claude": Call("Write", {"file_path": str(path), "content": text}),
        "codex": Call("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch\n"),
        "gemini": Call("write_file", {"file_path": str(path), "content": text}),
        "qwen": Call("write_file", {"file_path": str(path), "content": text}),
        "opencode": Call("write", {"path": str(path), "content": text}),
        "copilot": Call("create", {"path": str(path), "file_text": text}),
    }[name]


def run(
    command: Sequence[str], env: Mapping[str, str], cwd: Path, timeout: float = 120
) -> subprocess.CompletedProcess[str]:
    """Run a command with stdin closed, and end its whole process group afterwards or on time-out."""
    # Files, not pipes: a child that outlives the program would hold a pipe open.
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        process = subprocess.Popen(
            command,
            env={**env, "PWD": str(cwd)},  # OpenCode follows PWD, not the real directory.
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=err,
            start_new_session=True,
        )
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(timeout)
            code = process.returncode
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        out.seek(0)
        err.seek(0)
        stdout, stderr = (file.read().decode(errors="replace") for file in (out, err))
    if code is None:
        error = subprocess.TimeoutExpired(command, timeout, stdout, stderr)
        error.add_note(f"stdout: {stdout[-2000:]}\nstderr: {stderr[-2000:]}")
        raise error
    return subprocess.CompletedProcess(command, code, stdout, stderr)
