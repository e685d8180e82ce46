"""How `delegate` scales. The model is scripted."""

import json
import os
import random
import time
from functools import partial
from math import ceil
from pathlib import Path
from typing import NamedTuple

from rig import Server, allow, compare, in_turns, new_user, show, timed

# isort: split
from support.chores import edit_block, shown, translator
from support.product import SERVER, write
from support.provider import Provider

from offhand.core.call import tokens
from offhand.core.config import Settings

TIMEOUTS = "The payment gateway timed out five times, 400 seconds apart, always on worker-7."


def as_json(value):
    return json.dumps(value, ensure_ascii=False, indent=2) + "\n"


def log_text(lines):
    chance = random.Random(0)

    def line(n):
        start = f"2026-03-02 10:{n // 60 % 60:02}:{n % 60:02}"
        if n % 400 == 399:
            return f"{start} ERROR worker-{n % 8} payment gateway timed out after 30 s\n"
        order = chance.randrange(10**5)
        return f"{start} INFO worker-{n % 8} GET /api/orders/{order} 200 {chance.randrange(900)} ms\n"

    return "".join(map(line, range(lines)))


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


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float  # The server's own, which other load on the machine does not change.
    megabytes: float  # At the peak, above the idle server.


def cpu_seconds(server):
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def one_call(model, files, arguments):
    """The cost of one call to a fresh server."""
    with Provider(model) as provider, new_user(provider) as env:
        write(files, env["PWD"])
        allow(env, "max_call_usd = 100")
        with Server(SERVER, env) as server:
            idle = server.peak_mb()
            started = cpu_seconds(server)
            seconds = timed(server.call, "delegate", "^OK" if "out" in arguments else TIMEOUTS, **arguments)
            return Cost(seconds, cpu_seconds(server) - started, server.peak_mb() - idle)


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


def growth():
    yaml, plain = (one_call(rewriting_model, *job(10_000)) for job in (yaml_catalogue, catalogue))
    compare("10,000 messages in YAML: CPU", [(yaml.cpu_seconds, plain.cpu_seconds)], "JSON", 2)
    for name, (job, count) in GROWING.items():
        small, large = (one_call(rewriting_model, *job(count * scale)) for scale in (1, 10))
        compare(f"{name}: CPU", [(large.cpu_seconds, small.cpu_seconds)], "from", 10)
        detail = f"{large.megabytes:.1f} MB; from {small.megabytes:.1f} MB"
        show("  memory above idle", detail, large.megabytes / small.megabytes, 10)


def side_by_side():
    forty = partial(one_call, slow_model, *modules(40))
    ideal = ceil(40 / Settings.parallel)
    pairs = [(cost.seconds, ideal) for (cost,) in in_turns(3, forty)]
    compare(f"40 files, 1 s model, {Settings.parallel} at once", pairs, "ideal", 1.3)


if __name__ == "__main__":
    traffic()
    growth()
    side_by_side()
