"""A job for each feature, at any scale, with the instant model that does it. Code and prose are SymPy's."""

import itertools
import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

from rig import sized

# isort: split
from support.chores import edit_block, shown, translator
from support.ledgers import row
from support.packages import source_package
from support.provider import use
from support.shop import create, edit, worker
from support.transcripts import Transcript

SYMPY = "sympy==1.14.0"
ANSWER = "The scripted answer."
CHECK = "for test in tests/*.sh; do sh $test || exit 1; done"
MESSAGE = "Your order of {count} items is on its way."
GERMAN = translator(
    {
        MESSAGE: "Deine Bestellung mit {count} Artikeln ist unterwegs.",
        "Each order has an `id` and a date.": "Jede Bestellung hat eine `id` und ein Datum.",
        "The order": "Die Bestellung",
    }
)


@dataclass(frozen=True)
class Workload:
    tool: str
    arguments: dict
    expect: str  # A pattern for the reply. A failure would be fast for the wrong reason.
    model: Callable | str = ANSWER
    files: dict = field(default_factory=dict)
    home_files: dict = field(default_factory=dict)
    next_commit: dict = field(default_factory=dict)

    @property
    def words(self):
        """The same call on the command line."""
        words = [self.tool]
        for name, value in self.arguments.items():
            if name not in ("task", "question"):
                words.append(f"--{name}")
            words += value if isinstance(value, list) else [value]
        return words


@cache
def sympy(pattern):
    tree = source_package(SYMPY)
    paths = sorted(path for path in tree.glob(pattern) if 2000 < path.stat().st_size < 40_000)
    return {path.relative_to(tree).as_posix(): path.read_text() for path in paths}


def joined(pattern, size):
    """Whole files, one after another, up to about this many characters."""
    text = ""
    for part in sympy(pattern).values():
        if len(text) + len(part) <= size:
            text += part
    return text


def copies(files, count, scale):
    first = dict(itertools.islice(files.items(), sized(count, 2)))
    return {f"copy{number}/{name}": text for number in range(scale) for name, text in first.items()}


def pasted(scale):
    return Workload("delegate", {"task": "Summarise:\n" + joined("doc/src/**/*.rst", 10_000 * scale)}, ANSWER)


def question(scale):
    files = copies(sympy("doc/src/**/*.rst"), 40, scale)
    return Workload("delegate", {"task": "Summarise.", "files": ["**/*.rst"]}, ANSWER, files=files)


def translation(name, text):
    arguments = {"task": "Translate into German.", "files": [f"en/{name}"], "out": [f"de/{name}"]}
    return Workload("delegate", arguments, "^OK wrote", GERMAN, {f"en/{name}": text})


def messages(count, text=MESSAGE):
    return {f"key_{number:05}": text for number in range(count)}


def json_messages(scale):
    return translation("app.json", json.dumps(messages(sized(1000, 5) * scale), indent=2) + "\n")


def yaml_messages(scale):
    return translation("app.yml", "".join(f"{key}: {text}\n" for key, text in messages(sized(1000, 5) * scale).items()))


def po_messages(scale):
    entries = (
        f'msgctxt "{key}"\nmsgid "{text}"\nmsgstr ""\n\n' for key, text in messages(sized(1000, 5) * scale).items()
    )
    return translation("app.po", "".join(entries))


def page(scale):
    paragraph = "Each order has an `id` and a date. " * 5
    sections = (f"## The order {number:05}\n\n{paragraph}\n\n" for number in range(sized(300, 2) * scale))
    return translation("page.md", "".join(sections))


def comments(scale):
    arguments = {"task": "Add a comment at the top.", "files": ["**/*.py"], "out": ["{path}"], "kind": "annotate"}
    files = copies(sympy("sympy/physics/**/*.py"), 20, scale)
    return Workload("delegate", arguments, "^OK", lambda request: f"# Part of SymPy.\n{shown(request)}", files)


def one_line_edit(scale):
    files = {"all.py": joined("sympy/polys/**/*.py", 25_000 * scale) + "THE_LIMIT = 41\n"}
    arguments = {"task": "Set THE_LIMIT to 42.", "files": ["all.py"], "out": ["all.py"]}
    return Workload("delegate", arguments, "^OK.* wrote", edit_block("THE_LIMIT = 41", "THE_LIMIT = 42"), files)


def repository(scale):
    return copies(sympy("sympy/**/*.py"), 400, scale) | {"answer.txt": "41\n", "tests/old.sh": "true\n"}


def researcher(request):
    if len(request.body["messages"]) > 2:
        return "It is in answer.txt:1 `41`."
    search = "search", {"pattern": r"class \w+Error\("}
    return use(search, ("outline", {"path": "copy0/sympy/algebras"}), ("read_file", {"path": "answer.txt"}))


def research(scale):
    return Workload("research", {"question": "Where is the answer?"}, "answer.txt:1", researcher, repository(scale))


def code_change(scale):
    model = worker(edit("answer.txt", "41", "42"), create("tests/answer.sh", "grep -q 42 answer.txt\n"))
    arguments = {"task": "Make the answer 42", "check": CHECK}
    return Workload("implement", arguments, "^OK, landed", model, repository(scale))


def plan(scale):
    job = code_change(scale)
    steps = f"## The answer\ndo: Make the answer 42\ndone-when: `{CHECK}`\n"
    return Workload("run", {"task": "PLAN.md"}, "^OK", job.model, job.files | {"PLAN.md": steps})


def comparison(scale):
    return Workload("check", {}, "They agree", files=repository(scale))


def evaluation(scale):
    job = code_change(scale)
    fix = {"answer.txt": "42\n", "tests/answer.sh": "grep -q 42 answer.txt\n"}
    return Workload("eval", {"json": []}, '"solved": 1', job.model, job.files, next_commit=fix)


def explore(scale):
    asked = {"description": "Find it", "prompt": "Where is the answer?"}
    arguments = {"tool_input": asked, "verdict": {}}
    return Workload("explore", arguments, "answer.txt:1", researcher, repository(scale))


def off(scale):
    job = code_change(scale)
    return Workload("off", {"words": "Make the answer 42", "messages": []}, "OK, landed", job.model, job.files)


def compaction(scale):
    """A conversation in which the agent reads files."""
    talk = [{"role": "user", "content": "Never use tabs."}]
    for name, text in copies(sympy("sympy/polys/**/*.py"), 8, scale).items():
        call = {"type": "tool_use", "id": name, "name": "Read", "input": {"file_path": name}}
        talk.append({"role": "assistant", "content": [call]})
        talk.append({"role": "user", "content": [{"type": "tool_result", "tool_use_id": name, "content": text}]})
    context = {"breakdown": {"totalTokens": 40_000 * scale, "categories": []}}
    arguments = {"trigger": "manual", "messages": talk, "context": context, "moved_window": False}
    return Workload("compact", arguments, "no quota used")


def savings(scale):
    count = sized(10_000, 10) * scale
    lines = (json.dumps(row(ts=time.time() - 300 * ago)) + "\n" for ago in range(count, 0, -1))
    return Workload("savings", {}, f"{count:,}", home_files={".local/state/offhand/usage.jsonl": "".join(lines)})


def usage(scale):
    def conversation():
        transcript = Transcript()
        for _ in range(sized(100, 2)):
            transcript.read(1000)
        return "".join(json.dumps(entry) + "\n" for entry in transcript.rows)

    transcripts = {f".claude/projects/one/{number}.jsonl": conversation() for number in range(20 * scale)}
    return Workload("usage", {}, f"{20 * scale} conversations", home_files=transcripts)


TOOLS = {  # By their name in the table. Each runs through MCP and on the command line.
    "Pasted task, 10 kB": pasted,
    "Question, 40 files": question,
    "Translate, 1,000 in JSON": json_messages,
    "Translate, 1,000 in YAML": yaml_messages,
    "Translate, 1,000 in PO": po_messages,
    "Translate, 60 kB of Markdown": page,
    "Annotate, 20 files": comments,
    "Edit, 25 kB": one_line_edit,
    "Research, 400 files": research,
    "Implement, 400 files": code_change,
    "Savings, 10,000 new rows": savings,
}
COMMANDS = {"Plan, 400 files": plan, "Eval, 400 files": evaluation, "Usage, 20 new conversations": usage}
MOD_EVENTS = {"Explore, 400 files": explore, "`/off`, 400 files": off, "A note, 8 files read": compaction}
