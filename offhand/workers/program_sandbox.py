"""The built-in worker's sandbox for a preset program, with the network and the program's own login added."""

import os
from collections.abc import Mapping
from pathlib import Path
from string import Template

from offhand.core import executables, process, storage
from offhand.core.config import Settings
from offhand.sandbox import seatbelt
from offhand.sandbox.isolation import Isolation
from offhand.sandbox.private_copy import Copy
from offhand.sandbox.sandbox import Sandbox
from offhand.workers.programs import Program

_FOR_THE_NETWORK = ("/etc/resolv.conf", "/etc/gai.conf", "/etc/host.conf", "/etc/ssl/cert.pem", "/etc/pki/ca-trust")
_MAC_SERVICES = """trustd.agent SecurityServer SystemConfiguration.configd SystemConfiguration.DNSConfiguration networkd
    ocspd"""


def wrapper(settings: Settings, program: Program, copy: Copy, scratch: Path, env: Mapping[str, str]) -> list[str]:
    """Return the command that confines the program, to go before its own."""
    # It works at the copy's own path, so the user's tree is not in its reach.
    tools = [program.executable(), executables.find("node", path=env["PATH"])]  # Several are scripts for Node.
    sandbox = Sandbox(settings, copy, [f"'{tool}'" for tool in tools if tool])
    if sandbox.isolation is Isolation.NONE:
        return []
    writable = [str(copy.root), str(scratch), *_existing(program.login, env)]
    certificates = [env[name] for name in process.CERTIFICATE_VARIABLES if name in env]
    own_settings = _existing(program.reads, env)
    readable = own_settings + _existing([*certificates, *_FOR_THE_NETWORK], env)
    if sandbox.isolation is Isolation.SEATBELT:
        return _seatbelt(sandbox, readable, writable)
    words = [*sandbox.base_options(), "--share-net"]
    if os.getuid() == 0:  # Without capabilities, root may not make the inner sandbox that Codex gives its shell.
        words += ["--uid", "1000", "--gid", "1000"]
    for folder in _existing([f"${name}" for name in program.env if name.endswith(("_HOME", "_DIR"))], env):
        words += ["--dir", folder]  # A folder of its own that the user has moved must exist, as an empty one.
    for number, path in enumerate(readable):
        if path in own_settings and os.path.isfile(path):
            # Copilot replaces its settings as it starts, which a mount would refuse. A link gives way, in here alone.
            words += ["--ro-bind", path, f"/run/settings-{number}", "--symlink", f"/run/settings-{number}", path]
        else:
            words += ["--ro-bind", path, path]
    for path in writable:
        words += ["--bind", path, path]
    for name, source in sandbox.linked.items():
        words += ["--ro-bind", str(source), str(copy.root / name)]
    return [*words, "--chdir", str(copy.folder)]


def _existing(paths: list[str], env: Mapping[str, str]) -> list[str]:
    """Return the paths that exist once `~` and the program's variables are filled in."""
    filled = [os.path.expanduser(Template(path).safe_substitute(env)) for path in paths]
    return [path for path in dict.fromkeys(filled) if os.path.isabs(path) and os.path.exists(path)]


def _seatbelt(sandbox: Sandbox, readable: list[str], writable: list[str]) -> list[str]:
    """Return the sandbox-exec command, with the network and the keychain, where a Mac keeps logins."""
    private = [Path.home(), sandbox.copy.project.root, storage.config_dir(), storage.state_dir()]
    keychains = Path.home() / "Library/Keychains"
    shown = [*sandbox.toolchains, *readable]
    profile = seatbelt.profile(sandbox.system, seatbelt.temporary_folders(), private, shown, [*writable, keychains])
    services = " ".join(f'(global-name "com.apple.{name}")' for name in _MAC_SERVICES.split())
    online = f"(allow network* system-socket) (allow mach-lookup {services})"
    return [sandbox.isolation.program(), "-p", f"{profile}\n{online}"]
