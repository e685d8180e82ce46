"""Checks that need what real package managers and test tools keep in the home, or in /etc."""

import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from support.product import commit_all, configure, write
from support.programs import CACHE, program
from support.real_projects import install
from support.workshop import checked
from uv import find_uv_bin

pytestmark = pytest.mark.usefixtures("shop")


def as_the_user(command):
    subprocess.run(command, shell=True, check=True, capture_output=True)


def on_path(monkeypatch, folder):
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")


@pytest.mark.parametrize("sandbox", ["true", "false"])
def test_poetry_finds_its_environment(tmp_path, monkeypatch, sandbox):
    configure(f"sandbox = {sandbox}")
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    poetry = CACHE / f"programs/poetry-2.2.1-{sys.implementation.cache_tag}"
    install(tmp_path, find_uv_bin(), "venv", "--allow-existing", "--python", sys.executable, poetry)
    install(tmp_path, find_uv_bin(), "pip", "install", "--python", poetry, "poetry==2.2.1")
    on_path(monkeypatch, poetry / "bin")
    write({"pyproject.toml": '[project]\nname = "shop"\nversion = "1"\n'})
    as_the_user("poetry run sh -c 'echo installed > $VIRTUAL_ENV/marker'")
    assert checked("poetry run sh -c 'cat $VIRTUAL_ENV/marker'").output == "installed\n"


def test_yarn_finds_its_global_cache_and_its_unplugged_packages(tmp_path, monkeypatch):
    on_path(monkeypatch, program("yarn"))
    monkeypatch.setenv("YARN_ENABLE_TELEMETRY", "0")
    for name, more in {"zipped": "", "unplugged": ', "preferUnplugged": true'}.items():
        files = {
            "package.json": f'{{"name": "{name}", "version": "1.0.0"{more}}}',
            "index.js": f"console.log('{name}')",
        }
        write(files, tmp_path / name)
        with tarfile.open(f"{name}.tgz", "w:gz") as archive:
            archive.add(tmp_path / name, "package")
    write({"package.json": '{"dependencies": {"zipped": "./zipped.tgz", "unplugged": "./unplugged.tgz"}}'})
    write({".gitignore": ".yarn/*\n.pnp.*\n", "yarn.lock": "", "a.js": "require('zipped'); require('unplugged')"})
    as_the_user("yarn install --no-immutable")
    commit_all(".")
    with Path(".pnp.cjs").open("a") as loader:
        loader.write(f"// {'x' * 2_000_000}")  # As large as an application's.
    assert checked("yarn node a.js").output == "zipped\nunplugged\n"


def test_debians_chromium_has_its_settings():
    if not (shutil.which("chromium") and Path("/etc/chromium.d").is_dir()):
        pytest.skip("Debian's chromium is not installed")  # Nor is it in CI: it would take a minute to install.
    options = "--headless --disable-gpu --disable-background-networking" + " --no-sandbox" * (os.geteuid() == 0)
    ran = checked(f"chromium {options} --dump-dom 'data:text/html,<b>hello'")
    assert "<b>hello</b>" in ran.output
