"""Time a project's later jobs against its own check, and what the copy's git repository adds in a large tree.

The projects are generated. The model is scripted and answers at once, so all of a job's time is offhand's.
"""

import itertools
import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from rig import Server, allow, in_turns, new_user, sized, timed

# isort: split
from support.product import SERVER, commit_all, write
from support.programs import program
from support.provider import Provider
from support.shop import create, edit, job_in, worker

from timings.row import Row

ROUNDS = 5
MODULES = 30
FUNCTIONS = 20
WITHOUT_A_REPOSITORY = """
import runpy, sys
sys.path.insert(0, sys.argv[1].removesuffix("server.py"))
from offhand.sandbox.repository import Repository
async def skip(*_): pass
Repository.make = skip
runpy.run_path(sys.argv.pop(), run_name="__main__")
"""


@dataclass(frozen=True)
class Language:
    """Each text is filled in with a module's number `m` and a function's `f`. A function gives `f`, or 0 by a bug."""

    check: str
    files: dict
    source: str
    function: str
    tests: str
    test: str
    source_head: str = ""
    tests_head: str = ""

    def project(self):
        files = self.files | {".gitignore": "node_modules\ntarget\n__pycache__\n.pytest_cache\nCargo.lock\n"}
        for m in range(MODULES):
            functions = [self.function.format(m=m, f=f, value=f"{f} * {min(f - 1, 1)}") for f in range(1, FUNCTIONS)]
            files[self.source.format(m=m)] = self.source_head + "".join(functions)
        return files | {self.tests.format(m="old"): self.test_file(range(MODULES), range(2, FUNCTIONS))}

    def test_file(self, modules, functions):
        return self.tests_head + "".join(self.test.format(m=m, f=f) for m in modules for f in functions)

    def fix(self, m):
        """A worker that mends one module's first function, and adds a test of it."""
        mend = edit(self.source.format(m=m), " 1 * 0", " 1")
        return worker(mend, create(self.tests.format(m=m), self.test_file([m], [1])))


LANGUAGES = {
    "Python": Language(
        "python -m pytest -q",
        {},
        "m{m}.py",
        "def f{f}():\n    return {value}\n",
        "tests/test_{m}.py",
        "def test_{m}_{f}():\n    import m{m}\n    assert m{m}.f{f}() == {f}\n",
    ),
    "TypeScript": Language(
        "npm test",
        {"package.json": '{"type": "module", "scripts": {"test": "vitest run"}}'},
        "src/m{m}.ts",
        "export const f{f} = (): number => {value};\n",
        "tests/{m}.test.ts",
        'test("{m} {f}", async () => {{\n  expect((await import("../src/m{m}")).f{f}()).toBe({f});\n}});\n',
        tests_head='import { expect, test } from "vitest";\n',
    ),
    "Go": Language(
        "go test ./...",
        {"go.mod": "module shop\n\ngo 1.19\n"},
        "m{m}.go",
        "func m{m}f{f}() int {{ return {value} }}\n",
        "m{m}_test.go",
        'func TestM{m}F{f}(t *testing.T) {{\n\tif m{m}f{f}() != {f} {{\n\t\tt.Error("wrong")\n\t}}\n}}\n',
        "package shop\n",
        'package shop\n\nimport "testing"\n',
    ),
    "Rust": Language(
        "cargo test",
        {
            "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
            "src/lib.rs": "".join(f"pub mod m{m};\n" for m in range(MODULES)),
        },
        "src/m{m}.rs",
        "pub fn f{f}() -> u32 {{ {value} }}\n",
        "tests/m{m}.rs",
        "#[test]\nfn m{m}_f{f}() {{\n    assert_eq!(shop::m{m}::f{f}(), {f});\n}}\n",
    ),
}


def to_the_verdict(server, **arguments):
    while (reply := server.call("implement", "^(OK, landed|RUNNING)", **arguments)).startswith("RUNNING"):
        arguments = {"job": job_in(reply)}


@contextmanager
def user_of(files, server=SERVER):
    """Yield a user's environment, and a function that times one job of theirs for a worker and a check."""
    with Provider() as provider, new_user(provider) as env:
        del env["PYTHONPYCACHEPREFIX"]  # A project keeps its own bytecode.
        env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
        env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
        write(files, env["PWD"])
        commit_all(env["PWD"])
        allow(env, run=True)
        with Server(server, env) as running:

            def job(model, check):
                provider.play(model)
                return timed(to_the_verdict, running, task="Fix the bug", check=check)

            yield env, job


def against_the_check(name, language):
    """Each job runs the check three times. Outside it runs once, on the same change, with the user's warm caches."""
    with user_of(language.project()) as (env, job):
        if "package.json" in language.files:
            Path(env["PWD"], "node_modules").symlink_to(program("runners").parent)
        outside = partial(subprocess.run, language.check, shell=True, cwd=env["PWD"], env=env, capture_output=True)
        outside(check=True)
        modules = itertools.count()
        pairs = in_turns(
            ROUNDS, lambda: job(language.fix(next(modules)), language.check), lambda: timed(outside, check=True)
        )
    allowed = [(ours, 3 * check + 1) for ours, check in pairs]
    return Row(f"MCP: a job in {name}", "3 × its check + 1 s", allowed, 1)


def against_their_checks():
    for name in sized(LANGUAGES, ["Python"]):
        yield against_the_check(name, LANGUAGES[name])


def in_a_large_tree():
    """The check takes no time, so the repository's share is as large as it can be."""
    count = sized(50_000, 20)
    lines = "".join(f"def f{f}(price):\n    return price * {f} + NUMBER\n\n\n" for f in range(40))
    files = {f"src/p{n // 500}/q{n // 20}/m{n}.py": f"NUMBER = {n}\n{lines}" for n in range(count)}

    def next_job(job, numbers):
        number = next(numbers)
        return job(worker(create(f"src/new{number}.py", "NEW = True\n")), f"test -e src/new{number}.py")

    with ExitStack() as stack:
        servers = SERVER, [sys.executable, "-c", WITHOUT_A_REPOSITORY, SERVER[1]]
        jobs = [
            partial(next_job, stack.enter_context(user_of(files, server))[1], itertools.count()) for server in servers
        ]
        yield Row(f"MCP: a job in {count:,} files", "without the copy's git", in_turns(3, *jobs), 1.2)
