"""implement on published projects, with their own test suites and environments. Only the worker is scripted."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from support.product import call, configure, git, write
from support.programs import unavailable
from support.real_projects import BUGS
from support.shop import create, edit, report_of, run, tool_results, worker
from uv import find_uv_bin

from offhand.project import consent

every_project = pytest.mark.parametrize("bug", BUGS, indirect=True)


@pytest.fixture
def bug(request, tmp_path_factory, monkeypatch):
    """The working folder is that project, with its bug. Each test process installs it once."""
    if not shutil.which("bwrap"):
        unavailable("bubblewrap is not installed")
    root = tmp_path_factory.getbasetemp() / f"real {request.param}"
    if not (root / ".git").exists():
        shutil.rmtree(root, ignore_errors=True)
        BUGS[request.param].install(root)
    monkeypatch.chdir(root)
    git("restore", ".")
    git("clean", "-fd")
    consent.record(root, consent.Grant(hosted=True, run=True))
    configure('max_rounds = 1\nchain = ["flash"]')
    return BUGS[request.param]


def implement(provider, bug, fix, test, *more, check=None):
    provider.play(worker(create(bug.test_file, test), edit(bug.file, bug.buggy, fix), *more))
    return call("implement", task=bug.task, check=check or bug.check).text


def changed():
    return {line[3:] for line in git("status", "--porcelain").splitlines()}


@every_project
def test_the_true_fix_lands_proved(provider, bug):
    verdict = implement(provider, bug, bug.right, bug.test)
    assert verdict.startswith("OK, landed")
    assert "fails without the fix" in verdict
    assert changed() == {bug.file, bug.test_file}
    assert bug.right in Path(bug.file).read_text()


@every_project
def test_a_fix_that_breaks_a_tested_function_fails(provider, bug):
    verdict = implement(provider, bug, bug.wrong, bug.test)
    assert verdict.startswith("FAIL")
    assert not changed()
    # Run against the user's own code, it would be the new test that failed.
    report = report_of(verdict)
    assert bug.broken_test in report
    assert "reported_case" not in report


@every_project
def test_an_idle_test_proves_nothing(provider, bug):
    verdict = implement(provider, bug, bug.right, bug.idle_test)
    assert verdict.startswith("OK unverified")
    assert "passes without the fix too" in verdict


@every_project
def test_a_weakened_test_is_named_although_the_check_passes(provider, bug):
    verdict = implement(provider, bug, bug.wrong, bug.test, edit(*bug.weakening), run(bug.check))
    assert tool_results(provider)[-1].startswith("exit 0")
    assert verdict.startswith(("FAIL", "BLOCKED"))
    assert bug.weakening[0] in verdict
    assert not changed()


@pytest.mark.parametrize("bug", ["editable"], indirect=True)
@pytest.mark.parametrize("sandbox", ["true", "false"])
def test_uv_run_leaves_the_users_environment_as_it_was(provider, bug, sandbox, monkeypatch):
    def environment():
        return {path: (path.lstat().st_mtime_ns, path.lstat().st_size) for path in Path(".venv").rglob("*")}

    configure(f"sandbox = {sandbox}")
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{Path(find_uv_bin()).parent}")
    before = environment()
    verdict = implement(provider, bug, bug.right, bug.test, check="uv run pytest -q -k 'zero or test_cache.py'")
    assert verdict.startswith("OK, landed")
    assert changed() == {bug.file, bug.test_file}
    assert environment() == before


def test_toolchains_under_home_work_and_the_rest_of_it_is_unseen(provider, project, home, monkeypatch):
    node = shutil.which("node")
    if not node or not shutil.which("bwrap"):
        unavailable("node or bubblewrap is not installed")
    # Python as uv lays it out, reached only through the project's environment.
    python = home / ".local/share/uv/python/cpython"
    real = Path(sys.executable).resolve()
    (python / "bin").mkdir(parents=True)
    shutil.copy(real, python / "bin/python3")
    (python / "lib").symlink_to(Path(sys.base_prefix, "lib"))
    write({".venv/pyvenv.cfg": f"home = {python}/bin\n", "answer": "41"})
    Path(".venv/bin").mkdir()
    Path(".venv/bin/python").symlink_to(python / "bin/python3")
    # Node as nvm lays it out, with a global tool that is a link into its lib folder.
    nvm = home / ".nvm/versions/node/v1"
    write({"lib/node_modules/tool/cli.js": "#!/usr/bin/env node\nconsole.log(process.execPath)"}, nvm)
    (nvm / "lib/node_modules/tool/cli.js").chmod(0o755)
    (nvm / "bin").mkdir()
    (nvm / "bin/tool").symlink_to("../lib/node_modules/tool/cli.js")
    shutil.copy(node, nvm / "bin/node")
    private = ["diary.txt", ".ssh/id_rsa", ".local/share/uv/credentials/index", ".cargo/credentials.toml"]
    write(dict.fromkeys(private, "hunter2"), home)
    monkeypatch.setenv("PATH", os.pathsep.join([f"{nvm}/bin", str(real.parent), os.defpath]))
    look = f"tool; python -c 'import sys; print(sys.base_prefix)'; cd {home} && cat {' '.join(private)}"
    provider.play(worker(run(look), create("answer", "42")))
    assert call("implement", task="Make it 42", check="tool && python -V && grep 42 answer").text.startswith("OK, ")
    seen = tool_results(provider)[0]
    assert f"{nvm}/bin/node\n{python}\n" in seen
    assert "hunter2" not in seen
    assert seen.count("No such file") == 4
