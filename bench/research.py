"""`research` on Django's source: search time and reply size with a scripted worker, or hit rate with --live."""

import argparse
import ast
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from rig import Server, allow, compare, in_turns, new_user, show, timed

# isort: split
from support.packages import DJANGO, source_package
from support.product import SERVER, git
from support.programs import CACHE
from support.provider import Provider, use

PATTERNS = [
    "def get_random_string",
    "CsrfViewMiddleware",
    "get_queryset",
    r"class \w+Field\(",
    "import",
    "No_Such_Name",
]
CITATION = re.compile(r"([\w./-]+):(\d+) `")  # Only a citation that passed the check has its source line beside it.


@dataclass(frozen=True)
class Question:
    text: str
    path: str
    lines: range  # A citation of any of these is a hit.


def django_repository():
    tree = CACHE / "repositories" / DJANGO
    if not tree.exists():
        staged = tree.with_name("staged")
        shutil.rmtree(staged, ignore_errors=True)
        shutil.copytree(source_package(DJANGO), staged)
        git("init", "-q", cwd=staged)
        git("add", "-A", cwd=staged)
        staged.rename(tree)
    return tree


def questions(tree):
    """Five each of four kinds, drawn with a fixed seed from the facts that have just one answer in django/."""
    raises, calls, constants, classes = (defaultdict(list) for _ in range(4))
    for file in sorted(tree.glob("django/**/*.py")):
        path = file.relative_to(tree).as_posix()
        module = ast.parse(file.read_bytes())
        for node in ast.walk(module):
            match node:
                case ast.Raise(exc=ast.Call(args=[ast.Constant(str(message)), *_])) if 20 < len(message) < 70:
                    raises[message].append((path, node))
                case ast.Call(func=ast.Name(name) | ast.Attribute(attr=name)):
                    calls[name].append((path, node))
                case ast.ClassDef(name=name):
                    classes[name].append((path, node))
                case ast.Assign(targets=[ast.Name(name)]) if name.isupper() and len(name) > 10:
                    constants[name].append((path, node))

    def single(places):
        return {name: found[0] for name, found in places.items() if len(found) == 1}

    def methods(node):
        return {member.name: member for member in node.body if isinstance(member, ast.FunctionDef)}

    classes = single(classes)
    inherited = {}
    for name, (_, node) in classes.items():
        match node.bases:
            case [ast.Name(base)] if base in classes:
                path, parent = classes[base]
                for method, definition in methods(parent).items():
                    if not re.search(rf"\b{method}\b", ast.unparse(node)):
                        inherited[f"`{name}` inherits its method `{method}`"] = path, definition
    kinds = {
        "Where in django/ is an exception raised with the message `{}`?": single(raises),
        "Where in django/ is `{}` called?": {name: at for name, at in single(calls).items() if name.count("_") > 1},
        "Where in django/ is the constant `{}` given its value?": single(constants),
        "In django/, the class {}. Where is that method defined?": inherited,
    }
    return [
        Question(form.format(subject), path, range(node.lineno, node.end_lineno + 1))
        for form, facts in kinds.items()
        for subject, (path, node) in random.Random(0).sample(list(facts.items()), 5)
    ]


def scripted_worker(request):
    """Search for the question's last quoted term, and cite up to five hits with a sentence each. It knows no answer."""
    messages = request.body["messages"]
    if len(messages) == 2:
        return use(("search", {"pattern": re.escape(re.findall("`(.+?)`", request.last)[-1]), "path": "django"}))
    hits = re.findall(r"(?m)^([\w./-]+:\d+): ", messages[3]["content"])[:5]
    return "\n".join(f"What the question asks about is defined or used at {hit}." for hit in hits) or "Not found."


def search_times(server, provider, tree):
    """A search as the worker meets it: from sending its tool call until the result has come back."""

    def search(pattern):
        clock = []

        def worker(_):
            clock.append(time.perf_counter())
            return use(("search", {"pattern": pattern})) if len(clock) == 1 else "Not found."

        provider.play(worker)
        server.call("research", "^Not found", question="Where?")
        assert not provider.requests[1].last.startswith("Error"), provider.requests[1].last
        return clock[1] - clock[0]

    for pattern in PATTERNS:
        command = ["git", "grep", "-InP", "-e", pattern]
        if pattern.islower():  # The same rule for case.
            command.append("-i")
        grep = partial(timed, subprocess.run, command, cwd=tree, capture_output=True)
        compare(f"search {pattern}", in_turns(21, partial(search, pattern), grep), "git grep", 2)


def reply_sizes(server, provider, tree):
    provider.play(scripted_worker)
    sizes = []
    for question in questions(tree):
        reply = server.call("research", r"\[deepseek: research", question=question.text)
        if cited := {path for path, _ in CITATION.findall(reply)}:
            cited_bytes = sum((tree / path).stat().st_size for path in cited)
            sizes.append((len(reply.encode()), cited_bytes))
    replies, files = map(sum, zip(*sizes, strict=True))
    shares = [reply / cited for reply, cited in sizes]
    show("replies / the files they cite", f"{replies:,} B; {files:,} B", replies / files, 0.05, "{:.1%}")
    show(
        "  the worst single reply",
        f"{sum(share > 0.05 for share in shares)} of {len(shares)} over 5%",
        max(shares),
        form="{:.1%}",
    )


def live(tree):
    """The person's own models and consent, with a ledger apart from theirs."""
    hits = []
    seconds = []
    with tempfile.TemporaryDirectory() as scratch:
        ledger = Path(scratch, "usage.jsonl")
        env = os.environ | {"PWD": str(tree), "DELEGATE_LOG": str(ledger), "DELEGATE_NO_LOG": ""}
        with Server(SERVER, env) as server:
            for question in questions(tree):
                started = time.perf_counter()
                reply = server.call("research", question=question.text)
                seconds.append(time.perf_counter() - started)
                if reply.startswith("CONSENT"):
                    raise SystemExit(f"Run `offhand allow {tree}` first, and `offhand allow --revoke` there after.")
                cited = CITATION.findall(reply)
                hits.append(any(path == question.path and int(line) in question.lines for path, line in cited))
                print(f"{'hit' if hits[-1] else 'miss':<5}{seconds[-1]:>6.1f} s  {question.text}", flush=True)
                if not cited:
                    print(f"{'':<15}{reply.splitlines()[0][:100]}")
        rows = [json.loads(line) for line in ledger.read_text().splitlines()]
    unpriced = sum(model["unpriced"] for row in rows for model in row["models"])
    show("hit rate", f"{sum(hits)} of {len(hits)}", statistics.mean(hits), form="{:.0%}")
    show("cost", f"and {unpriced} unpriced requests", sum(row["spent_usd"] for row in rows), form="${:.4f}")
    show("median time", f"{sum(seconds):.0f} s in all", statistics.median(seconds), form="{:.1f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--live", action="store_true", help="ask your own models twenty questions; this costs money")
    arguments = parser.parse_args()
    tree = django_repository()
    if arguments.live:
        live(tree)
        return
    print(f"{DJANGO}: {len(git('ls-files', cwd=tree).splitlines()):,} files")
    with Provider() as provider, new_user(provider) as env:
        env |= {"PWD": str(tree)}
        allow(env)
        with Server(SERVER, env) as server:
            search_times(server, provider, tree)
            reply_sizes(server, provider, tree)


if __name__ == "__main__":
    main()
