"""What five chores cost the premium agent in the real Claude Code, and how `delegate` scales. Models are scripted."""

import ast
import json
import random
import re
import shlex
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from math import ceil
from pathlib import Path

from rig import Server, allow, compare, in_turns, medians, new_user, peer, show, timed

# isort: split
import polib
from support.chores import edit_block, shown, translator
from support.packages import DJANGO, source_package
from support.product import SERVER, offhand, write
from support.programs import client_env, run
from support.provider import Provider, say
from support.vendor_api import Call, Say, VendorAPI

from offhand.core.call import ASSUMED_RATES, tokens
from offhand.core.config import Rates, Settings

PREMIUM = Rates(Settings.premium_input_usd, Settings.premium_input_usd / 10, Settings.premium_output_usd)
TIMEOUTS = "The payment gateway timed out five times, 400 seconds apart, always on worker-7."


@dataclass(frozen=True)
class Chore:
    name: str
    task: str
    result: str  # The right answer, or the right content of `out`.
    alone: list  # The ways to do it unaided, each a list of turns. The cheapest counts.
    files: dict = field(default_factory=dict)
    out: str = ""
    reading: list = field(default_factory=list)  # The turn that reads `files`, if there are any.
    pasted: str = ""  # Set where the peer needs less than all of `files`,
    pasted_reply: str = ""  # or can be asked for less than the whole result.
    saving: list = field(default_factory=list)  # The turn that puts the peer's reply in `out`.


def read(name, **where):
    return Call("Read", {"file_path": name, **where})


def create(name, text):
    return Call("Write", {"file_path": name, "content": text})


def as_json(value):
    return json.dumps(value, ensure_ascii=False, indent=2) + "\n"


def locale(django):
    """Django's own English and German, as a 300-line JSON file."""
    folders = ["contrib/admin", "contrib/auth", "contrib/gis", "conf"]
    keyed = {}
    for folder in folders:
        for entry in polib.pofile(django / "django" / folder / "locale/de/LC_MESSAGES/django.po"):
            if entry.msgstr:
                words = re.findall(r"[a-z]+", entry.msgid.lower())
                keyed["_".join(words[:4])] = entry
    keys = list(keyed)[:298]
    english = as_json({key: keyed[key].msgid for key in keys})
    german = as_json({key: keyed[key].msgstr for key in keys})
    reading = [read("en.json")]
    saving = [create("de.json", german)]
    task = "Translate en.json into German, as de.json."
    return Chore(
        "300-line locale", task, german, [reading + saving], {"en.json": english}, "de.json", reading, saving=saving
    )


def docstrings(django):
    """One line for each definition that lacks it. Alone, the agent may insert them all with a single command."""
    name = "serializer.py"
    source = (django / "django/db/migrations/serializer.py").read_text()
    added = {}  # Each new line, by the number of lines above it.
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and not ast.get_docstring(node):
            first = node.body[0]
            above = first.lineno - 1 - len(getattr(first, "decorator_list", []))
            indent = " " * first.col_offset
            added[above] = f'{indent}"""Handle {node.name} when a value is written to a migration file."""\n'
    lines = source.splitlines(keepends=True)
    result = "".join(added.get(number, "") + line for number, line in enumerate(lines))
    script = "".join(f"{number}a\\\n{text}" for number, text in sorted(added.items()))
    reading = [read(name)]
    saving = [Call("Bash", {"command": f"sed -i {shlex.quote(script)} {name}"})]
    ways = [reading + saving, [*reading, create(name, result)]]
    task = f"Add a one-line docstring to each class and function in {name} that lacks one."
    return Chore(
        "docstrings, 400 lines", task, result, ways, {name: source}, name, reading, pasted_reply=script, saving=saving
    )


def log_text(lines):
    chance = random.Random(0)

    def line(n):
        start = f"2026-03-02 10:{n // 60 % 60:02}:{n % 60:02}"
        if n % 400 == 399:
            return f"{start} ERROR worker-{n % 8} payment gateway timed out after 30 s\n"
        order = chance.randrange(10**5)
        return f"{start} INFO worker-{n % 8} GET /api/orders/{order} 200 {chance.randrange(900)} ms\n"

    return "".join(map(line, range(lines)))


def log():
    """An open question takes the whole log, read in two ranges at once."""
    task = "Summarise app.log in three lines: traffic, trends and anything odd."
    summary = "Eight workers served /api/orders for 33 minutes, each request with status 200.\n"
    summary += f"Response times are spread evenly up to 900 ms, with no trend.\n{TIMEOUTS}"
    reading = [[read("app.log", offset=first, limit=1000) for first in (1, 1001)]]
    return Chore("2,000-line log", task, summary, [reading], {"app.log": log_text(2000)}, reading=reading)


def searchable_log():
    text = log_text(2000)
    reading = [Call("Bash", {"command": "grep -v INFO app.log"})]
    found = "\n".join(line for line in text.splitlines() if "INFO" not in line)
    task = "What went wrong in app.log? One line."
    return Chore("log, where grep will do", task, TIMEOUTS, [reading], {"app.log": text}, reading=reading, pasted=found)


def boilerplate():
    names = ["Customer", "Order", "Invoice", "Product", "Shipment", "Refund"]
    fields = {"id": "int", "name": "str", "status": "str", "created": "str", "notes": "str"}
    body = "".join(f"    {name}: {kind}\n" for name, kind in fields.items())
    body += "\n    @classmethod\n    def from_dict(cls, data):\n        return cls(\n"
    body += "".join(f'            {name}={kind}(data["{name}"]),\n' for name, kind in fields.items())
    body += "        )\n\n    def to_dict(self):\n        return asdict(self)\n"
    classes = "".join(f"\n\n@dataclass\nclass {name}:\n{body}" for name in names)
    code = f"from dataclasses import asdict, dataclass\n{classes}"
    task = f"Write models.py: dataclasses {', '.join(names)}, each with {fields}, a converting from_dict and to_dict."
    saving = [create("models.py", code)]
    return Chore("boilerplate", task, code, [saving], out="models.py", saving=saving)


def one_liner():
    return Chore("one-liner", "Write a regex for an ISO date.", r"^\d{4}-\d{2}-\d{2}$", [[]])


def size(content):
    """Tokens in a message's content. The ids and cache marks around it are the API's, and are not billed."""
    if isinstance(content, list):
        return sum(map(size, content))
    if isinstance(content, str):
        return tokens(content)
    assert not content.get("is_error"), content
    if content["type"] == "tool_use":
        return tokens(content["name"] + json.dumps(content["input"], ensure_ascii=False))
    return size(content.get("text") or content.get("content") or "")


def prompt_size(request):
    tools = [tool for tool in request.body["tools"] if not tool.get("defer_loading")]
    parts = [request.body["system"], json.dumps(tools, ensure_ascii=False)]
    return size(parts + [message["content"] for message in request.body["messages"]])


@dataclass(frozen=True)
class Bill:
    requests: int
    new: int
    cached: int
    fixed: int  # The part of `cached` that the conversation held before the chore.
    output: int
    ledger: dict

    @property
    def usd(self):
        return PREMIUM.price(self.new + self.cached, self.cached, self.output)


@contextmanager
def claude_code(way, provider):
    """A new user's Claude Code, with nothing added, with the peer, or after `offhand setup`."""
    with new_user(provider) as env, VendorAPI() as api:
        home = Path(env["HOME"])
        project = Path(env["PWD"])
        env |= client_env("claude", api, home)
        flags = ["--allowedTools", "Write,Bash,mcp__cheaplane"]
        if way == "offhand":
            provider.play("ok")
            offhand("setup", "--client", "claude", env=env, cwd=project, check=True)
            allow(env)
        elif way == "peer":  # Always loaded, which spares it a round trip that its own instructions would cost.
            (command, *arguments), variables = peer()
            entry = {"command": command, "args": arguments, "env": variables, "alwaysLoad": True}
            flags += ["--mcp-config", json.dumps({"mcpServers": {"cheaplane": entry}})]

        def ask(prompt, script, *more):
            api.script = list(script)
            api.turns = []
            done = run(["claude", "-p", prompt, *more, *flags], env, project)
            assert len(api.turns) == len(script), done.stdout + done.stderr
            return api.turns

        yield ask, home, project


def measure(chore, way, turns, reply=""):
    """Do one chore as the second prompt of a conversation, and count what the client sent."""

    def cheap_model(request):
        used = {"prompt_tokens": tokens(request.text), "completion_tokens": tokens(reply)}
        cost = ASSUMED_RATES.price(used["prompt_tokens"], 0, used["completion_tokens"])
        return say(reply, usage=used | {"cost": cost})

    with Provider() as provider, claude_code(way, provider) as (ask, home, project):
        write(chore.files, project)
        (opening,) = ask("Hello.", [Say("Hello.")])
        provider.play(cheap_model)
        closing = "Done." if chore.out else chore.result
        requests = ask(chore.task, [*turns, Say(closing)], "--continue")
        if chore.out:
            assert (project / chore.out).read_text() == chore.result, f"{way} did not finish: {chore.name}"
        elif way != "alone":  # The client shows the peer's replies as JSON.
            assert any(form in requests[-1].text for form in (reply, json.dumps(reply))), f"{way} did not answer"
        ledger = home / ".local/state/offhand/usage.jsonl"
        row = json.loads(ledger.read_text().splitlines()[-1]) if ledger.exists() else {}
    sizes = [prompt_size(request) for request in (opening, *requests)]
    earlier = len(requests[0].body["messages"])
    later = requests[-1].body["messages"][earlier:]
    typed = [message["content"] for message in later if message["role"] == "assistant"]
    return Bill(
        requests=len(requests),
        new=sizes[-1] - sizes[0],
        cached=sum(sizes[:-1]),
        fixed=sizes[0] * len(requests),
        output=size([*typed, closing]),
        ledger=row,
    )


def bills(chore):
    """Alone, through the peer and through offhand."""
    alone = min((measure(chore, "alone", turns) for turns in chore.alone), key=lambda bill: bill.usd)
    # The peer takes no path, so the agent reads the input, types it into the task, and types the answer out.
    text = chore.pasted or "".join(chore.files.values())
    pasted = Call("delegate", {"task": f"{chore.task}\n\n{text}".strip()})
    peers = measure(chore, "peer", [*chore.reading, pasted, *chore.saving], chore.pasted_reply or chore.result)
    arguments = {"task": chore.task}
    if chore.files:
        arguments["files"] = list(chore.files)
    if chore.out:
        arguments["out"] = [chore.out]
    return alone, peers, measure(chore, "offhand", [Call("delegate", arguments)], chore.result)


def report(name, rows):
    """Print one line, for the bills of one chore or several. Returns the measured saving and the ledger's."""
    alone, peers, ours = zip(*rows, strict=True)
    alone_usd = sum(bill.usd for bill in alone)
    peer_usd = sum(bill.usd for bill in peers)
    our_usd = sum(bill.usd for bill in ours)

    def recorded(key):
        return sum(bill.ledger[key] for bill in ours)

    saved = alone_usd - our_usd - recorded("spent_usd")
    net = recorded("avoided_usd") - recorded("overhead_usd") - recorded("spent_usd")
    shares = "".join(f"{usd:>9.4f}{usd / alone_usd:>6.0%}" for usd in (peer_usd, our_usd))
    line = f"{name:<26}{alone_usd:>8.4f}{shares}{saved:>10.4f}{net:>9.4f}"
    if saved < 0:
        line += "  loses"
    print(line, flush=True)
    return saved, net


def costs():
    django = source_package(DJANGO)
    rows = []
    print(f"{'premium $':<26}{'alone':>8}{'peer':>15}{'offhand':>15}{'saved':>10}{'ledger':>9}")
    for chore in (locale(django), docstrings(django), log(), boilerplate(), one_liner()):
        rows.append(bills(chore))
        report(chore.name, rows[-1:])
    saved, net = report("all five", rows)
    searchable = searchable_log()
    report(searchable.name, [bills(searchable)])

    alone, peers, ours = zip(*rows, strict=True)
    counts = ("requests", "new", "cached", "fixed", "output")
    print(f"\n{'tokens, all five':<26}" + "".join(f"{count:>10}" for count in counts))
    for name, way in {"alone": alone, "peer": peers, "offhand": ours}.items():
        totals = [sum(getattr(bill, count) for bill in way) for count in counts]
        print(f"{name:<26}" + "".join(f"{total:>10,}" for total in totals))

    def share(cost):
        return sum(map(cost, ours)) / sum(map(cost, alone))

    print()
    show("premium cost / alone", "", share(lambda bill: bill.usd), 0.15, "{:.1%}")
    unfixed = share(lambda bill: bill.usd - PREMIUM.price(bill.fixed, bill.fixed, 0))
    show("  without rereading the fixed prompt", "", unfixed, form="{:.1%}")
    show("ledger's net / measured saving", "", net / saved, 1, "{:.0%}")


GERMAN = translator(
    {
        "Your order of {count} items is on its way.": "Deine Bestellung mit {count} Artikeln ist unterwegs.",
        "Each order has an `id` and a date.": "Jede Bestellung hat eine `id` und ein Datum.",
        "The order": "Die Bestellung",
    }
)


def rewriting_model(request):
    """Do whichever job below was asked for, well enough to pass the gate."""
    if "response_format" in request.body:
        return GERMAN(request)
    if "Add docstrings" in request.last:
        return f'"""A module."""\n{shown(request)}'
    if "Subtract" in request.last:
        return "".join(edit_block(f"    return sum(items) + {n}", f"    return sum(items) - {n}") for n in range(4))
    return TIMEOUTS


def module(functions):
    return "".join(f"def part_{n}(items):\n    return sum(items) + {n}\n\n\n" for n in range(functions))


def long_module(lines):
    task = "Subtract in the first four functions."
    return {"parts.py": module(lines // 4)}, {"task": task, "files": ["parts.py"], "out": ["parts.py"]}


def modules(count):
    files = {f"src/m{n}.py": module(25) for n in range(count)}
    return files, {"task": "Add docstrings.", "files": ["src/*.py"], "out": ["{path}"]}


def translation(name, text):
    return {f"en/{name}": text}, {"task": "Translate into German.", "files": [f"en/{name}"], "out": [f"de/{name}"]}


def english(messages):
    return {f"key_{n:05}": "Your order of {count} items is on its way." for n in range(messages)}


def catalogue(messages):
    return translation("app.json", as_json(english(messages)))


def yaml_catalogue(messages):
    return translation("app.yml", "".join(f"{key}: {text}\n" for key, text in english(messages).items()))


def three_new_strings():
    files, arguments = catalogue(1203)
    reviewed = dict.fromkeys(english(1200), "Die Lieferung von {count} Artikeln ist schon auf dem Weg.")
    return files | {"de/app.json": as_json(reviewed)}, arguments


def page(sections):
    paragraph = "Each order has an `id` and a date. " * 5
    return translation("page.md", "".join(f"## The order {n:05}\n\n{paragraph}\n\n" for n in range(sections)))


def long_log(lines):
    return {"app.log": log_text(lines)}, {"task": "Summarise.", "files": ["app.log"]}


GROWING = {  # What makes the job, and its smaller size.
    "40 to 400 files": (modules, 40),
    "edit in 2,000 to 20,000 lines": (long_module, 2000),
    "200 kB to 2 MB of JSON": (catalogue, 3300),
    "200 kB to 2 MB of Markdown": (page, 1000),
    "0.9 to 9 MB of log": (long_log, 13_500),
}


def one_call(model, files, arguments):
    """Seconds, and peak megabytes above the idle server, for one call to a fresh server."""
    with Provider(model) as provider, new_user(provider) as env:
        write(files, env["PWD"])
        allow(env, "max_call_usd = 100")
        with Server(SERVER, env) as server:
            idle = server.peak_mb()
            seconds = timed(server.call, "delegate", "^OK" if "out" in arguments else TIMEOUTS, **arguments)
            return seconds, server.peak_mb() - idle


def slow_model(request):
    time.sleep(1)
    return rewriting_model(request)


def requests_of(files, arguments):
    with Provider(rewriting_model) as provider, new_user(provider) as env:
        write(files, env["PWD"])
        allow(env)
        with Server(SERVER, env) as server:
            server.call("delegate", "^OK.* wrote", **arguments)
        return provider.requests


def traffic():
    requests = requests_of(*three_new_strings())
    sent = sum(tokens(json.dumps(request.body, ensure_ascii=False)) for request in requests)
    show("3 new strings in 1,200: tokens sent", f"{len(requests)} request", sent, 1500, "{:,}")
    requests = requests_of(*long_module(5000))
    back = sum(tokens(rewriting_model(request)) for request in requests)
    show("4 lines in 5,000: tokens back", f"{len(requests)} request", back, 300, "{:,}")


def scaling():
    traffic()
    both = [partial(one_call, rewriting_model, *job(10_000)) for job in (yaml_catalogue, catalogue)]
    compare("10,000 messages in YAML", [(ours[0], theirs[0]) for ours, theirs in in_turns(3, *both)], "JSON", 2)
    forty = partial(one_call, slow_model, *modules(40))
    ideal = ceil(40 / Settings.parallel)
    pairs = [(seconds, ideal) for ((seconds, _),) in in_turns(3, forty)]
    compare(f"40 files, 1 s model, {Settings.parallel} at once", pairs, "ideal", 1.3)
    for name, (job, count) in GROWING.items():
        rows = in_turns(5, *(partial(one_call, rewriting_model, *job(count * scale)) for scale in (10, 1)))
        compare(f"{name}: time", [(large[0], small[0]) for large, small in rows], "from", 10)
        large, small = medians([(large[1], small[1]) for large, small in rows])
        show("  memory above idle", f"{large:.1f} MB; from {small:.1f} MB", large / small, 10)


if __name__ == "__main__":
    costs()
    scaling()
