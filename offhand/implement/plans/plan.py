"""Read a Markdown plan into steps."""

import difflib
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from offhand.core.errors import DelegateError
from offhand.implement.plans.plan_text import (
    BULLET,
    LABELS,
    LONGEST_LABELLED_LINE,
    Label,
    Malformed,
    PlanLine,
    Section,
    bare_letters,
    joined,
    read_sections,
)
from offhand.implement.plans.plan_values import all_of, read_check, read_commands, read_paths
from offhand.project.text import TextFile

MAX_PLAN_BYTES = 200_000
_PATH_OR_COMMAND = r"(`[^`]+`|[\w*-]*(/|\.[\w./])[\w*./-]*)([,\s]+(and\s+)?|$)"
_LABEL_WITHOUT_COLON = re.compile(
    rf"{BULLET}[*_]*(?P<name>files?|done[ _-]?when)[*_]*\s+([-–—=]\s+)?({_PATH_OR_COMMAND})+", re.I
)
_TITLE_OF_CHECKS = re.compile(
    r"\W*(\d+\W+)?(checks?|verif(y|ication)|validation|done.when|acceptance( \w+)?|test(s|ing| plan)?)\W*", re.I
)
_TITLE_OF_STEP = re.compile(r"\W*(step|task) \d", re.I)


REFACTOR = "refactor"  # The kind of step whose proof is the tests as they are.


@dataclass(frozen=True)
class Step:
    title: str
    task: str
    check: str = ""
    files: list[str] = field(default_factory=list)
    line: int = 0
    kind: str = ""


def read_plan(path: Path) -> list[Step]:
    if path.is_file() and path.stat().st_size > MAX_PLAN_BYTES:
        raise DelegateError(f"{path} is over the limit of {MAX_PLAN_BYTES // 1000} kB for a plan.")
    text = TextFile.read(path, str(path)).text
    text = text.replace("\r", "\n").replace("\xa0", " ")
    sections = read_sections(text)
    try:
        return _steps(sections) if _has_steps(sections) else [_whole_document(sections, text)]
    except Malformed as fault:
        raise DelegateError(f"{path}, {fault}.") from None


def _has_steps(sections: list[Section]) -> bool:
    """Return whether the document uses the labels of steps."""
    # One `do:` alone may be a coincidence of wording.
    if any(Label.DO in section.labels and len(section.labels) > 1 for section in sections):
        return True
    uses = Counter(label for section in sections for label in section.labels)
    return uses[Label.DO] > 1 or uses[Label.DONE_WHEN] > 1


def _steps(sections: list[Section]) -> list[Step]:
    """Return a step for each labelled section. The other sections are context for all of them."""
    groups: list[list[Section]] = []  # Each step's own section, and then its subsections.
    context = []
    for section in sections:
        level_of_last_step = groups[-1][0].level if groups else 0
        if section.labels:
            groups.append([section])
        elif _TITLE_OF_STEP.match(section.title):
            raise Malformed(section.number, f"`{section.title}` has no `do:`")
        elif section.level > level_of_last_step > 0:
            groups[-1].append(section)
        elif section.text:
            context.append(section.text)
    return [_step(own, subsections, "\n\n".join(context)) for own, *subsections in groups]


def _step(section: Section, subsections: list[Section], context: str) -> Step:
    """Build a step from its section's labels, or raise Malformed."""
    lines = section.by_label()
    for line in section.lines:
        _refuse_mistyped_label(line, section.labels)
    order = joined(lines.get(Label.DO, [])).strip()
    if not order:
        raise Malformed(section.number, f"`{section.title}` has no `do:`, or an empty one")
    paragraphs = [order, joined(lines[None]).strip()]
    paragraphs += [subsection.text for subsection in subsections]
    if context:
        paragraphs.append(f"About the whole plan:\n{context}")
    return Step(
        title=section.title or order.partition("\n")[0][:60],
        task="\n\n".join(filter(None, paragraphs)),
        check=read_check(lines[Label.DONE_WHEN]) if Label.DONE_WHEN in lines else "",
        files=read_paths(lines.get(Label.FILES, [])),
        line=section.number,
    )


def _refuse_mistyped_label(line: PlanLine, present: set[Label]) -> None:
    """Raise Malformed if a line looks like a misspelt label that its step lacks."""
    # Passing over it would drop a step's scope or check without a word.
    if line.fenced or line.label:
        return
    if found := _LABEL_WITHOUT_COLON.fullmatch(line.text[:LONGEST_LABELLED_LINE]):
        label = LABELS[bare_letters(found["name"])]
        if label not in present:
            raise Malformed(line.number, f"`{label}:` needs its colon")
    for meant in difflib.get_close_matches(line.name, ["files", "donewhen"], n=1, cutoff=0.78):
        if LABELS[meant] not in present:
            raise Malformed(line.number, f"this looks like a misspelt `{LABELS[meant]}:`")


def _whole_document(sections: list[Section], text: str) -> Step:
    """Return a document without steps as one step."""
    if not text.strip():
        raise Malformed(1, "the plan is empty")
    commands = []
    files = []
    for section in sections:
        lines = section.by_label()
        if Label.DONE_WHEN in lines:
            commands.append(read_check(lines[Label.DONE_WHEN]))
            files = read_paths(lines.get(Label.FILES, []))
        else:
            commands += read_commands(_lines_about_checks(section))
    title = next((section.title for section in sections if section.title), "the plan")
    return Step(title, text.strip(), all_of(commands), files, line=1)


def _lines_about_checks(section: Section) -> list[PlanLine]:
    """Return the lines under a heading, a label or a bold line such as "Verification"."""
    if _TITLE_OF_CHECKS.fullmatch(section.title):
        return [line.without_name() for line in section.lines]
    lines = []
    about_checks = False
    for line in section.lines:
        is_bold = not line.fenced and line.text.startswith("**") and line.text.endswith("**")
        if line.name or is_bold:
            about_checks = bool(_TITLE_OF_CHECKS.fullmatch(line.name or line.text))
        if about_checks:
            lines.append(line.without_name())
    return lines
