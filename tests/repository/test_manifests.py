"""The manifests of the Claude Code plugin and of the MCP registry."""

import json
import re
import tomllib

import pytest
from packaging.specifiers import SpecifierSet
from support.product import REPOSITORY

from offhand import __version__

PLUGIN = json.loads((REPOSITORY / ".claude-plugin/plugin.json").read_text())
SERVER = json.loads((REPOSITORY / "server.json").read_text())
PYTHONS = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]["requires-python"]


def test_the_manifests_carry_the_packages_version():
    assert PLUGIN["version"] == __version__
    assert SERVER["version"] == __version__


def test_server_json_fits_the_registry():
    assert re.fullmatch(r"io\.github\.[\w-]+/offhand", SERVER["name"])
    assert 0 < len(SERVER["description"]) <= 100
    package = {"registryType": "pypi", "identifier": "offhand", "version": __version__, "transport": {"type": "stdio"}}
    assert [{key: listed[key] for key in package} for listed in SERVER["packages"]] == [package]


def test_the_registry_and_the_manual_ask_uvx_for_a_python_that_the_package_allows():
    (package,) = SERVER["packages"]
    (argument,) = package["runtimeArguments"]
    assert (package["runtimeHint"], argument["name"]) == ("uvx", "--python")
    assert argument["value"] in SpecifierSet(PYTHONS)
    assert f"uvx --python {argument['value']} " in (REPOSITORY / "docs/setup.md").read_text()


def test_the_readme_claims_the_registrys_name():
    assert f"mcp-name: {SERVER['name']} " in (REPOSITORY / "README.md").read_text()


@pytest.mark.parametrize("installer", ["offhand/setup/bootstrap.sh", ".claude-plugin/launch.py"])
def test_an_installer_asks_uv_for_a_python_that_the_package_allows(installer):
    assert f'"{PYTHONS}"' in (REPOSITORY / installer).read_text()
