"""The sandbox of each system: what the doctor says of it, and macOS's profile as text."""

import os
import re
import shutil

import pytest
from support.clients import install_program
from support.product import call, configure

from offhand.core import config
from offhand.implement.check.checking import CheckRun
from offhand.implement.check.setup_faults import loopback_fault
from offhand.sandbox import seatbelt
from offhand.sandbox.isolation import Isolation
from offhand.setup import doctor

UBUNTU = ["setting up uid map: Permission denied", "loopback: Failed RTM_NEWADDR: Operation not permitted"]


def diagnosis():
    return doctor.check_sandbox(config.load())


def test_the_doctor_runs_a_command_in_the_sandbox(shop):
    assert diagnosis().detail.endswith("ran a command, which reached neither your files nor your loopback")


@pytest.mark.parametrize(
    ("opening", "breach"),
    [
        ("--share-net", "reached your loopback"),
        ("--ro-bind {0} {0}", "read a file of yours"),
        ("--bind {0} {0}", "read a file of yours, changed a file of yours"),
    ],
)
def test_the_doctor_finds_a_wall_that_does_not_hold(shop, home, tmp_path, monkeypatch, opening, breach):
    add = f'for word; do shift; [ "$word" = --chdir ] && set -- "$@" {opening.format(home)}; set -- "$@" "$word"; done'
    install_program(tmp_path / "leaky", "bwrap", f'{add}\nexec {shutil.which("bwrap")} "$@"')
    monkeypatch.setenv("PATH", f"{tmp_path / 'leaky'}{os.pathsep}{os.environ['PATH']}")
    check = diagnosis()
    assert not check.ok
    assert f"a command {breach}." in check.detail


@pytest.mark.parametrize("complaint", UBUNTU)
def test_the_doctor_gives_ubuntus_commands(tmp_path, monkeypatch, complaint):
    install_program(tmp_path, "bwrap", f"echo 'bwrap: {complaint}' >&2; exit 1")
    monkeypatch.setenv("PATH", str(tmp_path))
    check = diagnosis()
    assert not check.ok
    assert "\n    sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict\n" in check.detail


def test_lacking_a_sandbox_is_no_fault_until_commands_are_allowed(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert diagnosis().ok


def test_lacking_a_sandbox_is_a_fault_once_commands_are_allowed(project, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert not diagnosis().ok


@pytest.mark.windows
def test_on_windows_implement_says_to_use_wsl(provider, project):
    assert "WSL2" in call("implement", task="Fix it", check="true").text
    assert not provider.requests


@pytest.mark.windows
def test_on_windows_a_check_is_never_given_to_the_bash_that_starts_wsl(provider, project, tmp_path, monkeypatch):
    configure("sandbox = false")
    (tmp_path / "bash.exe").touch()
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "Install Git for Windows" in diagnosis().detail


@pytest.fixture
def rules(tmp_path):
    work = tmp_path / 'home/a "copy"'
    profile = seatbelt.profile(["/usr"], [tmp_path], private=[tmp_path / "home"], readable=[], writable=[work])
    return re.split(r"\n(?=\()", profile)


def test_the_profile_denies_by_default(rules):
    assert rules[:2] == ["(version 1)", "(deny default)"]


def test_the_profile_allows_no_address(rules):
    [network] = [rule for rule in rules if "network" in rule]
    assert re.fullmatch(r'\(allow( network-\w+)+ \(subpath ".*a \\"copy\\""\)\)', network)


@pytest.mark.parametrize(("port", "address"), [(5432, "localhost:5432"), ("any", "localhost:*")])
def test_a_granted_port_opens_that_address_alone(port, address):
    assert seatbelt.granted([], [port]).splitlines()[1:] == [
        f'(allow network-bind network-inbound (local ip "{address}"))',
        f'(allow network-outbound (remote ip "{address}"))',
    ]


def test_a_home_in_a_temporary_folder_is_closed_and_the_copy_in_it_is_open(rules):
    writing = [rule.split()[0] for rule in rules if "file-write*" in rule and "subpath" in rule]
    assert writing == ["(allow", "(deny", "(allow"]


@pytest.mark.parametrize(
    ("output", "is_named"),
    [
        (">  self.socket.bind(self.server_address)\nE  PermissionError: [Errno 1] Operation not permitted", True),
        ("error while attempting to bind on address ('127.0.0.1', 0): operation not permitted", True),
        ("Error: listen EPERM: operation not permitted 127.0.0.1", True),
        ("import socket\nPermissionError: [Errno 1] Operation not permitted: 'b.py'", False),
    ],
)
def test_on_a_mac_a_refused_socket_is_a_set_up_fault(output, is_named):
    assert bool(loopback_fault(CheckRun(1, output), Isolation.SEATBELT)) is is_named
