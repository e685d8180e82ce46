"""A working day, as steps that the agent or a cheap worker can take. Sizes are medians of public conversations."""

import itertools
import re
from dataclasses import dataclass, field

from support.provider import use
from support.vendor_api import Call, Say

CHECK = "python -m unittest 2>&1 | tail -12"
THINKING = 85  # Tokens in each reply. With the call itself, a turn that edits nothing then has the median 135.
_WORDS = ["order", "invoice", "parcel", "refund", "coupon", "basket", "ledger", "voucher", "rebate", "credit", "stock"]


@dataclass(frozen=True)
class Step:
    agent: Call
    worker: object


@dataclass(frozen=True)
class Part:
    name: str
    alone: list
    with_offhand: list
    cheap: list = field(default_factory=list)  # The cheap model's replies.
    verdict: str = ""  # What the agent, or after /off the person, must have been told.
    off: bool = False  # With offhand, the person gives the task to /off.
    pause: bool = False  # The conversation lies idle first, and its cache runs out.


def function(name, rate=0):
    return (
        f"def {name}(lines, region):\n"
        f'    """Work out the {name.replace("_", " ")} for the lines that one region taxes."""\n'
        f"    amounts = [line['price'] * line['count'] for line in lines if line['region'] == region]\n"
        f"    return round(sum(amounts) * (100 + {rate}) / 100)  # {name}\n"
    )


def rewritten(name, rate):
    return (
        f"def {name}(lines, region, exempt=()):\n"
        f'    """Work out the {name.replace("_", " ")}, with a surcharge on what is not exempt."""\n'
        f"    {name}_total = 0\n"
        f"    for {name}_line in lines:\n"
        f"        if {name}_line['region'] != region:\n"
        f"            continue  # Another region settles the {name}.\n"
        f"        {name}_rate = 0 if {name}_line.get('sku') in exempt else {rate}\n"
        f"        {name}_total += {name}_line['price'] * {name}_line['count'] * (100 + {name}_rate) / 100\n"
        f"    return round({name}_total)\n"
    )


def names(count):
    return ["_".join(pair) for pair in itertools.islice(itertools.permutations(_WORDS, 2), count)]


def module(count):
    return "\n\n".join(map(function, names(count)))


def tests(owner, functions, rate):
    cases = [
        f"    def test_{owner}_{name}(self):\n"
        f"        lines = [{{'price': 50, 'count': 2, 'region': 'north', 'sku': '{name}'}}]\n"
        f"        self.assertEqual({owner}.{name}(lines, 'north'), {100 + rate})\n\n"
        for name in functions
    ]
    return "".join(cases)


TESTS_END = "\nif __name__ == '__main__':\n"
PROSE = "".join(
    f"When the {a} changes, the {b} and the {c} are settled again.\n" for a, b, c in itertools.permutations(_WORDS, 3)
)
SUMMARY = PROSE[:12_000]  # About 2,000 words, the most that a note is asked for.
FILES = {
    **{f"docs/part{number}.md": PROSE[:41_000] for number in range(3)},
    **{f"shop/small{number}.py": module(12) for number in range(3)},  # 3,400 characters.
    **{f"shop/large{number}.py": module(45) for number in range(9)},  # 13,000 characters.
    **{f"shop/{name}.py": module(8) for name in ("tax", "fees", "duty")},  # 2,200 characters.
    "shop/__init__.py": "",
    ".gitignore": "__pycache__/\n",
    "test_shop.py": "import unittest\n\nfrom shop import duty, fees, small0, tax\n\n\nclass Shop(unittest.TestCase):\n"
    + tests("small0", names(10), 0)
    + f"{TESTS_END}    unittest.main()\n",
}


def read(path):
    return Step(Call("Read", {"file_path": path}), use(("read_file", {"path": path})))


def search(word):
    return Step(
        Call("Bash", {"command": f"grep -rn '{word}' shop --include='*.py'"}), use(("search", {"pattern": word}))
    )


def edit(path, old, new):
    agent = Call("Edit", {"file_path": path, "old_string": old, "new_string": new})
    return Step(agent, use(("edit_file", {"path": path, "old": old, "new": new})))


def fix(owner, name, rate):
    return edit(f"shop/{owner}.py", function(name), rewritten(name, rate))


def add_tests(owner, functions, rate):
    return edit("test_shop.py", TESTS_END, tests(owner, functions, rate) + TESTS_END)


def agent(steps):
    return [step.agent for step in steps]


def worker(steps, answer, wander):
    """One that wanders takes each look twice."""
    replies = []
    for step in steps:
        replies.append(step.worker)
        if wander and step.agent.tool != "Edit":
            replies.append(step.worker)
    return [*replies, answer]


def findings(paths, count):
    """An answer with a citation in each line."""
    lines = []
    for number, name in enumerate(names(count)):
        path = paths[number % len(paths)]
        lines.append(
            f"{path}:{6 * number + 1} `def {name}(` totals the lines of one region, and rounds once at the end."
        )
    return "\n".join(lines)


def brief(steps):
    """A quarter of the edits' size."""
    size = sum(len(step.agent.args.get("old_string", "") + step.agent.args.get("new_string", "")) for step in steps)
    return f"Add the surcharge, with tests. {PROSE}"[: size // 4]


RUN_CHECK = Step(Call("Bash", {"command": CHECK}), use(("run", {"command": CHECK})))
DONE = Say("Done.")


def opening():
    """Brings the conversation to its size, in the same way on both sides."""
    turns = [[read(f"docs/part{number}.md").agent for number in range(3)], DONE]
    return Part("Opening reads, and the tool list", turns, turns)


def exploring(wander):
    paths = [f"shop/small{number}.py" for number in range(3)]
    steps = [search("def order_coupon"), *map(read, paths)]
    asked = Call("research", {"question": "How is each total worked out, and where is it rounded?"})
    cheap = worker(steps, findings(paths, 6), wander)
    return Part("Exploring, 4 turns", [*agent(steps), DONE], [asked, DONE], cheap, "rounds once at the end")


def explore_subagent(wander):
    paths = [f"shop/large{number}.py" for number in range(9)]
    steps = [search("def order_rebate"), *map(read, paths)]
    question = f"Map how totals are settled across the shop. {PROSE}"[:900]
    arguments = {"subagent_type": "Explore", "description": "Map the totals", "prompt": question}
    asked = Call("Agent", arguments | {"run_in_background": False})
    alone = [asked, *agent(steps), Say(findings(paths, 45)), DONE]
    cheap = worker(steps, findings(paths, 28), wander)
    return Part("An Explore subagent, 10 turns", alone, [asked, DONE], cheap, "in place of Explore")


def fix_loop(wander):
    first, second, third, fourth = names(4)
    mend = edit("shop/tax.py", rewritten(second, 2), rewritten(second, 20))
    steps = [
        *(read("shop/tax.py"), read("test_shop.py"), add_tests("tax", names(4), 20), RUN_CHECK),
        *(fix("tax", first, 20), fix("tax", second, 2), RUN_CHECK, mend),
        *(fix("tax", third, 20), fix("tax", fourth, 20), RUN_CHECK),
        *(read("shop/fees.py"), add_tests("fees", names(3), 5), RUN_CHECK),
        *(fix("fees", first, 5), fix("fees", second, 5), RUN_CHECK, fix("fees", third, 5), RUN_CHECK),
    ]
    asked = Call("implement", {"task": brief(steps), "check": CHECK})
    read_back = Call("Bash", {"command": "git diff | head -n 120"})  # About three fifths of it.
    cheap = worker(steps, "DONE: added the surcharge.", wander)
    return Part("A fix loop, 19 turns", [*agent(steps), DONE], [asked, read_back, DONE], cheap, "OK, landed")


def follow_up(wander):
    functions = names(5)[3:]
    steps = [add_tests("fees", functions, 5), RUN_CHECK, *(fix("fees", name, 5) for name in functions), RUN_CHECK]

    def asked(request):
        job = re.findall(r"job ([0-9a-f]{8})", request.text)[-1]
        return Call("implement", {"job": job, "task": brief(steps)})

    cheap = worker(steps, "DONE: added the other two.", wander)
    return Part("A follow-up, 5 turns", [*agent(steps), DONE], [asked, DONE], cheap, "OK, landed")


def failed_job(wander):
    """The worker gets it wrong, and the agent then does it all."""
    (name,) = names(1)
    start = [read("shop/duty.py"), read("test_shop.py"), add_tests("duty", [name], 7)]
    steps = [*start, fix("duty", name, 7), RUN_CHECK]
    asked = Call("implement", {"task": brief(steps), "check": CHECK})
    cheap = worker([*start, fix("duty", name, 70), RUN_CHECK], "Done.", wander)
    return Part("A failed job, 5 turns", [*agent(steps), DONE], [asked, *agent(steps), DONE], cheap, "FAIL")


def small_chore():
    text = "Totals now include the regional surcharge.\n"
    alone = [Call("Write", {"file_path": "NEWS.txt", "content": text}), DONE]
    asked = Call(
        "delegate", {"task": "Write one line: totals now include the regional surcharge.", "out": ["NEWS.txt"]}
    )
    return Part("A small chore", alone, [asked, DONE], [text], "OK")


def long_pause():
    """After the note, the agent takes three turns to read 12,000 tokens again."""
    reread = [Call("Read", {"file_path": f"docs/part{number}.md", "limit": 125}) for number in range(3)]
    return Part("A pause of two hours", [DONE], [*reread, DONE], [SUMMARY], pause=True)


def small_task(wander):
    """/off first has a note written of the conversation, for its worker."""
    functions = names(3)[1:]
    fixes = [fix("duty", name, 7) for name in functions]
    steps = [read("shop/duty.py"), add_tests("duty", functions, 7), RUN_CHECK, *fixes, RUN_CHECK]
    cheap = [SUMMARY, *worker(steps, "DONE: added the duty.", wander)]
    return Part("A small task, 6 turns; /off", [*agent(steps), DONE], [], cheap, "OK, landed", off=True)


def day(wander=False):
    morning = [part(wander) for part in (exploring, explore_subagent, fix_loop, follow_up)]
    return [opening(), *morning, long_pause(), failed_job(wander), small_task(wander), small_chore()]
