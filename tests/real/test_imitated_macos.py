"""Real tools under the profile for macOS, which Landlock enforces here. This shows nothing of a real Mac's parser."""

import asyncio
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import landlock
from support.clients import install_program
from support.product import commit_all, configure, write
from support.programs import program, unavailable
from support.real_projects import install
from support.shop import ADD_TEST, FIX, edit, grant, implement, worker
from support.workshop import checked
from uv import find_uv_bin

from offhand.core import config
from offhand.sandbox import seatbelt, toolchains
from offhand.sandbox.isolation import Isolation
from offhand.sandbox.walls import try_walls

# Landlock refuses with EACCES, which some tools tolerate. Seatbelt refuses with EPERM.
AS_EPERM = """
#include <dlfcn.h>
#include <errno.h>
#define WRAP(name) int name(long a, long b, long c) { \\
    int result = ((int (*)(long, long, long)) dlsym(RTLD_NEXT, #name))(a, b, c); \\
    if (result < 0 && errno == EACCES) errno = EPERM; \\
    return result; }
WRAP(mkdir) WRAP(open64) WRAP(bind) WRAP(connect)
"""


@pytest.fixture(autouse=True)
def mac(shop, tmp_path, monkeypatch):
    if not landlock.knows_tcp():
        pytest.skip("this kernel has no Landlock for TCP")
    if not shutil.which("cc"):
        unavailable("there is no C compiler")
    tools = tmp_path / "mac"
    library = tools / "eperm.so"
    install_program(tools, "sandbox-exec", f'LD_PRELOAD={library} exec {sys.executable} -IS {landlock.__file__} "$@"')
    build = ["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library, "-xc", "-"]
    subprocess.run(build, input=AS_EPERM, text=True, check=True)
    monkeypatch.setenv("PATH", f"{tools}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(Isolation, "chosen", lambda settings: Isolation.SEATBELT)
    monkeypatch.setattr(seatbelt, "temporary_folders", list)
    system = [*toolchains.system_folders(), str(tools)]
    monkeypatch.setattr(toolchains, "system_folders", lambda: system)
    configure('max_rounds = 1\nchain = ["flash"]')


def with_packages(name, files):
    write(files | {".gitignore": "node_modules\n"})
    commit_all(".")
    Path("node_modules").symlink_to(program(name).parent)


def test_the_walls_hold():
    asyncio.run(try_walls(config.load()))


def test_the_users_own_tree_and_repository_are_out_of_reach(project):
    ran = checked(f"git log --oneline && ! cat {project}/cart.py && ! cat {project}/.git/config")
    assert ran.code == 0
    assert ran.output.count("Permission denied") == 2


def test_vitest_loads_an_esm_config():
    settings = "export default { test: { globals: true } };\n"
    with_packages("runners", {"vitest.config.mjs": settings, "a.test.js": 'test("a", () => {});\n'})
    ran = checked("vitest run")
    assert (ran.code, ran.count) == (0, 1), ran.output


def test_tsx_binds_its_socket():
    with_packages("tsx", {"a.ts": "const n: number = 1;\nconsole.log(n);\n"})
    assert checked("tsx a.ts").output == "1\n"


def test_a_workspace_package_is_the_copys(provider):
    write({"packages/lib/index.js": "exports.one = 0;\n"})
    commit_all(".")
    Path("node_modules").mkdir()
    Path("node_modules/lib").symlink_to("../packages/lib")
    check = "node -e 'process.exit(require(\"lib\").one - 1)'"
    assert implement(provider, worker(edit("packages/lib/index.js", "0", "1")), check=check).startswith("OK")


def test_pytest_with_xdist_and_rerunfailures_is_told_of_port_any_before_any_spend(provider, project):
    write({".gitignore": ".venv\n"})
    install(project, find_uv_bin(), "venv", "--python", sys.executable)
    install(project, find_uv_bin(), "pip", "install", "pytest==8.4.2", "pytest-xdist", "pytest-rerunfailures==15.1")
    assert "`offhand allow --run --port any`" in implement(provider, worker(FIX), check="pytest -q")
    assert not provider.requests
    grant(ports=["any"])
    assert implement(provider, worker(FIX, ADD_TEST), check="pytest -q").startswith("OK, landed")


def test_a_shown_file_is_read_and_its_neighbour_is_not(home):
    write({"shown": "", "private": ""}, home)
    grant(show=[f"{home}/shown"])
    assert checked(f"cat ~/shown {home}/shown && ! cat {home}/private").code == 0
