"""Which tests run on which system. The mark `windows` keeps a test to that one."""

import os
import sys
from contextlib import suppress
from fnmatch import fnmatch

import pytest

from offhand.core import process

WINDOWS = sys.platform == "win32"
# Each of these lists gives tests by how their ids start. Windows also leaves out all that use the fixture `shop`.
NEED_A_SANDBOX = """
    cli/test_jobs.py cli/test_run.py implement/test_review.py implement/test_steps.py workers/test_program_sandbox.py
"""
NEED_POSIX = """
    cli/test_allow.py cli/test_progress_bar.py implement/test_pipes.py real/
    core/test_ledger.py::test_only_its_owner core/test_ledger.py::*_on_a_full_disk
    hooks/test_explore.py::test_an_interrupted hooks/test_guard.py::*[[]mode hooks/test_running.py::*_privately
    repository/test_docs.py::test_the_recipe_for_ci server/test_calls.py::test_an_ended_call*SIG
    setup/test_flow.py::*_stored_privately setup/test_registration.py::test_a_clients_own_command
    setup/test_plugin_launcher.py
"""
FROM_A_RELEASE_WITHOUT_WINDOWS = "setup/test_upgrade.py stored/"
NEED_LINUX = """
    implement/test_grants.py implement/test_nobodys_fault.py cli/test_check.py
    sandbox/test_isolation.py::test_the_doctor_gives_ubuntus sandbox/test_isolation.py::test_the_doctor_finds
    sandbox/test_sandbox.py::test_the_next_attempt real/test_imitated_macos.py
    sandbox/test_sandbox.py::test_a_check_does_not sandbox/test_sandbox.py::test_a_check_cannot
    core/test_ledger.py::*_no_plain_file sandbox/test_sandbox.py::test_a_command_has_no_network
    sandbox/test_sandbox.py::test_a_command_writes_nothing sandbox/test_sandbox.py::test_without_a_sandbox
"""


def runs_here(test):
    if test.get_closest_marker("windows"):
        return WINDOWS
    if WINDOWS:
        is_listed = _is_in(test, NEED_A_SANDBOX, NEED_POSIX, NEED_LINUX, FROM_A_RELEASE_WITHOUT_WINDOWS)
        return not is_listed and "shop" not in test.fixturenames
    return sys.platform == "linux" or not _is_in(test, NEED_LINUX)


def _is_in(test, *lists):
    return any(fnmatch(test.nodeid, f"tests/{start}*") for start in " ".join(lists).split())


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
