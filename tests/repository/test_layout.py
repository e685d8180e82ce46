"""The layers hold, and the parts that must run anywhere import nothing that only POSIX has."""

import ast
import os
import re
import subprocess
import sys
from collections import Counter

from support.product import REPOSITORY

FOLDERS = ["core", "models", "secrets", "project", "formats", "sandbox", "workers", "translate", "delegate"]
FOLDERS += ["research", "implement", "reports", "tools", "hooks", "setup", "cli"]
LAYERS = {name: height for height, name in enumerate(FOLDERS)}
ONLY_ON_WINDOWS = {"psutil", "win32api", "win32con", "win32job"}
SOURCES = [REPOSITORY / "server.py", REPOSITORY / "probe.py", *(REPOSITORY / "offhand").rglob("*.py")]


def imports(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}".split(".") for alias in node.names)


def test_imports_point_down():
    for path in (REPOSITORY / "offhand").glob("*/**/*.py"):
        own = path.relative_to(REPOSITORY / "offhand").parts[0]
        for package, part, *_ in (name for name in imports(path) if len(name) > 1):
            if package == "offhand" and part not in (own, "bundled", "__version__"):
                assert LAYERS[part] < LAYERS[own], f"{path} imports {part}"


def test_no_file_name_stands_for_two_things():
    names = Counter(path.name for path in SOURCES if path.name != "__init__.py")
    assert [name for name, count in names.items() if count > 1] == []


def test_no_class_name_stands_for_two_things():
    statements = [node for path in SOURCES for node in ast.parse(path.read_bytes()).body]
    names = Counter(node.name for node in statements if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def libraries(path):
    return {name[0] for name in imports(path)} - sys.stdlib_module_names - {"offhand"}


def test_only_the_server_and_the_probe_import_mcp():
    for path in SOURCES:
        assert ("mcp" in libraries(path)) == (path.parent == REPOSITORY), path


def test_the_core_and_the_server_need_no_other_library():
    for path in SOURCES:
        if path.parent.name in ("core", "models") or path.name == "server.py":
            assert libraries(path) <= {"mcp", "filelock", *ONLY_ON_WINDOWS}, path


def test_nothing_imports_a_module_that_only_posix_has():
    posix_only = {"fcntl", "pwd", "grp", "termios", "tty", "pty", "resource", "posix", "syslog"}
    assert not posix_only & {name[0] for path in SOURCES for name in imports(path)}


def test_only_the_core_the_sandbox_and_setup_ask_which_platform_this_is():
    asking = [path for path in SOURCES if re.search(rb"sys\.platform|os\.name\b|import platform", path.read_bytes())]
    assert {path.parent.name for path in asking} <= {"core", "sandbox", "setup"}


def test_a_command_that_does_not_speak_mcp_never_loads_the_sdk(provider, project):
    script = "import sys; from offhand.cli.commands import main; main(sys.argv[1:]); print('mcp' in sys.modules)"
    arguments = ["delegate", "Write a note", "--out", project / "note.txt"]
    env = os.environ | {"PYTHONPATH": str(REPOSITORY)}
    done = subprocess.run([sys.executable, "-c", script, *arguments], env=env, capture_output=True, text=True)
    assert done.stdout.startswith("OK")
    assert done.stdout.endswith("False\n")
