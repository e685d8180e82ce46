"""Which tests run on which system. The marks `linux` and `windows` keep a test to that one."""

import sys
from fnmatch import fnmatch

from offhand.core import process

WINDOWS = sys.platform == "win32"
# Besides those that need the sandbox, by how their ids start.
NOT_ON_WINDOWS = [
    "real/",
]


def runs_here(test):
    if test.get_closest_marker("windows"):
        return WINDOWS
    if test.get_closest_marker("linux"):
        return sys.platform == "linux"
    if not WINDOWS:
        return True
    is_listed = any(fnmatch(test.nodeid, f"tests/{start}*") for start in NOT_ON_WINDOWS)
    return not is_listed and "shop" not in test.fixturenames


def move_home(patch, folder):
    for name, value in process.home_variables(folder).items():
        patch.setenv(name, value)
