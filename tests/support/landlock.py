"""Stands in for macOS's `sandbox-exec -p PROFILE COMMAND` on Linux, with the profile's rules for files and TCP.

Landlock cannot deny a folder inside one that it allows, so the tests give the profile no shared temporary folder.
"""

import ctypes
import json
import os
import re
import struct
import sys

CREATE, ADD_RULE, RESTRICT = 444, 445, 446  # The system calls.
NO_NEW_PRIVILEGES = 38
READ = 0b1101  # To execute, to read a file and to list a folder.
ALL = (1 << 15) - 1
OF_A_FILE = 0b100_0000_0000_0111
TCP = 0b11
OF_LINUX = {"/proc": READ, "/sys": READ, "/dev/shm": ALL}
libc = ctypes.CDLL(None, use_errno=True) if sys.platform == "linux" else None  # Other systems only import this.


def knows_tcp():
    return libc.syscall(CREATE, None, 0, 1) >= 4


def allowed(profile):
    """Yield each path that the profile opens, with its rights."""
    yield from OF_LINUX.items()
    for rule in profile.splitlines():
        if rule.startswith("(allow file-"):
            for path in re.findall(r'\(subpath ("(?:[^"\\]|\\.)*")\)', rule):
                yield json.loads(path), ALL if "file-write*" in rule else READ


def confine(profile):
    handled = struct.pack("QQ", ALL, 0 if '"localhost:' in profile else TCP)
    rules = libc.syscall(CREATE, handled, len(handled), 0)
    for path, rights in allowed(profile):
        if os.path.exists(path):
            rights &= ALL if os.path.isdir(path) else OF_A_FILE
            libc.syscall(ADD_RULE, rules, 1, struct.pack("=Qi", rights, os.open(path, os.O_PATH)), 0)
    libc.prctl(NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    if libc.syscall(RESTRICT, rules, 0):
        sys.exit(f"sandbox-exec: {os.strerror(ctypes.get_errno())}")


if __name__ == "__main__":
    confine(sys.argv[2])
    os.execv(sys.argv[3], sys.argv[3:])
