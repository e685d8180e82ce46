"""Decide, for each file to write, what kind of chore it is and which input it is a version of."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from offhand import formats
from offhand.core.errors import DelegateError
from offhand.delegate.inputs import Inputs
from offhand.delegate.kinds import Kind, TaskWords
from offhand.delegate.outputs import PlannedFile
from offhand.formats.format import Nature
from offhand.project.rules import Project
from offhand.translate import languages

_TEST_FILE = re.compile(r"(^|[_.])(test|spec)s?[_.]")
_ALWAYS_BILINGUAL = (".po", ".xlf", ".xliff", ".xcstrings")


@dataclass(frozen=True)
class Target:
    name: str
    path: Path
    kind: Kind
    guessed: bool
    base: Path | None  # The input that it is a new version of. None for a file that is written from scratch.
    source: Path | None  # The input that it is a translation of.
    references: list[Path]  # What else the model is shown.


class Planner:
    def __init__(self, project: Project, inputs: Inputs, task: TaskWords, kind: Kind | None) -> None:
        self.project = project
        self.inputs = inputs
        self.task = task
        self.stated = kind
        self._listed = set(inputs.files)

    def target(self, output: PlannedFile) -> Target:
        listed = output.path in self._listed
        twins = self._twins(output)
        alike = [path for path in output.given if path != output.path and _same_format(path, output.path)]
        kind = self.stated or self._guess(output, bool(twins), len(alike) == 1)
        source = twins[0] if twins else None
        base = output.path if listed else None
        if kind is Kind.TRANSLATE:
            source = source or self._source(output, alike)
            base = base or source
        elif not listed and len(alike) == 1 and self._makes_a_version(kind, output):
            base = alike[0]
        if kind is Kind.ANNOTATE and base is None:
            raise DelegateError('kind="annotate" needs the file itself in `files`.')
        # Other translations of the same source would only fill the window.
        unshown = {output.path, base, *(twins if kind is Kind.TRANSLATE else twins[1:])}
        references = [path for path in output.given if path not in unshown and (path != source or kind is Kind.EDIT)]
        if kind is Kind.TRANSLATE and source:
            references = [path for path in references if not self._between(source, path)]
        return Target(output.name, output.path, kind, not self.stated, base, source, self.inputs.context + references)

    def _guess(self, output: PlannedFile, has_twin: bool, has_one_alike: bool) -> Kind:
        listed = output.path in self._listed
        file_format = formats.of(output.name)
        if has_twin and self.task.fills_in_a_translation(listed):
            return Kind.TRANSLATE
        if listed and output.path.suffix in _ALWAYS_BILINGUAL and self.task.fills_in_a_translation(listed):
            return Kind.TRANSLATE
        if self.task.says_translate and (listed or has_one_alike):
            # A file of settings has texts that must stay, and only the model can tell which.
            is_settings = listed and file_format.nature is Nature.DATA and not has_one_alike
            return Kind.EDIT if is_settings and not languages.in_path(output.name) else Kind.TRANSLATE
        is_a_version = listed or (has_one_alike and not _TEST_FILE.search(output.path.name))
        if is_a_version and file_format.nature is not Nature.PROSE and self.task.only_annotates(file_format.has_hints):
            return Kind.ANNOTATE
        return Kind.EDIT

    def _makes_a_version(self, kind: Kind, output: PlannedFile) -> bool:
        """Whether an output is a new version of its input, and not a summary of it or its tests."""
        if kind is Kind.ANNOTATE:
            return True
        is_meant = self.stated is Kind.EDIT or self.task.is_piecemeal
        return is_meant and not _TEST_FILE.search(output.path.name)

    def _source(self, output: PlannedFile, alike: list[Path]) -> Path:
        if output.path in self._listed:
            # A lone neighbour may be a mere glossary, and must not replace the file.
            is_a_locale = formats.of(output.name).nature is Nature.DATA and languages.in_path(output.name)
            english = [path for path in alike if _is_english(self.project.show(path))]
            return english[0] if is_a_locale and len(english) == 1 else output.path
        candidates = alike or [path for path in output.given if not path.is_absolute()]
        if len(candidates) != 1:
            raise DelegateError("`files` needs its source, in the same format, and no other such file. Use `context`.")
        return candidates[0]

    def _twins(self, output: PlannedFile) -> list[Path]:
        """Return the inputs that an output's name marks as its possible sources, the likeliest first."""
        if formats.of(output.name).nature is Nature.CODE and not self.task.is_about_translation:
            return []
        name = self.project.show(output.path)
        templates = [path for path in output.given if path.suffix == ".pot" and output.path.suffix == ".po"]
        named = [path for outline in languages.outlines(name, translated=True) for path in self._by_outline[outline]]
        twins = [path for path in named if _same_format(path, output.path) and self._between(path, output.path)]
        # With `{path}`, every locale is an input. Only English, or a file that names no language, is a source.
        twins = [path for path in twins if path in output.given or _is_english(self.project.show(path), or_none=True)]
        twins.sort(key=lambda path: not _is_english(self.project.show(path), or_none=True))
        return twins or (templates if len(templates) == 1 else [])

    @cached_property
    def _by_outline(self) -> dict[tuple[str, ...], list[Path]]:
        found = defaultdict(list)
        for path in self.inputs.files:
            for outline in languages.outlines(self.project.show(path), translated=False):
                found[outline].append(path)
        return found

    def _between(self, source: Path, target: Path) -> bool:
        return languages.between(self.project.show(source), self.project.show(target)) is not None


def without_sources(targets: list[Target]) -> list[Target]:
    """Return the targets less those that others are translated from, which `{path}` over all locales names too."""
    sources = {target.source for target in targets if target.kind is Kind.TRANSLATE and target.source != target.path}
    return [target for target in targets if target.path not in sources]


def _same_format(one: Path, other: Path) -> bool:
    return formats.of(one.name) is formats.of(other.name)


def _is_english(name: str, or_none: bool = False) -> bool:
    bases = {language.base for language in languages.in_path(name)}
    return "en" in bases or (or_none and not bases)
