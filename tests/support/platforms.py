"""Which tests run on which system. The marks `linux` and `windows` keep a test to that one."""

import os
import sys
from contextlib import suppress
from fnmatch import fnmatch

import pytest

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


def skip_where_links_cannot_be_made(patch):
    """Windows makes a symbolic link only with a privilege. Wine 8 makes none, and no junction."""
    if not WINDOWS:
        return
    import _winapi

    def or_skip(make):
        def attempt(target, link, *rest, **options):
            with suppress(OSError):
                make(target, link, *rest, **options)
            if not os.path.lexists(link):
                pytest.skip("links cannot be made here")

        return attempt

    patch.setattr(os, "symlink", or_skip(os.symlink))
    patch.setattr(_winapi, "CreateJunction", or_skip(_winapi.CreateJunction))


def move_home(patch, folder):
    for name, value in process.home_variables(folder).items():
        patch.setenv(name, value)
