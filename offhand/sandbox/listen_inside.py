"""Run inside the sandbox before a check: listen on ports of its loopback, and hand the sockets to offhand outside."""

import socket
import sys
from contextlib import suppress

if __name__ == "__main__":
    with socket.socket(socket.AF_UNIX) as door:
        door.connect(sys.argv[1])
        for port in map(int, sys.argv[2:]):
            for host, family in (("127.0.0.1", socket.AF_INET), ("::1", socket.AF_INET6)):
                with suppress(OSError), socket.create_server((host, port), family=family, backlog=1024) as listener:
                    socket.send_fds(door, [b"."], [listener.fileno()])
        door.shutdown(socket.SHUT_WR)
        door.recv(1)  # The check starts once offhand has them all.
