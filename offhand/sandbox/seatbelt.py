"""The profile that macOS's sandbox-exec confines a command with. It denies all that it does not name."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from offhand.project.consent import ANY_PORT

Paths = Iterable[Path | str]

# The loader, the time zone, the choice of `sh` and of Xcode, and the devices that hold nobody's data.
_SYSTEM = "/private/var/db/dyld /private/var/db/timezone /private/var/db/xcode_select_link /private/var/select"
_DEVICES = "/dev/null /dev/zero /dev/random /dev/urandom /dev/fd /dev/dtracehelper /dev/ptmx"
_PRIVATE_IN_SYSTEM = ("/System/Volumes/Data", "/Library/Keychains")
FOR_PORTS = {"JAVA_TOOL_OPTIONS": "-Djava.net.preferIPv4Stack=true"}  # `localhost` misses its ::ffff:127.0.0.1.
_USER_TEMP_DIR = 65537  # Numbers for confstr, from Apple's unistd.h.
_USER_CACHE_DIR = 65538
_COMPILER_CACHES = ("clang", "org.llvm.clang", "com.apple.DeveloperTools")
# No sysctl that shows another process's arguments or environment. No service but those for user names, the log, the
# temporary folders, notices of a changed time zone and preferences: not the keychain, the clipboard or the one that
# opens programs. No program's own preferences, and no terminal but those that a command opens itself.
_BASE = """(version 1)
(deny default)
(allow process-exec process-fork file-map-executable)
(allow signal process-info* (target same-sandbox))
(allow ipc-posix-sem ipc-posix-shm)
(allow system-socket (socket-domain AF_UNIX))
(allow sysctl-read
  (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.") (sysctl-name-prefix "vm.")
  (sysctl-name-prefix "kern.os") (sysctl-name-prefix "kern.max") (sysctl-name-prefix "kern.proc.pid.")
  (sysctl-name "kern.argmax") (sysctl-name "kern.boottime") (sysctl-name "kern.hostname") (sysctl-name "kern.ngroups")
  (sysctl-name "kern.secure_kernel") (sysctl-name "kern.usrstack64") (sysctl-name "kern.version")
  (sysctl-name "sysctl.proc_cputype") (sysctl-name "sysctl.proc_translated"))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.logd") (global-name "com.apple.system.logger")
  (global-name "com.apple.bsd.dirhelper") (global-name "com.apple.system.notification_center")
  (global-name "com.apple.cfprefsd.daemon") (global-name "com.apple.cfprefsd.agent"))
(allow user-preference-read (preference-domain "kCFPreferencesAnyApplication"))
(allow pseudo-tty)
(allow file-read* file-write* file-ioctl (require-all (regex #"^/dev/ttys[0-9]+") (extension "com.apple.sandbox.pty")))
(allow file-read* (literal "/"))
(allow file-read-metadata)"""


def profile(system: Paths, temporary: Paths, private: Paths, readable: Paths, writable: Paths) -> str:
    """Return the profile's text. Each argument overrides those before it."""
    # Of the rules for one operation, the last that matches wins.
    own = _below(writable)
    rules = [
        _BASE,
        f"(allow file-read* {_below([*system, *_SYSTEM.split()])})",
        f"(allow file-read* file-write* file-ioctl {_below([*temporary, *_DEVICES.split()])})",
        f"(deny file-read* file-write* {_below([*private, *_PRIVATE_IN_SYSTEM])})",
        f"(allow file-read* {_below(readable)} {own})",
        f"(allow file-write* {own})",
        # Or a command could put a link in such a folder's place, and the next profile would open where that leads.
        f"(deny file-write-unlink {_below(filter(os.path.isdir, writable), 'literal')})",
        f"(allow network-bind network-inbound network-outbound {own})",  # Unix sockets there, and no address.
    ]
    return "\n".join(rules)


def granted(readable: Paths, ports: Iterable[int | str]) -> str:
    """Return the rules that a person's grant adds to a profile."""
    rules = ""
    if paths := _below(readable):  # A rule without a filter would open everything.
        rules += f"\n(allow file-read* {paths})\n(allow network-outbound {paths})"
    for port in ports:
        address = f'ip "localhost:{"*" if port == ANY_PORT else port}"'
        rules += f"\n(allow network-bind network-inbound (local {address}))"
        rules += f"\n(allow network-outbound (remote {address}))"
    return rules


def temporary_folders() -> list[str]:
    """Return the shared temporary folders that a command may write."""
    # xcrun, clang and mktemp use these whatever TMPDIR says, and many tests name /tmp.
    caches = [os.path.join(os.confstr(_USER_CACHE_DIR) or "/tmp", name) for name in _COMPILER_CACHES]
    return ["/tmp", os.confstr(_USER_TEMP_DIR) or "/tmp", *caches]


def _below(paths: Paths, kind: str = "subpath") -> str:
    """Return the profile's filters for all that lies below these paths, or with `literal` for themselves."""
    # The kernel compares real paths, and /tmp, /var and /etc are links.
    real_paths = map(os.path.realpath, paths)
    return " ".join(f"({kind} {json.dumps(path, ensure_ascii=False)})" for path in real_paths)
