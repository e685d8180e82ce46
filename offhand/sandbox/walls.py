"""Try the sandbox's walls on this machine, with a file and a listener of offhand's own."""

import os
import select
import shlex
import socket
import sys

from offhand.core import running
from offhand.core.config import Settings
from offhand.core.errors import DelegateError
from offhand.core.storage import private_dir
from offhand.project.rules import Project
from offhand.sandbox.private_copy import private_copy
from offhand.sandbox.sandbox import Sandbox

_PRIVATE = "for no command to read"


async def try_walls(settings: Settings) -> None:
    """Run a command as a worker's is run. Raise if it cannot start, or reaches what it must not."""
    # Being installed does not mean that the kernel lets a sandbox work.
    with running.owned("walls") as folder, socket.create_server(("127.0.0.1", 0)) as listener:
        file = folder / "private"
        file.write_text(_PRIVATE)
        connect = f"import socket; socket.socket().connect_ex({listener.getsockname()})"
        python = os.path.realpath(sys.executable)
        path = shlex.quote(str(file))
        command = f"cat {path}; echo >> {path}; {shlex.join([python, '-IS', '-c', connect])} && : > written"
        top = private_dir(folder.resolve() / "project")
        with private_copy(Project(top, {top: top}), "walls") as copy:
            sandbox = Sandbox(settings, copy, [command])
            ran = await sandbox.run(command)
        breaches = {
            "read a file of yours": _PRIVATE in ran.output,
            "changed a file of yours": file.read_text() != _PRIVATE,
            "reached your loopback": select.select([listener], [], [], 0)[0],
        }
    if found := [breach for breach in breaches if breaches[breach]]:
        raise DelegateError(f"The sandbox does not hold: a command {', '.join(found)}. Do not use `implement` here.")
    if ran.code != 0:
        raise sandbox.isolation.refused(ran.output[-200:] or "it gave no reason")
