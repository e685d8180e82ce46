"""The loopback of one run under bubblewrap: relay the granted ports to the user's, and count what was refused."""

import asyncio
import os
import shlex
import socket
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path

from offhand.core import executables
from offhand.sandbox.build_caches import Layer
from offhand.sandbox.granted import PYTHON
from offhand.sandbox.isolation import Isolation
from offhand.sandbox.sandbox import Ran, Sandbox

FIRST_PORT = 1024  # Listening below it takes a right that nothing in the sandbox has.
_LISTENING = "0A"  # A state in /proc/net/tcp.


@dataclass
class Traffic:
    """A run's connections within the sandbox's own network. Only Linux counts them."""

    refused: int = 0
    to_itself: int = 0  # To a server that the run started.
    to_offhand: Counter[int] = field(default_factory=Counter)  # By port.


async def run_granted(sandbox: Sandbox, command: str, decoys: Iterable[int] = ()) -> tuple[Ran, Traffic]:
    """Run a deciding command with the project's grants. On the ports in `decoys`, a listener hangs up at once."""
    traffic = Traffic()
    if sandbox.isolation is not Isolation.BUBBLEWRAP:
        return await sandbox.run(command, Layer.DECIDING, with_grants=True), traffic
    # A port on which the user has nothing stays free, for the check to be refused there or to start its own server.
    services = {port: host for port in sandbox.granted.ports if isinstance(port, int) and (host := _host_of(port))}
    ports = {*services, *decoys}
    with _Relay(services, traffic).at(sandbox.reports) if ports else nullcontext():
        ran = await sandbox.run(_script(command, sandbox.reports_inside, ports), Layer.DECIDING, with_grants=True)
    counters = _counters(sandbox.reports / "tcp")
    traffic.refused = counters.get("AttemptFails", 0)
    traffic.to_itself = counters.get("PassiveOpens", 0) - traffic.to_offhand.total()
    return ran, traffic


def users_ports() -> set[int]:
    """Return the ports on which this machine listens, from the kernel's table. Nothing is connected to."""
    tables = [table.read_text() for table in Path("/proc/net").glob("tcp*")]
    rows = [line.split() for table in tables for line in table.splitlines()]
    ports = {int(row[1].rpartition(":")[2], 16) for row in rows if row[3:4] == [_LISTENING]}
    return {port for port in ports if port >= FIRST_PORT}


def _host_of(port: int) -> str | None:
    """Return the address of the user's loopback at which a granted port answers."""
    for host in ("127.0.0.1", "::1"):
        with suppress(OSError), socket.create_connection((host, port), timeout=1):
            return host
    return None


def _script(command: str, reports: Path, ports: set[int]) -> str:
    """Return the command with listeners on these ports before it, and the kernel's counters noted after it."""
    count = f"grep -s ^Tcp: /proc/net/snmp >>{reports}/tcp"
    lines = [f"(while sleep 1; do {count}; done &) 2>/dev/null"]  # A run that times out never gets to the last line.
    if ports:
        program = Path(__file__).with_name("listen_inside.py").read_text()
        arguments = shlex.join([program, f"{reports}/door", *map(str, ports)])
        lines.append(f"{PYTHON} -I -S -c {arguments} || exit 126")
    lines.append(shlex.join([executables.shell(), "-c", command]))
    lines.append(f"code=$?; {count}; exit $code")
    return "\n".join(lines)


def _counters(path: Path) -> dict[str, int]:
    """Return the last counters that a run noted."""
    with suppress(OSError, ValueError):  # The check could have put anything there.
        if path.is_file() and not path.is_symlink() and path.stat().st_size < 10_000_000:
            names, values = (line.split()[1:] for line in path.read_text().splitlines()[-2:])
            return dict(zip(names, map(int, values), strict=True))
    return {}


@dataclass
class _Relay:
    """Serves, from outside, the sockets that listen inside the sandbox."""

    services: dict[int, str]  # The user's address for each port that is relayed.
    traffic: Traffic

    @contextmanager
    def at(self, folder: Path) -> Iterator[None]:
        """Serve the sockets that the first program to connect to `folder`/door hands over."""
        door = socket.socket(socket.AF_UNIX)
        descriptor = os.open(folder, os.O_PATH)
        door.bind(f"/proc/self/fd/{descriptor}/door")  # Its own path may be too long for a socket.
        os.close(descriptor)
        door.listen()
        door.setblocking(False)
        serving = asyncio.create_task(self._serve(door))
        serving.add_done_callback(lambda _: door.close())
        try:
            yield
        finally:
            serving.cancel()

    async def _serve(self, door: socket.socket) -> None:
        giver, _ = await asyncio.get_running_loop().sock_accept(door)
        async with asyncio.TaskGroup() as tasks:
            with giver:
                giver.setblocking(True)
                while descriptors := socket.recv_fds(giver, 1, 1)[1]:
                    tasks.create_task(self._accept(socket.socket(fileno=descriptors[0]), tasks))

    async def _accept(self, listener: socket.socket, tasks: asyncio.TaskGroup) -> None:
        port = listener.getsockname()[1]
        listener.setblocking(False)
        with listener:
            while True:
                inner, _ = await asyncio.get_running_loop().sock_accept(listener)
                self.traffic.to_offhand[port] += 1
                tasks.create_task(self._join(inner, port))

    async def _join(self, inner: socket.socket, port: int) -> None:
        host = self.services.get(port)
        with inner, suppress(OSError):
            if host:
                with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as outer:
                    outer.setblocking(False)
                    await asyncio.get_running_loop().sock_connect(outer, (host, port))
                    await asyncio.gather(_pass_on(inner, outer), _pass_on(outer, inner))


async def _pass_on(source: socket.socket, target: socket.socket) -> None:
    loop = asyncio.get_running_loop()
    with suppress(OSError):
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Or a short reply may wait for 40 ms.
        while data := await loop.sock_recv(source, 1 << 16):
            await loop.sock_sendall(target, data)
    with suppress(OSError):
        target.shutdown(socket.SHUT_WR)
