"""Programs run in the sandbox wherever they are installed, and show no more of their surroundings than they need."""

import os
from pathlib import Path

import pytest
from support.product import configure, write
from support.workshop import checked

pytestmark = pytest.mark.usefixtures("shop")

# It finds its data as real toolchains do: from where it really lies.
TOOL = '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/{}"\n'


def install(program, data):
    write({program: TOOL.format(data), program.parent / data: "works"})
    program.chmod(0o755)


def on_path(monkeypatch, folder):
    folder.mkdir(parents=True, exist_ok=True)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    return folder


def test_a_link_into_another_folder(home, monkeypatch):
    install(home / "tools/tool-1.2/tool", "data")
    (on_path(monkeypatch, home / ".local/bin") / "tool").symlink_to(home / "tools/tool-1.2/tool")
    assert checked("tool").output == "works"


def test_a_linked_toolchain_that_only_a_script_names(tmp_path, monkeypatch):
    install(tmp_path / "sdk/go/bin/tool", "../pkg/tool/compile")
    (on_path(monkeypatch, tmp_path / "links") / "tool").symlink_to("../sdk/go/bin/tool")
    write({"check.sh": "tool"})
    assert checked("sh check.sh").output == "works"


def test_a_conda_environment(home, monkeypatch):
    write({"envs/shop/conda-meta/history": ""}, home)
    install(on_path(monkeypatch, home / "envs/shop/bin") / "tool", "../share/data")
    assert checked("tool").output == "works"


def test_a_tarball_named_by_its_path(home):
    install(home / "sdk/go/bin/tool", "../pkg/tool/compile")
    assert checked("~/sdk/go/bin/tool").output == "works"


def test_a_version_managers_shim(home, monkeypatch):
    install(home / ".asdf/installs/tool/1/bin/tool", "../data")
    shim = on_path(monkeypatch, home / ".asdf/shims") / "tool"
    write(
        {shim: "#!/bin/sh\nexec ~/.asdf/installs/tool/$(cat ~/.tool-versions)/bin/tool", home / ".tool-versions": "1"}
    )
    shim.chmod(0o755)
    assert checked("tool").output == "works"


def test_an_ignored_toolchain_inside_the_project(project, monkeypatch):
    install(on_path(monkeypatch, project / ".tools/bin") / "tool", "../data")
    write({".gitignore": ".tools/\n", ".tools/large": "x" * 2_000_000})
    assert checked("tool").output == "works"


def test_what_lies_beside_a_linked_program_that_the_check_does_not_name_stays_hidden(home, monkeypatch):
    install(home / "work/client/tool", "notes")
    (on_path(monkeypatch, home / "bin") / "tool").symlink_to(home / "work/client/tool")
    assert checked("ls ~/work/client").output == "tool\n"


def test_cargos_settings_are_shown_unless_they_hold_a_token(home, monkeypatch):
    monkeypatch.delenv("CARGO_HOME", raising=False)
    settings = Path(home, ".cargo/config.toml")
    write({settings: "[build]\n"})
    assert checked(f"cat {settings}").code == 0
    write({settings: '[registry]\ntoken = "cio4Xq8Zr2Lm9Vt7Kp3Wn6Yb1Hd5Fs0Jg"\n'})
    assert checked(f"cat {settings}").code == 1


def test_a_conda_environments_variables_stay_hidden(home, monkeypatch):
    write({"conda-meta/state": "hunter2", "etc/conda/activate.d/keys.sh": "hunter2"}, home / "shop")
    on_path(monkeypatch, home / "shop/bin")
    assert checked("grep -r hunter2 ~/shop").code == 1


FETCHED = [".cache/pypoetry/virtualenvs", ".yarn/berry/cache", ".cache/ms-playwright", ".m2/wrapper", ".gem/ruby"]
BESIDE_THEM = [".gradle/gradle.properties", ".m2/settings.xml", ".gem/credentials", ".yarnrc.yml", ".cache/other/token"]


@pytest.mark.parametrize("sandbox", ["true", "false"])
def test_what_tools_have_fetched_is_in_the_home_and_their_credentials_are_not(home, sandbox):
    configure(f"sandbox = {sandbox}")
    write({"build.gradle": ""})
    write({f"{folder}/file": "fetched" for folder in [*FETCHED, ".gradle/wrapper/dists", "Library/Python"]}, home)
    write(dict.fromkeys(BESIDE_THEM, "hunter2"), home)
    tops = {path.partition("/")[0] for path in [*FETCHED, *BESIDE_THEM, "Library"]}
    found = checked(f"cd; grep -Rhs -e fetched -e hunter2 {' '.join(tops)}").output
    assert found == "fetched\n" * (len(FETCHED) + 2)


@pytest.mark.parametrize(
    ("variable", "below", "place"),
    [("XDG_CACHE_HOME", "ms-playwright", "~/.cache/ms-playwright"), ("WORKON_HOME", ".", "$WORKON_HOME")],
)
def test_a_folder_that_the_user_has_moved_is_found(tmp_path, monkeypatch, variable, below, place):
    write({"file": "fetched"}, tmp_path / "moved" / below)
    monkeypatch.setenv(variable, str(tmp_path / "moved"))
    assert checked(f"cat {place}/file").output == "fetched"


def test_an_environment_inside_an_ignored_folder(project):
    install(project / "local/py3/bin/tool", "../data")
    write({".gitignore": "local/\n", "local/py3/pyvenv.cfg": "", "local/py3/large": "x" * 2_000_000})
    assert checked("local/py3/bin/tool").output == "works"


@pytest.mark.skipif(not os.path.exists("/etc/resolv.conf"), reason="this machine has none")
def test_a_resolver_can_load_its_settings():
    assert checked("cd /etc && cat resolv.conf").code == 0


def test_the_browser_that_a_variable_names_is_found(home, monkeypatch):
    write({"chromium": "a browser"}, home)
    monkeypatch.setenv("PUPPETEER_EXECUTABLE_PATH", str(home / "chromium"))
    assert checked("cat $PUPPETEER_EXECUTABLE_PATH").output == "a browser"
