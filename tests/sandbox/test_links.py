"""Without mounts, as on macOS and with `sandbox = false`, a check still runs the copy's code."""

import asyncio
import venv
from pathlib import Path

import pytest
from support.product import commit_all, configure, write
from support.shop import edit, implement, worker
from support.workshop import checked, sandbox_for


@pytest.fixture(autouse=True)
def without_a_sandbox(shop):
    configure('sandbox = false\nmax_rounds = 1\nchain = ["flash"]')


@pytest.mark.parametrize(
    ("link", "target"),
    [
        ("node_modules/@shop/lib", "../../packages/lib"),
        ("packages/app/node_modules/lib", "../../lib"),
        ("node_modules/.bin/state", "../../packages/lib/state"),
    ],
)
def test_a_change_that_breaks_a_workspace_package_fails(provider, link, target):
    write({"packages/lib/state": "sound\n", "packages/app/index.js": ""})
    commit_all(".")
    Path(link).parent.mkdir(parents=True)
    Path(link).symlink_to(target)
    verdict = implement(provider, worker(edit("packages/lib/state", "sound", "broken")), check=f"grep -r sound {link}")
    assert verdict.startswith("FAIL `grep")


def test_an_editable_install_imports_the_copys_code(provider, project):
    write({"packages/lib/src/lib.py": "SOUND = True\n", ".gitignore": ".venv/\n"})
    venv.create(".venv", symlinks=True)
    write({"lib.pth": f"{project}/packages/lib/src\n"}, next(Path(".venv").glob("lib/*/site-packages")))
    check = "python -c 'import lib; assert lib.SOUND'"
    verdict = implement(provider, worker(edit("packages/lib/src/lib.py", "True", "False")), check=check)
    assert verdict.startswith("FAIL `python")


def test_what_a_tool_adds_to_node_modules_stays_in_the_copy():
    write({"node_modules/dep/index.js": ""})
    assert checked("mkdir node_modules/.vite-temp && ls node_modules/dep/index.js").code == 0
    assert not Path("node_modules/.vite-temp").exists()


def test_a_folder_that_a_command_has_made_a_link_leads_to_no_deletion(project):
    write({"app/index.js": "", "app/node_modules/dep/index.js": ""})
    with sandbox_for("") as sandbox:
        asyncio.run(sandbox.run(f"mv app old; ln -s {project}/app app"))
        asyncio.run(sandbox.run("true"))
    assert Path("app/node_modules/dep/index.js").is_file()


@pytest.mark.parametrize("inner", [".yarn/unplugged", "vendor/tool/node_modules"])
def test_dependencies_inside_dependencies_are_shown_and_stay(inner):
    write({".gitignore": ".yarn/*\nvendor/tool/*\n", f"{inner}/dep/large": "x"})
    assert checked(f"ls {inner}/dep").output == "large\n"
    assert Path(inner, "dep/large").is_file()


def test_the_temporary_folder_leaves_room_for_a_sockets_name_and_is_then_gone():
    folder = checked("echo -n $TMPDIR").output
    assert len(folder) < 40
    assert not Path(folder).is_symlink()
