"""implement with real Go, cargo, vitest, jest, tsc and tox. Only the worker is scripted."""

import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.product import call, commit_all, configure, write
from support.programs import _REAL_ENV, _REAL_HOME, program, unavailable
from support.provider import use
from support.real_projects import install
from support.sharing import shared_run
from support.shop import create, edit, run, tool_results, worker
from support.workshop import use_an_old_bubblewrap
from uv import find_uv_bin


@dataclass(frozen=True)
class Sample:
    """`one()` gives 0, and should give 1. `test` says so."""

    check: str
    source: str
    files: dict
    test_file: str
    test: str
    name: str


GO_TEST = (
    'package shop\n\nimport "testing"\n\nfunc Test{}(t *testing.T) {{\n\tif {} {{\n\t\tt.Error("wrong")\n\t}}\n}}\n'
)
SCRIPT_TEST = 'const {{ one }} = require("./one.js");\ntest("{}", () => {{\n  expect(one()).{};\n}});\n'
SCRIPTS = {"one.js": "exports.one = () => { return 0 };\n", "old.test.js": SCRIPT_TEST.format("old", "toBeLessThan(5)")}
SAMPLES = {
    "go": Sample(
        "go test ./... 2>&1 | tail -5",
        "one.go",
        {
            "go.mod": "module shop\n\ngo 1.19\n",
            "one.go": "package shop\n\nfunc one() int { return 0 }\n",
            "old_test.go": GO_TEST.format("Old", "one() > 5"),
        },
        "one_test.go",
        GO_TEST.format("One", "one() != 1"),
        "shop.TestOne",
    ),
    "cargo": Sample(
        "cargo test -q --test added",
        "src/lib.rs",
        {
            "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
            "src/lib.rs": "pub fn one() -> u8 { return 0 }\n",
        },
        "tests/added.rs",
        "#[test]\nfn is_one() {\n    assert_eq!(shop::one(), 1);\n}\n",
        "is_one",
    ),
    "vitest": Sample(
        "npm test",
        "one.js",
        SCRIPTS
        | {
            "package.json": '{"scripts": {"test": "vitest run"}}',
            "vitest.config.mjs": "export default { test: { globals: true } };\n",
        },
        "one.test.js",
        SCRIPT_TEST.format("is one", "toBe(1)"),
        "is one",
    ),
    "jest": Sample(
        "NODE_OPTIONS=--no-warnings jest",
        "one.js",
        SCRIPTS | {"package.json": "{}"},
        "one.test.js",
        SCRIPT_TEST.format("is one", "toBe(1)"),
        "is one",
    ),
}


def rustup_home():
    """Where rustup's `cargo` finds its toolchain. Under a fresh HOME, that is still beside its own `.cargo`."""
    usual = Path(_REAL_ENV.get("RUSTUP_HOME") or _REAL_HOME / ".rustup")
    if (usual / "toolchains").is_dir():
        return usual
    return Path(shutil.which("cargo")).parent.parent.parent / ".rustup"


def set_up(files, monkeypatch, needs):
    if needs in ("go", "cargo") and not shutil.which(needs):
        unavailable(f"{needs} is not installed")
    if needs == "cargo":
        monkeypatch.setenv("RUSTUP_HOME", str(rustup_home()))
    write(files | {".gitignore": "node_modules\ntarget/\nCargo.lock\n"})
    commit_all(".")
    if needs not in ("go", "cargo"):
        Path("node_modules").symlink_to(program("runners").parent)
    configure('max_rounds = 2\nchain = ["flash"]')


@pytest.fixture(params=SAMPLES)
def sample(request, project, monkeypatch):
    set_up(SAMPLES[request.param].files, monkeypatch, request.param)
    return SAMPLES[request.param]


@shared_run
def wrong_then_right(provider, sample):
    wrong = use(create(sample.test_file, sample.test), edit(sample.source, "return 0", "return 2"))
    provider.play(wrong, "Done.", use(edit(sample.source, "return 2", "return 1")), "Done.")
    verdict = call("implement", task="one() should give 1", check=sample.check).text
    return SimpleNamespace(verdict=verdict, rejection=provider.requests[2].last)


def test_the_worker_is_told_which_test_fails(sample, wrong_then_right):
    assert f"1 test failed: {sample.name}" in wrong_then_right.rejection


def test_the_verdict_names_the_test_that_proves_the_fix(sample, wrong_then_right):
    assert wrong_then_right.verdict.startswith("OK, landed")
    assert f"fails without the fix: {sample.name};" in wrong_then_right.verdict


@pytest.mark.parametrize(
    ("runner", "check"), [("go", "go test -run Nothing ./..."), ("vitest", "vitest run --passWithNoTests nothing")]
)
def test_no_test_run_is_no_proof(provider, project, monkeypatch, runner, check):
    sample = SAMPLES[runner]
    set_up(sample.files, monkeypatch, runner)
    provider.play(worker(create(sample.test_file, sample.test), edit(sample.source, "return 0", "return 1")))
    assert "unverified: no test ran" in call("implement", task="Fix", check=check).text


@pytest.mark.parametrize("overlays", [True, False])
@pytest.mark.parametrize(
    ("runner", "build", "compiling"), [("go", "go build -x", "/compile "), ("cargo", "cargo build -v", "Compiling")]
)
def test_what_is_built_already_is_not_built_again(provider, project, monkeypatch, runner, build, compiling, overlays):
    if not overlays:
        use_an_old_bubblewrap(project.parent, monkeypatch)
    sample = SAMPLES[runner]
    set_up(sample.files, monkeypatch, runner)
    assert compiling in subprocess.run(build, shell=True, capture_output=True, text=True, check=True).stderr
    provider.play(worker(run(build), edit(sample.source, "return 0", "return 1"), run(build)))
    assert call("implement", task="Fix", check=build).text.startswith("OK")
    unchanged, _, changed = tool_results(provider)
    assert compiling not in unchanged
    assert compiling in changed


def test_a_type_error_hidden_by_a_cast_goes_back_once_and_is_then_blocked(provider, project, monkeypatch):
    settings = '{"compilerOptions": {"types": [], "lib": ["es5"], "noEmit": true, "skipLibCheck": true}}'
    set_up({"one.ts": 'export const one: number = "1";\n', "tsconfig.json": settings}, monkeypatch, "tsc")
    provider.play(worker(edit("one.ts", '"1"', '"1" as any')))
    verdict = call("implement", task="Fix the type error", check="tsc").text
    assert verdict.startswith("BLOCKED")
    assert "2 attempts" in verdict


def test_tox_is_named_as_needing_the_network_before_any_spend(provider, project):
    install(project, find_uv_bin(), "venv", "--python", sys.executable)
    install(project, find_uv_bin(), "pip", "install", "tox")
    write({"tox.ini": "[testenv]\nskip_install = true\ndeps = pytest\ncommands = pytest\n"})
    assert "It has no network there" in call("implement", task="Fix", check="tox").text
    assert not provider.requests
