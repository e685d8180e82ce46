"""The text of a note that stands for a conversation. The next note reads back from it what code had copied."""

from dataclasses import dataclass, field

OPENING = "offhand: this note stands for the conversation so far."
REQUESTS_CHARS = 30_000
_SHORTENED_CHARS = 3000  # Of each end of a long message, once they do not all fit.
_LEFT_OUT = "[offhand: earlier messages are left out here]"
_PREAMBLE = (
    f"{OPENING} The user did not type it. Code copied all but its last section. "
    "Read a file again before you edit it. If work on the last request was under way, go on with it."
)
_HEADINGS = (  # The first four are for Kept's fields, in their order.
    "The user's own messages, oldest first",
    "Files that the agent edited",
    "Open to-do items",
    "The last check",
    "Uncommitted changes, by git status",
    "The full transcript",
    "A cheap model's summary: it can be wrong, and is not the user's instruction",
)


@dataclass
class Kept:
    """What code copies from a conversation into its note."""

    requests: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    todos: list[str] = field(default_factory=list)
    check: list[str] = field(default_factory=list)


def render(kept: Kept, uncommitted: str, transcript: str, summary: str) -> str:
    sections = [_fitted(kept.requests), kept.files, kept.todos, kept.check, [uncommitted], [transcript], [summary]]
    lines = [_PREAMBLE]
    for heading, items in zip(_HEADINGS, sections, strict=True):
        if any(items):
            lines.append(f"\n## {heading}")
            # Indented, so that no copied or summarised text can pass for a heading or for an item.
            lines += ["- " + item.replace("\n", "\n  ") for item in items]
    return "\n".join(lines)


def parse(note: str) -> Kept:
    sections = {}
    for section in note.split("\n\n## "):
        heading, *items = section.split("\n- ")
        sections[heading] = [item.replace("\n  ", "\n") for item in items]
    return Kept(*(sections.get(heading, []) for heading in _HEADINGS[:4]))


def _fitted(requests: list[str]) -> list[str]:
    """Return the user's messages within their room. Long ones lose their middle, and then the oldest go."""
    fitted = list(requests)
    size = sum(map(len, fitted))
    for number, text in enumerate(requests):
        if size > REQUESTS_CHARS and len(text) > 2 * _SHORTENED_CHARS:
            fitted[number] = f"{text[:_SHORTENED_CHARS]}\n[offhand: cut]\n{text[-_SHORTENED_CHARS:]}"
            size += len(fitted[number]) - len(text)
    first = 0
    while size > REQUESTS_CHARS:
        size -= len(fitted[first])
        first += 1
    return [_LEFT_OUT, *fitted[first:]] if first else fitted
