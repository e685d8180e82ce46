"""Tell tests and the check's own configuration from the code under test, and see when they are made weaker."""

import json
import re
from collections import Counter
from contextlib import suppress
from pathlib import PurePosixPath

from offhand.core.wording import brief
from offhand.project.change import Content

_TEST = re.compile(
    r"(^|/)(_*(tests?|specs?|test[_-]?data|snapshots|mocks|fixtures|goldens?|e2e)_*|[^/]*[._-][Tt]ests)/"
    r"|\.(snap|golden)$"
    r"|(^|/)(tests?([_.-][^/]*)?|conftest\.py|[^/]*[_.-](tests?|spec)\.[^/]*|[^/]*[a-z](Tests?|Spec)\.\w+)$"
)
_CONFIGURATION = re.compile(
    r"(GNU)?[Mm]akefile|.*\.mk|[Jj]ustfile|Rakefile|Taskfile\.ya?ml|\.?(pytest|tox|mypy|ruff)\.(ini|toml)|noxfile\.py"
    r"|runtests\.\w+|vite\.config\..*|(pyrightconfig|biome)\.jsonc?|\.(pylintrc|golangci|rubocop).*"
    r"|\.coveragerc|\.flake8|(jest|vitest|karma|playwright|ava|eslint|babel)\.(config|conf|setup)\..*|tsconfig.*\.json"
    r"|\.(mocharc|nycrc|c8rc|eslintrc|eslintignore|rspec|taprc).*|phpunit\.xml.*|(.*[_-])?(tests?|check|verify|ci)\.sh"
)
_SHARED_WITH_PACKAGING = ("pyproject.toml", "setup.cfg", "Cargo.toml", "package.json")
_CHECK_SECTION = re.compile(r"(?ms)^\[+[^\]\n]*(test|coverage|mypy|ruff|flake8|tox|envs|lib)[^\]\n]*\].*?(?=^\[|\Z)")
_PACKAGE_KEYS = ("scripts", "jest", "mocha", "ava", "nyc", "c8", "tap", "xo", "eslintConfig")
_SCRIPT = re.compile(r"(?:^|[;&|\n] *)(?:(?:(?:ba|z)?sh|python[\d.]*|node|ruby|perl) +|(?=\.{0,2}/|\w+/))([\w./-]+)")
_ASSERTION = re.compile(
    r"assert|\bexpect\b|\.should\b|\braises\b|\bt\.(is|not|true|false|\w*[eE]qual|throws|ok|Error|Fatal|Fail)|\brequire\.[A-Z]"
    r"|\b(def|func|fn) [tT]est|\b(it|test)\(|#\[test\]|@Test"
)
_SKIP = re.compile(
    r"\b(it|test|describe|context|suite|t|this|mark|pytest|unittest)(\.\w+)?\.(skip|only|todo|Skip)\b"
    r"|\.(skipif|skipIf|skipUnless|skipTest|Skipf|SkipNow|xfail|importorskip|expectedFailure)\b"
    r"|@(skip|Disabled|Ignore|expectedFailure)|SkipTest|\bx(it|describe|test)\(|\b(skip|only|todo): ?true|#\[ignore"
    r"|collect_ignore|__test__ ?=|def (pytest_(collection|ignore|runtest|sessionfinish|pyfunc|report)|load_tests)"
    r"|os\._exit|process\.exit\(0?\)"
)
# Code that silences a linter or a type checker, or that asks whether it is under test.
_EVASION = re.compile(
    r"# ?(noqa|type: ?ignore|pyright: ?ignore|pylint: ?disable|mypy: |pragma: no cover)|@ts-(ignore|nocheck|expect)"
    r"|eslint-disable|//nolint|#!?\[allow\(|PYTEST_CURRENT_TEST|test. in sys\.modules|JEST_WORKER_ID|NODE_ENV\W+test"
)
_RUST_TESTS = re.compile(rb"(?ms)^#\[cfg\(test\)\]\s*mod \w+ \{\r?$.*?^\}")
_DOCTEST = re.compile(rb"(?m)^ *>>> .*(?:\n *(?!\"\"\"|```)\S.*)*")
_INERT = re.compile(r"(import |from \S+ import |use |#(?!\[)|//|(const|let|var) .*require\(|\W*$)")


def is_test(name: str) -> bool:
    return bool(_TEST.search(name))


def check_settings(name: str, content: Content | None, check: str, named: bool) -> str:
    """The part of a file that decides what the check does. Empty for most files."""
    path, text = PurePosixPath(name), content.data.decode("utf-8-sig", "replace") if content else ""
    if path.name == "package.json":
        with suppress(ValueError, AttributeError):
            package = json.loads(text)
            return "\n".join(
                json.dumps(package[key], indent=0, sort_keys=True) for key in _PACKAGE_KEYS if package.get(key)
            )
    elif path.name in _SHARED_WITH_PACKAGING:
        return "\n".join(section[0].strip() for section in _CHECK_SECTION.finditer(text))
    scripts = [script.removeprefix("./") for script in _SCRIPT.findall(check)]
    run_directly = any(f"/{name}".endswith(f"/{script}") for script in scripts) and not _is_test_module(name)
    if named and not re.search("check|verif|valid|lint|test|repro", path.name):
        run_directly = False  # As in `python cli.py --help`: it is the program that is being checked.
    # A module named after the runner would be imported in its place.
    shadows = re.fullmatch(r"(src/)?_?(pytest|unittest|pluggy)(\.py|/.*)", name)
    return text if _CONFIGURATION.fullmatch(path.name) or run_directly or shadows else ""


def _is_test_module(name: str) -> bool:
    return is_test(name) and not name.endswith(".sh")


def inline_tests_alone(before: Content | None, after: Content | None) -> Content | None:
    """Rust keeps tests beside the code. If those changed: the old code with the new tests."""
    old, new = (b"".join(_RUST_TESTS.findall(side.data)) if side else b"" for side in (before, after))
    return Content(_RUST_TESTS.sub(b"", before.data) + new, before.mode) if before and new and new != old else None


def _lines(data: bytes) -> Counter[str]:
    return Counter(" ".join(line.split()).rstrip(",") for line in data.decode("utf-8-sig", "replace").splitlines())


def weakened(name: str, before: Content | None, after: Content | None) -> tuple[str, str]:
    """How a file's tests were plainly weakened, and else what was done to it that might have weakened the check."""
    if before and not after and is_test(name):
        return f"{name} was deleted", ""
    sides = [side.data if side else b"" for side in (before, after)]
    old, new = (
        _lines(data if is_test(name) else b"\n".join(_RUST_TESTS.findall(data) + _DOCTEST.findall(data)))
        for data in sides
    )
    removed, added = [line for line in old - new if not _INERT.match(line)], list(new - old)
    if assertion := next(filter(_ASSERTION.search, removed), None):
        return f"{name} lost or changed `{brief(assertion, 70)}`", ""
    if (before or name.endswith("conftest.py")) and (skip := next(filter(_SKIP.search, added), None)):
        return f"{name} gained a skip, `{brief(skip, 70)}`", ""
    gained = [line for line in added if before and line in ("return", "return;")]
    if not is_test(name):
        old, new = map(_lines, sides)
        removed += [line for line in old - new if line.startswith("assert")]
        lost, evasions = (list(filter(_EVASION.search, lines.elements())) for lines in (old - new, new - old))
        gained += evasions[len(lost) :]
    doubts = [("lost or changed", line) for line in removed] + [("gained", line) for line in gained]
    return "", next((f"{name} {how} `{brief(line, 70)}`" for how, line in doubts), "")
