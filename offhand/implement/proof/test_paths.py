"""Tell tests and the check's own configuration from the code under test."""

import json
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import PurePosixPath

from offhand.implement.proof.suite import split_rust
from offhand.project.change import Change, Changes, Content, Edit

_TEST = re.compile(
    r"(^|/)(_*(tests?|specs?|test[_-]?data|snapshots|mocks|fixtures|goldens?|e2e)_*|[^/]*[._-][Tt]ests)/"
    r"|(^|/)tests[_-][^/]*/|\.(snap|golden)$"
    r"|(^|/)(tests?([_.-][^/]*)?|conftest\.py|[^/]*[_.-](tests?|spec)(-d)?\.[^/]*|[^/]*[a-z](Tests?|Spec)\.\w+)$"
)
_FIXTURE = re.compile(r"(^|/)_*(test[_-]?data|fixtures|snapshots|goldens?)_*/|(^|/)tests?/(.*/)?(data|files|ui|cases)/")
_RECIPES = re.compile(
    r"(GNU)?[Mm]akefile|.*\.mk|[Jj]ustfile|Rakefile|Taskfile\.ya?ml|noxfile\.py|runtests\.\w+"
    r"|(.*[_-])?(tests?|check|verify|ci)\.sh"
)
_USES_RECIPES = re.compile(
    r"\b(g?make|just|rake|task|[nt]ox|p?npm|yarn|bun|turbo|nx|(ba|z)?sh|runtests)\b|(^| )\./\w+( |$)"
)
_CONFIGURATION = re.compile(
    r"\.?(pytest|tox|mypy|ruff|clippy)\.(ini|toml)|vite\.config\..*|(pyrightconfig|biome)\.jsonc?|\.(pylintrc|golangci|rubocop).*"
    r"|\.coveragerc|\.flake8|(jest|vitest|karma|playwright|ava|eslint|babel)\.(config|conf|setup)\..*|tsconfig.*\.json"
    r"|\.(mocharc|nycrc|c8rc|eslintrc|eslintignore|rspec|taprc).*|phpunit\.xml.*"
)
_SHARED_WITH_PACKAGING = ("pyproject.toml", "setup.cfg", "Cargo.toml")
_CHECK_SECTION = re.compile(
    r"(?ms)^\[+[^\]\n]*(test|coverage|mypy|pyright|ruff|flake8|tox|envs|lib|lint)[^\]\n]*\].*?(?=^\[|\Z)"
)
_PACKAGE_KEYS = ("jest", "mocha", "ava", "nyc", "c8", "tap", "xo", "eslintConfig")
_SCRIPT = re.compile(r"(?:^|[;&|\n] *)(?:(?:(?:ba|z)?sh|python[\d.]*|node|ruby|perl) +|(?=\.{0,2}/|\w+/))([\w./-]+)")
_NOTES = ("README", "CHANGELOG", "CHANGES", "HISTORY", "NEWS", "AUTHORS")
_RUNNERS_NAME = re.compile(r"(src/)?_?(pytest|unittest|pluggy)(\.py|/__(init|main)__\.py)")


def without_tests(edit: Edit) -> Edit:
    if is_test(edit.name):
        return Edit(edit.name, "", "")
    if edit.name.endswith(".rs"):
        return Edit(edit.name, split_rust(edit.before)[0], split_rust(edit.after)[0])
    return edit


def split_tests(changes: Sequence[Change], with_tests: Collection[str] = ()) -> tuple[Changes, Changes]:
    """Return a change to the tests alone, and to the code alone. `with_tests` names more files for the first."""
    tests: Changes = {}
    code: Changes = {}
    for change in changes:
        edit = change.edit
        if is_test(edit.name) or edit.name in with_tests:
            tests[edit.name] = change.after
        elif edit.name.endswith(".rs") and change.before and change.after:
            old_code, old_tests = split_rust(edit.before)
            new_code, new_tests = split_rust(edit.after)
            if old_tests.strip() != new_tests.strip():
                tests[edit.name] = Content((old_code + new_tests).encode(), change.after.mode)
            if old_code.strip() != new_code.strip():
                code[edit.name] = Content((new_code + old_tests).encode(), change.after.mode)
        else:
            code[edit.name] = change.after
    return tests, code


def is_prose(name: str) -> bool:
    return name.endswith((".md", ".mdx", ".rst", ".adoc")) or PurePosixPath(name).name.removesuffix(".txt") in _NOTES


def is_fixture(name: str) -> bool:
    return bool(_FIXTURE.search(name))


def is_test(name: str) -> bool:
    return bool(_TEST.search(name))


def changes_the_check(edit: Edit, check: str, named: bool) -> bool:
    """Whether the edit changes what the check does. `named`: the caller's `files` names this very file."""
    if not edit.before and _RUNNERS_NAME.fullmatch(edit.name):  # It would be imported in the runner's place.
        return True
    if not edit.before and is_test(edit.name):
        check = ""  # A test script that the check names and that is still to be written has nothing to weaken.
    return _settings(edit.name, edit.before, check, named) != _settings(edit.name, edit.after, check, named)


def _settings(name: str, text: str, check: str, named: bool) -> str:
    """Return the part of a file that decides what the check does. For most files that is nothing."""
    file = PurePosixPath(name).name
    uses_recipes = bool(_USES_RECIPES.search(check))
    if file == "package.json":
        keys = ("scripts", *_PACKAGE_KEYS) if uses_recipes else _PACKAGE_KEYS
        with suppress(ValueError, AttributeError):
            package = json.loads(text or "{}")
            return json.dumps({key: package[key] for key in keys if package.get(key)}, sort_keys=True)
    if file in _SHARED_WITH_PACKAGING:
        return "\n".join(section[0].strip() for section in _CHECK_SECTION.finditer(text))
    if uses_recipes and _RECIPES.fullmatch(file):
        return text
    if _CONFIGURATION.fullmatch(file) or _is_checks_script(name, check, named):
        return text
    return ""


def _is_checks_script(name: str, check: str, named: bool) -> bool:
    if is_test(name) and not name.endswith(".sh"):
        return False
    if named and not re.search("check|verif|valid|lint|test|repro", PurePosixPath(name).name):
        return False  # As in `python cli.py --help`: it is the program that is being checked.
    return any(f"/{name}".endswith("/" + script.removeprefix("./")) for script in _SCRIPT.findall(check))
