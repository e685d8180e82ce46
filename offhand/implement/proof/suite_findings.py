"""Who must settle what a change did to the tests."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from offhand.core.finding import ChangedLine, Finding, doubt, question
from offhand.core.wording import brief, some
from offhand.formats.diffs import changed_lines, lines_of
from offhand.implement.proof.expectations import Difference, SuiteChanges
from offhand.project.change import Edit

PUT_IT_BACK = "Put it back, unless the task needs it gone. In that case end by saying so."


def weakened_tests(suite: SuiteChanges) -> Iterator[Finding]:
    """Yield the findings on tests and assertions that cannot fail."""
    for text in suite.disabled:
        yield Finding(f"a test can no longer fail: {text}")
    idle = [f"`{test}` {why}" for test, why in suite.idle.items()]
    if idle and suite.touched <= suite.idle.keys():
        yield Finding(f"no new test can fail: {some(idle, 3)}")
    else:
        yield from map(doubt, idle)
    for line in suite.muted:
        yield doubt(f"`{brief(line.text, 70)}` {line.disabled}")


@dataclass(frozen=True)
class OldTests:
    """Words the findings on old tests that changed, each with all of its changed lines."""

    edits: Sequence[Edit]
    named: Collection[str]  # The caller's `files`.

    def removed(self, suite: SuiteChanges) -> Iterator[Finding]:
        """Yield a question for each file that lost a test or an assertion."""
        for file, differences in _by_file(suite.removed).items():
            may_be_wanted = file in self.named or suite.changed
            text = f"a test was removed, or part of one, in {_places(differences)}"
            yield question(text, self._lines(differences), advice="" if may_be_wanted else PUT_IT_BACK)

    def changed(self, differences: Sequence[Difference]) -> Iterator[Finding]:
        """Yield a question for each file whose tests expect something else, or a doubt if `files` names it."""
        for file, in_file in _by_file(differences).items():
            text = f"a test now expects something else in {_places(in_file)}"
            weigh = doubt if file in self.named else question
            yield weigh(text, self._lines(in_file))

    def shown(self, what: str, differences: Sequence[Difference]) -> Iterator[Finding]:
        """Yield a doubt for each file, for changes that may land."""
        for in_file in _by_file(differences).values():
            yield doubt(f"{what}, in {_places(in_file)}", self._lines(in_file))

    def _lines(self, differences: list[Difference]) -> list[ChangedLine]:
        """Return the changed lines of these tests of one file, or all the file's where a test has none of its own."""
        edit = next(edit for edit in self.edits if edit.name == differences[0].file)
        in_file = changed_lines(edit)
        wanted = set()
        for difference in differences:
            own = set(filter(difference.holds, in_file))
            if not own or any(statement.file != edit.name for statement in difference.new):
                return self._whole_files(differences)
            wanted |= own
        return [line for line in in_file if line in wanted]

    def _whole_files(self, differences: list[Difference]) -> list[ChangedLine]:
        files = {statement.file for difference in differences for statement in difference.old + difference.new}
        return lines_of([edit for edit in self.edits if edit.name in files])


def _by_file(differences: Sequence[Difference]) -> dict[str, list[Difference]]:
    files = defaultdict(list)
    for difference in differences:
        files[difference.file].append(difference)
    return files


def _places(differences: list[Difference]) -> str:
    tests = dict.fromkeys(brief(difference.test, 50) for difference in differences if difference.test)
    file = differences[0].file
    return f"{file} ({some(list(tests))})" if tests else file
