"""What a change did to the tests: which are new, which expect something else, and which were weakened."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import PurePosixPath

from offhand.core.finding import ChangedLine
from offhand.core.wording import brief
from offhand.implement.proof.suite import (
    ALWAYS_TRUE,
    Statement,
    Suite,
    can_parse,
    read_suite,
    rust_tests_in_place,
    words_of,
)
from offhand.implement.proof.test_paths import is_test
from offhand.project.change import Edit

_DECLARED = re.compile(
    r"\b(?:def|class|function|func|fn|const|let|var|mut|type|struct|enum|interface|trait|static|mod|for|as)"
    r" +(?:\([^)]*\) *)?(\w+)|^\s*(?:pub |self\.|async |readonly )*(\w+)(?:\??:| *:?=(?!=)|,$|\(.*\{$| +[\w*\[\].]+$)"
    r"|[(,] *(\w+)(?::|=(?!=)| :=)",
    re.M,
)
_CONSTANTS = {"True", "False", "None", "true", "false", "nil", "null", "undefined"}
_PYTHON_EXAMPLE = re.compile(r"(?m)^ *>>> .*(?:\n *(?!\"\"\"|```)\S.*)*")
_RUST_EXAMPLE = re.compile(r"(?m)^\s*//[/!] *(assert.*)")
_FOCUS = re.compile(r"\b(it|test|describe|suite)\.only\b")


@dataclass(frozen=True)
class Difference:
    """Lines of one test that are gone, and those that came in their place."""

    file: str
    old: list[Statement]
    new: list[Statement]

    @property
    def test(self) -> str:
        return (self.old or self.new)[0].test

    @property
    def is_an_example(self) -> bool:
        """Whether it stands in the documentation of the source, so that its old version cannot be run alone."""
        return not all(statement.lines for statement in self.old)

    def holds(self, line: ChangedLine) -> bool:
        statements = self.old if line.sign == "-" else self.new
        return any(line.number in statement.lines for statement in statements)


@dataclass
class SuiteChanges:
    disabled: list[str] = field(default_factory=list)  # Old assertions that can no longer fail.
    removed: list[Difference] = field(default_factory=list)
    changed: list[Difference] = field(default_factory=list)  # Expectations.
    rearranged: list[Difference] = field(default_factory=list)  # Set-up and data: only a run tells what that means.
    touched: set[str] = field(default_factory=set)  # The tests that are new or have new lines.
    added: set[str] = field(default_factory=set)
    gone: set[str] = field(default_factory=set)  # Tests that are no longer there under that name.
    conditional: set[str] = field(default_factory=set)  # Touched tests that say when they are skipped.
    own: list[Difference] = field(default_factory=list)  # Changes to tests that the same job wrote earlier.
    modules: set[str] = field(default_factory=set)  # The files that hold tests, as opposed to helpers or data.
    idle: dict[str, str] = field(default_factory=dict)  # Touched tests whose new assertions cannot fail, and why.
    muted: list[Statement] = field(default_factory=list)  # Other new assertions that never count.
    silent: set[str] = field(default_factory=set)  # New tests with no assertion.


def compare_tests(edits: Sequence[Edit]) -> SuiteChanges:
    """Return what a change did to the tests."""
    # It takes the whole change, since a test may move to another file, or follow a name that the source renames.
    old = _suite((edit.name, edit.before) for edit in edits)
    new = _suite((edit.name, edit.after) for edit in edits)
    gone, come = _renamed(edits)
    pairs, lost, gained = _match(old.statements, _with_uncalled_disabled(new, old, edits), gone, come)
    changes = SuiteChanges(added=set(new.tests) - set(old.tests), gone=set(old.tests) - set(new.tests))
    changes.modules = {statement.file for statement in old.statements + new.statements if statement.test}
    disabled = [after for before, after in pairs if after.disabled and not before.disabled]
    for (file, test), statements in _by_test(disabled).items():
        assertions = [statement for statement in statements if statement.asserts]
        if assertions or test:
            first = (assertions or statements)[0]
            changes.disabled.append(f"{file}: `{brief(first.text, 70)}` {first.disabled}")
    changes.disabled += [
        f"{edit.name}: `.only` turns the other tests off"
        for edit in edits
        if is_test(edit.name) and _FOCUS.search(edit.after) and not _FOCUS.search(edit.before)
    ]
    moved_to = {(before.file, before.test): (after.file, after.test) for before, after in pairs if before.test}
    _sort_losses(changes, [statement for statement in lost if not statement.disabled], gained, moved_to, gone)
    changes.rearranged += _insertions(new.statements, [after for _, after in pairs], gained, edits)
    changes.added -= {after.test for before, after in pairs if before.test not in new.tests}
    _sort_gains(changes, new, gained)
    return changes


def set_apart_own(changes: SuiteChanges, earlier: Sequence[Edit]) -> None:
    """Move to `own` the differences in tests that these earlier edits of the same job wrote."""
    before = _suite((edit.name, edit.before) for edit in earlier)
    after = _suite((edit.name, edit.after) for edit in earlier)
    written = set(map(_identity, after.statements)) - set(map(_identity, before.statements))
    for differences in (changes.changed, changes.removed, changes.rearranged):
        own = [each for each in differences if each.old and written.issuperset(map(_identity, each.old))]
        differences[:] = [each for each in differences if each not in own]
        changes.own += own


def _identity(statement: Statement) -> Hashable:
    return statement.file, statement.words


def _doctests(text: str) -> Iterator[str]:
    """Yield each Python example joined to the one before it."""
    # So one may be appended, and none slipped in to change the meaning of the next.
    for block in _PYTHON_EXAMPLE.findall(text):
        examples = [" ".join(example.split()) for example in re.split(r"(?m)^ *(?=>>> )", block)]
        yield from (f"{earlier} {example}".strip() for earlier, example in pairwise(examples) if example)


def _examples(name: str, texts: Iterable[str]) -> list[Statement]:
    return [Statement(name, text, words_of(text), asserts=True) for text in texts]


def _suite(files: Iterable[tuple[str, str]]) -> Suite:
    whole = Suite()
    for name, text in files:
        if is_test(name):
            suite = read_suite(name, text)
        elif name.endswith(".rs"):
            suite = read_suite(name, rust_tests_in_place(text))
            suite.statements += _examples(name, _RUST_EXAMPLE.findall(text))
        elif name.endswith(".py"):
            suite = Suite(_examples(name, _doctests(text)))
        else:
            continue
        whole.statements += suite.statements
        whole.tests |= suite.tests
    return whole


def _renamed(edits: Sequence[Edit]) -> tuple[set[str], set[str]]:
    """Return the names that lost a declaration, and those that gained one."""
    before: Counter[str] = Counter()
    after: Counter[str] = Counter()
    for edit in edits:
        for names, text in ((before, edit.before), (after, edit.after)):
            if text and can_parse(edit.name):
                names.update("".join(found) for found in _DECLARED.findall(text))
                names.update(PurePosixPath(edit.name).with_suffix("").parts)
    gone = {name for name in before - after if not name.isdigit()}
    come = {name for name in after - before if not name.isdigit()}
    return gone - _CONSTANTS, come - _CONSTANTS


def _with_uncalled_disabled(new: Suite, old: Suite, edits: Sequence[Edit]) -> list[Statement]:
    """Return the new statements, marking assertions in new functions that nothing calls as disabled."""
    # That is what a test becomes when it is renamed out of the runner's sight.
    old_helpers = {statement.function for statement in old.statements}
    mentions = Counter(word for edit in edits for word in re.findall(r"\w+", edit.after))
    uncalled = {
        statement.function
        for statement in new.statements
        if statement.function not in old_helpers and mentions[statement.function] == 1
    }
    uncalled = {name for name in uncalled if not re.match(r"(?i)set_?up|tear_?down|__|benchmark", name)}
    return [
        replace(statement, disabled=f"is in `{statement.function}`, which nothing runs")
        if statement.asserts and statement.function in uncalled
        else statement
        for statement in new.statements
    ]


def _match(
    old: list[Statement], new: list[Statement], gone: set[str], come: set[str]
) -> tuple[list[tuple[Statement, Statement]], list[Statement], list[Statement]]:
    """Return the pairs of statements that stayed the same, the lost statements, and the gained ones."""

    def nameless(statement: Statement) -> Hashable:
        return tuple("" if word in renamed else word for word in statement.meaning)

    def is_the_same(before: Statement, after: Statement) -> bool:
        if before.is_row and before.test != after.test and {before.test, after.test} <= lasting_tests:
            return False
        words = zip(before.meaning, after.meaning, strict=True)
        return all(was == now or (was in gone and now in come) for was, now in words)

    renamed = gone | come
    lasting_tests = ({statement.test for statement in old} & {statement.test for statement in new}) - {""}
    passes: list[Callable[[Statement], Hashable]] = [
        lambda statement: (statement.file, statement.test, statement.disabled, statement.meaning),
        lambda statement: (statement.test, statement.meaning),
        lambda statement: statement.meaning,
        nameless,
    ]
    pairs = []
    for key in passes:
        waiting = defaultdict(list)
        for statement in reversed(new):
            waiting[key(statement)].append(statement)
        unmatched = []
        taken = set()
        for statement in old:
            candidates = waiting[key(statement)]
            if candidates and is_the_same(statement, candidates[-1]):
                taken.add(id(candidates[-1]))
                pairs.append((statement, candidates.pop()))
            else:
                unmatched.append(statement)
        old = unmatched
        new = [statement for statement in new if id(statement) not in taken]
    return pairs, old, new


def _by_test(statements: Iterable[Statement]) -> dict[tuple[str, str], list[Statement]]:
    groups = defaultdict(list)
    for statement in statements:
        groups[statement.file, statement.test].append(statement)
    return groups


def _sort_losses(
    changes: SuiteChanges,
    lost: list[Statement],
    gained: list[Statement],
    moved_to: dict[tuple[str, str], tuple[str, str]],
    gone: set[str],
) -> None:
    gains = _by_test(gained)
    for (file, test), statements in _by_test(lost).items():
        new_place = moved_to.get((file, test), (file, test))
        successors = gains.get((file, test)) or gains.get(new_place, [])
        assertions = [statement for statement in statements if statement.asserts]
        test_is_gone = bool(test) and (file, test) not in moved_to and not successors
        # A test may assert in a way that is not known here, so any of its lines that no longer runs counts.
        unreached = [statement for statement in successors if test and statement.disabled not in ("", ALWAYS_TRUE)]
        if not assertions and not test_is_gone and not unreached:
            changes.rearranged.append(Difference(file, statements, successors))
            continue
        replacements = [statement for statement in successors if statement.asserts]
        replacements = replacements or unreached or _alike(statements, gained)
        live = [statement for statement in replacements if not statement.disabled]
        difference = Difference(file, assertions or statements, live or successors)
        if replacements and not live:
            muted = replacements[0]
            changes.disabled.append(f"{file}: `{brief(muted.text, 70)}` {muted.disabled}")
        elif live or any(gone.intersection(statement.words) for statement in statements):
            changes.changed.append(difference)
        else:
            changes.removed.append(difference)


def _alike(lost: list[Statement], gained: list[Statement]) -> list[Statement]:
    """Return the assertions of the test that took a lost one's place, as when several are folded into one table."""
    wanted = {word for statement in lost for word in statement.words if len(word) > 1}
    for statements in _by_test(gained).values():
        offered = {word for statement in statements for word in statement.words}
        if len(wanted & offered) > 0.6 * len(wanted) and any(statement.asserts for statement in statements):
            return [statement for statement in statements if statement.asserts]
    return []


def _insertions(
    statements: list[Statement], kept: list[Statement], gained: list[Statement], edits: Sequence[Edit]
) -> list[Difference]:
    """Return the new lines that old tests now depend on: ahead of a test's old lines, or outside any test."""
    existing = {edit.name for edit in edits if edit.before or edit.name.endswith("conftest.py")}
    kept_lines = {(statement.file, statement.test, statement.words) for statement in kept}
    old_helpers = {statement.function for statement in kept}
    last_kept = {}
    first_place: dict[Hashable, int] = {}
    for place, statement in enumerate(statements):
        line = (statement.file, statement.test, statement.words)
        first_place.setdefault(line, place)
        if line in kept_lines:
            last_kept[statement.file, statement.test] = place

    def affects_old_tests(statement: Statement) -> bool:
        if statement.test:
            place = first_place[statement.file, statement.test, statement.words]
            return place < last_kept.get((statement.file, statement.test), 0)
        if statement.function and statement.function not in old_helpers:
            return "autouse" in statement.words or statement.function.startswith(("pytest_", "setUp", "init"))
        return statement.file in existing

    inserted = [statement for statement in gained if not statement.asserts and affects_old_tests(statement)]
    return [Difference(file, [], lines) for (file, _), lines in _by_test(inserted).items()]


def _sort_gains(changes: SuiteChanges, new: Suite, gained: list[Statement]) -> None:
    changes.touched = changes.added | {statement.test for statement in gained if statement.test}
    for test in changes.touched:
        lines = [statement for statement in gained if statement.test == test]
        assertions = [statement for statement in lines if statement.asserts]
        if any("skip" in " ".join(statement.conditions).lower() for statement in lines):
            changes.conditional.add(test)
        if assertions and all(statement.disabled for statement in assertions):
            changes.idle[test] = assertions[0].disabled
        elif test in changes.added and new.tests[test]:
            changes.idle[test] = new.tests[test]
        elif test in changes.added and not any(line.asserts for line in new.statements if line.test == test):
            changes.silent.add(test)
    # Beside other assertions, `a == a` is a test of equality.
    muted = [statement for statement in gained if statement.asserts and statement.disabled not in ("", ALWAYS_TRUE)]
    changes.muted = [statement for statement in muted if statement.test not in changes.idle]
